//! Keeps terminators and runs across writes.
//!
//! A write erases every note whose address it cannot compare by spelling, and the whole stack is
//! one object. So even a spill must prove that it misses them.

use crashproof_binary::Micro;
use crashproof_logic::{Fact, Object, Reshape, Saying, Slot, Term, Window, le, noted_byte};

use super::learn;
use super::terminators::{self, Byte, bytes, runs};
use crate::state::{Path, Split};

/// So many of the bytes last read are kept, since they may not have been tested yet.
const RECENT_BYTES: usize = 3;

/// The notes on strings that a write provably misses, but that its window would erase.
pub fn spared(
    path: &Path,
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
            Some((_, value)) => terminators::is_zero(path, value) || recent.next().is_some(),
            None => note.says == Saying::Nonzero,
        };
        if matters && terminators::is_at_most(path, last, &note.from) {
            spared.push((index, false));
        } else if matters && terminators::is_at_most(path, &note.until, first) {
            spared.push((index, true));
        }
    }
    spared
}

/// Cuts short the runs that a write may hit, and sets apart a terminator that it may miss.
pub fn prepare_write(path: &mut Path, slot: Slot, first: &Term, last: &Term) {
    if !path.context.precision.strings {
        return;
    }
    let object = path.object(slot).clone();
    let length = first.gap(last);
    let varies = object.start.gap(first).is_none() || length.is_none();
    for (_, run) in runs(&object) {
        if terminators::is_at_most(path, last, &run.from)
            || terminators::is_at_most(path, &run.until, first)
        {
            continue;
        }
        let index = path.object(slot).notes.iter().position(|note| note == run);
        if let Some(index) = index.filter(|_| !first.at_most(&run.from)) {
            let prefix = Reshape::Narrow(index, run.from.clone(), first.clone());
            path.reshape(prefix, slot);
        }
        path.forget_values(slot, |note| note == run);
    }
    if varies
        && length.is_none_or(|length| length.is_one())
        && let Some(variable) = terminators::variable_at(path, &object, first)
    {
        terminators::terminators_ahead(path, slot, variable, &(last - 1));
    }
}

/// Asks whether a byte that has been read was the terminator, before a store may erase its note.
/// A later test of the byte could no longer tell.
pub fn decide_overwritten(path: &Path, slot: Slot, address: &Term) -> Result<(), Split> {
    if !path.context.precision.cursors {
        return Ok(());
    }
    let object = path.object(slot);
    let is_apart = |a: &Term, b: &Term| {
        terminators::is_at_most(path, &(a + 1), b) || terminators::is_at_most(path, &(b + 1), a)
    };
    let may_end = |byte: &Byte| {
        terminators::zeros(path, object).any(|zero| {
            terminators::is_at_most(path, &byte.address, &zero.address)
                && !is_apart(&byte.address, &zero.address)
        })
    };
    for byte in bytes(object).take(RECENT_BYTES) {
        let is_zero = Fact::Eq(byte.value.clone());
        if !is_apart(&byte.address, address)
            && !path.holds(&is_zero)
            && !path.holds(&Fact::Ne(byte.value.clone()))
            && may_end(&byte)
        {
            return Err(Split(is_zero));
        }
    }
    Ok(())
}

/// The terminator that the present instruction overwrites with another zero. If it only may,
/// each case keeps the terminator in its own way.
pub fn rewritten_terminator(
    path: &Path,
    slot: Slot,
    address: &Term,
) -> Result<Option<Term>, Split> {
    let Some(zero) = threatened_terminator(path, slot, address) else {
        return Ok(None);
    };
    match terminators::is_at_most(path, &zero, address) {
        true => Ok(Some(zero)),
        false => Err(Split(le(&zero, address))),
    }
}

fn threatened_terminator(path: &Path, slot: Slot, address: &Term) -> Option<Term> {
    let Micro::Store { value, .. } = path.state.instruction(path.context.program)? else {
        return None;
    };
    if !terminators::is_zero(path, &path.state.simple_value(&value)?) {
        return None;
    }
    let object = path.object(slot);
    let zeros = terminators::zeros_in(
        path,
        object,
        terminators::variable_at(path, object, address)?,
    );
    let zero = terminators::furthest(path, zeros.into_iter().map(|zero| zero.address))?;
    let may_hit = terminators::is_at_most(path, address, &zero)
        && !terminators::is_at_most(path, &(address + 1), &zero);
    (may_hit && zero != *address).then_some(zero)
}

/// Follows the store of a byte, which may have replaced a `rewritten` terminator.
pub fn stored_byte(path: &mut Path, slot: Slot, address: &Term, rewritten: Option<Term>) {
    if let Some(zero) = rewritten {
        terminators::relocate_byte(path, slot, &zero);
        return;
    }
    let object = path.object(slot);
    let stored = bytes(object).next().filter(|byte| byte.address == *address);
    if let Some(byte) = stored
        && !terminators::is_zero(path, &byte.value)
        && let Some(variable) = terminators::variable_at(path, object, address).cloned()
    {
        learn::extend_run(path, slot, &variable, &byte);
    }
}
