(** Survival is monotone, stable under double negation, and in the limit rules out every crash. *)

From Crashproof Require Import Spec.State Spec.Processor Spec.Statement Model.OutputProof
  Machine.Survives.

Lemma goes_well_weaken (P Q : state -> Prop) o :
  (forall s, P s -> Q s) -> goes_well P o -> goes_well Q o.
Proof. destruct o; cbn; auto. Qed.

Section Regime.
Context {reg : regime} {p : processor}.

Lemma survives_step n s :
  admissible p s -> (forall a, goes_well (survives p n) (step_on p a s)) -> survives p (S n) s.
Proof. now split. Qed.

Lemma survives_settled n s : settled s -> survives p n s.
Proof. now destruct n. Qed.

Lemma survives_sooner n : forall s, survives p (S n) s -> survives p n s.
Proof.
  induction n as [|n IH]; intros s Hlater.
  - exact I.
  - intros [Hadmissible Hstep]%Hlater. split; [exact Hadmissible|].
    intros a. exact (goes_well_weaken _ _ _ IH (Hstep a)).
Qed.

(** A step that is not counted. *)
Lemma survives_silent_step n s :
  talks p s = false -> (forall a, goes_well (survives p n) (step_on p a s)) -> survives p n s.
Proof. intros Hquiet Hstep. now apply survives_sooner, survives_step. Qed.

Lemma survives_stable n : forall s, ~ ~ survives p n s -> survives p n s.
Proof.
  induction n as [|n IH]; intros s Hnot.
  - exact I.
  - intros Hopen. split.
    + intros Hwatched. destruct (talks p s) eqn:Htalks; [|reflexivity]. destruct Hnot.
      intros Hsurvives. now rewrite (proj1 (Hsurvives Hopen) Hwatched) in Htalks.
    + intros a. assert (Hstep : ~ ~ goes_well (survives p n) (step_on p a s)).
      { intros Hbad. apply Hnot. intros Hsurvives. now apply Hbad, Hsurvives. }
      destruct (step_on p a s); cbn in *; auto.
Qed.

Lemma survives_next s : (forall n, survives p n s) -> ~ settled s ->
  forall a, goes_well (fun next => forall n, survives p n next) (step_on p a s).
Proof.
  intros Hall Hopen a. pose proof (fun n => proj2 (Hall (S n) Hopen) a) as Hstep.
  destruct (step_on p a s); [exact Hstep|exact I|exact (Hstep O)].
Qed.

Lemma survives_no_crash s :
  (forall later, settled later -> ~ can_crash p later) -> (forall n, survives p n s) -> ~ can_crash p s.
Proof.
  intros Hsettled Hall Hcrash. induction Hcrash as [s a why Hstep | s a next Hstep Hnext IH].
  - pose proof (survives_next s Hall (fun H => Hsettled s H (crash_now p s a why Hstep)) a) as Hwell.
    now rewrite Hstep in Hwell.
  - pose proof (survives_next s Hall (fun H => Hsettled s H (crash_later p s a next Hstep Hnext)) a) as Hwell.
    rewrite Hstep in Hwell. exact (IH Hwell).
Qed.
End Regime.
