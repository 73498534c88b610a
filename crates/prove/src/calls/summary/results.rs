//! The blocks and structures that a contract has made, and gives to its caller.

use crashproof_binary::RegisterSet;
use crashproof_logic::{Reshape, Slot, Term};
use crashproof_symex::state::{Path, Refusal};
use crashproof_symex::theories::shapes::reachable;

use super::stack::{reshape, tidy};

/// They leave in these slots, which no caller uses.
const SLOTS: std::ops::Range<u32> = 3 << 14..4 << 14;

/// Numbers the new resources in the order in which the registers, the `lent` pointers and the
/// borrowed memory lead to them, and forgets all but the first `most`. With no limit, all stay.
pub fn pack(
    path: &mut Path,
    (registers, lent): (RegisterSet, &[Term]),
    most: Option<usize>,
) -> Result<(), Refusal> {
    let held = registers.iter().filter_map(|it| path.register(it));
    let values = Vec::from_iter(held.chain(lent).cloned());
    let mut own = Vec::from_iter(path.state.memory.iter().map(|it| it.0));
    own.sort();
    let (kept, mut new): (Vec<Slot>, Vec<Slot>) =
        own.iter().partition(|it| path.borrowed.contains(it));
    if let Some(most) = most {
        let found = reachable(path, &kept, &values).into_iter().map(|it| it.0);
        new = found.filter(|it| new.contains(it)).take(most).collect();
    }
    if !new.is_empty() {
        let packed = Vec::from_iter(SLOTS.map(Slot).take(new.len()));
        reshape(path, Reshape::Reslot, &new, &packed)?;
    }
    tidy(path, |slot| kept.contains(&slot) || SLOTS.contains(&slot.0))
}

/// Frees those slots again, after the call.
pub fn unpack(path: &mut Path) -> Result<(), Refusal> {
    let slots = path.state.memory.iter().map(|(slot, _)| *slot);
    let mut packed = Vec::from_iter(slots.filter(|slot| SLOTS.contains(&slot.0)));
    if packed.is_empty() {
        return Ok(());
    }
    packed.sort_unstable();
    let free = path.free_slots(packed.len());
    reshape(path, Reshape::Reslot, &packed, &free)
}
