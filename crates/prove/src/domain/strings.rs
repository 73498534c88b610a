//! The places in a string that differ from path to path. Each is an address, and is joined as a
//! pointer is.

use std::collections::BTreeMap;

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{Note, Object, Saying, Term, part, value_note};
use crashproof_symex::state::{Path, Place};
use crashproof_symex::theories::{self, bytes, runs};

/// The places that an object's notes spell out.
pub fn places(path: &Path, object: &Object, relevant: RegisterSet) -> BTreeMap<Place, Term> {
    let mut zeros: BTreeMap<Term, Vec<Term>> = BTreeMap::new();
    for zero in theories::zeros(path, object).filter(|_| path.context.precision.strings) {
        if let Some(variable) = theories::variable_at(path, object, &zero.address) {
            let offset = &variable.from - &object.start;
            zeros.entry(offset).or_default().push(zero.address);
        }
    }
    let mut places = BTreeMap::new();
    for (offset, addresses) in zeros {
        let furthest = theories::furthest(path, addresses.into_iter());
        places.extend(furthest.map(|address| (Place::Terminator(offset), address)));
    }
    let read = bytes(object).filter(|byte| byte.value.as_constant().is_none());
    for byte in read {
        for (register, term) in path.state.regs.iter() {
            if relevant.contains(register) && *term == byte.value {
                (places.entry(Place::Source(register))).or_insert(byte.address.clone());
            }
        }
    }
    for (_, run) in runs(object) {
        let offset = &run.from - &object.start;
        if offset.as_constant().is_some() {
            (places.entry(Place::RunEnd(offset))).or_insert(run.until.clone());
        }
    }
    places
}

/// Where a place is in an object that has no note of it.
pub fn implied(place: &Place, path: &Path, object: &Object) -> Option<Term> {
    match place {
        Place::Terminator(offset) => {
            let variable = theories::variable_at(path, object, &(&object.start + offset))?;
            theories::wide_zero(path, object, variable)
        }
        Place::Source(_) => None,
        Place::RunEnd(offset) => Some(&object.start + offset),
    }
}

/// The others are of use only where they move with some other value.
pub fn deserves_parameter(place: &Place) -> bool {
    matches!(place, Place::Terminator(_))
}

/// What is known if a place is at `address`, in an object that begins at `start`.
pub fn note_of_place(
    place: &Place,
    start: &Term,
    address: &Term,
    held: impl Fn(Register) -> Option<Term>,
) -> Option<Note> {
    match place {
        Place::Terminator(_) => Some(value_note(address, 1, &Term::ZERO)),
        Place::Source(register) => Some(value_note(address, 1, &held(*register)?)),
        Place::RunEnd(offset) => part(&(start + offset), address, &Saying::Nonzero),
    }
}
