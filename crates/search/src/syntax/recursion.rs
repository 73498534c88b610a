//! Finds the ways to repeat a witness's syntax that deepen the stack, and takes them until it is full:
//! nested brackets, repeated units, and chains of pieces that each name the next.

use std::ops::Range;

use crashproof_binary::STACK_SIZE;
use crashproof_emulator::INPUT_LIMIT;

use super::explorer::Explorer;
use super::text::{brackets, closers, words};
use super::witness::{Unit, Witness};
use crate::chances::Chances;
use crate::shape::Shape;
use crate::{MOST_FUEL, Method};

/// A piece is repeated so often at first, and then twice as often.
const FEW: usize = 16;
const SMALLEST_FRAME: u64 = 16;
/// A twin's frames may be so many times as large as the program's.
const TWIN_MARGIN: u64 = 4;
const MOST_PIECES: usize = 6;
/// A longer word is a keyword, since a witness's names are as short as they can be.
const LONGEST_NAME: usize = 2;
const MOST_NAMES: usize = 3;
/// A recursion gets so many long runs, and then ever fewer.
const FIRST_CHANCES: u32 = 6;

fn chains(text: &[u8], piece: Range<usize>) -> Vec<Shape> {
    let is_name = |it: &Range<usize>| {
        it.len() <= LONGEST_NAME && piece.start <= it.start && it.end <= piece.end
    };
    let names = Vec::from_iter(words(text).into_iter().filter(is_name).take(MOST_NAMES));
    let pairs = names.iter().flat_map(|own| {
        names
            .iter()
            .filter(move |it| *it != own)
            .map(move |next| [own, next])
    });
    let both_ways = pairs.flat_map(|names| {
        [false, true].map(|descends| Shape::chain(text, piece.clone(), names, descends))
    });
    both_ways.collect()
}

fn shapes(witness: &Witness, unit: Option<&Unit>) -> Vec<Shape> {
    let text = [&witness.bytes[..], &closers(&witness.bytes)].concat();
    let (pairs, mut shapes) = (brackets(&text).0, Vec::new());
    for &[open, close] in pairs.iter().rev().take(MOST_PIECES) {
        shapes.push(Shape::of(&text, open..open + 1, close..close + 1));
        // All that stands between two levels, as a key does.
        let inner = pairs.iter().rfind(|it| open < it[0] && it[1] < close);
        shapes.extend(inner.map(|it| Shape::of(&text, open..it[0], it[1] + 1..close + 1)));
        shapes.extend(chains(&text, open..close + 1));
    }
    if let Some(Unit { place, .. }) = unit {
        shapes.push(Shape::of(
            &witness.bytes,
            place.clone(),
            place.end..place.end,
        ));
        shapes.extend(chains(&witness.bytes, place.clone()));
    }
    let lines = text.split_inclusive(|byte| matches!(byte, b'\n' | b';'));
    let lines = lines.scan(0, |end, line| {
        Some(std::mem::replace(end, *end + line.len())..*end)
    });
    shapes.extend(lines.take(MOST_PIECES).flat_map(|line| chains(&text, line)));
    shapes
}

/// For the stack that one repetition takes, which tells recursions apart, how often it has been seen.
pub(super) struct Recursions(Chances<u64>);

impl Recursions {
    pub fn new() -> Self {
        Self(Chances::new(FIRST_CHANCES))
    }

    pub fn survey(&mut self, explorer: &mut Explorer, witness: &Witness, unit: Option<&Unit>) {
        let end = explorer.stage_end();
        for shape in shapes(witness, unit) {
            let mut sample = |count| {
                let start = explorer.spent;
                let has_returned = start < end && explorer.run(&shape.repeated(count));
                has_returned.then(|| (explorer.progress.stack(), explorer.spent - start))
            };
            if let Some((first, _)) = sample(FEW).filter(|(stack, _)| *stack > witness.stack)
                && let Some((second, cost)) = sample(2 * FEW)
                && let frame @ SMALLEST_FRAME.. = second.saturating_sub(first) / FEW as u64
                && self.0.is_due(frame)
            {
                tracing::debug!(frame, "deepens: {}", shape.repeated(2).escape_ascii());
                let stack = match explorer.runner.pool.is_native {
                    true => TWIN_MARGIN * STACK_SIZE,
                    false => STACK_SIZE + STACK_SIZE / 8,
                };
                let count = (stack / frame).min(shape.count_for(INPUT_LIMIT) as u64);
                let fuel = MOST_FUEL.min(cost * count / FEW as u64);
                explorer.runner.run(
                    &shape.repeated(count as usize),
                    fuel,
                    Method::Pumping,
                    &mut (),
                );
            }
        }
    }
}
