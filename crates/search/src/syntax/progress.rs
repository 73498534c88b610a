//! How near a run comes to each goal.
//!
//! A goal is an edge, a check that should fail, or a deeper stack. The distance to an edge is the
//! logarithm of the difference between its branch's operands, and that to a check is the logarithm of
//! the room that is left behind the access.

use std::collections::BTreeSet;
use std::sync::Arc;

use crashproof_binary::{Register, Service};
use crashproof_emulator::{Code, Observer, STACK, State};

/// The room in a variable is measured only so far.
const LOOK_AHEAD: u64 = 256;
/// The distance to a goal that has been reached, and the least of one that has not.
const REACHED: u8 = 0;
const NEXT_TO: u8 = 1;

pub(super) struct Progress {
    code: Arc<Code>,
    /// The least of all runs. The edges come first, then each instruction for the check that it may call.
    distances: Vec<u8>,
    /// For each instruction, whether the prover has left a check open there.
    is_open: Vec<bool>,
    /// Whether this run measures the room at the other checks too, which doubles its time.
    measures_all: bool,
    /// How often this run has taken each edge, and those that it has taken.
    pub counts: Vec<u32>,
    pub taken: Vec<usize>,
    /// The goals to which it has come nearer than any before.
    pub nearer: Vec<usize>,
    /// An edge, with the stack pointer at the last check before each time that it is taken.
    pub watched: Option<(usize, Vec<u64>)>,
    last_stack: u64,
    lowest_stack: u64,
}

/// Exact for small numbers, and with four steps for each doubling of the others.
fn logarithm(number: u64) -> u8 {
    let shift = (number | 7).ilog2() - 2;
    NEXT_TO + (4 * shift + (number >> shift) as u32) as u8
}

impl Progress {
    pub fn new(code: Arc<Code>) -> Self {
        let instructions = code.instructions().count();
        Self {
            distances: vec![u8::MAX; code.edges() + instructions + 1],
            is_open: vec![false; instructions],
            measures_all: false,
            counts: vec![0; code.edges()],
            taken: Vec::new(),
            nearer: Vec::new(),
            watched: None,
            last_stack: STACK.end,
            lowest_stack: STACK.end,
            code,
        }
    }

    pub fn aim(&mut self, open: &BTreeSet<u64>) {
        for pc in open {
            if let Some(is_open) = self.is_open.get_mut(self.code.index(*pc)) {
                *is_open = true;
            }
        }
    }

    pub fn is_open_check(&self, goal: usize) -> bool {
        let index = goal.checked_sub(self.counts.len());
        index.is_some_and(|it| self.is_open.get(it) == Some(&true))
    }

    pub fn is_reached(&self, goal: usize) -> bool {
        self.distances[goal] == REACHED
    }

    pub fn begin(&mut self, measures_all: bool) {
        self.taken.drain(..).for_each(|edge| self.counts[edge] = 0);
        self.nearer.clear();
        (self.measures_all, self.lowest_stack) = (measures_all, STACK.end);
    }

    /// Ends a run that has returned. Gives the edges that no such run has taken before.
    pub fn conclude(&mut self) -> Vec<usize> {
        self.approach(self.distances.len() - 1, u8::MAX - logarithm(self.stack()));
        let is_new =
            |edge: &usize| std::mem::replace(&mut self.distances[*edge], REACHED) != REACHED;
        self.taken.iter().copied().filter(is_new).collect()
    }

    /// The most bytes of stack that this run has used at a check.
    pub fn stack(&self) -> u64 {
        STACK.end - self.lowest_stack
    }

    /// The same for two runs that take the same edges.
    pub fn fingerprint(&self) -> u64 {
        self.taken
            .iter()
            .map(|edge| (*edge as u64 + 1).wrapping_pow(3))
            .fold(0, u64::wrapping_add)
    }

    pub fn takes(&self, edges: &[usize]) -> bool {
        edges.iter().all(|edge| self.counts[*edge] > 0)
    }

    #[inline(always)]
    fn approach(&mut self, goal: usize, distance: u8) {
        if distance < self.distances[goal] {
            self.distances[goal] = distance;
            self.nearer.push(goal);
        }
    }

    #[inline(never)]
    fn measure_room(&mut self, goal: usize, state: &State) {
        let [address, size, _] = state.arguments();
        let end = address.wrapping_add(size);
        let limit = match state.heap.nearest(address) {
            Some(block) => Some(block.range().end),
            None => state.memory.first_unaddressable(end, LOOK_AHEAD),
        };
        if let Some(room) = limit.and_then(|limit| limit.checked_sub(end)) {
            self.approach(goal, logarithm(room));
        }
    }
}

impl Observer for Progress {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }

    #[inline(always)]
    fn branch(&mut self, edge: usize, a: u64, b: u64) {
        if self.counts[edge] == 0 {
            self.taken.push(edge);
        }
        self.counts[edge] = self.counts[edge].saturating_add(1);
        if let Some((_, stacks)) = self.watched.as_mut().filter(|it| it.0 == edge) {
            stacks.push(self.last_stack);
        }
        if self.distances[edge ^ 1] > NEXT_TO {
            self.approach(
                edge ^ 1,
                logarithm((a.wrapping_sub(b) as i64).unsigned_abs()),
            );
        }
    }

    #[inline(always)]
    fn service(&mut self, service: Service, state: &State) {
        self.last_stack = state.register(Register::STACK);
        self.lowest_stack = self.lowest_stack.min(self.last_stack);
        let index = self.code.index(state.caller());
        if service == Service::Check
            && self
                .is_open
                .get(index)
                .is_some_and(|is_open| *is_open || self.measures_all)
            && self.distances[self.counts.len() + index] > NEXT_TO
        {
            self.measure_room(self.counts.len() + index, state);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_distance_grows_with_its_number_and_fits_a_byte() {
        let numbers = [0, 1, 7, 8, 10, 16, 1 << 32, 5 << 30, u64::MAX];
        assert_eq!(numbers.map(logarithm), [1, 2, 8, 9, 10, 13, 125, 126, 252]);
    }
}
