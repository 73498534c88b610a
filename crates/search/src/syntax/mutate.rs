//! Random inputs, made of what has been learnt.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use super::numbers::{change_integer, with_other_numerals};
use super::text::{are_alike, closers, runs, words};
use super::witness::{Unit, Witness};
use crate::pool::LONGEST_FUZZED;

/// So many first witnesses are extended by every byte, and then one in so many.
const THOROUGH: usize = 32;
/// The others are extended by the punctuation that witnesses have, and by so many of their commonest other bytes.
const MOST_LETTERS: usize = 16;
/// A choice is the best of so many.
const TOURNAMENT: usize = 6;

/// What a witness counts for whose branches have all gone both ways.
const LEAST_WORTH: u64 = 16;

pub(super) struct Material {
    pub witnesses: Vec<Witness>,
    pub units: Vec<Unit>,
    /// The witnesses in which a number is written.
    numeric: Vec<usize>,
    words: Vec<Vec<u8>>,
    /// For each byte, how many witnesses have it.
    uses: [u32; 256],
}

fn piece(length: usize, random: &mut Rng) -> Range<usize> {
    let (start, longest) = (random.usize(..=length), 1 << random.u8(..5));
    start..length.min(start + random.usize(1..=longest))
}

/// Often the end, where the parser has stopped.
fn place(length: usize, random: &mut Rng) -> usize {
    match random.u8(..8) {
        0..3 => length,
        3 => length.saturating_sub(1),
        _ => random.usize(..=length),
    }
}

impl Material {
    pub fn new(words: Vec<Vec<u8>>) -> Self {
        Self {
            witnesses: Vec::new(),
            units: Vec::new(),
            numeric: Vec::new(),
            words,
            uses: [0; 256],
        }
    }

    pub fn add(&mut self, witness: Witness, unit: Option<Unit>) {
        BTreeSet::from_iter(&witness.bytes)
            .into_iter()
            .for_each(|byte| self.uses[usize::from(*byte)] += 1);
        let has_numeral = words(&witness.bytes)
            .into_iter()
            .any(|it| witness.bytes[it.start].is_ascii_digit());
        self.numeric
            .extend(has_numeral.then_some(self.witnesses.len()));
        self.witnesses.push(witness);
        let unit = unit.filter(|new| self.units.iter().all(|old| old.bytes != new.bytes));
        self.units.extend(unit);
    }

    /// The bytes by which the next witness is extended.
    pub fn alphabet(&self) -> Vec<u8> {
        let mut all = Vec::from_iter(0..=u8::MAX);
        let count = self.witnesses.len();
        if count >= THOROUGH && !count.is_multiple_of(THOROUGH) {
            all.retain(|byte| self.uses[usize::from(*byte)] > 0);
            all.sort_by_key(|byte| {
                (
                    !byte.is_ascii_punctuation(),
                    std::cmp::Reverse(self.uses[usize::from(*byte)]),
                )
            });
            let letters = all
                .iter()
                .position(|byte| !byte.is_ascii_punctuation())
                .unwrap_or(0);
            all.truncate(letters + MOST_LETTERS);
        }
        all
    }

    fn some(&self, random: &mut Rng) -> impl Iterator<Item = usize> {
        let count = self.witnesses.len();
        (0..TOURNAMENT.min(count)).map(move |_| random.usize(..count))
    }

    /// One that has had little time, for what it is worth and how far it gets in the program.
    pub fn parent(&self, random: &mut Rng) -> Option<usize> {
        let weight = |it: &Witness| u128::from(LEAST_WORTH + it.worth) * (it.breadth as u128 + 1);
        let cost = |it: &Witness| (u128::from(it.spent) << 48) / weight(it);
        let rounds = (0..1 << random.u8(..4)).flat_map(|_| Vec::from_iter(self.some(random)));
        rounds.min_by_key(|index| cost(&self.witnesses[*index]))
    }

    /// The one that gains most by the units that it has not had, with the first of those.
    pub fn next_stock(&mut self) -> Option<(usize, usize)> {
        let count = self.units.len();
        let due = self
            .witnesses
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| it.worth > 0 && it.grafted < count);
        let (index, stock) =
            due.max_by_key(|(_, it)| it.worth * (count - it.grafted).isqrt() as u64)?;
        Some((index, std::mem::replace(&mut stock.grafted, count)))
    }

    /// Mostly one that is like the input.
    fn unit_for(&self, input: &[u8], random: &mut Rng) -> Option<&Unit> {
        let some = (0..TOURNAMENT).filter_map(|_| random.choice(&self.units));
        some.max_by_key(|unit| are_alike(&unit.host, input))
    }

    /// One that is like an input.
    pub fn nesting_unit(&self, input: &[u8], random: &mut Rng) -> Option<&Unit> {
        let all = self
            .units
            .iter()
            .filter(|it| it.nest.is_some() && are_alike(&it.host, input));
        random.choice(Vec::from_iter(all))
    }

    /// A unit, mostly one that nests, and a witness like it, often one that gets far in the program.
    pub fn couple(&self, random: &mut Rng) -> Option<(&Witness, &Unit)> {
        let nesting = Vec::from_iter(self.units.iter().filter(|it| it.nest.is_some()));
        let unit = random
            .choice(nesting)
            .filter(|_| random.bool())
            .or_else(|| random.choice(&self.units))?;
        let rounds = (0..1 << random.u8(..3)).flat_map(|_| Vec::from_iter(self.some(random)));
        let some = rounds.map(|index| &self.witnesses[index]);
        Some((
            some.max_by_key(|it| (are_alike(&it.bytes, &unit.host), it.breadth))?,
            unit,
        ))
    }

    /// Mostly a witness like the input, and half the time one that begins as that does.
    fn partner(&self, input: &[u8], random: &mut Rng) -> &[u8] {
        let common = |other: &[u8]| other.iter().zip(input).take_while(|(a, b)| a == b).count();
        let is_near = random.bool();
        let others = self
            .some(random)
            .map(|index| &self.witnesses[index].bytes[..]);
        let best =
            others.max_by_key(|it| (are_alike(it, input), if is_near { common(it) } else { 0 }));
        best.unwrap_or_default()
    }

    /// Goes on as another witness does, mostly from where that has the same bytes before.
    fn cross(&self, input: &mut Vec<u8>, random: &mut Rng) {
        let other = self.partner(input, random);
        input.truncate(place(input.len(), random));
        let context = &input[input.len().saturating_sub(random.usize(..=2))..];
        let cuts = Vec::from_iter((0..other.len()).filter(|at| other[..*at].ends_with(context)));
        let cut = random
            .choice(cuts)
            .unwrap_or_else(|| random.usize(..=other.len()));
        input.extend(&other[cut..]);
    }

    fn filling(&self, input: &[u8], random: &mut Rng) -> Vec<u8> {
        let other = self.partner(input, random);
        match random.u8(..8) {
            0..3 if let Some(unit) = self.unit_for(input, random) => unit.bytes.clone(),
            3 if let Some(word) = random.choice(&self.words) => word.clone(),
            4 => vec![random.u8(..)],
            5 => input[piece(input.len(), random)].to_vec(),
            _ => other[piece(other.len(), random)].to_vec(),
        }
    }

    fn mutate(&self, input: &mut Vec<u8>, random: &mut Rng) {
        let (at, part) = (place(input.len(), random), piece(input.len(), random));
        let (old, new) = match random.u8(..20) {
            0..5 => return self.cross(input, random),
            5..7 if input.iter().any(u8::is_ascii_digit) => {
                (0..input.len(), with_other_numerals(input, random))
            }
            7..9 => return change_integer(input, random),
            9 => (part, Vec::new()),
            10 => {
                let most = 2 << random.u8(..7);
                (part.clone(), input[part].repeat(random.usize(2..=most)))
            }
            11 => (
                at..input.len(),
                closers(&input[..at])
                    .into_iter()
                    .take(random.usize(1..4))
                    .collect(),
            ),
            12 if let Some(word) = random.choice(words(input)) => {
                (word, self.filling(input, random))
            }
            13 => (part, self.filling(input, random)),
            14 => {
                let new = self.filling(input, random);
                (part.start..input.len().min(part.start + new.len()), new)
            }
            _ => (at..at, self.filling(input, random)),
        };
        input.splice(old, new);
    }

    /// One witness up to a numeral, and mostly another from a numeral on, so that it has several.
    pub fn with_numerals(&self, random: &mut Rng) -> Option<Vec<u8>> {
        let mut halves = || {
            let bytes = &self.witnesses[*random.choice(&self.numeric)?].bytes;
            Some(bytes.split_at(random.choice(runs(bytes, u8::is_ascii_digit))?.end))
        };
        let ((head, own), (_, tail)) = halves().zip(halves())?;
        Some([head, if random.u8(..4) == 0 { own } else { tail }].concat())
    }

    pub fn mutant(&self, parent: &[u8], random: &mut Rng) -> Vec<u8> {
        let mut input = parent.to_vec();
        for _ in 0..random.choice([1, 1, 1, 2, 2, 3]).unwrap_or(1) {
            self.mutate(&mut input, random);
            input.truncate(LONGEST_FUZZED);
        }
        input
    }
}
