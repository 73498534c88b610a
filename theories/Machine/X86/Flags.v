(** The logic has no flags. An address names the instruction that set them last, and a condition
    becomes a test of that instruction's operands and result: [cmp a, b; jb] is [a < b]. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.X86.Instruction Spec.X86.Arithmetic Logic.Micro.
From Crashproof Require Import Machine.X86.Block Machine.X86.Views.
Local Open Scope Z_scope.

(** * Who reads the flags *)

Definition reads_flags (i : instruction) : bool :=
  match i with CMOV _ _ _ _ | SET _ _ | JCC _ _ | BINARY (ADC | SBB) _ _ _ => true | _ => false end.

(** The instructions after which the flags of an earlier one are still known. *)
Definition keeps_flags (i : instruction) : bool :=
  match i with
  | MOV _ _ _ | EXTEND _ _ _ _ _ | SPREAD_SIGN _ | LEA _ _ _ | XCHG _ _ _ | BSWAP _ _ | CMOV _ _ _ _ | SET _ _
  | UNARY NOT _ _ | PUSH _ | POP _ | JCC _ _ | JMP _ | NOP | READ_BASE _ _ | WRITE_BASE _ _
  | MOVE_VECTOR _ _ _ | XOR_VECTOR _ _ | TO_VECTOR _ _ _ | FROM_VECTOR _ _ _
  | OPAQUE_VECTOR _ _ | OPAQUE_NUMBER _ _ _ => true
  | _ => false
  end.

(** Does an instruction read the flags that hold at [pc]? To forget them is always sound. *)
Fixpoint read_within (decoded : Z -> option (instruction * Z)) (count : nat) (pc : Z) : bool :=
  match count with
  | O => false
  | S count =>
      match decoded pc with
      | Some (i, next) =>
          if reads_flags i then true
          else if keeps_flags i then read_within decoded count (match i with JMP k => next + k | _ => next end)
          else false
      | None => false
      end
  end.

Definition awaited (decoded : Z -> option (instruction * Z)) : Z -> bool := read_within decoded 64.

(** * What they are computed from *)

(** Each is in the usual view of the setter's width. *)
Record sources := Sources { left_source : expr; right_source : expr; result_source : expr }.

Definition same_register (x y : operand) : bool :=
  match x, y with Direct r, Direct q => r =? q | _, _ => false end.

(** The operands that matter, before a setter writes its result. *)
Definition inputs (i : instruction) : expr * expr :=
  match i with
  | BINARY (ADD | SUB | CMP) width x y | IMUL width _ x y => (value width x, value width y)
  | UNARY (INC | DEC) width x => (value width x, Const 1)
  | UNARY NEG width x => (Const 0, value width x)
  | MULTIPLY _ width y => (value width (Direct rax), value width y)
  | _ => (Const 0, Const 0)
  end.

(** Its result, afterwards. TEST leaves it in a spare register, and so does BT the bit, and a
    comparison of floating-point numbers their order. *)
Definition output (i : instruction) : expr :=
  match i with
  | BINARY CMP _ _ _ => Const 0
  | BINARY TEST width x y => if same_register x y then value width x else Reg saved_result
  | BIT _ _ _ _ | OPAQUE_COMPARE _ => Reg saved_result
  | BINARY _ width x _ | UNARY _ width x | SHIFT _ width x _ | DOUBLE_SHIFT _ width x _ _ => value width x
  | _ => Const 0
  end.

Definition copy_of (spare : register) (e : expr) : expr := match e with Const _ => e | _ => Reg spare end.

Definition copy (spare : register) (e : expr) (rest : block) : block :=
  match e with
  | Const _ => rest
  | Reg r => if Pos.eqb r spare then rest else Put spare e rest
  | _ => Put spare e rest
  end.

(** CMP changes no operand. Any other setter copies them first. *)
Definition compares (i : instruction) : bool := match i with BINARY CMP _ _ _ => true | _ => false end.

Definition copy_inputs (i : instruction) (rest : block) : block :=
  if compares i then rest else copy saved_left (fst (inputs i)) (copy saved_right (snd (inputs i)) rest).

Definition sources_of (setter : instruction) (saved : bool) : sources :=
  let (x, y) := inputs setter in
  let result := if saved then copy_of saved_result (output setter) else output setter in
  if compares setter && negb saved then Sources x y result
  else Sources (copy_of saved_left x) (copy_of saved_right y) result.

(** Before any instruction but a jump, while the flags are still awaited. *)
Definition save (from : sources) (rest : block) : block :=
  copy saved_left (left_source from)
    (copy saved_right (right_source from) (copy saved_result (result_source from) rest)).

(** * Conditions *)

Section Conditions.
Variable width : Z.

Definition with_sign (e : expr) : expr := convert (usual width) (View true width) e.
Definition is_zero (e : expr) : test := Equal e (Const 0).
Definition is_negative (e : expr) : test := Below true (with_sign e) (Const 0).
Definition never : test := Below false (Const 0) (Const 0).

(** For an exact result of 64 bits or fewer. *)
Definition out_of_range (v : view) (e : expr) : test :=
  if signed v then Either (Below true e (Const (lowest v))) (Below true (Const (lowest v + span v - 1)) e)
  else Below false (Const (span v - 1)) e.

Definition after_subtraction (x y result : expr) (equal : test) (p : predicate) : option test :=
  let less := Below true (with_sign x) (with_sign y) in
  match p with
  | CE => Some equal
  | CB => Some (Below false x y)
  | CBE => Some (Not (Below false y x))
  | CL => Some less
  | CLE => Some (Not (Below true (with_sign y) (with_sign x)))
  | CS => Some (is_negative result)
  | CO => Some (if width =? 64 then Differ less (is_negative result)
                else out_of_range (View true width) (minus (with_sign x) (with_sign y)))
  | CP => None
  end.

Definition after_addition (x y result : expr) (p : predicate) : option test :=
  let sum := Add (with_sign x) (with_sign y) in
  let overflows := if width =? 64 then Differ (is_negative y) (Below true result x)
                   else out_of_range (View true width) sum in
  let less := Differ (is_negative result) overflows in
  match p with
  | CE => Some (is_zero result)
  | CB => Some (Below false result x)
  | CBE => Some (Either (is_zero result) (Below false result x))
  | CL => Some (if width =? 64 then less else Below true sum (Const 0))
  | CLE => Some (if width =? 64 then Either (is_zero result) less else Not (Below true (Const 0) sum))
  | CS => Some (is_negative result)
  | CO => Some overflows
  | CP => None
  end.

Definition after_logic (result : expr) (p : predicate) : option test :=
  match p with
  | CE | CBE => Some (is_zero result)
  | CS | CL => Some (is_negative result)
  | CLE => Some (Not (Below true (Const 0) (with_sign result)))
  | CB | CO => Some never
  | CP => None
  end.

Definition product_overflows (sign : bool) (x y : expr) : test :=
  let v := View sign width in
  let product := Modular Mul (convert (usual width) v x) (convert (usual width) v y) in
  let expected := if sign then Exact ShiftRight v product (usual 8) (Const 63) else Const 0 in
  if width =? 64 then Not (Equal (Exact MulHigh v x v y) expected) else out_of_range v product.
End Conditions.

(** Equal is -1, unordered 0, less 1 and greater 2, so that each condition is one comparison. *)
Definition after_ordering (order : expr) (p : predicate) : option test :=
  match p with
  | CP => Some (is_zero order)
  | CB => Some (Below false order (Const 2))
  | CE => Some (Below true order (Const 1))
  | CBE => Some (Below true order (Const 2))
  | CO | CS | CL | CLE => None
  end.

Definition tested (setter : instruction) (from : sources) (p : predicate) : option test :=
  let (x, y, result) := from in
  match setter, p with
  | BINARY CMP width _ _, _ =>
      let difference := match y with Const 0 => x | _ => convert any_view (usual width) (minus x y) end in
      after_subtraction width x y difference (Equal x y) p
  | UNARY (INC | DEC) _ _, (CB | CBE) => None
  | (BINARY SUB width _ _ | UNARY (DEC | NEG) width _), _ => after_subtraction width x y result (is_zero result) p
  | (BINARY ADD width _ _ | UNARY INC width _), _ => after_addition width x y result p
  | BINARY (AND | OR | XOR | TEST) width _ _, _ => after_logic width result p
  | (SHIFT (SHL | SHR | SAR) width _ (Immediate count) | DOUBLE_SHIFT _ width _ _ (Immediate count)), (CE | CS) =>
      if shift_amount width count =? 0 then None else after_logic width result p
  | BIT _ _ _ _, CB => Some (Not (is_zero result))
  (* The lowering has no rule for a scan of 0. *)
  | SCAN _ false _ _ _, CE => Some never
  | IMUL width _ _ _, (CO | CB) => Some (product_overflows width true x y)
  | MULTIPLY sign width _, (CO | CB) => Some (product_overflows width sign x y)
  | OPAQUE_COMPARE _, _ => after_ordering result p
  | _, _ => None
  end.

Definition condition_test (setter : instruction) (from : sources) (c : condition) : option test :=
  option_map (fun t => if condition_negated c then Not t else t) (tested setter from (condition_predicate c)).
