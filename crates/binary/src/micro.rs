//! Micro-operations: the only instructions that the prover and the checker know.
//! Mirrors `theories/Logic/Micro.v`, constructor for constructor, but that `Choose` is an assignment.

use std::fmt;

/// Registers hold numbers below this one.
pub const MODULUS: i128 = 1 << 64;

/// A register of the logic. By default, register xN is number N, from 1 to 31, and number 32 is
/// [`Register::SCRATCH`]. Another processor has its own result and saved registers, and numbers up to 127.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u8);

impl Register {
    pub const LINK: Self = Self(1);
    pub const STACK: Self = Self(2);
    pub const FIRST_ARGUMENT: Self = Self(10);
    pub const SECOND_ARGUMENT: Self = Self(11);
    pub const THIRD_ARGUMENT: Self = Self(12);
    pub const RESULT: Self = Self(10);
    /// Holds the number of a system call.
    pub const NUMBER: Self = Self(17);
    /// Takes the results that an instruction discards.
    pub const SCRATCH: Self = Self(32);
    /// No register, so no state knows its value. To assign it is the theories' `Choose`.
    #[doc(hidden)]
    pub const ANY: Self = Self(0);
    #[rustfmt::skip]
    pub const CALLEE_SAVED: [Self; 14] = [
        Self(2), Self(4), Self(8), Self(9), Self(18), Self(19), Self(20),
        Self(21), Self(22), Self(23), Self(24), Self(25), Self(26), Self(27),
    ];

    /// Every register, in increasing order.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=Self::SCRATCH.0).map(Self)
    }
}

/// A way to read the low bits of a number, with `1 <= bits <= 64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct View {
    pub signed: bool,
    pub bits: u32,
}

impl View {
    pub const fn signed(bits: u32) -> Self {
        Self { signed: true, bits }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self {
            signed: false,
            bits,
        }
    }

    /// How many numbers the view tells apart.
    pub const fn span(self) -> i128 {
        1 << self.bits
    }

    pub const fn lowest(self) -> i128 {
        if self.signed { -(self.span() / 2) } else { 0 }
    }

    /// The number in the view's range that has the low bits of `x`.
    pub const fn wrap(self, x: i128) -> i128 {
        x.wrapping_sub(self.lowest()).rem_euclid(self.span()) + self.lowest()
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    Mul,
    And,
    Or,
    Xor,
    /// The product, shifted right by 64 bits.
    MulHigh,
    /// Rounds towards zero, and gives -1 for a divisor of zero.
    Quot,
    /// Has the sign of the dividend, and gives the dividend for a divisor of zero.
    Rem,
    ShiftLeft,
    ShiftRight,
    /// 1 or 0.
    Less,
}

impl Operator {
    /// Whether the low 64 bits of the result depend on the low 64 bits of the operands alone.
    pub const fn modular(self) -> bool {
        matches!(self, Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

/// An integer of unbounded size, computed from the registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Const(i128),
    Reg(Register),
    Add(Box<Expr>, Box<Expr>),
    Scale(i128, Box<Expr>),
    Wrap(View, Box<Expr>),
    Modular(Operator, Box<Expr>, Box<Expr>),
    /// The operator, applied to each operand as its view reads it.
    Exact(Operator, View, Box<Expr>, View, Box<Expr>),
}

impl Expr {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self::Add(self.into(), other.into())
    }

    pub(crate) fn times(self, factor: i128) -> Self {
        Self::Scale(factor, self.into())
    }

    pub(crate) fn wrapped(self, view: View) -> Self {
        Self::Wrap(view, self.into())
    }

    pub(crate) fn modular(operator: Operator, a: Self, b: Self) -> Self {
        Self::Modular(operator, a.into(), b.into())
    }

    pub(crate) fn exact(operator: Operator, view: View, a: Self, b: Self) -> Self {
        Self::Exact(operator, view, a.into(), view, b.into())
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(c) => write!(f, "{c}"),
            Self::Reg(r) => write!(f, "{r}"),
            Self::Add(a, b) => write!(f, "{a} + {b}"),
            Self::Scale(k, a) => write!(f, "{k} * ({a})"),
            Self::Wrap(v, a) => write!(f, "{v}({a})"),
            Self::Modular(op, a, b) => write!(f, "{op:?}({a}, {b})"),
            Self::Exact(op, va, a, vb, b) => write!(f, "{op:?}({va}({a}), {vb}({b}))"),
        }
    }
}

/// One instruction. `next`, `yes`, `no` and `back` are addresses; sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Micro {
    Assign {
        register: Register,
        value: Expr,
        next: u64,
    },
    Load {
        register: Register,
        signed: bool,
        size: u8,
        address: Expr,
        next: u64,
    },
    Store {
        size: u8,
        address: Expr,
        value: Expr,
        next: u64,
    },
    IfEqual {
        a: Expr,
        b: Expr,
        yes: u64,
        no: u64,
    },
    IfLess {
        signed: bool,
        a: Expr,
        b: Expr,
        yes: u64,
        no: u64,
    },
    /// Computes `target`, then writes `back` to `link`.
    Jump {
        link: Register,
        back: u64,
        target: Expr,
    },
    System {
        next: u64,
    },
}

impl fmt::Display for Micro {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Assign {
                register, value, ..
            } => write!(f, "{register} = {value}"),
            Self::Load {
                register,
                signed,
                size,
                address,
                ..
            } => {
                let view = View {
                    signed: *signed,
                    bits: 8 * u32::from(*size),
                };
                write!(f, "{register} = {view}[{address}]")
            }
            Self::Store {
                size,
                address,
                value,
                ..
            } => {
                write!(f, "u{}[{address}] = {value}", 8 * u32::from(*size))
            }
            Self::IfEqual { a, b, yes, no } => {
                write!(f, "if {a} == {b} then {yes:#x} else {no:#x}")
            }
            Self::IfLess {
                signed,
                a,
                b,
                yes,
                no,
            } => {
                let view = View {
                    signed: *signed,
                    bits: 64,
                };
                write!(f, "if {view}({a}) < {view}({b}) then {yes:#x} else {no:#x}")
            }
            Self::Jump { link, back, target } => write!(f, "jump {target} with {link} = {back:#x}"),
            Self::System { .. } => f.write_str("system call"),
        }
    }
}
