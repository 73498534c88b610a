//! Puts into an input what the program has compared a part of it with: a number, or one of its own strings.

use std::collections::BTreeSet;
use std::ops::Range;

use crashproof_emulator::{Instruction, Observer, Op, State};

use super::explorer::Explorer;
use super::progress::Progress;
use super::text::{replaced, runs};
use crate::Method;
use crate::chances::Chances;
use crate::pool::LONGEST_FUZZED;
use crate::runner::USUAL_FUEL;

const LONGEST_STRING: u64 = 32;
/// The last comparisons of a run are the likeliest to have ended it.
const MOST_COMPARISONS: usize = 40;
/// Of one value in the input, the last ones.
const MOST_PLACES: usize = 4;
const FIRST_CHANCES: u32 = 4;

struct Comparisons<'p> {
    progress: &'p Progress,
    constants: Vec<Range<u64>>,
    /// The address and the value of the last byte that was read from those.
    last_read: Option<(u64, u8)>,
    /// The edges that no run has taken, with the operands of their branches.
    numbers: Vec<(usize, [u64; 2])>,
    /// A constant's address, and any byte that was found to differ from it.
    strings: Vec<(u64, Option<u8>)>,
}

impl Observer for Comparisons<'_> {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }

    #[inline(always)]
    fn instruction(&mut self, _: u64, instruction: &Instruction, state: &State) {
        let address = state.address(instruction);
        if matches!(instruction.op, Op::Lb | Op::Lbu)
            && self.constants.iter().any(|it| it.contains(&address))
        {
            if self
                .last_read
                .is_none_or(|(last, _)| last + 1 != address && last != address)
            {
                self.strings.push((address, None));
            }
            self.last_read = state
                .memory
                .number::<1>(address)
                .map(|byte| (address, byte as u8));
        }
    }

    fn branch(&mut self, edge: usize, a: u64, b: u64) {
        if a != b && !self.progress.is_reached(edge ^ 1) {
            self.numbers.push((edge ^ 1, [a, b]));
        }
        if let Some((address, byte)) = self.last_read.filter(|_| a != b) {
            let other = [[a, b], [b, a]].into_iter().find(|it| it[0] as u8 == byte);
            self.strings
                .extend(other.map(|it| (address, Some(it[1] as u8))));
        }
    }
}

fn latest<T: Ord + Copy>(all: &[T]) -> impl Iterator<Item = T> {
    let mut seen = BTreeSet::new();
    all.iter().rev().copied().filter(move |it| seen.insert(*it))
}

fn places<'i>(input: &'i [u8], part: &[u8]) -> impl Iterator<Item = Range<usize>> + use<'i> {
    let (windows, part) = (input.windows(part.len()).enumerate().rev(), part.to_vec());
    let found = windows.filter(move |(_, it)| *it == part);
    found.map(|(at, it)| at..at + it.len()).take(MOST_PLACES)
}

/// The inputs in which `new` or a neighbour stands for `old`, as an integer, in decimal or as the length.
fn with_number(input: &[u8], old: u64, new: u64) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for new in [new, new.wrapping_add(1), new.wrapping_sub(1)] {
        let fits = |width: &usize| {
            [old, new]
                .iter()
                .all(|n| n.unbounded_shr(8 * *width as u32) == 0 || !n >> (8 * width - 1) == 0)
        };
        for width in [1, 2, 4, 8].into_iter().filter(fits).take(2) {
            let [mut from, mut to] = [old, new].map(|it| it.to_le_bytes()[..width].to_vec());
            for _ in 0..width.min(2) {
                all.extend(places(input, &from).map(|place| replaced(input, place, &to)));
                from.reverse();
                to.reverse();
            }
        }
        let [from, to] = [old, new].map(|it| (it as i64).unsigned_abs());
        let has_value =
            |run: &Range<usize>| String::from_utf8_lossy(&input[run.clone()]).parse() == Ok(from);
        let numerals = runs(input, u8::is_ascii_digit)
            .into_iter()
            .rev()
            .filter(has_value);
        all.extend(
            numerals
                .take(MOST_PLACES)
                .map(|run| replaced(input, run, to.to_string().as_bytes())),
        );
        if old == input.len() as u64 && new <= LONGEST_FUZZED as u64 {
            all.push(
                input
                    .iter()
                    .chain(std::iter::repeat(&0))
                    .take(new as usize)
                    .copied()
                    .collect(),
            );
        }
    }
    all
}

/// The inputs in which a string stands for a word that begins with `found`, or before it, or at the end.
/// If the input has no such byte, its word may be empty, so the string goes to each of the last places.
fn with_string(input: &[u8], found: Option<u8>, string: &[u8]) -> Vec<Vec<u8>> {
    let Some(found) = found.filter(|it| input.contains(it)) else {
        let last = (0..=input.len()).rev().take(MOST_PLACES);
        return last.map(|at| replaced(input, at..at, string)).collect();
    };
    let word_at = |at: usize| {
        at..at
            + input[at..]
                .iter()
                .take_while(|it| it.is_ascii_alphanumeric())
                .count()
                .max(1)
    };
    let both = places(input, &[found]).flat_map(|it| [word_at(it.start), it.start..it.start]);
    let end = input.len()..input.len();
    let mutants = both
        .chain([end])
        .map(|place| replaced(input, place, string));
    // A harness may pass the same bytes twice, and the word may be needed the first time.
    let again = places(input, &[found])
        .take(1)
        .map(|it| [input, &replaced(input, word_at(it.start), string)].concat());
    mutants.chain(again).collect()
}

/// For each edge, how often there has been a chance at it.
pub(super) struct Substitutions(Chances<usize>);

impl Substitutions {
    pub fn new() -> Self {
        Self(Chances::new(FIRST_CHANCES))
    }

    pub fn try_all(&mut self, explorer: &mut Explorer, input: &[u8]) {
        let regions = explorer.runner.pool.code().program.regions().iter();
        let mut seen = Comparisons {
            progress: &explorer.progress,
            constants: regions
                .filter(|it| !it.writable)
                .map(|it| it.start..it.stop)
                .collect(),
            last_read: None,
            numbers: Vec::new(),
            strings: Vec::new(),
        };
        explorer
            .runner
            .run(input, USUAL_FUEL, Method::Fuzzing, &mut seen);
        let memory = &explorer.runner.machine.state().memory;
        let text_at = |(address, found): (u64, Option<u8>)| {
            let text = memory
                .read(address, LONGEST_STRING)?
                .split(|byte| *byte == 0)
                .next()?;
            let is_text = text
                .iter()
                .all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace());
            (is_text && (2..LONGEST_STRING as usize).contains(&text.len()))
                .then(|| (found, text.to_vec()))
        };
        let mut located = BTreeSet::new();
        let strings = latest(&seen.strings)
            .filter(|(address, found)| located.insert(*address) || found.is_some());
        let strings = Vec::from_iter(strings.filter_map(text_at).take(MOST_COMPARISONS));
        let numbers = Vec::from_iter(
            latest(&seen.numbers)
                .filter(|(edge, _)| self.0.is_due(*edge))
                .take(MOST_COMPARISONS),
        );
        let strings = strings
            .into_iter()
            .flat_map(|(found, text)| with_string(input, found, &text));
        let numbers = numbers
            .into_iter()
            .flat_map(|(_, [a, b])| [with_number(input, a, b), with_number(input, b, a)]);
        let mut tried = BTreeSet::new();
        explorer.run_all(
            strings
                .chain(numbers.flatten())
                .filter(|it| tried.insert(it.clone())),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_found_in_each_spelling() {
        let mutants = with_number(b"\x01\x02 x=258;", 258, 1000);
        for wanted in [
            &b"\x03\xe8 x=258;"[..],
            b"\x01\x02 x=1000;",
            b"\x01\x02 x=999;",
        ] {
            assert!(mutants.iter().any(|it| it == wanted), "{wanted:?}");
        }
        assert!(with_number(b"ab", 2, 4).contains(&b"ab\0\0".to_vec()));
    }

    #[test]
    fn a_string_takes_the_place_of_a_word() {
        assert_eq!(
            with_string(b"<ab c", Some(b'a'), b"KEY"),
            [&b"<KEY c"[..], b"<KEYab c", b"<ab cKEY", b"<ab c<KEY c"]
        );
    }
}
