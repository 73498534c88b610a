(** On x86-64, each service of the core meets its contract. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers Spec.Processor
  Logic.Heap Logic.Services Machine.Survives Runtime.Layout Runtime.Represents Runtime.Host Runtime.Runs
  Runtime.RunsProof Runtime.ServicesProof Runtime.X86.Code Runtime.X86.Translate Runtime.X86.StepsProof
  Runtime.X86.HostProof.
Import ListNotations.
Local Open Scope Z_scope.
#[local] Existing Instance Current.
#[local] Existing Instance on_x86.

Lemma spent_exits c : goal c (Exited 70) -> may_stop c.
Proof.
  intros Hgoal r m s Hs. apply (spent_lands _ (base c) (get_register s) m Hgoal (matches_loaded Hs)).
  destruct Hs as [Hpc _ Hmemory _]. now split.
Qed.

Theorem service_survives {reg : regime} n s base sv offset h :
  core_loaded (state_memory s) base -> service_offset sv = Some offset -> state_pc s = base + offset ->
  represents (state_memory s) (get_base s GS) h ->
  requires sv (get_general s rdi) (get_general s rsi) (get_general s rdx) h ->
  (forall later after,
     state_pc later = get_general s r11 ->
     (forall r, In r [rbx; rsp; rbp; 12; 13; 14; 15] -> get_general later r = get_general s r) ->
     (forall g, get_base later g = get_base s g) ->
     evolves (state_memory s) (state_memory later) ->
     represents (state_memory later) (get_base s GS) after ->
     ensures sv (get_general s rdi) (get_general s rsi) (get_general s rdx) h (get_general later rax) after ->
     survives x86 n later) ->
  survives x86 (S n) s.
Proof.
  intros Hloaded Hoffset Hpc Hrep Hrequires Hlater.
  apply (call_survives spent_exits n s base sv offset h Hloaded Hoffset Hpc I Hrep Hrequires).
  intros later after Hback Hkept. apply (Hlater later after Hback).
  - intros r Hr. repeat destruct Hr as [<-|Hr];
      [apply (Hkept 9)|apply (Hkept 2)|apply (Hkept 8)|apply (Hkept 18)|apply (Hkept 19)|apply (Hkept 20)
      |apply (Hkept 21)|easy]; cbn [In]; lia.
  - intros []; [apply (Hkept 4)|apply (Hkept 3)]; cbn [In]; lia.
Qed.
