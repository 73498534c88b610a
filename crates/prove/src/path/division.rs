//! Divisions, remainders and shifts by values that vary. Each is told by a product.

use crashproof_binary::Operator::{self, Quot, Rem, ShiftLeft, ShiftRight};
use crashproof_logic::{Fact, Int, Law, Term};

use super::{Path, Split};

/// A new power of two is compared with so many of the latest.
const RECENT_POWERS: usize = 3;

fn one() -> Term {
    Term::constant(1)
}

impl Path<'_> {
    /// The result of `Quot` or `Rem`, if the divisor is positive and the dividend has one sign.
    pub(super) fn divided(
        &mut self,
        op: Operator,
        x: &Term,
        y: &Term,
    ) -> Result<Option<Term>, Split> {
        if !self.holds(&Fact::Ge(y - 1)) {
            return Ok(None);
        }
        let results = if self.holds(&Fact::Ge(x.clone())) {
            self.division(x, y)
        } else if self.holds(&Fact::Ge(-x)) {
            self.division(&-x, y).map(|(quotient, rest)| {
                self.law(Law::Negated(-x, y.clone(), quotient.clone(), rest.clone()));
                (-quotient, -rest)
            })
        } else {
            self.split(Fact::Ge(x.clone()))?;
            None
        };
        Ok(results.map(|(quotient, rest)| if op == Quot { quotient } else { rest }))
    }

    /// The quotient and the remainder, for `x >= 0` and `y >= 1`.
    fn division(&mut self, x: &Term, y: &Term) -> Option<(Term, Term)> {
        if let Some(known) = (self.known_result(Quot, x, y)).zip(self.known_result(Rem, x, y)) {
            return Some(known);
        }
        let Some(divisor) = self.settled(y).as_constant().cloned() else {
            let quotient = self.result(Quot, x, y);
            return Some((quotient.clone(), self.remainder(x, y, &quotient)?));
        };
        let quotient = self.quotient(x, &divisor);
        let by = |op| Law::ByConstant(op, x.clone(), divisor.clone(), quotient.clone());
        (self.law(by(Quot)) && self.law(by(Rem))).then_some(())?;
        Some((quotient.clone(), x - quotient * &divisor))
    }

    fn remainder(&mut self, x: &Term, y: &Term, quotient: &Term) -> Option<Term> {
        let law = Law::Division(x.clone(), y.clone(), quotient.clone());
        let product = self.name(law, &[x, y])?;
        self.note_product(y, quotient, &product);
        Some(x - product)
    }

    pub(super) fn shifted_left(&mut self, x: &Term, y: &Term) -> Term {
        if *x == one()
            && let Some(power) = self.power(y)
        {
            return power;
        }
        let z = self.result(ShiftLeft, x, y);
        if let Some(power) = self.name_power(x, y, &z) {
            self.note_product(x, &power, &z);
        }
        z
    }

    pub(super) fn shifted_right(&mut self, x: &Term, y: &Term) -> Term {
        let z = self.result(ShiftRight, x, y);
        let is_below = self.law(Law::ShiftBelow(x.clone(), y.clone(), z.clone()));
        // A shift that may be by nothing has no better bound.
        if is_below
            && self.holds(&Fact::Ge(y - 1))
            && let Some(power) = self.power(y)
            && self.law(Law::ShiftDivides(
                x.clone(),
                y.clone(),
                z.clone(),
                power.clone(),
            ))
        {
            self.remainder(x, &power, &z);
        }
        z
    }

    /// Two to the power of a term.
    fn power(&mut self, exponent: &Term) -> Option<Term> {
        self.known_result(ShiftLeft, &one(), exponent).or_else(|| {
            let z = self.result(ShiftLeft, &one(), exponent);
            self.name_power(&one(), exponent, &z)
        })
    }

    /// Names the power by which `z` is a multiple of `x`, and relates it to those with a like
    /// exponent.
    fn name_power(&mut self, x: &Term, exponent: &Term, z: &Term) -> Option<Term> {
        let range = self.range(exponent);
        let (low, high) = range.both()?;
        let (low, high) = (low.to_u32()?, high.to_u32()?);
        let powers = self.results(ShiftLeft).filter(|[x, ..]| *x == one());
        let earlier: Vec<(Term, Term)> = powers
            .filter(|[_, y, known]| known != z && y.as_constant().is_none())
            .map(|[_, y, known]| (y.clone(), known.clone()))
            .take(RECENT_POWERS)
            .collect();
        let law = Law::Power(x.clone(), exponent.clone(), z.clone(), low, high);
        let power = self.name(law, &[exponent])?;
        for (other, known) in &earlier {
            let pair = [(exponent, &power), (other, known)];
            if self.relate_powers(pair[0], pair[1]) || self.relate_powers(pair[1], pair[0]) {
                break;
            }
        }
        Some(power)
    }

    /// States how many times one power holds another, if its exponent is greater by a constant.
    fn relate_powers(&mut self, (a, p): (&Term, &Term), (b, r): (&Term, &Term)) -> bool {
        let Some(gap) = a.gap(b).and_then(|gap| gap.to_u32()) else {
            return false;
        };
        let (step, factor) = (Term::constant(gap), Term::constant(Int::pow2(gap)));
        self.law(Law::ByConstant(ShiftLeft, one(), gap.into(), Term::ZERO));
        let law = Law::PowerSum(a.clone(), step, p.clone(), factor.clone(), r.clone());
        self.law(law) && self.equate_product(p, &factor, r)
    }
}
