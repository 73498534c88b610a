//! Facts about integer variables, and refutations of contradictory ones.

use std::fmt;

use crate::{Int, Term};

/// The number of a fact. They are numbered from 1, in the order in which they are assumed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct FactId(pub u32);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Fact {
    /// The term is at least 0.
    Ge(Term),
    Eq(Term),
    Ne(Term),
    Rel(u32, Vec<Term>),
    Never,
}

/// Shows that facts contradict each other. Each fact that it assumes gets the next number.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Refutation {
    /// The combination is a negative constant. Only an equation may have a negative multiplier.
    Farkas(Vec<(FactId, Int)>),
    /// Assumes the combination, divided by a positive divisor of its coefficients.
    Cut(Vec<(FactId, Int)>, Int, Box<Refutation>),
    /// Assumes `t >= 0`, and then `t < 0`.
    Split(Term, Box<Refutation>, Box<Refutation>),
    /// From `t != 0`, assumes `t > 0`, and then `t < 0`.
    Apart(FactId, Box<Refutation>, Box<Refutation>),
}

impl Fact {
    /// What a proof of this fact assumes, and then refutes.
    pub fn negation(&self) -> Option<Fact> {
        match self {
            Fact::Ge(term) => Some(Fact::Ge(-term - 1)),
            Fact::Eq(term) => Some(Fact::Ne(term.clone())),
            Fact::Ne(term) => Some(Fact::Eq(term.clone())),
            Fact::Rel(..) | Fact::Never => None,
        }
    }
}

impl fmt::Display for FactId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
