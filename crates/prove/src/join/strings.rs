//! The places in a string that differ from path to path. Each is an address, and is joined as a
//! pointer is.

use std::collections::BTreeMap;

use crashproof_binary::Register;
use crashproof_logic::{Note, Object, Saying, Term, part, value_note};

use crate::flow::Registers;
use crate::path::{Path, bytes, runs};

/// A variable is told by its offset in the object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    /// The furthest zero in a variable.
    Terminator(Term),
    /// The byte that a register holds, which a later test may find not to be zero.
    Source(Register),
    /// The end of a variable's run.
    RunEnd(Term),
}

impl Place {
    /// The places that an object's notes spell out.
    pub fn all(path: &Path, object: &Object, relevant: Registers) -> BTreeMap<Self, Term> {
        let mut zeros: BTreeMap<Term, Vec<Term>> = BTreeMap::new();
        for zero in path.zeros(object) {
            if let Some(variable) = path.variable_at(object, &zero.address) {
                let offset = &variable.from - &object.start;
                zeros.entry(offset).or_default().push(zero.address);
            }
        }
        let mut places = BTreeMap::new();
        for (offset, addresses) in zeros {
            let furthest = path.furthest(addresses.into_iter());
            places.extend(furthest.map(|address| (Self::Terminator(offset), address)));
        }
        let read = bytes(object).filter(|byte| byte.value.as_constant().is_none());
        for byte in read {
            for (register, term) in path.state.regs.iter() {
                if relevant.contains(register) && *term == byte.value {
                    (places.entry(Self::Source(register))).or_insert(byte.address.clone());
                }
            }
        }
        for (_, run) in runs(object) {
            let offset = &run.from - &object.start;
            if offset.as_constant().is_some() {
                (places.entry(Self::RunEnd(offset))).or_insert(run.until.clone());
            }
        }
        places
    }

    /// Where this place is in an object that has no note of it.
    pub fn implied(&self, path: &Path, object: &Object) -> Option<Term> {
        match self {
            Self::Terminator(offset) => {
                let variable = path.variable_at(object, &(&object.start + offset))?;
                path.wide_zero(object, variable)
            }
            Self::Source(_) => None,
            Self::RunEnd(offset) => Some(&object.start + offset),
        }
    }

    /// The others are of use only where they move with some other value.
    pub fn deserves_parameter(&self) -> bool {
        matches!(self, Self::Terminator(_))
    }

    /// What is known if this place is at `address`, in an object that begins at `start`.
    pub fn note(
        &self,
        start: &Term,
        address: &Term,
        held: impl Fn(Register) -> Option<Term>,
    ) -> Option<Note> {
        match self {
            Self::Terminator(_) => Some(value_note(address, 1, &Term::ZERO)),
            Self::Source(register) => Some(value_note(address, 1, &held(*register)?)),
            Self::RunEnd(offset) => part(&(start + offset), address, &Saying::Nonzero),
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Terminator(offset) => write!(f, "terminator from {offset}"),
            Self::Source(register) => write!(f, "source of {register}"),
            Self::RunEnd(offset) => write!(f, "run from {offset}"),
        }
    }
}
