(** What an effect that executes an instruction or a service achieves. Like [Meaning.v], this is
    for proofs alone. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation.
From Crashproof Require Import Checker.Term Checker.Resource Checker.Extension Checker.Meaning.
Local Open Scope Z_scope.

(** The term, if there is one, gives the machine word. *)
Definition denotes (env : valuation) (known : option term) (word : Z) : Prop :=
  forall t, known = Some t -> word = eval env t mod modulus.

(** The fresh variables have values for which the effect describes the heap [after] beside an
    untouched [frame], and [result] describes [word]. *)
Definition achieves (x : extension) (image : Z -> Z) (next : var) (env : valuation)
    (taken : list resource) (e : effect) (frame : heap -> Prop)
    (result : option term) (word : Z) (after : heap) : Prop :=
  exists later,
    agree next env later /\ all_hold x later (gives e) /\ denotes later result word
    /\ star (resources_hold x image later (remaining e taken)) frame after.
