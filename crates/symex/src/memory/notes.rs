//! What a load can learn from the notes on its object.

use std::collections::BTreeSet;

use crashproof_binary::{Expr, RegisterSet, View};
use crashproof_logic::{
    Fact, Int, Note, Reshape, Saying, Slot, Source, Step, Term, image_number, in_note, noted_value,
    value_at,
};

use super::locate;
use crate::bits;
use crate::state::{Heuristic, Path, Split};

/// A note of at most so many bytes holds one value.
const WIDEST_VALUE: i128 = 16;

/// The contents and the origin, if the note names an array.
pub fn as_array(note: &Note) -> Option<(&Term, &Term)> {
    let is_value =
        (note.from.gap(&note.until)).is_some_and(|size| size.is_positive() && size <= WIDEST_VALUE);
    match &note.says {
        Saying::Contents(contents, origin) if !is_value => Some((contents, origin)),
        _ => None,
    }
}

/// A constant table with at most so many rows gets a case for each run of equal entries.
const SMALL_TABLE: u32 = 16;
/// The same for a table of places to jump to.
const LARGEST_JUMP_TABLE: u32 = 1024;
/// And for one of pointers to constants, where those stay apart.
const LARGEST_TABLE_OF_LITERALS: u32 = 160;
/// A table of an automaton has at most so many rows, and so many distinct entries.
pub const MOST_TRANSITIONS: u32 = 512;
const MOST_STATES: usize = 128;
/// The kernel reads every row of a table to bound its entries.
const LARGEST_TABLE: u32 = 1 << 16;

/// A load, with its object found.
pub struct Read {
    pub slot: Slot,
    pub address: Term,
    pub signed: bool,
    pub size: u8,
}

impl Read {
    pub fn view(&self) -> View {
        View {
            signed: self.signed,
            bits: 8 * u32::from(self.size),
        }
    }

    pub fn last(&self) -> Term {
        &self.address + i128::from(self.size)
    }
}

pub fn load_noted(path: &mut Path, read: &Read, index: usize) -> bool {
    let says = &path.object(read.slot).notes[index].says;
    let Some(number) = noted_value(path.context.program, says, &read.address, read.size) else {
        return false;
    };
    let mut hints = Vec::new();
    if read.size < 8 {
        bits::wrapped(path, read.view(), &number, &mut hints);
    }
    path.attempt(Step::LoadFrom(read.slot, Source::Noted(index), hints))
        .is_ok()
}

/// The same from a fill or from the program's image.
pub fn uniform_note(
    path: &mut Path,
    read: &mut Read,
    expr: Option<&Expr>,
) -> Result<Option<usize>, Split> {
    let object = path.object(read.slot);
    let uniform = |note: &Note| matches!(note.says, Saying::Image(_) | Saying::Filled(_));
    if !object.notes.iter().any(uniform) {
        return Ok(None);
    }
    let extent = locate::extent(path, object, &read.address, &read.last());
    let Some(index) = (object.notes.iter()).position(|n| uniform(n) && extent.lies_in(n)) else {
        return Ok(None);
    };
    let Saying::Image(origin) = object.notes[index].says.clone() else {
        return Ok(Some(index));
    };
    if let Some(expr) = expr {
        RegisterSet::read_by(expr)
            .iter()
            .for_each(|r| bits::pin(path, r));
        read.address = locate::address_of(path, expr);
    }
    if origin.gap(&read.address).is_some() {
        return Ok(Some(index));
    }
    table(path, read, index, &origin)
}

/// The narrowest note that holds all the bytes, by its spelling.
pub fn covering(path: &Path, read: &Read) -> Option<usize> {
    let last = read.last();
    let notes = path.object(read.slot).notes.iter().enumerate();
    notes
        .filter(|(_, n)| n.from.at_most(&read.address) && last.at_most(&n.until))
        .filter(|(_, n)| {
            !matches!(n.says, Saying::Addressable | Saying::Nonzero) && as_array(n).is_none()
        })
        .min_by_key(|(_, n)| n.from.gap(&n.until))
        .map(|(index, _)| index)
}

/// For a load from the middle of a wider value, a note of that value's high part.
pub fn shift_to(path: &mut Path, read: &Read, index: usize) -> Option<usize> {
    let Saying::Contents(number, origin) = path.object(read.slot).notes[index].says.clone() else {
        return None;
    };
    let skipped = origin.gap(&read.address)?.to_u32()?;
    if !path.uses(Heuristic::HighParts)
        || number.as_constant().is_some()
        || !(1..8).contains(&skipped)
    {
        return None;
    }
    let high = bits::quotient(path, &number, &Int::pow2(8 * skipped));
    path.reshape(Reshape::HighPart(index, skipped, high), read.slot)
        .then_some(0)
}

/// For a load of several narrower values, a note of them all.
pub fn concatenate(path: &mut Path, read: &Read) -> Option<usize> {
    let value_from = |path: &Path, address: &Term| {
        let object = path.object(read.slot);
        let values = (0..object.notes.len()).filter_map(|i| Some((i, value_at(object, i)?)));
        let here = values.filter(|(_, (note, ..))| note.from == *address);
        here.map(|(index, (_, x, size))| (index, x.clone(), size))
            .max_by_key(|value| value.2)
    };
    let mut covered = 0;
    while covered < u32::from(read.size) {
        covered += value_from(path, &(&read.address + i128::from(covered)))?.2;
    }
    loop {
        let (lower, x, size) = value_from(path, &read.address)?;
        if size >= u32::from(read.size) {
            return Some(lower);
        }
        let span = Int::pow2(8 * size);
        let multiple = bits::quotient(path, &x, &span);
        let digits = x - &multiple * &span;
        let (upper, ..) = value_from(path, &(&read.address + i128::from(size)))?;
        // The respelled value comes first, and the notes before its old place move up.
        let joined = Reshape::Concatenate(0, upper + usize::from(upper < lower));
        let rewrapped = path.reshape(Reshape::Rewrap(lower, digits, multiple), read.slot);
        if !rewrapped || !path.reshape(joined, read.slot) {
            return None;
        }
    }
}

/// The entries of a constant table that a varying place may be.
struct Rows {
    first: Int,
    stride: Int,
    count: u32,
    /// Which of them it is, from 0.
    row: Term,
}

impl Rows {
    fn at(path: &Path, place: &Term) -> Option<Self> {
        let stride = place.gcd();
        let unit = (place.with_offset(0).divide(&stride)).expect("the factors' gcd divides them");
        let range = path.range(&unit);
        let (low, high) = range.both()?;
        Some(Self {
            count: (high - low + 1).to_u32().filter(|n| *n <= LARGEST_TABLE)?,
            first: place.offset() + low * &stride,
            row: unit - low,
            stride,
        })
    }

    /// Bounds the entry, by the note of the image at a position.
    fn rule(self, read: &Read, index: usize) -> Reshape {
        Reshape::Table {
            index,
            signed: read.signed,
            size: read.size,
            row: self.row,
            first: self.first,
            stride: self.stride,
            count: self.count,
        }
    }
}

/// An entry of a constant table: a case for each row of a small one, and else its bounds.
fn table(
    path: &mut Path,
    read: &Read,
    index: usize,
    origin: &Term,
) -> Result<Option<usize>, Split> {
    let Some(rows) = Rows::at(path, &(&read.address - origin)) else {
        return Ok(None);
    };
    let count = rows.count;
    let entry = |row: u32| {
        let address = &rows.first + &rows.stride * i128::from(row);
        image_number(path.context.program, &address, read.size)
    };
    let is_code = |row| (entry(row).to_u64()).is_some_and(|at| path.context.program.is_code(at));
    let names_literals = path.context.precision.literals
        && count <= LARGEST_TABLE_OF_LITERALS
        && (0..count).any(|row| path.is_literal(&entry(row)));
    let drives_automaton = path.context.precision.automata
        && count <= MOST_TRANSITIONS
        && BTreeSet::from_iter((0..count).map(entry)).len() <= MOST_STATES;
    if names_literals
        || drives_automaton
        || count <= SMALL_TABLE && path.uses(Heuristic::TableCases)
        || count <= LARGEST_JUMP_TABLE && (0..count).any(is_code)
    {
        let changes = (1..count).filter(|row| entry(*row) != entry(row - 1));
        if let Some(middle) = changes.min_by_key(|row| row.abs_diff(count / 2)) {
            return Err(Split(Fact::Ge(-&rows.row + i128::from(middle - 1))));
        }
    }
    let first_zero = (0..count).find(|row| entry(*row).is_zero());
    if path.uses(Heuristic::Sentinels) && count > 1 && first_zero == Some(count - 1) {
        return Err(Split(Fact::Ge(-&rows.row + i128::from(count - 2))));
    }
    let rule = rows.rule(read, index);
    Ok((path.uses(Heuristic::TableBounds) && path.reshape(rule, read.slot)).then_some(0))
}

/// Gives a read from the program's image a note, which comes first: of its value, or else of one
/// between the least and the greatest entry that it may be.
pub fn note_entry(path: &mut Path, read: &Read) -> Option<()> {
    let holds_it = |note: &Note| {
        let inside = in_note(note, &read.address, &read.last());
        matches!(note.says, Saying::Image(_)) && inside.iter().all(|fact| path.holds(fact))
    };
    let notes = &path.object(read.slot).notes;
    let index = notes.iter().position(holds_it)?;
    let Saying::Image(origin) = &notes[index].says else {
        return None;
    };
    let rule = match &read.address - origin {
        place if place.as_constant().is_some() => {
            Reshape::Recall(index, read.address.clone(), read.size)
        }
        place => Rows::at(path, &place)?.rule(read, index),
    };
    path.reshape(rule, read.slot).then_some(())
}
