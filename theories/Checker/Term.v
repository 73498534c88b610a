(** Terms: a constant plus variables with constant factors, over the integers.

    Nothing else is a term. A product, a quotient or a read of memory is a variable with a fact
    about it, and so are the contents of an object, as one little-endian number.

    Variables descend and factors are not zero, so equal sums are equal terms. Soundness does not
    depend on that. *)

From Coq Require Import ZArith List Bool.
Import ListNotations.
Local Open Scope Z_scope.

Definition var : Set := positive.
Definition sum : Set := list (var * Z).

Record term := Term { offset : Z; coefficients : sum }.

Definition constant (c : Z) : term := Term c [].
Definition variable (v : var) : term := Term 0 [(v, 1)].

Definition as_constant (t : term) : option Z :=
  match coefficients t with [] => Some (offset t) | _ => None end.

Fixpoint add_sums (a : sum) : sum -> sum :=
  match a with
  | [] => fun b => b
  | (v, c) :: a' =>
      fix with_a (b : sum) : sum :=
        match b with
        | [] => a
        | (w, d) :: b' =>
            match Pos.compare v w with
            | Gt => (v, c) :: add_sums a' b
            | Lt => (w, d) :: with_a b'
            | Eq => match c + d with 0 => add_sums a' b' | e => (v, e) :: add_sums a' b' end
            end
        end
  end.

Definition add (a b : term) : term :=
  Term (offset a + offset b) (add_sums (coefficients a) (coefficients b)).

Definition scale (k : Z) (t : term) : term :=
  match k with
  | 0 => constant 0
  | 1 => t
  | _ => Term (k * offset t) (map (fun '(v, c) => (v, k * c)) (coefficients t))
  end.

Definition sub (a b : term) : term := add a (scale (-1) b).
Definition plus (t : term) (c : Z) : term := Term (offset t + c) (coefficients t).

Fixpoint sum_eqb (a b : sum) : bool :=
  match a, b with
  | [], [] => true
  | (v, c) :: a', (w, d) :: b' => if Pos.eqb v w then if c =? d then sum_eqb a' b' else false else false
  | _, _ => false
  end.

Definition term_eqb (a b : term) : bool :=
  if offset a =? offset b then sum_eqb (coefficients a) (coefficients b) else false.

(** [b - a], if that is a constant. *)
Definition gap (a b : term) : option Z :=
  if sum_eqb (coefficients a) (coefficients b) then Some (offset b - offset a) else None.

(** [a <= b], by their spelling alone. *)
Definition at_most (a b : term) : bool :=
  if offset a <=? offset b then sum_eqb (coefficients a) (coefficients b) else false.

(** A multiple of [d], by its spelling alone. *)
Definition divisible (d : Z) (t : term) : bool :=
  (offset t mod d =? 0) && forallb (fun '(_, c) => c mod d =? 0) (coefficients t).

(** Mentions only variables below [next]. *)
Definition scoped (next : var) (t : term) : bool :=
  forallb (fun '(v, _) => Pos.ltb v next) (coefficients t).

Fixpoint advance (next : var) (count : nat) : var :=
  match count with O => next | S count => advance (Pos.succ next) count end.

Fixpoint fresh_terms (next : var) (count : nat) : list term :=
  match count with O => [] | S count => variable next :: fresh_terms (Pos.succ next) count end.

(** The place of [v] among the variables from [base] on. *)
Definition position (base v : var) : nat := Z.to_nat (Z.pos_sub v base).

(** Replaces the variables from [base] on by [args], and by zero when those run out. *)
Definition substitute (base : var) (args : list term) (t : term) : term :=
  if scoped base t then t else
  fold_right (fun '(v, c) rest =>
      add (scale c (if Pos.ltb v base then variable v else nth (position base v) args (constant 0)))
          rest)
    (constant (offset t)) (coefficients t).

Notation "'let?' x ':=' a 'in' b" := (match a with Some x => b | None => None end)
  (at level 200, x pattern, a at level 200, b at level 200).
Notation "'require' c 'in' b" := (if c then b else None)
  (at level 200, c at level 200, b at level 200).
