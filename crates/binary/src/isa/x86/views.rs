//! Registers and operands in the logic. Mirrors `Machine/X86/Views.v`.

use super::block::{Block, get, minus, put, write};
use super::instruction::{Address, General, Operand, RSP, Segment, Vector, Width};
use crate::micro::{Expr, Operator, Register, View};

pub const THREAD: Register = Register(4);
pub const SAVED_LEFT: Register = Register(25);
pub const SAVED_RIGHT: Register = Register(26);
pub const SAVED_RESULT: Register = Register(27);
pub const IN_MEMORY: Register = Register(28);
pub const FIRST_SPARE: Register = Register(29);
pub const SECOND_SPARE: Register = Register(30);

/// How far above a whole register's number those of its low word and its low byte lie.
pub const TO_WORD: u8 = 32;
pub const TO_BYTE: u8 = 64;

/// Every expression is in this view.
pub const ANY: View = View::signed(64);

impl General {
    pub const fn whole(self) -> Register {
        Register([17, 13, 12, 9, 2, 8, 11, 10, 14, 15, 5, 6, 18, 19, 20, 21][self.0 as usize])
    }

    /// With its sign extended.
    pub const fn low_word(self) -> Register {
        Register(self.whole().0 + TO_WORD)
    }

    pub const fn low_byte(self) -> Register {
        Register(self.whole().0 + TO_BYTE)
    }

    fn part(self, width: Width, own: Register) -> Expr {
        match self {
            RSP => Expr::Reg(self.whole()).wrapped(usual(width)),
            _ => Expr::Reg(own),
        }
    }
}

impl Vector {
    /// The low one first.
    pub const fn halves(self) -> [Register; 2] {
        [Register(96 + 2 * self.0), Register(97 + 2 * self.0)]
    }
}

/// The view of an operand of this width.
pub const fn usual(bits: Width) -> View {
    View {
        signed: bits >= 32,
        bits,
    }
}

fn includes(outer: View, inner: View) -> bool {
    outer.bits == 64
        || if outer.signed == inner.signed {
            inner.bits <= outer.bits
        } else {
            outer.signed && inner.bits < outer.bits
        }
}

/// A value in the view `from`, as `to` reads it.
pub fn convert(from: View, to: View, value: Expr) -> Expr {
    if includes(to, from) {
        value
    } else {
        value.wrapped(to)
    }
}

pub fn shift_right(view: View, value: Expr, amount: Expr) -> Expr {
    Expr::Exact(
        Operator::ShiftRight,
        view,
        value.into(),
        usual(8),
        amount.into(),
    )
}

/// An operand in its usual view. One in memory must have been fetched.
pub fn value(width: Width, operand: Operand) -> Expr {
    match (operand, width) {
        (Operand::Direct(r), 64) => Expr::Reg(r.whole()),
        (Operand::Direct(r), 8) => r.part(8, r.low_byte()),
        (Operand::Direct(r), _) => convert(usual(32), usual(width), r.part(32, r.low_word())),
        (Operand::HighByte(r), _) => {
            shift_right(usual(16), r.part(32, r.low_word()), Expr::Const(8))
        }
        (Operand::Indirect(_), _) => Expr::Reg(IN_MEMORY),
        (Operand::Immediate(x), _) => Expr::Const(usual(width).wrap(x.into())),
    }
}

impl Address {
    /// Without its segment, and right in its low `width` bits.
    pub fn offset(self, width: Width) -> Expr {
        let part = |r: General| match (width, r) {
            (64, _) | (_, RSP) => Expr::Reg(r.whole()),
            _ => Expr::Reg(r.low_word()),
        };
        let scaled = |(r, scale): (General, u32)| match scale {
            1 => part(r),
            _ => part(r).times(scale.into()),
        };
        let fixed = Expr::Const(self.displacement.into());
        let parts = [self.base.map(part), self.index.map(scaled), Some(fixed)];
        (parts.into_iter().flatten().reduce(Expr::plus)).expect("the last is there")
    }

    pub fn access(self, with: impl FnOnce(Expr) -> Block) -> Block {
        match self.segment {
            None => with(self.offset(64)),
            Some(Segment::Fs) => with(Expr::Reg(THREAD).plus(self.offset(64))),
            Some(Segment::Gs) => Block::Stop,
        }
    }
}

/// Loads an operand that lies in memory.
pub fn fetch_as(register: Register, view: View, operand: Operand, rest: Block) -> Block {
    match operand {
        Operand::Indirect(address) => address.access(|place| get(register, view, place, rest)),
        _ => rest,
    }
}

pub fn fetch(width: Width, operand: Operand, rest: Block) -> Block {
    fetch_as(IN_MEMORY, usual(width), operand, rest)
}

/// Sets the narrow registers from the whole one.
pub fn narrowed(r: General, from: View, rest: Block) -> Block {
    let part = |width| convert(from, usual(width), Expr::Reg(r.whole()));
    match r {
        RSP => rest,
        _ => put(r.low_word(), part(32), put(r.low_byte(), part(8), rest)),
    }
}

/// Sets the whole register from its low word.
pub fn widened(r: General, from: View, rest: Block) -> Block {
    let word = Expr::Reg(r.low_word());
    put(r.whole(), convert(from, View::unsigned(32), word), rest)
}

fn spliced(r: General, unit: i128, old: Expr, new: Expr, rest: Block) -> Block {
    let change = minus(new, old).times(unit);
    put(r.whole(), Expr::Reg(r.whole()).plus(change), rest)
}

/// Writes the low bits of `new`, which is in the view `from`.
pub fn set(width: Width, to: Operand, from: View, new: Expr, rest: Block) -> Block {
    let cut = convert(from, usual(width), new.clone());
    let r = match to {
        Operand::Direct(r) => r,
        Operand::HighByte(r) => return spliced(r, 256, value(8, to), cut, narrowed(r, ANY, rest)),
        Operand::Indirect(address) => {
            let stored = Expr::Reg(IN_MEMORY);
            return address.access(|place| put(IN_MEMORY, cut, write(width, place, stored, rest)));
        }
        Operand::Immediate(_) => return Block::Stop,
    };
    let part = |width| Expr::Reg(r.whole()).wrapped(usual(width));
    match (width, r) {
        (64, _) => put(r.whole(), new, narrowed(r, from, rest)),
        (_, RSP) => Block::Stop,
        (32, _) => {
            let now = if includes(usual(32), from) {
                from
            } else {
                usual(32)
            };
            let byte = convert(now, usual(8), Expr::Reg(r.low_word()));
            put(
                r.low_word(),
                cut,
                widened(r, now, put(r.low_byte(), byte, rest)),
            )
        }
        (8, _) => {
            let (byte, rest) = (r.low_byte(), put(r.low_word(), part(32), rest));
            put(byte, cut, spliced(r, 1, part(8), Expr::Reg(byte), rest))
        }
        _ => spliced(r, 1, part(width), cut, narrowed(r, ANY, rest)),
    }
}
