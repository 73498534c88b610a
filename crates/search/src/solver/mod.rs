//! Asks Z3 for an input that follows a known one for a while, and then fails a check or takes a
//! new edge. The checks that the prover has left open come first, then the edges nearest to them.

mod bytes;
mod summary;
mod terms;
mod trace;
mod z3;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crashproof_emulator::{Ending, Observer};

use crate::Method;
use crate::pool::{LONGEST_FUZZED, Pool};
use crate::runner::Runner;
use crate::tally::Tally;
use trace::{Goal, Target, Trace};
pub use z3::Z3;

const FUEL: u64 = 20_000_000;
/// Most queries take next to no time or far too much. So they get little at first, and more in
/// each pass over the corpus.
const FIRST_TIME: Duration = Duration::from_millis(150);
const LONGEST_TIME: Duration = Duration::from_secs(10);
/// A new pass starts no sooner than so many times a query's time after the last.
const PAUSE: u32 = 10;
/// For one input.
const MOST_TARGETS: usize = 12;
/// A query keeps so many of the latest conditions of its path.
const MOST_CONDITIONS: usize = 400;
/// Z3 does not look at its clock while it makes gates, so a query must be light enough for its time.
const WEIGHT_PER_MILLISECOND: usize = 12;
/// A target is tried so many times, and then ever more rarely.
const FIRST_TRIES: u32 = 4;
/// So many solutions for a long input are traced in their turn, unless its runs are too long.
const FOLLOWED: usize = 3;
const FOLLOWED_FUEL: u64 = 100_000_000;

pub(crate) struct Solver {
    z3: Option<Z3>,
    /// How many inputs of the corpus have been seen, and those that wait.
    seen: usize,
    waiting: Vec<usize>,
    time: Duration,
    pass_start: Instant,
    /// For a target and the logarithm of a long input's size, how often there was a chance at it.
    chances: HashMap<(Target, u32), u32>,
}

impl Solver {
    pub fn new(z3: Option<Z3>) -> Self {
        Self {
            z3,
            seen: 0,
            waiting: Vec::new(),
            time: FIRST_TIME,
            pass_start: Instant::now(),
            chances: HashMap::new(),
        }
    }

    /// Works on the newest input of the corpus that waits. Gives whether there was one.
    pub fn solve_next(&mut self, runner: &mut Runner) -> bool {
        if self.waiting.is_empty() && self.pass_start.elapsed() > PAUSE * self.time {
            (self.seen, self.pass_start) = (0, Instant::now());
            self.time = LONGEST_TIME.min(3 * self.time);
            self.chances.retain(|(_, class), _| *class > 0);
        }
        let corpus = runner.pool.corpus();
        self.waiting.extend(self.seen..corpus.len());
        self.seen = corpus.len();
        let Some(input) = self.waiting.pop().map(|index| corpus[index].clone()) else {
            return false;
        };
        drop(corpus);
        self.solve(runner, &input, FUEL, 0);
        true
    }

    /// Runs a long input, and works on its ends. There, even an edge that shorter inputs have taken
    /// may lead somewhere new.
    pub fn solve_long(&mut self, runner: &mut Runner, input: &[u8], fuel: u64) {
        let class = input.len().max(2).ilog2();
        let solutions = self.solve(runner, input, fuel, class);
        for solution in solutions.iter().filter(|_| fuel < FOLLOWED_FUEL) {
            self.solve(runner, solution, fuel, class);
        }
    }

    /// Runs each solution, and gives the first few.
    fn solve(&mut self, runner: &mut Runner, input: &[u8], fuel: u64, class: u32) -> Vec<Vec<u8>> {
        let (pool, mut solutions) = (runner.pool, Vec::new());
        let mut trace = Trace::default();
        if self.z3.is_some() {
            runner.run(input, fuel, Method::Pumping, &mut trace);
        }
        if class > 0 && (self.z3.is_none() || trace.has_seen_enough()) {
            runner.run(input, fuel, Method::Pumping, &mut ());
        }
        let Some(z3) = self.z3.clone() else {
            return solutions;
        };
        let mut goals: Vec<Goal> = (self.targets(pool, &trace, class).iter())
            // A long input differs from a short one in its last chances.
            .flat_map(|target| trace.goals[target].into_iter().skip(usize::from(class > 0)))
            .collect();
        goals.dedup();
        let time = if class > 0 {
            FIRST_TIME.max(self.time / PAUSE)
        } else {
            self.time
        };
        let queries: Vec<String> = goals
            .iter()
            .filter_map(|goal| query(&trace, goal, time))
            .collect();
        if queries.is_empty() {
            return solutions;
        }
        // The other methods go on without Z3.
        let answers = (z3.solve(&queries, time, || pool.must_stop())).unwrap_or_default();
        tracing::debug!(
            class,
            size = input.len(),
            queries = queries.len(),
            solved = answers.len(),
            "Z3"
        );
        for bytes in answers {
            let (mut solution, mut tally) = (input.to_vec(), Tally::new(pool.code()));
            for (offset, value) in bytes.into_iter().filter(|byte| byte.0 < input.len()) {
                solution[offset] = value;
            }
            if runner
                .run(&solution, fuel, Method::Solver, &mut tally)
                .ending
                != Ending::Returned
            {
                continue;
            }
            if solution.len() <= LONGEST_FUZZED && (runner.cover(tally.edges()) || class == 0) {
                pool.suggestions().push(solution);
            } else if solutions.len() < FOLLOWED {
                solutions.push(solution);
            }
        }
        solutions
    }

    /// The targets that are worth a query now.
    fn targets(&mut self, pool: &Pool, trace: &Trace, class: u32) -> Vec<Target> {
        let open = pool.open.get();
        let distance = |pc: u64| open.and_then(|open| open.iter().map(|o| o.abs_diff(pc)).min());
        // The prover says nothing of the code behind a place at which it gave up.
        let rank = |target: &Target| match *target {
            Target::Check(pc) if open.is_none_or(|open| open.contains(&pc)) => Some((0, None)),
            Target::Edge(edge) if !pool.is_covered(edge) => {
                Some((1, distance(pool.code().branch_of(edge))))
            }
            Target::Check(_) => Some((2, None)),
            Target::Edge(edge) => (class > 0).then(|| (3, distance(pool.code().branch_of(edge)))),
        };
        let chances = |target: &Target| self.chances.get(&(*target, class)).copied();
        let ranks = (trace.goals.keys())
            .filter_map(|target| Some((rank(target)?, chances(target), *target)));
        let mut ranked: Vec<_> = ranks.collect();
        ranked.sort_unstable();
        let is_due = |target: &Target| {
            let chances = self.chances.entry((*target, class)).or_default();
            *chances += 1;
            // A long run has cost far more than its checks' queries will.
            let is_cheap = class > 0 && matches!(target, Target::Check(_));
            is_cheap || *chances <= FIRST_TRIES || chances.is_power_of_two()
        };
        let targets = ranked.into_iter().map(|(.., target)| target);
        let most = if class > 0 {
            2 * MOST_TARGETS
        } else {
            MOST_TARGETS
        };
        targets.filter(is_due).take(most).collect()
    }
}

/// A goal, with those conditions before it that are linked to it through the bytes that they share.
fn query(trace: &Trace, goal: &Goal, time: Duration) -> Option<String> {
    let (path, terms) = (&trace.path[..goal.steps], &trace.terms);
    let (mut bytes, mut before) = (terms.support(goal.condition), Default::default());
    while std::mem::replace(&mut before, bytes) != bytes {
        for other in path.iter().map(|condition| terms.support(*condition)) {
            bytes = if other.meets(bytes) {
                bytes.with(other)
            } else {
                bytes
            };
        }
    }
    let linked = (path.iter().rev()).filter(|condition| terms.support(**condition).meets(bytes));
    let conditions: Vec<_> = linked
        .take(MOST_CONDITIONS)
        .copied()
        .chain([goal.condition])
        .collect();
    terms.query(
        &conditions,
        WEIGHT_PER_MILLISECOND * time.as_millis() as usize,
    )
}
