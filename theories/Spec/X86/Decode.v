(** Decoding, after the opcode maps in appendix A of Intel's manual. Every other encoding gives
    [None], and so does one with a prefix whose effect on it is reserved or differs between makers. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Encoding Spec.X86.Opaque.
Import ListNotations.
Local Open Scope Z_scope.

Definition provided (allowed : bool) (rest : parser instruction) : parser instruction :=
  if allowed then rest else refuse.

Definition binary_operation_of (n : Z) : binary_operation :=
  nth (Z.to_nat n) [ADD; OR; ADC; SBB; AND; SUB; XOR] CMP.

Definition condition_of (opcode : Z) : condition :=
  Condition (nth (Z.to_nat (field opcode 3 1)) [CO; CB; CE; CBE; CS; CP; CL] CLE) (Z.odd opcode).

(** * Opcodes of one byte *)

Section OneByte.
Variables (p : prefixes) (opcode : Z).

Let full := operand_width p.
(** Where an opcode has a twin, the even one works on bytes. *)
Let width := if Z.odd opcode then full else 8.
(** The register in the opcode's low bits. *)
Let own := extended p 0 (field opcode 2 0).

(** Bit 1 of the opcode says that the register is the destination. *)
Definition two_operands (make : operand -> operand -> instruction) : parser instruction :=
  m <- operands p ;;
  let r := register p width (reg m) in
  yield (if Z.testbit opcode 1 then make r (general p width m) else make (general p width m) r).

Definition with_accumulator (op : binary_operation) : parser instruction :=
  x <- immediate width ;; yield (BINARY op width (Direct rax) x).

Definition group_1 (size : Z) : parser instruction :=
  m <- operands p ;; x <- immediate size ;;
  yield (BINARY (binary_operation_of (extension m)) width (general p width m) x).

Definition group_2 (count : parser operand) : parser instruction :=
  m <- operands p ;; n <- count ;;
  let shift op := yield (SHIFT op width (general p width m) n) in
  match extension m with
  | 0 => shift ROL | 1 => shift ROR | 4 => shift SHL | 5 => shift SHR | 7 => shift SAR
  | _ => refuse
  end.

Definition group_3 : parser instruction :=
  m <- operands p ;;
  let x := general p width m in
  match extension m with
  | 0 => y <- immediate width ;; yield (BINARY TEST width x y)
  | 2 => yield (UNARY NOT width x)
  | 3 => yield (UNARY NEG width x)
  | 4 => yield (MULTIPLY false width x)
  | 5 => yield (MULTIPLY true width x)
  | 6 => yield (DIVIDE false width x)
  | 7 => yield (DIVIDE true width x)
  | _ => refuse
  end.

(** Jumps, calls and the stack have 64 bits, and the model knows them with no other width. *)
Definition long : parser instruction -> parser instruction := provided (negb (short p)).

Definition groups_4_and_5 : parser instruction :=
  m <- operands p ;;
  let x := general p width m in
  match extension m, Z.odd opcode with
  | 0, _ => yield (UNARY INC width x)
  | 1, _ => yield (UNARY DEC width x)
  | 2, true => long (yield (CALL_INDIRECT x))
  | 4, true => long (yield (JMP_INDIRECT x))
  | 6, true => long (yield (PUSH x))
  | _, _ => refuse
  end.

Definition multiply_by (size : Z) : parser instruction :=
  m <- operands p ;; y <- immediate size ;; yield (IMUL full (reg m) (general p full m) y).

Definition one_byte : parser instruction :=
  if opcode <? 0x40 then
    let op := binary_operation_of (field opcode 5 3) in
    if field opcode 2 0 <? 4 then two_operands (BINARY op width)
    else provided (field opcode 2 0 <? 6) (with_accumulator op)
  else if within 0x50 0x58 opcode then long (yield (PUSH (Direct own)))
  else if within 0x58 0x60 opcode then long (yield (POP own))
  else if within 0x70 0x80 opcode then long (k <- number 8 ;; yield (JCC (condition_of opcode) k))
  else if within 0x90 0x98 opcode then yield (if own =? rax then NOP else XCHG full own rax)
  else if within 0xb0 0xb8 opcode then x <- number 8 ;; yield (MOV 8 (register p 8 own) (Immediate x))
  else if within 0xb8 0xc0 opcode then x <- number full ;; yield (MOV full (Direct own) (Immediate x))
  else match opcode with
  | 0x63 => provided (rex_w p) (m <- operands p ;; yield (EXTEND true 32 64 (reg m) (general p 32 m)))
  | 0x68 => long (x <- immediate 32 ;; yield (PUSH x))
  | 0x69 => multiply_by full
  | 0x6a => long (x <- immediate 8 ;; yield (PUSH x))
  | 0x6b => multiply_by 8
  | 0x80 | 0x83 => group_1 8
  | 0x81 => group_1 full
  | 0x84 | 0x85 => two_operands (BINARY TEST width)
  | 0x87 => m <- operands p ;; match rm m with inl r => yield (XCHG full r (reg m)) | inr _ => refuse end
  | 0x88 | 0x89 | 0x8a | 0x8b => two_operands (MOV width)
  | 0x8d => m <- operands p ;; match rm m with inr a => yield (LEA full (reg m) a) | inl _ => refuse end
  | 0x98 => yield (EXTEND true (full / 2) full rax (Direct rax))
  | 0x99 => yield (SPREAD_SIGN full)
  | 0xa8 | 0xa9 => with_accumulator TEST
  | 0xc0 | 0xc1 => group_2 (immediate 8)
  | 0xc3 => long (yield RET)
  | 0xc6 | 0xc7 =>
      m <- operands p ;; x <- immediate width ;;
      provided (extension m =? 0) (yield (MOV width (general p width m) x))
  | 0xcc => yield TRAP
  | 0xd0 | 0xd1 => group_2 (yield (Immediate 1))
  | 0xd2 | 0xd3 => group_2 (yield (Direct rcx))
  | 0xe8 => long (k <- number 32 ;; yield (CALL k))
  | 0xe9 => long (k <- number 32 ;; yield (JMP k))
  | 0xeb => long (k <- number 8 ;; yield (JMP k))
  | 0xf6 | 0xf7 => group_3
  | 0xfe | 0xff => groups_4_and_5
  | _ => refuse
  end.
End OneByte.

(** * Opcodes after 0F *)

Section TwoBytes.
Variables (p : prefixes) (opcode : Z).

Let full := operand_width p.

Definition with_operands (make : Z -> operand -> instruction) : parser instruction :=
  m <- operands p ;; yield (make (reg m) (general p full m)).

Definition widening (sign : bool) (narrow : Z) : parser instruction :=
  m <- operands p ;; yield (EXTEND sign narrow full (reg m) (general p narrow m)).

Definition shifting_two (leftwards : bool) (count : parser operand) : parser instruction :=
  m <- operands p ;; n <- count ;;
  provided (32 <=? full) (yield (DOUBLE_SHIFT leftwards full (general p full m) (reg m) n)).

Definition bit_operation_of (n : Z) : bit_operation := nth (Z.to_nat n) [BT; BTS; BTR] BTC.

(** The instructions on integers, which have no prefix F2 or F3. *)
Definition integer : parser instruction :=
  if within 0x40 0x50 opcode then with_operands (CMOV (condition_of opcode) full)
  else if within 0x80 0x90 opcode then long p (k <- number 32 ;; yield (JCC (condition_of opcode) k))
  else if within 0x90 0xa0 opcode then
    m <- operands p ;; provided (extension m =? 0) (yield (SET (condition_of opcode) (general p 8 m)))
  else if within 0xc8 0xd0 opcode then
    provided (32 <=? full) (yield (BSWAP full (extended p 0 (field opcode 2 0))))
  else match opcode with
  | 0x05 => long p (yield SYSCALL)
  | 0x0b => yield TRAP
  | 0x1f => m <- operands p ;; provided (extension m =? 0) (yield NOP)
  | 0xa3 | 0xab | 0xb3 | 0xbb =>
      m <- operands p ;;
      match rm m with
      | inl r => yield (BIT (bit_operation_of (field opcode 4 3)) full (Direct r) (Direct (reg m)))
      | inr _ => refuse
      end
  | 0xa4 => shifting_two true (immediate 8)
  | 0xa5 => shifting_two true (yield (Direct rcx))
  | 0xac => shifting_two false (immediate 8)
  | 0xad => shifting_two false (yield (Direct rcx))
  | 0xaf => with_operands (fun r => IMUL full r (Direct r))
  | 0xb6 => widening false 8
  | 0xb7 => widening false 16
  | 0xb9 => with_operands (fun _ _ => TRAP)
  | 0xba =>
      m <- operands p ;; n <- immediate 8 ;;
      provided (4 <=? extension m) (yield (BIT (bit_operation_of (extension m - 4)) full (general p full m) n))
  | 0xbc => with_operands (SCAN true false full)
  | 0xbd => with_operands (SCAN false false full)
  | 0xbe => widening true 8
  | 0xbf => widening true 16
  | _ => refuse
  end.

Definition moving (aligned stores : bool) : parser instruction :=
  m <- operands p ;;
  let v := Vector (reg m) in
  yield (if stores then MOVE_VECTOR aligned (vector m) v else MOVE_VECTOR aligned v (vector m)).

(** [of_vectors] says that the other operand, if it is a register, is a vector register too. *)
Definition moving_scalar (width : Z) (stores of_vectors : bool) : parser instruction :=
  m <- operands p ;;
  match rm m, of_vectors with
  | inl other, true => yield (OPAQUE_VECTOR (if stores then other else reg m) InRegister)
  | _, _ => yield (if stores then FROM_VECTOR width (general p width m) (reg m)
                   else TO_VECTOR width (reg m) (general p width m))
  end.

Definition segment_base : parser instruction :=
  m <- operands p ;;
  match extension m, rm m, rex_w p with
  | 0, inl r, true => yield (READ_BASE FS r)
  | 1, inl r, true => yield (READ_BASE GS r)
  | 2, inl r, true => yield (WRITE_BASE FS r)
  | 3, inl r, true => yield (WRITE_BASE GS r)
  | _, _, _ => refuse
  end.

Definition is_of_sse : bool :=
  within 0x10 0x18 opcode || within 0x28 0x30 opcode || within 0x50 0x80 opcode || within 0xc2 0xc7 opcode
  || (0xd0 <=? opcode).

(** For SSE, a prefix 66, F2 or F3 is part of the opcode. *)
Definition two_bytes : parser instruction :=
  let stores := Z.odd opcode in
  match opcode, repeat_prefix p, short p with
  | (0x10 | 0x11), 0, _ => moving false stores
  | (0x10 | 0x11), 0xf2, false => moving_scalar 64 stores true
  | (0x10 | 0x11), 0xf3, false => moving_scalar 32 stores true
  | (0x28 | 0x29), 0, _ => moving true stores
  | 0x57, 0, _ | 0xef, 0, true => m <- operands p ;; yield (XOR_VECTOR (reg m) (vector m))
  | (0x6e | 0x7e), 0, true => moving_scalar (if rex_w p then 64 else 32) (opcode =? 0x7e) false
  | (0x6f | 0x7f), 0, true => moving true (opcode =? 0x7f)
  | (0x6f | 0x7f), 0xf3, false => moving false (opcode =? 0x7f)
  | 0x7e, 0xf3, false => moving_scalar 64 false true
  | 0xd6, 0, true => moving_scalar 64 true true
  | 0xae, 0xf3, false => segment_base
  | 0xbc, 0xf3, _ => with_operands (SCAN true true full)
  | _, 0, _ => if is_of_sse then on_all p opcode else integer
  | _, 0xf2, false => on_one p opcode 64
  | _, 0xf3, false => on_one p opcode 32
  | _, _, _ => refuse
  end.
End TwoBytes.

(** * Instructions *)

Definition an_instruction : parser instruction :=
  start <- opening false 0 None ;;
  let (p, opcode) := start in
  if opcode =? 0x0f then bind byte (two_bytes p) else provided (repeat_prefix p =? 0) (one_byte p opcode).

(** The bytes that [code] has from [pc] on, but at most [count]. *)
Fixpoint window (code : Z -> option Z) (pc : Z) (count : nat) : list Z :=
  match count with
  | O => []
  | S count => match code pc with Some b => b :: window code (pc + 1) count | None => [] end
  end.

(** The instruction at [pc], and the address after it. No instruction has more than 15 bytes. *)
Definition decode (code : Z -> option Z) (pc : Z) : option (instruction * Z) :=
  let bytes := window code pc 15 in
  match an_instruction bytes with
  | Some (i, rest) => Some (i, pc + Z.of_nat (length bytes - length rest))
  | None => None
  end.
