//! Shares one thread's time between the solver, the steps of pumping, and failing allocations.

use std::time::{Duration, Instant};

use crate::Z3;
use crate::failures::Failures;
use crate::pool::Pool;
use crate::pump::{Lengths, Pump, QUEUES};
use crate::runner::{Runner, wait};
use crate::solver::Solver;

/// A shallow bug or a quick proof needs nothing of this.
const HEAD_START: Duration = Duration::from_millis(300);

/// It is several methods, of which none is rewarded for the long runs that it is there for.
const WEIGHT: f64 = 3.0;

#[derive(Clone, Copy)]
enum Work {
    Solve,
    Probe,
    Pad,
    /// The runs of one queue.
    Pump(usize),
    Fail,
}

pub(crate) fn run(pool: &Pool, z3: Option<Z3>, malloc_may_fail: bool) {
    if !wait(pool, HEAD_START) {
        return;
    }
    let (mut runner, mut solver) = (Runner::new(pool, WEIGHT), Solver::new(z3));
    let (mut pump, mut failures) = (Pump::default(), Failures::default());
    let mut lengths = Lengths::default();
    let kinds = [Work::Solve, Work::Probe, Work::Pad]
        .into_iter()
        .chain((0..QUEUES).map(Work::Pump));
    let kinds = kinds.chain(malloc_may_fail.then_some(Work::Fail));
    let mut clocks: Vec<_> = kinds.map(|work| (Duration::ZERO, work)).collect();
    while !pool.must_stop() {
        clocks.sort_by_key(|(spent, _)| *spent);
        let start = Instant::now();
        let busy = clocks.iter().position(|(_, work)| match work {
            Work::Solve => solver.solve_next(&mut runner),
            Work::Probe => pump.probe(&mut runner),

            Work::Pump(queue) => pump.run_next(*queue, &mut runner, &mut solver),
            Work::Pad => lengths.try_next(&mut runner),
            Work::Fail => failures.try_next(&mut runner),
        });
        let Some(busy) = busy else {
            runner.nap();
            continue;
        };
        // Work that had nothing to do saves up no time.
        let now = clocks[busy].0;
        clocks[..busy].iter_mut().for_each(|clock| clock.0 = now);
        clocks[busy].0 += start.elapsed();
    }
}
