(** What an instruction that goes straight on does to registers and memory, as a block. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.X86.Instruction Spec.X86.Execute Logic.Micro.
From Crashproof Require Import Machine.X86.Block Machine.X86.Views Machine.X86.Flags.
Import ListNotations.
Local Open Scope Z_scope.

Definition stack_pointer : expr := Reg stack_register.
Definition move_stack (k : Z) : block -> block := Put stack_register (Add stack_pointer (Const k)).
Definition pushed (e : expr) (rest : block) : block := move_stack (-8) (Write 8 stack_pointer e rest).
Definition popped (r : register) (rest : block) : block := Get r false 8 stack_pointer (move_stack 8 rest).

(** * Shifts *)

(** The low bits of a count, as a number below 256. *)
Definition amount (low_bits : Z) (count : expr) : expr :=
  match count with Const k => Const (wrap (View false low_bits) k) | _ => Wrap (View false low_bits) count end.

Definition shift_left (width : Z) (e n : expr) : expr :=
  match n with Const k => Scale (Z.shiftl 1 k) e | _ => Exact ShiftLeft (View false width) e (usual 8) n end.

Definition shift_right (v : view) (e n : expr) : expr := Exact ShiftRight v e (usual 8) n.

Section Instruction.
(** The address after the instruction, the test of a condition, and what follows. *)
Variables (next : Z) (test_of : condition -> option test) (rest : block).

Let fetched := fetch_operand next.
Let set width to from e := set_operand next width to from e rest.

(** A condition that has no test may hold or not. *)
Definition when (c : condition) (use : test -> block) : block :=
  match test_of c with Some t => use t | None => Pick scratch (use (Not (is_zero (Reg scratch)))) end.

(** * Moves *)

Definition move (width : Z) (to from : operand) : block :=
  let plain := fetched width from (set width to (usual width) (value width from)) in
  match to, from, value width from with
  | Direct r, Direct q, _ =>
      let byte := Put (low_byte r) (Reg (low_byte q)) rest in
      let word := Put (low_word r) (Reg (low_word q)) in
      if (width <? 32) || (r =? rsp) || (q =? rsp) then plain
      else if width =? 64 then Put (whole r) (Reg (whole q)) (word byte)
      else word (widened r (usual 32) byte)
  | Indirect a, (Direct _ | Immediate _), (Reg _ | Const _) as e =>
      at_address next a (fun place => Write (Z.shiftr width 3) place e rest)
  | _, _, _ => plain
  end.

(** A byte is wrapped even if it need not be, since a proof may have lost its range. *)
Definition extend (v : view) (width r : Z) (from : operand) : block :=
  let e := value (bits v) from in
  let known := if bits v =? 8 then any_view else usual (bits v) in
  fetch_as next in_memory v from
    (set width (Direct r) v (match from with Indirect _ => e | _ => convert known v e end)).

(** What stands above a number of this width when its sign is extended. *)
Definition spread (width : Z) (e : expr) : expr := shift_right (View true width) e (Const (width - 1)).

(** The bytes of [e], from its lowest [count], in the other order. *)
Fixpoint swapped (width : Z) (e : expr) (count : nat) : expr :=
  match count with
  | O => Const 0
  | S i =>
      let low := 8 * Z.of_nat i in
      Add (swapped width e i)
        (Scale (Z.shiftl 1 (width - 8 - low)) (Wrap (usual 8) (shift_right (View false width) e (Const low))))
  end.

(** The operand is not fetched into [in_memory], of which the test may speak. *)
Definition move_if (t : test) (width r : Z) (from : operand) : block :=
  let taken := match from with
               | Indirect _ => set width (Direct r) (usual width) (Reg first_spare)
               | _ => move width (Direct r) from
               end in
  let passed := if width =? 32 then (if r =? rsp then Stop else widened r (usual 32) rest) else rest in
  fetch_as next first_spare (usual width) from (branch t taken passed).

(** * Arithmetic *)

(** [awaited] says whether anything reads the flags. *)
Definition calculate (awaited : bool) (op : binary_operation) (width : Z) (to from : operand) : block :=
  let x := value width to in
  let y := value width from in
  let same := same_register to from in
  let carried := Reg second_spare in
  match op with
  | ADD => set width to any_view (Add x y)
  | SUB => set width to any_view (minus x y)
  | ADC => set width to any_view (Add (Add x y) carried)
  | SBB => if same then set width to (View true 1) (Scale (-1) carried)
           else set width to any_view (minus (minus x y) carried)
  | AND => set width to (usual width) (Modular And x y)
  | OR => set width to (usual width) (Modular Or x y)
  | XOR => if same then set width to (View false 1) (Const 0) else set width to (usual width) (Modular Xor x y)
  | CMP => rest
  | TEST => if same || negb awaited then rest else Put saved_result (Modular And x y) rest
  end.

Definition calculate_unary (op : unary_operation) (width : Z) (to : operand) : block :=
  let x := value width to in
  match op with
  | INC => set width to any_view (Add x (Const 1))
  | DEC => set width to any_view (Add x (Const (-1)))
  | NOT => set width to (usual width) (minus (Const (wrap (usual width) (-1))) x)
  | NEG => set width to any_view (Scale (-1) x)
  end.

(** [high] and [low] side by side, moved left by [n] bits. *)
Definition funnel (width : Z) (to : operand) (high low n : expr) : block :=
  Put first_spare (convert any_view (usual width) (shift_left width high n))
    (Put second_spare (shift_right (View false width) low (minus (Const width) n))
      (set width to any_view (Modular Or (Reg first_spare) (Reg second_spare)))).

Definition shift (op : shift_operation) (width : Z) (to count : operand) : block :=
  let x := value width to in
  let n := amount (if width =? 64 then 6 else 5) (value 8 count) in
  let turn := amount (Z.log2 width) (value 8 count) in
  let left_over := match n with Const (Zpos _) => width - 1 | _ => width end in
  match op with
  | SHL => set width to any_view (shift_left width x n)
  | SHR => set width to (View false left_over) (shift_right (View false width) x n)
  | SAR => set width to (View true width) (shift_right (View true width) x n)
  | ROL => funnel width to x x turn
  | ROR => funnel width to x x (minus (Const width) turn)
  end.

Definition shift_two (leftwards : bool) (width : Z) (to : operand) (r : Z) (count : operand) : block :=
  let n := amount (Z.log2 width) (value 8 count) in
  if leftwards then funnel width to (value width to) (value width (Direct r)) n
  else funnel width to (value width (Direct r)) (value width to) (minus (Const width) n).

Definition test_bit (op : bit_operation) (width : Z) (base offset : operand) : block :=
  let x := value width base in
  let n := amount (Z.log2 width) (value width offset) in
  let mask := shift_left 64 (Const 1) n in
  Put saved_result (shift_right (View false width) x n)
    (Put saved_result (Modular And (Reg saved_result) (Const 1))
      match op with
      | BT => rest
      | BTS => set width base any_view (Modular Or x mask)
      | BTR => set width base any_view (Modular And x (minus (Const (-1)) mask))
      | BTC => set width base any_view (Modular Xor x mask)
      end).

(** A binary search for the highest one of [in_memory], which lies below 2^(2^rounds). *)
Fixpoint search (rounds : nat) (found : block) : block :=
  match rounds with
  | O => found
  | S rounds =>
      let half := Z.shiftl 1 (Z.of_nat rounds) in
      Put first_spare (Scale half (truth (Below false (Const (Z.ones half)) (Reg in_memory))))
        (Put second_spare (Add (Reg second_spare) (Reg first_spare))
          (Put in_memory (shift_right (View false 64) (Reg in_memory) (Reg first_spare)) (search rounds found)))
  end.

Definition scan (forward : bool) (width r : Z) (from : operand) : block :=
  let x := convert (usual width) (View false width) (value width from) in
  guard (Not (is_zero (value width from)))
    (Put in_memory (if forward then Modular And x (Scale (-1) x) else x)
      (Put second_spare (Const 0)
        (search (Z.to_nat (Z.log2 width)) (set width (Direct r) (View false 6) (Reg second_spare))))).

(** Both are in the view [from]. *)
Definition set_halves (width : Z) (from : view) (high low : expr) : block :=
  Put first_spare high (Put second_spare low
    (set_register width rax from (Reg second_spare) (set width (upper_half width) from (Reg first_spare)))).

Definition multiply (sign : bool) (width : Z) (by_ : operand) : block :=
  let v := View sign width in
  let x := value width (Direct rax) in
  let y := value width by_ in
  let product := Modular Mul (convert (usual width) v x) (convert (usual width) v y) in
  let high := if width =? 64 then Exact MulHigh v x v y else shift_right (View sign 64) product (Const width) in
  set_halves width any_view high product.

(** There is a rule only for a dividend that fits in its lower half, as compilers make it. *)
Definition divide (sign : bool) (width : Z) (by_ : operand) : block :=
  let v := View sign width in
  let x := value width (Direct rax) in
  let y := value width by_ in
  let upper := if sign then convert (View true 1) (usual width) (spread width x) else Const 0 in
  let divided := set_halves width v (Exact Rem v x v y) (Exact Quot v x v y) in
  let is e k := Equal e (Const (wrap (usual width) k)) in
  guard (Not (is_zero y)) (guard (Equal (value width (upper_half width)) upper)
    (if sign then branch (is y (-1)) (guard (Not (is x (lowest v))) divided) divided else divided)).

(** * Vectors *)

Definition at_vector (aligned : bool) (a : address) (use : expr -> expr -> block) : block :=
  at_address next a (fun place =>
  let access := use place (Add place (Const 8)) in
  if aligned then guard (is_zero (Wrap (View false 4) place)) access else access).

Definition set_vector (v : Z) (low high : expr) : block :=
  Put (vector_half v false) low (Put (vector_half v true) high rest).

Definition with_vector (aligned : bool) (from : vector_operand) (use : expr -> expr -> block) : block :=
  match from with
  | Vector v => use (Reg (vector_half v false)) (Reg (vector_half v true))
  | VectorAt a =>
      at_vector aligned a (fun low high =>
      Get first_spare false 8 low (Get second_spare false 8 high (use (Reg first_spare) (Reg second_spare))))
  end.

Definition move_vector (aligned : bool) (to from : vector_operand) : block :=
  with_vector aligned from (fun low high =>
  match to with
  | Vector v => set_vector v low high
  | VectorAt a => at_vector aligned a (fun first second => Write 8 first low (Write 8 second high rest))
  end).

Definition xor_vector (v : Z) (from : vector_operand) : block :=
  let toggled high := Modular Xor (Reg (vector_half v high)) in
  if match from with Vector other => other =? v | _ => false end then set_vector v (Const 0) (Const 0)
  else with_vector true from (fun low high => set_vector v (toggled false low) (toggled true high)).

(** * Opaque instructions *)

Definition touch (from : source) (b : block) : block :=
  match from with
  | InRegister => b
  | ScalarAt width a => fetched width (Indirect a) b
  | PackedAt a => with_vector true (VectorAt a) (fun _ _ => b)
  end.

Definition pick_vector (v : Z) : block := Pick (vector_half v false) (Pick (vector_half v true) rest).

Definition pick_number (bits : Z) (to : operand) : block :=
  Pick first_spare (set 64 to (View false bits) (Wrap (View false bits) (Reg first_spare))).

(** * All of them

    An instruction has at most one operand in memory. *)

Definition effect (awaited : bool) (i : instruction) : block :=
  let noted b := if awaited then copy_inputs i b else b in
  match i with
  | MOV width to from => move width to from
  | EXTEND sign narrow width r from => extend (View sign narrow) width r from
  | SPREAD_SIGN width => set width (Direct rdx) (View true 1) (spread width (value width (Direct rax)))
  | LEA width r a => set width (Direct r) any_view (offset_of next width a)
  | XCHG width r q =>
      Put first_spare (value width (Direct r))
        (set_register width r (usual width) (value width (Direct q))
          (set width (Direct q) (usual width) (Reg first_spare)))
  | BSWAP width r =>
      set width (Direct r) (View false width) (swapped width (value width (Direct r)) (Z.to_nat (Z.shiftr width 3)))
  | CMOV c width r from => when c (fun t => move_if t width r from)
  | SET c to => when c (fun t => set 8 to (View false 1) (truth t))
  | BINARY op width to from =>
      let main := fetched width to (fetched width from (noted (calculate awaited op width to from))) in
      if reads_flags i then when (Condition CB false) (fun t => Put second_spare (truth t) main) else main
  | UNARY op width to => fetched width to (noted (calculate_unary op width to))
  | SHIFT op width to count => fetched width to (shift op width to count)
  | DOUBLE_SHIFT leftwards width to r count => fetched width to (shift_two leftwards width to r count)
  | BIT op width base offset => fetched width base (test_bit op width base offset)
  | SCAN forward _ width r from => fetched width from (scan forward width r from)
  | IMUL width r x y =>
      fetched width x (fetched width y
        (noted (set width (Direct r) any_view (Modular Mul (value width x) (value width y)))))
  | MULTIPLY sign width by_ => fetched width by_ (noted (multiply sign width by_))
  | DIVIDE sign width by_ => fetched width by_ (divide sign width by_)
  | PUSH from => if same_register from (Direct rsp) then Stop else fetched 64 from (pushed (value 64 from) rest)
  | POP r => if r =? rsp then Stop else popped (whole r) (narrowed r any_view rest)
  | NOP => rest
  | SYSCALL => CallLinux (narrowed rax any_view rest)
  | READ_BASE FS r => set 64 (Direct r) any_view (Reg thread_register)
  | WRITE_BASE FS r =>
      guard (Below false (Reg (whole r)) (Const base_limit)) (Put thread_register (Reg (whole r)) rest)
  | MOVE_VECTOR aligned to from => move_vector aligned to from
  | XOR_VECTOR v from => xor_vector v from
  | TO_VECTOR width v from =>
      fetched width from (set_vector v (convert (usual width) (View false width) (value width from)) (Const 0))
  | FROM_VECTOR width to v => set width to any_view (Reg (vector_half v false))
  | OPAQUE_VECTOR v from => touch from (pick_vector v)
  | OPAQUE_NUMBER bits to from => touch from (pick_number bits to)
  | OPAQUE_COMPARE from => touch from (Pick saved_result rest)
  | _ => Stop
  end.
End Instruction.
