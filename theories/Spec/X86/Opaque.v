(** Decoding of the opaque instructions: the arithmetic, comparisons, conversions and shuffles of SSE
    and SSE2. The model knows what each reads and where it writes, and lets its result be any value.
    The opcodes follow 0F, and a prefix 66, F2 or F3 is part of them. Those of MMX are unknown. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Encoding.
Import ListNotations.
Local Open Scope Z_scope.

Section Opcode.
Variables (p : prefixes) (opcode : Z).

Definition among (opcodes : list Z) : bool := existsb (Z.eqb opcode) opcodes.

(** Of an integer that is converted. *)
Definition integer_width : Z := if rex_w p then 64 else 32.

(** * Forms

    [size] is how many bits of memory a form reads, and [control] how many bytes end it. *)

Definition source_of (size : Z) (m : modrm) : source :=
  match rm m with inl _ => InRegister | inr a => if size =? 128 then PackedAt a else ScalarAt size a end.

Definition computing (size : Z) (control : nat) : parser instruction :=
  m <- operands p ;; _ <- digits control ;; yield (OPAQUE_VECTOR (reg m) (source_of size m)).

Definition comparing (size : Z) : parser instruction :=
  m <- operands p ;; yield (OPAQUE_COMPARE (source_of size m)).

Definition rounding (size : Z) : parser instruction :=
  m <- operands p ;; yield (OPAQUE_NUMBER integer_width (Direct (reg m)) (source_of size m)).

(** From a vector register to so many bits of a general one. *)
Definition extracting (bits : Z) (control : nat) : parser instruction :=
  m <- operands p ;; _ <- digits control ;;
  match rm m with inl _ => yield (OPAQUE_NUMBER bits (Direct (reg m)) InRegister) | inr _ => refuse end.

(** By an immediate. The middle field of ModR/M says how. *)
Definition shifting (ways : list Z) : parser instruction :=
  m <- operands p ;; _ <- byte ;;
  match rm m, existsb (Z.eqb (extension m)) ways with
  | inl v, true => yield (OPAQUE_VECTOR v InRegister)
  | _, _ => refuse
  end.

(** MOVLPS, MOVHPS, MOVLPD and MOVHPD. Only two opcodes have a form for registers: MOVHLPS and MOVLHPS. *)
Definition moving_half : parser instruction :=
  m <- operands p ;;
  match rm m, Z.odd opcode, short p with
  | inr a, true, _ => yield (OPAQUE_NUMBER 64 (Indirect a) InRegister)
  | inr _, false, _ | inl _, false, false => yield (OPAQUE_VECTOR (reg m) (source_of 64 m))
  | inl _, _, _ => refuse
  end.

(** * Opcodes *)

(** SQRT, ADD, MUL, SUB, MIN, DIV and MAX. *)
Definition is_arithmetic : bool := among [0x51; 0x58; 0x59; 0x5c; 0x5d; 0x5e; 0x5f].

(** With F3, for one number of 32 bits, or with F2, for one of 64. *)
Definition on_one (size : Z) : parser instruction :=
  if is_arithmetic || among [0x5a] then computing size 0    (* and CVTSS2SD, CVTSD2SS *)
  else if among [0xc2] then computing size 1                (* CMPSS, CMPSD *)
  else if among [0x2a] then computing integer_width 0       (* CVTSI2SS, CVTSI2SD *)
  else if among [0x2c; 0x2d] then rounding size             (* CVTTSS2SI, CVTSS2SI and their like *)
  else if among [0x70] then computing 128 1                 (* PSHUFHW, PSHUFLW *)
  else if size =? 64 then
    if among [0xe6] then computing 128 0 else refuse        (* CVTPD2DQ *)
  else if among [0xe6] then computing 64 0                  (* CVTDQ2PD *)
  else if among [0x5b] then computing 128 0                 (* CVTTPS2DQ *)
  else refuse.

(** With 66: the instructions whose names begin with P. *)
Definition on_integers : parser instruction :=
  if among [0x70] then computing 128 1                      (* PSHUFD *)
  else if among [0x71; 0x72] then shifting [2; 4; 6]
  else if among [0x73] then shifting [2; 3; 6; 7]
  else if among [0xc4] then computing 16 1                  (* PINSRW *)
  else if among [0xc5] then extracting 16 1                 (* PEXTRW *)
  else if among [0xd7] then extracting 16 0                 (* PMOVMSKB *)
  else if among [0xd6; 0xe7; 0xf0; 0xf7] then refuse
  else if within 0x60 0x6e opcode || within 0x74 0x77 opcode || within 0xd1 0xff opcode then computing 128 0
  else refuse.

(** With no prefix, for numbers of 32 bits, or with 66, for those of 64. *)
Definition on_all : parser instruction :=
  let size := if short p then 64 else 32 in
  (* Also UNPCKL, UNPCKH, AND, ANDN, OR, and the conversions between floats and packed integers. *)
  if is_arithmetic || among [0x14; 0x15; 0x54; 0x55; 0x56; 0x5b] then computing 128 0
  else if among [0xc2; 0xc6] then computing 128 1                        (* CMP, SHUF *)
  else if among [0x5a] then computing (if short p then 128 else 64) 0    (* CVTPD2PS, CVTPS2PD *)
  else if among [0x2e; 0x2f] then comparing size                         (* UCOMIS, COMIS *)
  else if among [0x50] then extracting (if short p then 2 else 4) 0      (* MOVMSK *)
  else if among [0x12; 0x13; 0x16; 0x17] then moving_half
  else if short p then on_integers
  else refuse.
End Opcode.
