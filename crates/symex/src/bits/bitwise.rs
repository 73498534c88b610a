//! And, or and exclusive or. The last two are linear in the first.

use crashproof_binary::Operator;
use crashproof_logic::{Fact, Int, Law, Term};

use super::{blocks, fields, leading, quotients, results};
use crate::state::{Heuristic, Path, Split, anchor};

const LARGEST_ALIGNMENT: i128 = 1 << 16;
/// Each run of equal bits in a mask costs a quotient, so a finer mask gives only bounds.
const MOST_RUNS: usize = 4;
/// The runs of a packed word mostly cost none.
const MOST_FIELDS: usize = 16;
/// A comparison looks for its value among so many of the latest exclusive ors.
const RECENT_XORS: usize = 2;

/// The lengths of the runs of equal bits in a number, from the lowest, without the endless last.
fn runs(mask: &Int) -> Vec<u32> {
    let mut rest = mask.clone();
    let mut lengths = Vec::new();
    while rest != 0 && rest != -1 {
        let zeros = if (&rest & 1).is_zero() {
            rest.clone()
        } else {
            !&rest
        };
        let length = zeros.trailing_zeros().expect("the rest is not all one bit");
        lengths.push(length);
        rest = rest >> length;
    }
    lengths
}

/// The result of a bit operation, with the fact that says so.
pub fn bitwise(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Result<Term, Split> {
    if op == Operator::Or
        && path.uses(Heuristic::LeadingBits)
        && let Some(fact) =
            leading::length_case(path, x, y).or_else(|| leading::length_case(path, y, x))
    {
        return Err(Split(fact));
    }
    Ok(plainly(path, op, x, y))
}

/// The same with no cases.
pub fn plainly(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Term {
    let and = and(path, x, y);
    if op == Operator::And {
        return and;
    }
    if op == Operator::Xor {
        blocks::tell_apart(path, x, y);
    }
    path.law(Law::FromAnd(x.clone(), y.clone(), and.clone()));
    if op == Operator::Xor {
        return x + y - and * 2;
    }
    let is_exact = and.is_zero();
    let or = x + y - and;
    let value = (!is_exact).then(|| path.range(&or).single().map(Term::constant));
    value.flatten().unwrap_or(or)
}

fn and(path: &mut Path, x: &Term, y: &Term) -> Term {
    if let Some(z) = exact_and(path, x, y) {
        return z;
    }
    if let Some(z) = exact_and(path, y, x) {
        path.law(Law::Commute(Operator::And, y.clone(), x.clone(), z.clone()));
        return z;
    }
    if let Some(z) = results::known_result(path, Operator::And, x, y) {
        return z;
    }
    let swapped = || Law::Commute(Operator::And, y.clone(), x.clone(), Term::ZERO);
    if path.context.precision.machines
        && (fields::fills_gap(path, x, y).is_some()
            || fields::fills_gap(path, y, x).is_some() && path.law(swapped()))
    {
        return Term::ZERO;
    }
    if path.uses(Heuristic::LeadingBits)
        && let Some(z) = and_by_prefix(path, x, y)
    {
        return z;
    }
    let z = results::result(path, Operator::And, x, y);
    path.law(Law::AndBelow(x.clone(), y.clone(), z.clone()));
    if path.holds(&Fact::Ge(y.clone())) {
        path.law(Law::Commute(Operator::And, x.clone(), y.clone(), z.clone()));
        path.law(Law::AndBelow(y.clone(), x.clone(), z.clone()));
    }
    if let Some((signed, bits)) = common_width(path, x, y) {
        path.law(Law::AndWithin(
            x.clone(),
            y.clone(),
            z.clone(),
            signed,
            bits,
        ));
    }
    z
}

fn exact_and(path: &mut Path, x: &Term, y: &Term) -> Option<Term> {
    let zeros = x.gcd().gcd(x.offset()).trailing_zeros().unwrap_or(0);
    if zeros > 0 && x.as_constant().is_none() {
        let high = x.divide(&Int::pow2(zeros))?;
        if path.law(Law::AndDisjoint(high, y.clone(), zeros)) {
            return Some(Term::ZERO);
        }
    }
    mask(path, x, y.as_constant()?)
}

/// A compiler tests equality by an exclusive or. Draws the conclusion from a new fact about
/// `term`, if that holds such a result.
pub fn compare_operands(path: &mut Path, term: &Term) {
    let is_tested = |z: &Term| {
        z.as_constant().is_none() && z.vars().all(|var| !term.coefficient(var).is_zero())
    };
    let mut results = results::results(path, Operator::Xor).take(RECENT_XORS);
    let found = results.find(|[x, y, z]| is_tested(z) && *z != x + y);
    drop(results);
    if let Some([x, y, z]) = found.cloned() {
        let law = |zero| Law::XorZero(x.clone(), y.clone(), z.clone(), zero);
        let _ = path.law(law(true)) || path.law(law(false));
    }
}

fn mask(path: &mut Path, x: &Term, mask: &Int) -> Option<Term> {
    let is_free = x.as_constant().is_some();
    let has_fields = path.context.precision.machines;
    let most = if has_fields { MOST_FIELDS } else { MOST_RUNS };
    let lengths = Some(runs(mask)).filter(|lengths| is_free || lengths.len() <= most)?;
    let (mut result, mut rest, mut shift) = (Term::ZERO, x.clone(), 0);
    let mut quotients = Vec::new();
    for length in lengths {
        let divisor = Int::pow2(length);
        let quotient = quotients::quotient(path, &rest, &divisor);
        if !((mask >> shift) & 1).is_zero() {
            let mut kept = rest - &quotient * &divisor;
            if has_fields && shift > 0 {
                kept = fields::name_field(path, kept, &divisor);
            }
            result = result + kept * &Int::pow2(shift);
        }
        quotients.push(quotient.clone());
        (rest, shift) = (quotient, shift + length);
    }
    if mask.is_negative() {
        result = result + rest * &Int::pow2(shift);
    }
    if !path.law(Law::Mask(x.clone(), mask.clone(), quotients)) {
        return None;
    }
    Some(as_pointer(path, x, &result).unwrap_or(result))
}

/// Spells an aligned pointer as the pointer less some padding, so that its object is plain.
fn as_pointer(path: &mut Path, pointer: &Term, aligned: &Term) -> Option<Term> {
    let is_anchored = |term| anchor(&path.state.memory, term).is_some();
    let padding = pointer - aligned;
    let is_small = || {
        path.greatest(&padding)
            .is_some_and(|most| most < LARGEST_ALIGNMENT)
    };
    if !path.uses(Heuristic::AlignedPointers)
        || !is_anchored(pointer)
        || is_anchored(aligned)
        || !is_small()
    {
        return None;
    }
    let unit = padding.gcd().gcd(padding.offset());
    let count = padding.divide(&unit)?;
    let name = path.name(Law::Define(count), &[pointer])?;
    quotients::state_bounds(path, &name);
    Some(pointer - name * &unit)
}

/// Whether either term may be negative, and how many bits both need beside a sign.
fn common_width(path: &Path, x: &Term, y: &Term) -> Option<(bool, u32)> {
    let (x, y) = (path.range(x), path.range(y));
    let (x, y) = (x.both()?, y.both()?);
    let (low, high) = (x.0.min(y.0), x.1.max(y.1));
    let magnitude = high.clone().max(!low).max(Int::ZERO);
    Some((low.is_negative(), magnitude.bit_length()))
}

/// `x & y`, where the leading bits of either are known, and not all zero.
fn and_by_prefix(path: &mut Path, x: &Term, y: &Term) -> Option<Term> {
    let prefix = |term: &Term| {
        let range = path.range(term);
        let bits = leading::varying_bits(&range)?;
        Some((bits, range.low? >> bits)).filter(|(_, prefix)| !prefix.is_zero())
    };
    let choices = [(x, y), (y, x)].into_iter();
    let ((bits, prefix), other, known) = choices
        .filter_map(|(other, known)| Some((prefix(known)?, other, known)))
        .min_by_key(|((bits, _), ..)| *bits)?;
    let span = Int::pow2(bits);
    let above = quotients::quotient(path, other, &span);
    let high = mask(path, &above, &prefix)?;
    let (a, b) = (other - &above * &span, known - &prefix * &span);
    let low = and(path, &a, &b);
    let whole = &low + &high * &span;
    let split = Law::AndSplit(a, b, low, above, prefix.into(), high, bits);
    let swap = Law::Commute(Operator::And, other.clone(), known.clone(), whole.clone());
    (path.law(split) && path.law(swap)).then_some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_split_into_runs() {
        assert_eq!(runs(&Int::new(0xff)), [8]);
        assert_eq!(runs(&Int::new(0xe0)), [5, 3]);
        assert_eq!(runs(&Int::new(-16)), [4]);
        assert!(runs(&Int::new(-1)).is_empty());
    }
}
