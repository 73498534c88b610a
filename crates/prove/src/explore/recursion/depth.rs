//! Bounds the stack that a recursion needs, by a *measure* that every call lowers.
//!
//! If it falls by a constant, the free stack must exceed a multiple of it. If it falls faster, as a
//! length that is halved does, each level of the recursion gets a threshold: with a measure above
//! it, there must be room for that many frames. In both cases all the stack that the levels do not
//! need is promised to the deepest, whose own accesses then show whether that is enough.

use crashproof_arith::Bound;
use crashproof_logic::{Fact, Int, Term, Var, le};

use crate::path::Path;

/// Enough to halve any word down to nothing.
const MOST_LEVELS: usize = 70;

/// A call, with its values for the contract's parameters.
pub(super) struct Call<'p, 'a> {
    pub path: &'p Path<'a>,
    pub arguments: &'p [Term],
}

/// What a contract demands of the free stack.
#[derive(Clone)]
pub(super) struct Room {
    pub facts: Vec<Fact>,
    /// The bytes that every level has, by those facts.
    pub least: Int,
}

impl Room {
    pub fn of_at_least(size: &Term, least: Int) -> Self {
        Self {
            facts: vec![Fact::Ge(size - &least)],
            least,
        }
    }
}

pub(super) struct Descent<'p, 'a> {
    /// The start of the contract's body, whose parameters begin at `base`.
    pub start: &'p Path<'a>,
    pub base: Var,
    /// Of the free stack.
    pub size: Term,
    pub outermost: Call<'p, 'a>,
    pub inner: Vec<Call<'p, 'a>>,
}

fn least(path: &Path, term: &Term) -> Option<Int> {
    path.greatest(&-term).map(|bound| -bound)
}

/// The likely measures: what an invariant states not to be negative, its parameters, and their
/// differences.
pub(super) fn measures(parameters: &[Term], facts: &[Fact]) -> Vec<Term> {
    let stated = facts.iter().flat_map(Fact::terms).cloned();
    let values = || parameters.iter().cloned().chain([Term::ZERO]);
    let differences = values().flat_map(|a| values().map(move |b| &a - b));
    let all = stated.chain(differences).map(|term| term.with_offset(0));
    let mut all: Vec<Term> = all.filter(|term| !term.is_zero()).collect();
    all.sort();
    all.dedup();
    all
}

impl Descent<'_, '_> {
    /// The demand that leaves the deepest level most, if any leaves it something.
    pub fn room(&self, measures: &[Term]) -> Option<Room> {
        let frames = self.falls(&self.size)?;
        let largest = frames.iter().max().cloned().unwrap_or(Int::ZERO);
        let best = |demand: &dyn Fn(&Term) -> Option<Room>| {
            let rooms = measures.iter().filter_map(demand);
            let fitting = rooms.filter(|room| room.least.is_positive());
            fitting.max_by_key(|room| room.least.clone())
        };
        best(&|measure| self.proportional(measure, &frames))
            .or_else(|| best(&|measure| self.by_levels(measure, &largest)))
            .or_else(|| {
                self.inner
                    .is_empty()
                    .then(|| self.by_levels(&Term::ZERO, &largest))?
            })
    }

    fn at(&self, call: &Call, term: &Term) -> Term {
        term.substitute(self.base, call.arguments)
    }

    /// For each inner call, the most by which a term falls.
    fn falls(&self, term: &Term) -> Option<Vec<Int>> {
        let fall = |call: &Call| call.path.greatest(&(term - self.at(call, term)));
        self.inner.iter().map(fall).collect()
    }

    fn initially(&self, term: &Term) -> Option<Int> {
        least(self.outermost.path, &self.at(&self.outermost, term))
    }

    fn proportional(&self, measure: &Term, frames: &[Int]) -> Option<Room> {
        let lowest = least(self.start, measure)?;
        let mut factor = Int::ZERO;
        for (rise, frame) in self.falls(&-measure)?.iter().zip(frames) {
            rise.is_negative().then_some(())?;
            factor = factor.max(frame.div_ceil(&-rise));
        }
        let spare = &self.size - measure * &factor;
        let promised = self.initially(&spare)?;
        Some(Room {
            facts: vec![Fact::Ge(spare - &promised)],
            least: promised + factor * lowest,
        })
    }

    fn by_levels(&self, measure: &Term, frame: &Int) -> Option<Room> {
        let thresholds = self.thresholds(measure)?;
        let mut needed = self.initially(&self.size)? - frame * thresholds.len() as i128;
        let mut room = Room::of_at_least(&self.size, needed.clone());
        for threshold in thresholds {
            needed += frame;
            let [value, size] = [Var(1), Var(2)].map(Term::var);
            let body = vec![Fact::Ge(value - threshold), Fact::Ge(-size + &needed - 1)];
            let arguments = vec![measure.clone(), self.size.clone()];
            room.facts.push(Fact::Never(arguments, 0, body));
        }
        Some(room)
    }

    /// The least measure with which there can be one more level, two more levels, and so on.
    fn thresholds(&self, measure: &Term) -> Option<Vec<Int>> {
        let mut thresholds: Vec<Int> = Vec::new();
        while thresholds.len() <= MOST_LEVELS {
            let mut bounds = Vec::new();
            for call in &self.inner {
                let mut solver = call.path.solver.clone();
                if let Some(previous) = thresholds.last() {
                    let goes_on = le(&previous.clone().into(), &self.at(call, measure));
                    solver.assume(solver.next_fact(), &goes_on);
                }
                match solver.minimum(measure) {
                    Bound::Finite(bound) => bounds.push(bound),
                    Bound::Infeasible => {}
                    Bound::Unbounded => return None,
                }
            }
            match bounds.into_iter().min() {
                None => return Some(thresholds),
                Some(next) if thresholds.last() < Some(&next) => thresholds.push(next),
                Some(_) => return None,
            }
        }
        None
    }
}
