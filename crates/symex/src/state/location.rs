//! The places of a state that hold a number, by which paths are compared and partitioned.

use crashproof_binary::Register;
use crashproof_logic::{Int, Slot, Term};

/// A place that holds a number. The order decides which values become parameters by themselves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Start(Slot),
    Stop(Slot),
    /// Of a block or a predicate.
    Argument(Slot, usize),
    /// The end of the addressable part of a heap block, which begins at this offset.
    Marked(Slot, Int),
    /// The bits of a packed word from one position until another.
    Field(Cell, u32, u32),
    Register(Register),
    Cell(Cell),
    /// The contents of the array between two offsets. `None` is the end of the object.
    Array(Slot, Int, Option<Int>),
    String(Place, Slot),
    Elements(Run, Aspect),
}

/// The elements of an array of which a label speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub slot: Slot,
    pub from: i64,
    /// The position among the attempt's arrays of one like it.
    pub array: usize,
    /// Whether the cleared elements behind those that were written belong to it.
    pub has_zeros: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    End,
    Contents,
}

impl Location {
    /// Whether the program itself keeps a value here.
    pub fn is_variable(&self) -> bool {
        matches!(self, Self::Register(_) | Self::Cell(_) | Self::Field(..))
    }

    pub fn slot(&self) -> Option<Slot> {
        match self {
            Self::Start(slot)
            | Self::Stop(slot)
            | Self::Argument(slot, _)
            | Self::Marked(slot, _)
            | Self::Array(slot, ..) => Some(*slot),
            Self::Cell(cell) | Self::Field(cell, ..) => Some(cell.slot),
            Self::String(_, slot) => Some(*slot),
            Self::Elements(run, _) => Some(run.slot),
            Self::Register(_) => None,
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Start(slot) => write!(f, "start of #{}", slot.0),
            Self::Stop(slot) => write!(f, "end of #{}", slot.0),
            Self::Argument(slot, index) => write!(f, "argument {index} of #{}", slot.0),
            Self::Array(slot, from, _) => write!(f, "array from {from} in #{}", slot.0),
            Self::Marked(slot, from) => write!(f, "addressable from {from} in #{}", slot.0),
            Self::Elements(run, aspect) => {
                write!(f, "{aspect:?} of run {} in #{}", run.array, run.slot.0)
            }
            Self::Register(register) => write!(f, "{register}"),
            Self::Cell(Cell { slot, offset, size }) => write!(f, "#{}[{offset}; {size}]", slot.0),
            Self::Field(cell, from, until) => {
                write!(f, "{}.{from}..{until}", Self::Cell(cell.clone()))
            }
            Self::String(place, slot) => write!(f, "{place} in #{}", slot.0),
        }
    }
}

/// So many bytes at an offset in an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub slot: Slot,
    pub offset: Term,
    pub size: u8,
}

impl Cell {
    pub fn bits(&self) -> u32 {
        8 * u32::from(self.size)
    }
}

/// A variable is told by its offset in the object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The furthest zero in a variable.
    Terminator(Term),
    /// The byte that a register holds, which a later test may find not to be zero.
    Source(Register),
    /// The end of a variable's run.
    RunEnd(Term),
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

/// The number in a location or, if that points into an object, how far past its end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub location: Location,
    pub object: Option<Slot>,
}

/// A key at the address of a label.
pub type Site = (u64, Key);
