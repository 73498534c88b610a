(** Decoding a 32-bit word [w], after the manual's chapter "RV32/64G Instruction Set Listings".
    Reserved encodings, and those of every extension but I, M and A, give [None]. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Word Spec.RiscV.Instruction.
Local Open Scope Z_scope.

(** * Instruction formats *)

Definition opcode (w : Z) : Z := field w 6 0.
Definition rd_of (w : Z) : Z := field w 11 7.
Definition funct3 (w : Z) : Z := field w 14 12.
Definition rs1_of (w : Z) : Z := field w 19 15.
Definition rs2_of (w : Z) : Z := field w 24 20.
Definition funct7 (w : Z) : Z := field w 31 25.

Definition i_immediate (w : Z) : Z := sign_extend 12 (field w 31 20).
Definition s_immediate (w : Z) : Z := sign_extend 12 (32 * field w 31 25 + field w 11 7).
Definition u_immediate (w : Z) : Z := sign_extend 32 (4096 * field w 31 12).
Definition b_immediate (w : Z) : Z :=
  sign_extend 13
    (4096 * field w 31 31 + 2048 * field w 7 7 + 32 * field w 30 25 + 2 * field w 11 8).
Definition j_immediate (w : Z) : Z :=
  sign_extend 21
    (1048576 * field w 31 31 + 4096 * field w 19 12 + 2048 * field w 20 20 + 2 * field w 30 21).

(** * The base set, I, and multiplication and division, M *)

Definition decode_branch (w : Z) : option instruction :=
  let branch c := Some (BRANCH c (rs1_of w) (rs2_of w) (b_immediate w)) in
  match funct3 w with
  | 0 => branch BEQ  | 1 => branch BNE
  | 4 => branch BLT  | 5 => branch BGE
  | 6 => branch BLTU | 7 => branch BGEU
  | _ => None
  end.

Definition decode_load (w : Z) : option instruction :=
  let load sign size := Some (LOAD sign size (rd_of w) (rs1_of w) (i_immediate w)) in
  match funct3 w with
  | 0 => load true 1  | 1 => load true 2  | 2 => load true 4 | 3 => load true 8
  | 4 => load false 1 | 5 => load false 2 | 6 => load false 4
  | _ => None
  end.

Definition decode_store (w : Z) : option instruction :=
  let store size := Some (STORE size (rs1_of w) (rs2_of w) (s_immediate w)) in
  match funct3 w with
  | 0 => store 1 | 1 => store 2 | 2 => store 4 | 3 => store 8
  | _ => None
  end.

Definition decode_op_imm (w : Z) : option instruction :=
  let plain op := Some (OP_IMM 64 op (rd_of w) (rs1_of w) (i_immediate w)) in
  let shift op := Some (OP_IMM 64 op (rd_of w) (rs1_of w) (field w 25 20)) in
  match funct3 w with
  | 0 => plain ADD | 2 => plain SLT | 3 => plain SLTU
  | 4 => plain XOR | 6 => plain OR  | 7 => plain AND
  | 1 => match field w 31 26 with 0 => shift SLL | _ => None end
  | 5 => match field w 31 26 with 0 => shift SRL | 16 => shift SRA | _ => None end
  | _ => None
  end.

Definition decode_op_imm_32 (w : Z) : option instruction :=
  let shift op := Some (OP_IMM 32 op (rd_of w) (rs1_of w) (field w 24 20)) in
  match funct3 w with
  | 0 => Some (OP_IMM 32 ADD (rd_of w) (rs1_of w) (i_immediate w))
  | 1 => match funct7 w with 0 => shift SLL | _ => None end
  | 5 => match funct7 w with 0 => shift SRL | 32 => shift SRA | _ => None end
  | _ => None
  end.

Definition decode_op (w : Z) : option instruction :=
  let op o := Some (OP 64 o (rd_of w) (rs1_of w) (rs2_of w)) in
  match funct7 w, funct3 w with
  | 0, 0 => op ADD  | 0, 1 => op SLL  | 0, 2 => op SLT    | 0, 3 => op SLTU
  | 0, 4 => op XOR  | 0, 5 => op SRL  | 0, 6 => op OR     | 0, 7 => op AND
  | 32, 0 => op SUB | 32, 5 => op SRA
  | 1, 0 => op MUL  | 1, 1 => op MULH | 1, 2 => op MULHSU | 1, 3 => op MULHU
  | 1, 4 => op DIV  | 1, 5 => op DIVU | 1, 6 => op REM    | 1, 7 => op REMU
  | _, _ => None
  end.

Definition decode_op_32 (w : Z) : option instruction :=
  let op o := Some (OP 32 o (rd_of w) (rs1_of w) (rs2_of w)) in
  match funct7 w, funct3 w with
  | 0, 0 => op ADD  | 0, 1 => op SLL  | 0, 5 => op SRL
  | 32, 0 => op SUB | 32, 5 => op SRA
  | 1, 0 => op MUL
  | 1, 4 => op DIV  | 1, 5 => op DIVU | 1, 6 => op REM | 1, 7 => op REMU
  | _, _ => None
  end.

(** * Atomic instructions, A. The ordering bits, 26 and 25, mean nothing to a single thread. *)

Definition decode_atomic (size w : Z) : option instruction :=
  let amo op := Some (AMO op size (rd_of w) (rs1_of w) (rs2_of w)) in
  match field w 31 27 with
  | 2 => if rs2_of w =? 0 then Some (LR size (rd_of w) (rs1_of w)) else None
  | 3 => Some (SC size (rd_of w) (rs1_of w) (rs2_of w))
  | 0 => amo AMOADD  | 1 => amo AMOSWAP | 4 => amo AMOXOR   | 8 => amo AMOOR | 12 => amo AMOAND
  | 16 => amo AMOMIN | 20 => amo AMOMAX | 24 => amo AMOMINU | 28 => amo AMOMAXU
  | _ => None
  end.

(** * Major opcodes *)

Definition decode (w : Z) : option instruction :=
  match opcode w with
  | 0x03 => decode_load w
  (* The manual has reserved settings of FENCE's other fields read as a plain fence. *)
  | 0x0f => match funct3 w with 0 => Some FENCE | _ => None end
  | 0x13 => decode_op_imm w
  | 0x17 => Some (AUIPC (rd_of w) (u_immediate w))
  | 0x1b => decode_op_imm_32 w
  | 0x23 => decode_store w
  | 0x2f => match funct3 w with 2 => decode_atomic 4 w | 3 => decode_atomic 8 w | _ => None end
  | 0x33 => decode_op w
  | 0x37 => Some (LUI (rd_of w) (u_immediate w))
  | 0x3b => decode_op_32 w
  | 0x63 => decode_branch w
  | 0x67 => match funct3 w with 0 => Some (JALR (rd_of w) (rs1_of w) (i_immediate w)) | _ => None end
  | 0x6f => Some (JAL (rd_of w) (j_immediate w))
  | 0x73 => if w =? 0x73 then Some ECALL else if w =? 0x100073 then Some EBREAK else None
  | _ => None
  end.
