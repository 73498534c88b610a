(** Running a RISC-V file in the model on the examples of a specification. *)

From Coq Require Import ZArith Bool List FMapPositive.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State
  Spec.RiscV.Execute Spec.Elf Spec.Output Spec.Specification Spec.Processor Witness.Run.
Import ListNotations.
Local Open Scope Z_scope.

(** To fetch and decode takes most of a step's time, so instructions are kept by their addresses. Only
    a system call can change what is fetched, and each empties the table. *)
Definition decoded : Type := PositiveMap.t instruction.

Definition instruction_at (m : memory) (pc : Z) : option instruction :=
  match fetch_word m pc with Some w => decode w | None => None end.

(** The first two with what has been written so far. *)
Inductive progress :=
| Going (known : decoded) (s : state) (said : list Z)
| Succeeded (said rest : list Z)
| Stopped.

Definition plain_step (known : decoded) (s : state) (said : list Z) (i : instruction) : progress :=
  match execute 0 s i with Running next => Going known next said | _ => Stopped end.

Definition system_step (s : state) (said : list Z) : progress :=
  let a := obliging riscv s in
  match step a s with
  | Running next => Going (PositiveMap.empty _) next (said ++ emitted riscv a s)
  | Exited 0 => Succeeded said (state_input s)
  | _ => Stopped
  end.

Definition one_step (known : decoded) (s : state) (said : list Z) : progress :=
  let key := table_key (state_pc s) in
  match PositiveMap.find key known with
  | Some i => plain_step known s said i
  | None =>
      match instruction_at (state_memory s) (state_pc s) with
      | Some ECALL | None => system_step s said
      | Some i => plain_step (PositiveMap.add key i known) s said i
      end
  end.

(** At most 2^[depth] steps. *)
Fixpoint listen (depth : nat) (known : decoded) (s : state) (said : list Z) : progress :=
  match depth with
  | O => one_step known s said
  | S depth =>
      match listen depth known s said with
      | Going more later all => listen depth more later all
      | ended => ended
      end
  end.

Definition longest_run : nat := 24.

Definition gives (e : executable) (example : list Z * reply) : bool :=
  match listen longest_run (PositiveMap.empty _) (bare_start e (fst example)) [] with
  | Succeeded said [] => if list_eq_dec Z.eq_dec said (spelled (snd example)) then true else false
  | _ => false
  end.

Definition is_accepted (example : list Z * reply) : bool :=
  match snd example with Accept _ => true | Refuse => false end.

Definition passes_examples (spec : specification) (elf : list Z) : bool :=
  match load_elf elf with
  | Some e =>
      if machine_of (executable_file e) =? EM_X86_64 then false
      else existsb is_accepted (examples spec) && forallb (gives e) (examples spec)
  | None => false
  end.
