//! Pumping, for bugs that need long inputs.
//!
//! A *probe* repeats a piece of a kept input a few times, then twice as often, and looks at what
//! has grown. If that is a number that is compared, the count that takes it to a limit is run. If
//! it is the stack or the rounds of a loop, the piece climbs a ladder of sizes for as long as they
//! go on growing.

mod crossings;
mod lengths;
mod runs;

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, HashMap};
use std::rc::Rc;
use std::time::Instant;

use crashproof_binary::STACK_SIZE;
use crashproof_emulator::INPUT_LIMIT;
use fastrand::Rng;

use crate::MOST_FUEL;
use crate::runner::Runner;
use crate::shape::Shape;
use crate::solver::Solver;
use crossings::{Line, MEETINGS, WRAPS};
pub(crate) use lengths::Lengths;
use runs::{Job, Promise, Sample};

/// The first count of a probe.
const FEW: usize = 64;
const PROBE_FUEL: u64 = 20_000_000;
/// An edge grows in a probe if it is taken so many more times.
const LEAST_GROWTH: u32 = 4;
/// The solver has seen inputs nearly as long as the first two, and takes too long over the last.
#[rustfmt::skip]
const LADDER: [Rung; 5] = [
    Rung { size: 1 << 12, tries: 256, solved: 0 },
    Rung { size: 1 << 16, tries: 32, solved: 0 },
    Rung { size: 1 << 20, tries: 16, solved: 16 },
    Rung { size: 1 << 23, tries: 2, solved: 1 },
    Rung { size: INPUT_LIMIT, tries: 1, solved: 0 },
];
const EARLY_RUNGS: usize = 2;
/// A stack that keeps growing is rare, and nearly always overflows.
const STACK_TRIES: u32 = 16;
/// How many shapes may take one number to one limit.
const TRIES: u32 = 3;
/// Short runs and long ones, on the ladder and towards a limit, so that no kind holds up another.
pub(crate) const QUEUES: usize = 4;
const LONG_RUN: u64 = 30_000_000;
/// A run holds up all else, so it must wait until the search has lasted longer than it will.
const LONG_RUN_PER_SECOND: u64 = 100_000_000;
/// After so many probes that have planned nothing, all may be tried anew.
const FRUITLESS_PROBES: u32 = 100_000;

#[derive(Clone, Copy)]
struct Rung {
    size: usize,
    /// How many shapes may get here for the sake of one edge, and how many of those the solver gets.
    tries: u32,
    solved: u32,
}

/// Why a run is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// An edge, and a rung of the ladder.
    Rounds(usize, usize),
    /// The same, where the stack has grown too.
    Stack(usize, usize),
    /// A branch, and a limit for the difference of its operands.
    Meeting(usize, i128),
    /// A branch, and a limit for an operand.
    Wrap(usize, i128),
}

pub(crate) struct Pump {
    random: Rng,
    tries: HashMap<Purpose, u32>,
    /// Each has first tries first, and then the cheapest.
    queues: [BinaryHeap<Reverse<Job>>; QUEUES],
    fruitless: u32,
    start: Instant,
}

impl Default for Pump {
    fn default() -> Self {
        Self {
            random: Rng::with_seed(0),
            tries: HashMap::new(),
            queues: Default::default(),
            fruitless: 0,
            start: Instant::now(),
        }
    }
}

impl Pump {
    /// Gives whether there was an input to probe.
    pub fn probe(&mut self, runner: &mut Runner) -> bool {
        let Some(shape) = self.random_shape(runner).map(Rc::new) else {
            return false;
        };
        self.fruitless += 1;
        if let Some(first) = Sample::take(runner, &shape, FEW, PROBE_FUEL)
            && let Some(second) = Sample::take(runner, &shape, 2 * FEW, PROBE_FUEL)
        {
            self.plan(runner, &first, &second);
        }
        if self.fruitless > FRUITLESS_PROBES && self.queues.iter().all(BinaryHeap::is_empty) {
            self.tries.clear();
        }
        true
    }

    fn random_shape(&mut self, runner: &Runner) -> Option<Shape> {
        // The newest inputs have had the fewest probes, and in short ones each piece means more.
        let chosen = {
            let corpus = runner.pool.corpus();
            let pick = |_| self.random.usize(..corpus.len().max(1));
            let two = [0, 1].map(pick).map(|index| (index, corpus.get(index)));
            let better = match self.random.bool() {
                true => two.into_iter().max_by_key(|(index, _)| *index),
                false => two
                    .into_iter()
                    .min_by_key(|(_, input)| input.map(|it| it.len())),
            };
            better.and_then(|(_, input)| input.cloned())
        };
        Some(Shape::random(&chosen?, &mut self.random))
    }

    fn plan(&mut self, runner: &Runner, first: &Sample, second: &Sample) {
        let (before, after) = (&first.tally, &second.tally);
        let fixed = (2 * first.instructions).saturating_sub(second.instructions);
        let most = first.shape.count_for(INPUT_LIMIT);
        let line = |a: u64, b: u64| Line {
            count: FEW,
            values: [a, b].map(|value| i128::from(value as i64)),
        };
        let grown: Vec<usize> = (after.edges())
            .filter(|edge| after.counts[*edge] >= before.counts[*edge].saturating_add(LEAST_GROWTH))
            .collect();
        self.climb(0, (&grown, before.stack), second, fixed);

        let mut counts = Vec::new();
        for edge in after.edges().filter(|edge| before.counts[*edge] > 0) {
            let ([a, b], [c, d]) = (before.operands[edge / 2], after.operands[edge / 2]);
            let gap = line(a.wrapping_sub(b), c.wrapping_sub(d));
            let is_new = !runner.pool.is_covered(edge ^ 1);
            let limits = MEETINGS.into_iter().filter(|limit| is_new || *limit != 0);
            let meetings = limits.map(|limit| (Purpose::Meeting(edge / 2, limit), gap, limit));
            let wraps = [line(a, c), line(b, d)]
                .map(|line| WRAPS.map(|limit| (Purpose::Wrap(edge / 2, limit), line, limit)));
            for (purpose, line, limit) in meetings.chain(wraps.into_iter().flatten()) {
                if let Some(count) = line.reaches(limit).filter(|count| *count <= most + 1)
                    && let Some(earlier) = self.try_for(&[purpose], TRIES)
                {
                    // A comparison that turns is likelier to matter than a number that wraps.
                    let earlier = earlier + u32::from(matches!(purpose, Purpose::Wrap(..)));
                    counts.extend([count - 1, count.min(most)].map(|it| (it, earlier)));
                }
            }
        }
        counts.sort_unstable();
        counts.dedup_by_key(|(count, _)| *count);
        for (count, earlier) in counts {
            self.add(second.job(earlier, count, fixed));
        }
    }

    /// Plans a rung of the ladder, if one of the edges that have grown has not had its share.
    /// `stack` is what the run before the last one used.
    fn climb(
        &mut self,
        rung: usize,
        (grown, stack): (&[usize], u64),
        last: &Sample,
        fixed: u64,
    ) -> Option<()> {
        let Rung { size, tries, .. } = *LADDER.get(rung)?;
        let is_deeper = last.tally.stack > stack + stack / 3;
        let (purpose, tries): (fn(_, _) -> _, _) = match is_deeper {
            true => (Purpose::Stack, tries.max(STACK_TRIES)),
            false => (Purpose::Rounds, tries),
        };
        let purposes: Vec<_> = grown.iter().map(|edge| purpose(*edge, rung)).collect();
        let earlier = self.try_for(&purposes, tries)?;
        // Twice the count that would fill the stack is enough.
        let enough = is_deeper.then(|| (2 * STACK_SIZE / last.tally.stack) as usize * last.count);
        let count = last
            .shape
            .count_for(size)
            .min(enough.unwrap_or(usize::MAX))
            .max(2 * last.count);
        self.add(Job {
            promise: match rung {
                _ if is_deeper => Promise::High,
                ..EARLY_RUNGS => Promise::Low,
                _ => Promise::Fair,
            },
            climb: Some((rung, last.tally.stack, last.tally.counts.clone())),
            ..last.job(earlier, count.min(last.shape.count_for(INPUT_LIMIT)), fixed)
        });
        Some(())
    }

    /// Counts a try for each purpose, unless all have had `most`. Gives the fewest earlier ones.
    fn try_for(&mut self, purposes: &[Purpose], most: u32) -> Option<u32> {
        let tries = |purpose| self.tries.get(purpose).copied().unwrap_or(0);
        let fewest = purposes
            .iter()
            .map(tries)
            .min()
            .filter(|fewest| *fewest < most)?;
        (purposes.iter()).for_each(|purpose| *self.tries.entry(*purpose).or_default() += 1);
        Some(fewest)
    }

    fn add(&mut self, job: Job) {
        if job.cost <= MOST_FUEL {
            self.fruitless = 0;
            let queue = 2 * usize::from(job.climb.is_some()) + usize::from(job.cost > LONG_RUN);
            self.queues[queue].push(Reverse(job));
        }
    }

    /// Gives whether the queue had a run to make.
    pub fn run_next(&mut self, queue: usize, runner: &mut Runner, solver: &mut Solver) -> bool {
        let allowed = LONG_RUN + LONG_RUN_PER_SECOND * self.start.elapsed().as_secs();
        let next = self.queues[queue]
            .peek_mut()
            .filter(|next| next.0.cost <= allowed);
        let Some(Reverse(job)) = next.map(PeekMut::pop) else {
            return false;
        };
        let (rung, waiting) = (job.climb.as_ref().map(|it| it.0), self.queues[queue].len());
        tracing::debug!(
            job.count,
            job.cost,
            job.earlier,
            rung,
            waiting,
            "pumps {:x?}",
            job.shape
        );
        let fuel = MOST_FUEL.min(4 * job.cost + PROBE_FUEL);
        let Some((rung, stack, before)) = job.climb else {
            // At a limit, the bytes around the repetition decide. The engine can vary a few.
            match job.count <= job.shape.count_for(LADDER[0].size) {
                true => _ = Sample::take(runner, &job.shape, job.count, fuel),
                false => solver.solve_long(runner, &job.shape.repeated(job.count), fuel),
            }
            return true;
        };
        if let Some(sample) = Sample::take(runner, &job.shape, job.count, fuel) {
            if job.earlier < LADDER[rung].solved && (job.earlier == 0 || job.cost <= LONG_RUN) {
                solver.solve_long(runner, &job.shape.repeated(job.count), fuel);
            }
            let has_grown =
                |edge: &usize| sample.tally.counts[*edge] / 2 >= before[*edge].max(LEAST_GROWTH);
            let grown: Vec<usize> = sample.tally.edges().filter(has_grown).collect();
            self.climb(rung + 1, (&grown, stack), &sample, 0);
        }
        true
    }
}
