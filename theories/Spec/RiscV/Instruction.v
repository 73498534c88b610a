(** The instructions of RV64IMA, grouped by major opcode as in the RISC-V unprivileged manual.
    [rd], [rs1] and [rs2] number registers. Immediates and offsets are already shifted and
    sign-extended. A [size] counts bytes. A [width] counts bits: 32 for the instructions whose
    names end in W, such as ADDW and SLLIW, and 64 for the others. *)

From Coq Require Import ZArith.

Inductive operation :=
| ADD | SUB | SLL | SLT | SLTU | XOR | SRL | SRA | OR | AND     (* I *)
| MUL | MULH | MULHSU | MULHU | DIV | DIVU | REM | REMU.        (* M *)

Inductive condition := BEQ | BNE | BLT | BGE | BLTU | BGEU.

Inductive atomic_operation :=
| AMOSWAP | AMOADD | AMOXOR | AMOAND | AMOOR | AMOMIN | AMOMAX | AMOMINU | AMOMAXU.

Inductive instruction :=
| LUI (rd imm : Z)
| AUIPC (rd imm : Z)
| JAL (rd offset : Z)
| JALR (rd rs1 offset : Z)
| BRANCH (c : condition) (rs1 rs2 offset : Z)
| LOAD (sign : bool) (size rd rs1 offset : Z)
| STORE (size rs1 rs2 offset : Z)
| OP_IMM (width : Z) (op : operation) (rd rs1 imm : Z)
| OP (width : Z) (op : operation) (rd rs1 rs2 : Z)
| FENCE
| ECALL
| EBREAK
| LR (size rd rs1 : Z)
| SC (size rd rs1 rs2 : Z)
| AMO (op : atomic_operation) (size rd rs1 rs2 : Z).
