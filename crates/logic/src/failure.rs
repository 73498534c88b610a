//! Where and why the checker stops. Mirrors `reason` in `State.v` and `failure` in `Script.v`.

use std::fmt;

use crate::{Fact, FactId, Int};

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Reason {
    Unloadable,
    NoInstruction,
    Misapplied,
    /// The goal's position, counted from 0 with the evident ones, and the goal if there is one.
    Unproved(usize, Option<Fact>),
    OutOfScope,
    UnknownName,
    Unguarded,
    Mismatch,
}

pub type Outcome<T> = Result<T, Reason>;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Failure {
    /// The address at which the checker stopped, if it is constant.
    pub at: Option<Int>,
    /// The number that the next fact would have had.
    pub after: FactId,
    pub because: Reason,
    /// The step, or the kind of ending, that failed.
    pub rule: String,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::Unproved(position, Some(goal)) => {
                return write!(f, "goal {position}, `{goal}`, is not proved");
            }
            Reason::Unproved(_, None) => "a proof is left over, or refutes nothing",
            Reason::Unloadable => "the segments do not ascend, or reach the stack",
            Reason::NoInstruction => "the logic knows no instruction here",
            Reason::Misapplied => "the rule does not fit the instruction or the state",
            Reason::OutOfScope => "a variable is not in scope",
            Reason::UnknownName => "no label, contract or lemma has this name",
            Reason::Unguarded => "this cycle executes no instruction",
            Reason::Mismatch => "the state does not have the shape of the assertion",
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(address) = &self.at {
            write!(f, "at {address:#x}, ")?;
        }
        write!(
            f,
            "before fact {}: {} (in {})",
            self.after, self.because, self.rule
        )
    }
}

impl std::error::Error for Reason {}
impl std::error::Error for Failure {}
