//! What all paths of one attempt share.

use crashproof_binary::{DebugInfo, Program};
use crashproof_spec::Hints;
use serde::{Deserialize, Serialize};

use super::heuristic::{Heuristic, Heuristics};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program,
    pub debug: &'a DebugInfo,
    pub hints: &'a Hints,
    pub precision: Precision,
}

/// The reasoning that costs time, and so is off until a program is seen to need it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precision {
    /// Whether terminators are followed.
    pub strings: bool,
    /// Whether paths stay apart by the pointers that may have passed a terminator.
    pub cursors: bool,
    /// Whether pointers to different constants stay apart, in joins and in tables.
    pub literals: bool,
    /// Whether each entry of a table that has few distinct ones is followed by itself.
    pub automata: bool,
    /// Whether large loops are taken for state machines, and words for bit fields where masks say so.
    pub machines: bool,
    /// Whether the cases of a tagged format stay apart.
    pub formats: bool,
    /// Whether quantified facts are used, and with them the arrays and predicates of specifications.
    pub quantifiers: bool,
    /// Whether heap structures are folded into inferred predicates.
    pub shapes: bool,
    /// The heuristics that are turned off.
    #[serde(skip)]
    pub without: Heuristics,
}

impl Precision {
    /// Whether joins keep the place from which a register has its byte.
    pub fn follows_sources(&self) -> bool {
        self.strings || self.formats
    }

    pub fn uses(&self, heuristic: Heuristic) -> bool {
        !self.without.contains(heuristic)
    }
}
