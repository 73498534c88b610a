(** Each service of the core meets its contract in [Logic/Services.v]. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Spec.RiscV.Execute Spec.Processor
  Model.MemoryProof Model.OutputProof Logic.Heap Logic.Services Machine.Survives Machine.SurvivesProof
  Runtime.Code Runtime.Represents Runtime.ShadowProof Runtime.Runs Runtime.RunsProof Runtime.CheckProof
  Runtime.MoveProof Runtime.AllocatorProof Runtime.Layout Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout} {reg : regime}.

Lemma service_runs c ra gp h sv offset x y z t0 t1 t2 t3 t4 t5 t6 :
  represents (origin c) gp h -> word ra -> ra mod 2 = 0 -> word x -> word y -> word z ->
  service_offset sv = Some offset -> requires sv x y z h -> goal c (Exited 70) ->
  returns c ra gp (fun result m =>
    exists after, ensures sv x y z h result after /\ represents m gp after) ->
  runs c offset (registers_of ra gp x y z t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hrep Hra Heven Hx Hy Hz Hoffset Hrequires Hspent Hreturns.
  pose proof (fun P => returns_weaken c ra gp P _ Hreturns) as Hweaken.
  destruct sv; try discriminate; injection Hoffset as <-; cbn [requires] in Hrequires.
  - apply (check_runs _ _ _ h); trivial.
    + intros []. exact (addressable_allowed Hrep Hrequires).
    + apply Hweaken. intros result m _ [-> _]. now exists h.
  - apply (mark_runs _ _ _ h); try easy. apply Hweaken. intros result m _ Hafter. now eexists.
  - apply (allocate_runs _ _ _ h); trivial. lia.
  - apply (release_runs _ _ _ h); trivial.
    + destruct Hrequires as (size & -> & _). discriminate.
    + apply Hweaken. intros result m _ (size & Hblock & Hafter). cbn [ensures]. eauto.
  - apply (measure_runs _ _ _ h); trivial.
    + destruct Hrequires as (size & ->). discriminate.
    + apply Hweaken. intros result m _ [Hblock ->]. now exists h.
  - apply (move_runs _ _ _ Heven h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
  - apply (copy_runs _ _ _ Heven h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
  - apply (fill_runs _ _ _ Heven h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
Qed.

(** A run of a service from the state [s], towards the outcomes that are [accepted]. *)
Definition called_from s b (Hloaded : core_loaded (state_memory s) b) accepted : context :=
  Context (state_memory s) b Hloaded (get_register s) accepted.

Lemma runs_eventually s b Hloaded accepted offset :
  let x := get_register s in
  state_pc s = b + offset ->
  runs (called_from s b Hloaded accepted) offset
    (registers_of (x 1) (x 3) (x 10) (x 11) (x 12) (x 5) (x 6) (x 7) (x 28) (x 29) (x 30) (x 31))
    (state_memory s) ->
  talks riscv s = false /\ forall a, eventually accepted (step a s).
Proof. intros x Hpc Hruns. apply Hruns, matches_start; [assumption|repeat constructor]. Qed.

Theorem service_survives n s base sv offset h :
  core_loaded (state_memory s) base -> service_offset sv = Some offset ->
  state_pc s = base + offset ->
  get_register s 1 mod 2 = 0 -> represents (state_memory s) (get_register s 3) h ->
  requires sv (get_register s 10) (get_register s 11) (get_register s 12) h ->
  (forall later after,
     state_pc later = get_register s 1 ->
     (forall r, ~ In r [5; 6; 7; 10; 11; 12; 28; 29; 30; 31] ->
        get_register later r = get_register s r) ->
     evolves (state_memory s) (state_memory later) ->
     represents (state_memory later) (get_register s 3) after ->
     ensures sv (get_register s 10) (get_register s 11) (get_register s 12) h
       (get_register later 10) after ->
     survives riscv n later) ->
  survives riscv (S n) s.
Proof.
  intros Hloaded Hoffset Hpc Heven Hrep Hrequires Hlater.
  enough (talks riscv s = false /\ forall a, eventually (goes_well (survives riscv n)) (step a s)) as [Hquiet Hruns].
  { apply survives_step; [easy|]. intros a. apply eventually_survives, Hruns. }
  apply (runs_eventually s base Hloaded _ offset Hpc).
  apply (service_runs (called_from s base Hloaded _) _ _ h sv); try apply get_register_range;
    try easy.
  intros m a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 (after & Hensures & Hafter)
    later [Hback Hregisters <- Hevolves].
  apply eventually_now, (Hlater later after); trivial.
  - intros r Hkept. rewrite Hregisters. unfold listed. cbn [find_listed In] in *.
    repeat match goal with |- context [r =? ?i] =>
      destruct (Z.eqb_spec r i) as [->|_]; [reflexivity || tauto|]
    end.
    reflexivity.
  - now rewrite Hregisters.
Qed.
End Core.
