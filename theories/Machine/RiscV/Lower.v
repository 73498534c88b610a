(** From a RISC-V instruction to a micro-operation. Register xN becomes register N.

    A certificate holds one hint for each node that is not linear, so results stay linear wherever
    they can. [crates/binary/src/lower.rs] builds the same trees, node for node. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.Word Spec.RiscV.Instruction Spec.RiscV.Decode Logic.Micro.
Local Open Scope Z_scope.

(** * Registers *)

(** The core keeps its state behind gp, so ordinary code may not mention that register. *)
Definition global_pointer : Z := 3.

Definition with_source (rs : Z) (use : expr -> option micro) : option micro :=
  if rs =? global_pointer then None else use (if rs =? 0 then Const 0 else Reg (Z.to_pos rs)).

Definition with_target (rd : Z) (use : register -> micro) : option micro :=
  if rd =? global_pointer then None else Some (use (if rd =? 0 then scratch else Z.to_pos rd)).

(** * Arithmetic *)

Definition amount_view (width : Z) : view := View false (Z.log2 width).

(** An expression that is right in its low [width] bits. *)
Definition unwrapped (width : Z) (op : operation) (a b : expr) : expr :=
  let s := View true width in
  let u := View false width in
  match op with
  | ADD => Add a b
  | SUB => Add a (Scale (-1) b)
  | SLL => match b with
           | Const amount => Scale (Z.shiftl 1 (wrap (amount_view width) amount)) a
           | _ => Exact ShiftLeft u a (amount_view width) b
           end
  | SRL => Exact ShiftRight u a (amount_view width) b
  | SRA => Exact ShiftRight s a (amount_view width) b
  | SLT => Exact Less s a s b
  | SLTU => Exact Less u a u b
  | XOR => match b with Const (-1) => Add b (Scale (-1) a) | _ => Modular Xor a b end
  | OR => Modular Or a b
  | AND => Modular And a b
  | MUL => Modular Mul a b
  | MULH => Exact MulHigh s a s b
  | MULHSU => Exact MulHigh s a u b
  | MULHU => Exact MulHigh u a u b
  | DIV => Exact Quot s a s b
  | DIVU => Exact Quot u a u b
  | REM => Exact Rem s a s b
  | REMU => Exact Rem u a u b
  end.

(** Does the result on 32-bit operands always lie in the range of a signed word? *)
Definition fits_word (op : operation) (b : expr) : bool :=
  match op, b with
  | (SRA | REM), _ => true
  | SRL, Const amount => 0 <? wrap (amount_view 32) amount
  | _, _ => false
  end.

Definition arithmetic (width : Z) (op : operation) (a b : expr) : expr :=
  let result := unwrapped width op a b in
  if (width =? 64) || fits_word op b then result else Wrap (View true width) result.

(** * Instructions *)

Definition branch (c : condition) (a b : expr) (target next : Z) : micro :=
  match c with
  | BEQ => IfEqual a b target next
  | BNE => IfEqual a b next target
  | BLT => IfLess true a b target next
  | BGE => IfLess true a b next target
  | BLTU => IfLess false a b target next
  | BGEU => IfLess false a b next target
  end.

Definition lower_instruction (pc : Z) (i : instruction) : option micro :=
  let next := unsigned 64 (pc + 4) in
  let assign rd value := with_target rd (fun r => Assign r value next) in
  match i with
  | LUI rd imm => assign rd (Const imm)
  | AUIPC rd imm => assign rd (Const (pc + imm))
  | JAL rd offset => with_target rd (fun r => Jump r next (Const (unsigned 64 (pc + offset))))
  | JALR rd rs1 offset =>
      with_source rs1 (fun a =>
      with_target rd (fun r => Jump r next (Modular And (Add a (Const offset)) (Const (-2)))))
  | BRANCH c rs1 rs2 offset =>
      with_source rs1 (fun a =>
      with_source rs2 (fun b => Some (branch c a b (unsigned 64 (pc + offset)) next)))
  | LOAD sign size rd rs1 offset =>
      (* A whole register needs no extension, and the unsigned reading is the stored number. *)
      with_source rs1 (fun a =>
      with_target rd (fun r => Load r (sign && negb (size =? 8)) size (Add a (Const offset)) next))
  | STORE size rs1 rs2 offset =>
      with_source rs1 (fun a =>
      with_source rs2 (fun b => Some (Store size (Add a (Const offset)) b next)))
  | OP_IMM width op rd rs1 imm =>
      with_source rs1 (fun a => assign rd (arithmetic width op a (Const imm)))
  | OP width op rd rs1 rs2 =>
      with_source rs1 (fun a => with_source rs2 (fun b => assign rd (arithmetic width op a b)))
  | FENCE => Some (Assign scratch (Const 0) next)
  | ECALL => Some (System next)
  | EBREAK | LR _ _ _ | SC _ _ _ _ | AMO _ _ _ _ _ => None
  end.

Definition lower (pc word : Z) : option micro :=
  match decode word with Some i => lower_instruction pc i | None => None end.
