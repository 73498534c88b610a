//! Loads and stores.

use crashproof_binary::{Expr, Register, RegisterSet};
use crashproof_logic::{Int, Source, Step};

use super::progress::{Progress, Relevant};
use crate::memory::{self, Read};
use crate::state::{Heuristic, Introduction, Path, Reread, Split};
use crate::theories::{self, Theories, Theory, Write};
use crate::{bits, quantifiers};

pub fn store(
    path: &mut Path,
    (expr, value): (&Expr, &Expr),
    size: u8,
    relevant: Relevant,
) -> Result<Progress, Split> {
    let mut theories = Theories::default();
    let first = memory::address_of(path, expr);
    let last = &first + i128::from(size);
    theories.reveal(path, &first)?;
    let Some(slot) = memory::locate_or_alarm(path, &first, &last) else {
        return Ok(Progress::Stuck);
    };
    let write = Write { slot, first, last };
    theories.before_access(path, &write)?;
    let is_hinted = theories::array_around(path, slot, &write.first, &write.last).is_some();
    if is_hinted {
        path.name_registers(RegisterSet::read_by(value), false);
    }
    theories.before_write(path, &write);
    theories.before_store(path, &write)?;
    let claimed = is_hinted.then(|| theories.claim_store(path, &write));
    let step = match claimed.flatten() {
        Some(window) => Step::StoreTo(slot, true, window),
        None => Step::StoreTo(slot, relevant.stored, theories.window(path, &write)),
    };
    let goes_on = quantifiers::insist(path, step, |path, _| write.outside_object(path));
    if goes_on {
        theories.after_store(path, &write);
        if path.refines(Heuristic::StoredTables) && relevant.stored {
            memory::keep_constant_part(path, slot, &write.first);
        }
    }
    Ok(Progress::onward_if(goes_on))
}

/// `wanted` is the destination, if the value matters.
pub fn load(
    path: &mut Path,
    expr: &Expr,
    signed: bool,
    size: u8,
    wanted: Option<Register>,
    reread: Option<Reread>,
) -> Result<Progress, Split> {
    let mut theories = Theories::default();
    let address = memory::address_of(path, expr);
    theories.reveal(path, &address)?;
    let Some(slot) = memory::locate_or_alarm(path, &address, &(&address + i128::from(size))) else {
        return Ok(Progress::Stuck);
    };
    let mut read = Read {
        slot,
        address,
        signed,
        size,
    };
    theories.before_access(path, &Write::new(slot, &read.address, &read.last()))?;
    if wanted.is_some() {
        theories.before_load(path, &Write::new(slot, &read.address, &read.last()))?;
    }
    let (named, pc) = (
        path.state.next_var,
        path.state.address().unwrap_or_default(),
    );
    if let Some(goes_on) = theories.load(path, &read, wanted.is_some()) {
        return Ok(Progress::onward_if(goes_on));
    }
    if let Some(register) = wanted
        && let Some(index) = theories::note_for(path, &mut read, Some(expr))?
        && memory::load_noted(path, &read, index)
    {
        if path.state.next_var > named && path.object(slot).is_constant() {
            bits::pin(path, register);
        }
        bits::spell_constant(path, register);
        theories::note_byte_read(path, &read, (pc, register), reread);
        if path.object(slot).is_constant() {
            let fixed = read.address.as_constant().and_then(Int::to_u64);
            path.trace.constants_read.extend(fixed);
            if path.refines(Heuristic::TablePieces) && fixed.is_none() && size > 1 {
                path.hold(register);
            }
        }
        // A hint may say what a value is, and an address is understood by its spelling.
        let value = path
            .register(register)
            .filter(|_| path.context.precision.quantifiers);
        if value.is_some_and(|value| path.rough_range(value).single().is_some()) {
            bits::pin(path, register);
        }
        return Ok(Progress::Onward);
    }
    let global = wanted.and(read.address.as_constant()).and_then(Int::to_u64);
    path.trace.unknown_globals.extend(global);
    let how = wanted.map_or(Source::Ignored, |_| Source::Named(true));
    let alarm = |path: &Path, _: Option<&_>| {
        memory::outside_object(path, slot, &read.address, &read.last(), false)
    };
    let goes_on = quantifiers::insist(path, Step::LoadFrom(slot, how, Vec::new()), alarm);
    if let Some(register) = wanted {
        path.note_provenance(named, Introduction::Load, pc);
        if goes_on {
            theories.after_load(path, &read);
            theories::note_byte_read(path, &read, (pc, register), reread);
        }
    }
    Ok(Progress::onward_if(goes_on))
}
