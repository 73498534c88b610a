//! What a path has done since it last forked.

use std::rc::Rc;

use crashproof_logic::{Ending, Fact, FactId, Int, Name, Proof, Script, Step, Term, Var};

use super::alarm::{Alarm, Raised};
use super::arrays::Array;
use super::awaited::Reread;
use super::location::Site;
use super::premises::Premises;

#[derive(Clone, Default)]
pub struct Trace {
    pub steps: Vec<(Step, Vec<Proof>)>,
    /// Facts that were learnt after so many steps, each with the refutation of its opposite.
    pub asides: Vec<(usize, Fact, Script)>,
    /// The asides whose refutation is still to be found.
    pub deferred: Vec<Deferred>,
    /// Whether one of those is a check that a stronger invariant is more likely to close than a hint.
    pub is_doubtful: bool,
    pub executed: Vec<u64>,
    /// The return addresses of sanitizer checks.
    pub checks: Vec<u64>,
    /// The entries of the modular functions that were called.
    pub calls: Vec<u64>,
    /// The shared summaries that were.
    pub summaries: Vec<Name>,
    pub guards: Vec<Guard>,
    /// The joined values that were compared, each with the least reading on one side.
    pub boundaries: Vec<(Site, Int)>,
    /// The branches whose operands were a constant apart.
    pub distances: Vec<(u64, Int)>,
    /// The fixed addresses of constant data from which a value that matters was loaded.
    pub constants_read: Vec<u64>,
    /// The fixed addresses from which a value that matters was loaded, and was not known.
    pub unknown_globals: Vec<u64>,
    /// What each write at a varying place has shown of an array.
    pub arrays: Vec<Array>,
    /// The loads whose bytes have mattered again.
    pub first_reads: Vec<(u64, Reread)>,
    /// Whether a byte that may lie out of bounds was found to be zero.
    pub seeks_terminator: bool,
    /// Whether one was found to be something else, such as a digit.
    pub classifies_byte: bool,
    /// Whether a check stayed open at an address that varies within the constant data.
    pub mixes_literals: bool,
    /// Whether a pointer to a heap block was stored in another, or in an array.
    pub links_blocks: bool,
    pub open: Vec<Raised>,
}

/// A comparison that the program or a check made. Loops look here for likely bounds.
#[derive(Clone)]
pub struct Guard {
    pub value: Term,
    /// The parameters of labels from which the value derives.
    pub sources: Vec<Var>,
    pub limit: Term,
}

impl Trace {
    /// The steps, and then `rest`.
    pub fn into_script(mut self, mut rest: Script) -> Script {
        for (position, fact, refutation) in self.asides.into_iter().rev() {
            rest.steps.splice(0..0, self.steps.drain(position..));
            rest = match fact {
                Fact::Never(arguments, count, body) => {
                    Ending::Search(arguments, count, body, refutation, rest)
                }
                _ => Ending::Cases(fact, rest, refutation),
            }
            .into();
        }
        rest.steps.splice(0..0, self.steps);
        rest
    }
}

#[derive(Clone)]
/// An obligation that is assumed for now.
pub struct Deferred {
    /// Its position among the asides.
    pub aside: usize,
    /// The path on which the fact fails, with the first fact and the first call that say so.
    pub failing: Rc<Premises>,
    pub first: (FactId, usize),
    /// Until it has been given its call stack.
    pub alarm: Option<Alarm>,
    pub raised: Option<Raised>,
}
