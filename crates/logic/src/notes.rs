//! Cutting and joining notes, by the spelling of their addresses alone. Mirrors `Notes.v`.

use crate::{Fact, Note, Object, Saying, Term, le};

/// A note, unless it is plainly empty.
pub fn part(first: &Term, last: &Term, says: &Saying) -> Option<Note> {
    (!last.at_most(first)).then(|| Note::new(first, last, says.clone()))
}

pub fn begins_by(o: &Object, n: &Note, point: &Term) -> bool {
    n.from.at_most(point) || n.from == o.start
}

pub fn lasts_to(o: &Object, n: &Note, point: &Term) -> bool {
    point.at_most(&n.until) || n.until == o.stop
}

/// What a note says below and above the window.
pub fn outside(o: &Object, low: &Term, high: &Term, n: &Note) -> [Option<Note>; 2] {
    if n.until.at_most(low) || high.at_most(&n.from) {
        return [Some(n.clone()), None];
    }
    [
        part(&n.from, low, &n.says).filter(|_| lasts_to(o, n, low)),
        part(high, &n.until, &n.says).filter(|_| begins_by(o, n, high)),
    ]
}

/// What a note says inside the window.
pub fn within(o: &Object, low: &Term, high: &Term, n: &Note) -> Option<Note> {
    let first = if begins_by(o, n, low) {
        low
    } else {
        (low.at_most(&n.from) || *low == o.start).then_some(&n.from)?
    };
    let last = if lasts_to(o, n, high) {
        high
    } else {
        (n.until.at_most(high) || *high == o.stop).then_some(&n.until)?
    };
    part(first, last, &n.says)
}

fn erase(o: &Object, low: &Term, high: &Term, marks: bool) -> Vec<Note> {
    let mut kept = Vec::with_capacity(o.notes.len() + 2);
    for note in o.notes.iter() {
        if note.is_addressable() == marks {
            kept.extend(outside(o, low, high, note).into_iter().flatten());
        } else {
            kept.push(note.clone());
        }
    }
    kept
}

/// The notes after the window's values change.
pub fn erase_values(o: &Object, low: &Term, high: &Term) -> Vec<Note> {
    erase(o, low, high, false)
}

/// The notes after the window's addressability changes.
pub fn erase_marks(o: &Object, low: &Term, high: &Term) -> Vec<Note> {
    erase(o, low, high, true)
}

/// Adds an addressable range last, joined with those that it touches.
pub fn add_addressable(first: &Term, last: &Term, notes: &mut Vec<Note>) {
    let (mut first, mut last) = (first.clone(), last.clone());
    notes.retain(|note| {
        if note.is_addressable() && note.until == first {
            first = note.from.clone();
        } else if note.is_addressable() && note.from == last {
            last = note.until.clone();
        } else {
            return true;
        }
        false
    });
    notes.extend(part(&first, &last, &Saying::Addressable));
}

/// What a note says of a copy of its bytes, `distance` further on.
pub fn moved(distance: &Term, n: &Note) -> Option<Note> {
    let says = match &n.says {
        Saying::Addressable => return None,
        Saying::Image(origin) => Saying::Image(origin + distance),
        Saying::Filled(byte) => Saying::Filled(byte.clone()),
        Saying::Contents(number, origin) => Saying::Contents(number.clone(), origin + distance),
        Saying::Nonzero => Saying::Nonzero,
    };
    Some(Note {
        from: &n.from + distance,
        until: &n.until + distance,
        says,
    })
}

/// The notes without those at the ascending positions `dropped`.
pub fn drop_notes(dropped: &[usize], notes: &[Note]) -> Vec<Note> {
    let mut dropped = dropped.iter().peekable();
    let kept = notes
        .iter()
        .enumerate()
        .filter(|(index, _)| dropped.next_if_eq(&index).is_none());
    kept.map(|(_, note)| note.clone()).collect()
}

pub fn in_note(n: &Note, first: &Term, last: &Term) -> Vec<Fact> {
    vec![le(&n.from, first), le(last, &n.until)]
}

pub fn in_object(o: &Object, first: &Term, last: &Term) -> Vec<Fact> {
    vec![le(&o.start, first), le(last, &o.stop)]
}
