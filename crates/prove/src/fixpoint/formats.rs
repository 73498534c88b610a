//! What joins and loops do differently for the decoder of a format.

use crashproof_logic::{Int, Registers, Reshape};
use crashproof_symex::state::{Heuristic, Location, Path, Stage};
use crashproof_symex::theories::bytes;

use crate::cfg::Block;
use crate::domain::Store;

/// Below a smaller limit, the bounds of a join are as good as its cases.
const LEAST_CLAMP: i128 = 8;
/// A value that doubles is followed round by round up to this.
const LARGEST_DOUBLED: i128 = 16;

/// Forgets the bytes at varying places that are neither awaited nor in a register. Each would be one
/// more value for the join at a block to relate.
pub fn forget_spent_bytes(path: &mut Path, block: &Block) {
    // Each round would inspect a byte at another place, and so need another label.
    if block.loop_end.is_some() {
        (path.awaited).retain(|it| !matches!(it.stage, Stage::Inspected(_)));
    }
    if !path.context.precision.formats || path.context.precision.strings {
        return;
    }
    let held = block.relevant.iter().filter_map(|it| path.register(it));
    let awaited = path
        .awaited
        .iter()
        .filter_map(|it| Some(it.noted(&path.state)?.1));
    let kept = Vec::from_iter(held.chain(awaited));
    let spent = path.objects().map(|(slot, object)| {
        let varying = bytes(object).filter(|it| object.start.gap(&it.address).is_none());
        let spent = varying.filter(|it| !kept.contains(&&it.value));
        (slot, Vec::from_iter(spent.map(|it| it.index)))
    });
    for (slot, positions) in Vec::from_iter(spent.filter(|it| !it.1.is_empty())) {
        path.reshape(Reshape::DropNotes(positions), slot);
    }
}

/// Whether a register holds a limit on one path, and on the other a value that may reach it, as
/// after `min`.
pub fn is_clamp(one: &Store, other: &Store) -> bool {
    let limits = |here: &Store, there: &Store| {
        here.values.iter().any(|(location, value)| {
            let below = there.values.get(location).map(|it| &it.term);
            let (Location::Register(_), Some(limit), Some(below)) =
                (location, value.term.as_constant(), below)
            else {
                return false;
            };
            let reaches = |most: Int| most == *limit || most + 1 == *limit;
            *limit >= LEAST_CLAMP
                && below.as_constant().is_none()
                && there.path.greatest(below).is_some_and(reaches)
        })
    };
    limits(one, other) || limits(other, one)
}

/// Whether a round has doubled a value that is still small. Such a loop soon ends, and what it has
/// added up is not linear in its start.
pub fn has_doubled(head: &Block, before: &Registers, path: &Path) -> bool {
    path.refines(Heuristic::Doubling)
        && head.relevant.iter().any(|register| {
            let both = before.get(register).zip(path.register(register));
            both.is_some_and(|(old, new)| {
                !old.is_zero()
                    && old * 2 == *new
                    && path
                        .greatest(new)
                        .is_some_and(|most| most <= LARGEST_DOUBLED)
            })
        })
}
