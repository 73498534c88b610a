//! Which registers matter: those that can reach an address, a branch, memory or a used result.
//! Instructions that compute any other are skipped, and joins forget them.

use std::collections::HashMap;
use std::ops::{BitAnd, BitOr, Sub};

use crashproof_binary::{Expr, Micro, Register, Service};

use super::{Code, Flow, Transfer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Registers(u64);

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub(super) const RESULTS: Self = Self::arguments(2);
    const ARGUMENTS: Self = Self::arguments(8);
    const LINK: Self = Self::one(Register::LINK);
    /// The stack and thread pointers, which a callee may use without being passed them.
    const ALWAYS: Self = Self(Self::one(Register::STACK).0 | Self::one(Register(4)).0);

    const fn one(register: Register) -> Self {
        Self(1 << register.0)
    }

    const fn arguments(count: u8) -> Self {
        Self(((1 << count) - 1) << Register::FIRST_ARGUMENT.0)
    }

    fn saved() -> Self {
        let all = Register::CALLEE_SAVED.into_iter();
        all.map(Self::one).fold(Self::NONE, BitOr::bitor)
    }

    pub fn contains(self, register: Register) -> bool {
        self & Self::one(register) != Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        Register::all().filter(move |&register| self.contains(register))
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

    pub fn passed_to(service: Service) -> Self {
        Self::arguments(match service {
            Service::SetThread => 0,
            Service::Allocate | Service::Release | Service::Measure | Service::Exit => 1,
            Service::Check => 2,
            _ => 3,
        })
    }
}

impl BitOr for Registers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Registers {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Registers {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Relevance {
    pub before: Registers,
    pub after: Registers,
}

pub(super) fn solve(flow: &mut Flow, code: &Code, results: Registers) -> HashMap<u64, Relevance> {
    // A function that loads the stack pointer returns to some other caller than its own.
    let unwinds = code.values().any(|(micro, _)| {
        matches!(micro, Some(Micro::Load { register, .. }) if *register == Register::STACK)
    });
    let returned = Registers::saved() | if unwinds { Registers::RESULTS } else { results };

    let mut table: HashMap<u64, Relevance> =
        code.keys().map(|&pc| (pc, Relevance::default())).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (&pc, (micro, transfer)) in code.iter().rev() {
            let after = match transfer {
                Transfer::Leave => returned,
                _ => (transfer.successors().iter())
                    .fold(Registers::NONE, |all, next| all | table[next].before),
            };
            let before = table[&pc].before
                | Registers::ALWAYS
                | relevant_before(flow, pc, micro.as_ref(), transfer, after);
            let now = Relevance { before, after };
            changed |= table.insert(pc, now) != Some(now);
        }
    }
    table
}

fn relevant_before(
    flow: &mut Flow,
    pc: u64,
    micro: Option<&Micro>,
    transfer: &Transfer,
    after: Registers,
) -> Registers {
    let Some(micro) = micro else {
        return match flow.program.core_service(pc) {
            Some(service) => {
                Registers::passed_to(service) | Registers::LINK | (after & Registers::saved())
            }
            None => Registers::NONE,
        };
    };
    let read = Registers::read_by;
    match micro {
        Micro::Assign {
            register, value, ..
        } if after.contains(*register) => (after - Registers::one(*register)) | read(value),
        Micro::Assign { .. } => after,
        Micro::Load {
            register, address, ..
        } => (after - Registers::one(*register)) | read(address),
        Micro::Store { address, value, .. } => after | read(address) | read(value),
        Micro::IfEqual { a, b, .. } | Micro::IfLess { a, b, .. } => after | read(a) | read(b),
        Micro::System { .. } => after | Registers::arguments(3) | Registers::one(Register::NUMBER),
        Micro::Jump { target, .. } => match transfer {
            Transfer::Call { target: callee, .. } => {
                (after & Registers::saved()) | read(target) | passed(flow, *callee, after)
            }
            Transfer::Leave if read(target) != Registers::LINK => Registers::ALL,
            _ => after | read(target),
        },
    }
}

/// The arguments that matter to a callee.
fn passed(flow: &mut Flow, callee: Option<u64>, after: Registers) -> Registers {
    match callee {
        Some(entry) if !flow.unfinished.contains(&entry) => {
            let function = flow.function(entry, after);
            let first = function.position(entry).expect("an entry starts a block");
            function.block(first).relevant & Registers::ARGUMENTS
        }
        _ => Registers::ARGUMENTS,
    }
}
