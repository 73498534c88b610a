//! Takes an element out of an array of owned pointers, and puts it back.

use crashproof_binary::{Micro, Register, RegisterSet};
use crashproof_logic::{Note, Reshape, Slot, Term, equal, le, value_at};
use crashproof_spec::shapes::{Array, ArrayId, Measure, Role, Use};

use super::fields::shape_for;
use super::fold::{Closed, Folder};
use super::heap::{apply, exclude_null, held_at, is_null, make};
use super::segments::{
    Segment, holds_owners, lies_in, named, position, segments, segments_of, settle,
};
use crate::memory;
use crate::state::{Path, Split};
use crate::theories::theory::Write;

/// An array that does not own its elements would get one more in every round.
const MOST_ALIASES: usize = 2;

/// Some bytes, as an element of an array.
pub struct Element {
    note: Note,
    array: ArrayId,
    index: Term,
}

pub fn index_in(array: &Array, offset: &Term) -> Option<Term> {
    let place = offset - i128::from(array.field);
    place
        .divide(&array.stride.into())
        .filter(|_| place.divisible(array.stride))
}

fn element_at(path: &Path, bytes: &Write) -> Option<Element> {
    (bytes.first.gap(&bytes.last)? == 8).then_some(())?;
    let mut notes = path.object(bytes.slot).notes.iter();
    let note =
        notes.find(|it| holds_owners(path, it) && lies_in(path, it, &bytes.first, &bytes.last))?;
    let (offset, shapes) = (&bytes.first - named(note)?.1, path.shapes.borrow());
    segments_of(path, note)
        .into_iter()
        .find_map(|Segment { array, .. }| {
            let index = index_in(shapes.array(array), &offset)?;
            Some(Element {
                note: note.clone(),
                array,
                index,
            })
        })
}

impl Element {
    /// The segment that has it. Each that may have it is a case.
    fn segment(&self, path: &Path) -> Result<Option<Segment>, Split> {
        let mut open = None;
        for segment in segments_of(path, &self.note)
            .into_iter()
            .filter(|it| it.array == self.array)
        {
            let inside = [
                le(&segment.low, &self.index),
                le(&(&self.index + 1), &segment.high),
            ];
            let mut unproved = inside.iter().filter(|it| !path.holds(it));
            let Some(first) = unproved.clone().next().cloned() else {
                return Ok(Some(segment));
            };
            if !unproved.any(|it| it.opposite().is_some_and(|not| path.holds(&not))) {
                open = open.or(Some(Split(first)));
            }
        }
        open.map_or(Ok(None), Err)
    }
}

/// Makes a segment of one element, whose bytes are known to hold `pointer`. `owned` is its structure.
fn single(
    path: &mut Path,
    like: &Segment,
    index: &Term,
    (owned, pointer): (Slot, &Term),
) -> Option<Slot> {
    let from = |low: Term| Segment {
        low,
        high: index + 1,
        ..like.clone()
    };
    let rest = make(
        path,
        Use::Fold(like.role(), true),
        from(index + 1).arguments(),
        &[],
    )?;
    let arguments = from(index.clone()).with(&pointer.divide(&16.into())?);
    make(
        path,
        Use::Fold(like.role(), false),
        arguments,
        &[owned, rest],
    )
}

fn alias(
    path: &mut Path,
    (array, contents): (ArrayId, &Term),
    index: &Term,
    pointer: &Term,
) -> Option<Slot> {
    let same = make(
        path,
        Use::Fold(Role::Same, true),
        vec![pointer.clone(); 2],
        &[],
    )?;
    let like = Segment {
        slot: same,
        array,
        is_alias: true,
        contents: contents.clone(),
        low: index.clone(),
        high: index + 1,
        measure: pointer.clone(),
    };
    let made = single(path, &like, index, (same, pointer));
    made.or_else(|| {
        path.forget_resource(same);
        None
    })
}

/// Turns an alias into the fact that the contents hold its pointer.
fn dissolve(path: &mut Path, alias: &Segment) -> Option<()> {
    let pointer = Term::var(path.state.next_var) * 16;
    let parts = apply(
        path,
        Use::Unfold(alias.role(), false),
        alias.arguments(),
        &[alias.slot],
    )?;
    path.forget_resource(parts[1]);
    let same = vec![pointer, alias.measure.clone()];
    apply(path, Use::Unfold(Role::Same, true), same, &parts[..1]).map(drop)
}

/// Gives an element that is about to be accessed an alias, if a segment owns it.
pub fn open_element(path: &mut Path, bytes: &Write) -> Result<(), Split> {
    let Some(element) = element_at(path, bytes) else {
        return Ok(());
    };
    if let Some(segment) = element.segment(path)?.filter(|it| !it.is_alias) {
        take(path, &segment, &element.index);
    }
    Ok(())
}

fn take(path: &mut Path, segment: &Segment, index: &Term) -> Option<Slot> {
    let parts = apply(
        path,
        Use::Split(segment.array),
        segment.with(index),
        &[segment.slot],
    )?;
    let upper = Segment {
        low: index.clone(),
        ..segment.clone()
    };
    let pointer = Term::var(path.state.next_var) * 16;
    let first = apply(
        path,
        Use::Unfold(segment.role(), false),
        upper.arguments(),
        &parts[1..],
    )?;
    exclude_null(path, first[0]);
    alias(path, (segment.array, &segment.contents), index, &pointer)
}

/// Gives the pointer in an element that has an alias a note, which comes first.
pub fn note_element(path: &mut Path, bytes: &Write) -> Option<()> {
    let element = element_at(path, bytes)?;
    let segment = element.segment(path).ok()?.filter(|it| it.is_alias)?;
    dissolve(path, &segment)?;
    alias(
        path,
        (segment.array, &segment.contents),
        &segment.low,
        &segment.measure,
    )?;
    let index = position(path, bytes.slot, &element.note)?;
    let observe = Reshape::Observe(index, bytes.first.clone(), 8, segment.measure);
    path.reshape(observe, bytes.slot).then_some(())
}

/// The frames of a recursion lie in a row too.
fn is_spill(path: &Path, pc: u64) -> bool {
    matches!(path.context.program.fetch(pc), Some(Micro::Store { address, .. }) if RegisterSet::read_by(&address).contains(Register::STACK))
}

/// Whether an address varies within a block of varying size, which the path has no right to free.
fn is_record(path: &Path, slot: Slot, address: &Term) -> bool {
    let object = path.object(slot);
    !memory::is_heap_block(path, slot)
        && object.start.gap(&object.stop).is_none()
        && object.start.gap(address).is_none()
}

/// The array that a store of an owned pointer fills, if it is known to, or goes to more than one place.
fn filled_by(path: &Path, pc: u64, offset: &Term) -> Option<ArrayId> {
    let mut shapes = path.shapes.borrow_mut();
    let known = shapes.arrays().find(|it| it.1.store == pc).map(|it| it.0);
    known.or_else(|| {
        let stride = match offset.as_constant() {
            Some(_) if is_spill(path, pc) => return None,
            Some(offset) => shapes.note_offset(pc, offset)?,
            None => offset.gcd(),
        };
        let stride = stride.to_u32().filter(|it| *it >= 8)?;
        let field = offset.offset().mod_floor(&stride.into()).to_u32()?;
        Some(shapes.add_array(Array {
            stride,
            field,
            shape: None,
            store: pc,
        }))
    })
}

/// Follows the store at `pc`, whose value has the first note. A pointer to a block gets an alias.
pub fn stored(path: &mut Path, write: &Write, pc: u64) -> Option<Slot> {
    let slot = write.slot;
    let value = value_at(path.object(slot), 0).filter(|it| it.0.from == write.first && it.2 == 8);
    let value = value.map(|(note, pointer, _)| (note.clone(), pointer.clone()));
    settle(path, slot);
    let (note, pointer) = value.filter(|it| it.1.divisible(16))?;
    let is_owner = held_at(path, &pointer).is_some();
    (is_owner || pointer.is_zero()).then_some(())?;
    let Element {
        note: whole,
        array,
        index,
    } = element_at(path, write).or_else(|| {
        let object = path.object(slot);
        let mark =
            memory::addressable(path, object, &write.first, &write.last).filter(|_| is_owner)?;
        let Note { from, until, .. } = object.notes[mark].clone();
        // What a caller lends of its own array of records lies at any offset, and has any stride.
        if path.borrowed.contains(&slot) && is_record(path, slot, &write.first) {
            return None;
        }
        let array = filled_by(path, pc, &(&write.first - &from))?;
        let index = index_in(path.shapes.borrow().array(array), &(&write.first - &from))?;
        let is_named = |it: &Note| it.from == from && holds_owners(path, it);
        let known = object.notes.iter().position(is_named);
        let found = known.or_else(|| {
            path.reshape(Reshape::NameBytes(from, until), slot)
                .then_some(0)
        })?;
        Some(Element {
            note: path.object(slot).notes[found].clone(),
            array,
            index,
        })
    })?;
    let witness = Reshape::Witness(position(path, slot, &whole)?, position(path, slot, &note)?);
    path.reshape(witness, slot).then_some(())?;
    path.forget_values(slot, |it| *it == note);
    alias(path, (array, named(&whole)?.0), &index, &pointer)
}

/// Puts back the elements to which nothing else points, and joins the segments that touch.
pub fn gather(folder: &mut Folder, has_come_round: bool) -> Result<(), Split> {
    let mut kept = Vec::new();
    for alias in segments(folder.path).into_iter().filter(|it| it.is_alias) {
        let (path, pointer) = (&*folder.path, &alias.measure);
        let held = held_at(path, pointer);
        let shape = path.shapes.borrow().array(alias.array).shape;
        let free = held.as_ref().filter(|_| !folder.pinned.contains(pointer));
        let shape = shape.or_else(|| Some(shape_for(path, free?)));
        let is_live = held.is_some() || is_null(path, pointer);
        if let Some(shape) = shape {
            path.shapes.borrow_mut().set_elements(alias.array, shape);
            if let Closed::Whole(owned, instance) = folder.close(pointer, shape, None)? {
                let like = Segment {
                    is_alias: false,
                    measure: instance.measure,
                    ..alias.clone()
                };
                dissolve(folder.path, &alias)
                    .and_then(|()| single(folder.path, &like, &alias.low, (owned, pointer)));
                continue;
            }
        }
        if is_live && kept.iter().filter(|it| **it == alias.contents).count() < MOST_ALIASES {
            kept.push(alias.contents);
        } else {
            folder.path.forget_resource(alias.slot);
        }
    }
    while join_two(folder.path) {}
    if has_come_round {
        forget_freed(folder.path);
    }
    Ok(())
}

/// A loop that frees the elements in order would leave a segment behind for each that is null.
fn forget_freed(path: &mut Path) {
    let all = segments(path);
    for lower in all.iter().filter(|it| !it.is_alias) {
        let own = || {
            all.iter()
                .filter(|it| (it.array, &it.contents) == (lower.array, &lower.contents))
        };
        let begins_at = |index: Term| own().any(|it| path.holds(&equal(&it.low, &index)));
        if begins_at(&lower.high + 1) && !begins_at(lower.high.clone()) {
            path.forget_resource(lower.slot);
        }
    }
}

/// Gives whether it has made the segments fewer.
fn join_two(path: &mut Path) -> bool {
    let all = Vec::from_iter(segments(path).into_iter().filter(|it| !it.is_alias));
    if let Some(empty) = all.iter().find(|it| path.holds(&le(&it.high, &it.low))) {
        path.forget_resource(empty.slot);
        return true;
    }
    let mut pairs = all.iter().flat_map(|a| all.iter().map(move |b| (a, b)));
    let Some((lower, upper)) = pairs.find(|(a, b)| {
        a.slot != b.slot
            && (a.array, &a.contents) == (b.array, &b.contents)
            && path.holds(&equal(&a.high, &b.low))
    }) else {
        return false;
    };
    let whole = Segment {
        high: upper.high.clone(),
        ..lower.clone()
    };
    if make(
        path,
        Use::Join(whole.array),
        whole.with(&lower.high),
        &[lower.slot, upper.slot],
    )
    .is_none()
    {
        if !path.holds(&equal(&lower.measure, &upper.measure)) {
            forget_sizes(path, whole.array);
        }
        path.forget_resource(upper.slot);
    }
    true
}

/// The blocks of an array differ in their sizes, so the array cannot tell those.
fn forget_sizes(path: &Path, array: ArrayId) {
    let mut shapes = path.shapes.borrow_mut();
    let id = shapes
        .array(array)
        .shape
        .expect("its segments have elements");
    let mut shape = shapes.shape(id).clone();
    if shape.measure == Measure::Size {
        shape.measure = Measure::None;
        shapes.put_shape(id, shape);
    }
}
