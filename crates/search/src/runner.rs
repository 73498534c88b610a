//! The emulator of one method: it reports each new crash, and runs only in that method's turn.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crashproof_binary::Register;
use crashproof_emulator::{Ending, Machine, Observer, Run};

use crate::pool::Pool;
use crate::tally::Tally;
use crate::turns::Turn;
use crate::{Find, Finding, Method};

/// A longer run would hold up the others.
pub(crate) const USUAL_FUEL: u64 = 20_000_000;
/// So many return addresses are looked for, in so many words of the stack. Some are left from earlier calls.
const CALLERS: usize = 4;
const LOOK_BACK: u64 = 128;
const NAP: Duration = Duration::from_millis(5);

pub(crate) struct Runner<'p> {
    pub pool: &'p Pool,
    pub turn: Turn<'p>,
    pub machine: Machine,
}

/// Sleeps for at least `least`, and through the time of rest. Gives whether the search goes on.
pub(crate) fn wait(pool: &Pool, least: Duration) -> bool {
    let start = Instant::now();
    while pool.is_resting() || start.elapsed() < least && !pool.must_stop() {
        std::thread::sleep(NAP);
    }
    !pool.must_stop()
}

impl<'p> Runner<'p> {
    /// `weight` is the method's share of the time, while none finds anything.
    pub fn new(pool: &'p Pool, weight: f64) -> Self {
        let turn = pool.turns.join(weight);
        let machine = Machine::new(Arc::clone(pool.code()), Arc::clone(&pool.stop));
        Self {
            pool,
            turn,
            machine,
        }
    }

    /// For a method that has nothing to do.
    pub fn nap(&mut self) {
        self.turn.aside(|| wait(self.pool, 4 * NAP));
    }

    /// Gives whether any of the edges is new to the whole search.
    pub fn cover(&self, edges: impl Iterator<Item = usize>) -> bool {
        let is_new = self.pool.cover(edges);
        if is_new {
            self.turn.reward();
        }
        is_new
    }

    /// Hands an input of another's to the engine. The method is rewarded if it takes a new edge.
    pub fn offer(&mut self, input: Vec<u8>) {
        let mut tally = Tally::new(self.pool.code());
        if self
            .run(&input, USUAL_FUEL, Method::Fuzzing, &mut tally)
            .ending
            == Ending::Returned
        {
            self.cover(tally.edges());
            self.pool.suggestions().push(input);
        }
    }

    /// The nearest return addresses at the end of the last run, as far as a look at the stack can tell.
    fn callers(&self) -> Vec<u64> {
        let (state, code) = (self.machine.state(), self.pool.code());
        let top = state.register(Register::STACK);
        let words = (0..LOOK_BACK)
            .filter_map(|index| state.memory.number::<8>(top.wrapping_add(8 * index)));
        let all = [state.register(Register::LINK)].into_iter().chain(words);
        all.filter(|word| code.follows_call(*word))
            .take(CALLERS)
            .collect()
    }

    pub fn run(
        &mut self,
        input: &[u8],
        fuel: u64,
        method: Method,
        observer: &mut impl Observer,
    ) -> Run {
        if self.turn.is_over() {
            self.turn.pass();
            if self.pool.is_resting() && method != Method::Seed {
                self.nap();
            }
        }
        let mut run = self
            .machine
            .run_with_breaks(input, fuel, observer, &mut || self.turn.pass());
        // Our binary stops at any write to the input, but libFuzzer objects only to a changed one.
        if let Ending::Crashed(fault) = run.ending
            && self.machine.wrote_input(&fault)
            && self.machine.restores_input(input, fuel)
        {
            run.ending = Ending::Exited;
        }
        if let Ending::Crashed(fault) = run.ending
            && self.pool.note(fault, self.callers())
        {
            let failing = self.machine.failing();
            tracing::info!(size = input.len(), ?method, ?failing, "{fault:x?}");
            let finding = Finding {
                input: input.to_vec(),
                fault,
                method,
            };
            self.pool.report(Find::Emulated(finding, failing));
        }
        run
    }
}
