(** The statement can fail: a run that crashes refutes it, and not because the file fails to load. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.RiscV.Execute Spec.Elf Spec.Statement Witness.Run.
Local Open Scope Z_scope.

Lemma run_sound choose depth : forall s,
  match run choose depth s with
  | Running later => can_crash later -> can_crash s
  | Exited _ => True
  | Crashed _ => can_crash s
  end.
Proof.
  induction depth as [|depth IH]; intros s; cbn [run].
  - destruct (step (choose s) s) as [later|status|why] eqn:Hstep.
    + exact (crash_later s _ later Hstep).
    + exact I.
    + exact (crash_now s _ why Hstep).
  - pose proof (IH s) as Hfirst. destruct (run choose depth s) as [middle| |]; try exact Hfirst.
    pose proof (IH middle) as Hsecond. destruct (run choose depth middle); auto.
Qed.

Theorem crash_on_sound elf input why :
  crash_on elf input = Some why ->
  (exists e, load_elf elf = Some e /\ can_crash (bare_start e input)) /\ ~ no_crash elf.
Proof.
  unfold crash_on, no_crash. generalize 24%nat as depth. intros depth Hrun.
  destruct (load_elf elf) as [e|]; [|discriminate].
  destruct (Z.ltb_spec (Z.of_nat (length input)) input_limit) as [Hshort|]; [|discriminate].
  pose proof (run_sound obliging depth (bare_start e input)) as Hcrash.
  destruct (run obliging depth (bare_start e input)); try discriminate.
  split.
  - now exists e.
  - intros (loaded & [= <-] & Hsafe). exact (Hsafe _ _ input Hshort Hcrash).
Qed.
