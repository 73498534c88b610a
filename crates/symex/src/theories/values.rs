//! The value at an address, from whichever note or theory knows it.

use crashproof_binary::{Expr, View};
use crashproof_logic::{Int, Note, Reshape, Slot, Term, value_at};

use super::{arrays, strings};
use crate::bits;
use crate::memory::{self, Read};
use crate::state::{Heuristic, Path, Split};

/// Gives the value at an address a note of just its bytes, and spells it within a view.
pub fn note_value(path: &mut Path, slot: Slot, address: &Term, view: View) -> Option<Term> {
    let mut read = Read {
        slot,
        address: address.clone(),
        signed: view.signed,
        size: (view.bits / 8) as u8,
    };
    let mut index = 0;
    let array = arrays::array_around(path, slot, address, &read.last());
    if array.is_some_and(|whole| !arrays::is_noted(path, &whole, &read)) {
        arrays::read_element(path, slot, address, view)?;
    } else if let Some(found) = note_for(path, &mut read, None).ok()? {
        let is_exact =
            |(note, _, size): (&Note, _, u32)| note.from == *address && size == view.bits / 8;
        if value_at(path.object(slot), found).is_some_and(is_exact) {
            index = found;
        } else if !path.reshape(Reshape::Recall(found, address.clone(), read.size), slot) {
            return None;
        }
    } else {
        (path.trace.unknown_globals).extend(address.as_constant().and_then(Int::to_u64));
        if !path.reshape(Reshape::NameBytes(address.clone(), read.last()), slot) {
            return None;
        }
    }
    let number = value_at(path.object(slot), index)?.1.clone();
    let spans = bits::multiple(path, view, &number);
    let value = number - &spans * view.span();
    (spans.is_zero() || path.reshape(Reshape::Rewrap(index, value.clone(), spans), slot))
        .then_some(value)
}

/// The position of a note that gives the loaded value, after any steps that make one.
pub fn note_for(
    path: &mut Path,
    read: &mut Read,
    expr: Option<&Expr>,
) -> Result<Option<usize>, Split> {
    if let Some(index) = memory::covering(path, read) {
        return Ok(Some(memory::shift_to(path, read, index).unwrap_or(index)));
    }
    if path.uses(Heuristic::Concatenation)
        && let Some(index) = memory::concatenate(path, read)
    {
        return Ok(Some(index));
    }
    if path.context.precision.strings
        && read.size == 1
        && strings::relocate_byte(path, read.slot, &read.address)
    {
        return Ok(Some(0));
    }
    if path.refines(Heuristic::StoredTables)
        && let Some(expr) = expr
        && let Some(index) = memory::stored_entry(path, read, expr)?
    {
        return Ok(Some(index));
    }
    memory::uniform_note(path, read, expr)
}
