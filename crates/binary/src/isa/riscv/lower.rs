//! From an RV64IM instruction word to a micro-operation.
//!
//! The result must equal that of `theories/Machine/RiscV/Lower.v` node for node, because a certificate
//! holds one hint for each node that is not linear. For the same reason, results stay linear
//! wherever they can.

use crate::micro::{Expr, Micro, Operator, Register, View};

/// The core keeps its state behind this register, so ordinary code may not mention it.
const GLOBAL_POINTER: u32 = 3;
const ECALL: u32 = 0x73;

/// The micro-operation for the instruction `word` at address `pc`. There is none for atomics,
/// `ebreak`, unknown words, and instructions that mention `gp`.
pub fn lower(pc: u64, word: u32) -> Option<Micro> {
    let word = Word(word);
    let next = pc.wrapping_add(4);
    let assign = |value| {
        Some(Micro::Assign {
            register: word.rd()?,
            value,
            next,
        })
    };
    let address = |offset| Some(Expr::plus(word.rs1()?, constant(offset)));
    match (word.field(0, 7), word.funct3()) {
        (0x37, _) => assign(constant(word.upper())),
        (0x17, _) => assign(Expr::Const(i128::from(pc) + i128::from(word.upper()))),
        (0x6f, _) => {
            let target = Expr::Const(pc.wrapping_add_signed(word.jump_offset()).into());
            Some(Micro::Jump {
                link: word.rd()?,
                back: next,
                target,
            })
        }
        (0x67, 0) => {
            let target = Expr::modular(Operator::And, address(word.immediate())?, constant(-2));
            Some(Micro::Jump {
                link: word.rd()?,
                back: next,
                target,
            })
        }
        (0x63, _) => branch(word, pc.wrapping_add_signed(word.branch_offset()), next),
        (0x03, kind @ 0..=6) => Some(Micro::Load {
            register: word.rd()?,
            signed: kind < 3,
            size: 1 << (kind & 3),
            address: address(word.immediate())?,
            next,
        }),
        (0x23, kind @ 0..=3) => Some(Micro::Store {
            size: 1 << kind,
            address: address(word.store_offset())?,
            value: word.rs2()?,
            next,
        }),
        (0x13, _) => assign(with_immediate(word, Width::Double)?),
        (0x1b, _) => assign(with_immediate(word, Width::Word)?),
        (0x33, _) => assign(with_register(word, Width::Double)?),
        (0x3b, _) => assign(with_register(word, Width::Word)?),
        (0x0f, 0) => Some(Micro::Assign {
            register: Register::SCRATCH,
            value: constant(0),
            next,
        }),
        _ if word.0 == ECALL => Some(Micro::System { next }),
        _ => None,
    }
}

fn branch(word: Word, taken: u64, next: u64) -> Option<Micro> {
    let (a, b) = (word.rs1()?, word.rs2()?);
    let negated = word.funct3() & 1 == 1;
    let (yes, no) = if negated {
        (next, taken)
    } else {
        (taken, next)
    };
    match word.funct3() >> 1 {
        0 => Some(Micro::IfEqual { a, b, yes, no }),
        2 => Some(Micro::IfLess {
            signed: true,
            a,
            b,
            yes,
            no,
        }),
        3 => Some(Micro::IfLess {
            signed: false,
            a,
            b,
            yes,
            no,
        }),
        _ => None,
    }
}

/// Whether an instruction works on whole registers, or on their low 32 bits.
#[derive(Clone, Copy, PartialEq)]
enum Width {
    Double,
    Word,
}

impl Width {
    fn bits(self) -> u32 {
        match self {
            Self::Double => 64,
            Self::Word => 32,
        }
    }

    fn shift_bits(self) -> u32 {
        self.bits().ilog2()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Sub,
    Sll,
    Slt,
    Sltu,
    Xor,
    Srl,
    Sra,
    Or,
    And,
    Mul,
    Mulh,
    Mulhsu,
    Mulhu,
    Div,
    Divu,
    Rem,
    Remu,
}

impl Operation {
    fn decode(funct7: u32, funct3: u32, width: Width) -> Option<Self> {
        use Operation::*;
        let operation = match (funct7, funct3) {
            (0x00, _) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3 as usize],
            (0x01, _) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3 as usize],
            (0x20, 0) => Sub,
            (0x20, 5) => Sra,
            _ => return None,
        };
        let double_only = matches!(
            operation,
            Slt | Sltu | Xor | Or | And | Mulh | Mulhsu | Mulhu
        );
        (width == Width::Double || !double_only).then_some(operation)
    }
}

fn with_register(word: Word, width: Width) -> Option<Expr> {
    let operation = Operation::decode(word.field(25, 7), word.funct3(), width)?;
    Some(arithmetic(operation, width, word.rs1()?, word.rs2()?))
}

fn with_immediate(word: Word, width: Width) -> Option<Expr> {
    let (funct7, immediate) = if matches!(word.funct3(), 1 | 5) {
        let amount = word.field(20, width.shift_bits());
        match word.field(20, 12) - amount {
            0x000 => (0x00, amount.into()),
            0x400 => (0x20, amount.into()),
            _ => return None,
        }
    } else {
        (0x00, word.immediate())
    };
    let operation = Operation::decode(funct7, word.funct3(), width)?;
    Some(arithmetic(
        operation,
        width,
        word.rs1()?,
        constant(immediate),
    ))
}

fn arithmetic(operation: Operation, width: Width, a: Expr, b: Expr) -> Expr {
    // These results already lie in the range of a signed word.
    let fits = match (operation, &b) {
        (Operation::Sra | Operation::Rem, _) => true,
        (Operation::Srl, Expr::Const(amount)) => *amount != 0,
        _ => false,
    };
    let result = unwrapped(operation, width, a, b);
    if width == Width::Double || fits {
        result
    } else {
        Expr::Wrap(View::signed(32), Box::new(result))
    }
}

/// An expression that is right in the low bits that `width` covers.
fn unwrapped(operation: Operation, width: Width, a: Expr, b: Expr) -> Expr {
    let (signed, unsigned) = (View::signed(width.bits()), View::unsigned(width.bits()));
    let amount = View::unsigned(width.shift_bits());
    let (operator, left, right) = match (operation, &b) {
        (Operation::Add, _) => return Expr::plus(a, b),
        (Operation::Sub, _) => return Expr::plus(a, b.times(-1)),
        (Operation::Sll, Expr::Const(by)) => return a.times(1 << by),
        (Operation::Xor, Expr::Const(-1)) => return Expr::plus(b, a.times(-1)),
        (Operation::Xor, _) => return Expr::modular(Operator::Xor, a, b),
        (Operation::Or, _) => return Expr::modular(Operator::Or, a, b),
        (Operation::And, _) => return Expr::modular(Operator::And, a, b),
        (Operation::Mul, _) => return Expr::modular(Operator::Mul, a, b),
        (Operation::Sll, _) => (Operator::ShiftLeft, unsigned, amount),
        (Operation::Srl, _) => (Operator::ShiftRight, unsigned, amount),
        (Operation::Sra, _) => (Operator::ShiftRight, signed, amount),
        (Operation::Slt, _) => (Operator::Less, signed, signed),
        (Operation::Sltu, _) => (Operator::Less, unsigned, unsigned),
        (Operation::Mulh, _) => (Operator::MulHigh, signed, signed),
        (Operation::Mulhsu, _) => (Operator::MulHigh, signed, unsigned),
        (Operation::Mulhu, _) => (Operator::MulHigh, unsigned, unsigned),
        (Operation::Div, _) => (Operator::Quot, signed, signed),
        (Operation::Divu, _) => (Operator::Quot, unsigned, unsigned),
        (Operation::Rem, _) => (Operator::Rem, signed, signed),
        (Operation::Remu, _) => (Operator::Rem, unsigned, unsigned),
    };
    Expr::Exact(operator, left, Box::new(a), right, Box::new(b))
}

fn constant(c: i64) -> Expr {
    Expr::Const(c.into())
}

/// An instruction word, and its fields by the names of the RISC-V manual.
#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn field(self, low: u32, bits: u32) -> u32 {
        (self.0 >> low) & ((1 << bits) - 1)
    }

    fn funct3(self) -> u32 {
        self.field(12, 3)
    }

    fn rd(self) -> Option<Register> {
        match self.field(7, 5) {
            0 => Some(Register::SCRATCH),
            GLOBAL_POINTER => None,
            number => Some(Register(number as u8)),
        }
    }

    fn rs1(self) -> Option<Expr> {
        self.source(15)
    }

    fn rs2(self) -> Option<Expr> {
        self.source(20)
    }

    fn source(self, low: u32) -> Option<Expr> {
        match self.field(low, 5) {
            0 => Some(constant(0)),
            GLOBAL_POINTER => None,
            number => Some(Expr::Reg(Register(number as u8))),
        }
    }

    /// The immediate whose low `bits` bits are `low`, and whose sign is the top bit of the word.
    fn with_sign(self, low: u32, bits: u32) -> i64 {
        i64::from(low) - (i64::from(self.field(31, 1)) << bits)
    }

    fn immediate(self) -> i64 {
        self.with_sign(self.field(20, 11), 11)
    }

    fn upper(self) -> i64 {
        self.with_sign(self.field(12, 19) << 12, 31)
    }

    fn store_offset(self) -> i64 {
        self.with_sign(self.field(25, 6) << 5 | self.field(7, 5), 11)
    }

    fn branch_offset(self) -> i64 {
        self.with_sign(
            self.field(7, 1) << 11 | self.field(25, 6) << 5 | self.field(8, 4) << 1,
            12,
        )
    }

    fn jump_offset(self) -> i64 {
        let low = self.field(12, 8) << 12 | self.field(20, 1) << 11 | self.field(21, 10) << 1;
        self.with_sign(low, 20)
    }
}
