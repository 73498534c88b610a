(** The statement can fail: a run that crashes refutes it, and not because the file fails to load. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.Elf Spec.Statement Spec.Processor Witness.Run.
Local Open Scope Z_scope.

Lemma run_sound p choose depth : forall s,
  match run p choose depth s with
  | Running later => can_crash p later -> can_crash p s
  | Exited _ => True
  | Crashed _ => can_crash p s
  end.
Proof.
  induction depth as [|depth IH]; intros s; cbn [run].
  - destruct (step_on p (choose s) s) as [later|status|why] eqn:Hstep.
    + exact (crash_later p s _ later Hstep).
    + exact I.
    + exact (crash_now p s _ why Hstep).
  - pose proof (IH s) as Hfirst. destruct (run p choose depth s) as [middle| |]; try exact Hfirst.
    pose proof (IH middle) as Hsecond. destruct (run p choose depth middle); auto.
Qed.

Theorem crash_on_sound elf input why :
  crash_on elf input = Some why ->
  (exists e, load_elf elf = Some e /\ can_crash (processor_of e) (bare_start e input)) /\ ~ no_crash elf.
Proof.
  unfold crash_on, no_crash. generalize 24%nat as depth. intros depth Hrun.
  destruct (load_elf elf) as [e|]; [|discriminate].
  destruct (Z.ltb_spec (Z.of_nat (length input)) input_limit) as [Hshort|]; [|discriminate].
  pose proof (run_sound (processor_of e) (obliging (processor_of e)) depth (bare_start e input)) as Hcrash.
  destruct (run (processor_of e) (obliging (processor_of e)) depth (bare_start e input)); try discriminate.
  split.
  - now exists e.
  - intros (loaded & [= <-] & Hsafe). exact (Hsafe _ _ input Hshort Hcrash).
Qed.
