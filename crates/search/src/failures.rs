//! Where allocations may fail: runs each kept input again, with one of its allocations failing.

use std::collections::HashSet;

use crashproof_binary::Register;
use crashproof_emulator::{Instruction, Observer, State};

use crate::Method;
use crate::runner::Runner;

const FUEL: u64 = 200_000_000;
/// For one input.
const MOST_FAILURES: usize = 256;

/// For each allocation of a run, its number and a hash of how the run came to it.
#[derive(Default)]
struct Allocations {
    latest_edges: u64,
    contexts: Vec<(u64, (u64, u64))>,
}

impl Observer for Allocations {
    #[inline(always)]
    fn branch(&mut self, edge: usize, _: u64, _: u64) {
        self.latest_edges = self.latest_edges << 8 ^ edge as u64;
    }

    #[inline(always)]
    fn instruction(&mut self, _: u64, instruction: &Instruction, state: &State) {
        if instruction.is_allocation_gate() {
            let context = (self.latest_edges, state.register(Register::STACK));
            self.contexts.push((state.heap.asked() + 1, context));
        }
    }
}

#[derive(Default)]
pub(crate) struct Failures {
    /// How many inputs of the corpus have had their turn.
    seen: usize,
}

impl Failures {
    /// Gives whether there was an input to work on.
    pub fn try_next(&mut self, runner: &mut Runner) -> bool {
        let Some(input) = runner.pool.corpus().get(self.seen).cloned() else {
            return false;
        };
        self.seen += 1;
        let (mut allocations, mut seen) = (Allocations::default(), HashSet::new());
        runner.run(&input, FUEL, Method::Fuzzing, &mut allocations);
        // The first and the last of each context come before all others.
        let numbered = || allocations.contexts.iter();
        let firsts = numbered().map(|it| (false, it));
        let ends = firsts.chain(numbered().rev().map(|it| (true, it)));
        let ends = ends.filter(|(is_last, (_, context))| seen.insert((*is_last, context)));
        let mut tried = HashSet::new();
        let all = ends
            .map(|(_, it)| it)
            .chain(numbered())
            .map(|(number, _)| *number);
        for number in all.filter(|it| tried.insert(*it)).take(MOST_FAILURES) {
            runner.machine.fail_allocation(Some(number));
            runner.run(&input, FUEL, Method::Fuzzing, &mut ());
        }
        runner.machine.fail_allocation(None);
        true
    }
}
