//! What a step is told, and what comes of it.

use crashproof_binary::RegisterSet;
use crashproof_logic::{Condition, Fact, Proof, Term};

use crate::state::Reread;

/// What matters once an instruction has run. Other values are forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relevant {
    pub registers: RegisterSet,
    /// For a store, its value.
    pub stored: bool,
    /// For a load of a byte, how that will matter again.
    pub reread: Option<Reread>,
}

pub enum Progress {
    /// The instruction has run.
    Onward,
    /// It has not: try it again in each case of this fact.
    Cases(Fact),
    /// It is a branch that can go both ways.
    Branch(Vec<Term>, Vec<Proof>, Condition),
    /// The process exits, and that is no crash; or it gives a reply that is right.
    Finish,
    /// The path cannot go on. A alarm says why.
    Stuck,
}

impl Progress {
    pub fn onward_if(goes_on: bool) -> Self {
        if goes_on { Self::Onward } else { Self::Stuck }
    }
}
