//! The solver's interface, and the order in which a query tries the layers.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

use crashproof_logic::{Fact, FactId, Int, Refutation, Term};

use crate::bounds::{Bounds, Side};
use crate::reason::{Argument, Derivation, Fork, Premise, Reason};
use crate::search;
use crate::simplex::{Climb, Tableau};
use crate::vertices::Vertices;

/// How deep case splits nest, and how many one query may try.
const SPLIT_DEPTH: u32 = 6;
const SPLIT_BUDGET: u32 = 24;

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Bound {
    /// The facts contradict each other.
    Infeasible,
    Unbounded,
    Finite(Int),
}

/// The arithmetic facts of one path. Clones are cheap, and share the work done so far.
#[derive(Clone)]
pub struct Solver {
    problem: RefCell<Problem>,
    next: FactId,
    /// The terms of the last few facts, newest first: where [`Solver::refute`] looks for a split.
    recent: [Term; 3],
}

impl Default for Solver {
    fn default() -> Solver {
        Solver {
            problem: RefCell::default(),
            next: FactId(1),
            recent: Default::default(),
        }
    }
}

impl Solver {
    pub fn new() -> Solver {
        Solver::default()
    }

    /// The number after that of the last fact. Refutations number their assumptions from here.
    pub fn next_fact(&self) -> FactId {
        self.next
    }

    /// Adds a fact. One that is not arithmetic only takes up its number.
    pub fn assume(&mut self, id: FactId, fact: &Fact) {
        self.next = FactId(id.0 + 1);
        if let Fact::Ge(term) | Fact::Eq(term) | Fact::Ne(term) = fact {
            self.problem.get_mut().assume(id, fact);
            self.recent.rotate_right(1);
            self.recent[0] = term.clone();
        }
    }

    /// Frees what only makes later queries quicker.
    #[doc(hidden)]
    pub fn forget_vertices(&self) {
        self.problem.borrow_mut().vertices = Vertices::default();
    }

    /// Provable bounds on a term, from the bounds of its variables alone.
    pub fn interval(&self, term: &Term) -> (Option<Int>, Option<Int>) {
        let bounds = &self.problem.borrow().bounds;
        (
            bounds.extreme(term, Side::Lower),
            bounds.extreme(term, Side::Upper),
        )
    }

    /// A lower bound that [`Solver::prove`] can prove, and no worse than the rational minimum.
    pub fn minimum(&self, term: &Term) -> Bound {
        match self.maximum(&-term) {
            Bound::Finite(value) => Bound::Finite(-value),
            other => other,
        }
    }

    /// An upper bound that [`Solver::prove`] can prove, and no worse than the rational maximum.
    pub fn maximum(&self, term: &Term) -> Bound {
        let mut problem = self.problem.borrow_mut();
        if problem.settle().is_some() {
            return Bound::Infeasible;
        }
        let Problem {
            bounds,
            tableau,
            vertices,
            ..
        } = &mut *problem;
        let Some(row) = bounds
            .parts(term)
            .and_then(|parts| vertices.summit(tableau, bounds, &parts))
        else {
            return Bound::Unbounded;
        };
        let greatest = row.value.div_floor(&row.denominator) + term.offset();
        Bound::Finite(-bounds.equations.round_up(&-term, -greatest))
    }

    /// `None` if the facts have no rational solution.
    pub fn solution(&self) -> Option<Solution> {
        let mut problem = self.problem.borrow_mut();
        problem
            .settle()
            .is_none()
            .then(|| Solution(problem.clone()))
    }

    /// Refutes the negation of an arithmetic goal, which takes the next number.
    pub fn prove(&self, goal: &Fact) -> Option<Refutation> {
        self.refute_with(&goal.opposite()?)
    }

    /// Shows that the facts contradict each other.
    pub fn refute(&self) -> Option<Refutation> {
        let argument = self
            .problem
            .borrow_mut()
            .search(&self.recent, 0, &mut { SPLIT_BUDGET })?;
        Some(argument.write(self.next))
    }

    /// Shows that the facts contradict one more, which takes the next number.
    pub fn refute_with(&self, fact: &Fact) -> Option<Refutation> {
        let mut problem = self.problem.borrow_mut();
        let premise = Premise::Given(self.next);
        let argument = match fact {
            Fact::Ge(term) => problem.refute_at_least_zero(term, Reason::of(premise)),
            Fact::Eq(term) => problem.refute_zero(term, Reason::of(premise)),
            Fact::Ne(term) => cases(Fork::Apart(premise, term.clone()), |term, reason| {
                problem.refute_at_least_zero(term, reason)
            }),
            Fact::Rel(..) | Fact::Never(..) => problem.settle().map(Argument::Absurd),
        };
        Some(argument?.write(FactId(self.next.0 + 1)))
    }
}

/// Rational values that satisfy the facts, disequalities aside. A variable with no fact is 0.
pub struct Solution(Problem);

impl Solution {
    /// The value of a term, rounded up.
    pub fn ceiling(&self, term: &Term) -> Int {
        let part = |(var, factor): &(_, Int)| Some((self.0.bounds.variable(*var)?, factor.clone()));
        let sum =
            (self.0.tableau).sum(&Vec::from_iter(term.coefficients().iter().filter_map(part)));
        sum.numerator.div_ceil(&sum.denominator) + term.offset()
    }
}

/// The facts, and a tableau that catches up with them when a query needs it.
#[derive(Clone, Default)]
struct Problem {
    bounds: Bounds,
    tableau: Rc<Tableau>,
    /// How many forms the tableau has.
    seen: usize,
    vertices: Vertices,
}

impl Problem {
    fn assume(&mut self, id: FactId, fact: &Fact) {
        let premise = Premise::Given(id);
        match fact {
            Fact::Ge(term) => self.bounds.assume_at_least_zero(term, Reason::of(premise)),
            Fact::Eq(term) => self.assume_zero(term, Reason::of(premise)),
            Fact::Ne(term) => {
                self.bounds.assume_not_zero(term, premise);
                // If other facts give the term a sign, the hole at 0 makes that strict.
                for signed in [term.clone(), -term] {
                    if self.bounds.negative(&-&signed).is_some() {
                        break;
                    }
                    self.learn(&signed);
                }
            }
            Fact::Rel(..) | Fact::Never(..) => {}
        }
    }

    fn assume_zero(&mut self, term: &Term, reason: Reason) {
        self.bounds
            .assume_at_least_zero(&-term, reason.times(Int::MINUS_ONE));
        self.bounds.assume_at_least_zero(term, reason);
    }

    /// Files `term >= 0` as a bound of its own, if 0 is the term's least value.
    fn learn(&mut self, term: &Term) {
        if self.settle().is_some() {
            return;
        }
        let below = self.bounds.equations.round_up(&-term, Int::ONE);
        if let Some(Climb::Summit(row)) = self.climb(&(-term - below)) {
            let scaled = term.with_offset(0).scale(&row.denominator) + &row.value;
            if !(row.value.div_floor(&row.denominator) - term.offset()).is_negative() {
                let reason = self.bounds.explain(&row.entries, Side::Upper);
                self.bounds.assume_at_least_zero(&scaled, reason);
            }
        }
    }

    /// Brings the tableau up to date. Gives the contradiction, if the rationals show one.
    fn settle(&mut self) -> Option<Reason> {
        let stale = !self.bounds.changed.is_empty() || self.seen < self.bounds.len();
        if stale && self.bounds.conflict.is_none() {
            let changed = mem::take(&mut self.bounds.changed);
            self.seen = self.bounds.len();
            self.vertices = Vertices::default();
            if let Err(reason) = Rc::make_mut(&mut self.tableau).update(&self.bounds, &changed) {
                self.bounds.contradict(reason);
            }
        }
        self.bounds.conflict.clone()
    }

    /// Raises a term of a settled problem to 0. `None` if no fact mentions one of its variables.
    fn climb(&mut self, term: &Term) -> Option<Climb> {
        let parts = self.bounds.parts(term)?;
        let goal = -term.offset();
        Some(Rc::make_mut(&mut self.tableau).climb(&self.bounds, &parts, Some(&goal)))
    }

    fn refute_at_least_zero(&mut self, term: &Term, reason: Reason) -> Option<Argument> {
        if let Some(negative) = self.bounds.negative(term) {
            return Some(Argument::Absurd(negative.plus(&reason)));
        }
        if let Some(conflict) = self.settle() {
            return Some(Argument::Absurd(conflict));
        }
        let (rounded, rounded_reason) = self.bounds.equations.round(term, reason.clone());
        if let Climb::Summit(row) = self.climb(&rounded)? {
            let needs_rounding = !(&row.value + term.offset() * &row.denominator).is_negative();
            let reason = if needs_rounding {
                rounded_reason
            } else {
                reason
            };
            let others = self.bounds.explain(&row.entries, Side::Upper);
            return Some(Argument::Absurd(
                reason.times(row.denominator).plus(&others),
            ));
        }
        let focus = [rounded];
        search::fork(&self.bounds, &self.tableau, &focus, Some(&focus[0]))?;
        let mut extended = self.clone();
        extended.bounds.assume_at_least_zero(term, reason);
        extended.search(&focus, 0, &mut { SPLIT_BUDGET })
    }

    fn refute_zero(&mut self, term: &Term, reason: Reason) -> Option<Argument> {
        for sign in [Int::ONE, Int::MINUS_ONE] {
            if let Some(negative) = self.bounds.negative(&term.scale(&sign)) {
                return Some(Argument::Absurd(negative.plus(&reason.times(sign))));
            }
        }
        self.settle();
        let mut extended = self.clone();
        extended.assume_zero(term, reason);
        extended.search(std::slice::from_ref(term), 0, &mut { SPLIT_BUDGET })
    }

    /// Branch and bound. It gives up at the first case that it cannot close.
    fn search(&mut self, focus: &[Term], depth: u32, budget: &mut u32) -> Option<Argument> {
        if let Some(conflict) = self.settle() {
            return Some(Argument::Absurd(conflict));
        }
        if depth == SPLIT_DEPTH {
            return None;
        }
        *budget = budget.checked_sub(1)?;
        cases(
            search::fork(&self.bounds, &self.tableau, focus, None)?,
            |term, reason| {
                let mut case = self.clone();
                case.bounds.assume_at_least_zero(term, reason);
                case.search(focus, depth + 1, budget)
            },
        )
    }
}

/// Refutes both cases of a fork, or just one if that does not use its assumption.
fn cases(
    fork: Fork,
    mut refute: impl FnMut(&Term, Reason) -> Option<Argument>,
) -> Option<Argument> {
    let mut closed = Vec::with_capacity(2);
    for term in fork.cases() {
        let premise = Premise::from(Derivation::Case);
        let argument = refute(&term, Reason::of(premise.clone()))?;
        if !argument.uses(&premise) {
            return Some(argument);
        }
        closed.push((premise, argument));
    }
    Some(Argument::Cases(fork, closed.try_into().ok()?))
}
