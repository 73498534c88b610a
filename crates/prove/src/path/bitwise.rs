//! And, or and exclusive or. The last two are linear in the first.

use crashproof_binary::Operator;
use crashproof_logic::{Fact, Int, Law, Term};

use super::{Path, anchor};

const LARGEST_ALIGNMENT: i128 = 1 << 16;

/// Each run of equal bits in a mask costs a quotient, so a finer mask gives only bounds.
const MOST_RUNS: usize = 4;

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

impl Path<'_> {
    /// The result of a bit operation, with the fact that says so.
    pub(super) fn bitwise(&mut self, op: Operator, x: &Term, y: &Term) -> Term {
        let and = self.and(x, y);
        if op == Operator::And {
            return and;
        }
        if op == Operator::Xor {
            self.tell_apart(x, y);
        }
        self.law(Law::FromAnd(x.clone(), y.clone(), and.clone()));
        x + y - and * if op == Operator::Or { 1 } else { 2 }
    }

    fn and(&mut self, x: &Term, y: &Term) -> Term {
        if let Some(z) = self.exact_and(x, y) {
            return z;
        }
        if let Some(z) = self.exact_and(y, x) {
            self.law(Law::Commute(Operator::And, y.clone(), x.clone(), z.clone()));
            return z;
        }
        let z = self.result(Operator::And, x, y);
        self.law(Law::AndBelow(x.clone(), y.clone(), z.clone()));
        if self.holds(&Fact::Ge(y.clone())) {
            self.law(Law::Commute(Operator::And, x.clone(), y.clone(), z.clone()));
            self.law(Law::AndBelow(y.clone(), x.clone(), z.clone()));
        }
        if let Some((signed, bits)) = self.common_width(x, y) {
            self.law(Law::AndWithin(
                x.clone(),
                y.clone(),
                z.clone(),
                signed,
                bits,
            ));
        }
        z
    }

    fn exact_and(&mut self, x: &Term, y: &Term) -> Option<Term> {
        let zeros = x.gcd().gcd(x.offset()).trailing_zeros().unwrap_or(0);
        if zeros > 0 && x.as_constant().is_none() {
            let high = x.divide(&Int::pow2(zeros))?;
            if self.law(Law::AndDisjoint(high, y.clone(), zeros)) {
                return Some(Term::ZERO);
            }
        }
        self.mask(x, y.as_constant()?)
    }

    fn mask(&mut self, x: &Term, mask: &Int) -> Option<Term> {
        let lengths = Some(runs(mask)).filter(|lengths| lengths.len() <= MOST_RUNS)?;
        let (mut result, mut rest, mut shift) = (Term::ZERO, x.clone(), 0);
        let mut quotients = Vec::new();
        for length in lengths {
            let divisor = Int::pow2(length);
            let quotient = self.quotient(&rest, &divisor);
            if !((mask >> shift) & 1).is_zero() {
                result = result + (rest - &quotient * &divisor) * &Int::pow2(shift);
            }
            quotients.push(quotient.clone());
            (rest, shift) = (quotient, shift + length);
        }
        if mask.is_negative() {
            result = result + rest * &Int::pow2(shift);
        }
        self.law(Law::Mask(x.clone(), mask.clone(), quotients))
            .then_some(())?;
        Some(self.as_pointer(x, &result).unwrap_or(result))
    }

    /// Spells an aligned pointer as the pointer less some padding, so that its object is plain.
    fn as_pointer(&mut self, pointer: &Term, aligned: &Term) -> Option<Term> {
        let is_anchored = |term| anchor(&self.state.memory, term).is_some();
        let padding = pointer - aligned;
        let is_small = || {
            self.greatest(&padding)
                .is_some_and(|most| most < LARGEST_ALIGNMENT)
        };
        (is_anchored(pointer) && !is_anchored(aligned) && is_small()).then_some(())?;
        let unit = padding.gcd().gcd(padding.offset());
        let count = padding.divide(&unit)?;
        let name = self.name(Law::Define(count), &[pointer])?;
        self.state_bounds(&name);
        Some(pointer - name * &unit)
    }

    /// Whether either term may be negative, and how many bits both need beside a sign.
    fn common_width(&self, x: &Term, y: &Term) -> Option<(bool, u32)> {
        let (x, y) = (self.range(x), self.range(y));
        let (x, y) = (x.both()?, y.both()?);
        let (low, high) = (x.0.min(y.0), x.1.max(y.1));
        let magnitude = high.clone().max(!low).max(Int::ZERO);
        Some((low.is_negative(), magnitude.bit_length()))
    }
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
