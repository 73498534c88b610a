(** The parts that x86-64 instructions share: prefixes, immediates, and the bytes ModR/M and SIB. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.X86.Instruction.
Import ListNotations.
Local Open Scope Z_scope.

(** * Parsers

    A parser takes some bytes from the front of a list. *)

Definition parser (A : Type) : Type := list Z -> option (A * list Z).

Definition yield {A} (x : A) : parser A := fun bytes => Some (x, bytes).
Definition refuse {A} : parser A := fun _ => None.
Definition bind {A B} (first : parser A) (second : A -> parser B) : parser B :=
  fun bytes => match first bytes with Some (x, rest) => second x rest | None => None end.
Notation "x <- first ;; second" := (bind first (fun x => second))
  (at level 61, first at next level, right associativity).

Definition byte : parser Z := fun bytes => match bytes with b :: rest => Some (b, rest) | [] => None end.

Fixpoint digits (size : nat) : parser Z :=
  match size with O => yield 0 | S size => low <- byte ;; high <- digits size ;; yield (low + 256 * high) end.

Definition number (width : Z) : parser Z :=
  x <- digits (Z.to_nat (Z.shiftr width 3)) ;; yield (sign_extend width x).

(** * Prefixes *)

Record prefixes := Prefixes {
  short : bool;                                 (** 66 *)
  repeat_prefix : Z;                            (** F2, F3, or 0 for neither *)
  segment_prefix : option segment_register;     (** 64, 65 *)
  rex : Z                                       (** 40 to 4F, or 0 for none *)
}.

(** The prefixes and the first byte of the opcode. REX must come last. 2E has no effect, and pads
    NOPs. The model knows neither LOCK nor addresses of 32 bits, nor two prefixes of a kind but 66. *)
Fixpoint opening (short : bool) (repeated : Z) (segment : option segment_register) (bytes : list Z)
    : option (prefixes * Z * list Z) :=
  match bytes, repeated, segment with
  | 0x66 :: rest, _, _ => opening true repeated segment rest
  | (0xf2 | 0xf3) as b :: rest, 0, _ => opening short b segment rest
  | 0x2e :: rest, _, None => opening short repeated segment rest
  | 0x64 :: rest, _, None => opening short repeated (Some FS) rest
  | 0x65 :: rest, _, None => opening short repeated (Some GS) rest
  | b :: rest, _, _ =>
      (if within 0x40 0x50 b then opcode <- byte ;; yield (Prefixes short repeated segment b, opcode)
       else yield (Prefixes short repeated segment 0, b)) rest
  | [], _, _ => None
  end.

Definition rex_w (p : prefixes) : bool := Z.testbit (rex p) 3.

(** A register's number: three bits of the instruction, below the bit [n] of REX. *)
Definition extended (p : prefixes) (n low : Z) : Z := if Z.testbit (rex p) n then 8 + low else low.

Definition operand_width (p : prefixes) : Z := if rex_w p then 64 else if short p then 16 else 32.

(** Without REX, the byte registers 4 to 7 are ah, ch, dh and bh. *)
Definition register (p : prefixes) (width r : Z) : operand :=
  if (width =? 8) && (rex p =? 0) && (4 <=? r) then HighByte (r - 4) else Direct r.

(** An immediate has at most 32 bits. *)
Definition immediate (width : Z) : parser operand := x <- number (Z.min width 32) ;; yield (Immediate x).

(** * ModR/M and SIB *)

Record modrm := ModRM {
  extension : Z;    (** the middle field, where it is part of the opcode *)
  reg : Z;          (** the middle field, where it is a register *)
  rm : Z + address
}.

(** Base 5 in mode 0 stands for [bare], with a displacement of 32 bits. *)
Definition addressed (p : prefixes) (mode base : Z) (bare : origin) (index : option (Z * Z)) : parser address :=
  let is_bare := (mode =? 0) && (base =? 5) in
  displacement <- (if is_bare || (mode =? 2) then number 32 else if mode =? 1 then number 8 else yield 0) ;;
  yield (Address (segment_prefix p) (if is_bare then bare else Based (extended p 0 base)) index displacement).

Definition operands (p : prefixes) : parser modrm :=
  b <- byte ;;
  let mode := field b 7 6 in
  let low := field b 2 0 in
  let both := ModRM (field b 5 3) (extended p 2 (field b 5 3)) in
  if mode =? 3 then yield (both (inl (extended p 0 low)))
  else if negb (low =? 4) then a <- addressed p mode low Relative None ;; yield (both (inr a))
  else
    sib <- byte ;;
    let r := extended p 1 (field sib 5 3) in
    let index := if r =? rsp then None else Some (r, Z.shiftl 1 (field sib 7 6)) in
    a <- addressed p mode (field sib 2 0) Absolute index ;; yield (both (inr a)).

Definition general (p : prefixes) (width : Z) (m : modrm) : operand :=
  match rm m with inl r => register p width r | inr a => Indirect a end.

Definition vector (m : modrm) : vector_operand :=
  match rm m with inl v => Vector v | inr a => VectorAt a end.
