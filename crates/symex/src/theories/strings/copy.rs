//! Carries a terminator along with a copy.
//!
//! A copy takes the notes that lie in its source by their spelling, which one at a varying address
//! seldom does. So the whole source gets a name, and the terminator travels as a fact about that.

use crashproof_logic::{Reshape, Saying, Slot, Term, within};

use super::{terminators, write};
use crate::memory;
use crate::state::Path;

/// A terminator on its way.
pub struct Packed {
    /// The name of the copied bytes.
    contents: Term,
    slots: [Slot; 2],
    /// Where the copy begins, and where the terminator will be.
    origin: Term,
    address: Term,
}

/// Prepares for a copy or a fill of `size` bytes at each of `places`, the destination first.
pub fn prepare_ranges(path: &mut Path, places: &[Term], size: &Term) -> Option<Packed> {
    if !path.context.precision.strings {
        return None;
    }
    let (to, end) = (places.first()?, &places[0] + size);
    let target = memory::locate(path, to, &end)?;
    write::prepare_write(path, target, to, &end);

    let (first, last) = (places.get(1)?, &places[1] + size);
    let source = memory::locate(path, first, &last)?;
    let object = path.object(source);
    let zero = terminators::zeros(path, object).find(|zero| {
        terminators::is_at_most(path, first, &zero.address)
            && terminators::is_at_most(path, &(&zero.address + 1), &last)
            && within(object, first, &last, &object.notes[zero.index]).is_none()
    })?;
    let contents = Term::var(path.state.next_var);
    if !path.reshape(Reshape::NameBytes(first.clone(), last), source) {
        return None;
    }
    path.reshape(Reshape::Witness(0, zero.index + 1), source);
    Some(Packed {
        contents,
        slots: [source, target],
        origin: to.clone(),
        address: zero.address - first + to,
    })
}

/// Notes the terminator in the copy, if there was one, and forgets the name.
pub fn unpack_terminator(path: &mut Path, packed: Packed) {
    let [_, target] = packed.slots;
    let copy = Saying::Contents(packed.contents.clone(), packed.origin);
    if let Some(index) = (path.object(target).notes.iter()).position(|n| n.says == copy) {
        path.reshape(
            Reshape::Observe(index, packed.address, 1, Term::ZERO),
            target,
        );
    }
    for slot in packed.slots {
        path.forget_values(slot, |note| note.terms().any(|t| *t == packed.contents));
    }
}

/// A copy of a literal ends in a terminator. Where its address varies, a join finds it only by a
/// note of its own. In a heap block it may vary later, since other paths copy other literals.
pub fn note_last_zero(path: &mut Path, address: &Term, is_copy: bool) {
    if let Some(slot) = memory::locate(path, address, &(address + 1))
        && (path.object(slot).start.gap(address).is_none()
            || is_copy && memory::is_heap_block(path, slot))
    {
        terminators::recall_zero(path, slot, address);
    }
}
