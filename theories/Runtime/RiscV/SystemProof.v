(** The core's system calls on RISC-V, and its exits. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.Linux Spec.RiscV.System Spec.RiscV.Execute Spec.Processor
  Model.OutputProof Runtime.Layout Runtime.Action Runtime.Host Runtime.Runs Runtime.RunsProof
  Runtime.RiscV.ActionProof Runtime.RiscV.HostProof.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout}.

Lemma runs_system c offset next r m number : action_at offset = Some (SystemCall, next) ->
  let x := listed (unlisted c) r in
  numbered (x 17) = Some number -> speaks (Some number) (x 10) = false ->
  (forall a s, matches c (base c + offset) r m s ->
     eventually riscv (goal c) (serve give a s (Some number) (argument s))) ->
  runs c offset r m.
Proof.
  intros Hact x Hnumber Hquiet Hcall s Hs. pose proof (matches_loaded Hs) as Hloaded.
  pose proof Hs as [Hpc Hregisters <- _]. cbn [home on_riscv] in Hregisters.
  destruct (action_at_sound s _ _ _ _ Hloaded Hpc Hact) as (_ & _ & Hcalls & Hperforms).
  split; cbn [host_processor on_riscv].
  - rewrite talks_riscv, Hcalls, !Hregisters. fold x. now rewrite Hnumber.
  - intros a. cbn [riscv step_on]. rewrite (Hperforms a). unfold system_call, requested.
    rewrite Hregisters. fold x. rewrite Hnumber. auto.
Qed.

Lemma matches_argument {c pc r m s} :
  matches c pc r m s -> forall i, argument s i = listed (unlisted c) r (10 + i).
Proof. intros Hs i. apply Hs. Qed.

Lemma exit_runs c r m status : status = 70 \/ status = 71 -> goal c (Exited status) ->
  runs c 104 (put r 10 status) m.
Proof.
  intros Hknown Hgoal. set_constant 94. enter.
  assert (Hstatus : listed (unlisted c) (put (put r 10 status) 17 94) 10 = status).
  { unfold listed. now rewrite !find_listed_put. }
  apply (runs_system _ _ 112 _ _ EXIT); [now vm_compute|now rewrite listed_put| |].
  - rewrite Hstatus. now destruct Hknown as [-> | ->].
  - intros a s Hs. cbn [serve]. rewrite (matches_argument Hs), Z.add_0_r, Hstatus.
    destruct Hknown as [-> | ->]; now constructor.
Qed.

Lemma spent_exits c : goal c (Exited 70) -> may_stop c.
Proof. intros Hexit r m. set_constant 70. enter. apply exit_runs; auto. Qed.

Lemma refuse_runs c r m : goal c (Exited 71) -> arrives c (base c + place 92) r m.
Proof.
  intros Hexit. set_constant 71.
  with_action ltac:(fun _ Hact => refine (runs_goto _ _ _ _ _ _ Hact eq_refl _)).
  enter. apply exit_runs; auto.
Qed.
End Core.
