(** The instructions of x86-64 that the model knows: those on integers that compilers emit, SSE2's
    plain moves and zeroing, and most other instructions of SSE2 without their results. The names are
    those of Intel's manual, and a destination stands before its source. A [width] counts bits: 8, 16,
    32 or 64. Immediates, displacements and offsets are already sign-extended. An offset counts from
    the end of its instruction. *)

From Coq Require Import ZArith.
Local Open Scope Z_scope.

(** General registers and vector registers have the numbers of their encoding, from 0 to 15. *)
Definition rax := 0.  Definition rcx := 1.  Definition rdx := 2.  Definition rbx := 3.
Definition rsp := 4.  Definition rbp := 5.  Definition rsi := 6.  Definition rdi := 7.
Definition r8 := 8.   Definition r9 := 9.   Definition r10 := 10. Definition r11 := 11.

Inductive segment_register := FS | GS.

Inductive origin := Absolute | Based (r : Z) | Relative.    (** [Relative] to the next instruction *)

Record address := Address {
  address_segment : option segment_register;
  address_origin : origin;
  address_index : option (Z * Z);    (** a register, and its scale *)
  address_displacement : Z
}.

Inductive operand :=
| Direct (r : Z)      (** the low bits of a register *)
| HighByte (r : Z)    (** ah, ch, dh or bh; only at width 8 *)
| Indirect (a : address)
| Immediate (x : Z).

Inductive vector_operand := Vector (v : Z) | VectorAt (a : address).

(** What an opaque instruction reads. A packed operand has 128 bits, and must be aligned. *)
Inductive source := InRegister | ScalarAt (width : Z) (a : address) | PackedAt (a : address).

Inductive binary_operation := ADD | OR | ADC | SBB | AND | SUB | XOR | CMP | TEST.
Inductive unary_operation := INC | DEC | NOT | NEG.
Inductive shift_operation := ROL | ROR | SHL | SHR | SAR.
Inductive bit_operation := BT | BTS | BTR | BTC.

(** Each of the sixteen conditions is one of these eight, or its negation. *)
Inductive predicate := CO | CB | CE | CBE | CS | CP | CL | CLE.
Record condition := Condition { condition_predicate : predicate; condition_negated : bool }.

Inductive instruction :=
| MOV (width : Z) (to from : operand)
| EXTEND (sign : bool) (narrow width r : Z) (from : operand)    (** MOVZX, MOVSX, MOVSXD, CBW, CWDE, CDQE *)
| SPREAD_SIGN (width : Z)                                       (** CWD, CDQ, CQO *)
| LEA (width r : Z) (a : address)
| XCHG (width r other : Z)
| BSWAP (width r : Z)                                           (** at width 32 or 64 *)
| CMOV (c : condition) (width r : Z) (from : operand)
| SET (c : condition) (to : operand)
| BINARY (op : binary_operation) (width : Z) (to from : operand)
| UNARY (op : unary_operation) (width : Z) (to : operand)
| SHIFT (op : shift_operation) (width : Z) (to count : operand)    (** by an immediate, or by cl *)
| DOUBLE_SHIFT (leftwards : bool) (width : Z) (to : operand) (r : Z) (count : operand)    (** SHLD, SHRD; 32 or 64 *)
| BIT (op : bit_operation) (width : Z) (base offset : operand)    (** in memory only by an immediate *)
| SCAN (forward repeated : bool) (width r : Z) (from : operand)    (** BSF, BSR, and BSF with the prefix REP *)
| IMUL (width r : Z) (x y : operand)                               (** with two or three operands *)
| MULTIPLY (sign : bool) (width : Z) (by_ : operand)               (** MUL, and IMUL with one operand *)
| DIVIDE (sign : bool) (width : Z) (by_ : operand)                 (** DIV, IDIV *)
| PUSH (from : operand)
| POP (r : Z)
| JCC (c : condition) (offset : Z)
| JMP (offset : Z)
| JMP_INDIRECT (target : operand)
| CALL (offset : Z)
| CALL_INDIRECT (target : operand)
| RET
| NOP
| TRAP                                                (** INT3, UD1, UD2 *)
| SYSCALL
| READ_BASE (g : segment_register) (r : Z)            (** RDFSBASE, RDGSBASE, at width 64 *)
| WRITE_BASE (g : segment_register) (r : Z)           (** WRFSBASE, WRGSBASE, at width 64 *)
| MOVE_VECTOR (aligned : bool) (to from : vector_operand)    (** MOVAPS, MOVUPS, MOVDQA and their like *)
| XOR_VECTOR (v : Z) (from : vector_operand)                 (** XORPS, XORPD, PXOR *)
| TO_VECTOR (width v : Z) (from : operand)       (** MOVD, MOVQ, and MOVSS and MOVSD from memory *)
| FROM_VECTOR (width : Z) (to : operand) (v : Z)    (** MOVD, MOVQ, and MOVSS and MOVSD to memory *)
| OPAQUE_VECTOR (v : Z) (from : source)                      (** ADDSD, CVTSI2SS, PSHUFD and their like *)
| OPAQUE_NUMBER (bits : Z) (to : operand) (from : source)    (** CVTTSD2SI, PMOVMSKB: 64 bits, of which so many vary *)
| OPAQUE_COMPARE (from : source).                            (** UCOMISS, UCOMISD, COMISS, COMISD *)
