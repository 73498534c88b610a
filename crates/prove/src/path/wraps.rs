//! Wrap-arounds that a later comparison rules out.
//!
//! A compiler often subtracts before it tests that the difference is in range, and compares 32-bit
//! numbers by their sign-extended words. Linear programming takes half a wrap-around for possible,
//! so here each gets its few cases.

use crashproof_arith::{Bound, Solver};
use crashproof_logic::{Fact, Int, Law, Proof, Refutation, Step, Term, Var};

use super::Path;

/// Only so many of the latest wrap-arounds are looked at.
const MOST_WRAPS: usize = 6;
/// A quotient by less is a field of bits, and no wrap-around.
const WRAP_BITS: u32 = 32;
/// A bound that takes cases is stated only if it leaves a value so few bits.
const NARROW_BITS: u32 = 30;

/// A quotient with two or three values.
struct Wrap {
    var: Var,
    low: Int,
}

fn assuming(solver: &Solver, fact: &Fact) -> Solver {
    let mut solver = solver.clone();
    solver.assume(solver.next_fact(), fact);
    solver
}

fn is_infeasible(solver: &Solver) -> bool {
    solver.maximum(&Term::ZERO) == Bound::Infeasible
}

/// Both cases of `term >= 0`.
fn both_cases(solver: &Solver, term: &Term) -> [Solver; 2] {
    [term.clone(), -term - 1].map(|side| assuming(solver, &Fact::Ge(side)))
}

/// A solver for each possible combination of the signs of `cuts`.
fn all_cases(solver: &Solver, cuts: &[Term]) -> Vec<Solver> {
    cuts.iter().fold(vec![solver.clone()], |cases, cut| {
        let finer = cases.iter().flat_map(|case| both_cases(case, cut));
        finer.filter(|case| !is_infeasible(case)).collect()
    })
}

fn refute_by_cases(solver: &Solver, cuts: &[Term]) -> Option<Refutation> {
    let Some((cut, cuts)) = cuts.split_first().filter(|_| !is_infeasible(solver)) else {
        return solver.refute();
    };
    let [above, below] = both_cases(solver, cut).map(|case| refute_by_cases(&case, cuts));
    let (above, below) = (Box::new(above?), Box::new(below?));
    Some(Refutation::Split(cut.clone(), above, below))
}

fn greatest_in(cases: &[Solver], term: &Term) -> Option<Int> {
    let finite = |case: &Solver| match case.maximum(term) {
        Bound::Finite(bound) => Some(bound),
        Bound::Unbounded | Bound::Infeasible => None,
    };
    let bounds: Option<Vec<Int>> = cases.iter().map(finite).collect();
    bounds?.into_iter().max()
}

impl Path<'_> {
    /// Bounds again the registers that may have wrapped around, after a new fact about `term`.
    pub(super) fn unwrap_registers(&mut self, term: &Term) {
        let is_held = |path: &Self, wrap: &Wrap| path.holders(wrap).next().is_some();
        for wrap in self.wraps_near(term) {
            if is_held(self, &wrap) && term.coefficient(wrap.var).is_zero() {
                self.state_bounds(&Term::var(wrap.var));
            }
        }
        let wraps = self.wraps_near(term);
        let (tested, others): (Vec<&Wrap>, Vec<&Wrap>) =
            (wraps.iter()).partition(|wrap| !term.coefficient(wrap.var).is_zero());
        let mut values: Vec<Term> = others.iter().flat_map(|w| self.holders(w)).collect();
        values.retain(|value| self.is_wide(value));
        values.sort();
        values.dedup();
        if tested.is_empty() || values.is_empty() {
            return;
        }
        let cuts: Vec<Term> = wraps.iter().flat_map(|wrap| self.cuts(wrap)).collect();
        let cases = all_cases(&self.solver, &cuts);
        for value in values {
            if let Some((high, depth)) =
                greatest_in(&cases, &value).zip(greatest_in(&cases, &-&value))
                && (&high + &depth).bit_length() <= NARROW_BITS
            {
                self.have_by_cases(Fact::Ge(-&value + high), &cuts);
                self.have_by_cases(Fact::Ge(value + depth), &cuts);
            }
        }
    }

    /// The undecided wrap-arounds of values that share a variable with a term, the newest first.
    fn wraps_near(&self, term: &Term) -> Vec<Wrap> {
        let near = (self.quotients.iter().rev()).filter(|(dividend, divisor, _)| {
            divisor.bit_length() > WRAP_BITS
                && dividend.vars().any(|var| !term.coefficient(var).is_zero())
        });
        let undecided = near.filter_map(|&(_, _, var)| {
            let range = self.rough_range(&Term::var(var));
            let (low, high) = range.both()?;
            let low = low.clone();
            (low < *high && high - &low <= 2).then_some(Wrap { var, low })
        });
        undecided.take(MOST_WRAPS).collect()
    }

    /// The values of the registers that depend on a wrap-around.
    fn holders(&self, wrap: &Wrap) -> impl Iterator<Item = Term> {
        let values = self.state.regs.iter().map(|(_, term)| term);
        values
            .filter(|term| !term.coefficient(wrap.var).is_zero())
            .cloned()
    }

    fn is_wide(&self, term: &Term) -> bool {
        let range = self.range(term);
        (range.both()).is_none_or(|(low, high)| (high - low).bit_length() > NARROW_BITS)
    }

    /// Terms whose signs tell the values of a wrap-around apart.
    fn cuts(&self, wrap: &Wrap) -> impl Iterator<Item = Term> {
        let above = Term::var(wrap.var) - &wrap.low;
        let high = self.rough_range(&above).high.unwrap_or_default();
        (1..=2)
            .filter(move |step| high >= *step)
            .map(move |step| &above - step)
    }

    fn have_by_cases(&mut self, fact: Fact, cuts: &[Term]) -> Option<()> {
        let refutation = refute_by_cases(&assuming(&self.solver, &fact.opposite()?), cuts)?;
        let step = Step::UseLaw(Law::Have(fact));
        let plan = self.plan(&step)?;
        self.apply(step, plan, vec![Proof::Refute(refutation)]).ok()
    }
}
