(** Surviving a number of steps. Counting steps lets a proof assume its own conclusion after one
    of them, which is how loops and recursion are verified without proving that they end. *)

From Crashproof Require Import Spec.State Spec.Processor Model.OutputProof.

(** A process that is [watched] may not read its input, write to standard output or exit with 0
    before it is in a [settled] state. What it does from there on is proved apart. *)
Class regime := Regime { watched : bool; settled : state -> Prop }.

Definition unwatched : regime := Regime false (fun _ => False).

Definition goes_well (good : state -> Prop) (o : outcome) : Prop :=
  match o with
  | Running s => good s
  | Exited _ => True
  | Crashed _ => False
  end.

Definition admissible {reg : regime} (p : processor) (s : state) : Prop :=
  watched = true -> talks p s = false.

(** None of the next [n] steps is a crash, whatever the answers. *)
Fixpoint survives {reg : regime} (p : processor) (n : nat) (s : state) : Prop :=
  match n with
  | O => True
  | S n => ~ settled s -> admissible p s /\ forall a, goes_well (survives p n) (step_on p a s)
  end.
