//! Names the contents of a variable, and reads its elements.

use std::rc::Rc;

use crashproof_binary::View;
use crashproof_logic::{Note, Reshape, Resource, Saying, Slot, Term, in_note, le, noted_value};
use crashproof_spec::shapes::Role;
use crashproof_spec::{ITEM, array};

use super::carry::{carry_over, is_value};
use crate::memory::{self, Read, as_array};
use crate::quantifiers;
use crate::quantifiers::elements::{count_in, named, note_element, recall_element, size_of};
use crate::quantifiers::runs::is_run;
use crate::state::{Call, Path};

/// Whether an inferred predicate owns what the elements of an array point to.
fn holds_owners(path: &Path, note: &Note) -> bool {
    path.state.memory.iter().any(|(_, resource)| {
        matches!(resource, Resource::Predicate(id, arguments)
            if matches!(Role::of(*id), Some(Role::Owners(_) | Role::Alias(_)))
                && arguments.first() == named(note).map(|it| it.0))
    })
}

fn lies_in(path: &Path, note: &Note, first: &Term, last: &Term) -> bool {
    in_note(note, first, last)
        .iter()
        .all(|fact| path.holds(fact))
}

/// Whether a note names an array that is neither a run nor one of owned pointers. Those have theories
/// of their own.
pub fn is_plain_array(path: &Path, note: &Note) -> bool {
    as_array(note).is_some() && !holds_owners(path, note) && !is_run(path, note)
}

/// The note of the array that provably holds some bytes.
pub fn array_around(path: &Path, slot: Slot, first: &Term, last: &Term) -> Option<Note> {
    let object = Some(path.object(slot)).filter(|_| path.context.precision.quantifiers)?;
    let mut arrays = object.notes.iter().filter(|it| is_plain_array(path, it));
    let found = arrays.find(|note| lies_in(path, note, first, last));
    found.cloned()
}

/// The ends of the variable or the block that a pointer points into.
fn extent_around(path: &Path, slot: Slot, pointer: &Term) -> Option<(Term, Term)> {
    let object = path.object(slot);
    let mark = &object.notes[memory::addressable(path, object, pointer, &(pointer + 1))?];
    // A global's redzone follows it, so its range may begin with data that has none.
    let last = mark
        .until
        .as_constant()
        .and_then(|until| (until - 1).to_u64());
    let global = last.and_then(|last| path.context.debug.variable_at(last));
    let first = global
        .map(|symbol| Term::constant(symbol.start))
        .filter(|g| mark.from.at_most(g));
    Some((first.unwrap_or(mark.from.clone()), mark.until.clone()))
}

pub fn extent_of(path: &Path, pointer: &Term) -> Option<(Term, Term)> {
    extent_around(path, memory::locate(path, pointer, pointer)?, pointer)
}

/// Notes that the array which a pointer into this range means is no more than the range.
pub fn note_member(path: &mut Path, first: &Term, last: &Term) {
    let says = Saying::Contents(Term::ZERO, first.clone());
    let range = (first.clone(), last.clone());
    if as_array(&Note::new(first, last, says)).is_some()
        && !path.quantified.members.contains(&range)
    {
        Rc::make_mut(&mut path.quantified.members).push(range);
    }
}

fn own_note<'p>(path: &'p Path, slot: Slot, first: &Term, last: &Term) -> Option<&'p Note> {
    path.object(slot).notes.iter().find(|note| {
        (&note.from, &note.until) == (first, last) && as_array(note).is_some_and(|it| it.1 == first)
    })
}

/// The contents of what a pointer points into, and which element it points to.
pub fn array_at(path: &mut Path, slot: Slot, pointer: &Term, view: View) -> Option<(Term, Term)> {
    let variable = extent_around(path, slot, pointer)?;
    let holds_it = |(first, last): &&(Term, Term)| {
        path.holds(&le(first, pointer)) && path.holds(&le(&(pointer + 1), last))
    };
    let member = (path.quantified.members.iter().rev().find(holds_it))
        .filter(|_| own_note(path, slot, &variable.0, &variable.1).is_none());
    let (first, last) = member.cloned().unwrap_or(variable);
    let position = count_in(&(pointer - &first), view)?;
    let contents = contents_of(path, slot, &first, &last, Some(view))?;
    Some((contents, position))
}

/// Names the contents of a range, unless a note does.
pub fn contents_of(
    path: &mut Path,
    slot: Slot,
    first: &Term,
    last: &Term,
    view: Option<View>,
) -> Option<Term> {
    let Some(whole) = own_note(path, slot, first, last).cloned() else {
        return name_contents(path, slot, (first, last), view, &[]);
    };
    let (contents, _) = named(&whole)?;
    if let Some(view) = view.filter(|it| !path.quantified.views_of(contents).contains(it)) {
        for part in parts_of(path, slot, &whole) {
            carry_over(path, slot, &whole, &part, view);
        }
    }
    Some(contents.clone())
}

/// The other notes that may say something of an array's bytes.
fn parts_of(path: &Path, slot: Slot, whole: &Note) -> Vec<Note> {
    let overlaps = |note: &&Note| {
        !note.is_addressable()
            && *note != whole
            && !path.holds(&le(&note.until, &whole.from))
            && !path.holds(&le(&whole.until, &note.from))
    };
    let notes = path.object(slot).notes.iter();
    notes.filter(overlaps).cloned().collect()
}

/// Whether inference has a use for a note within an array: a value at a fixed place, or a character.
pub fn is_kept(path: &Path, whole: &Note, note: &Note) -> bool {
    let is_character =
        path.context.precision.strings && note.from.gap(&note.until) == Some(1.into());
    is_value(path, note) && (is_character || whole.from.gap(&note.from).is_some())
}

/// Gives a range new contents. The notes in `implied` say nothing that the others do not.
pub fn name_contents(
    path: &mut Path,
    slot: Slot,
    (first, last): (&Term, &Term),
    view: Option<View>,
    implied: &[Note],
) -> Option<Term> {
    let contents = Term::var(path.state.next_var);
    let says = Saying::Contents(contents.clone(), first.clone());
    let whole = Note::new(first, last, says);
    as_array(&whole)?;
    let parts = parts_of(path, slot, &whole);
    let is_inside = |note: &Note| lies_in(path, &whole, &note.from, &note.until);
    let notes = path.object(slot).notes.iter();
    let inner = Vec::from_iter(
        notes
            .filter(|it| named(it).is_some() && is_inside(it))
            .cloned(),
    );
    let earlier = parts.iter().chain(&inner).filter_map(named);
    let earlier = earlier.flat_map(|(old, _)| path.quantified.views_of(old));
    let mut views: Vec<View> = earlier.chain(view).collect();
    views.sort();
    views.dedup();
    let replaced = Vec::from_iter(inner.into_iter().filter(|it| !is_kept(path, &whole, it)));

    if !path.reshape(Reshape::NameBytes(first.clone(), last.clone()), slot) {
        return None;
    }
    for part in parts.iter().filter(|part| !implied.contains(part)) {
        for view in &views {
            carry_over(path, slot, &whole, part, *view);
        }
    }
    path.forget_values(slot, |note| replaced.contains(note));
    Some(contents)
}

/// The view in which hints read the elements of this size.
fn known_view(path: &Path, whole: &Note, view: View) -> Option<View> {
    let mut views = path.quantified.views_of(named(whole)?.0).into_iter();
    views.find(|known| known.bits == view.bits)
}

/// If an address holds an element of an array, gives its value a note, which comes first.
pub fn read_element(path: &mut Path, slot: Slot, address: &Term, view: View) -> Option<Term> {
    let whole = array_around(path, slot, address, &(address + size_of(view)))?;
    let view = known_view(path, &whole, view).unwrap_or(view);
    let position = count_in(&(address - named(&whole)?.1), view)?;
    let value = note_element(path, slot, &whole, &position, view)?;
    let element = Call {
        function: ITEM,
        operands: vec![array(named(&whole)?.0, view), position],
        result: value.clone(),
    };
    quantifiers::bound_entry(path, &element);
    quantifiers::consult(path, &value);
    Some(value)
}

/// Whether a note beside the array's gives what a load reads. If so, the element is known to be that.
pub fn is_noted(path: &mut Path, whole: &Note, read: &Read) -> bool {
    let (slot, address) = (read.slot, &read.address);
    let gives_it = |index: &usize| {
        let note = &path.object(slot).notes[*index];
        noted_value(path.context.program, &note.says, address, read.size).is_some()
    };
    let Some(index) = memory::covering(path, read).filter(gives_it) else {
        return false;
    };
    if let Some(view) = known_view(path, whole, read.view())
        && let Some(call) = recall_element(path, (slot, whole), (index, address.clone()), view)
        && let Some(value) = read_element(path, slot, address, view)
    {
        path.reshape(Reshape::DropNotes(vec![0]), slot);
        quantifiers::equate(path, &call, &value);
    }
    true
}
