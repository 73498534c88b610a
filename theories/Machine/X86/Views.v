(** The registers and operands of x86-64 in the logic.

    A general register is three registers there: all of it, its low 32 bits with their sign
    extended, and its low byte. A write sets all three, and a proof skips those that nothing reads.
    So a negative [int] is a small number, as it is on RISC-V. rsp is one register only. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.X86.Instruction Logic.Micro Machine.X86.Block.
Import ListNotations.
Local Open Scope Z_scope.

(** * Registers *)

(** The stack pointer, the arguments and the number of a system call have RISC-V's numbers. *)
Definition whole (r : Z) : register :=
  nth (Z.to_nat r) [17; 13; 12; 9; 2; 8; 11; 10; 14; 15; 5; 6; 18; 19; 20]%positive 21%positive.
Definition low_word (r : Z) : register := (32 + whole r)%positive.
Definition low_byte (r : Z) : register := (64 + whole r)%positive.
Definition vector_half (v : Z) (high : bool) : register := Z.to_pos (96 + 2 * v + Z.b2z high).

(** The base of FS. The core keeps its state behind GS, so ordinary code may not mention that. *)
Definition thread_register : register := 4%positive.

(** These are spare, as are [link_register] and [scratch]: the machine has nothing for them. *)
Definition saved_left : register := 25%positive.
Definition saved_right : register := 26%positive.
Definition saved_result : register := 27%positive.
(** What an instruction has loaded, or is about to store. *)
Definition in_memory : register := 28%positive.
Definition first_spare : register := 29%positive.
Definition second_spare : register := 30%positive.

(** * Values

    An expression is *in a view* if it equals a number of that view's range, modulo 2^64. *)

(** Every expression is in this view. *)
Definition any_view : view := View true 64.

(** The view of an operand of this width. *)
Definition usual (width : Z) : view := View (32 <=? width) width.

Definition includes (outer inner : view) : bool :=
  (bits outer =? 64)
  || if Bool.eqb (signed outer) (signed inner) then bits inner <=? bits outer
     else signed outer && (bits inner <? bits outer).

(** [e], which is in the view [from], as [to] reads it. *)
Definition convert (from to : view) (e : expr) : expr := if includes to from then e else Wrap to e.

Definition word_of (r : Z) : expr := if r =? rsp then Wrap (usual 32) (Reg (whole r)) else Reg (low_word r).
Definition byte_of (r : Z) : expr := if r =? rsp then Wrap (usual 8) (Reg (whole r)) else Reg (low_byte r).

(** An operand in its usual view. One in memory must have been fetched. *)
Definition value (width : Z) (o : operand) : expr :=
  match o with
  | Direct r =>
      if width =? 64 then Reg (whole r)
      else if width =? 8 then byte_of r
      else convert (usual 32) (usual width) (word_of r)
  | HighByte r => Exact ShiftRight (usual 16) (word_of r) (usual 8) (Const 8)
  | Indirect _ => Reg in_memory
  | Immediate x => Const (wrap (usual width) x)
  end.

(** * Memory

    [next] is the address after the instruction. *)

(** An address without its segment, right in its low [width] bits. It takes no hint. *)
Definition offset_of (next width : Z) (a : address) : expr :=
  let part r := if (width =? 64) || (r =? rsp) then Reg (whole r) else Reg (low_word r) in
  let scaled '(r, k) := if k =? 1 then part r else Scale k (part r) in
  let k := address_displacement a in
  let fixed := Const (match address_origin a with Relative => next + k | _ => k end) in
  match address_origin a, address_index a with
  | Based r, Some index => Add (Add (part r) (scaled index)) fixed
  | Based r, None => Add (part r) fixed
  | _, Some index => Add (scaled index) fixed
  | _, None => fixed
  end.

Definition at_address (next : Z) (a : address) (use : expr -> block) : block :=
  match address_segment a with
  | None => use (offset_of next 64 a)
  | Some FS => use (Add (Reg thread_register) (offset_of next 64 a))
  | Some GS => Stop
  end.

(** Loads an operand that lies in memory, so that it is in the view [v]. *)
Definition fetch_as (next : Z) (r : register) (v : view) (o : operand) (rest : block) : block :=
  match o with
  | Indirect a => at_address next a (fun e => Get r (signed v && (bits v <? 64)) (Z.shiftr (bits v) 3) e rest)
  | _ => rest
  end.

Definition fetch_operand (next width : Z) : operand -> block -> block := fetch_as next in_memory (usual width).

(** * Writes

    Each writes the low bits of [e], which is in the view [from]. *)

(** Sets the narrow registers from the whole one. *)
Definition narrowed (r : Z) (from : view) (rest : block) : block :=
  if r =? rsp then rest
  else Put (low_word r) (convert from (usual 32) (Reg (whole r)))
         (Put (low_byte r) (convert from (usual 8) (Reg (whole r))) rest).

(** Sets the whole register from its low 32 bits. *)
Definition widened (r : Z) (from : view) : block -> block :=
  Put (whole r) (convert from (View false 32) (Reg (low_word r))).

(** [old] is the part of the register that [new] replaces, and its lowest bit is worth [unit]. *)
Definition spliced (r unit : Z) (old new : expr) : block -> block :=
  Put (whole r) (Add (Reg (whole r)) (Scale unit (minus new old))).

Definition set_register (width r : Z) (from : view) (e : expr) (rest : block) : block :=
  let cut := convert from (usual width) e in
  let old := Wrap (usual width) (Reg (whole r)) in
  if width =? 64 then Put (whole r) e (narrowed r from rest)
  else if r =? rsp then Stop
  else if width =? 32 then
    let now := if includes (usual 32) from then from else usual 32 in
    Put (low_word r) cut (widened r now (Put (low_byte r) (convert now (usual 8) (Reg (low_word r))) rest))
  else if width =? 8 then
    Put (low_byte r) cut
      (spliced r 1 old (Reg (low_byte r)) (Put (low_word r) (Wrap (usual 32) (Reg (whole r))) rest))
  else spliced r 1 old cut (narrowed r any_view rest).

(** Afterwards [value width to] is what was written. *)
Definition set_operand (next width : Z) (to : operand) (from : view) (e : expr) (rest : block) : block :=
  let cut := convert from (usual width) e in
  match to with
  | Direct r => set_register width r from e rest
  | HighByte r => spliced r 256 (value 8 to) cut (narrowed r any_view rest)
  | Indirect a =>
      at_address next a (fun place => Put in_memory cut (Write (Z.shiftr width 3) place (Reg in_memory) rest))
  | Immediate _ => Stop
  end.
