//! The bytes that a path has read, and will read again.
//!
//! Some programs check a byte at one place, and rely on that check where they read it next. A join
//! in between would lose the check, so paths that know different things of such a byte stay apart.

use crashproof_binary::Register;
use crashproof_logic::{Slot, State, Term, noted_byte};
use serde::{Deserialize, Serialize};

use super::interval::Interval;

/// How the byte of a load has been seen to matter again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reread {
    /// It begins a header, which is parsed once more.
    InPlace,
    /// It begins a record, which is copied.
    InCopy,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// It is part of a header.
    Parsed,
    /// It may be copied, until the stack pointer rises above this.
    Inspected(Term),
    Copied,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Awaited {
    pub slot: Slot,
    pub offset: Term,
    pub stage: Stage,
}

impl Awaited {
    /// The position of its note, and its value.
    pub fn noted<'s>(&self, state: &'s State) -> Option<(usize, &'s Term)> {
        let object = state.object(self.slot)?;
        let address = &object.start + &self.offset;
        (0..object.notes.len()).find_map(|index| {
            let (at, value) = noted_byte(object, index)?;
            (*at == address).then_some((index, value))
        })
    }
}

/// A value that keeps paths apart by its range, for as long as its register holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Held {
    pub register: Register,
    pub value: Term,
    pub range: Interval,
}
