(** Surviving a number of steps. Counting steps lets a proof assume its own conclusion after one
    of them, which is how loops and recursion are verified without proving that they end. *)

From Crashproof Require Import Spec.State Spec.Execute.

Definition goes_well (good : state -> Prop) (o : outcome) : Prop :=
  match o with
  | Running s => good s
  | Exited _ => True
  | Crashed _ => False
  end.

(** None of the next [n] steps is a crash, whatever the answers. *)
Fixpoint survives (n : nat) (s : state) : Prop :=
  match n with
  | O => True
  | S n => forall a, goes_well (survives n) (step a s)
  end.
