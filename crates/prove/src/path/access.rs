//! Loads and stores, and what a load can learn from the notes on its object.

use crashproof_binary::{Expr, Register, View};
use crashproof_logic::{
    Fact, Int, Note, Reshape, Saying, Slot, Source, Step, Term, image_number, noted_value, value_at,
};

use super::{Birth, Gap, Path, Progress, Split, as_array};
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
    fn view(&self) -> View {
        View {
            signed: self.signed,
            bits: 8 * u32::from(self.size),
        }
    }

    fn last(&self) -> Term {
        &self.address + i128::from(self.size)
    }
}

impl Path<'_> {
    pub(super) fn store(
        &mut self,
        (expr, stored): (&Expr, &Expr),
        size: u8,
        remember: bool,
    ) -> Progress {
        let first = self.address(expr);
        let last = &first + i128::from(size);
        if let Err(Split(fact)) = self.reveal(&first) {
            return Progress::Cases(fact);
        }
        let Some(slot) = self.locate_or_explain(&first, &last) else {
            return Progress::Stuck;
        };
        let explain = |path: &Self, _: Option<&_>| path.outside_object(slot, &first, &last, true);
        if let Some(rewriting) = self.begin_rewriting(slot, &first, &last) {
            self.name_registers(Registers::read_by(stored), false);
            let goes_on = self.insist(Step::StoreTo(slot, true, rewriting.window.clone()), explain);
            self.finish_rewriting(rewriting);
            return Progress::onward_if(goes_on);
        }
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
        self.reveal(&address)?;
        let Some(slot) = self.locate_or_explain(&address, &(&address + i128::from(size))) else {
            return Ok(Progress::Stuck);
        };
        let mut read = Read {
            slot,
            address,
            signed,
            size,
        };
        let (named, pc) = (
            self.state.next_var,
            self.state.address().unwrap_or_default(),
        );
        if self
            .array_around(slot, &read.address, &read.last())
            .is_some()
        {
            if wanted.is_some()
                && self
                    .read_element(slot, &read.address, read.view())
                    .is_some()
            {
                self.note_births(named, Birth::Load, pc);
                let is_loaded = self.load_noted(&read, 0);
                self.reshape(Reshape::DropNotes(vec![0]), slot);
                if is_loaded {
                    return Ok(Progress::Onward);
                }
            }
            let how = wanted.map_or(Source::Ignored, |_| Source::Named(false));
            return Ok(Progress::onward_if(
                self.attempt(Step::LoadFrom(slot, how, Vec::new())).is_ok(),
            ));
        }
        if let Some(register) = wanted
            && let Some(index) = self.note_for(&mut read, Some(expr))?
            && self.load_noted(&read, index)
        {
            if self.state.next_var > named && !self.object(slot).mutable {
                self.pin(register);
            }
            self.spell_constant(register);
            // A hint may say what a value is, and an address is understood by its spelling.
            let value = self.register(register).filter(|_| self.subject.is_hinted);
            if value.is_some_and(|value| self.rough_range(value).single().is_some()) {
                self.pin(register);
            }
            return Ok(Progress::Onward);
        }
        let global = wanted.and(read.address.as_constant()).and_then(Int::to_u64);
        self.trace.unknown_globals.extend(global);
        let how = wanted.map_or(Source::Ignored, |_| Source::Named(true));
        let explain = |path: &Self, _: Option<&_>| {
            path.outside_object(slot, &read.address, &read.last(), false)
        };
        let goes_on = self.insist(Step::LoadFrom(slot, how, Vec::new()), explain);
        if wanted.is_some() {
            self.note_births(named, Birth::Load, pc);
        }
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
            self.wrapped(read.view(), &number, &mut hints);
        }
        self.attempt(Step::LoadFrom(read.slot, Source::Noted(index), hints))
            .is_ok()
    }

    /// Gives the value at an address a note of just its bytes, and spells it within a view.
    pub(super) fn note_value(&mut self, slot: Slot, address: &Term, view: View) -> Option<Term> {
        let mut read = Read {
            slot,
            address: address.clone(),
            signed: view.signed,
            size: (view.bits / 8) as u8,
        };
        let (mut index, is_element) = (0, self.array_around(slot, address, &read.last()).is_some());
        if is_element {
            self.read_element(slot, address, view)?;
        } else if let Some(found) = self.note_for(&mut read, None).ok()? {
            let is_exact =
                |(note, _, size): (&Note, _, u32)| note.from == *address && size == view.bits / 8;
            match value_at(self.object(slot), found).is_some_and(is_exact) {
                true => index = found,
                false => self
                    .reshape(Reshape::Recall(found, address.clone(), read.size), slot)
                    .then_some(())?,
            }
        } else {
            (self.trace.unknown_globals).extend(address.as_constant().and_then(Int::to_u64));
            self.reshape(Reshape::NameBytes(address.clone(), read.last()), slot)
                .then_some(())?;
        }
        let number = value_at(self.object(slot), index)?.1.clone();
        let spans = self.multiple(view, &number);
        let value = number - &spans * view.span();
        (spans.is_zero() || self.reshape(Reshape::Rewrap(index, value.clone(), spans), slot))
            .then_some(value)
    }

    /// The position of a note that gives the loaded value, after any steps that make one.
    fn note_for(&mut self, read: &mut Read, expr: Option<&Expr>) -> Result<Option<usize>, Split> {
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
        if let Some(expr) = expr {
            Registers::read_by(expr).iter().for_each(|r| self.pin(r));
            read.address = self.address(expr);
        }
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
            .filter(|(_, n)| {
                !matches!(n.says, Saying::Addressable | Saying::Nonzero) && as_array(n).is_none()
            })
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
