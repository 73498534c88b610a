//! Trees of micro-operations, and the addresses of their nodes. Mirrors `Machine/X86/Block.v`.

use crate::micro::{Expr, Micro, Operator, Register, View};

/// Code lies below this, and the nodes of a block lie this far apart.
pub const STRIDE: u64 = 1 << 32;
const MOST_NODES: u64 = 64;
const DISTANCE: View = View::signed(20);

/// What an address tells of the machine, beside the pc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Plain,
    /// A call has set the link register, and has yet to push it.
    Called,
    /// The flags are those that the instruction at `setter` left.
    Flagged {
        setter: u64,
        saved: bool,
    },
}

impl Phase {
    /// The address of a block's first node.
    pub const fn place(self, pc: u64) -> u64 {
        let tag = match self {
            Self::Plain => 0,
            Self::Called => 1,
            Self::Flagged { setter, saved } => {
                let distance = pc as i128 - setter as i128;
                if DISTANCE.wrap(distance) == distance {
                    2 + 2 * distance.rem_euclid(DISTANCE.span()) as u64 + saved as u64
                } else {
                    0
                }
            }
        };
        pc + tag * MOST_NODES * STRIDE
    }

    pub fn of(address: u64) -> Self {
        match address / (MOST_NODES * STRIDE) {
            0 => Self::Plain,
            1 => Self::Called,
            tag => Self::Flagged {
                setter: (i128::from(address % STRIDE) - DISTANCE.wrap((tag / 2 - 1).into())) as u64,
                saved: tag % 2 == 1,
            },
        }
    }
}

/// The first address of a node's block, and its place there.
pub fn node(address: u64) -> (u64, usize) {
    let index = address / STRIDE % MOST_NODES;
    (address - index * STRIDE, index as usize)
}

#[derive(Clone, Debug)]
pub enum Block {
    Put(Register, Expr, Box<Block>),
    /// Loads a number of this view.
    Get(Register, View, Expr, Box<Block>),
    /// The size, the address and the value.
    Write(u8, Expr, Expr, Box<Block>),
    WhenEqual(Expr, Expr, Box<Block>, Box<Block>),
    WhenLess(bool, Expr, Expr, Box<Block>, Box<Block>),
    CallLinux(Box<Block>),
    Transfer(Register, u64, Expr),
    Goto(u64),
    Stop,
}

pub fn put(register: Register, value: Expr, rest: Block) -> Block {
    Block::Put(register, value, rest.into())
}

/// The register gets any value.
pub fn pick(register: Register, rest: Block) -> Block {
    put(register, Expr::Reg(Register::ANY), rest)
}

pub fn get(register: Register, view: View, address: Expr, rest: Block) -> Block {
    Block::Get(register, view, address, rest.into())
}

pub fn write(bits: u32, address: Expr, value: Expr, rest: Block) -> Block {
    Block::Write((bits / 8) as u8, address, value, rest.into())
}

impl Block {
    /// In preorder, for a block at `start`.
    pub fn nodes(self, start: u64) -> Vec<Option<Micro>> {
        let mut all = Vec::new();
        match self {
            Self::Goto(_) => put(Register::SCRATCH, Expr::Const(0), self),
            _ => self,
        }
        .lay_out(start, &mut all);
        if all.len() as u64 > MOST_NODES {
            all.clear();
        }
        all
    }

    /// Gives the address that leads to it.
    fn lay_out(self, start: u64, all: &mut Vec<Option<Micro>>) -> u64 {
        if let Self::Goto(address) = self {
            return address;
        }
        let index = all.len();
        all.push(None);
        let mut after = |rest: Box<Self>| rest.lay_out(start, all);
        all[index] = match self {
            Self::Put(register, value, rest) => Some(Micro::Assign {
                register,
                value,
                next: after(rest),
            }),
            Self::Get(register, view, address, rest) => Some(Micro::Load {
                register,
                signed: view.signed && view.bits < 64,
                size: (view.bits / 8) as u8,
                address,
                next: after(rest),
            }),
            Self::Write(size, address, value, rest) => Some(Micro::Store {
                size,
                address,
                value,
                next: after(rest),
            }),
            Self::WhenEqual(a, b, yes, no) => Some(Micro::IfEqual {
                a,
                b,
                yes: after(yes),
                no: after(no),
            }),
            Self::WhenLess(signed, a, b, yes, no) => Some(Micro::IfLess {
                signed,
                a,
                b,
                yes: after(yes),
                no: after(no),
            }),
            Self::CallLinux(rest) => Some(Micro::System { next: after(rest) }),
            Self::Transfer(link, back, target) => Some(Micro::Jump { link, back, target }),
            Self::Goto(_) | Self::Stop => None,
        };
        start.wrapping_add(index as u64 * STRIDE)
    }
}

#[derive(Clone, Debug)]
pub enum Test {
    Equal(Expr, Expr),
    Below(bool, Expr, Expr),
    Not(Box<Test>),
    Either(Box<Test>, Box<Test>),
    Differ(Box<Test>, Box<Test>),
}

impl std::ops::Not for Test {
    type Output = Self;
    fn not(self) -> Self {
        Self::Not(self.into())
    }
}

impl Test {
    pub fn is_zero(value: Expr) -> Self {
        Self::Equal(value, Expr::Const(0))
    }

    pub fn or(self, other: Self) -> Self {
        Self::Either(self.into(), other.into())
    }

    pub fn differs_from(self, other: Self) -> Self {
        Self::Differ(self.into(), other.into())
    }

    pub fn branch(self, yes: Block, no: Block) -> Block {
        match self {
            Self::Equal(a, b) => Block::WhenEqual(a, b, yes.into(), no.into()),
            Self::Below(signed, a, b) => Block::WhenLess(signed, a, b, yes.into(), no.into()),
            Self::Not(test) => test.branch(no, yes),
            Self::Either(first, second) => first.branch(yes.clone(), second.branch(yes, no)),
            Self::Differ(first, second) => {
                let unless = second.clone().branch(no.clone(), yes.clone());
                first.branch(unless, second.branch(yes, no))
            }
        }
    }

    pub fn guard(self, rest: Block) -> Block {
        self.branch(rest, Block::Stop)
    }

    /// 1 or 0.
    pub fn truth(self) -> Expr {
        let less = |signed, a, b| Expr::exact(Operator::Less, View { signed, bits: 64 }, a, b);
        match self {
            Self::Equal(a, b) => less(false, minus(a, b), Expr::Const(1)),
            Self::Below(signed, a, b) => less(signed, a, b),
            Self::Not(test) => match *test {
                Self::Equal(a, b) => less(false, Expr::Const(0), minus(a, b)),
                other => minus(Expr::Const(1), other.truth()),
            },
            Self::Either(a, b) => Expr::modular(Operator::Or, a.truth(), b.truth()),
            Self::Differ(a, b) => Expr::modular(Operator::Xor, a.truth(), b.truth()),
        }
    }
}

pub fn minus(a: Expr, b: Expr) -> Expr {
    match (a, b) {
        (Expr::Const(x), Expr::Const(y)) => Expr::Const(x - y),
        (a, Expr::Const(0)) => a,
        (a, Expr::Const(y)) => a.plus(Expr::Const(-y)),
        (a, b) => a.plus(b.times(-1)),
    }
}
