(** The few forms of instruction that the core uses, restated in arithmetic that [lia] can read.
    They are read from the code for RISC-V, and jump targets are offsets into it. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.RiscV.Instruction Spec.RiscV.Decode Logic.Micro Runtime.Code Runtime.Layout.
Local Open Scope Z_scope.

(** [a] and [b] number registers, and [k] is a constant. *)
Inductive formula :=
| Constant (k : Z) | Same (a : Z) | Plus (a k : Z) | Times (a k : Z) | Over (a k : Z)
| Modulo (a k : Z) | RoundDown (a k : Z)
| Sum (a b : Z) | Difference (a b : Z) | Below (a b : Z) | Toggle (a b : Z).

Definition evaluate (x : Z -> Z) (f : formula) : Z :=
  match f with
  | Constant k => k
  | Same a => x a
  | Plus a k => x a + k
  | Times a k => x a * k
  | Over a k => x a / k
  | Modulo a k => x a mod k
  | RoundDown a k => x a / k * k
  | Sum a b => x a + x b
  | Difference a b => x a - x b
  | Below a b => if x a <? x b then 1 else 0
  | Toggle a b => Z.lxor (x a) (x b)
  end.

Definition formula_of_mask (a mask : Z) : option formula :=
  let low := Z.log2 (mask + 1) in
  let high := Z.log2 (- mask) in
  if mask =? Z.ones low then Some (Modulo a (2 ^ low))
  else if mask =? Z.lnot (Z.ones high) then Some (RoundDown a (2 ^ high))
  else None.

Definition formula_of_immediate (op : operation) (a k : Z) : option formula :=
  match op with
  | ADD => Some (if a =? 0 then Constant (k mod modulus) else if k =? 0 then Same a else Plus a k)
  | SLL => Some (Times a (2 ^ Z.land k 63))
  | SRL => Some (Over a (2 ^ Z.land k 63))
  | AND => formula_of_mask a k
  | _ => None
  end.

Definition formula_of_registers (op : operation) (a b : Z) : option formula :=
  match op with
  | ADD => Some (Sum a b)
  | SUB => Some (Difference a b)
  | SLTU => Some (Below a b)
  | XOR => Some (Toggle a b)
  | _ => None
  end.

(** The branches on unsigned numbers: when they are taken, and when not. *)
Definition branch_taken (c : condition) (x y : Z) : Prop :=
  match c with BEQ => x = y | BNE => x <> y | BLTU => x < y | BGEU => y <= x | _ => True end.

Definition branch_passed (c : condition) (x y : Z) : Prop :=
  match c with BEQ => x <> y | BNE => x = y | BLTU => y <= x | BGEU => x < y | _ => True end.

Inductive action :=
| Compute (rd : Z) (f : formula)
| Get (size rd a k : Z)
| Put (size a source k : Z)
| Branch (c : condition) (a b target : Z)
| Goto (target : Z)
| Call (rd target : Z)
| Return (a : Z)
| SystemCall
| Trap.

Definition action_of (offset : Z) (i : instruction) : option action :=
  match i with
  | LUI rd k => Some (Compute rd (Constant k))
  | OP_IMM width op rd a k =>
      if width =? 64 then option_map (Compute rd) (formula_of_immediate op a k) else None
  | OP width op rd a b =>
      if width =? 64 then option_map (Compute rd) (formula_of_registers op a b) else None
  | LOAD sign size rd a k =>
      if andb (0 <? size) (if sign then size =? 8 else size <=? 8)
      then Some (Get size rd a k) else None
  | STORE size a source k => if 0 <? size then Some (Put size a source k) else None
  | BRANCH c a b k => Some (Branch c a b (offset + k))
  | JAL rd k => Some (if rd =? 0 then Goto (offset + k) else Call rd (offset + k))
  | JALR rd a k => if andb (rd =? 0) (k =? 0) then Some (Return a) else None
  | ECALL => Some SystemCall
  | EBREAK => Some Trap
  | _ => None
  end.

Definition instruction_at {lay : layout} (offset : Z) : option instruction :=
  if andb (0 <=? offset) (offset mod 4 =? 0) then
    match nth_error core_words (Z.to_nat (offset / 4)) with Some w => decode w | None => None end
  else None.

(** The action at an offset, and the offset that follows. *)
Definition action_at {lay : layout} (offset : Z) : option (action * Z) :=
  match instruction_at offset with
  | Some i => option_map (fun act => (act, offset + 4)) (action_of offset i)
  | None => None
  end.
