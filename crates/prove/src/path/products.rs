//! Products of two values that both vary.
//!
//! A product is a variable between linear bounds. It is told in terms of a known product wherever
//! the factors differ only by constants or by how they wrap around, so that `x - x / y * y` is the
//! remainder, whichever 32-bit views the compiler took on the way.

use std::rc::Rc;

use crashproof_binary::Operator::Mul;
use crashproof_logic::{Fact, Int, Law, Relation, Term};

use super::{Path, Range};

/// Only so many of the latest products are compared with a new one, or bounded again.
const RECENT: usize = 6;
/// A factor is recognized up to multiples of two to this power.
const WRAP_BITS: u32 = 32;

/// `z = x * y`, known in both orders.
#[derive(Clone)]
pub(super) struct Product {
    x: Term,
    y: Term,
    z: Term,
    /// The ranges of the factors when the product was last bounded.
    ranges: [Range; 2],
}

/// A term as `times * base + 2^WRAP_BITS * wraps + shift`.
struct Likeness {
    base: Term,
    times: Int,
    wraps: Term,
    shift: Int,
}

impl Likeness {
    fn of(term: &Term, base: &Term) -> Option<Self> {
        let span = Int::pow2(WRAP_BITS);
        let (var, unit) = base.coefficients().iter().min_by_key(|(_, f)| f.abs())?;
        let times = term.coefficient(*var).div_floor(unit);
        let rest = term - base * &times;
        let wraps = rest.with_offset(0).divide(&span)?;
        let is_plain = wraps.is_zero() || !(&times * unit).is_multiple_of(&span);
        (!times.is_zero() && is_plain).then(|| Self {
            base: base.clone(),
            times,
            wraps,
            shift: rest.offset().clone(),
        })
    }
}

fn share_a_variable(a: &Term, b: &Term) -> bool {
    a.vars().any(|var| !b.coefficient(var).is_zero())
}

/// A term without the factor that all its parts have.
fn primitive(term: &Term) -> Term {
    (term.divide(&term.gcd().gcd(term.offset()))).expect("a common factor divides every part")
}

/// The ends that a range has, each with whether the range lies above it.
fn ends(range: &Range) -> impl Iterator<Item = (&Int, bool)> {
    let ends = [(&range.low, true), (&range.high, false)].into_iter();
    ends.filter_map(|(end, above)| Some((end.as_ref()?, above)))
}

impl Path<'_> {
    /// A term that provably is the product.
    pub(super) fn times(&mut self, x: &Term, y: &Term) -> Term {
        let (x, y) = (self.settled(x), self.settled(y));
        for (x, y) in [(&x, &y), (&y, &x)] {
            if let Some(factor) = y.as_constant() {
                self.law(Law::ByConstant(Mul, x.clone(), factor.clone(), Term::ZERO));
                self.commute(x, y, &(x * factor));
                return x * factor;
            }
        }
        if let Some(z) = self.recalled(&x, &y) {
            return z;
        }
        let (a, b) = (primitive(&x), primitive(&y));
        let z = self.result(Mul, &a, &b);
        self.note_product(&a, &b, &z);
        self.recalled(&x, &y)
            .expect("the factors are multiples of those just noted")
    }

    /// Bounds a product for which a law has just given the fact, and keeps it in mind.
    pub(super) fn note_product(&mut self, x: &Term, y: &Term, z: &Term) {
        self.commute(x, y, z);
        let product = Product {
            ranges: [self.factor_range(x), self.factor_range(y)],
            x: x.clone(),
            y: y.clone(),
            z: z.clone(),
        };
        self.enclose(&product);
        for (factor, other, known) in self.recent_products() {
            for (x, y) in [(x, y), (y, x)] {
                if factor == self.without_fixed(x) {
                    self.relate(x, (y, z), (&other, &known));
                }
            }
        }
        Rc::make_mut(&mut self.products).push(product);
    }

    /// Bounds those products again whose factors a new fact about `term` may have narrowed.
    pub(super) fn tighten_products(&mut self, term: &Term) {
        for index in self.products.len().saturating_sub(RECENT)..self.products.len() {
            let mut product = self.products[index].clone();
            let parts = [&product.x, &product.y, &product.z];
            if !parts.iter().any(|part| share_a_variable(part, term)) {
                continue;
            }
            let ranges = [&product.x, &product.y].map(|factor| self.factor_range(factor));
            if ranges != product.ranges {
                product.ranges = ranges;
                self.enclose(&product);
                Rc::make_mut(&mut self.products)[index] = product;
            }
        }
    }

    /// The latest products in both orders, the newest first.
    fn recent_products(&self) -> Vec<(Term, Term, Term)> {
        let both_orders = |product: &Product| {
            let [x, y] = [&product.x, &product.y].map(|factor| self.without_fixed(factor));
            let z = &product.z;
            [(x.clone(), y.clone(), z.clone()), (y, x, z.clone())]
        };
        let recent = self.products.iter().rev().take(RECENT);
        recent.flat_map(both_orders).collect()
    }

    fn commute(&mut self, x: &Term, y: &Term, z: &Term) {
        self.law(Law::Commute(Mul, x.clone(), y.clone(), z.clone()));
    }

    /// The product in terms of a known one, if both factors are like those of that.
    fn recalled(&mut self, x: &Term, y: &Term) -> Option<Term> {
        let alike = |(a, b, z)| Some((Likeness::of(x, &a)?, Likeness::of(y, &b)?, z));
        let wraps = |a: &Likeness, b: &Likeness| a.wraps.vars().chain(b.wraps.vars()).count();
        let (like_x, like_y, known) = (self.recent_products().into_iter())
            .filter_map(alike)
            .min_by_key(|(a, b, _)| wraps(a, b))?;
        let half = self.distribute(&like_x.base, &like_y, &known, y);
        let z = self.distribute(y, &like_x, &half, x);
        if wraps(&like_x, &like_y) > 0 {
            self.note_product(x, y, &z);
        }
        Some(z)
    }

    /// `x * y` in both orders, given the product of `x` with what `y` is like.
    fn distribute(&mut self, x: &Term, like: &Likeness, known: &Term, y: &Term) -> Term {
        if like.base == *y {
            return known.clone();
        }
        let (other, product, span) = match like.wraps.is_zero() {
            true => (&like.base, known.clone(), Int::ZERO),
            false => (
                &like.wraps,
                self.times(x, &like.wraps),
                Int::pow2(WRAP_BITS),
            ),
        };
        let z = known * &like.times + &product * &span + x * &like.shift;
        self.law(Law::Distribute(
            x.clone(),
            like.base.clone(),
            known.clone(),
            other.clone(),
            product,
            like.times.clone(),
            span,
            like.shift.clone(),
        ));
        self.commute(x, y, &z);
        z
    }

    /// A factor's range. That it is not zero often follows only by cases, so it is asked.
    fn factor_range(&mut self, factor: &Term) -> Range {
        let mut range = self.range(factor);
        if range.low.as_ref().is_some_and(Int::is_zero) && self.law(Law::Have(Fact::Ge(factor - 1)))
        {
            range.low = Some(Int::ONE);
        }
        range
    }

    /// States the four planes that enclose a product over the box of its factors.
    fn enclose(&mut self, Product { x, y, z, ranges }: &Product) {
        if ranges[1].single().is_some() && self.equate_product(x, y, z)
            || ranges[0].single().is_some() && self.equate_product(y, x, z)
        {
            return;
        }
        for x_end in ends(&ranges[0]) {
            for y_end in ends(&ranges[1]) {
                self.plane(x, y, z, x_end, y_end);
            }
        }
    }

    /// States that a known product is linear, if `y` has just one value.
    pub(super) fn equate_product(&mut self, x: &Term, y: &Term, z: &Term) -> bool {
        let Some(value) = self.range(y).single().cloned() else {
            return false;
        };
        let (relation, linear) = (Relation::Operates(Mul), x * &value);
        let same = Law::Functional(relation, x.clone(), y.clone(), z.clone(), linear);
        self.law(Law::ByConstant(Mul, x.clone(), value, Term::ZERO)) && self.law(same)
    }

    fn plane(&mut self, x: &Term, y: &Term, z: &Term, a: (&Int, bool), b: (&Int, bool)) {
        let (x, y, z) = (x.clone(), y.clone(), z.clone());
        let (a_end, b_end) = (a.0.clone(), b.0.clone());
        self.law(Law::ProductSign(x, y, z, a_end, b_end, a.1, b.1));
    }

    /// Orders two products with the factor `x` as their other factors are ordered.
    fn relate(&mut self, x: &Term, (y, z): (&Term, &Term), (other, known): (&Term, &Term)) {
        let (difference, excess) = (y - other, z - known);
        let (range, least) = (self.range(&difference), self.range(x).low);
        let is_signed = |(end, above): &(&Int, bool)| if *above { **end >= 0 } else { **end <= 0 };
        let Some((end, least)) = ends(&range).find(is_signed).zip(least) else {
            return;
        };
        self.law(Law::Distribute(
            x.clone(),
            y.clone(),
            z.clone(),
            other.clone(),
            known.clone(),
            Int::ONE,
            Int::MINUS_ONE,
            Int::ZERO,
        ));
        self.plane(x, &difference, &excess, (&least, true), end);
    }
}

#[cfg(test)]
mod tests {
    use crashproof_logic::Var;

    use super::*;

    #[test]
    fn a_factor_is_recognized_through_scales_and_wraps() {
        let [x, y, wraps] = [1, 2, 3].map(|number| Term::var(Var(number)));
        let base = &x + &y * 2;
        let like = Likeness::of(&(&base * 3 - &wraps * (1 << 32) + 5), &base).unwrap();
        assert_eq!(
            (like.times, like.wraps, like.shift),
            (3.into(), -wraps, 5.into())
        );
        assert!(Likeness::of(&(&x + &y), &base).is_none());
        assert!(Likeness::of(&(&x * (1 << 32)), &base).is_none());
    }
}
