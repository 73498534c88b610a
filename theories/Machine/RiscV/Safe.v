(** What the logic's [safe] means on the machine. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Memory Spec.State Spec.Elf Spec.Processor Logic.Micro Logic.Heap
  Runtime.Represents Machine.Survives Machine.RiscV.Lower Machine.Image Runtime.Layout.
Local Open Scope Z_scope.

Definition ordinary (r : register) : Prop := Z.pos r < 32 /\ Z.pos r <> global_pointer.

(** The logic's registers are the machine's, but for gp and those that the machine lacks. *)
Record mirrors (gp : Z) (regs : registers) (s : state) : Prop := {
  mirrors_gp : get_register s global_pointer = gp;
  mirrors_ordinary : forall r, ordinary r -> regs r = get_register s (Z.pos r);
  mirrors_range : forall r, 0 <= regs r < modulus
}.

Definition safe {lay : layout} {reg : regime} (e : executable) (n : nat) (pc : Z) (regs : registers)
    (h : heap) : Prop :=
  forall gp s,
    state_pc s = pc -> mirrors gp regs s ->
    code_intact e (state_memory s) -> represents (state_memory s) gp h ->
    survives riscv n s.
