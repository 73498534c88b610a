(** The extension that a file of hints makes: its functions, its predicates, and the lemmas that its
    proof uses. Only [Stated] lemmas are its author's to prove. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Checker.Fact Checker.Extension.
From Crashproof Require Import Library.Arrays Library.Functions Library.Clauses Library.Predicates.
Import ListNotations.

Inductive claim :=
| Total (id : positive) (arity : nat)
| Operation (id : positive) (op : operator)
| Functional (id : positive) (arity : nat)
| Select (e : element)
| Encode (e : element)
| Decode (e : element)
| Update
| Fold (id : positive) (so : bool)
| Unfold (id : positive) (so : bool)
| FoldAround (id : positive) (so : bool) (position : nat)
| AllHole (p : positive * nat)
| Fill (p q : positive * nat)
| Nest (p q r : positive * nat)
| Stated (arity : nat) (needed given : condition).

(** A function that is one of the machine's operators has the results that the laws give that. *)
Definition operation (id : positive) (op : operator) : lemma :=
  let x := at_position 0 in let y := at_position 1 in let z := at_position 2 in
  pure 3 [operates op x y z] 0 [yields id [x; y] z].

Definition statement (T : table) (c : claim) : lemma :=
  match c with
  | Total id n => total id n
  | Operation id op => operation id op
  | Functional id n => functional id n
  | Select e => select e
  | Encode e => encode e
  | Decode e => decode e
  | Update => update
  | Fold id so => fold T id so
  | Unfold id so => unfold T id so
  | FoldAround id so position => fold_around T id so position
  | AllHole p => all_hole p
  | Fill p q => fill p q
  | Nest p q r => nest p q r
  | Stated n needed given => stated n needed given
  end.

Definition theory (F : functions) (T : table) (claims : list claim) : extension :=
  Extension (graph F) (defined F T) (map (statement T) claims).

Fixpoint obligations (F : functions) (T : table) (claims : list claim) : Prop :=
  match claims with
  | [] => True
  | Stated n needed given :: rest => reading F (defined F T) n needed given /\ obligations F T rest
  | Operation id op :: rest => (forall x y, result_of F id [x; y] = operate op x y) /\ obligations F T rest
  | _ :: rest => obligations F T rest
  end.
