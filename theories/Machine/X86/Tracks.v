(** How the proof of the lowering follows a block and the model side by side.

    Each lemma takes one builder of blocks with the matching piece of the model, and asks that what
    comes after the one tracks what comes after the other. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers.
From Crashproof Require Import Spec.X86.Execute Logic.Micro Machine.X86.Block Machine.X86.Views Machine.X86.Meaning.
Local Open Scope Z_scope.

(** What stays the same throughout a step. *)
Class aim := Aim { aim_gp : Z; aim_post : postcondition; aim_good : outcome -> Prop }.

Definition tracks {A : aim} (regs : registers) (s : state) (b : block) (o : outcome) : Prop :=
  mirrors aim_gp regs s -> precondition b aim_post regs (state_memory s) -> aim_good o.

(** A number whose low bits are the operand's. *)
Definition content (s : state) (width : Z) (o : operand) : Z :=
  match o with
  | Direct r => get_general s r
  | HighByte r => Z.shiftr (get_general s r) 8
  | Indirect a => read_number (state_memory s) (linear_address s a) (width / 8)
  | Immediate x => x
  end.

Definition operand_value (s : state) (width : Z) (o : operand) : Z := unsigned width (content s width o).

Definition same_spares (regs later : registers) : Prop := forall q, is_spare q = true -> later q = regs q.

(** After a write to registers, which leads the machine to [s]. *)
Definition resumes {A : aim} (regs : registers) (s : state) (rest : block) (o : outcome) : Prop :=
  forall later, same_spares regs later -> tracks later s rest o.

(** What the write of an instruction's result leaves alone. *)
Definition copies (regs : registers) : Z * Z * Z := (regs saved_left, regs saved_right, regs saved_result).
Definition control (s : state) : Z * list Z * flags := (state_pc s, state_input s, get_flags s).

(** After such a write, of which [known] tells. *)
Definition goes_on {A : aim} (rest : block) (old_copies : Z * Z * Z) (old_control : Z * list Z * flags)
    (known : registers -> Prop) : Prop :=
  forall regs s, copies regs = old_copies -> control s = old_control -> known regs -> tracks regs s rest (Running s).
