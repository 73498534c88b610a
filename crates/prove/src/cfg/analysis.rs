//! Builds the graph of each function when it is first called.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_spec::{Guidance, Probe};
use crashproof_symex::state::Context;

use super::code::{Disassembler, InOrder, Transfer, leaders, straight_run};
use super::graph::{Block, Function, Instruction, Position};
use super::order::{Rank, weak_topological};
use super::results::find_results;
use super::selections::postpone_joins;
use super::threading::thread_flags;
use crate::config::Slicing;

const CHEAP_LENGTH: usize = 100;

/// Analyses functions as they are first called.
pub struct Cfgs<'a> {
    pub context: Context<'a>,
    pub slicing: Slicing,
    pub disassembler: Disassembler<'a>,
    /// By entry, and by the results and saved registers that the caller uses.
    functions: HashMap<(u64, RegisterSet), Rc<Function>>,
    /// The order of each function's blocks, which does not depend on its caller.
    orders: HashMap<u64, Vec<Rank>>,
    pub unfinished: HashSet<u64>,
    /// The functions that are long, or have a loop, or call such a function.
    costly: HashSet<u64>,
    /// The globals whose values are known to matter, and those whose stores were taken not to.
    pub wanted_globals: BTreeSet<u64>,
    pub ignored_globals: BTreeSet<u64>,
    /// Whether a mixed word that matters has been forgotten.
    pub has_forgotten: bool,
}

impl<'a> Cfgs<'a> {
    pub fn new(context: Context<'a>, slicing: Slicing) -> Self {
        Self {
            context,
            slicing,
            disassembler: Disassembler::new(context.program, context.debug),
            functions: HashMap::new(),
            orders: HashMap::new(),
            unfinished: HashSet::new(),
            costly: HashSet::new(),
            wanted_globals: BTreeSet::new(),
            ignored_globals: BTreeSet::new(),
            has_forgotten: false,
        }
    }

    /// The hints of the function that holds an instruction.
    pub fn guidance_at(&self, pc: u64) -> Option<&'a Guidance> {
        let functions = &self.context.hints.functions;
        if functions.is_empty() {
            return None;
        }
        functions.get(&self.context.debug.entry_before(pc)?)
    }

    /// What hints read before an instruction.
    pub fn probes_at(&self, pc: u64) -> impl Iterator<Item = &'a Probe> + use<'a> {
        let on_entry = self
            .context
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
        let code = self.disassembler.discover(entry);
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
    pub fn function(&mut self, entry: u64, relevant_after: RegisterSet) -> Rc<Function> {
        let on_return = self
            .context
            .hints
            .functions
            .get(&entry)
            .into_iter()
            .flat_map(Guidance::probes_on_return);
        let relevant_after = on_return
            .map(Probe::registers)
            .fold(relevant_after, |all, more| all | more);
        let results =
            relevant_after & (self.context.program.abi().results | self.context.program.abi().kept);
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

    fn analyse(&mut self, entry: u64, results: RegisterSet) -> Function {
        let code = self.disassembler.discover(entry);
        let cells = self.cells(entry, &code);
        let slice = self.slice((entry, &code), &cells, results);
        let dead_slots = |pc: u64| {
            let dead = slice[&pc].slots.zeroes().map(|index| cells.slots[index]);
            dead.filter_map(|slot| Some(slot - cells.stack.get(&pc)?))
                .collect()
        };
        let leaders = leaders(entry, &code);
        let runs: BTreeMap<u64, Vec<u64>> = leaders
            .iter()
            .map(|&start| (start, straight_run(start, &code, &leaders)))
            .collect();
        let mut edges: Vec<(u64, u64)> = runs
            .iter()
            .flat_map(|(&start, run)| {
                let successors = code[&run[run.len() - 1]].1.successors();
                successors.into_iter().map(move |next| (start, next))
            })
            .collect();
        edges.sort_by_key(|(start, _)| InOrder::new(*start));

        let ends_in_costly_call = |run: &Vec<u64>| match code[&run[run.len() - 1]].1 {
            Transfer::Call { target, .. } => target.is_none_or(|callee| self.is_costly(callee)),
            _ => false,
        };
        let costly: BTreeSet<u64> = runs
            .iter()
            .filter(|(_, run)| ends_in_costly_call(run))
            .map(|(start, _)| *start)
            .collect();
        let order = self
            .orders
            .entry(entry)
            .or_insert_with(|| weak_topological(entry, &edges));
        let mut blocks: Vec<Block> = order
            .iter()
            .map(|place| Block {
                start: place.block,
                instructions: runs[&place.block]
                    .iter()
                    .map(|pc| Instruction {
                        pc: *pc,
                        micro: code[pc].0.clone(),
                        relevant: slice[pc].after,
                    })
                    .collect(),
                successors: (runs[&place.block].last().into_iter())
                    .flat_map(|last| code[last].1.successors())
                    .collect(),
                relevant: slice[&place.block].before,
                dead_slots: dead_slots(place.block),
                merges: place.merges || costly.contains(&place.block),
                is_costly: costly.contains(&place.block),
                is_late: false,
                result: None,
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
        if self.slicing.jump_threading {
            thread_flags(self.context.program, &mut blocks, &positions);
        }
        let abi = self.context.program.abi();
        postpone_joins(abi, &code, &mut blocks);
        find_results(abi, &code, &mut blocks);
        if !costly.is_empty()
            || code
                .keys()
                .filter(|pc| abi.starts_instruction(**pc))
                .count()
                > CHEAP_LENGTH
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

    pub fn is_costly(&self, entry: u64) -> bool {
        self.costly.contains(&entry) || self.unfinished.contains(&entry)
    }
}
