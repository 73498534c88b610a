//! The resources to which pointers lead, in an order that depends on no slot's number.

use crashproof_logic::{Resource, Slot, Term};

use super::heap::{Held, held_in, holder_of, words};
use super::queues::heads_in;
use super::segments::{segments, segments_of};
use crate::state::{Path, anchor};

/// The object or the folded structure that a value points into.
pub fn target(path: &Path, value: &Term) -> Option<Slot> {
    let object = anchor(&path.state.memory, value).map(|(slot, _)| slot);
    object.or_else(|| holder_of(path, value))
}

/// What belongs with a resource, and the values in it that may be pointers.
pub fn successors(path: &Path, slot: Slot) -> (Vec<Slot>, Vec<Term>) {
    if let Some(object) = path.state.object(slot) {
        let rights = path.state.memory.iter().filter(
            |(_, it)| matches!(it, Resource::Block(first, _) if first.gap(&object.start).is_some()),
        );
        let mut arrays = Vec::from_iter(
            object
                .notes
                .iter()
                .map(|it| (&it.from, segments_of(path, it))),
        );
        arrays.sort_by_key(|it| it.0);
        let segments = arrays.into_iter().flat_map(|it| it.1).map(|it| it.slot);
        let queues = heads_in(path, slot)
            .into_iter()
            .filter_map(|it| it.packed(path));
        let values = words(object).into_iter().map(|(_, value)| value);
        return (
            rights
                .map(|it| it.0)
                .chain(segments)
                .chain(queues)
                .collect(),
            values.collect(),
        );
    }
    let pointer = match held_in(path, slot) {
        Some(Held::Wand(wand)) => Some(wand.hole.root),
        _ => segments(path)
            .into_iter()
            .find(|it| it.slot == slot && it.is_alias)
            .map(|it| it.measure),
    };
    (Vec::new(), Vec::from_iter(pointer))
}

/// Those slots, those that the values point to, and all that they lead to, breadth first. Each comes
/// with the position of the one that led to it.
pub fn reachable(path: &Path, slots: &[Slot], values: &[Term]) -> Vec<(Slot, Option<usize>)> {
    let mut found = Vec::from_iter(slots.iter().map(|slot| (*slot, None)));
    let add = |found: &mut Vec<(Slot, _)>, slot, from| {
        if found.iter().all(|it| it.0 != slot) {
            found.push((slot, from));
        }
    };
    let mut done = 0;
    loop {
        // Memory comes before registers, since a structure's head is more likely there.
        if done == slots.len() {
            values
                .iter()
                .filter_map(|it| target(path, it))
                .for_each(|slot| add(&mut found, slot, None));
        }
        let Some(&(slot, _)) = found.get(done) else {
            return found;
        };
        let (own, pointers) = successors(path, slot);
        for next in own
            .into_iter()
            .chain(pointers.iter().filter_map(|it| target(path, it)))
        {
            add(&mut found, next, Some(done));
        }
        done += 1;
    }
}
