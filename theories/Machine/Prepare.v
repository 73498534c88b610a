(** From the bytes of an ELF file to the program that the logic sees. The checker runs these
    definitions, and [crates/binary/src/program.rs] mirrors them. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Elf Logic.Rules.
From Crashproof Require Machine.RiscV.Prepare Machine.X86.Prepare.
Local Open Scope Z_scope.

Definition prepare (elf : list Z) : option program :=
  match load_elf elf with
  | Some e =>
      if machine_of (executable_file e) =? EM_X86_64 then X86.Prepare.prepared e else RiscV.Prepare.prepared e
  | None => None
  end.
