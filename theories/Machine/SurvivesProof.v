(** Survival is monotone, stable under double negation, and in the limit rules out every crash. *)

From Crashproof Require Import Spec.State Spec.Execute Spec.Statement Machine.Survives.

Lemma goes_well_weaken (P Q : state -> Prop) o :
  (forall s, P s -> Q s) -> goes_well P o -> goes_well Q o.
Proof. destruct o; cbn; auto. Qed.

Lemma survives_step n s : (forall a, goes_well (survives n) (step a s)) -> survives (S n) s.
Proof. trivial. Qed.

Lemma survives_sooner n : forall s, survives (S n) s -> survives n s.
Proof.
  induction n as [|n IH]; intros s Hlater.
  - exact I.
  - intros a. exact (goes_well_weaken _ _ _ IH (Hlater a)).
Qed.

(** A step that is not counted. *)
Lemma survives_silent_step n s : (forall a, goes_well (survives n) (step a s)) -> survives n s.
Proof. intros Hstep. apply survives_sooner, survives_step, Hstep. Qed.

Lemma survives_stable n : forall s, ~ ~ survives n s -> survives n s.
Proof.
  induction n as [|n IH]; intros s Hnot.
  - exact I.
  - intros a.
    assert (Hstep : ~ ~ goes_well (survives n) (step a s)) by (intros Hbad; apply Hnot; auto).
    destruct (step a s); cbn in *; auto.
Qed.

Lemma survives_no_crash s : (forall n, survives n s) -> ~ can_crash s.
Proof.
  intros Hall Hcrash. induction Hcrash as [s a why Hstep | s a next Hstep _ IH].
  - specialize (Hall 1 a). now rewrite Hstep in Hall.
  - apply IH. intros n. specialize (Hall (S n) a). now rewrite Hstep in Hall.
Qed.
