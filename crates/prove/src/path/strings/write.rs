//! Keeps terminators and runs across writes.
//!
//! A write erases every note whose address it cannot compare by spelling, and the whole stack is
//! one object. So even a spill must prove that it misses them.

use crashproof_binary::Micro;
use crashproof_logic::{Object, Reshape, Saying, Slot, Term, Window, le, noted_byte};

use super::{bytes, runs};
use crate::path::{Path, Split};

/// So many of the bytes last read are kept, since they may not have been tested yet.
const RECENT_BYTES: usize = 3;

impl Path<'_> {
    /// The notes on strings that a write provably misses, but that its window would erase.
    pub(in crate::path) fn spared(
        &self,
        object: &Object,
        (first, last): (&Term, &Term),
        window: &Window,
    ) -> Vec<(usize, bool)> {
        let (low, high) = (window.bounds.as_ref()).map_or((first, last), |(l, h)| (l, h));
        let mut recent = 0..RECENT_BYTES;
        let mut spared = Vec::new();
        for (index, note) in object.notes.iter().enumerate() {
            if note.until.at_most(low) || high.at_most(&note.from) {
                continue;
            }
            let matters = match noted_byte(object, index) {
                Some((_, value)) => self.is_zero(value) || recent.next().is_some(),
                None => note.says == Saying::Nonzero,
            };
            if matters && self.is_at_most(last, &note.from) {
                spared.push((index, false));
            } else if matters && self.is_at_most(&note.until, first) {
                spared.push((index, true));
            }
        }
        spared
    }

    /// Cuts short the runs that a write may hit, and sets apart a terminator that it may miss.
    pub(in crate::path) fn prepare_write(&mut self, slot: Slot, first: &Term, last: &Term) {
        if !self.subject.strings {
            return;
        }
        let object = self.object(slot).clone();
        let length = first.gap(last);
        let varies = object.start.gap(first).is_none() || length.is_none();
        for (_, run) in runs(&object) {
            if self.is_at_most(last, &run.from) || self.is_at_most(&run.until, first) {
                continue;
            }
            let index = self.object(slot).notes.iter().position(|note| note == run);
            if let Some(index) = index.filter(|_| !first.at_most(&run.from)) {
                let prefix = Reshape::Narrow(index, run.from.clone(), first.clone());
                self.reshape(prefix, slot);
            }
            self.forget_values(slot, |note| note == run);
        }
        if varies
            && length.is_none_or(|length| length.is_one())
            && let Some(variable) = self.variable_at(&object, first)
        {
            self.terminators_ahead(slot, variable, &(last - 1));
        }
    }

    /// The terminator that the present instruction overwrites with another zero. If it only may,
    /// each case keeps the terminator in its own way.
    pub(in crate::path) fn rewritten_terminator(
        &self,
        slot: Slot,
        address: &Term,
    ) -> Result<Option<Term>, Split> {
        let Some(zero) = self.threatened_terminator(slot, address) else {
            return Ok(None);
        };
        match self.is_at_most(&zero, address) {
            true => Ok(Some(zero)),
            false => Err(Split(le(&zero, address))),
        }
    }

    fn threatened_terminator(&self, slot: Slot, address: &Term) -> Option<Term> {
        let Micro::Store { value, .. } = self.state.instruction(self.subject.program)? else {
            return None;
        };
        (self.is_zero(&self.state.simple_value(&value)?)).then_some(())?;
        let object = self.object(slot);
        let zeros = self.zeros_in(object, self.variable_at(object, address)?);
        let zero = self.furthest(zeros.into_iter().map(|zero| zero.address))?;
        let may_hit = self.is_at_most(address, &zero) && !self.is_at_most(&(address + 1), &zero);
        (may_hit && zero != *address).then_some(zero)
    }

    /// Follows the store of a byte, which may have replaced a `rewritten` terminator.
    pub(in crate::path) fn stored_byte(
        &mut self,
        slot: Slot,
        address: &Term,
        rewritten: Option<Term>,
    ) -> Option<()> {
        if let Some(zero) = rewritten {
            return self.relocate_byte(slot, &zero);
        }
        let object = self.object(slot);
        let byte = bytes(object).next().filter(|b| b.address == *address)?;
        (!self.is_zero(&byte.value)).then_some(())?;
        let variable = self.variable_at(object, address)?.clone();
        self.extend_run(slot, &variable, &byte)
    }
}
