//! Sets of registers.

use std::ops::{BitAnd, BitOr, Sub};

use crate::micro::{Expr, Register};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(u128);

impl RegisterSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX - 1);

    pub const fn one(register: Register) -> Self {
        Self(1 << register.0)
    }

    pub const fn consecutive(first: Register, count: u8) -> Self {
        Self(((1 << count) - 1) << first.0)
    }

    pub const fn of(registers: &[Register]) -> Self {
        match registers {
            [] => Self::NONE,
            [first, rest @ ..] => Self(Self::one(*first).0 | Self::of(rest).0),
        }
    }

    pub(crate) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The registers whose numbers are higher by so much.
    pub(crate) const fn shifted(self, distance: u8) -> Self {
        Self(self.0 << distance)
    }

    pub fn read_by(expr: &Expr) -> Self {
        match expr {
            Expr::Const(_) => Self::NONE,
            Expr::Reg(register) => Self::one(*register),
            Expr::Scale(_, a) | Expr::Wrap(_, a) => Self::read_by(a),
            Expr::Add(a, b) | Expr::Modular(_, a, b) | Expr::Exact(_, _, a, _, b) => {
                Self::read_by(a) | Self::read_by(b)
            }
        }
    }

    pub fn contains(self, register: Register) -> bool {
        self & Self::one(register) != Self::NONE
    }

    /// In increasing order.
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.checked_sub(1)?));
        (rests.take_while(|rest| *rest != 0)).map(|rest| Register(rest.trailing_zeros() as u8))
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        let each = registers.into_iter().map(Self::one);
        each.fold(Self::NONE, BitOr::bitor)
    }
}

impl BitOr for RegisterSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
