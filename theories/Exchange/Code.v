(** The machine code of runtime/core/exchange.S, which reads the input and writes the reply. In a
    program that is proved against a specification, it follows the core. A test compares these words
    with what the assembler makes of that file. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.RiscV.Instruction Spec.RiscV.Decode Spec.Elf Logic.Rules
  Logic.Dialogue Runtime.Code Runtime.Layout Machine.RiscV.Prepare Machine.Image.
Import ListNotations.
Local Open Scope Z_scope.

(** All but the first word, which loads the address of the inbox. *)
Definition exchange_words : list Z := [
  0x00000493; 0x00000513; 0x009405b3; 0x04000637; 0x40960633; 0x03f00893; 0x00000073; 0x06050863;
  0x00a66663; 0x00a484b3; 0xfddff06f; 0x04700513; 0x05e00893; 0x00000073; 0x00000513; 0x00000593;
  0x00100613; 0x0080006f; 0x00000613; 0x00050293; 0x00058313; 0x008005ef; 0x00000100; 0x00c585b3;
  0x00100513; 0x00100613; 0x04000893; 0x00000073; 0xfac51ee3; 0x00028593; 0x00030613; 0x00000073;
  0xfac516e3; 0x00000513; 0xfa9ff06f
].

Definition refuse_offset : Z := 60.
Definition accept_offset : Z := 76.
Definition exchange_size : Z := 144.

Definition exchange_start (e : executable) : Z := executable_entry e + core_size.

Definition holds_inbox (inbox : Z) (r : region) : bool :=
  region_writable r && (region_start r <=? inbox) && (inbox + inbox_size <=? region_stop r).

Definition inbox_of (e : executable) : option Z :=
  match option_map decode (code_word e (exchange_start e)) with
  | Some (Some (LUI rd inbox)) =>
      if (rd =? 8) && has_code e (exchange_start e + 4) exchange_words
         && existsb (holds_inbox inbox) (regions (program_of e))
      then Some inbox else None
  | _ => None
  end.

(** Ordinary code owns the input, but nothing else from the inbox on. *)
Definition below (inbox : Z) (r : region) : region :=
  Region (Z.min (region_start r) inbox) (Z.min (region_stop r) inbox) (region_writable r).

Definition answering_program (e : executable) (inbox : Z) : program :=
  let p := program_of e in
  let start := exchange_start e in
  Program (fetch p) (core_service p) (image p) (map (below inbox) (regions p)) (start + exchange_size)
    (Some (Dialogue inbox (start + accept_offset) (start + refuse_offset))) (convention p).

Definition prepare_answering (elf : list Z) : option program :=
  match load_elf elf with
  | Some e =>
      if machine_of (executable_file e) =? EM_X86_64 then None
      else if @has_runtime Current e then option_map (answering_program e) (inbox_of e) else None
  | None => None
  end.
