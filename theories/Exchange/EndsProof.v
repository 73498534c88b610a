(** A process ends well if its next step does, or if it is silent until it comes to a state that does. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.Statement Spec.Output Spec.Specification Spec.Processor
  Model.OutputProof Machine.Survives Machine.SurvivesProof Exchange.Ends.
Import ListNotations.
Local Open Scope Z_scope.

Section Ends.
Context (spec : specification).

Definition step_ends_well (taken said : list Z) (s : state) (output : list Z) (o : outcome) : Prop :=
  match o with
  | Running next =>
      exists got, state_input s = got ++ state_input next /\ ends_well spec (taken ++ got) (said ++ output) next
  | Exited status => status = 0 -> permits spec taken said = true
  | Crashed _ => False
  end.

Lemma ends_well_step taken said s :
  (forall a, step_ends_well taken said s (emitted riscv a s) (step_on riscv a s)) ->
  ends_well spec taken said s.
Proof.
  intros Hsteps. split.
  - intros [a why Hstep|a next Hstep Hcrash]; specialize (Hsteps a); rewrite Hstep in Hsteps; [easy|].
    now destruct Hsteps as (got & _ & Hsafe & _).
  - intros output rest [a Hstep|a next later unread Hstep Hsucceeds] Hbad;
      specialize (Hsteps a); rewrite Hstep in Hsteps.
    + apply Hbad. exists []. rewrite !app_nil_r. auto.
    + destruct Hsteps as (got & Hinput & _ & Hnext). apply (Hnext _ _ Hsucceeds).
      intros (more & Hmore & Hpermits). apply Hbad. exists (got ++ more).
      now rewrite Hinput, Hmore, !app_assoc.
Qed.

Lemma ends_well_quiet taken said s : talks riscv s = false ->
  (forall a, goes_well (ends_well spec taken said) (step_on riscv a s)) -> ends_well spec taken said s.
Proof.
  intros Hquiet Hsteps. apply ends_well_step. intros a. rewrite quiet_emitted by exact Hquiet.
  specialize (Hsteps a). pose proof (quiet_unheard a s Hquiet) as Hunheard.
  destruct (step_on riscv a s); [|easy..]. exists []. now rewrite !app_nil_r.
Qed.

Definition watching (taken : list Z) : regime := Regime true (ends_well spec taken []).

Theorem survives_ends_well taken s :
  (forall n, @survives (watching taken) riscv n s) -> ends_well spec taken [] s.
Proof.
  intros Hall. split; [apply (@survives_no_crash (watching taken)); [now intros later []|exact Hall]|].
  intros output rest Hsucceeds. pose proof Hsucceeds as Hwhole.
  induction Hsucceeds as [s a Hstep|s a next output rest Hstep Hnext IH]; intros Hbad.
  all: assert (Hopen : ~ @settled (watching taken) s) by (intros [_ Hends]; exact (Hends _ _ Hwhole Hbad)).
  all: pose proof (proj1 (Hall 1%nat Hopen) eq_refl) as Hquiet.
  all: pose proof (quiet_unheard a s Hquiet) as Hunheard; rewrite Hstep in Hunheard.
  - now apply Hunheard.
  - pose proof (survives_next s Hall Hopen a) as Hlater. rewrite Hstep in Hlater.
    apply (IH Hlater Hnext). now rewrite quiet_emitted, <- Hunheard in Hbad.
Qed.
End Ends.
