//! Objects share no byte, which decides a test such as `buffer != on_the_stack`, or one for overlap.

use crashproof_logic::{Ending, Fact, Reshape, Slot, Step, Term, in_object, le};

use crate::quantifiers;
use crate::state::{Heuristic, Path, Split, anchor};

/// Learns that two pointers differ, if each is provably at a byte of an object of its own.
pub fn tell_objects_apart(path: &mut Path, x: &Term, y: &Term) {
    if !path.uses(Heuristic::DistinctBlocks) {
        return;
    }
    let (Some(one), Some(other)) = (object_of(path, x), object_of(path, y)) else {
        return;
    };
    let differ = Fact::Ne(x - y);
    let is_inside = |slot, at: &Term| {
        path.prove_all(&in_object(path.object(slot), at, &(at + 1)))
            .is_ok()
    };
    if one == other || path.holds(&differ) || !is_inside(one, x) || !is_inside(other, y) {
        return;
    }
    learn_unshared(path, &differ, [one, other], x);
}

/// For an ordered comparison of pointers into two objects: in each order of those, one ends before the other begins.
pub fn order_objects(path: &mut Path, x: &Term, y: &Term) -> Result<(), Split> {
    let slots = [x, y].map(|it| anchor(&path.state.memory, it).map(|(slot, _)| slot));
    let [Some(one), Some(other)] = slots else {
        return Ok(());
    };
    let has_byte = |slot| {
        path.holds(&le(
            &(&path.object(slot).start + 1),
            &path.object(slot).stop,
        ))
    };
    if one == other || !path.uses(Heuristic::DistinctBlocks) || !has_byte(one) || !has_byte(other) {
        return Ok(());
    }
    for (lower, upper) in [(one, other), (other, one)] {
        let (first, start) = (path.object(lower), path.object(upper).start.clone());
        if path.holds(&le(&first.start, &start)) {
            let ends_before = le(&first.stop, &start);
            if !path.holds(&ends_before) {
                learn_unshared(path, &ends_before, [lower, upper], &start);
            }
            return Ok(());
        }
    }
    Err(Split(le(
        &path.object(one).start,
        &path.object(other).start,
    )))
}

/// Learns a fact without which both objects would hold the byte at `address`.
fn learn_unshared(path: &mut Path, fact: &Fact, objects: [Slot; 2], address: &Term) {
    quantifiers::aside(path, fact, |mut failing| {
        let (shared, address) = (failing.state.known.next_fact(), vec![address.clone()]);
        let disjoint = Step::UseReshape(Reshape::Disjoint, objects.into(), Vec::new());
        failing.attempt(disjoint).ok()?;
        let goals = failing.state.contradict(shared, &address).ok()?;
        let ending = Ending::Contradict(shared, address, failing.prove_all(&goals).ok()?);
        Some(failing.trace.into_script(ending.into()))
    });
}

/// A piece of the stack or the heap, or the segment of the program that holds a fixed address.
fn object_of(path: &Path, pointer: &Term) -> Option<Slot> {
    if let Some((slot, _)) = anchor(&path.state.memory, pointer) {
        return Some(slot);
    }
    let mut objects = path.objects();
    let holder = objects.find(|(_, o)| o.start.at_most(pointer) && (pointer + 1).at_most(&o.stop));
    holder.map(|(slot, _)| slot)
}
