(** The functions of which hints speak, and the lemmas that need no proof from their author.

    A call is a variable with a fact. Function 1 is [item]. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Checker.Term Checker.Fact Checker.Extension Library.Arrays.
Import ListNotations.
Local Open Scope Z_scope.

Fixpoint lookup {A : Type} (id : positive) (table : list (positive * A)) : option A :=
  match table with
  | [] => None
  | (other, found) :: rest => if Pos.eqb id other then Some found else lookup id rest
  end.

Definition functions : Type := list (positive * (list Z -> Z)).

Definition result_of (F : functions) (id : positive) (operands : list Z) : Z :=
  match id with
  | 1%positive => item (nth 0 operands 0) (nth 1 operands 0)
  | _ => match lookup id F with Some f => f operands | None => 0 end
  end.

Definition graph (F : functions) (id : positive) (args : list Z) : Prop :=
  match args with result :: operands => result = result_of F id operands | [] => False end.

Definition yields (id : positive) (operands : list term) (result : term) : fact :=
  Rel (Defined id) (result :: operands).

(** The variable at a position, and [count] of them from there on. Positions count from 0. *)
Definition at_position (n : nat) : term := variable (advance 1%positive n).
Definition from_position (n count : nat) : list term := fresh_terms (advance 1%positive n) count.

Definition pure (arity : nat) (needed : list fact) (count : nat) (given : list fact) : lemma :=
  Statement arity needed [] count given [].

Definition total (id : positive) (n : nat) : lemma :=
  pure n [] 1 [yields id (from_position 0 n) (at_position n)].

Definition functional (id : positive) (n : nat) : lemma :=
  let gives := yields id (from_position 2 n) in
  pure (2 + n) [gives (at_position 0); gives (at_position 1)] 0 [equal (at_position 0) (at_position 1)].

Section Elements.
  Context (e : element).
  Let contents := at_position 0.
  Let k := at_position 1.
  Let x := at_position 2.
  Let q := at_position 3.
  Let v := element_view e.

  Definition is_item (contents k x : term) : fact :=
    yields 1%positive [plus (scale 32 contents) (element_tag e); k] x.

  Let fits := between (lowest v) x (lowest v + span v - 1).
  Let number := add x (scale (span v) q).
  Let is_read := Rel (Reads (width_bytes (element_width e))) [contents; scale (element_size e) k; number].

  (** Names an element. *)
  Definition select : lemma := pure 2 [] 1 (is_item contents k x :: fits).
  (** From an element to its bytes, and back. *)
  Definition encode : lemma := pure 3 [is_item contents k x] 1 (is_read :: between 0 number (span v - 1)).
  Definition decode : lemma := pure 4 (is_read :: fits) 0 [is_item contents k x].
End Elements.

(** Names a ghost array that differs from another in one element. *)
Definition update : lemma :=
  let v := at_position in
  let is_item := is_item ghost_element in
  pure 3 (between 0 (v 1%nat) (ghost_length - 1) ++ between (- 2 ^ 63) (v 2%nat) (2 ^ 63 - 1)) 1
    [is_item (v 3%nat) (v 1%nat) (v 2%nat);
     Never [v 0; v 3; v 1]%nat 3
       ([is_item (v 0) (v 3) (v 4); is_item (v 1) (v 3) (v 5); Ne (sub (v 3) (v 2)); Ne (sub (v 4) (v 5))]%nat
        ++ between 0 (v 3%nat) (ghost_length - 1))].
