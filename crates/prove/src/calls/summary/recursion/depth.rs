//! Bounds the stack that a recursion needs, by a *measure* that every call lowers.
//!
//! If it falls by a constant, the free stack must exceed a multiple of it. If it falls faster, as a
//! length that is halved does, each level of the recursion gets a threshold: with a measure above
//! it, there must be room for that many frames. In both cases all the stack that the levels do not
//! need is promised to the deepest, whose own accesses then show whether that is enough.
//!
//! In a group each function has a measure of its own, which need fall only once on each cycle.

use crashproof_arith::Bound;
use crashproof_logic::{Fact, Int, Term, Var, le};
use crashproof_symex::state::Path;

use crate::calls::summary::contract::StackBound;

/// Enough to halve any word down to nothing.
const MOST_LEVELS: usize = 70;
/// Of one measure for each function of a group.
const MOST_CHOICES: usize = 1000;

/// A call, with its values for the contract's parameters.
pub struct Call<'p, 'a> {
    /// The position of its level.
    pub callee: usize,
    pub path: &'p Path<'a>,
    pub arguments: &'p [Term],
}

/// The body of one contract.
pub struct Level<'p, 'a> {
    pub start: &'p Path<'a>,
    /// Of the free stack.
    pub size: Term,
    pub measures: Vec<Term>,
}

pub struct Descent<'p, 'a> {
    /// The parameters of every contract begin here.
    pub base: Var,
    pub levels: Vec<Level<'p, 'a>>,
    pub outermost: Call<'p, 'a>,
    /// Each with the position of the level that makes it.
    pub inner: Vec<(usize, Call<'p, 'a>)>,
}

fn least(path: &Path, term: &Term) -> Option<Int> {
    path.greatest(&-term).map(|bound| -bound)
}

fn best(choices: impl Iterator<Item = Vec<StackBound>>) -> Option<Vec<StackBound>> {
    let worst = |stack_bounds: &Vec<StackBound>| {
        stack_bounds
            .iter()
            .map(|stack_bound| stack_bound.least.clone())
            .min()
    };
    let fitting =
        choices.filter(|stack_bounds| worst(stack_bounds).is_some_and(|least| least.is_positive()));
    fitting.max_by_key(worst)
}

/// The likely measures: what an invariant states not to be negative, its parameters, and their
/// differences.
pub fn measures(parameters: &[Term], facts: &[Fact]) -> Vec<Term> {
    let stated = facts.iter().flat_map(Fact::terms).cloned();
    let values = || parameters.iter().cloned().chain([Term::ZERO]);
    let differences = values().flat_map(|a| values().map(move |b| &a - b));
    let all = stated.chain(differences).map(|term| term.with_offset(0));
    let mut all: Vec<Term> = all.collect();
    all.sort();
    all.dedup();
    all
}

impl Descent<'_, '_> {
    /// For each level, the demand that leaves the deepest most, if any leaves it something.
    pub fn stack_bounds(&self) -> Option<Vec<StackBound>> {
        let sizes: Vec<Term> = self.levels.iter().map(|l| l.size.clone()).collect();
        let frames = self.falls(&sizes)?;
        let mut choices = vec![Vec::new()];
        for index in 0..self.levels.len() {
            let mut measures = self.falling_measures(index);
            // Only so many choices are tried, and a wide measure seldom fits the stack.
            if self.levels.len() > 1 {
                measures.sort_by_cached_key(|measure| {
                    let range = self.levels[index].start.range(measure);
                    let width = range.both().map(|(low, high)| high - low);
                    (width.is_none(), width)
                });
            }
            let longer = |choice: &Vec<Term>| {
                let extended =
                    |measure: &Term| [&choice[..], std::slice::from_ref(measure)].concat();
                measures.iter().map(extended).collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(longer).take(MOST_CHOICES).collect();
        }
        best(choices.iter().filter_map(|c| self.proportional(c, &frames))).or_else(|| {
            let [level] = &self.levels[..] else {
                return None;
            };
            let largest = frames.iter().max()?;
            let stack_bounds =
                (level.measures.iter()).filter_map(|m| self.by_levels(level, m, largest));
            best(stack_bounds.map(|stack_bound| vec![stack_bound]))
        })
    }

    fn at(&self, call: &Call, term: &Term) -> Term {
        term.substitute(self.base, call.arguments)
    }

    /// Given a term for each level, the most by which it falls at each inner call.
    fn falls(&self, terms: &[Term]) -> Option<Vec<Int>> {
        let fall = |(caller, call): &(usize, Call)| {
            (call.path).greatest(&(&terms[*caller] - self.at(call, &terms[call.callee])))
        };
        self.inner.iter().map(fall).collect()
    }

    fn initially(&self, term: &Term) -> Option<Int> {
        least(self.outermost.path, &self.at(&self.outermost, term))
    }

    /// The measures of a level that are bounded below, and fall whenever it calls itself.
    fn falling_measures(&self, index: usize) -> Vec<Term> {
        let level = &self.levels[index];
        let own =
            || (self.inner.iter()).filter(|(caller, call)| [*caller, call.callee] == [index; 2]);
        let falls = |measure: &&Term| {
            own().all(|(_, call)| call.path.holds(&le(&(self.at(call, measure) + 1), measure)))
                && least(level.start, measure).is_some()
        };
        level.measures.iter().filter(falls).cloned().collect()
    }

    fn proportional(&self, measures: &[Term], frames: &[Int]) -> Option<Vec<StackBound>> {
        let rises = self.falls(&Vec::from_iter(measures.iter().map(|measure| -measure)))?;
        // One step of the measure must pay for a call from each level, since a cycle may pass all.
        let mut costs = vec![Int::ZERO; self.levels.len()];
        for (((caller, _), frame), rise) in self.inner.iter().zip(frames).zip(rises) {
            let steps = if self.levels.len() == 1 {
                -rise
            } else {
                Int::ONE
            };
            costs[*caller] = frame
                .div_ceil(&steps.max(Int::ONE))
                .max(costs[*caller].clone());
        }
        let factor = costs.iter().fold(Int::ZERO, |sum, cost| sum + cost);
        let levels = || self.levels.iter().zip(measures);
        let spares: Vec<Term> = levels()
            .map(|(l, measure)| &l.size - measure * &factor)
            .collect();
        let promises = self.promises(&spares)?;
        let stack_bound = |(((level, measure), spare), promised): (((&Level, _), Term), Int)| {
            Some(StackBound {
                facts: vec![Fact::Ge(spare - &promised)],
                least: promised + &factor * least(level.start, measure)?,
            })
        };
        levels()
            .zip(spares)
            .zip(promises)
            .map(stack_bound)
            .collect()
    }

    /// Given a term for each level, lower bounds that all calls keep: shortest paths from the
    /// outermost call, unless a cycle lowers them for ever.
    fn promises(&self, terms: &[Term]) -> Option<Vec<Int>> {
        let (falls, root) = (self.falls(terms)?, self.outermost.callee);
        let mut bounds = vec![None; terms.len()];
        bounds[root] = Some(self.initially(&terms[root])?);
        for _ in 0..terms.len() {
            let before = bounds.clone();
            for ((caller, call), fall) in self.inner.iter().zip(&falls) {
                let passed = bounds[*caller].as_ref().map(|bound| bound - fall);
                bounds[call.callee] = passed.into_iter().chain(bounds[call.callee].take()).min();
            }
            if bounds == before {
                // A level that nothing calls any more may demand what it likes.
                let unused = bounds[root].clone();
                return bounds.into_iter().map(|b| b.or(unused.clone())).collect();
            }
        }
        None
    }

    fn by_levels(&self, level: &Level, measure: &Term, frame: &Int) -> Option<StackBound> {
        let thresholds = self.thresholds(measure)?;
        let mut needed = self.initially(&level.size)? - frame * thresholds.len() as i128;
        let mut stack_bound = StackBound::of_at_least(&level.size, needed.clone());
        for threshold in thresholds {
            needed += frame;
            let [value, size] = [Var(1), Var(2)].map(Term::var);
            let body = vec![Fact::Ge(value - threshold), Fact::Ge(-size + &needed - 1)];
            let arguments = vec![measure.clone(), level.size.clone()];
            stack_bound.facts.push(Fact::Never(arguments, 0, body));
        }
        Some(stack_bound)
    }

    /// The least measure with which there can be one more level, two more levels, and so on.
    fn thresholds(&self, measure: &Term) -> Option<Vec<Int>> {
        let mut thresholds: Vec<Int> = Vec::new();
        while thresholds.len() <= MOST_LEVELS {
            let mut bounds = Vec::new();
            for (_, call) in &self.inner {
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
