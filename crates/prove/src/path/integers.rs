//! Quotients by constants, and with them all wrap-around.
//!
//! A quotient is a constant where the bounds allow, and a new variable only where they do not.
//! Most 32-bit arithmetic in a correct program never wraps, and so stays linear.

use std::rc::Rc;

use crashproof_binary::{MODULUS, Register, View};
use crashproof_logic::{Fact, Int, Law, Reshape, Step, Term, Var, between, value_at};

use super::{Path, Range};

/// A new quotient is compared with so many known ones.
const LIKE_QUOTIENTS: usize = 2;

/// The quotient of every number in a range, if they all have the same.
fn common_quotient(range: &Range, divisor: &Int) -> Option<Int> {
    let (low, high) = range.both()?;
    let quotient = low.div_floor(divisor);
    (high.div_floor(divisor) <= quotient).then_some(quotient)
}

/// `whole` and `rest` with `term = divisor * whole + rest`. The factors that are multiples of the
/// divisor, or very nearly so, go to `whole`, and the constant of `rest` is a remainder.
fn divide_spelling(term: &Term, divisor: &Int) -> (Term, Term) {
    let half = (divisor - 1).div_floor(&Int::new(2));
    let nearest = |(var, factor): &(_, Int)| {
        let times = (factor + &half).div_floor(divisor);
        let is_near = (factor - &times * divisor).abs() << 16 < *divisor;
        (*var, if is_near { times } else { Int::ZERO })
    };
    let whole = Term::new(
        term.offset().div_floor(divisor),
        term.coefficients().iter().map(nearest),
    );
    let rest = term - &whole * divisor;
    (whole, rest)
}

impl Path<'_> {
    /// `term / divisor`, rounded down, as a term that provably is that.
    pub(super) fn quotient(&mut self, term: &Term, divisor: &Int) -> Term {
        if let Some(exact) = term.with_offset(0).divide(divisor) {
            return exact + term.offset().div_floor(divisor);
        }
        if let Some(constant) = self.constant_quotient(term, divisor) {
            return constant.into();
        }
        let (whole, rest) = divide_spelling(term, divisor);
        // A common factor hides that a shift left and back is a quotient of the value itself.
        let common = rest.gcd().gcd(divisor);
        let dividend = (rest.with_offset(0).divide(&common))
            .expect("a common factor divides every factor")
            + rest.offset().div_floor(&common);
        let divisor = divisor / &common;
        if whole.as_constant().is_none()
            && let Some(constant) = self.constant_quotient(&dividend, &divisor)
        {
            return whole + constant;
        }
        whole + self.named_quotient(dividend, divisor)
    }

    fn constant_quotient(&self, term: &Term, divisor: &Int) -> Option<Int> {
        common_quotient(&self.rough_range(term), divisor)
            .or_else(|| common_quotient(&self.range(term), divisor))
    }

    fn named_quotient(&mut self, dividend: Term, divisor: Int) -> Term {
        let same = |entry: &&(Term, Int, _)| entry.0 == dividend && entry.1 == divisor;
        if let Some((_, _, var)) = self.quotients.iter().find(same) {
            return Term::var(*var);
        }
        if let Some(quotient) = self.like_quotient(&dividend, &divisor) {
            return quotient;
        }
        let var = self.state.next_var;
        let law = Law::Quotient(dividend.clone(), divisor.clone());
        let quotient = (self.name(law, &[&dividend])).expect("a quotient needs nothing");
        Rc::make_mut(&mut self.quotients).push((dividend, divisor, var));
        self.state_bounds(&quotient);
        quotient
    }

    /// The quotient in terms of that of a part of the dividend. A value that was wrapped around
    /// for a division wraps in the same way when the product is taken from it.
    fn like_quotient(&self, dividend: &Term, divisor: &Int) -> Option<Term> {
        let is_part = |(known, by, var): &&(Term, Int, Var)| {
            let has = |(var, factor): &(Var, Int)| dividend.coefficient(*var) == *factor;
            by == divisor
                && dividend.coefficient(*var).is_zero()
                && known.coefficients().iter().all(has)
        };
        let parts = self.quotients.iter().rev().filter(is_part);
        parts.take(LIKE_QUOTIENTS).find_map(|(_, _, var)| {
            let known = Term::var(*var);
            let more = self.constant_quotient(&(dividend - &known * divisor), divisor)?;
            Some(known + more)
        })
    }

    /// A term without the variables that are known to have one value.
    pub fn without_fixed(&self, term: &Term) -> Term {
        let value = |var| {
            self.rough_range(&Term::var(var))
                .single()
                .map(Term::constant)
        };
        term.replace(value)
    }

    /// The same, after a fresh look at the quotients in it.
    pub(super) fn settled(&mut self, term: &Term) -> Term {
        self.bound_quotients(term);
        match self.range(term).single() {
            Some(value) => Term::constant(value),
            None => self.without_fixed(term),
        }
    }

    fn bound_quotients(&mut self, term: &Term) {
        for var in term.vars() {
            if self.quotients.iter().any(|entry| entry.2 == var) {
                self.state_bounds(&Term::var(var));
            }
        }
    }

    /// States a variable's bounds as facts. They are whole numbers, and so tell linear programming
    /// more than it found.
    pub(super) fn state_bounds(&mut self, term: &Term) {
        let (exact, rough) = (self.range(term), self.rough_range(term));
        if let Some(value) = exact.single() {
            if rough.single().is_none() {
                self.law(Law::Have(Fact::Eq(term - value)));
            }
            return;
        }
        if let Some(low) = exact.low.filter(|low| rough.low.as_ref() != Some(low)) {
            self.law(Law::Have(Fact::Ge(term - low)));
        }
        if let Some(high) = exact.high.filter(|high| rough.high.as_ref() != Some(high)) {
            self.law(Law::Have(Fact::Ge(-term + high)));
        }
    }

    /// Draws from a fact that was just learnt what linear programming would miss.
    pub fn sharpen(&mut self, fact: &Fact) {
        let [term] = fact.terms() else { return };
        if let Fact::Ne(_) = fact
            && let Some(unit) = term.divide(&term.gcd().max(Int::ONE))
        {
            for side in [unit.clone(), -unit] {
                if self.greatest(&-&side).is_some_and(|bound| bound.is_zero()) {
                    self.law(Law::Have(Fact::Ge(side - 1)));
                    break;
                }
            }
        }
        self.bound_quotients(term);
        self.unwrap_registers(term);
        self.tighten_products(term);
        self.compare_operands(term);
        self.test_bit(term);
        self.learn_of_bytes(fact);
    }

    /// How many spans to take from a term to bring it into a view.
    pub(super) fn multiple(&mut self, view: View, term: &Term) -> Term {
        self.quotient(&(term - view.lowest()), &Int::new(view.span()))
    }

    /// The same for the difference of two words, which need only come within one span of zero.
    pub(super) fn multiple_of_difference(&mut self, a: &Term, b: &Term, signed: bool) -> Term {
        let difference = a - b;
        let near = between(1 - MODULUS, &difference, MODULUS - 1);
        if near.iter().all(|fact| self.holds(fact)) {
            return Term::ZERO;
        }
        let view = View { signed, bits: 64 };
        self.multiple(view, a) - self.multiple(view, b)
    }

    /// Respells a register as the number that it is in a view of 64 bits.
    pub(super) fn restate(&mut self, register: Register, signed: bool) {
        let Some(term) = self.register(register).cloned() else {
            return;
        };
        let multiple = self.multiple(View { signed, bits: 64 }, &term);
        if !multiple.is_zero() {
            let value = term - &multiple * MODULUS;
            let _ = self.attempt(Step::Restate(register, value, multiple));
        }
    }

    /// Respells a register as the only value that it can have, if there is just one.
    pub(super) fn pin(&mut self, register: Register) {
        let Some(term) = &self.register(register).cloned() else {
            return;
        };
        if term.as_constant().is_none()
            && let Some(value) = self.range(term).single()
        {
            // Joins solve equations, so other holders of the variable stay in step with this one.
            self.law(Law::Have(Fact::Eq(term - value)));
            let _ = self.attempt(Step::Restate(register, Term::constant(value), Term::ZERO));
        }
    }

    /// Takes each variable of a fact that has just one value out of the registers and the cells.
    pub fn pin_variables(&mut self, fact: &Fact) {
        for var in fact.terms().iter().flat_map(Term::vars) {
            let Some(value) = self.range(&var.into()).single().map(Term::constant) else {
                continue;
            };
            let without = |term: &Term| {
                let pinned = term.replace(|other| (other == var).then(|| value.clone()));
                Some(pinned).filter(|pinned| pinned != term)
            };
            let regs = self.state.regs.iter();
            for (register, term) in
                Vec::from_iter(regs.filter_map(|(r, held)| Some((r, without(held)?))))
            {
                let _ = self.attempt(Step::Restate(register, term, Term::ZERO));
            }
            self.respell_cells(without);
        }
    }

    fn respell_cells(&mut self, spelling: impl Fn(&Term) -> Option<Term>) {
        let cell = |path: &Self| {
            path.objects().find_map(|(slot, object)| {
                let own = |index| Some((slot, index, spelling(value_at(object, index)?.1)?));
                (0..object.notes.len()).find_map(own)
            })
        };
        while let Some((slot, index, value)) = cell(self)
            && self.reshape(Reshape::Rewrap(index, value, Term::ZERO), slot)
        {}
    }

    /// If a term has just one value, puts that in every register and cell that holds the term.
    pub(super) fn pin_everywhere(&mut self, term: &Term) {
        let range = self.range(term);
        let Some(value) = range.single().map(Term::constant) else {
            return;
        };
        let regs = self.state.regs.iter();
        let holders: Vec<_> = regs
            .filter(|(_, held)| *held == term)
            .map(|r| r.0)
            .collect();
        for register in holders {
            let _ = self.attempt(Step::Restate(register, value.clone(), Term::ZERO));
        }
        self.respell_cells(|held| (held == term && *held != value).then(|| value.clone()));
    }

    /// A case split that halves the values of a term, if it has at most `limit` of them.
    pub(super) fn halve(&self, term: &Term, limit: i128) -> Option<Fact> {
        let unit = term.with_offset(0).divide(&term.gcd().max(Int::ONE))?;
        let range = self.range(&unit);
        let (low, high) = range.both()?;
        let middle = (low + high).div_floor(&Int::new(2));
        (low < high && high - low < limit).then(|| Fact::Ge(-unit + middle))
    }
}
