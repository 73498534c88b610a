//! Finds the terminators and runs among an object's notes.

use std::cmp::Reverse;

use crashproof_logic::{
    Note, Object, Reshape, Saying, Slot, Slots, Term, nonzero_at, note_entails, noted_byte,
    noted_value,
};

use crate::state::Path;

/// A zero is looked for in so many last bytes of a wider note.
const SEARCHED_BYTES: i128 = 8;

/// A note of one byte.
#[derive(Clone)]
pub struct Byte {
    pub index: usize,
    pub address: Term,
    pub value: Term,
}

pub fn bytes(object: &Object) -> impl Iterator<Item = Byte> {
    (0..object.notes.len()).filter_map(|index| {
        let (address, value) = noted_byte(object, index)?;
        Some(Byte {
            index,
            address: address.clone(),
            value: value.clone(),
        })
    })
}

pub fn runs(object: &Object) -> impl Iterator<Item = (usize, &Note)> {
    (0..object.notes.len()).filter_map(|index| Some((index, nonzero_at(object, index)?)))
}

/// Whether `a <= b`, as far as linear programming tells without a search.
pub fn is_at_most(path: &Path, a: &Term, b: &Term) -> bool {
    (path.greatest(&(a - b))).is_some_and(|excess| !excess.is_positive())
}

pub fn coincide(path: &Path, a: &Term, b: &Term) -> bool {
    is_at_most(path, a, b) && is_at_most(path, b, a)
}

pub fn is_zero(path: &Path, value: &Term) -> bool {
    (path.rough_range(value).single()).is_some_and(|value| value.is_zero())
}

pub fn is_zero_byte(path: &Path, note: &Note) -> bool {
    matches!(&note.says, Saying::Contents(value, origin)
        if *origin == note.from && note.until == origin + 1 && is_zero(path, value))
}

pub fn zeros(path: &Path, object: &Object) -> impl Iterator<Item = Byte> {
    bytes(object).filter(|byte| is_zero(path, &byte.value))
}

/// The addressable range that holds the least value of an address.
pub fn variable_at<'o>(path: &Path, object: &'o Object, address: &Term) -> Option<&'o Note> {
    let least = &object.start - path.greatest(&(&object.start - address))?;
    let holds_it = |note: &&Note| note.from.at_most(&least) && !note.until.at_most(&least);
    let marks = object.notes.iter().filter(|note| note.is_addressable());
    marks.filter(holds_it).max_by_key(|n| n.from.offset())
}

/// Of some addresses, one that no other provably passes. Of equal ones it is the eldest, which
/// more paths share.
pub fn furthest(path: &Path, addresses: impl Iterator<Item = Term>) -> Option<Term> {
    let mut addresses: Vec<Term> = addresses.collect();
    addresses.sort_by_key(|address| Reverse(address.vars().max()));
    (addresses.into_iter()).reduce(|a, b| if is_at_most(path, &a, &b) { b } else { a })
}

pub fn zeros_in(path: &Path, object: &Object, variable: &Note) -> Vec<Byte> {
    let is_inside = |zero: &Byte| variable_at(path, object, &zero.address) == Some(variable);
    zeros(path, object).filter(is_inside).collect()
}

/// The last zero of a variable that a wider note holds: a fill, the image or a constant.
pub fn wide_zero(path: &Path, object: &Object, variable: &Note) -> Option<Term> {
    let last_zero = |note: &Note| {
        let overruns = variable.until.at_most(&note.until);
        let end = if overruns { variable } else { note };
        if !overruns && !note.until.at_most(&variable.until) {
            return None;
        }
        let mut addresses = (1..=SEARCHED_BYTES).map(|back| &end.until - back);
        addresses.find(|address| {
            puts_zero(path, note, address) && is_at_most(path, &variable.from, address)
        })
    };
    furthest(path, object.notes.iter().filter_map(last_zero))
}

fn puts_zero(path: &Path, note: &Note, address: &Term) -> bool {
    let value = noted_value(path.context.program, &note.says, address, 1);
    value.is_some_and(|value| value.is_zero())
        && (address + 1).at_most(&note.until)
        && is_at_most(path, &note.from, address)
}

/// Gives a zero in a wider note a note of its own.
pub fn recall_zero(path: &mut Path, slot: Slot, address: &Term) -> bool {
    let notes = &path.object(slot).notes;
    let index = notes.iter().position(|n| puts_zero(path, n, address));
    index.is_some_and(|index| path.reshape(Reshape::Recall(index, address.clone(), 1), slot))
}

/// The terminators of a variable that an address has not passed, after any step that makes one.
pub fn terminators_ahead(
    path: &mut Path,
    slot: Slot,
    variable: &Note,
    address: &Term,
) -> Vec<Byte> {
    let ahead = |path: &Path| {
        let mut zeros = zeros_in(path, path.object(slot), variable);
        zeros.retain(|zero| is_at_most(path, address, &zero.address));
        zeros
    };
    let noted = ahead(path);
    if noted.is_empty()
        && let Some(zero) = wide_zero(path, path.object(slot), variable)
        && is_at_most(path, address, &zero)
        && recall_zero(path, slot, &zero)
    {
        return ahead(path);
    }
    noted
}

/// Notes a byte again under another spelling of its address. The new note comes first.
pub fn relocate_byte(path: &mut Path, slot: Slot, address: &Term) -> bool {
    let byte = bytes(path.object(slot)).find(|byte| coincide(path, &byte.address, address));
    byte.is_some_and(|byte| path.reshape(Reshape::Relocate(byte.index, address.clone()), slot))
}

/// Spells bytes and runs as a label wants them.
pub fn respell_strings(path: &mut Path, wanted: &Slots) {
    let objects = wanted
        .iter()
        .filter(|_| path.context.precision.follows_sources());
    let objects: Vec<_> = (objects.filter_map(|(slot, r)| Some((*slot, r.as_object()?)))).collect();
    for (slot, object) in objects {
        for (index, note) in object.notes.iter().enumerate() {
            if note.says == Saying::Nonzero || noted_byte(object, index).is_some() {
                respell(path, slot, note);
            }
        }
    }
}

fn respell(path: &mut Path, slot: Slot, wanted: &Note) {
    let Some(object) = path.state.object(slot) else {
        return;
    };
    if (object.notes.iter()).any(|note| note_entails(note, wanted).is_some()) {
        return;
    }
    let Note { from, until, says } = wanted;
    if *says != Saying::Nonzero {
        if !relocate_byte(path, slot, from) {
            recall_zero(path, slot, from);
        }
        return;
    }
    let run = runs(object)
        .find(|(_, run)| run.from == *from)
        .map(|(index, _)| index);
    if let Some(index) = run {
        path.reshape(Reshape::Narrow(index, from.clone(), until.clone()), slot);
    }
}
