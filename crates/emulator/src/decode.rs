//! RV64IMA instructions, in a form that is quick to run.

use crashproof_binary::Register;

use crate::Op::{self, *};

pub(crate) const ZERO: Register = Register(0);
/// The constant of such a system call.
pub(crate) const ALLOCATION_GATE: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Never x0: a discarded result goes to [`Register::SCRATCH`].
    pub result: Register,
    pub first: Register,
    pub second: Register,
    /// A bit for each of the three that is a real register.
    pub registers: u32,
    /// For a branch, the number of the edge on which it is not taken. For a call that only checks an
    /// access of a fixed size, that size.
    pub edge: u32,
    /// For a branch and `jal`, the target.
    pub constant: u64,
}

impl Instruction {
    pub(crate) fn of(op: Op, constant: u64) -> Self {
        Self {
            op,
            result: Register::SCRATCH,
            first: ZERO,
            second: ZERO,
            registers: 0,
            edge: 0,
            constant,
        }
    }

    /// Whether it is the system call by which an allocation that may fail asks if it shall succeed.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_allocation_gate(&self) -> bool {
        self.op == System && self.constant == ALLOCATION_GATE
    }

    #[inline(always)]
    pub fn is_call(&self) -> bool {
        self.op == Jump && self.result == Register::LINK
    }

    #[inline(always)]
    pub fn is_return(&self) -> bool {
        self.op == Jump && self.first == Register::LINK && !self.is_call()
    }
}

/// The operation of an instruction with two registers or a shift, by its two function fields.
fn arithmetic(is_short: bool, high: u32, low: usize) -> Op {
    let row = match (is_short, high) {
        (false, 0) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And],
        (false, 1) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu],
        (false, 32) => [Sub, Trap, Trap, Trap, Trap, Sra, Trap, Trap],
        (true, 0) => [Addw, Sllw, Trap, Trap, Trap, Srlw, Trap, Trap],
        (true, 1) => [Mulw, Trap, Trap, Trap, Divw, Divuw, Remw, Remuw],
        (true, 32) => [Subw, Trap, Trap, Trap, Trap, Sraw, Trap, Trap],
        _ => [Trap; 8],
    };
    row[low]
}

pub(crate) fn decode(pc: u64, word: u32) -> Instruction {
    let bits = |from: u32, count: u32| word >> from & ((1 << count) - 1);
    let register = |from| Register(bits(from, 5) as u8);
    let (rd, rs1, rs2) = (register(7), register(15), register(20));
    let function = bits(12, 3) as usize;
    // The sign, with the other bits of a constant below it.
    let signed = |at: u32, rest: u32| ((word as i32 >> 31 << at) | rest as i32) as u64;
    let short = signed(11, bits(20, 11));
    let upper = signed(31, bits(12, 19) << 12);
    let is_short = word & 8 != 0;

    let (op, result, first, second, constant) = match bits(0, 7) {
        0x37 => (Add, rd, ZERO, ZERO, upper),
        0x17 => (Add, rd, ZERO, ZERO, pc.wrapping_add(upper)),
        0x13 | 0x1b => {
            let high = if function & 3 == 1 {
                bits(26, 6) << 1
            } else {
                0
            };
            (arithmetic(is_short, high, function), rd, rs1, ZERO, short)
        }
        0x33 | 0x3b => (arithmetic(is_short, bits(25, 7), function), rd, rs1, rs2, 0),
        0x03 => {
            let op = [Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu, Trap][function];
            (op, rd, rs1, ZERO, short)
        }
        0x23 if function < 4 => {
            let offset = signed(11, bits(25, 6) << 5 | bits(7, 5));
            ([Sb, Sh, Sw, Sd][function], ZERO, rs1, rs2, offset)
        }
        0x63 => {
            let op = [Beq, Bne, Trap, Trap, Blt, Bge, Bltu, Bgeu][function];
            let offset = signed(12, bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1);
            (op, ZERO, rs1, rs2, pc.wrapping_add(offset))
        }
        0x6f => {
            let offset = signed(
                20,
                bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1,
            );
            (Jump, rd, ZERO, ZERO, pc.wrapping_add(offset))
        }
        0x67 => (Jump, rd, rs1, ZERO, short),
        0x2f if function & 6 == 2 => (Atomic, rd, rs1, rs2, word.into()),
        0x0f => (Add, ZERO, ZERO, ZERO, 0),
        0x73 if word == 0x73 => (System, Register::RESULT, ZERO, ZERO, 0),
        _ => return Instruction::of(Trap, 0),
    };
    Instruction {
        result: if result == ZERO {
            Register::SCRATCH
        } else {
            result
        },
        first,
        second,
        registers: (1 << result.0 | 1 << first.0 | 1 << second.0) & !1,
        ..Instruction::of(op, constant)
    }
}
