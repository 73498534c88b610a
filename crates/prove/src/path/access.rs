//! Loads and stores, and what a load can learn from the notes on its object.

use crashproof_binary::{Expr, Register, View};
use crashproof_logic::{
    Fact, Int, Note, Reshape, Saying, Slot, Source, Step, Term, image_number, noted_value, value_at,
};

use super::{Gap, Path, Progress, Split};
use crate::flow::Registers;

/// A constant table with at most so many rows gets a case for each run of equal entries.
const SMALL_TABLE: u32 = 16;
/// The same for a table of places to jump to.
const LARGEST_JUMP_TABLE: u32 = 1024;
/// The kernel reads every row of a table to bound its entries.
const LARGEST_TABLE: u32 = 1 << 16;

/// A load, with its object found.
struct Read {
    slot: Slot,
    address: Term,
    signed: bool,
    size: u8,
}

impl Read {
    fn last(&self) -> Term {
        &self.address + i128::from(self.size)
    }
}

impl Path<'_> {
    pub(super) fn store(&mut self, expr: &Expr, size: u8, remember: bool) -> Progress {
        let first = self.address(expr);
        let last = &first + i128::from(size);
        let Some(slot) = self.locate_or_explain(&first, &last) else {
            return Progress::Stuck;
        };
        let is_character = self.subject.strings && size == 1;
        let mut rewritten = None;
        self.prepare_write(slot, &first, &last);
        if is_character {
            match self.rewritten_terminator(slot, &first) {
                Ok(terminator) => rewritten = terminator,
                Err(Split(fact)) => return Progress::Cases(fact),
            }
        }
        let window = self.window(self.object(slot), &first, &last);
        let explain = |path: &Self, _: Option<&_>| path.outside_object(slot, &first, &last, true);
        let goes_on = self.insist(Step::StoreTo(slot, remember, window), explain);
        if goes_on && is_character {
            self.stored_byte(slot, &first, rewritten);
        }
        Progress::onward_if(goes_on)
    }

    /// `wanted` is the destination, if the value matters.
    pub(super) fn load(
        &mut self,
        expr: &Expr,
        signed: bool,
        size: u8,
        wanted: Option<Register>,
    ) -> Result<Progress, Split> {
        let address = self.address(expr);
        let Some(slot) = self.locate_or_explain(&address, &(&address + i128::from(size))) else {
            return Ok(Progress::Stuck);
        };
        let mut read = Read {
            slot,
            address,
            signed,
            size,
        };
        let named = self.state.next_var;
        if let Some(register) = wanted
            && let Some(index) = self.note_for(&mut read, expr)?
            && self.load_noted(&read, index)
        {
            if self.state.next_var > named && !self.object(slot).mutable {
                self.pin(register);
            }
            self.spell_constant(register);
            return Ok(Progress::Onward);
        }
        let global = wanted.and(read.address.as_constant()).and_then(Int::to_u64);
        self.trace.unknown_globals.extend(global);
        let how = wanted.map_or(Source::Ignored, |_| Source::Named(true));
        let explain = |path: &Self, _: Option<&_>| {
            path.outside_object(slot, &read.address, &read.last(), false)
        };
        let goes_on = self.insist(Step::LoadFrom(slot, how, Vec::new()), explain);
        if goes_on && wanted.is_some() && size == 1 {
            self.loaded_byte(slot, &read.address);
        }
        Ok(Progress::onward_if(goes_on))
    }

    pub(super) fn locate_or_explain(&mut self, first: &Term, last: &Term) -> Option<Slot> {
        let slot = self.locate(first, last);
        if slot.is_none() {
            self.gaps.push(Gap::no_object(&self.range(first)));
        }
        slot
    }

    fn load_noted(&mut self, read: &Read, index: usize) -> bool {
        let says = &self.object(read.slot).notes[index].says;
        let Some(number) = noted_value(self.subject.program, says, &read.address, read.size) else {
            return false;
        };
        let mut hints = Vec::new();
        if read.size < 8 {
            let view = View {
                signed: read.signed,
                bits: 8 * u32::from(read.size),
            };
            self.wrapped(view, &number, &mut hints);
        }
        self.attempt(Step::LoadFrom(read.slot, Source::Noted(index), hints))
            .is_ok()
    }

    /// The position of a note that gives the loaded value, after any steps that make one.
    fn note_for(&mut self, read: &mut Read, expr: &Expr) -> Result<Option<usize>, Split> {
        if let Some(index) = self.covering(read) {
            return Ok(Some(self.shift_to(read, index).unwrap_or(index)));
        }
        if let Some(index) = self.concatenate(read) {
            return Ok(Some(index));
        }
        if self.subject.strings
            && read.size == 1
            && self.relocate_byte(read.slot, &read.address).is_some()
        {
            return Ok(Some(0));
        }
        let object = self.object(read.slot);
        let uniform = |note: &Note| matches!(note.says, Saying::Image(_) | Saying::Filled(_));
        if !object.notes.iter().any(uniform) {
            return Ok(None);
        }
        let extent = self.extent(object, &read.address, &read.last());
        let Some(index) = (object.notes.iter()).position(|n| uniform(n) && extent.lies_in(n))
        else {
            return Ok(None);
        };
        let Saying::Image(origin) = object.notes[index].says.clone() else {
            return Ok(Some(index));
        };
        Registers::read_by(expr).iter().for_each(|r| self.pin(r));
        read.address = self.address(expr);
        if origin.gap(&read.address).is_some() {
            return Ok(Some(index));
        }
        self.table(read, index, &origin)
    }

    /// The narrowest note that holds all the bytes, by its spelling.
    fn covering(&self, read: &Read) -> Option<usize> {
        let last = read.last();
        let notes = self.object(read.slot).notes.iter().enumerate();
        notes
            .filter(|(_, n)| n.from.at_most(&read.address) && last.at_most(&n.until))
            .filter(|(_, n)| !matches!(n.says, Saying::Addressable | Saying::Nonzero))
            .min_by_key(|(_, n)| n.from.gap(&n.until))
            .map(|(index, _)| index)
    }

    /// For a load from the middle of a wider value, a note of that value's high part.
    fn shift_to(&mut self, read: &Read, index: usize) -> Option<usize> {
        let Saying::Contents(number, origin) = self.object(read.slot).notes[index].says.clone()
        else {
            return None;
        };
        let skipped = origin.gap(&read.address)?.to_u32()?;
        if number.as_constant().is_some() || !(1..8).contains(&skipped) {
            return None;
        }
        let high = self.quotient(&number, &Int::pow2(8 * skipped));
        self.reshape(Reshape::HighPart(index, skipped, high), read.slot)
            .then_some(0)
    }

    /// For a load of several narrower values, a note of them all.
    fn concatenate(&mut self, read: &Read) -> Option<usize> {
        let value_from = |path: &Self, address: &Term| {
            let object = path.object(read.slot);
            let values = (0..object.notes.len()).filter_map(|i| Some((i, value_at(object, i)?)));
            let here = values.filter(|(_, (note, ..))| note.from == *address);
            here.map(|(index, (_, x, size))| (index, x.clone(), size))
                .max_by_key(|value| value.2)
        };
        let mut covered = 0;
        while covered < u32::from(read.size) {
            covered += value_from(self, &(&read.address + i128::from(covered)))?.2;
        }
        loop {
            let (lower, x, size) = value_from(self, &read.address)?;
            if size >= u32::from(read.size) {
                return Some(lower);
            }
            let span = Int::pow2(8 * size);
            let multiple = self.quotient(&x, &span);
            let digits = x - &multiple * &span;
            let (upper, ..) = value_from(self, &(&read.address + i128::from(size)))?;
            // The respelled value comes first, and the notes before its old place move up.
            let joined = Reshape::Concatenate(0, upper + usize::from(upper < lower));
            let rewrapped = self.reshape(Reshape::Rewrap(lower, digits, multiple), read.slot);
            (rewrapped && self.reshape(joined, read.slot)).then_some(())?;
        }
    }

    /// An entry of a constant table: a case for each row of a small one, and else its bounds.
    fn table(&mut self, read: &Read, index: usize, origin: &Term) -> Result<Option<usize>, Split> {
        let place = &read.address - origin;
        let stride = place.gcd();
        let unit = (place.with_offset(0).divide(&stride)).expect("the factors' gcd divides them");
        let range = self.range(&unit);
        let Some((low, high)) = range.both() else {
            return Ok(None);
        };
        let Some(count) = (high - low + 1).to_u32().filter(|n| *n <= LARGEST_TABLE) else {
            return Ok(None);
        };
        let first = place.offset() + low * &stride;
        let entry = |row: u32| {
            let address = &first + &stride * i128::from(row);
            image_number(self.subject.program, &address, read.size)
        };
        let is_code =
            |row| (entry(row).to_u64()).is_some_and(|at| self.subject.program.word(at).is_some());
        if count <= SMALL_TABLE || count <= LARGEST_JUMP_TABLE && (0..count).any(is_code) {
            let changes = (1..count).filter(|row| entry(*row) != entry(row - 1));
            if let Some(middle) = changes.min_by_key(|row| row.abs_diff(count / 2)) {
                return Err(Split(Fact::Ge(-unit + low + i128::from(middle - 1))));
            }
        }
        let rule = Reshape::Table {
            index,
            signed: read.signed,
            size: read.size,
            row: unit - low,
            first,
            stride,
            count,
        };
        Ok(self.reshape(rule, read.slot).then_some(0))
    }
}
