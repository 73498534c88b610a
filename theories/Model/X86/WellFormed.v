(** What holds of every instruction that the decoder gives. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.X86.Instruction.
Local Open Scope Z_scope.

Definition is_register (r : Z) : Prop := 0 <= r < 16.
Definition is_width (width : Z) : Prop := width = 8 \/ width = 16 \/ width = 32 \/ width = 64.

Definition is_address (a : address) : Prop :=
  match address_origin a with Based r => is_register r | _ => True end
  /\ match address_index a with Some (r, _) => is_register r | None => True end.

Definition is_operand (width : Z) (o : operand) : Prop :=
  match o with
  | Direct r => is_register r
  | HighByte r => is_register r /\ width = 8
  | Indirect a => is_address a
  | Immediate _ => True
  end.

Definition is_vector (o : vector_operand) : Prop :=
  match o with Vector v => is_register v | VectorAt a => is_address a end.

Definition is_source (from : source) : Prop :=
  match from with
  | InRegister => True
  | ScalarAt width a => is_width width /\ is_address a
  | PackedAt a => is_address a
  end.

Definition at_hand (o : operand) : Prop := match o with Indirect _ => False | _ => True end.

(** At most one of two operands lies in memory. *)
Definition are_operands (width : Z) (x y : operand) : Prop :=
  is_operand width x /\ is_operand width y /\ (at_hand x \/ at_hand y).

Definition is_instruction (i : instruction) : Prop :=
  match i with
  | MOV width x y | BINARY _ width x y => is_width width /\ are_operands width x y
  | EXTEND _ narrow width r x => is_width narrow /\ is_width width /\ is_register r /\ is_operand narrow x
  | SPREAD_SIGN width => is_width width
  | LEA width r a => is_width width /\ is_register r /\ is_address a
  | XCHG width r q => is_width width /\ is_register r /\ is_register q
  | BSWAP width r => is_width width /\ is_register r
  | CMOV _ width r x | SCAN _ _ width r x | TO_VECTOR width r x | FROM_VECTOR width x r =>
      is_width width /\ is_register r /\ is_operand width x
  | SET _ x => is_operand 8 x
  | UNARY _ width x | MULTIPLY _ width x | DIVIDE _ width x => is_width width /\ is_operand width x
  | SHIFT _ width x count => is_width width /\ is_operand width x /\ is_operand 8 count /\ at_hand count
  | DOUBLE_SHIFT _ width x r count =>
      is_width width /\ (32 <=? width) = true /\ is_operand width x /\ is_register r
      /\ is_operand 8 count /\ at_hand count
  | BIT _ width x offset => is_width width /\ is_operand width x /\ is_operand width offset /\ at_hand offset
  | IMUL width r x y => is_width width /\ is_register r /\ are_operands width x y
  | PUSH x | JMP_INDIRECT x | CALL_INDIRECT x => is_operand 64 x
  | POP r | READ_BASE _ r | WRITE_BASE _ r => is_register r
  | MOVE_VECTOR _ x y => is_vector x /\ is_vector y
  | XOR_VECTOR v x => is_register v /\ is_vector x
  | OPAQUE_VECTOR v from => is_register v /\ is_source from
  | OPAQUE_NUMBER bits x from => 1 <= bits <= 64 /\ is_operand 64 x /\ is_source from
  | OPAQUE_COMPARE from => is_source from
  | JCC _ _ | JMP _ | CALL _ | RET | NOP | TRAP | SYSCALL => True
  end.
