//! Keeps the stack in pieces within which addresses can be compared by their spelling.
//!
//! A frame of fixed size lies a constant distance from its caller's. A realigned frame or a
//! variable-length array does not, and a write there would erase every note above it. So the stack
//! is split where the pointer moves by an amount that varies, and merged when it comes back.

use crashproof_binary::Register;
use crashproof_logic::{Int, Note, Reshape, Saying, Slot, Step, Term, le};

use crate::state::{Awaited, Heuristic, Path, STACK, Stage, is_based_on};

/// Follows a change of the stack pointer from `old`. The free stack stays in its first slot.
/// A frame that is `realigned` keeps only its saved registers where they were.
pub fn stack_moved(path: &mut Path, old: Option<&Term>, realigned: bool) {
    let (Some(new), Some(_)) = (path.register(Register::STACK), path.state.object(STACK)) else {
        return;
    };
    let new = new.clone();
    if !merge_stack(path, &new)
        && path.uses(Heuristic::StackPieces)
        && let Some(old) = old.filter(|old| old.gap(&new).is_none())
        && path.object(STACK).stop.gap(&new).is_none()
    {
        let slots = vec![STACK, path.free_slots(1)[0]];
        let values = path
            .object(STACK)
            .notes
            .iter()
            .filter(|note| !note.is_addressable());
        let saved = values.filter_map(|note| old.gap(&note.from)).min();
        let split = Reshape::SplitAt(old + saved.filter(|_| realigned).unwrap_or_default());
        let _ = path.attempt(Step::UseReshape(split, vec![STACK], slots));
    }
    path.forget_values(STACK, |note| note.until.at_most(&new));
    if old.is_some_and(|old| old.at_most(&new)) {
        forget_dangling(path, &new);
        forget_inspected(path, &new);
    }
}

/// Forgets the bytes that the frames below `top` have inspected, and have not copied.
fn forget_inspected(path: &mut Path, top: &Term) {
    let is_left = |byte: &mut Awaited| matches!(&byte.stage, Stage::Inspected(frame) if (frame + 1).at_most(top));
    for byte in Vec::from_iter(path.awaited.extract_if(.., is_left)) {
        if let Some((index, _)) = byte.noted(&path.state) {
            path.reshape(Reshape::DropNotes(vec![index]), byte.slot);
        }
    }
}

/// Forgets every pointer into the frames below `top`, which have been left. The binary does not
/// trap on a use after return, since the stack stays addressable. This makes one an open check.
fn forget_dangling(path: &mut Path, top: &Term) {
    let dangles = |path: &Path, value: &Term| match value.gap(top) {
        Some(distance) => distance > Int::ZERO,
        None => is_based_on(value, path.object(STACK)) && path.holds(&le(&(value + 1), top)),
    };
    let registers = path
        .state
        .regs
        .iter()
        .filter(|(_, value)| dangles(path, value));
    for register in Vec::from_iter(registers.map(|(register, _)| register)) {
        let _ = path.attempt(Step::NameRegister(register, false));
    }
    let holds_one =
        |note: &&Note| matches!(&note.says, Saying::Contents(value, _) if dangles(path, value));
    let notes = path.objects().flat_map(|(slot, object)| {
        let notes = object.notes.iter().filter(holds_one);
        notes.map(move |note| (slot, note.clone()))
    });
    for (slot, dead) in Vec::from_iter(notes) {
        path.forget_values(slot, |note| *note == dead);
    }
}

/// Forgets the slots at these distances above the stack pointer.
pub fn forget_slots(path: &mut Path, distances: &[i128]) {
    if let (Some(pointer), Some(_)) = (path.register(Register::STACK), path.state.object(STACK)) {
        let pointer = pointer.clone();
        let distance = |note: &Note| pointer.gap(&note.from)?.to_i128();
        path.forget_values(STACK, |note| {
            distance(note).is_some_and(|d| distances.contains(&d))
        });
    }
}

/// Takes back the pieces above the free stack, up to the one that `pointer` has returned to.
fn merge_stack(path: &mut Path, pointer: &Term) -> bool {
    let mut pieces: Vec<Slot> = Vec::new();
    let mut stop = &path.object(STACK).stop;
    let mut wanted = 0;
    while let Some((slot, piece)) = (path.objects())
        .find(|(slot, piece)| piece.start == *stop && *slot != STACK && !pieces.contains(slot))
    {
        pieces.push(slot);
        if piece.start.gap(pointer).is_some() {
            wanted = pieces.len();
        }
        stop = &piece.stop;
    }
    for &slot in &pieces[..wanted] {
        let _ = path.attempt(Step::UseReshape(
            Reshape::Merge,
            vec![STACK, slot],
            vec![STACK],
        ));
    }
    wanted > 0
}
