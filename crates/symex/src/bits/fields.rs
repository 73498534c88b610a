//! A packed word is spelled as a sum of its bit fields, each times a power of two. Masks and shifts
//! then only pick terms of that sum, and need no quotient.

use crashproof_binary::Operator;
use crashproof_logic::{Int, Law, Term};

use super::quotients;
use crate::state::Path;

/// The fields of a word, by its spelling. `cuts` are the bits at which they begin, and then its width.
pub fn fields_of(path: &Path, word: &Term, cuts: &[u32]) -> Vec<Term> {
    let mut rest = word.clone();
    let field = |ends: &[u32]| {
        let span = Int::pow2(ends[1] - ends[0]);
        let own = (rest.coefficients().iter()).filter(|(_, factor)| !factor.is_multiple_of(&span));
        let varying = Term::new(Int::ZERO, own.cloned());
        let least = -path.greatest(&-&varying).unwrap_or_default();
        let field = varying + ((rest.offset() + &least).mod_floor(&span) - least);
        rest = (&rest - &field)
            .divide(&span)
            .expect("the rest is in higher fields");
        field
    };
    cuts.windows(2).map(field).collect()
}

/// The word that has these fields.
pub fn word_of(fields: &[Term], cuts: &[u32]) -> Term {
    let placed = fields.iter().zip(cuts);
    placed.fold(Term::ZERO, |word, (field, from)| {
        word + field * &Int::pow2(*from)
    })
}

/// A variable for some bits that a mask keeps, if their spelling reaches into the next field, as
/// that of a counter does which may have wrapped around.
pub fn name_field(path: &mut Path, bits: Term, span: &Int) -> Term {
    let mut factors = bits.coefficients().iter();
    if !factors.any(|(_, factor)| factor.is_multiple_of(span)) {
        return bits;
    }
    let name = path.name(Law::Define(bits.clone()), &[&bits]);
    name.inspect(|name| quotients::state_bounds(path, name))
        .unwrap_or(bits)
}

/// Whether `x & y` is zero because `y` is a field that is clear in `x`. If so, that is now a fact.
pub fn fills_gap(path: &mut Path, x: &Term, y: &Term) -> Option<()> {
    let from = y.gcd().gcd(y.offset()).trailing_zeros()?;
    let field = y.divide(&Int::pow2(from))?;
    let until = from + path.greatest(&field)?.bit_length();
    let mut parts = fields_of(path, x, &[0, until]);
    let below = parts.pop()?;
    let above = (x - &below).divide(&Int::pow2(until))?;
    let (and, zero) = (Operator::And, || Term::ZERO);
    let laws = [
        Law::AndDisjoint(field, below.clone(), from),
        Law::Commute(and, y.clone(), below.clone(), zero()),
        Law::Mask(above.clone(), Int::ZERO, Vec::new()),
        Law::AndSplit(below, y.clone(), zero(), above, zero(), zero(), until),
    ];
    laws.into_iter().all(|law| path.law(law)).then_some(())
}
