(** What the computational instructions compute. Operands are read at the instruction's width,
    and the result is an exact integer, which [Execute.v] cuts to that width. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.Word Spec.RiscV.Instruction.
Local Open Scope Z_scope.

(** Division never traps. The one quotient that overflows wraps when it is cut. *)
Definition quotient (x y : Z) : Z := if y =? 0 then -1 else Z.quot x y.
Definition remainder (x y : Z) : Z := if y =? 0 then x else Z.rem x y.

Definition shift_amount (width y : Z) : Z := Z.land y (width - 1).

Definition calculate (width : Z) (op : operation) (x y : Z) : Z :=
  let s := sign_extend width in
  let u := unsigned width in
  match op with
  | ADD => x + y
  | SUB => x - y
  | SLT => if s x <? s y then 1 else 0
  | SLTU => if u x <? u y then 1 else 0
  | XOR => Z.lxor x y
  | OR => Z.lor x y
  | AND => Z.land x y
  | SLL => Z.shiftl (u x) (shift_amount width y)
  | SRL => Z.shiftr (u x) (shift_amount width y)
  | SRA => Z.shiftr (s x) (shift_amount width y)
  | MUL => x * y
  | MULH => Z.shiftr (s x * s y) 64
  | MULHSU => Z.shiftr (s x * u y) 64
  | MULHU => Z.shiftr (u x * u y) 64
  | DIV => quotient (s x) (s y)
  | DIVU => quotient (u x) (u y)
  | REM => remainder (s x) (s y)
  | REMU => remainder (u x) (u y)
  end.

(** Is a branch taken? [x] and [y] are registers, so they lie below 2^64. *)
Definition taken (c : condition) (x y : Z) : bool :=
  match c with
  | BEQ => x =? y
  | BNE => negb (x =? y)
  | BLT => sign_extend 64 x <? sign_extend 64 y
  | BGE => negb (sign_extend 64 x <? sign_extend 64 y)
  | BLTU => x <? y
  | BGEU => negb (x <? y)
  end.

(** What an atomic operation stores, given the [old] number in memory and the register [y]. *)
Definition calculate_atomic (width : Z) (op : atomic_operation) (old y : Z) : Z :=
  let s := sign_extend width in
  let u := unsigned width in
  match op with
  | AMOSWAP => y
  | AMOADD => old + y
  | AMOXOR => Z.lxor old y
  | AMOAND => Z.land old y
  | AMOOR => Z.lor old y
  | AMOMIN => Z.min (s old) (s y)
  | AMOMAX => Z.max (s old) (s y)
  | AMOMINU => Z.min (u old) (u y)
  | AMOMAXU => Z.max (u old) (u y)
  end.
