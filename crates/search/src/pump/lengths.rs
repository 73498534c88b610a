//! Pads inputs to the lengths at which a size wraps around, and to the last below the limit. A test of the
//! length need not make anything grow, so no probe would lead there.

use crashproof_emulator::INPUT_LIMIT;

use crate::Method;
use crate::runner::Runner;

const LENGTHS: [usize; 5] = [1 << 8, 1 << 15, 1 << 16, 1 << 24, INPUT_LIMIT - 1];
/// A run that looks at much of its input is left to the ladder.
const FUEL: u64 = 50_000_000;

#[derive(Default)]
pub(crate) struct Lengths {
    /// The position in the corpus of the next input. It doubles.
    next: usize,
}

impl Lengths {
    /// Gives whether an input was due.
    pub fn try_next(&mut self, runner: &mut Runner) -> bool {
        let Some(mut input) = runner.pool.corpus().get(self.next).map(|it| it.to_vec()) else {
            return false;
        };
        self.next = (2 * self.next).max(1);
        for length in LENGTHS
            .into_iter()
            .filter(|it| *it > input.len())
            .collect::<Vec<_>>()
        {
            input.resize(length, input.last().copied().unwrap_or(0));
            runner.run(&input, FUEL, Method::Pumping, &mut ());
        }
        true
    }
}
