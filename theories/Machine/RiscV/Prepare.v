(** The program that the logic sees in a RISC-V file. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Logic.Micro Logic.Services Logic.Rules
  Logic.Abi Runtime.Code Machine.RiscV.Lower Machine.Image Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

Definition code_word (e : executable) (pc : Z) : option Z :=
  match segment_at e pc with
  | Some g =>
      if (unsigned 2 pc =? 0) && can_execute (segment_access g) && (pc + 4 <=? segment_stop g)
      then Some (number_at (segment_byte (executable_file e) g) pc 4)
      else None
  | None => None
  end.

Fixpoint has_code (e : executable) (pc : Z) (words : list Z) : bool :=
  match words, code_word e pc with
  | [], _ => true
  | word :: rest, Some found => (found =? word) && has_code e (pc + 4) rest
  | _, None => false
  end.

Definition numbered_service (number : Z) : option service :=
  match number with
  | 63 => Some Read
  | 64 => Some Write
  | 93 | 94 => Some Exit
  | 96 => Some SetThread
  | 226 => Some Protect
  | _ => None
  end.

Definition riscv_abi : abi := {|
  result_register := 10%positive;
  core_link := link_register;
  callee_saved := [2; 4; 8; 9; 18; 19; 20; 21; 22; 23; 24; 25; 26; 27]%positive;
  system_service := numbered_service;
  system_clobbers := false;
  core_returns := ToEven
|}.

Definition program_of (e : executable) : program := {|
  fetch pc := match code_word e pc with Some word => lower pc word | None => None end;
  core_service pc := service_at service_offset (pc - executable_entry e);
  image := loaded_byte e;
  regions := map region_of (executable_segments e);
  ordinary_start := executable_entry e + core_size;
  answering := None;
  convention := riscv_abi
|}.

(** The core stands at the entry point, and keeps shadow for every segment. *)
Definition has_runtime {lay : layout} (e : executable) : bool :=
  has_code e (executable_entry e) core_words && forallb has_shadow (executable_segments e).

Definition prepared (e : executable) : option program :=
  if @has_runtime Current e || @has_runtime Released e then Some (program_of e) else None.
