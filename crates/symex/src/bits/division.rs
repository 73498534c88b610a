//! Divisions, remainders and shifts by values that vary. Each is told by a product.

use crashproof_binary::Operator::{self, Mul, Quot, Rem, ShiftLeft, ShiftRight};
use crashproof_logic::{Fact, Int, Law, Relation, Term};

use super::{products, quotients, results};
use crate::state::{Heuristic, Path, Split};

fn one() -> Term {
    Term::constant(1)
}

/// The result of `Quot` or `Rem`, if the divisor is positive and the dividend has one sign.
pub fn divided(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Result<Option<Term>, Split> {
    if !path.holds(&Fact::Ge(y - 1)) {
        return Ok(None);
    }
    let results = if path.holds(&Fact::Ge(x.clone())) {
        division(path, x, y)
    } else if path.holds(&Fact::Ge(-x)) {
        division(path, &-x, y).map(|(quotient, rest)| {
            path.law(Law::Negated(-x, y.clone(), quotient.clone(), rest.clone()));
            (-quotient, -rest)
        })
    } else {
        results::split(path, Fact::Ge(x.clone()))?;
        None
    };
    Ok(results.map(|(quotient, rest)| if op == Quot { quotient } else { rest }))
}

/// The quotient and the remainder, for `x >= 0` and `y >= 1`.
fn division(path: &mut Path, x: &Term, y: &Term) -> Option<(Term, Term)> {
    if let Some(known) =
        (results::known_result(path, Quot, x, y)).zip(results::known_result(path, Rem, x, y))
    {
        return Some(known);
    }
    let Some(divisor) = quotients::settled(path, y).as_constant().cloned() else {
        let quotient = results::result(path, Quot, x, y);
        return Some((quotient.clone(), remainder(path, x, y, &quotient)?));
    };
    // On a path that cannot happen, every fact about the divisor holds.
    if divisor < 1 {
        return None;
    }
    let quotient = quotients::quotient(path, x, &divisor);
    let by = |op| Law::ByConstant(op, x.clone(), divisor.clone(), quotient.clone());
    if !path.law(by(Quot)) || !path.law(by(Rem)) {
        return None;
    }
    Some((quotient.clone(), x - quotient * &divisor))
}

fn remainder(path: &mut Path, x: &Term, y: &Term, quotient: &Term) -> Option<Term> {
    let law = Law::Division(x.clone(), y.clone(), quotient.clone());
    let product = path.name(law, &[x, y])?;
    if products::primitive(y) == *y {
        products::note_product(path, y, quotient, &product);
    } else {
        // The program may multiply by the divisor without its factor, and that must be the same product.
        let (known, relation) = (products::times(path, y, quotient), Relation::Operates(Mul));
        path.law(Law::Functional(
            relation,
            y.clone(),
            quotient.clone(),
            product.clone(),
            known,
        ));
    }
    Some(x - product)
}

pub fn shifted_left(path: &mut Path, x: &Term, y: &Term) -> Term {
    if *x == one()
        && let Some(power) = power(path, y)
    {
        return power;
    }
    let earlier = results::known_result(path, ShiftLeft, &one(), y);
    let z = results::result(path, ShiftLeft, x, y);
    let Some(mut power) = name_power(path, x, y, &z) else {
        return z;
    };
    // A compiler spells `3 * n` and `n - 1` as further shifts by the amount that gave `n`.
    if let Some(earlier) = earlier {
        let relation = Relation::Operates(ShiftLeft);
        path.law(Law::Functional(
            relation,
            one(),
            y.clone(),
            power,
            earlier.clone(),
        ));
        power = earlier;
    }
    products::note_product(path, x, &power, &z);
    x.as_constant().map_or(z, |factor| power * factor)
}

pub fn shifted_right(path: &mut Path, x: &Term, y: &Term) -> Term {
    let z = results::result(path, ShiftRight, x, y);
    let is_below = path.law(Law::ShiftBelow(x.clone(), y.clone(), z.clone()));
    // A shift that may be by nothing has no better bound, unless it is for the top bits.
    if is_below
        && (path.holds(&Fact::Ge(y - 1)) || complement(path, y).is_some())
        && let Some(power) = power(path, y)
        && path.law(Law::ShiftDivides(
            x.clone(),
            y.clone(),
            z.clone(),
            power.clone(),
        ))
        && let Some(rest) = remainder(path, x, &power, &z)
    {
        bound_top_bits(path, (y, &power), (&z, &(x - rest)));
    }
    z
}

/// The exponent and the value of a known power of two, and the width that its exponent and this amount make.
fn complement(path: &Path, amount: &Term) -> Option<(Term, Term, u32)> {
    let complements = |[x, bits, count]: &[Term; 3]| {
        let width = (bits + amount)
            .as_constant()?
            .to_u32()
            .filter(|_| *x == one())?;
        Some((bits.clone(), count.clone(), width))
    };
    let mut powers = results::results(path, ShiftLeft).filter(|_| path.uses(Heuristic::TopBits));
    powers.find_map(complements)
}

/// The top n bits of a word are below a known `1 << n`, as an index into a table of hashes is.
/// `kept` is the word without its other bits, which is `top * power`.
fn bound_top_bits(
    path: &mut Path,
    (amount, power): (&Term, &Term),
    (top, kept): (&Term, &Term),
) -> Option<()> {
    let (bits, count, width) = complement(path, amount)?;
    let (whole, room) = (Term::constant(Int::pow2(width)), &count - top);
    let laws = [
        Law::ByConstant(ShiftLeft, one(), width.into(), Term::ZERO),
        Law::PowerSum(
            amount.clone(),
            bits,
            power.clone(),
            count.clone(),
            whole.clone(),
        ),
        Law::Distribute(
            power.clone(),
            count,
            whole.clone(),
            top.clone(),
            kept.clone(),
            Int::ONE,
            Int::MINUS_ONE,
            Int::ZERO,
        ),
    ];
    laws.into_iter().all(|law| path.law(law)).then_some(())?;
    products::note_product(path, power, &room, &(whole - kept));
    path.bits.absurd_cases.push(Fact::Ge(-room));
    Some(())
}

/// Two to the power of a term.
fn power(path: &mut Path, exponent: &Term) -> Option<Term> {
    results::known_result(path, ShiftLeft, &one(), exponent).or_else(|| {
        let z = results::result(path, ShiftLeft, &one(), exponent);
        name_power(path, &one(), exponent, &z)
    })
}

/// Names the power by which `z` is a multiple of `x`.
fn name_power(path: &mut Path, x: &Term, exponent: &Term, z: &Term) -> Option<Term> {
    let range = path.range(exponent);
    let (low, high) = range.both()?;
    let (low, high) = (low.to_u32()?, high.to_u32()?);
    let law = Law::Power(x.clone(), exponent.clone(), z.clone(), low, high);
    path.name(law, &[exponent])
}
