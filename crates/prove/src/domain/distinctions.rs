//! What keeps the paths of a decoder apart, beside their pointers, once it is taken for one of a format.

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{Int, Slot, Term};
use crashproof_symex::state::{Awaited, Heuristic, Interval, Path, Stage};
use crashproof_symex::theories::bytes;

#[derive(PartialEq)]
pub struct Distinctions {
    awaited: Vec<(Awaited, Interval)>,
    pub held: Vec<(Register, Interval)>,
    /// The guards of the local statics that have been initialised.
    guards: Vec<Term>,
}

impl Distinctions {
    pub fn of(path: &Path, relevant: RegisterSet) -> Self {
        Self {
            awaited: path.awaited_ranges(),
            held: path.held_ranges(relevant),
            guards: initialised_guards(path),
        }
    }

    /// Whether a copy of an awaited byte lies at an offset in an object.
    pub fn has_copy_at(&self, slot: Slot, offset: &Term) -> bool {
        let mut bytes = self.awaited.iter().map(|(byte, _)| byte);
        bytes.any(|it| it.stage == Stage::Copied && it.slot == slot && it.offset == *offset)
    }
}

/// C++ gives the name of each such guard one prefix.
fn initialised_guards(path: &Path) -> Vec<Term> {
    let is_guard = |address: &Int| {
        let symbol = path.context.debug.variable_at(address.low_u64());
        symbol.is_some_and(|it| it.name.starts_with("_ZGV") && it.start == address.low_u64())
    };
    let segments = path.objects().filter(|(_, it)| {
        path.refines(Heuristic::StoredTables) && it.mutable && it.start.as_constant().is_some()
    });
    let set = segments
        .flat_map(|(_, object)| bytes(object))
        .filter(|it| !it.value.is_zero() && it.address.as_constant().is_some_and(is_guard));
    let mut guards = Vec::from_iter(set.map(|it| it.address));
    guards.sort();
    guards
}
