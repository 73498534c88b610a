//! How a certificate shows that a fact follows from those already known. Mirrors `Evidence.v`.

use std::sync::Arc;
use std::{fmt, mem};

use crate::{Fact, Int, Term};

/// The number of a fact. They are numbered from 1, in the order of their arrival.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct FactId(pub u32);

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

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Proof {
    /// Refutes the goal's opposite, which takes the next number.
    Refute(Refutation),
    /// A known fact, and proofs of the equalities that [`Fact::congruent`] asks for.
    Known(FactId, Vec<Refutation>),
}

/// Forked paths share all their facts but at most so many.
const CHUNK: usize = 16;

/// The facts of a path. Clones are cheap.
#[derive(Clone, Default, Debug)]
pub struct Knowledge {
    full: Arc<Vec<Arc<Vec<Fact>>>>,
    last: Arc<Vec<Fact>>,
}

impl Knowledge {
    pub fn next_fact(&self) -> FactId {
        FactId((self.full.len() * CHUNK + self.last.len()) as u32 + 1)
    }

    pub fn recall(&self, id: FactId) -> Option<&Fact> {
        let index = id.0.checked_sub(1)? as usize;
        match self.full.get(index / CHUNK) {
            Some(chunk) => chunk.get(index % CHUNK),
            None => self.last.get(index - self.full.len() * CHUNK),
        }
    }

    pub fn learn(&mut self, fact: Fact) {
        Arc::make_mut(&mut self.last).push(fact);
        if self.last.len() == CHUNK {
            Arc::make_mut(&mut self.full).push(mem::take(&mut self.last));
        }
    }

    pub fn learn_all(&mut self, facts: impl IntoIterator<Item = Fact>) {
        facts.into_iter().for_each(|fact| self.learn(fact));
    }

    /// The facts from `first` on.
    pub fn since(&self, first: FactId) -> impl DoubleEndedIterator<Item = (FactId, &Fact)> {
        (first.0..self.next_fact().0).filter_map(|id| Some((FactId(id), self.recall(FactId(id))?)))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (FactId, &Fact)> {
        self.since(FactId(1))
    }

    pub fn refutes(&self, refutation: &Refutation) -> bool {
        Assumptions {
            known: self,
            more: Vec::new(),
        }
        .refutes(refutation)
    }

    pub fn derives(&self, goal: &Fact, refutation: &Refutation) -> bool {
        goal.opposite().is_some_and(|fact| {
            Assumptions {
                known: self,
                more: vec![fact],
            }
            .refutes(refutation)
        })
    }

    pub fn proves(&self, goal: &Fact, proof: &Proof) -> bool {
        match proof {
            Proof::Refute(refutation) => self.derives(goal, refutation),
            Proof::Known(id, equalities) => self
                .recall(*id)
                .and_then(|known| known.congruent(goal))
                .is_some_and(|goals| {
                    first_unproved(|goal, r| self.derives(goal, r), &goals, equalities).is_none()
                }),
        }
    }
}

/// Pairs each goal that is not evident with the next piece of evidence. Gives the position of the
/// first goal that fails, or the number of goals if evidence is left over.
pub(crate) fn first_unproved<E>(
    shows: impl Fn(&Fact, &E) -> bool,
    goals: &[Fact],
    evidence: &[E],
) -> Option<usize> {
    let mut evidence = evidence.iter();
    let fails = |goal: &Fact| !goal.evident() && !evidence.next().is_some_and(|e| shows(goal, e));
    goals
        .iter()
        .position(fails)
        .or_else(|| evidence.next().map(|_| goals.len()))
}

/// The known facts, and those that a refutation has assumed so far.
struct Assumptions<'a> {
    known: &'a Knowledge,
    more: Vec<Fact>,
}

impl Assumptions<'_> {
    fn recall(&self, id: FactId) -> Option<&Fact> {
        match id.0.checked_sub(self.known.next_fact().0) {
            Some(index) => self.more.get(index as usize),
            None => self.known.recall(id),
        }
    }

    fn combine_facts(&self, combination: &[(FactId, Int)]) -> Option<Term> {
        combination
            .iter()
            .try_fold(Term::ZERO, |sum, (id, factor)| match self.recall(*id)? {
                Fact::Ge(term) if !factor.is_negative() => Some(sum.add_scaled(factor, term)),
                Fact::Eq(term) => Some(sum.add_scaled(factor, term)),
                _ => None,
            })
    }

    fn refutes_with(&mut self, term: Term, refutation: &Refutation) -> bool {
        self.more.push(Fact::Ge(term));
        let refuted = self.refutes(refutation);
        self.more.pop();
        refuted
    }

    fn refutes(&mut self, refutation: &Refutation) -> bool {
        match refutation {
            Refutation::Farkas(combination) => self
                .combine_facts(combination)
                .is_some_and(|sum| sum.as_constant().is_some_and(Int::is_negative)),
            Refutation::Cut(combination, divisor, rest) => {
                let divided = self
                    .combine_facts(combination)
                    .and_then(|sum| sum.divide(divisor));
                divisor.is_positive() && divided.is_some_and(|term| self.refutes_with(term, rest))
            }
            Refutation::Split(term, above, below) => {
                self.refutes_with(term.clone(), above) && self.refutes_with(-term - 1, below)
            }
            Refutation::Apart(id, above, below) => match self.recall(*id).cloned() {
                Some(Fact::Ne(term)) => {
                    self.refutes_with(&term - 1, above) && self.refutes_with(-term - 1, below)
                }
                _ => false,
            },
        }
    }
}

impl fmt::Display for FactId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}
