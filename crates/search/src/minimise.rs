//! Shortens a crashing input for as long as it causes the same fault.

use std::ops::Range;
use std::time::Instant;

use crashproof_binary::Service;
use crashproof_emulator::{Block, Ending, Machine, Observer, State};

use crate::MOST_FUEL;
use crate::repeats::repeats;

/// Only so many repetitions are looked at, and only so many cuts of each length are tried.
const MOST_REPEATS: usize = 4;
const MOST_CUTS: usize = 1024;

/// How much of the input a run has looked at.
#[derive(Default)]
struct Reach {
    input: Range<u64>,
    size: u64,
}

impl Observer for Reach {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }

    fn start(&mut self, input: Block, _: &State) {
        self.input = input.range();
    }

    fn service(&mut self, service: Service, state: &State) {
        let (address, size) = match (service, state.arguments()) {
            (Service::Check, [address, size, _])
            | (Service::Copy | Service::Move, [_, address, size]) => (address, size),
            _ => return,
        };
        if self.input.contains(&address) {
            self.size = self
                .size
                .max((address - self.input.start).saturating_add(size));
        }
    }
}

struct Shrinking<'r> {
    input: Vec<u8>,
    /// Whether an input still causes the fault.
    remains: &'r mut dyn FnMut(&[u8]) -> bool,
    deadline: Instant,
}

impl Shrinking<'_> {
    /// Cuts these bytes out, if the fault remains.
    fn cut(&mut self, cut: Range<usize>) -> bool {
        if cut.is_empty() || Instant::now() >= self.deadline {
            return false;
        }
        let shorter = [&self.input[..cut.start], &self.input[cut.end..]].concat();
        let remains = (self.remains)(&shorter);
        if remains {
            self.input = shorter;
        }
        remains
    }

    /// Finds by bisection how few copies each repetition needs.
    fn shorten_repeats(&mut self) {
        let found: Vec<_> = repeats(&self.input).take(MOST_REPEATS).collect();
        for repeat in found.into_iter().rev() {
            let mut cut =
                |copies: usize| self.cut(repeat.start..repeat.start + copies * repeat.period);
            // If one copy cannot go, the count is exact.
            let mut spare = if cut(1) { repeat.count - 1 } else { 0 };
            while spare > 0 {
                let half = spare.div_ceil(2);
                spare = if cut(half) { spare - half } else { half - 1 };
            }
        }
    }

    /// Cuts ever shorter stretches from all but the repetitions.
    fn shorten_rest(&mut self) {
        let found: Vec<_> = repeats(&self.input).take(MOST_REPEATS).collect();
        let starts = [0]
            .into_iter()
            .chain(found.iter().map(|repeat| repeat.range().end));
        let ends = found
            .iter()
            .map(|repeat| repeat.start)
            .chain([self.input.len()]);
        let stretches: Vec<_> = starts.zip(ends).collect();
        for (start, mut end) in stretches.into_iter().rev() {
            let mut length = end - start;
            while length > 0 {
                let mut at = start;
                for _ in 0..MOST_CUTS {
                    if at + length > end {
                        break;
                    } else if self.cut(at..at + length) {
                        end -= length;
                    } else {
                        // Short records may start anywhere.
                        at += if length <= 8 { 1 } else { length };
                    }
                }
                length = if length <= 8 { length - 1 } else { length / 2 };
            }
        }
    }
}

/// Gives the shortest input that it has found by the deadline.
pub fn minimise(machine: &mut Machine, input: &[u8], deadline: Instant) -> Vec<u8> {
    let mut reach = Reach::default();
    let run = machine.run(input, MOST_FUEL, &mut reach);
    let Ending::Crashed(fault) = run.ending else {
        return input.to_vec();
    };
    let fuel = 2 * run.instructions + 1_000_000;
    let mut remains = |shorter: &[u8]| {
        matches!(machine.run(shorter, fuel, &mut ()).ending,
            Ending::Crashed(again) if again.identity() == fault.identity())
    };
    shrink(input, reach.size as usize, &mut remains, deadline)
}

/// The same for any test of the fault. The run has looked at no more than `reach` bytes.
pub(crate) fn shrink(
    input: &[u8],
    reach: usize,
    remains: &mut dyn FnMut(&[u8]) -> bool,
    deadline: Instant,
) -> Vec<u8> {
    let mut shrinking = Shrinking {
        input: input.to_vec(),
        remains,
        deadline,
    };
    shrinking.cut(input.len().min(reach)..input.len());
    loop {
        let size = shrinking.input.len();
        shrinking.shorten_repeats();
        shrinking.shorten_rest();
        if shrinking.input.len() == size {
            return shrinking.input;
        }
    }
}
