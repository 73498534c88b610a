//! Strings, with no function known by name.
//!
//! A *terminator* is a note of one byte that is zero, often at an address that varies. A byte that
//! is not zero lies elsewhere, so a cursor that has not passed a terminator is still short of it.
//! A *run* is a note that no byte is zero, from the start of a variable on. It grows as bytes are
//! tested or stored, and gives a string its least length.
//!
//! All of this is off until a program is seen to need it: see [`Path::learn_of_bytes`].

mod copy;
mod learn;
mod write;

use std::cmp::Reverse;

use crashproof_logic::{
    Note, Object, Reshape, Saying, Slot, Slots, Term, nonzero_at, note_entails, noted_byte,
    noted_value,
};

use super::Path;

/// A zero is looked for in so many last bytes of a wider note.
const SEARCHED_BYTES: i128 = 8;

/// A note of one byte.
#[derive(Clone)]
pub(crate) struct Byte {
    index: usize,
    pub address: Term,
    pub value: Term,
}

pub(crate) fn bytes(object: &Object) -> impl Iterator<Item = Byte> {
    (0..object.notes.len()).filter_map(|index| {
        let (address, value) = noted_byte(object, index)?;
        Some(Byte {
            index,
            address: address.clone(),
            value: value.clone(),
        })
    })
}

pub(crate) fn runs(object: &Object) -> impl Iterator<Item = (usize, &Note)> {
    (0..object.notes.len()).filter_map(|index| Some((index, nonzero_at(object, index)?)))
}

impl Path<'_> {
    /// Whether `a <= b`, as far as linear programming tells without a search.
    fn is_at_most(&self, a: &Term, b: &Term) -> bool {
        (self.greatest(&(a - b))).is_some_and(|excess| !excess.is_positive())
    }

    fn coincide(&self, a: &Term, b: &Term) -> bool {
        self.is_at_most(a, b) && self.is_at_most(b, a)
    }

    pub fn is_zero(&self, value: &Term) -> bool {
        (self.rough_range(value).single()).is_some_and(|value| value.is_zero())
    }

    pub fn zeros(&self, object: &Object) -> impl Iterator<Item = Byte> {
        bytes(object).filter(|byte| self.is_zero(&byte.value))
    }

    /// The addressable range that holds the least value of an address.
    pub fn variable_at<'o>(&self, object: &'o Object, address: &Term) -> Option<&'o Note> {
        let least = &object.start - self.greatest(&(&object.start - address))?;
        let holds_it = |note: &&Note| note.from.at_most(&least) && !note.until.at_most(&least);
        let marks = object.notes.iter().filter(|note| note.is_addressable());
        marks.filter(holds_it).max_by_key(|n| n.from.offset())
    }

    /// Of some addresses, one that no other provably passes. Of equal ones it is the eldest, which
    /// more paths share.
    pub fn furthest(&self, addresses: impl Iterator<Item = Term>) -> Option<Term> {
        let mut addresses: Vec<Term> = addresses.collect();
        addresses.sort_by_key(|address| Reverse(address.vars().max()));
        (addresses.into_iter()).reduce(|a, b| if self.is_at_most(&a, &b) { b } else { a })
    }

    fn zeros_in(&self, object: &Object, variable: &Note) -> Vec<Byte> {
        let is_inside = |zero: &Byte| self.variable_at(object, &zero.address) == Some(variable);
        self.zeros(object).filter(is_inside).collect()
    }

    /// The last zero of a variable that a wider note holds: a fill, the image or a constant.
    pub fn wide_zero(&self, object: &Object, variable: &Note) -> Option<Term> {
        let last_zero = |note: &Note| {
            let overruns = variable.until.at_most(&note.until);
            let end = if overruns { variable } else { note };
            (overruns || note.until.at_most(&variable.until)).then_some(())?;
            let mut addresses = (1..=SEARCHED_BYTES).map(|back| &end.until - back);
            addresses.find(|address| {
                self.puts_zero(note, address) && self.is_at_most(&variable.from, address)
            })
        };
        self.furthest(object.notes.iter().filter_map(last_zero))
    }

    fn puts_zero(&self, note: &Note, address: &Term) -> bool {
        let value = noted_value(self.subject.program, &note.says, address, 1);
        value.is_some_and(|value| value.is_zero())
            && (address + 1).at_most(&note.until)
            && self.is_at_most(&note.from, address)
    }

    /// Gives a zero in a wider note a note of its own.
    fn recall_zero(&mut self, slot: Slot, address: &Term) -> Option<()> {
        let notes = &self.object(slot).notes;
        let index = notes.iter().position(|n| self.puts_zero(n, address))?;
        (self.reshape(Reshape::Recall(index, address.clone(), 1), slot)).then_some(())
    }

    /// The terminators of a variable that an address has not passed, after any step that makes one.
    pub(super) fn terminators_ahead(
        &mut self,
        slot: Slot,
        variable: &Note,
        address: &Term,
    ) -> Vec<Byte> {
        let ahead = |path: &Self| {
            let mut zeros = path.zeros_in(path.object(slot), variable);
            zeros.retain(|zero| path.is_at_most(address, &zero.address));
            zeros
        };
        let noted = ahead(self);
        if noted.is_empty()
            && let Some(zero) = self.wide_zero(self.object(slot), variable)
            && self.is_at_most(address, &zero)
            && self.recall_zero(slot, &zero).is_some()
        {
            return ahead(self);
        }
        noted
    }

    /// Notes a byte again under another spelling of its address. The new note comes first.
    pub(super) fn relocate_byte(&mut self, slot: Slot, address: &Term) -> Option<()> {
        let byte = bytes(self.object(slot)).find(|byte| self.coincide(&byte.address, address))?;
        (self.reshape(Reshape::Relocate(byte.index, address.clone()), slot)).then_some(())
    }

    /// Spells bytes and runs as a label wants them.
    pub fn respell_strings(&mut self, wanted: &Slots) {
        let objects = wanted.iter().filter(|_| self.subject.strings);
        let objects: Vec<_> =
            (objects.filter_map(|(slot, r)| Some((*slot, r.as_object()?)))).collect();
        for (slot, object) in objects {
            for (index, note) in object.notes.iter().enumerate() {
                if note.says == Saying::Nonzero || noted_byte(object, index).is_some() {
                    self.respell(slot, note);
                }
            }
        }
    }

    fn respell(&mut self, slot: Slot, wanted: &Note) -> Option<()> {
        let object = self.state.object(slot)?;
        if (object.notes.iter()).any(|note| note_entails(note, wanted).is_some()) {
            return Some(());
        }
        let Note { from, until, says } = wanted;
        if *says != Saying::Nonzero {
            return (self.relocate_byte(slot, from)).or_else(|| self.recall_zero(slot, from));
        }
        let (index, _) = runs(object).find(|(_, run)| run.from == *from)?;
        (self.reshape(Reshape::Narrow(index, from.clone(), until.clone()), slot)).then_some(())
    }
}
