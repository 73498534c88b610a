//! The window of a write: the range whose notes it may erase.

use crashproof_binary::Register;
use crashproof_logic::{Int, Note, Object, Saying, Term, in_note, le};

use super::locate;
use crate::state::{Heuristic, Path};

fn is_uniform(note: &Note) -> bool {
    matches!(note.says, Saying::Filled(_) | Saying::Image(_))
}

/// What a write at a varying place may touch: its whole variable, short of the values that
/// it cannot reach. A tighter window would grow with each round of a loop.
pub fn reach(path: &Path, object: &Object, first: &Term, last: &Term) -> Option<(Term, Term)> {
    if first.gap(last).is_some() && is_comparable(path, object, first) {
        return None;
    }
    let extent = locate::extent(path, object, first, last);
    let variable = (locate::addressable(path, object, first, last).map(|i| &object.notes[i]))
        .filter(|note| {
            in_note(note, first, last)
                .iter()
                .all(|fact| path.holds(fact))
        });
    let (mut low, mut high) = match variable {
        Some(note) => (&note.from, &note.until),
        None => (&object.start, &object.stop),
    };
    for note in object.notes.iter() {
        let is_fields = is_uniform(note) && path.uses(Heuristic::FieldWindows);
        if !is_fields && !matches!(note.says, Saying::Contents(..)) {
            continue;
        }
        if extent.begins_from(&note.until) && low.at_most(&note.until) {
            low = &note.until;
        }
        // A copy of varying length leaves empty notes, which may begin past the object.
        let is_inside = || *high == object.stop && path.holds(&le(&note.from, high));
        if extent.ends_by(&note.from) && (note.from.at_most(high) || is_inside()) {
            high = &note.from;
        }
    }
    if !path.uses(Heuristic::FieldWindows) {
        return Some((low.clone(), high.clone()));
    }
    // The fields of a cleared or static struct have no notes of their own.
    let within_uniform = |offset: &Option<Int>, side: i128| {
        let point = &object.start + offset.as_ref()?;
        let byte = &point + side;
        let covers = |note: &&Note| {
            is_uniform(note) && note.from.at_most(&byte) && (&byte + 1).at_most(&note.until)
        };
        object.notes.iter().find(covers).map(|_| point)
    };
    let from = within_uniform(&extent.offsets.low, -1).filter(|point| low.at_most(point));
    let until = within_uniform(&extent.offsets.high, 0).filter(|point| point.at_most(high));
    Some((from.unwrap_or(low.clone()), until.unwrap_or(high.clone())))
}

/// Whether an address is a fixed distance from an end of its object, as its notes are.
fn is_comparable(path: &Path, object: &Object, address: &Term) -> bool {
    let at_start = |note: &Note| object.start.gap(&note.from).is_some();
    let is_in_frame = |pointer: &Term| pointer.gap(address).is_some();
    object.start.gap(address).is_some()
        || path.register(Register::STACK).is_some_and(is_in_frame)
        || object.stop.gap(address).is_some()
            && !object
                .notes
                .iter()
                .any(|n| !n.is_addressable() && at_start(n))
}
