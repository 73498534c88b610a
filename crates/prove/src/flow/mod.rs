//! The static shape of each function: its blocks, its loops, and the registers that matter.
//!
//! All of it only guides the search. Where a path really goes is decided by executing it, so a
//! missing or a spurious edge costs time or precision, never soundness.

mod cells;
mod flags;
mod order;
mod relevance;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crashproof_binary::{DebugInfo, Expr, Micro, Program, Register};
use crashproof_hints::{Guidance, Hints, Probe, Shape};

use crate::path::Subject;
pub(crate) use relevance::Registers;

/// The place of a block in its function's order. Only the edges that close a loop go backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(usize);

impl Position {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub(crate) struct Instruction {
    /// `None` at an entry of the core, and where the logic knows no instruction.
    pub micro: Option<Micro>,
    /// The registers that matter once it has run.
    pub relevant_after: Registers,
}

pub(crate) struct Block {
    pub start: u64,
    pub instructions: Vec<Instruction>,
    pub relevant: Registers,
    /// Where above the stack pointer the slots lie whose values do not matter.
    pub dead_slots: Vec<i128>,
    /// Whether several edges lead here, or the block makes a call that is costly to follow twice.
    pub merges: bool,
    /// Whether no loop and no costly call can follow in its function.
    pub is_late: bool,
    /// For the head of a loop, the position after the loop's last block.
    pub loop_end: Option<Position>,
}

impl Block {
    /// The last instruction, with its address.
    pub fn last(&self) -> (u64, &Instruction) {
        let index = self.instructions.len() - 1;
        (
            self.start + index as u64 * INSTRUCTION_SIZE,
            &self.instructions[index],
        )
    }

    pub fn instruction(&self, pc: u64) -> Option<&Instruction> {
        let index = pc.checked_sub(self.start)? / INSTRUCTION_SIZE;
        self.instructions.get(usize::try_from(index).ok()?)
    }
}

/// The code that can run from an entry until it returns. That includes the targets of tail calls.
pub(crate) struct Function {
    pub entry: u64,
    blocks: Vec<Block>,
    positions: HashMap<u64, Position>,
}

impl Function {
    pub fn block(&self, position: Position) -> &Block {
        &self.blocks[position.0]
    }

    pub fn position(&self, pc: u64) -> Option<Position> {
        self.positions.get(&pc).copied()
    }

    pub fn end(&self) -> Position {
        Position(self.blocks.len())
    }

    pub fn loops(&self) -> Vec<Shape> {
        let own =
            |(index, block): (usize, &Block)| Some(shape(&self.blocks[index..block.loop_end?.0]));
        self.blocks.iter().enumerate().filter_map(own).collect()
    }

    pub fn joins(&self) -> Vec<Shape> {
        let joins = self
            .blocks
            .iter()
            .filter(|b| b.merges && b.loop_end.is_none());
        joins.map(std::slice::from_ref).map(shape).collect()
    }
}

fn shape(blocks: &[Block]) -> Shape {
    let addresses =
        |block: &Block| (block.start..=block.last().0).step_by(INSTRUCTION_SIZE as usize);
    Shape {
        head: blocks[0].start,
        instructions: blocks.iter().flat_map(addresses).collect(),
    }
}

pub(crate) const INSTRUCTION_SIZE: u64 = 4;
const CHEAP_LENGTH: usize = 100;
/// Labels are looked for in so many bytes of each variable.
const LARGEST_TABLE: u64 = 1 << 16;

/// How control leaves an instruction.
enum Transfer {
    Onward(u64),
    Jump(u64),
    Branch(u64, u64),
    /// A computed `goto`.
    Choice(Vec<u64>),
    /// `back` is `None` after a call that ends its function, and so cannot return.
    Call {
        target: Option<u64>,
        back: Option<u64>,
    },
    /// A return, an indirect jump, a service of the core or a trap.
    Leave,
}

impl Transfer {
    fn successors(&self) -> Vec<u64> {
        match *self {
            Self::Onward(next) | Self::Jump(next) => vec![next],
            Self::Branch(yes, no) => vec![yes, no],
            Self::Choice(ref targets) => targets.clone(),
            Self::Call { back, .. } => back.into_iter().collect(),
            Self::Leave => Vec::new(),
        }
    }
}

type Code = BTreeMap<u64, (Option<Micro>, Transfer)>;

/// Analyses functions as they are first called.
pub(crate) struct Flow<'a> {
    program: &'a Program,
    debug: &'a DebugInfo,
    hints: &'a Hints,
    is_hinted: bool,
    /// Whether the operands of branches do not matter.
    pub is_coarse: bool,
    /// By entry, and by the results and saved registers that the caller uses.
    functions: HashMap<(u64, Registers), Rc<Function>>,
    unfinished: HashSet<u64>,
    /// The functions that are long, or have a loop, or call such a function.
    costly: HashSet<u64>,
    /// The globals whose values are known to matter, and those whose stores were taken not to.
    wanted_globals: BTreeSet<u64>,
    ignored_globals: BTreeSet<u64>,
    /// The addresses of code that the program's data holds, once a jump has asked for them.
    labels: OnceCell<BTreeSet<u64>>,
}

impl<'a> Flow<'a> {
    pub fn new(
        Subject {
            program,
            debug,
            hints,
            is_hinted,
            ..
        }: Subject<'a>,
    ) -> Self {
        Self {
            program,
            debug,
            hints,
            is_hinted,
            is_coarse: false,
            functions: HashMap::new(),
            unfinished: HashSet::new(),
            costly: HashSet::new(),
            wanted_globals: BTreeSet::new(),
            ignored_globals: BTreeSet::new(),
            labels: OnceCell::new(),
        }
    }

    /// The hints of the function that holds an instruction.
    pub fn guidance_at(&self, pc: u64) -> Option<&'a Guidance> {
        self.hints
            .functions
            .range(..=pc)
            .next_back()
            .map(|(_, guidance)| guidance)
            .filter(|guidance| {
                self.debug
                    .function_at(pc)
                    .is_some_and(|symbol| symbol.name == guidance.name)
            })
    }

    /// What hints read before an instruction.
    fn probes_at(&self, pc: u64) -> impl Iterator<Item = &'a Probe> + use<'a> {
        let on_entry = self
            .hints
            .functions
            .get(&pc)
            .into_iter()
            .flat_map(Guidance::probes_on_entry);
        on_entry.chain(
            self.guidance_at(pc)
                .into_iter()
                .flat_map(move |guidance| guidance.probes_at(pc)),
        )
    }

    /// The functions that one calls directly, and the size of its frame.
    pub fn calls_and_frame(&self, entry: u64) -> (Vec<u64>, u64) {
        let code = self.discover(entry);
        let callees = code.values().filter_map(|(_, transfer)| match transfer {
            Transfer::Call { target, .. } => *target,
            _ => None,
        });
        let lowest = self
            .cells(entry, &code)
            .stack
            .into_values()
            .min()
            .unwrap_or(0);
        (callees.collect(), lowest.unsigned_abs() as u64)
    }

    /// Learns that loads from these addresses matter. If a store to one was taken not to, forgets
    /// every function, and says so.
    pub fn reconsider(&mut self, wanted: impl IntoIterator<Item = u64>) -> bool {
        self.wanted_globals.extend(wanted);
        let was_wrong = !self.wanted_globals.is_disjoint(&self.ignored_globals);
        if was_wrong {
            self.functions.clear();
            self.ignored_globals.clear();
        }
        was_wrong
    }

    /// The function at `entry`, for a caller to whom `relevant_after` matters.
    pub fn function(&mut self, entry: u64, relevant_after: Registers) -> Rc<Function> {
        let on_return = self
            .hints
            .functions
            .get(&entry)
            .into_iter()
            .flat_map(Guidance::probes_on_return);
        let relevant_after = on_return
            .map(Registers::observed_by)
            .fold(relevant_after, |all, more| all | more);
        let results = relevant_after & (Registers::RESULTS | Registers::saved());
        if let Some(known) = self.functions.get(&(entry, results)) {
            return Rc::clone(known);
        }
        self.unfinished.insert(entry);
        let function = Rc::new(self.analyse(entry, results));
        self.unfinished.remove(&entry);
        self.functions
            .insert((entry, results), Rc::clone(&function));
        function
    }

    fn analyse(&mut self, entry: u64, results: Registers) -> Function {
        let code = self.discover(entry);
        let cells = self.cells(entry, &code);
        let relevance = relevance::solve(self, &code, &cells, results);
        let dead_slots = |pc: u64| {
            let dead = relevance[&pc]
                .slots
                .zeroes()
                .map(|index| cells.slots[index]);
            dead.filter_map(|slot| Some(slot - cells.stack.get(&pc)?))
                .collect()
        };
        let leaders = leaders(entry, &code);
        let runs: BTreeMap<u64, Vec<u64>> = leaders
            .iter()
            .map(|&start| (start, straight_run(start, &code, &leaders)))
            .collect();
        let edges: Vec<(u64, u64)> = runs
            .iter()
            .flat_map(|(&start, run)| {
                let successors = code[&run[run.len() - 1]].1.successors();
                successors.into_iter().map(move |next| (start, next))
            })
            .collect();

        let ends_in_costly_call = |run: &Vec<u64>| match code[&run[run.len() - 1]].1 {
            Transfer::Call { target, .. } => target.is_none_or(|callee| self.is_costly(callee)),
            _ => false,
        };
        let costly: BTreeSet<u64> = runs
            .iter()
            .filter(|(_, run)| ends_in_costly_call(run))
            .map(|(start, _)| *start)
            .collect();
        let mut blocks: Vec<Block> = order::weak_topological(entry, &edges)
            .into_iter()
            .map(|place| Block {
                start: place.block,
                instructions: runs[&place.block]
                    .iter()
                    .map(|pc| Instruction {
                        micro: code[pc].0.clone(),
                        relevant_after: relevance[pc].after,
                    })
                    .collect(),
                relevant: relevance[&place.block].before,
                dead_slots: dead_slots(place.block),
                merges: place.merges || costly.contains(&place.block),
                is_late: false,
                loop_end: place.loop_end.map(Position),
            })
            .collect();
        let positions = (blocks.iter().enumerate())
            .map(|(index, block)| (block.start, Position(index)))
            .collect();
        let mut late = BTreeSet::new();
        for block in blocks.iter_mut().rev() {
            let successors = code[&block.last().0].1.successors();
            block.is_late =
                !costly.contains(&block.start) && successors.iter().all(|next| late.contains(next));
            late.extend(block.is_late.then_some(block.start));
        }
        if self.is_hinted {
            flags::thread(&mut blocks, &positions);
        }
        if !costly.is_empty()
            || code.len() > CHEAP_LENGTH
            || blocks.iter().any(|b| b.loop_end.is_some())
        {
            self.costly.insert(entry);
        }
        Function {
            entry,
            blocks,
            positions,
        }
    }

    fn is_costly(&self, entry: u64) -> bool {
        self.costly.contains(&entry) || self.unfinished.contains(&entry)
    }

    fn discover(&self, entry: u64) -> Code {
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
                .is_none_or(|symbol| next < symbol.stop)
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
                let is_return = Registers::read_by(target).contains(Register::LINK);
                let target = match target {
                    Expr::Const(address) => u64::try_from(*address).ok(),
                    _ => None,
                };
                if *link == Register::LINK {
                    let back = in_same_function(*back);
                    Transfer::Call { target, back }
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
            words
                .filter(|at| self.program.word(*at).is_some())
                .collect()
        });
        let function = self.debug.function_at(pc)?;
        let inside = labels.range(function.start + 1..function.stop);
        Some(Vec::from_iter(inside.copied())).filter(|inside| !inside.is_empty())
    }
}

/// The first instruction of each block.
fn leaders(entry: u64, code: &Code) -> BTreeSet<u64> {
    let targets = code.values().flat_map(|(_, transfer)| match transfer {
        Transfer::Onward(_) => Vec::new(),
        other => other.successors(),
    });
    targets.chain([entry]).collect()
}

fn straight_run(start: u64, code: &Code, leaders: &BTreeSet<u64>) -> Vec<u64> {
    std::iter::successors(Some(start), |pc| match code[pc].1 {
        Transfer::Onward(next) if !leaders.contains(&next) => Some(next),
        _ => None,
    })
    .collect()
}
