//! Carries a terminator along with a copy.
//!
//! A copy takes the notes that lie in its source by their spelling, which one at a varying address
//! seldom does. So the whole source gets a name, and the terminator travels as a fact about that.

use crashproof_binary::Service;
use crashproof_logic::{Reshape, Saying, Slot, Term, within};

use crate::path::Path;

/// A terminator on its way.
pub(in crate::path) struct Packed {
    /// The name of the copied bytes.
    contents: Term,
    slots: [Slot; 2],
    /// Where the copy begins, and where the terminator will be.
    origin: Term,
    address: Term,
}

impl Path<'_> {
    /// Prepares for a service on `size` bytes at each of `places`, the destination first.
    pub(in crate::path) fn prepare_ranges(
        &mut self,
        service: Service,
        places: &[Term],
        size: &Term,
    ) -> Option<Packed> {
        (self.subject.strings && service != Service::Check).then_some(())?;
        let (to, end) = (places.first()?, &places[0] + size);
        let target = self.locate(to, &end)?;
        self.prepare_write(target, to, &end);

        let (first, last) = (places.get(1)?, &places[1] + size);
        let source = self.locate(first, &last)?;
        let object = self.object(source);
        let zero = self.zeros(object).find(|zero| {
            self.is_at_most(first, &zero.address)
                && self.is_at_most(&(&zero.address + 1), &last)
                && within(object, first, &last, &object.notes[zero.index]).is_none()
        })?;
        let contents = Term::var(self.state.next_var);
        (self.reshape(Reshape::NameBytes(first.clone(), last), source)).then_some(())?;
        self.reshape(Reshape::Witness(0, zero.index + 1), source);
        Some(Packed {
            contents,
            slots: [source, target],
            origin: to.clone(),
            address: zero.address - first + to,
        })
    }

    /// Notes the terminator in the copy, if there was one, and forgets the name.
    pub(in crate::path) fn unpack_terminator(&mut self, packed: Packed) {
        let [_, target] = packed.slots;
        let copy = Saying::Contents(packed.contents.clone(), packed.origin);
        if let Some(index) = (self.object(target).notes.iter()).position(|n| n.says == copy) {
            self.reshape(
                Reshape::Observe(index, packed.address, 1, Term::ZERO),
                target,
            );
        }
        for slot in packed.slots {
            self.forget_values(slot, |note| note.terms().any(|t| *t == packed.contents));
        }
    }
}
