(** One step of an x86-64 process: decode, move the pc past the instruction, and execute.
    A step is never stuck. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Decode
  Spec.X86.Registers Spec.X86.Arithmetic Spec.X86.System.
Local Open Scope Z_scope.

(** * Operands *)

Definition effective_address (s : state) (a : address) : Z :=
  match address_origin a with Absolute => 0 | Based r => get_general s r | Relative => state_pc s end
  + match address_index a with Some (r, scale) => scale * get_general s r | None => 0 end
  + address_displacement a.

Definition linear_address (s : state) (a : address) : Z :=
  unsigned 64 (match address_segment a with Some g => get_base s g | None => 0 end + effective_address s a).

Definition load (s : state) (place size : Z) (next : Z -> outcome) : outcome :=
  if allows can_read (state_memory s) place size
  then next (read_number (state_memory s) place size)
  else Crashed BadAccess.

Definition store (s : state) (place size x : Z) (next : state -> outcome) : outcome :=
  if allows can_write (state_memory s) place size
  then next (set_memory s (write_number (state_memory s) place size x))
  else Crashed BadAccess.

(** Hands on a number below 2^width. *)
Definition read (s : state) (width : Z) (from : operand) (next : Z -> outcome) : outcome :=
  match from with
  | Direct r => next (unsigned width (get_general s r))
  | HighByte r => next (field (get_general s r) 15 8)
  | Indirect a => load s (linear_address s a) (width / 8) next
  | Immediate x => next (unsigned width x)
  end.

Definition write (s : state) (width : Z) (to : operand) (x : Z) : outcome :=
  match to with
  | Direct r => Running (set_low s width r x)
  | HighByte r => Running (set_general s r (splice (get_general s r) 8 8 x))
  | Indirect a => store s (linear_address s a) (width / 8) x Running
  | Immediate _ => Crashed UnknownInstruction
  end.

Definition push (s : state) (x : Z) (next : state -> outcome) : outcome :=
  let top := unsigned 64 (get_general s rsp - 8) in store (set_general s rsp top) top 8 x next.

Definition pop (s : state) (next : state -> Z -> outcome) : outcome :=
  let top := get_general s rsp in load s top 8 (next (set_general s rsp (top + 8))).

(** * Vectors *)

Definition at_vector (s : state) (aligned : bool) (a : address) (next : Z -> outcome) : outcome :=
  let place := linear_address s a in
  if aligned && negb (unsigned 4 place =? 0) then Crashed BadOperand else next place.

Definition read_vector (s : state) (aligned : bool) (from : vector_operand) (next : Z * Z -> outcome)
    : outcome :=
  match from with
  | Vector v => next (get_vector s v)
  | VectorAt a =>
      at_vector s aligned a (fun place =>
      load s place 8 (fun low => load s (place + 8) 8 (fun high => next (low, high))))
  end.

Definition write_vector (s : state) (aligned : bool) (to : vector_operand) (x : Z * Z) : outcome :=
  match to with
  | Vector v => Running (set_vector s v x)
  | VectorAt a =>
      at_vector s aligned a (fun place =>
      store s place 8 (fst x) (fun s => store s (place + 8) 8 (snd x) Running))
  end.

(** The result of an opaque instruction is any value, so its read matters only where it faults. *)
Definition touch (s : state) (from : source) (next : outcome) : outcome :=
  match from with
  | InRegister => next
  | ScalarAt width a => read s width (Indirect a) (fun _ => next)
  | PackedAt a => read_vector s true (VectorAt a) (fun _ => next)
  end.

(** * Instructions *)

(** A number of twice the width lies in ah and al, or in rdx and rax. *)
Definition upper_half (width : Z) : operand := if width =? 8 then HighByte rax else Direct rdx.

Definition write_halves (s : state) (width high low : Z) : outcome :=
  write (set_low s width rax low) width (upper_half width) high.

(** Every processor takes a segment base below this. A larger one may be a fault, and is one here. *)
Definition base_limit : Z := 2 ^ 47.

Definition execute (a : answer) (s : state) (i : instruction) : outcome :=
  let old := get_flags s in
  let any := flags_of a in
  let jump s target := Running (set_pc s target) in
  let call target := push s (state_pc s) (fun s => jump s target) in
  let result width to '(x, f) := write (set_flags s f) width to x in
  let only_flags (r : Z * flags) := Running (set_flags s (snd r)) in
  match i with
  | MOV width to from => read s width from (write s width to)
  | EXTEND sign narrow width r from =>
      read s narrow from (fun x => Running (set_low s width r (reading sign narrow x)))
  | SPREAD_SIGN width =>
      Running (set_low s width rdx (Z.shiftr (sign_extend width (get_general s rax)) (width - 1)))
  | LEA width r place => Running (set_low s width r (effective_address s place))
  | XCHG width r other =>
      Running (set_low (set_low s width r (get_general s other)) width other (get_general s r))
  | BSWAP width r => Running (set_low s width r (swap_bytes width (get_general s r)))
  | CMOV c width r from =>
      (* It reads, and it writes, whether or not the condition holds. *)
      read s width from (fun x => Running (set_low s width r (if holds c old then x else get_general s r)))
  | SET c to => write s 8 to (Z.b2z (holds c old))
  | BINARY op width to from =>
      read s width to (fun x => read s width from (fun y =>
      match op with CMP | TEST => only_flags | _ => result width to end (binary op width x y old)))
  | UNARY op width to => read s width to (fun x => result width to (unary op width x old))
  | SHIFT op width to count =>
      read s width to (fun x => read s 8 count (fun n => result width to (shift op width x n old any)))
  | DOUBLE_SHIFT leftwards width to r count =>
      read s width to (fun x => read s width (Direct r) (fun y => read s 8 count (fun n =>
      result width to (double_shift leftwards width x y n old any))))
  | BIT op width base offset =>
      read s width base (fun x => read s width offset (fun n =>
      match op with BT => only_flags | _ => result width base end (bit op width x n old any)))
  | SCAN forward repeated width r from =>
      (* Newer processors run REP BSF as TZCNT, which differs in its flags and for 0. *)
      read s width from (fun x =>
      let f := if repeated then any else Flags (carry any) (parity any) (x =? 0) (negative any) (overflow any) in
      if x =? 0 then Running (set_general (set_flags s f) r (Z.shiftr a 12))
      else result width (Direct r) (scan forward x, f))
  | IMUL width r x y =>
      read s width x (fun x => read s width y (fun y => result width (Direct r) (multiply true width x y any)))
  | MULTIPLY sign width by_ =>
      read s width by_ (fun y =>
      let (product, f) := multiply sign width (get_general s rax) y any in
      write_halves (set_flags s f) width (Z.shiftr product width) product)
  | DIVIDE sign width by_ =>
      read s width by_ (fun y => read s width (upper_half width) (fun high =>
      match divide sign width (Z.shiftl high width + unsigned width (get_general s rax)) y with
      | Some (quotient, remainder) => write_halves (set_flags s any) width remainder quotient
      | None => Crashed BadOperand
      end))
  | PUSH from => read s 64 from (fun x => push s x Running)
  | POP r => pop s (fun s x => Running (set_general s r x))
  | JCC c offset => if holds c old then jump s (state_pc s + offset) else Running s
  | JMP offset => jump s (state_pc s + offset)
  | JMP_INDIRECT target => read s 64 target (jump s)
  | CALL offset => call (state_pc s + offset)
  | CALL_INDIRECT target => read s 64 target call
  | RET => pop s jump
  | NOP => Running s
  | TRAP => Crashed Breakpoint
  | SYSCALL => system_call a s
  | READ_BASE g r => Running (set_general s r (get_base s g))
  | WRITE_BASE g r =>
      if get_general s r <? base_limit then Running (set_base s g (get_general s r)) else Crashed BadOperand
  | MOVE_VECTOR aligned to from => read_vector s aligned from (write_vector s aligned to)
  | XOR_VECTOR v from =>
      read_vector s true from (fun y =>
      let x := get_vector s v in Running (set_vector s v (Z.lxor (fst x) (fst y), Z.lxor (snd x) (snd y))))
  | TO_VECTOR width v from => read s width from (fun x => Running (set_vector s v (x, 0)))
  | FROM_VECTOR width to v => write s width to (fst (get_vector s v))
  | OPAQUE_VECTOR v from => touch s from (Running (set_vector s v (Z.shiftr a 12, Z.shiftr a 76)))
  | OPAQUE_NUMBER bits to from => touch s from (write s 64 to (unsigned bits (Z.shiftr a 12)))
  | OPAQUE_COMPARE from => touch s from (Running (set_flags s (ordering any)))
  end.

(** * Steps *)

Definition code_byte (m : memory) (place : Z) : option Z :=
  if can_execute (permission_at m place) then Some (memory_byte m place) else None.

(** The instruction at the pc, and the address after it. *)
Definition fetched (s : state) : option (instruction * Z) := decode (code_byte (state_memory s)) (state_pc s).

Definition step (a : answer) (s : state) : outcome :=
  match fetched s, code_byte (state_memory s) (state_pc s) with
  | Some (i, next), _ => execute a (set_pc s next) i
  | None, Some _ => Crashed UnknownInstruction
  | None, None => Crashed BadFetch
  end.

Definition calls_linux (s : state) : bool :=
  match fetched s with Some (SYSCALL, _) => true | _ => false end.
