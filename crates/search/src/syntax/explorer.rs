//! Runs inputs, and keeps those that take a new edge or come nearer to a goal.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use crashproof_emulator::Ending;
use fastrand::Rng;

use super::frontier::Frontier;
use super::progress::Progress;
use crate::Method;
use crate::pool::LONGEST_FUZZED;
use crate::runner::{Runner, USUAL_FUEL};

/// One stage of the work on one input may take so many instructions.
pub(super) const STAGE_FUEL: u64 = 30_000_000;
/// What a run costs besides its instructions.
const OVERHEAD: u64 = 500;
/// One of so many runs measures the room at every check.
const THOROUGH_EVERY: u64 = 16;

/// An input that was the first to take some edges.
pub(super) struct Discovery {
    pub input: Vec<u8>,
    pub edges: Vec<usize>,
    worth: u64,
}

pub(super) struct Explorer<'p> {
    pub runner: Runner<'p>,
    /// Of the last run.
    pub progress: Progress,
    discoveries: Vec<Discovery>,
    pub runs: u64,
    /// Instructions, in all runs.
    pub spent: u64,
    /// For a goal, the input that has come nearest.
    nearest: BTreeMap<usize, Rc<[u8]>>,
    frontier: Frontier,
    is_aimed: bool,
    prefers_short: bool,
    /// The edges for whose sake a run has been postponed.
    postponed: HashSet<usize>,
}

impl<'p> Explorer<'p> {
    pub fn new(runner: Runner<'p>) -> Self {
        Self {
            frontier: Frontier::new(Arc::clone(runner.pool.code())),
            progress: Progress::new(Arc::clone(runner.pool.code())),
            runner,
            discoveries: Vec::new(),
            runs: 0,
            spent: 0,
            nearest: BTreeMap::new(),
            is_aimed: false,
            prefers_short: false,
            postponed: HashSet::new(),
        }
    }

    /// Gives whether the harness has returned.
    pub fn run(&mut self, input: &[u8]) -> bool {
        let pool = self.runner.pool;
        if let Some(open) = pool.open.get().filter(|_| !self.is_aimed) {
            self.progress.aim(open);
            self.is_aimed = true;
        }
        self.runs += 1;
        self.progress
            .begin(self.runs.is_multiple_of(THOROUGH_EVERY));
        let run = self
            .runner
            .run(input, USUAL_FUEL, Method::Fuzzing, &mut self.progress);
        self.spent += run.instructions + OVERHEAD;
        if run.ending == Ending::CutShort {
            let unknown = self
                .progress
                .taken
                .iter()
                .filter(|edge| !pool.is_covered(**edge));
            let is_new = unknown.filter(|edge| self.postponed.insert(**edge)).count() > 0;
            if is_new || !self.progress.nearer.is_empty() || run.instructions < USUAL_FUEL {
                pool.postpone(input, Method::Fuzzing);
            }
        }
        if run.ending != Ending::Returned || input.len() > LONGEST_FUZZED {
            return run.ending == Ending::Returned;
        }
        let edges = self.progress.conclude();
        if !self.progress.nearer.is_empty() {
            let shared = Rc::from(input);
            self.nearest.extend(
                self.progress
                    .nearer
                    .iter()
                    .map(|goal| (*goal, Rc::clone(&shared))),
            );
        }
        if !edges.is_empty() {
            self.runner.cover(edges.iter().copied());
            let worth = self.worth(&edges);
            self.discoveries.push(Discovery {
                worth,
                input: input.to_vec(),
                edges,
            });
        }
        true
    }

    pub fn worth(&self, edges: &[usize]) -> u64 {
        self.frontier.worth(edges, &self.progress)
    }

    /// By turns the one that is worth most, and the shortest.
    pub fn next_discovery(&mut self) -> Option<Discovery> {
        self.prefers_short = !self.prefers_short;
        let all = self.discoveries.iter().enumerate();
        let (index, _) = match self.prefers_short {
            true => all.min_by_key(|(_, it)| it.input.len()),
            false => all.max_by_key(|(_, it)| it.worth),
        }?;
        Some(self.discoveries.remove(index))
    }

    /// Whether a run returns, and takes these edges.
    pub fn keeps(&mut self, input: &[u8], edges: &[usize]) -> bool {
        self.run(input) && self.progress.takes(edges)
    }

    /// The value of `spent` at which a stage ends that begins now.
    pub fn stage_end(&self) -> u64 {
        self.spent + STAGE_FUEL
    }

    /// As far as one stage goes.
    pub fn run_all(&mut self, inputs: impl IntoIterator<Item = Vec<u8>>) {
        let end = self.stage_end();
        for input in inputs {
            self.run(&input);
            if self.spent > end {
                break;
            }
        }
    }

    /// The nearest input to some goal. Half the time that is an open check, if there is one.
    pub fn nearest(&mut self, random: &mut Rng) -> Option<Rc<[u8]>> {
        self.nearest
            .retain(|goal, _| !self.progress.is_reached(*goal));
        let open = self
            .nearest
            .iter()
            .filter(|(goal, _)| self.progress.is_open_check(**goal));
        let open = random
            .choice(Vec::from_iter(open))
            .filter(|_| random.bool());
        open.or_else(|| random.choice(&self.nearest))
            .map(|(_, input)| Rc::clone(input))
    }
}
