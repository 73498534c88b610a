//! Joins the notes that are not single values: what is addressable, filled, or as it was loaded.
//! They are compared by their offsets, since their object may be another one on each path.

use crashproof_logic::{Note, Object, Saying, Term, Var};

use super::store::{array_in, cell_size};

/// Stands for the size of an object whose size varies.
pub const SIZE: Var = Var(u32::MAX);

fn shifted(note: &Note, place: impl Fn(&Term) -> Term) -> Note {
    let says = match &note.says {
        Saying::Image(origin) => Saying::Image(place(origin)),
        Saying::Contents(number, origin) => Saying::Contents(number.clone(), place(origin)),
        other => other.clone(),
    };
    Note::new(&place(&note.from), &place(&note.until), says)
}

/// The notes of an object by their offsets, but for those that mention a variable from `base` on.
fn relative(object: &Object, size_varies: bool, base: Var) -> Vec<Note> {
    let is_range = |note: &&Note| {
        cell_size(note).is_none()
            && note.says != Saying::Nonzero
            && array_in(object, note).is_none()
    };
    let ranges = object.notes.iter().filter(is_range);
    let by_offset = |note: &Note| {
        let mut moved = shifted(note, |term| term - &object.start);
        if size_varies && note.until == object.stop {
            moved.until = Term::var(SIZE);
        }
        moved
    };
    let is_inherited = |term: &Term| term.scoped(base) || term.as_var() == Some(SIZE);
    let all = ranges.map(by_offset);
    all.filter(|note| note.terms().all(is_inherited)).collect()
}

fn overlap(a: &Note, b: &Note) -> Option<Note> {
    if a.says != b.says || matches!(a.says, Saying::Contents(..)) {
        return None;
    }
    let from = if a.from.gap(&b.from)?.is_negative() {
        &a.from
    } else {
        &b.from
    };
    let until = if a.until.gap(&b.until)?.is_negative() {
        &b.until
    } else {
        &a.until
    };
    (!until.at_most(from)).then(|| Note::new(from, until, a.says.clone()))
}

/// Two lists of notes mostly have one order, so each search goes on where the last one ended.
#[derive(Default)]
pub struct Search(usize);

impl Search {
    pub fn find(&mut self, notes: &[Note], is_it: impl Fn(usize, &Note) -> bool) -> Option<usize> {
        let found = (self.0..notes.len())
            .chain(0..self.0)
            .find(|at| is_it(*at, &notes[*at]))?;
        self.0 = found + 1;
        Some(found)
    }
}

/// What all of the objects say, by offsets.
pub fn common_ranges(objects: &[&Object], size_varies: bool, base: Var) -> Vec<Note> {
    let each = objects.iter().map(|o| relative(o, size_varies, base));
    let intersect = |known: Vec<Note>, other: Vec<Note>| {
        let mut search = Search::default();
        let shared = |note: &Note| match search.find(&other, |_, it| it == note) {
            Some(_) => vec![note.clone()],
            None => other.iter().filter_map(|n| overlap(note, n)).collect(),
        };
        known.iter().flat_map(shared).collect()
    };
    each.reduce(intersect).unwrap_or_default()
}

/// A note by offsets, in the object from `start` to `stop`.
pub fn placed(note: &Note, start: &Term, stop: &Term) -> Note {
    shifted(note, |offset| match offset.as_var() {
        Some(SIZE) => stop.clone(),
        _ => start + offset,
    })
}
