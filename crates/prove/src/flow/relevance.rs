//! Which values matter: those that can reach an address, a branch, shared memory or a used result.
//! Instructions that compute any other are skipped, and joins forget them.

use std::collections::HashMap;
use std::ops::{BitAnd, BitOr, Sub};

use crashproof_binary::{Expr, Micro, Register, Service};
use crashproof_hints::{Observation, Probe};
use fixedbitset::FixedBitSet;

use super::cells::{Cell, Cells};
use super::{Code, Flow, Transfer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Registers(u64);

impl Registers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const RESULTS: Self = Self::arguments(2);
    pub const ARGUMENTS: Self = Self::arguments(8);
    /// No register: after a store, it says that the stored value matters.
    const STORED: Self = Self(1 << 63);
    const LINK: Self = Self::one(Register::LINK);
    /// The stack and thread pointers, which a callee may use without being passed them.
    const ALWAYS: Self = Self(Self::one(Register::STACK).0 | Self::one(Register(4)).0);

    pub const fn one(register: Register) -> Self {
        Self(1 << register.0)
    }

    const fn arguments(count: u8) -> Self {
        Self(((1 << count) - 1) << Register::FIRST_ARGUMENT.0)
    }

    pub fn saved() -> Self {
        let all = Register::CALLEE_SAVED.into_iter();
        all.map(Self::one).fold(Self::NONE, BitOr::bitor)
    }

    pub fn contains(self, register: Register) -> bool {
        self & Self::one(register) != Self::NONE
    }

    pub fn contains_stored(self) -> bool {
        self & Self::STORED != Self::NONE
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

    pub fn observed_by(probe: &Probe) -> Self {
        let each = probe
            .observations
            .iter()
            .map(|(observation, _)| match observation {
                Observation::Register(register, _) => Self::one(*register),
                _ => Self::NONE,
            });
        each.fold(Self::NONE, BitOr::bitor)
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

#[derive(Clone, PartialEq)]
pub(super) struct Relevance {
    pub before: Registers,
    pub after: Registers,
    /// The slots that matter before the instruction.
    pub slots: FixedBitSet,
}

pub(super) fn solve(
    flow: &mut Flow,
    code: &Code,
    cells: &Cells,
    results: Registers,
) -> HashMap<u64, Relevance> {
    // A function that loads the stack pointer returns to some other caller than its own.
    let unwinds = code.values().any(|(micro, _)| {
        matches!(micro, Some(Micro::Load { register, .. }) if *register == Register::STACK)
    });
    let returned = Registers::ALWAYS
        | if unwinds {
            Registers::RESULTS | Registers::saved()
        } else {
            results
        };
    let nothing = Relevance {
        before: Registers::NONE,
        after: Registers::NONE,
        slots: FixedBitSet::with_capacity(cells.slots.len()),
    };
    let mut table: HashMap<u64, Relevance> = code.keys().map(|&pc| (pc, nothing.clone())).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let wanted = flow.wanted_globals.len();
        for (&pc, (micro, transfer)) in code.iter().rev() {
            let mut now = nothing.clone();
            for next in transfer.successors() {
                now.after = now.after | table[&next].before;
                now.slots.union_with(&table[&next].slots);
            }
            if let Transfer::Leave = transfer {
                now.after = returned;
            }
            through_memory(flow, micro.as_ref(), cells.accessed.get(&pc), &mut now);
            now.before = table[&pc].before
                | Registers::ALWAYS
                | (relevant_before(flow, pc, micro.as_ref(), transfer, now.after)
                    - Registers::STORED);
            now.before = flow
                .probes_at(pc)
                .map(Registers::observed_by)
                .fold(now.before, BitOr::bitor);
            cells
                .observed
                .get(&pc)
                .into_iter()
                .flatten()
                .for_each(|slot| now.slots.insert(*slot));
            changed |= table[&pc] != now;
            table.insert(pc, now);
        }
        changed |= flow.wanted_globals.len() != wanted;
    }
    for (pc, cell) in &cells.accessed {
        if let (Cell::Global(address), Some(Micro::Store { .. })) = (cell, &code[pc].0)
            && !table[pc].after.contains_stored()
        {
            flow.ignored_globals.insert(*address);
        }
    }
    table
}

/// A load that matters makes its cell matter, and a store matters if its cell does.
fn through_memory(
    flow: &mut Flow,
    micro: Option<&Micro>,
    cell: Option<&Cell>,
    now: &mut Relevance,
) {
    match (micro, cell) {
        (Some(Micro::Load { register, .. }), Some(cell)) if now.after.contains(*register) => {
            match cell {
                Cell::Slot(index) => now.slots.insert(*index),
                Cell::Global(address) => _ = flow.wanted_globals.insert(*address),
            }
        }
        (Some(Micro::Store { .. }), _) => {
            let matters = match cell {
                Some(Cell::Slot(index)) => {
                    let matters = now.slots.contains(*index);
                    now.slots.remove(*index);
                    matters
                }
                Some(Cell::Global(address)) => {
                    flow.is_hinted || flow.wanted_globals.contains(address)
                }
                None => true,
            };
            if matters {
                now.after = now.after | Registers::STORED;
            }
        }
        _ => {}
    }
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
        Micro::Store { address, value, .. } if after.contains_stored() => {
            after | read(address) | read(value)
        }
        Micro::Store { address, .. } => after | read(address),
        Micro::IfEqual { .. } | Micro::IfLess { .. } if flow.is_coarse => after,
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
            let function = flow.function(entry, after | Registers::saved());
            let first = function.position(entry).expect("an entry starts a block");
            function.block(first).relevant & Registers::ARGUMENTS
        }
        _ => Registers::ARGUMENTS,
    }
}
