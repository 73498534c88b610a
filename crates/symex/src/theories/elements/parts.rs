//! What a path knows of an array: a row of parts, from its first element on.

use crashproof_logic::{Note, Object, Saying, Slot, Term, equal, in_note, le, value_at};

use super::clause::{Clause, clauses_of};
use crate::quantifiers::runs::is_run;
use crate::state::{Array, Path};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A run, or a piece of one.
    Run(Note),
    Zeros(Note),
    /// One element, and which of its fields have notes.
    Element(Vec<bool>),
}

#[derive(Clone, Debug)]
pub struct Part {
    pub from: Term,
    pub until: Term,
    pub kind: Kind,
}

impl Part {
    pub fn holds(&self, path: &Path, array: &Array, element: &Term) -> bool {
        let range = Note::new(&self.from, &self.until, Saying::Addressable);
        let bounds = in_note(&range, element, &(element + array.stride()));
        bounds.iter().all(|fact| path.holds(fact))
    }

    pub fn is_zeros(&self) -> bool {
        matches!(self.kind, Kind::Zeros(_))
    }
}

/// The arrays in an object, each with the position among the attempt's of one like it. A run takes its
/// array along when it is copied or lent.
pub fn arrays_in(path: &Path, slot: Slot) -> Vec<(usize, Array)> {
    let all = || path.arrays.iter().enumerate();
    let own = all().filter(|it| it.1.slot() == slot);
    let mut arrays = Vec::from_iter(own.map(|(number, it)| (number, it.clone())));
    let Some(object) = path.state.object(slot).filter(|_| !path.clauses.is_empty()) else {
        return arrays;
    };
    for note in object.notes.iter().filter(|it| is_run(path, it)) {
        let clauses = Vec::from_iter(clauses_of(path, note).map(|it| it.1));
        let is_like = |array: &Array| {
            let has = |it: &Clause| it.fields.iter().all(|field| array.fields.contains(field));
            clauses
                .iter()
                .all(|it| it.stride == array.stride() && has(it))
        };
        if let Saying::Contents(_, origin) = &note.says
            && let Some(from) = object.start.gap(origin).and_then(|it| it.to_i64())
            && !(arrays.iter()).any(|(_, it)| it.from == from && it.stride() == clauses[0].stride)
        {
            let like = all().find(|it| is_like(it.1));
            arrays.extend(like.map(|(number, it)| (number, it.at(slot, from))));
        }
    }
    arrays
}

/// The runs and then the single elements, wherever they lie.
fn noted_parts(path: &Path, array: &Array, object: &Object) -> Vec<Part> {
    let (start, mut runs, mut elements) = (array.start(object), Vec::new(), Vec::<Part>::new());
    for (index, note) in object.notes.iter().enumerate() {
        let Saying::Contents(_, origin) = &note.says else {
            continue;
        };
        if is_run(path, note) {
            let first = clauses_of(path, note).next();
            if *origin == start && first.is_some_and(|(_, it)| it.stride == array.stride()) {
                runs.push(Part {
                    from: note.from.clone(),
                    until: note.until.clone(),
                    kind: Kind::Run(note.clone()),
                });
            }
        } else if let Some((_, _, size)) = value_at(object, index)
            && let Some((from, offset)) = array.element_at(object, &note.from)
        {
            let noted = array.fields.iter().map(|it| it.overlaps(offset, size));
            match elements.iter_mut().find(|it| it.from == from) {
                Some(Part {
                    kind: Kind::Element(known),
                    ..
                }) => known.iter_mut().zip(noted).for_each(|(a, b)| *a |= b),
                _ if noted.clone().any(|it| it) => elements.push(Part {
                    until: &from + array.stride(),
                    kind: Kind::Element(noted.collect()),
                    from,
                }),
                _ => {}
            }
        }
    }
    runs.extend(elements);
    runs
}

/// The whole elements from an address on that one note says to be zero.
fn zeros_from(array: &Array, object: &Object, from: &Term) -> Option<Part> {
    let last = &object.start + i128::from(array.until);
    let part = |note: &Note| {
        let end = match last.at_most(&note.until) {
            true => &last,
            false => &note.until,
        };
        let until = end - (end - from).offset().mod_floor(&array.stride());
        let is_whole = (&until - from).divisible(array.stride) && !until.at_most(from);
        is_whole.then(|| Part {
            from: from.clone(),
            until,
            kind: Kind::Zeros(note.clone()),
        })
    };
    let is_zero = |note: &&Note| {
        let reaches = from.at_most(&note.until) || note.until == object.stop;
        note.says == Saying::Filled(Term::ZERO)
            && (note.from == *from || note.from.at_most(from) && reaches)
    };
    object.notes.iter().filter(is_zero).find_map(part)
}

/// Each ends where the next begins.
pub fn parts(path: &Path, array: &Array) -> Vec<Part> {
    let Some(object) = path.state.object(array.slot()) else {
        return Vec::new();
    };
    let (mut noted, mut row) = (noted_parts(path, array, object), Vec::new());
    let mut end = array.start(object);
    loop {
        let spelled = noted.iter().position(|it| it.from == end);
        let is_next = |it: &Part| it.from.gap(&end).is_none() && path.holds(&equal(&it.from, &end));
        let next = match (spelled, zeros_from(array, object, &end)) {
            (Some(index), _) if matches!(noted[index].kind, Kind::Run(_)) => noted.remove(index),
            (_, Some(zeros)) => zeros,
            _ => match spelled.or_else(|| noted.iter().position(is_next)) {
                Some(index) => noted.remove(index),
                None => break,
            },
        };
        end = next.until.clone();
        row.push(next);
    }
    while (row.last()).is_some_and(|it| !path.holds(&le(&it.until, &object.stop))) {
        row.pop();
    }
    row
}

/// In an array that is filled from its start, those are not yet elements.
pub fn without_last_zeros(parts: &[Part]) -> &[Part] {
    let last = parts.iter().rposition(|it| !it.is_zeros());
    &parts[..last.map_or(0, |it| it + 1)]
}
