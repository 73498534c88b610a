(** Survival is monotone, stable under double negation, and in the limit rules out every crash. *)

From Crashproof Require Import Spec.State Spec.RiscV.Execute Spec.Statement Model.OutputProof
  Machine.Survives.

Lemma goes_well_weaken (P Q : state -> Prop) o :
  (forall s, P s -> Q s) -> goes_well P o -> goes_well Q o.
Proof. destruct o; cbn; auto. Qed.

Section Regime.
Context {reg : regime}.

Lemma survives_step n s :
  admissible s -> (forall a, goes_well (survives n) (step a s)) -> survives (S n) s.
Proof. now split. Qed.

Lemma survives_settled n s : settled s -> survives n s.
Proof. now destruct n. Qed.

Lemma survives_sooner n : forall s, survives (S n) s -> survives n s.
Proof.
  induction n as [|n IH]; intros s Hlater.
  - exact I.
  - intros [Hadmissible Hstep]%Hlater. split; [exact Hadmissible|].
    intros a. exact (goes_well_weaken _ _ _ IH (Hstep a)).
Qed.

(** A step that is not counted. *)
Lemma survives_silent_step n s :
  talks s = false -> (forall a, goes_well (survives n) (step a s)) -> survives n s.
Proof. intros Hquiet Hstep. now apply survives_sooner, survives_step. Qed.

Lemma survives_stable n : forall s, ~ ~ survives n s -> survives n s.
Proof.
  induction n as [|n IH]; intros s Hnot.
  - exact I.
  - intros Hopen. split.
    + intros Hwatched. destruct (talks s) eqn:Htalks; [|reflexivity]. destruct Hnot.
      intros Hsurvives. now rewrite (proj1 (Hsurvives Hopen) Hwatched) in Htalks.
    + intros a. assert (Hstep : ~ ~ goes_well (survives n) (step a s)).
      { intros Hbad. apply Hnot. intros Hsurvives. now apply Hbad, Hsurvives. }
      destruct (step a s); cbn in *; auto.
Qed.

Lemma survives_next s : (forall n, survives n s) -> ~ settled s ->
  forall a, goes_well (fun next => forall n, survives n next) (step a s).
Proof.
  intros Hall Hopen a. pose proof (fun n => proj2 (Hall (S n) Hopen) a) as Hstep.
  destruct (step a s); [exact Hstep|exact I|exact (Hstep O)].
Qed.

Lemma survives_no_crash s :
  (forall later, settled later -> ~ can_crash later) -> (forall n, survives n s) -> ~ can_crash s.
Proof.
  intros Hsettled Hall Hcrash. induction Hcrash as [s a why Hstep | s a next Hstep Hnext IH].
  - pose proof (survives_next s Hall (fun H => Hsettled s H (crash_now s a why Hstep)) a) as Hwell.
    now rewrite Hstep in Hwell.
  - pose proof (survives_next s Hall (fun H => Hsettled s H (crash_later s a next Hstep Hnext)) a) as Hwell.
    rewrite Hstep in Hwell. exact (IH Hwell).
Qed.
End Regime.
