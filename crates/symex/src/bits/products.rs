//! Products of two values that both vary.
//!
//! A product is a variable between linear bounds. It is told in terms of a known product wherever
//! the factors differ only by constants or by how they wrap around, so that `x - x / y * y` is the
//! remainder, whichever 32-bit views the compiler took on the way.

use std::rc::Rc;

use crashproof_binary::Operator::Mul;
use crashproof_logic::{Fact, Int, Law, Relation, Term};

use super::{quotients, results};
use crate::state::{Heuristic, Interval, Path, Product};

/// Only so many of the latest products are ordered with a new one, recognized through wraps, or bounded again.
pub const RECENT: usize = 6;
/// A factor is recognized up to multiples of two to this power.
const WRAP_BITS: u32 = 32;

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

pub fn share_a_variable(a: &Term, b: &Term) -> bool {
    a.vars().any(|var| !b.coefficient(var).is_zero())
}

/// A term without the factor that all its parts have.
pub fn primitive(term: &Term) -> Term {
    (term.divide(&term.gcd().gcd(term.offset()))).expect("a common factor divides every part")
}

/// The ends that a range has, each with whether the range lies above it.
fn ends(range: &Interval) -> impl Iterator<Item = (&Int, bool)> {
    let ends = [(&range.low, true), (&range.high, false)].into_iter();
    ends.filter_map(|(end, above)| Some((end.as_ref()?, above)))
}

/// A term that provably is the product.
pub fn times(path: &mut Path, x: &Term, y: &Term) -> Term {
    // A row keeps its one spelling on a path where its width happens to have one value.
    let is_same = |it: &&Product| (&it.x, &it.y) == (x, y) || (&it.x, &it.y) == (y, x);
    if let Some(known) = path.bits.products.iter().rev().find(is_same)
        && path.bits.splits == 0
    {
        return known.z.clone();
    }
    let (x, y) = (quotients::settled(path, x), quotients::settled(path, y));
    for (x, y) in [(&x, &y), (&y, &x)] {
        if let Some(factor) = y.as_constant() {
            path.law(Law::ByConstant(Mul, x.clone(), factor.clone(), Term::ZERO));
            commute(path, x, y, &(x * factor));
            return x * factor;
        }
    }
    if let Some(z) = recalled(path, &x, &y) {
        return z;
    }
    let (a, b) = (primitive(&x), primitive(&y));
    let z = results::result(path, Mul, &a, &b);
    note_product(path, &a, &b, &z);
    recalled(path, &x, &y).expect("the factors are multiples of those just noted")
}

/// Bounds a product for which a law has just given the fact, and keeps it in mind.
pub fn note_product(path: &mut Path, x: &Term, y: &Term, z: &Term) {
    commute(path, x, y, z);
    let product = Product {
        ranges: [factor_range(path, x), factor_range(path, y)],
        x: x.clone(),
        y: y.clone(),
        z: z.clone(),
    };
    enclose(path, &product);
    for (x, y) in [(x, y), (y, x)] {
        let plain = quotients::without_fixed(path, x);
        let alike = products(path).filter(|(factor, ..)| *factor == plain);
        for (_, other, known) in Vec::from_iter(alike.take(RECENT)) {
            if path.uses(Heuristic::ProductOrder) {
                relate(path, x, (y, z), (&other, &known));
            }
        }
    }
    Rc::make_mut(&mut path.bits.products).push(product);
}

/// Bounds those products again whose factors a new fact about `term` may have narrowed.
pub fn tighten_products(path: &mut Path, term: &Term) {
    let all = &path.bits.products;
    let is_touched = |index: &usize| {
        let Product { x, y, z, .. } = &all[*index];
        [x, y, z].iter().any(|part| share_a_variable(part, term))
    };
    let touched = Vec::from_iter((0..all.len()).rev().filter(is_touched).take(RECENT));
    for index in touched.into_iter().rev() {
        let mut product = path.bits.products[index].clone();
        let ranges = [&product.x, &product.y].map(|factor| factor_range(path, factor));
        if ranges != product.ranges {
            product.ranges = ranges;
            enclose(path, &product);
            Rc::make_mut(&mut path.bits.products)[index] = product;
        }
    }
}

/// Bounds the latest products again, by all that is known now.
pub fn enclose_again(path: &mut Path) {
    let all = Rc::clone(&path.bits.products);
    for product in all.iter().rev().take(RECENT) {
        tighten_products(path, &product.z);
    }
}

/// The products in both orders, the newest first.
pub fn products(path: &Path) -> impl Iterator<Item = (Term, Term, Term)> {
    let both_orders = |product: &Product| {
        let [x, y] = [&product.x, &product.y].map(|factor| quotients::without_fixed(path, factor));
        let z = &product.z;
        [(x.clone(), y.clone(), z.clone()), (y, x, z.clone())]
    };
    path.bits.products.iter().rev().flat_map(both_orders)
}

/// Whether a term is a multiple of a factor, plus a constant.
pub fn is_like(term: &Term, factor: &Term) -> bool {
    Likeness::of(term, factor).is_some_and(|like| like.wraps.is_zero())
}

fn commute(path: &mut Path, x: &Term, y: &Term, z: &Term) {
    path.law(Law::Commute(Mul, x.clone(), y.clone(), z.clone()));
}

/// The product in terms of a known one, if both factors are like those of that.
fn recalled(path: &mut Path, x: &Term, y: &Term) -> Option<Term> {
    let alike = |(a, b, z)| Some((Likeness::of(x, &a)?, Likeness::of(y, &b)?, z));
    let wraps = |a: &Likeness, b: &Likeness| a.wraps.vars().chain(b.wraps.vars()).count();
    let older = products(path).skip(2 * RECENT).filter_map(alike);
    let (like_x, like_y, known) = (products(path).take(2 * RECENT))
        .filter_map(alike)
        .chain(older.filter(|(a, b, _)| wraps(a, b) == 0).take(1))
        .min_by_key(|(a, b, _)| wraps(a, b))?;
    let half = distribute(path, &like_x.base, &like_y, &known, y);
    let z = distribute(path, y, &like_x, &half, x);
    if wraps(&like_x, &like_y) > 0 {
        note_product(path, x, y, &z);
    }
    Some(z)
}

/// `x * y` in both orders, given the product of `x` with what `y` is like.
fn distribute(path: &mut Path, x: &Term, like: &Likeness, known: &Term, y: &Term) -> Term {
    if like.base == *y {
        return known.clone();
    }
    let (other, product, span) = match like.wraps.is_zero() {
        true => (&like.base, known.clone(), Int::ZERO),
        false => (
            &like.wraps,
            times(path, x, &like.wraps),
            Int::pow2(WRAP_BITS),
        ),
    };
    let z = known * &like.times + &product * &span + x * &like.shift;
    path.law(Law::Distribute(
        x.clone(),
        like.base.clone(),
        known.clone(),
        other.clone(),
        product,
        like.times.clone(),
        span,
        like.shift.clone(),
    ));
    commute(path, x, y, &z);
    z
}

/// A factor's range. That it is not zero often follows only by cases, so it is asked.
pub fn factor_range(path: &mut Path, factor: &Term) -> Interval {
    let mut range = path.range(factor);
    if range.low.as_ref().is_some_and(Int::is_zero) && path.law(Law::Have(Fact::Ge(factor - 1))) {
        range.low = Some(Int::ONE);
    }
    range
}

/// States the four planes that enclose a product over the box of its factors.
fn enclose(path: &mut Path, Product { x, y, z, ranges }: &Product) {
    if ranges[1].single().is_some() && equate_product(path, x, y, z)
        || ranges[0].single().is_some() && equate_product(path, y, x, z)
    {
        return;
    }
    for x_end in ends(&ranges[0]) {
        for y_end in ends(&ranges[1]) {
            plane(path, x, y, z, x_end, y_end);
        }
    }
}

/// States that a known product is linear, if `y` has just one value.
fn equate_product(path: &mut Path, x: &Term, y: &Term, z: &Term) -> bool {
    let Some(value) = path.range(y).single().cloned() else {
        return false;
    };
    let (relation, linear) = (Relation::Operates(Mul), x * &value);
    let same = Law::Functional(relation, x.clone(), y.clone(), z.clone(), linear);
    path.law(Law::ByConstant(Mul, x.clone(), value, Term::ZERO)) && path.law(same)
}

pub fn plane(path: &mut Path, x: &Term, y: &Term, z: &Term, a: (&Int, bool), b: (&Int, bool)) {
    let (x, y, z) = (x.clone(), y.clone(), z.clone());
    let (a_end, b_end) = (a.0.clone(), b.0.clone());
    path.law(Law::ProductSign(x, y, z, a_end, b_end, a.1, b.1));
}

/// Orders two products with the factor `x` as their other factors are ordered.
pub fn relate(path: &mut Path, x: &Term, (y, z): (&Term, &Term), (other, known): (&Term, &Term)) {
    let (difference, excess) = (y - other, z - known);
    let (range, least) = (path.range(&difference), path.range(x).low);
    let is_signed = |(end, above): &(&Int, bool)| if *above { **end >= 0 } else { **end <= 0 };
    let Some((end, least)) = ends(&range).find(is_signed).zip(least) else {
        return;
    };
    path.law(Law::Distribute(
        x.clone(),
        y.clone(),
        z.clone(),
        other.clone(),
        known.clone(),
        Int::ONE,
        Int::MINUS_ONE,
        Int::ZERO,
    ));
    plane(path, x, &difference, &excess, (&least, true), end);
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
