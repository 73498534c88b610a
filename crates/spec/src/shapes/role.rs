//! What each inferred predicate is for, as its number tells.

use crashproof_logic::DefinitionId;

/// In a script, the inferred predicates are numbered after all that hints may have.
const LAST_GIVEN: u32 = 1 << 29;
/// The rows of queues follow all others.
const FIRST_QUEUE: u32 = 1 << 20;
/// The rows of pools follow those of shapes and arrays.
const FIRST_POOL: u32 = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShapeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArrayId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A structure with a hole.
    Wand,
    /// Owns nothing, and says that its two arguments are equal.
    Same,
    /// Of a pointer and a measure: null, or a block with all that it owns.
    Shape(ShapeId),
    /// Of contents, two indices and a measure: what the elements between those point to.
    Owners(ArrayId),
    /// The same for one element whose block is apart. In place of the measure, it has the pointer.
    Alias(ArrayId),
    /// Of the head of a queue and its two pointers: all its nodes, if it has any.
    Queue(QueueId),
    /// The same for a queue that has some.
    Nodes(QueueId),
    /// Of a pointer to an array, one to its newest block and a count: null, or the array with its blocks.
    Pool(ArrayId),
}

impl Role {
    /// Its number in the table.
    pub(super) fn row(self) -> DefinitionId {
        DefinitionId(match self {
            Self::Wand => 1,
            Self::Same => 2,
            Self::Shape(ShapeId(index)) => 3 + 3 * index,
            Self::Owners(ArrayId(index)) => 4 + 3 * index,
            Self::Alias(ArrayId(index)) => 5 + 3 * index,
            Self::Queue(QueueId(index)) => FIRST_QUEUE + 2 * index,
            Self::Nodes(QueueId(index)) => FIRST_QUEUE + 2 * index + 1,
            Self::Pool(ArrayId(index)) => FIRST_POOL + index,
        })
    }

    pub fn of_row(row: u32) -> Option<Self> {
        if let Some(row) = row.checked_sub(FIRST_QUEUE) {
            let role = if row % 2 == 0 {
                Self::Queue
            } else {
                Self::Nodes
            };
            return Some(role(QueueId(row / 2)));
        }
        if let Some(index) = row.checked_sub(FIRST_POOL) {
            return Some(Self::Pool(ArrayId(index)));
        }
        Some(match (row / 3, row % 3) {
            (0, 0) => return None,
            (0, 1) => Self::Wand,
            (0, _) => Self::Same,
            (index, 0) => Self::Shape(ShapeId(index - 1)),
            (index, 1) => Self::Owners(ArrayId(index - 1)),
            (index, _) => Self::Alias(ArrayId(index - 1)),
        })
    }

    /// That of a resource's predicate, if it is an inferred one.
    pub fn of(DefinitionId(number): DefinitionId) -> Option<Self> {
        Self::of_row(number.checked_sub(LAST_GIVEN)?)
    }
}

pub(super) fn in_script(DefinitionId(row): DefinitionId) -> DefinitionId {
    DefinitionId(row + LAST_GIVEN)
}
