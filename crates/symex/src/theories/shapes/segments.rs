//! The segments of arrays of owned pointers, and the notes that name those arrays.
//!
//! A note names the contents of the array's whole variable. A segment owns what some of the elements
//! of those contents point to. An *alias* is a segment of one element, whose block is held apart.

use crashproof_logic::{
    Ending, Fact, Law, Note, Relation, Reshape, Resource, Saying, Script, Slot, Slots, Term, Var,
    in_note, le,
};
use crashproof_spec::shapes::{Array, ArrayId, Role, Use, elements_differ};

use super::heap::make;
use crate::quantifiers;
use crate::state::Path;

#[derive(Clone)]
pub struct Segment {
    pub slot: Slot,
    pub array: ArrayId,
    pub is_alias: bool,
    pub contents: Term,
    pub low: Term,
    pub high: Term,
    /// Of an alias, the pointer.
    pub measure: Term,
}

impl Segment {
    pub fn role(&self) -> Role {
        match self.is_alias {
            true => Role::Alias(self.array),
            false => Role::Owners(self.array),
        }
    }

    pub fn arguments(&self) -> Vec<Term> {
        [&self.contents, &self.low, &self.high, &self.measure]
            .map(Term::clone)
            .into()
    }

    /// Its arguments, and one more.
    pub fn with(&self, more: &Term) -> Vec<Term> {
        [self.arguments(), vec![more.clone()]].concat()
    }
}

pub fn segments(path: &Path) -> Vec<Segment> {
    let segment = |(slot, resource): &(Slot, Resource)| {
        let Resource::Predicate(id, arguments) = resource else {
            return None;
        };
        let (array, is_alias) = match Role::of(*id)? {
            Role::Owners(array) => (array, false),
            Role::Alias(array) => (array, true),
            _ => return None,
        };
        let [contents, low, high, measure] = arguments.clone().try_into().ok()?;
        Some(Segment {
            slot: *slot,
            array,
            is_alias,
            contents,
            low,
            high,
            measure,
        })
    };
    path.state.memory.iter().filter_map(segment).collect()
}

/// The contents that a note names, and their origin.
pub fn named(note: &Note) -> Option<(&Term, &Term)> {
    match &note.says {
        Saying::Contents(contents, origin) if contents.as_var().is_some() => {
            Some((contents, origin))
        }
        _ => None,
    }
}

/// The segments of what a note names, in ascending order as far as that is provable.
pub fn segments_of(path: &Path, note: &Note) -> Vec<Segment> {
    let Some((contents, _)) = named(note).filter(|_| path.context.precision.shapes) else {
        return Vec::new();
    };
    let mut sorted: Vec<Segment> = Vec::new();
    for new in segments(path)
        .into_iter()
        .filter(|it| it.contents == *contents)
    {
        let follows = |old: &Segment| {
            old.array > new.array || old.array == new.array && path.holds(&le(&new.high, &old.low))
        };
        sorted.insert(sorted.iter().position(follows).unwrap_or(sorted.len()), new);
    }
    sorted
}

pub fn holds_owners(path: &Path, note: &Note) -> bool {
    let contents = named(note).filter(|_| path.context.precision.shapes);
    contents.is_some_and(|(contents, _)| segments(path).iter().any(|it| it.contents == *contents))
}

pub fn position(path: &Path, slot: Slot, note: &Note) -> Option<usize> {
    path.object(slot).notes.iter().position(|it| it == note)
}

pub fn lies_in(path: &Path, note: &Note, first: &Term, last: &Term) -> bool {
    in_note(note, first, last).iter().all(|it| path.holds(it))
}

/// The end of the variable that begins at an origin.
fn end_of(path: &Path, slot: Slot, origin: &Term) -> Option<Term> {
    let mut marks = path
        .object(slot)
        .notes
        .iter()
        .filter(|it| it.is_addressable());
    marks
        .find(|it| it.from == *origin)
        .map(|it| it.until.clone())
}

/// Gives each array of an object a note of its whole variable again, after a write or a copy.
pub fn settle(path: &mut Path, slot: Slot) {
    let notes = path.object(slot).notes.clone();
    let mut seen = Vec::new();
    for note in notes.iter() {
        if !holds_owners(path, note) || seen.contains(&&note.says) {
            continue;
        }
        seen.push(&note.says);
        let (_, origin) = named(note).expect("it holds owners");
        let Some(end) = end_of(path, slot, origin) else {
            continue;
        };
        let whole = Note::new(origin, &end, note.says.clone());
        if notes.contains(&whole) {
            path.forget_values(slot, |it| it.says == whole.says && *it != whole);
        } else if path.reshape(Reshape::NameBytes(origin.clone(), end), slot) {
            let renamed = path.object(slot).notes[0].clone();
            let mut pieces =
                Vec::from_iter(notes.iter().filter(|it| it.says == whole.says).cloned());
            pieces.sort_by_key(|it| it.from != *origin);
            for segment in segments_of(path, note) {
                if transfer(path, slot, &segment, &pieces, &renamed).is_none() {
                    path.forget_resource(segment.slot);
                }
            }
            path.forget_values(slot, |it| it.says == whole.says);
        }
    }
}

/// Moves a segment to the contents of `whole`, which agree with its own in the `pieces`.
fn transfer(
    path: &mut Path,
    slot: Slot,
    segment: &Segment,
    pieces: &[Note],
    whole: &Note,
) -> Option<Slot> {
    let array = path.shapes.borrow().array(segment.array).clone();
    let (contents, _) = named(whole)?;
    let terms = [&segment.contents, &segment.low, &segment.high, contents].map(Term::clone);
    let found = path.state.next_var;
    let refute = |path: Path| refute_difference(path, slot, (&array, found), pieces, whole);
    quantifiers::aside(path, &elements_differ(&array, terms), refute).then_some(())?;
    make(
        path,
        Use::Transfer(segment.role()),
        segment.with(contents),
        &[segment.slot],
    )
}

/// Closes a path on which the variables from `found` on are an index and two values that differ.
fn refute_difference(
    mut path: Path,
    slot: Slot,
    (array, found): (&Array, Var),
    pieces: &[Note],
    whole: &Note,
) -> Option<Script> {
    let Some((piece, later)) = pieces
        .split_first()
        .filter(|_| path.solver.refute().is_none())
    else {
        return quantifiers::absurd(path);
    };
    let (contents, origin) = named(whole)?;
    let [index, old, new] = [0, 1, 2].map(|it| Term::var(found.advance(it)));
    let (place, address) = (array.place(&index), origin + array.place(&index));
    let is_inside: Fact = le(&(&address + 8), &piece.until);
    if !path.holds(&is_inside) {
        let (inside, above) = path.state.cases(&is_inside).ok()?;
        let refute = |state, pieces| {
            refute_difference(path.continued(state), slot, (array, found), pieces, whole)
        };
        let ending = Ending::Cases(
            is_inside,
            refute(inside, &pieces[..1])?,
            refute(above, later)?,
        );
        return Some(path.trace.into_script(ending.into()));
    }
    let observe = Reshape::Observe(position(&path, slot, piece)?, address, 8, old.clone());
    path.reshape(observe, slot).then_some(())?;
    let witness = Reshape::Witness(position(&path, slot, whole)?, 0);
    let same = Law::Functional(Relation::Reads(8), contents.clone(), place, old, new);
    (path.reshape(witness, slot) && path.law(same)).then_some(())?;
    quantifiers::absurd(path)
}

/// Spells the end of each array as a label wants it.
pub fn respell_arrays(path: &mut Path, wanted: &Slots) {
    let objects = wanted
        .iter()
        .filter_map(|(slot, it)| Some((*slot, it.as_object()?)));
    for (slot, object) in objects {
        for want in object.notes.iter() {
            let differs = |have: &Note| have.says == want.says && have != want;
            if holds_owners(path, want)
                && let Some(have) = path.state.object(slot)
                && let Some(index) = have.notes.iter().position(differs)
            {
                path.reshape(
                    Reshape::Narrow(index, want.from.clone(), want.until.clone()),
                    slot,
                );
            }
        }
    }
}
