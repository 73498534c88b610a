(** What the computational instructions compute, and the flags that they leave.

    Operands are numbers below 2^width. A result is an exact integer, which [Execute.v] cuts to the
    width. [old] are the flags before, and a flag that the manuals leave undefined comes from [any]. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Registers.
Import ListNotations.
Local Open Scope Z_scope.

Definition holds (c : condition) (f : flags) : bool :=
  xorb (condition_negated c)
    match condition_predicate c with
    | CO => overflow f
    | CB => carry f
    | CE => zero f
    | CBE => carry f || zero f
    | CS => negative f
    | CP => parity f
    | CL => xorb (negative f) (overflow f)
    | CLE => zero f || xorb (negative f) (overflow f)
    end.

Definition reading (sign : bool) (width x : Z) : Z := if sign then sign_extend width x else unsigned width x.
Definition exceeds (sign : bool) (width x : Z) : bool := negb (reading sign width x =? x).

(** The flags that describe a result. Parity is set if the low byte has an even number of ones. *)
Definition describing (width result : Z) (carries overflows : bool) : flags :=
  Flags carries (fold_right xorb true (map (Z.testbit result) [0; 1; 2; 3; 4; 5; 6; 7]))
    (unsigned width result =? 0) (sign_extend width result <? 0) overflows.

Definition with_carries (f : flags) (carries overflows : bool) : flags :=
  Flags carries (parity f) (zero f) (negative f) overflows.

(** A sum or difference [f] carries if it does not fit without a sign, and overflows if not with one. *)
Definition additive (width : Z) (f : Z -> Z -> Z) (x y : Z) : Z * flags :=
  let signed_result := f (sign_extend width x) (sign_extend width y) in
  (f x y, describing width (f x y) (exceeds false width (f x y)) (exceeds true width signed_result)).

Definition logical (width result : Z) : Z * flags := (result, describing width result false false).

Definition binary (op : binary_operation) (width x y : Z) (old : flags) : Z * flags :=
  match op with
  | ADD => additive width Z.add x y
  | SUB | CMP => additive width Z.sub x y
  | ADC => additive width (fun x y => x + y + Z.b2z (carry old)) x y
  | SBB => additive width (fun x y => x - y - Z.b2z (carry old)) x y
  | AND | TEST => logical width (Z.land x y)
  | OR => logical width (Z.lor x y)
  | XOR => logical width (Z.lxor x y)
  end.

Definition unary (op : unary_operation) (width x : Z) (old : flags) : Z * flags :=
  let counting '(result, f) := (result, with_carries f (carry old) (overflow f)) in
  match op with
  | INC => counting (additive width Z.add x 1)
  | DEC => counting (additive width Z.sub x 1)
  | NOT => (Z.lnot x, old)
  | NEG => additive width Z.sub 0 x
  end.

(** * Shifts *)

Definition shift_amount (width count : Z) : Z := unsigned (if width =? 64 then 6 else 5) count.

(** [high] and [low] side by side, moved left by [n] bits: the upper of the two. *)
Definition funnel (width high low n : Z) : Z := Z.lor (Z.shiftl high n) (Z.shiftr low (width - n)).

(** An amount of 0 changes no flag. The overflow flag is defined only for an amount of 1, where it
    tells whether the sign has changed. *)
Definition shifted (width x n result : Z) (f : flags) (carries : bool) (old any : flags) : Z * flags :=
  let turned := xorb (Z.testbit x (width - 1)) (Z.testbit result (width - 1)) in
  (result, if n =? 0 then old else with_carries f carries (if n =? 1 then turned else overflow any)).

Definition shift (op : shift_operation) (width x count : Z) (old any : flags) : Z * flags :=
  let n := shift_amount width count in
  let turn := Z.land n (width - 1) in
  let rotated result last := shifted width x n result old (Z.testbit result last) old any in
  let moved result lost :=
    let carries := if n <? width then Z.testbit x lost else carry any in
    shifted width x n result (describing width result false false) carries old any in
  match op with
  | ROL => rotated (funnel width x x turn) 0
  | ROR => rotated (funnel width x x (width - turn)) (width - 1)
  | SHL => moved (Z.shiftl x n) (width - n)
  | SHR => moved (Z.shiftr x n) (n - 1)
  | SAR => moved (Z.shiftr (sign_extend width x) n) (n - 1)
  end.

(** The bits that come in are those of [y]. *)
Definition double_shift (leftwards : bool) (width x y count : Z) (old any : flags) : Z * flags :=
  let n := shift_amount width count in
  let result := if leftwards then funnel width x y n else funnel width y x (width - n) in
  let carries := Z.testbit x (if leftwards then width - n else n - 1) in
  shifted width x n result (describing width result false false) carries old any.

(** * Bits *)

Definition bit (op : bit_operation) (width x offset : Z) (old any : flags) : Z * flags :=
  let n := Z.land offset (width - 1) in
  (match op with
   | BT => x
   | BTS => Z.lor x (Z.shiftl 1 n)
   | BTR => Z.land x (Z.lnot (Z.shiftl 1 n))
   | BTC => Z.lxor x (Z.shiftl 1 n)
   end, Flags (Z.testbit x n) (parity any) (zero any) (negative any) (overflow any)).

(** The place of the lowest or the highest one of [x], which is not 0. *)
Definition scan (forward : bool) (x : Z) : Z := Z.log2 (if forward then Z.land x (- x) else x).

Definition swap_bytes (width x : Z) : Z :=
  fold_left (fun higher byte => 256 * higher + byte) (bytes_of x (Z.to_nat (width / 8))) 0.

(** * Products and quotients *)

Definition multiply (sign : bool) (width x y : Z) (any : flags) : Z * flags :=
  let product := reading sign width x * reading sign width y in
  (product, with_carries any (exceeds sign width product) (exceeds sign width product)).

(** The quotient and the remainder of a dividend of twice the width, or [None] for an error. *)
Definition divide (sign : bool) (width dividend divisor : Z) : option (Z * Z) :=
  let x := reading sign (2 * width) dividend in
  let y := reading sign width divisor in
  if (y =? 0) || exceeds sign width (Z.quot x y) then None else Some (Z.quot x y, Z.rem x y).

(** Two floating-point numbers may be unordered, or the first may be equal, less or greater. *)
Definition ordering (any : flags) : flags :=
  if parity any then Flags true true true false false
  else if zero any then Flags false false true false false
  else Flags (carry any) false false false false.
