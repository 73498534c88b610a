//! Quotients by constants, and with them all wrap-around.
//!
//! A quotient is a constant where the bounds allow, and a new variable only where they do not.
//! Most 32-bit arithmetic in a correct program never wraps, and so stays linear.

use std::rc::Rc;

use crashproof_binary::{MODULUS, View};
use crashproof_logic::{Fact, Int, Law, Term, Var, between, wrap_constant};

use crate::state::{Heuristic, Interval, Path};

/// A new quotient is compared with so many known ones.
const LIKE_QUOTIENTS: usize = 2;
/// So many quotients are bounded again because an earlier one has become a constant.
const MOST_DERIVED: usize = 8;
/// A smaller factor is not taken for the reciprocal of a divisor.
const LEAST_RECIPROCAL: i128 = 1 << 10;
const NARROW: i128 = 1 << 16;

/// The quotient of every number in a range, if they all have the same.
fn common_quotient(range: &Interval, divisor: &Int) -> Option<Int> {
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

/// `term / divisor`, rounded down, as a term that provably is that.
pub fn quotient(path: &mut Path, term: &Term, divisor: &Int) -> Term {
    if let Some(exact) = term.with_offset(0).divide(divisor) {
        return exact + term.offset().div_floor(divisor);
    }
    if let Some(constant) = constant_quotient(path, term, divisor) {
        return constant.into();
    }
    let (whole, rest) = divide_spelling(term, divisor);
    // The factors of a remainder times a reciprocal are nearly multiples too, and must stay together.
    if whole.as_constant().is_none()
        && path.uses(Heuristic::Reciprocals)
        && let Some(quotient) = by_reciprocal(path, term, divisor)
    {
        return quotient;
    }
    // A common factor hides that a shift left and back is a quotient of the value itself.
    let common = rest.gcd().gcd(divisor);
    let dividend = (rest.with_offset(0).divide(&common))
        .expect("a common factor divides every factor")
        + rest.offset().div_floor(&common);
    let divisor = divisor / &common;
    if whole.as_constant().is_none()
        && let Some(constant) = constant_quotient(path, &dividend, &divisor)
    {
        return whole + constant;
    }
    // Where the parts cancel each other, their own bounds say nothing of the sum.
    let is_split = whole.as_constant().is_none() && path.uses(Heuristic::Reciprocals);
    let sum = whole + named_quotient(path, dividend, divisor);
    if is_split && !is_narrow(&path.rough_range(&sum)) && is_narrow(&path.range(&sum)) {
        state_bounds(path, &sum);
    }
    sum
}

fn is_narrow(range: &Interval) -> bool {
    range.both().is_some_and(|(low, high)| high - low < NARROW)
}

fn constant_quotient(path: &Path, term: &Term, divisor: &Int) -> Option<Int> {
    common_quotient(&path.rough_range(term), divisor)
        .or_else(|| common_quotient(&path.range(term), divisor))
}

fn named_quotient(path: &mut Path, dividend: Term, divisor: Int) -> Term {
    let same = |entry: &&(Term, Int, _)| entry.0 == dividend && entry.1 == divisor;
    if let Some((_, _, var)) = path.bits.quotients.iter().find(same) {
        return Term::var(*var);
    }
    if path.uses(Heuristic::LikeQuotients)
        && let Some(quotient) = like_quotient(path, &dividend, &divisor)
    {
        return quotient;
    }
    if path.uses(Heuristic::Reciprocals)
        && let Some(quotient) = by_reciprocal(path, &dividend, &divisor)
    {
        return quotient;
    }
    let var = path.state.next_var;
    let law = Law::Quotient(dividend.clone(), divisor.clone());
    let quotient = (path.name(law, &[&dividend])).expect("a quotient needs nothing");
    Rc::make_mut(&mut path.bits.quotients).push((dividend, divisor, var));
    state_bounds(path, &quotient);
    quotient
}

/// A compiler divides by a constant by multiplying with its reciprocal, and shifting. Gives the
/// quotient by that constant, if it is the same. Its facts have small factors, and need no rounding.
fn by_reciprocal(path: &mut Path, dividend: &Term, divisor: &Int) -> Option<Term> {
    let mut known = path.bits.quotients.iter();
    let (product, shift) = match known.find(|it| dividend.as_var() == Some(it.2)) {
        Some((product, first, _)) => (product, first * divisor),
        None => (dividend, divisor.clone()),
    };
    let reciprocal = product.gcd().gcd(product.offset());
    let (value, by) = (product.divide(&reciprocal)?, shift.div_ceil(&reciprocal));
    // The reciprocal is rounded up, and its error must stay below one step.
    let error = &reciprocal * &by - &shift;
    if reciprocal < LEAST_RECIPROCAL
        || by < 3
        || error * path.greatest(&value)? >= shift
        || !path.holds(&Fact::Ge(value.clone()))
    {
        return None;
    }
    let plain = quotient(path, &value, &by);
    let is_same = between(0, &(dividend - &plain * divisor), divisor - 1);
    is_same.iter().all(|fact| path.holds(fact)).then_some(plain)
}

/// Helps towards `term >= 0`, where that follows only by rounding. Without its remainder, the term
/// may be a count of whole words, whose bound is then whole too. Gives whether it stated one.
pub fn round_to_words(path: &mut Path, term: &Term) -> bool {
    let words = |(dividend, divisor, quotient): &(Term, Int, Var)| {
        let (var, factor) = dividend.coefficients().first()?;
        let times = term.coefficient(*var).div_floor(factor);
        let whole = term - (dividend - Term::var(*quotient) * divisor) * &times;
        let unit = whole.gcd();
        let is_rounded = !term.coefficient(*quotient).is_zero() && unit > term.gcd();
        whole.with_offset(0).divide(&unit).filter(|_| is_rounded)
    };
    let mut has_stated = false;
    for count in Vec::from_iter(path.bits.quotients.iter().filter_map(words)) {
        if let Some(most) = path.greatest(&-&count) {
            has_stated |= path.law(Law::Have(Fact::Ge(count + most)));
        }
    }
    has_stated
}

/// The quotient in terms of that of a part of the dividend. A value that was wrapped around
/// for a division wraps in the same way when the product is taken from it.
fn like_quotient(path: &Path, dividend: &Term, divisor: &Int) -> Option<Term> {
    let is_part = |(known, by, var): &&(Term, Int, Var)| {
        let has = |(var, factor): &(Var, Int)| dividend.coefficient(*var) == *factor;
        by == divisor
            && dividend.coefficient(*var).is_zero()
            && known.coefficients().iter().all(has)
    };
    let parts = path.bits.quotients.iter().rev().filter(is_part);
    parts.take(LIKE_QUOTIENTS).find_map(|(_, _, var)| {
        let known = Term::var(*var);
        let more = constant_quotient(path, &(dividend - &known * divisor), divisor)?;
        Some(known + more)
    })
}

/// A term without the variables that are known to have one value.
pub fn without_fixed(path: &Path, term: &Term) -> Term {
    let value = |var| {
        path.rough_range(&Term::var(var))
            .single()
            .map(Term::constant)
    };
    term.replace(value)
}

/// The same, after a fresh look at the quotients in it.
pub fn settled(path: &mut Path, term: &Term) -> Term {
    bound_quotients(path, term);
    match path.range(term).single() {
        Some(value) => Term::constant(value),
        None => without_fixed(path, term),
    }
}

pub fn bound_quotients(path: &mut Path, term: &Term) {
    for var in term.vars() {
        let all = Rc::clone(&path.bits.quotients);
        let Some((dividend, divisor, _)) = all.iter().find(|entry| entry.2 == var) else {
            continue;
        };
        state_bounds(path, &Term::var(var));
        // An `unsigned` is compared with its sign extended, and computed on with its high half cleared.
        let is_twin = |it: &&(Term, Int, Var)| it.0 == *dividend && it.1 == 1_i128 << 32;
        if let Some((.., twin)) = all.iter().find(is_twin).filter(|_| *divisor == MODULUS) {
            settle_from(path, *twin);
        }
    }
}

/// Bounds again the wraps of a sum that a branch has just bounded. A processor with flags
/// subtracts first, and only then asks whether that has wrapped.
pub fn bound_wraps_of(path: &mut Path, term: &Term) {
    let (all, negated) = (Rc::clone(&path.bits.quotients), -term);
    for (dividend, divisor, var) in all.iter() {
        if *divisor >= 1_i128 << 32 && dividend.gap(term).or(dividend.gap(&negated)).is_some() {
            settle_from(path, *var);
        }
    }
}

/// Bounds a quotient again. If that fixes it, so it may the wraps of what was computed from it.
pub fn settle_from(path: &mut Path, quotient: Var) {
    let is_fixed = |path: &Path| path.rough_range(&Term::var(quotient)).single().is_some();
    if is_fixed(path) {
        return;
    }
    state_bounds(path, &Term::var(quotient));
    let (all, mut sources) = (Rc::clone(&path.bits.quotients), vec![quotient]);
    for (dividend, _, var) in all.iter().filter(|it| it.2 > quotient) {
        if is_fixed(path)
            && sources.len() <= MOST_DERIVED
            && dividend.vars().any(|it| sources.contains(&it))
        {
            state_bounds(path, &Term::var(*var));
            sources.push(*var);
        }
    }
}

/// States a variable's bounds as facts. They are whole numbers, and so tell linear programming
/// more than it found.
pub fn state_bounds(path: &mut Path, term: &Term) {
    let (exact, rough) = (path.range(term), path.rough_range(term));
    if let Some(value) = exact.single() {
        if rough.single().is_none() {
            path.law(Law::Have(Fact::Eq(term - value)));
        }
        return;
    }
    if let Some(low) = exact.low.filter(|low| rough.low.as_ref() != Some(low)) {
        path.law(Law::Have(Fact::Ge(term - low)));
    }
    if let Some(high) = exact.high.filter(|high| rough.high.as_ref() != Some(high)) {
        path.law(Law::Have(Fact::Ge(-term + high)));
    }
}

/// How many spans to take from a term to bring it into a view.
pub fn multiple(path: &mut Path, view: View, term: &Term) -> Term {
    quotient(path, &(term - view.lowest()), &Int::new(view.span()))
}

/// The same for the difference of two words, which need only come within one span of zero.
pub fn multiple_of_difference(path: &mut Path, a: &Term, b: &Term, signed: bool) -> Term {
    let difference = a - b;
    let near = between(1 - MODULUS, &difference, MODULUS - 1);
    if near.iter().all(|fact| path.holds(fact)) {
        return Term::ZERO;
    }
    let view = View { signed, bits: 64 };
    multiple(path, view, a) - multiple(path, view, b)
}

/// A case split that halves the values of a term, if it has at most `limit` of them.
pub fn halve(path: &Path, term: &Term, limit: i128) -> Option<Fact> {
    let unit = term.with_offset(0).divide(&term.gcd().max(Int::ONE))?;
    let range = path.range(&unit);
    let (low, high) = range.both()?;
    let middle = (low + high).div_floor(&Int::new(2));
    (low < high && high - low < limit).then(|| Fact::Ge(-unit + middle))
}

pub fn wrapped(path: &mut Path, view: View, term: &Term, hints: &mut Vec<Term>) -> Term {
    if let Some(value) = term.as_constant() {
        return wrap_constant(view, value).into();
    }
    let multiple = multiple(path, view, term);
    let wrapped = term - &multiple * view.span();
    hints.push(multiple);
    wrapped
}
