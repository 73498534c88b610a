//! What it teaches that a byte is zero, or that it is not.

use crashproof_logic::{Fact, Law, Note, Reshape, Slot, Term, le};

use super::{Byte, bytes, runs};
use crate::path::{Guard, Path};

impl Path<'_> {
    /// Follows a new fact to the bytes that it is about. While strings are off, it only watches
    /// for the sign that they are needed: a byte that may lie out of bounds turns out to be zero.
    pub(in crate::path) fn learn_of_bytes(&mut self, fact: &Fact) {
        if !self.subject.strings && self.stray_byte.is_none() {
            return;
        }
        let is_meant = |byte: &Byte| {
            let mut vars = fact.terms().iter().flat_map(Term::vars);
            vars.any(|var| !byte.value.coefficient(var).is_zero())
        };
        let meant: Vec<(Slot, Byte)> = (self.objects())
            .flat_map(|(slot, object)| bytes(object).map(move |byte| (slot, byte)))
            .filter(|(_, byte)| is_meant(byte))
            .collect();
        for (slot, byte) in meant {
            let is_zero = (self.range(&byte.value).single()).is_some_and(|value| value.is_zero());
            if !self.subject.strings {
                let is_stray = self.stray_byte == Some(byte.address);
                self.trace.seeks_terminator |= is_stray && is_zero;
                self.trace.classifies_byte |= is_stray && !is_zero;
            } else if is_zero {
                self.state_bounds(&byte.value);
                self.found_zero(slot, &byte);
            } else if self.holds(&Fact::Ne(byte.value)) {
                self.found_nonzero(slot, &byte.address);
            }
        }
    }

    /// Follows a load that named a byte, whose note comes first.
    pub(in crate::path) fn loaded_byte(&mut self, slot: Slot, address: &Term) -> Option<()> {
        let object = self.object(slot);
        let (run, _) = runs(object).find(|(_, run)| {
            self.is_at_most(&(address + 1), &run.until) && self.is_at_most(&run.from, address)
        })?;
        let value = bytes(object).next()?.value;
        (self.reshape(Reshape::InNonzero(run, 0), slot)).then(|| self.sharpen(&Fact::Ne(value)))
    }

    fn byte_at(&self, slot: Slot, address: &Term) -> Option<Byte> {
        bytes(self.object(slot)).find(|byte| byte.address == *address)
    }

    fn found_zero(&mut self, slot: Slot, zero: &Byte) -> Option<()> {
        let zero = self.byte_at(slot, &zero.address)?;
        let object = self.object(slot).clone();
        for (index, run) in runs(&object) {
            if self.is_at_most(&run.from, &zero.address)
                && !self.is_at_most(&run.until, &zero.address)
            {
                self.reshape(Reshape::PastNonzero(index, zero.index), slot);
            }
        }
        for byte in bytes(&object).filter(|byte| byte.index != zero.index) {
            if self.is_at_most(&byte.address, &zero.address) {
                self.part(slot, &byte, &zero);
            }
        }
        Some(())
    }

    fn found_nonzero(&mut self, slot: Slot, address: &Term) -> Option<()> {
        let variable = self.variable_at(self.object(slot), address)?.clone();
        let terminators = self.terminators_ahead(slot, &variable, address);
        let byte = self.byte_at(slot, address)?;
        for zero in &terminators {
            self.note_guard(address, &zero.address);
            // An index from this address on is bounded by what is left of the string.
            self.trace.guards.push(Guard {
                value: Term::ZERO,
                sources: Vec::new(),
                limit: &zero.address - address,
            });
            self.note_guard(&zero.address, &variable.from);
            self.note_guard(&(&zero.address + 1), &variable.until);
            self.part(slot, &byte, zero);
        }
        self.extend_run(slot, &variable, &byte)
    }

    /// Turns `lower <= upper` into `lower < upper` for the addresses of two unlike bytes.
    fn part(&mut self, slot: Slot, lower: &Byte, upper: &Byte) {
        let next = &lower.address + 1;
        if !self.is_at_most(&next, &upper.address)
            && self.reshape(Reshape::Unlike(lower.index, upper.index), slot)
        {
            self.law(Law::Have(le(&next, &upper.address)));
        }
    }

    /// Adds a byte to the run of its variable, if it comes next and is not zero.
    pub(super) fn extend_run(&mut self, slot: Slot, variable: &Note, byte: &Byte) -> Option<()> {
        let object = self.object(slot);
        let run = runs(object).find(|(_, run)| run.from == variable.from);
        let end = run.map_or(&variable.from, |(_, run)| &run.until);
        (object.mutable && self.coincide(end, &byte.address)).then_some(())?;
        // Each of the two steps moves the older notes up by one.
        let (join, replaced) = match run {
            Some((index, _)) => (Reshape::JoinNotes(index + 1, 0), vec![1, index + 2]),
            None => {
                let whole = Reshape::Narrow(0, variable.from.clone(), &byte.address + 1);
                (whole, vec![1])
            }
        };
        let mut rules = [Reshape::NoteNonzero(byte.index), join].into_iter();
        (rules.all(|rule| self.reshape(rule, slot)))
            .then(|| _ = self.reshape(Reshape::DropNotes(replaced), slot))
    }
}
