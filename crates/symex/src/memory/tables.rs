//! What a load can learn from a constant table.

use std::collections::BTreeSet;

use crashproof_binary::{Expr, RegisterSet};
use crashproof_logic::{Fact, Int, Note, Reshape, Saying, Term, image_number, in_note};

use super::locate;
use super::notes::{Read, covering};
use crate::bits;
use crate::state::{Heuristic, Path, Split};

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
/// An awaited byte gets a case for each of at most so many pieces of a table.
const MOST_PIECES: usize = 16;
/// The kinds of a table's entries may take turns, as the low bits of a tag do.
const PERIODS: [usize; 4] = [1, 2, 4, 8];

/// The position of a note that gives the loaded value from a fill or from the program's image.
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
    // The cases of a small table make its index a constant, whose comparisons give no thresholds.
    let Note { from, until, .. } = object.notes[index].clone();
    if (from.gap(&until)).is_some_and(|size| size <= i128::from(SMALL_TABLE * u32::from(read.size)))
    {
        path.note_guard(&read.last(), &until);
    }
    if let Some(expr) = expr {
        RegisterSet::read_by(expr)
            .iter()
            .for_each(|r| bits::pin(path, r));
        read.address = locate::address_of(path, expr);
        while (is_awaited(path, &read.address) || is_packed(path, read))
            && let Some(piece) = settle_piece(path, read, &origin)?
        {
            read.address = locate::address_of(path, expr);
            if let Piece::One(rows) = piece {
                return Ok(path.reshape(rows.rule(read, index), read.slot).then_some(0));
            }
        }
    }
    if origin.gap(&read.address).is_some() {
        return Ok(Some(index));
    }
    table(path, read, index, &origin)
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

    fn entry(&self, path: &Path, read: &Read, row: u32) -> Int {
        let address = &self.first + &self.stride * i128::from(row);
        image_number(path.context.program, &address, read.size)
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

/// Whether an address depends on a byte that will be read again.
fn is_awaited(path: &Path, address: &Term) -> bool {
    let values = path.awaited.iter().filter_map(|it| it.noted(&path.state));
    let mut vars = values.flat_map(|(_, value)| value.vars());
    vars.any(|var| !address.coefficient(var).is_zero())
}

/// Whether a load is from a table that a byte may index, and whose entries may hold several fields.
fn is_packed(path: &Path, read: &Read) -> bool {
    let rows = || {
        let first = path.range(&read.address).low?.to_u64()?;
        let table = path.context.debug.variable_at(first)?;
        Some((table.stop - table.start) / u64::from(read.size))
    };
    path.refines(Heuristic::TablePieces)
        && read.size > 1
        && read.address.as_constant().is_none()
        && rows().is_some_and(|rows| (u64::from(SMALL_TABLE) + 1..=512).contains(&rows))
}

/// For a load from a few constants that the program has stored, asks for a case for each, and gives its note.
pub fn stored_entry(path: &mut Path, read: &mut Read, expr: &Expr) -> Result<Option<usize>, Split> {
    let object = path.object(read.slot);
    let offset = &read.address - &object.start;
    let range = path.range(&offset);
    let Some((low, high)) = range
        .both()
        .filter(|(low, high)| *high - *low < i128::from(SMALL_TABLE))
    else {
        return Ok(None);
    };
    let is_constant = |step: u32| {
        let byte = &object.start + low + i128::from(step);
        object.notes.iter().any(|note| {
            matches!(&note.says, Saying::Contents(value, _) if value.as_constant().is_some())
                && note.from.at_most(&byte)
                && (&byte + 1).at_most(&note.until)
        })
    };
    if !(0..=(high - low).to_u32().unwrap_or(0)).all(is_constant) {
        return Ok(None);
    }
    if let Some(fact) = bits::halve(path, &offset, SMALL_TABLE.into()) {
        return Err(Split(fact));
    }
    (RegisterSet::read_by(expr).iter()).for_each(|it| bits::pin(path, it));
    read.address = locate::address_of(path, expr);
    Ok(covering(path, read))
}

enum Piece {
    One(Rows),
    /// The index is now spelled as a multiple of the period, and a remainder.
    Respelled,
}

/// Asks for cases until the rows are one *piece*: evenly spaced, and with entries of one kind.
/// A range and a stride of the index then say all that the table has said of it. Entries are of a
/// kind if they agree above their lowest byte, which is where a table packs its flags and counts.
fn settle_piece(path: &mut Path, read: &Read, origin: &Term) -> Result<Option<Piece>, Split> {
    let Some(rows) = Rows::at(path, &(&read.address - origin)) else {
        return Ok(None);
    };
    let low_bits: u32 = if read.size == 1 { 0 } else { 8 };
    let kinds = Vec::from_iter((0..rows.count).map(|row| rows.entry(path, read, row) >> low_bits));
    let changes = |period: usize| {
        Vec::from_iter((period..kinds.len()).filter(|row| kinds[*row] != kinds[row - period]))
    };
    let counts = PERIODS.map(|period| (period + changes(period).len(), period));
    let Some((_, period)) = counts.into_iter().min().filter(|it| it.0 <= MOST_PIECES) else {
        return Ok(None);
    };
    if period == 1 {
        let changes = changes(1);
        return match changes.get(changes.len() / 2) {
            Some(row) => Err(Split(Fact::Ge(&rows.row - *row as i128))),
            None => Ok(Some(Piece::One(rows))),
        };
    }
    let (index, period) = (rows.row.with_offset(0), Int::new(period as i128));
    let Some(var) = index.vars().find(|var| index.coefficient(*var).is_one()) else {
        return Ok(None);
    };
    let whole = bits::quotient(path, &index, &period) * &period;
    let rest = &index - &whole;
    if let Some(fact) = bits::halve(path, &rest, i128::MAX) {
        return Err(Split(fact));
    }
    let Some(rest) = path.range(&rest).single().cloned() else {
        return Ok(None);
    };
    let spelling = whole + rest - index + Term::var(var);
    if !spelling.coefficient(var).is_zero() {
        return Ok(None);
    }
    bits::replace_variable(path, var, &spelling);
    let is_gone = path
        .state
        .regs
        .iter()
        .all(|it| it.1.coefficient(var).is_zero());
    Ok(is_gone.then_some(Piece::Respelled))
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
    let entry = |row: u32| rows.entry(path, read, row);
    let is_code = |row| (entry(row).to_u64()).is_some_and(|at| path.context.program.is_code(at));
    let names_literals = (path.context.precision.literals || path.context.precision.machines)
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
