//! What all paths of one attempt share.

use crashproof_binary::{DebugInfo, Program};
use crashproof_spec::Hints;

use super::heuristic::{Heuristic, Heuristics};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub program: &'a Program,
    pub debug: &'a DebugInfo,
    pub hints: &'a Hints,
    pub precision: Precision,
}

/// The reasoning that costs time, and so is off until a program is seen to need it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Precision {
    /// Whether terminators are followed.
    pub strings: bool,
    /// Whether pointers to different constants stay apart, in joins and in tables.
    pub literals: bool,
    /// Whether each entry of a table that has few distinct ones is followed by itself.
    pub automata: bool,
    /// Whether quantified facts are used, and with them the arrays and predicates of specifications.
    pub quantifiers: bool,
    /// Whether heap structures are folded into inferred predicates.
    pub shapes: bool,
    /// The heuristics that are turned off.
    pub without: Heuristics,
}

impl Precision {
    pub fn uses(&self, heuristic: Heuristic) -> bool {
        !self.without.contains(heuristic)
    }
}
