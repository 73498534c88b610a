(** The state of a process with one thread, and how a step can end. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Word Spec.Memory.
Local Open Scope Z_scope.

Record state := State {
  state_pc : Z;
  state_registers : table;
  state_memory : memory;
  state_input : list Z    (** what standard input has yet to deliver *)
}.

(** A register reads as the low 64 bits of what was put there; register 0 reads as zero. *)
Definition get_register (s : state) (r : Z) : Z :=
  if r =? 0 then 0
  else match table_find (state_registers s) r with Some x => unsigned 64 x | None => 0 end.

Definition set_register (s : state) (r x : Z) : state :=
  State (state_pc s) (table_add (state_registers s) r x) (state_memory s) (state_input s).

Definition set_pc (s : state) (pc : Z) : state :=
  State (unsigned 64 pc) (state_registers s) (state_memory s) (state_input s).

Definition set_memory (s : state) (m : memory) : state :=
  State (state_pc s) (state_registers s) m (state_input s).

Definition set_input (s : state) (input : list Z) : state :=
  State (state_pc s) (state_registers s) (state_memory s) input.

Inductive cause :=
| BadFetch            (** the pc is misaligned, or not in executable memory *)
| BadAccess           (** a load, store or system call touches memory that it may not *)
| MisalignedAtomic
| BadOperand          (** a division's error, a misaligned vector, or a segment base out of range *)
| Breakpoint
| UnknownInstruction
| UnknownSystemCall   (** also a known one with arguments that the model does not cover *)
| BadStatus (status : Z).

Inductive outcome :=
| Running (s : state)
| Exited (status : Z)
| Crashed (why : cause).

(** Each step takes an answer: the choice of Linux or of the processor, where they have one.
    Every integer stands for some legal choice, and most steps ignore it. *)
Definition answer : Set := Z.
