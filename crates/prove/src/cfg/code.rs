//! The instructions that can run from an entry, and how control leaves each.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{DebugInfo, Expr, Micro, Program, Register, RegisterSet};

/// Labels are looked for in so many bytes of each variable.
const LARGEST_TABLE: u64 = 1 << 16;

/// How control leaves an instruction.
pub enum Transfer {
    Onward(u64),
    Jump(u64),
    Branch(u64, u64),
    /// A computed `goto`.
    Choice(Vec<u64>),
    /// `back` is `None` after a call that ends its function, and so cannot return.
    Call {
        target: Option<u64>,
        back: Option<u64>,
        /// Where it comes back with an exception.
        landing: Option<u64>,
    },
    /// A return, an indirect jump, a service of the core or a trap.
    Leave,
}

impl Transfer {
    pub fn successors(&self) -> Vec<u64> {
        match *self {
            Self::Onward(next) | Self::Jump(next) => vec![next],
            Self::Branch(yes, no) => vec![yes, no],
            Self::Choice(ref targets) => targets.clone(),
            Self::Call { back, landing, .. } => back.into_iter().chain(landing).collect(),
            Self::Leave => Vec::new(),
        }
    }
}

pub type Code = BTreeMap<u64, (Option<Micro>, Transfer)>;

/// Finds the code of functions.
pub struct Disassembler<'a> {
    program: &'a Program,
    debug: &'a DebugInfo,
    /// The addresses of code that the program's data holds, once a jump has asked for them.
    labels: OnceCell<BTreeSet<u64>>,
}

impl<'a> Disassembler<'a> {
    pub fn new(program: &'a Program, debug: &'a DebugInfo) -> Self {
        Self {
            program,
            debug,
            labels: OnceCell::new(),
        }
    }

    pub fn discover(&self, entry: u64) -> Code {
        let mut code = Code::new();
        let mut pending = vec![entry];
        while let Some(pc) = pending.pop() {
            if code.contains_key(&pc) {
                continue;
            }
            let micro = match self.program.core_service(pc) {
                Some(_) => None,
                None => self.program.fetch(pc),
            };
            let transfer = self.transfer(pc, micro.as_ref());
            pending.extend(transfer.successors());
            code.insert(pc, (micro, transfer));
        }
        code
    }

    fn transfer(&self, pc: u64, micro: Option<&Micro>) -> Transfer {
        let in_same_function = |next: u64| {
            let symbol = self.debug.function_at(pc);
            symbol
                .is_none_or(|symbol| self.program.abi().instruction(next) < symbol.stop)
                .then_some(next)
        };
        match micro {
            None => Transfer::Leave,
            Some(
                Micro::Assign { next, .. } | Micro::Load { next, .. } | Micro::Store { next, .. },
            ) => Transfer::Onward(*next),
            Some(Micro::System { next }) => {
                in_same_function(*next).map_or(Transfer::Leave, Transfer::Onward)
            }
            Some(Micro::IfEqual { yes, no, .. } | Micro::IfLess { yes, no, .. }) => {
                Transfer::Branch(*yes, *no)
            }
            Some(Micro::Jump { link, back, target }) => {
                let is_return = RegisterSet::read_by(target).contains(Register::LINK);
                let target = match target {
                    Expr::Const(address) => u64::try_from(*address).ok(),
                    _ => None,
                };
                if *link == Register::LINK {
                    Transfer::Call {
                        target,
                        back: in_same_function(*back),
                        landing: self.debug.landing(*back),
                    }
                } else if let Some(target) = target {
                    Transfer::Jump(target)
                } else {
                    let labels = (!is_return).then(|| self.labels_beside(pc)).flatten();
                    labels.map_or(Transfer::Leave, Transfer::Choice)
                }
            }
        }
    }

    /// The addresses that the program's data holds of places inside the function at `pc`.
    fn labels_beside(&self, pc: u64) -> Option<Vec<u64>> {
        let labels = self.labels.get_or_init(|| {
            let variables = self.debug.variables().iter();
            let places =
                variables.flat_map(|v| (v.start..v.stop.min(v.start + LARGEST_TABLE)).step_by(8));
            let word = |at: u64| std::array::from_fn(|i| self.program.image(at + i as u64));
            let words = places.map(|at| u64::from_le_bytes(word(at)));
            words.filter(|at| self.program.is_code(*at)).collect()
        });
        let function = self.debug.function_at(pc)?;
        let inside = labels.range(function.start + 1..function.stop);
        Some(Vec::from_iter(inside.copied())).filter(|inside| !inside.is_empty())
    }
}

/// An address that sorts by its instruction first, which is the order in which dataflow converges soonest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InOrder(u64);

impl InOrder {
    pub fn new(pc: u64) -> Self {
        Self(pc.rotate_left(32))
    }

    pub fn pc(self) -> u64 {
        self.0.rotate_right(32)
    }
}

/// The first instruction of each block.
pub fn leaders(entry: u64, code: &Code) -> BTreeSet<u64> {
    let targets = code.values().flat_map(|(_, transfer)| match transfer {
        Transfer::Onward(_) => Vec::new(),
        other => other.successors(),
    });
    targets.chain([entry]).collect()
}

pub fn straight_run(start: u64, code: &Code, leaders: &BTreeSet<u64>) -> Vec<u64> {
    std::iter::successors(Some(start), |pc| match code[pc].1 {
        Transfer::Onward(next) if !leaders.contains(&next) => Some(next),
        _ => None,
    })
    .collect()
}
