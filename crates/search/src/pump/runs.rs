//! The runs of a shape that have been made, and those that wait.

use std::rc::Rc;

use crashproof_emulator::Ending;

use crate::Method;
use crate::pool::LONGEST_FUZZED;
use crate::runner::Runner;
use crate::shape::Shape;
use crate::tally::Tally;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Promise {
    /// The stack grows.
    High,
    Fair,
    /// On an early rung. Few shapes get past those, so they go on before others start.
    Low,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Job {
    pub promise: Promise,
    /// How many have been planned before for the same purpose.
    pub earlier: u32,
    /// The instructions that it is expected to take.
    pub cost: u64,
    pub count: usize,
    pub shape: Rc<Shape>,
    /// On the ladder: the rung, and the last run's stack and counts of edges.
    pub climb: Option<(usize, u64, Vec<u32>)>,
}

/// A run of a shape.
pub(super) struct Sample {
    pub shape: Rc<Shape>,
    pub count: usize,
    pub instructions: u64,
    pub tally: Tally,
}

impl Sample {
    pub fn take(runner: &mut Runner, shape: &Rc<Shape>, count: usize, fuel: u64) -> Option<Self> {
        let (input, mut tally) = (shape.repeated(count), Tally::new(runner.pool.code()));
        let run = runner.run(&input, fuel, Method::Pumping, &mut tally);
        if run.ending == Ending::CutShort && run.instructions < fuel && !runner.pool.must_stop() {
            runner.pool.postpone(&input, Method::Pumping);
        }
        (run.ending == Ending::Returned).then_some(())?;
        let sample = Self {
            shape: Rc::clone(shape),
            count,
            instructions: run.instructions + input.len() as u64,
            tally,
        };
        if input.len() <= LONGEST_FUZZED && runner.cover(sample.tally.edges()) {
            runner.pool.suggestions().push(input);
        }
        Some(sample)
    }

    /// A run of the same shape. `fixed` instructions do not depend on the count.
    pub fn job(&self, earlier: u32, count: usize, fixed: u64) -> Job {
        let each = (self.instructions - fixed.min(self.instructions)).div_ceil(self.count as u64);
        Job {
            promise: Promise::Fair,
            earlier,
            cost: each.saturating_mul(count as u64).saturating_add(fixed),
            count,
            shape: Rc::clone(&self.shape),
            climb: None,
        }
    }
}
