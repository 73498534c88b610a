(** On RISC-V, each service of the core meets its contract. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.Processor Logic.Services Machine.Survives Runtime.Layout
  Runtime.Code Runtime.Represents Runtime.ServicesProof Runtime.RiscV.HostProof Runtime.RiscV.SystemProof.
Import ListNotations.
Local Open Scope Z_scope.

Theorem service_survives {lay : layout} {reg : regime} n s base sv offset h :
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
Proof. exact (call_survives spent_exits n s base sv offset h). Qed.
