//! Equations, used for rounding alone: after `x = 16a`, the term `x + 16b - 1` is known to be 15
//! modulo 16, so it is at least 15 if it is at least 0.

use std::rc::Rc;

use crashproof_logic::{Int, Term, Var};

use crate::reason::Reason;

/// A term that is 0.
#[derive(Clone)]
pub(crate) struct Equation {
    pub(crate) term: Term,
    pub(crate) at_least: Reason,
    pub(crate) at_most: Reason,
}

impl Equation {
    /// The reason for `factor * term >= 0`.
    fn multiple(&self, factor: &Int) -> (&Reason, Int) {
        let reason = if factor.is_negative() {
            &self.at_most
        } else {
            &self.at_least
        };
        (reason, factor.abs())
    }
}

/// Equations, each solved for a variable with coefficient 1 or -1 that no later one mentions.
#[derive(Clone, Default)]
pub(crate) struct Equations {
    /// By variable.
    solved: Rc<Vec<(Var, Rc<Equation>)>>,
}

/// A term without solved variables, and the multiples of equations that were added to get it.
struct Reduced<'a> {
    term: Term,
    added: Vec<(&'a Equation, Int)>,
}

impl Reduced<'_> {
    /// From a reason about `sign` times the original term to one about the reduced term.
    fn carry(&self, reason: &Reason, sign: i128) -> Reason {
        let added = self
            .added
            .iter()
            .map(|(equation, k)| equation.multiple(&(k * sign)));
        Reason::sum(added.chain([(reason, Int::ONE)]))
    }
}

impl Equations {
    fn reduce(&self, term: &Term) -> Reduced<'_> {
        let mut reduced = Reduced {
            term: term.clone(),
            added: Vec::new(),
        };
        let solution = |(var, factor): &(Var, Int)| {
            let index = self
                .solved
                .binary_search_by_key(var, |(var, _)| *var)
                .ok()?;
            let equation = &*self.solved[index].1;
            Some((equation, -(factor * equation.term.coefficient(*var))))
        };
        while let Some((equation, factor)) = reduced.term.coefficients().iter().find_map(solution) {
            reduced.term = reduced.term.add_scaled(&factor, &equation.term);
            reduced.added.push((equation, factor));
        }
        reduced
    }

    /// The least value from `value` on that the term's stride allows.
    pub(crate) fn round_up(&self, term: &Term, value: Int) -> Int {
        let reduced = self.reduce(term).term;
        let stride = reduced.gcd();
        if stride <= 1 {
            return value;
        }
        (reduced.offset() - &value).mod_floor(&stride) + value
    }

    /// From `term >= 0`, derives that `term` is at least its first possible value from 0 on.
    pub(crate) fn round(&self, term: &Term, reason: Reason) -> (Term, Reason) {
        let reduced = self.reduce(term);
        let stride = reduced.term.gcd();
        if stride <= 1 || reduced.term.offset().is_multiple_of(&stride) {
            return (term.clone(), reason);
        }
        let gain = reduced.term.offset().mod_floor(&stride);
        let rounded = reduced.carry(&reason, 1).cut(&stride).times(stride);
        (term - gain, reduced.carry(&rounded, -1))
    }

    /// Adds an equation, and gives the variables whose stride may have grown.
    pub(crate) fn add(&mut self, equation: &Equation) -> Vec<Var> {
        let reduced = self.reduce(&equation.term);
        let gcd = reduced.term.gcd();
        let Some(term) = reduced.term.divide(&gcd) else {
            return Vec::new();
        };
        let unit = term
            .coefficients()
            .iter()
            .find(|(_, factor)| factor.is_unit());
        let (Some(&(var, _)), true) = (unit, reduced.term.offset().is_multiple_of(&gcd)) else {
            return Vec::new();
        };
        let at_least = reduced.carry(&equation.at_least, 1).cut(&gcd);
        let at_most = reduced.carry(&equation.at_most, -1).cut(&gcd);
        let solved = Rc::make_mut(&mut self.solved);
        let index = solved.partition_point(|(other, _)| *other < var);
        solved.insert(
            index,
            (
                var,
                Rc::new(Equation {
                    term,
                    at_least,
                    at_most,
                }),
            ),
        );

        let mut affected = vec![var];
        let mut done = 0;
        while let Some(&changed) = affected.get(done) {
            done += 1;
            for (other, equation) in solved.iter() {
                if equation.term.vars().any(|v| v == changed) && !affected.contains(other) {
                    affected.push(*other);
                }
            }
        }
        affected
    }
}
