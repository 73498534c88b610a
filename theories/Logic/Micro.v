(** Micro-operations: the only instructions that the logic and the checker know.
    Each machine instruction is lowered to one or more of them. *)

From Coq Require Import ZArith List.
Import ListNotations.
Local Open Scope Z_scope.

Definition modulus : Z := 18446744073709551616.

Definition register : Set := positive.
Definition registers : Type := register -> Z.

(** Registers hold numbers below [modulus]. *)
Definition assign (regs : registers) (r : register) (x : Z) : registers :=
  fun other => if Pos.eqb other r then x mod modulus else regs other.

(** A way to read the low bits of a number, with [1 <= bits <= 64]. *)
Record view := View { signed : bool; bits : Z }.

Definition span (v : view) : Z := Z.shiftl 1 (bits v).
Definition lowest (v : view) : Z := if signed v then - Z.shiftl 1 (bits v - 1) else 0.
Definition wrap (v : view) (x : Z) : Z := (x - lowest v) mod span v + lowest v.

Inductive operator :=
| Mul | And | Or | Xor | MulHigh | Quot | Rem | ShiftLeft | ShiftRight | Less.

(** The operators whose low 64 bits depend on the low 64 bits of the operands alone. *)
Definition modular (op : operator) : bool :=
  match op with Mul | And | Or | Xor => true | _ => false end.

Definition operate (op : operator) (x y : Z) : Z :=
  match op with
  | Mul => x * y
  | And => Z.land x y
  | Or => Z.lor x y
  | Xor => Z.lxor x y
  | MulHigh => Z.shiftr (x * y) 64
  | Quot => if y =? 0 then -1 else Z.quot x y
  | Rem => if y =? 0 then x else Z.rem x y
  | ShiftLeft => Z.shiftl x y
  | ShiftRight => Z.shiftr x y
  | Less => if x <? y then 1 else 0
  end.

Inductive expr :=
| Const (c : Z)
| Reg (r : register)
| Add (a b : expr)
| Scale (k : Z) (a : expr)
| Wrap (v : view) (a : expr)
| Modular (op : operator) (a b : expr)
| Exact (op : operator) (va : view) (a : expr) (vb : view) (b : expr).

Fixpoint compute (regs : registers) (e : expr) : Z :=
  match e with
  | Const c => c
  | Reg r => regs r
  | Add a b => compute regs a + compute regs b
  | Scale k a => k * compute regs a
  | Wrap v a => wrap v (compute regs a)
  | Modular op a b => operate op (compute regs a) (compute regs b)
  | Exact op va a vb b => operate op (wrap va (compute regs a)) (wrap vb (compute regs b))
  end.

(** [next], [yes], [no] and [back] are addresses, below [modulus]. *)
Inductive micro :=
| Assign (r : register) (value : expr) (next : Z)
| Choose (r : register) (next : Z)    (** the register gets any value *)
| Load (r : register) (sign : bool) (size : Z) (address : expr) (next : Z)
| Store (size : Z) (address value : expr) (next : Z)
| IfEqual (a b : expr) (yes no : Z)
| IfLess (sign : bool) (a b : expr) (yes no : Z)
| Jump (link : register) (back : Z) (target : expr)
| System (next : Z).

(** The registers that all processors share; [Abi.v] has the others. Results that an instruction
    discards go to [scratch]. *)
Definition link_register : register := 1%positive.
Definition stack_register : register := 2%positive.
Definition first_argument : register := 10%positive.
Definition second_argument : register := 11%positive.
Definition third_argument : register := 12%positive.
Definition number_register : register := 17%positive.
Definition scratch : register := 32%positive.
