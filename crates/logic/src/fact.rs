//! Facts about terms. Mirrors `Fact.v`.

use std::fmt;

use crashproof_binary::Operator;

use crate::{Int, Term, Var, require};

/// The number of a relation or a predicate that an extension defines, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct DefinitionId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Relation {
    /// Of x, y and z: z is the operator's result on x and y.
    Operates(Operator),
    /// Of contents, an index and x: x is so many bytes from that index on.
    Reads(u32),
    Defined(DefinitionId),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Fact {
    /// The term is at least 0.
    Ge(Term),
    Eq(Term),
    Ne(Term),
    Rel(Relation, Vec<Term>),
    /// Arguments, a count and a closed body, whose variables 1, 2, ... are the arguments and then
    /// `count` bound ones. No values of those satisfy the whole body.
    Never(Vec<Term>, u32, Vec<Fact>),
}

pub fn le(a: &Term, b: &Term) -> Fact {
    Fact::Ge(b - a)
}

pub fn equal(a: &Term, b: &Term) -> Fact {
    Fact::Eq(a - b)
}

pub fn between(low: impl Into<Int>, term: &Term, high: impl Into<Int>) -> Vec<Fact> {
    vec![Fact::Ge(term - low.into()), Fact::Ge(-term + high.into())]
}

pub fn operates(op: Operator, x: &Term, y: &Term, z: &Term) -> Fact {
    Fact::Rel(
        Relation::Operates(op),
        vec![x.clone(), y.clone(), z.clone()],
    )
}

pub fn reads(size: u32, contents: &Term, index: &Term, x: &Term) -> Fact {
    Fact::Rel(
        Relation::Reads(size),
        vec![contents.clone(), index.clone(), x.clone()],
    )
}

pub(crate) fn all_equal(xs: &[Term], ys: &[Term]) -> Option<Vec<Fact>> {
    (xs.len() == ys.len()).then(|| xs.iter().zip(ys).map(|(x, y)| equal(x, y)).collect())
}

impl Fact {
    /// What a proof of an arithmetic fact assumes, and then refutes.
    pub fn opposite(&self) -> Option<Fact> {
        match self {
            Fact::Ge(term) => Some(Fact::Ge(-term - 1)),
            Fact::Eq(term) => Some(Fact::Ne(term.clone())),
            Fact::Ne(term) => Some(Fact::Eq(term.clone())),
            Fact::Rel(..) | Fact::Never(..) => None,
        }
    }

    /// True by its spelling. A certificate holds no proof of such a fact.
    pub fn evident(&self) -> bool {
        match self {
            Fact::Ge(term) => term.as_constant().is_some_and(|c| !c.is_negative()),
            Fact::Eq(term) => term.is_zero(),
            Fact::Ne(term) => term.as_constant().is_some_and(|c| !c.is_zero()),
            Fact::Rel(..) | Fact::Never(..) => false,
        }
    }

    /// The terms outside any body.
    pub fn terms(&self) -> &[Term] {
        match self {
            Fact::Ge(term) | Fact::Eq(term) | Fact::Ne(term) => std::slice::from_ref(term),
            Fact::Rel(_, args) | Fact::Never(args, ..) => args,
        }
    }

    /// Changes the terms outside any body.
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Fact {
        match self {
            Fact::Ge(term) => Fact::Ge(change(term)),
            Fact::Eq(term) => Fact::Eq(change(term)),
            Fact::Ne(term) => Fact::Ne(change(term)),
            Fact::Rel(relation, args) => Fact::Rel(*relation, args.iter().map(change).collect()),
            Fact::Never(args, count, body) => {
                Fact::Never(args.iter().map(change).collect(), *count, body.clone())
            }
        }
    }

    pub fn scoped(&self, next: Var) -> bool {
        self.terms().iter().all(|term| term.scoped(next))
    }

    pub fn substitute(&self, base: Var, args: &[Term]) -> Fact {
        self.map(|term| term.substitute(base, args))
    }

    /// The equalities under which this fact gives `goal`.
    pub fn congruent(&self, goal: &Fact) -> Option<Vec<Fact>> {
        match (self, goal) {
            (Fact::Rel(r, xs), Fact::Rel(s, ys)) => require(r == s).and(all_equal(xs, ys)),
            (Fact::Never(xs, n, f), Fact::Never(ys, m, g)) => {
                require(n == m && f == g).and(all_equal(xs, ys))
            }
            _ => (self == goal).then(Vec::new),
        }
    }
}

/// Closed facts, with `args` for their variables.
pub fn instantiate(facts: &[Fact], args: &[Term]) -> Vec<Fact> {
    facts
        .iter()
        .map(|fact| fact.substitute(Var(1), args))
        .collect()
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fact::Ge(term) => write!(f, "{term} >= 0"),
            Fact::Eq(term) => write!(f, "{term} == 0"),
            Fact::Ne(term) => write!(f, "{term} != 0"),
            Fact::Rel(Relation::Operates(op), args) => write!(f, "{op:?}{args:?}"),
            Fact::Rel(Relation::Reads(size), args) => write!(f, "Reads{size}{args:?}"),
            Fact::Rel(Relation::Defined(id), args) => write!(f, "Defined{}{args:?}", id.0),
            Fact::Never(args, count, body) => {
                let body: Vec<_> = body.iter().map(Fact::to_string).collect();
                write!(
                    f,
                    "Never{args:?} with {count} more ({})",
                    body.join(" and ")
                )
            }
        }
    }
}
