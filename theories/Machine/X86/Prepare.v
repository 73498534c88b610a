(** The program that the logic sees in an x86-64 file. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Memory Spec.Elf Spec.X86.Instruction Spec.X86.Decode Logic.Micro
  Logic.Services Logic.Abi Logic.Rules Machine.Image Machine.Lazy Machine.X86.Block Machine.X86.Views
  Machine.X86.Lower Runtime.X86.Code.
Import ListNotations.
Local Open Scope Z_scope.

(** * The calling convention *)

Definition numbered_service (number : Z) : option service :=
  match number with
  | 0 => Some Read
  | 1 => Some Services.Write
  | 10 => Some Protect
  | 60 | 231 => Some Exit
  | 218 => Some SetThread
  | _ => None
  end.

Definition x86_abi : abi := {|
  result_register := whole rax;
  core_link := whole r11;
  callee_saved :=
    stack_register :: thread_register
    :: flat_map (fun r => [whole r; low_word r; low_byte r]) [rbx; rbp; 12; 13; 14; 15];
  system_service := numbered_service;
  system_clobbers := true;
  core_returns := ToLow
|}.

(** * The program *)

Definition executable_byte (e : executable) (a : Z) : option Z :=
  match segment_at e a with
  | Some g => if can_execute (segment_access g) then Some (segment_byte (executable_file e) g a) else None
  | None => None
  end.

(** Each byte is read once, each instruction decoded once, and each block laid out once. *)
Definition fetch_from (e : executable) : Z -> option micro :=
  let base := executable_entry e in
  let code := remembered base (executable_byte e) in
  let decoded := remembered base (decode code) in
  node_at (remembered base (nodes_at code decoded)).

Definition program_of (e : executable) : program := {|
  fetch := fetch_from e;
  core_service pc := service_at service_offset (pc - executable_entry e);
  image := loaded_byte e;
  regions := map region_of (executable_segments e);
  ordinary_start := executable_entry e + core_size;
  answering := None;
  convention := x86_abi
|}.

(** * The core *)

Fixpoint has_bytes (byte : Z -> Z) (a : Z) (bytes : list Z) : bool :=
  match bytes with
  | [] => true
  | first :: rest => (byte a =? first) && has_bytes byte (a + 1) rest
  end.

Definition has_core (e : executable) : bool :=
  let base := executable_entry e in
  match segment_at e base with
  | Some g =>
      can_execute (segment_access g) && (base + core_size <=? segment_stop g)
      && has_bytes (segment_byte (executable_file e) g) base core_bytes
  | None => false
  end.

(** The core stands at the entry point, and keeps shadow for every segment. *)
Definition prepared (e : executable) : option program :=
  if has_core e && forallb has_shadow (executable_segments e) then Some (program_of e) else None.
