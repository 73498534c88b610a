(** One step of the process: fetch, decode, execute. A step is never stuck. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.RiscV.Arithmetic
  Spec.State Spec.RiscV.System.
Local Open Scope Z_scope.

Definition effective_address (s : state) (rs1 offset : Z) : Z :=
  unsigned 64 (get_register s rs1 + offset).

(** A misaligned target is a crash one step later, at the fetch. *)
Definition jump_and_link (s : state) (rd target : Z) : outcome :=
  Running (set_pc (set_register s rd (state_pc s + 4)) target).

(** Plain loads and stores need no alignment: Linux completes what the processor refuses. *)
Definition execute_load (s : state) (sign : bool) (size rd address : Z) : outcome :=
  if allows can_read (state_memory s) address size then
    let x := read_number (state_memory s) address size in
    advance (set_register s rd (if sign then sign_extend (8 * size) x else x))
  else Crashed BadAccess.

Definition execute_store (s : state) (size address x : Z) : outcome :=
  if allows can_write (state_memory s) address size
  then advance (set_memory s (write_number (state_memory s) address size x))
  else Crashed BadAccess.

Definition if_aligned (address size : Z) (result : outcome) : outcome :=
  if address mod size =? 0 then result else Crashed MisalignedAtomic.

(** The model keeps no reservations: any SC may succeed (answer 0), or fail with any other code.
    That covers every size of reservation set, and every interrupt between LR and SC. *)
Definition execute_sc (a : answer) (s : state) (size rd address x : Z) : outcome :=
  if unsigned 64 a =? 0 then execute_store (set_register s rd 0) size address x
  else if allows can_write (state_memory s) address size then advance (set_register s rd a)
  else Crashed BadAccess.

Definition execute_amo (s : state) (op : atomic_operation) (size rd address y : Z) : outcome :=
  let old := sign_extend (8 * size) (read_number (state_memory s) address size) in
  execute_store (set_register s rd old) size address (calculate_atomic (8 * size) op old y).

Definition execute (a : answer) (s : state) (i : instruction) : outcome :=
  let x := get_register s in
  let pc := state_pc s in
  match i with
  | LUI rd imm => advance (set_register s rd imm)
  | AUIPC rd imm => advance (set_register s rd (pc + imm))
  | JAL rd offset => jump_and_link s rd (pc + offset)
  | JALR rd rs1 offset => jump_and_link s rd (Z.land (x rs1 + offset) (-2))
  | BRANCH c rs1 rs2 offset =>
      if taken c (x rs1) (x rs2) then Running (set_pc s (pc + offset)) else advance s
  | LOAD sign size rd rs1 offset => execute_load s sign size rd (effective_address s rs1 offset)
  | STORE size rs1 rs2 offset => execute_store s size (effective_address s rs1 offset) (x rs2)
  | OP_IMM width op rd rs1 imm =>
      advance (set_register s rd (sign_extend width (calculate width op (x rs1) imm)))
  | OP width op rd rs1 rs2 =>
      advance (set_register s rd (sign_extend width (calculate width op (x rs1) (x rs2))))
  | FENCE => advance s
  | ECALL => system_call a s
  | EBREAK => Crashed Breakpoint
  | LR size rd rs1 => if_aligned (x rs1) size (execute_load s true size rd (x rs1))
  | SC size rd rs1 rs2 => if_aligned (x rs1) size (execute_sc a s size rd (x rs1) (x rs2))
  | AMO op size rd rs1 rs2 => if_aligned (x rs1) size (execute_amo s op size rd (x rs1) (x rs2))
  end.

Definition fetch_word (m : memory) (pc : Z) : option Z :=
  if (unsigned 2 pc =? 0) && allows can_execute m pc 4 then Some (read_number m pc 4) else None.

Definition step (a : answer) (s : state) : outcome :=
  match fetch_word (state_memory s) (state_pc s) with
  | None => Crashed BadFetch
  | Some w =>
      match decode w with
      | None => Crashed UnknownInstruction
      | Some i => execute a s i
      end
  end.

Definition calls_linux (s : state) : bool :=
  match fetch_word (state_memory s) (state_pc s) with
  | Some w => match decode w with Some ECALL => true | _ => false end
  | None => false
  end.
