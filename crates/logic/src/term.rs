//! Linear terms over integer variables, in a normal form: equal terms look the same.

use std::cmp::Ordering;
use std::sync::Arc;
use std::{fmt, iter, ops};

use crate::Int;

/// A logical variable. They are numbered from 1, and never change their value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Var(pub u32);

impl Var {
    pub fn advance(self, count: u32) -> Var {
        Var(self.0 + count)
    }

    /// The `count` variables from this one on.
    pub fn fresh_terms(self, count: u32) -> Vec<Term> {
        (0..count).map(|index| self.advance(index).into()).collect()
    }
}

/// A constant plus multiples of variables. Clones share their coefficients.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// By descending variable, without zeros; `None` rather than empty.
    coefficients: Option<Arc<[(Var, Int)]>>,
    offset: Int,
}

impl Term {
    pub const ZERO: Term = Term {
        coefficients: None,
        offset: Int::ZERO,
    };

    /// The sum of `offset` and `parts`, which may come in any order and repeat variables.
    pub fn new(offset: impl Into<Int>, parts: impl IntoIterator<Item = (Var, Int)>) -> Term {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|(var, _)| std::cmp::Reverse(*var));
        parts.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += &later.1;
            }
            same
        });
        parts.retain(|(_, factor)| !factor.is_zero());
        Term::from_sorted(offset.into(), parts)
    }

    fn from_sorted(offset: Int, parts: Vec<(Var, Int)>) -> Term {
        Term {
            coefficients: (!parts.is_empty()).then(|| parts.into()),
            offset,
        }
    }

    pub fn constant(value: impl Into<Int>) -> Term {
        Term {
            coefficients: None,
            offset: value.into(),
        }
    }

    pub fn var(var: Var) -> Term {
        Term {
            coefficients: Some(Arc::new([(var, Int::ONE)])),
            offset: Int::ZERO,
        }
    }

    #[inline]
    pub fn as_constant(&self) -> Option<&Int> {
        self.coefficients.is_none().then_some(&self.offset)
    }

    pub fn as_var(&self) -> Option<Var> {
        match self.coefficients() {
            [(var, factor)] if factor.is_one() && self.offset.is_zero() => Some(*var),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant().is_some_and(Int::is_zero)
    }

    #[inline]
    pub fn offset(&self) -> &Int {
        &self.offset
    }

    /// The same multiples of variables, with another constant.
    pub fn with_offset(&self, offset: impl Into<Int>) -> Term {
        Term {
            coefficients: self.coefficients.clone(),
            offset: offset.into(),
        }
    }

    /// By descending variable; none is zero.
    #[inline]
    pub fn coefficients(&self) -> &[(Var, Int)] {
        self.coefficients.as_deref().unwrap_or(&[])
    }

    pub fn coefficient(&self, var: Var) -> Int {
        let found = self.coefficients().iter().find(|(other, _)| *other == var);
        found.map_or(Int::ZERO, |(_, factor)| factor.clone())
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.coefficients().iter().map(|(var, _)| *var)
    }

    /// The greatest common divisor of the coefficients; 0 for a constant.
    pub fn gcd(&self) -> Int {
        self.coefficients()
            .iter()
            .fold(Int::ZERO, |gcd, (_, factor)| gcd.gcd(factor))
    }

    pub fn scale(&self, factor: &Int) -> Term {
        match factor.to_i128() {
            Some(0) => Term::ZERO,
            Some(1) => self.clone(),
            _ => self.map(&self.offset * factor, |k| k * factor),
        }
    }

    /// Divides a term whose coefficients are multiples of `divisor`. The constant is rounded down.
    pub fn divide(&self, divisor: &Int) -> Option<Term> {
        let exact = self
            .coefficients()
            .iter()
            .all(|(_, k)| k.is_multiple_of(divisor));
        (exact && !divisor.is_zero())
            .then(|| self.map(self.offset.div_floor(divisor), |k| k / divisor))
    }

    fn map(&self, offset: Int, change: impl Fn(&Int) -> Int) -> Term {
        let changed = |parts: &[(Var, Int)]| parts.iter().map(|(v, k)| (*v, change(k))).collect();
        Term {
            coefficients: self.coefficients.as_deref().map(changed),
            offset,
        }
    }

    /// `self + factor * other`.
    pub fn add_scaled(&self, factor: &Int, other: &Term) -> Term {
        let offset = &self.offset + factor * &other.offset;
        if other.coefficients.is_none() || factor.is_zero() {
            return self.with_offset(offset);
        }
        if self.coefficients.is_none() {
            return Term {
                offset,
                ..other.scale(factor)
            };
        }
        let (mut left, mut right) = (self.coefficients(), other.coefficients());
        let mut sum = Vec::with_capacity(left.len() + right.len());
        while let ([(x, a), left_rest @ ..], [(y, b), right_rest @ ..]) = (left, right) {
            match x.cmp(y) {
                Ordering::Greater => {
                    sum.push((*x, a.clone()));
                    left = left_rest;
                }
                Ordering::Less => {
                    sum.push((*y, factor * b));
                    right = right_rest;
                }
                Ordering::Equal => {
                    let total = a + factor * b;
                    if !total.is_zero() {
                        sum.push((*x, total));
                    }
                    (left, right) = (left_rest, right_rest);
                }
            }
        }
        sum.extend_from_slice(left);
        sum.extend(right.iter().map(|(y, b)| (*y, factor * b)));
        Term::from_sorted(offset, sum)
    }

    /// Replaces, all at once, each variable for which `value` gives a term.
    pub fn replace(&self, mut value: impl FnMut(Var) -> Option<Term>) -> Term {
        let mut kept = Vec::new();
        let mut replaced = Term::ZERO;
        for (var, factor) in self.coefficients() {
            match value(*var) {
                Some(term) => replaced = replaced.add_scaled(factor, &term),
                None => kept.push((*var, factor.clone())),
            }
        }
        replaced + Term::from_sorted(self.offset.clone(), kept)
    }

    /// Replaces the variables from `base` on by `args`, and by zero when those run out.
    pub fn substitute(&self, base: Var, args: &[Term]) -> Term {
        if self.scoped(base) {
            return self.clone();
        }
        self.replace(|var| {
            let position = var.0.checked_sub(base.0)?;
            Some(args.get(position as usize).cloned().unwrap_or_default())
        })
    }

    /// Mentions only variables below `next`.
    pub fn scoped(&self, next: Var) -> bool {
        self.vars().next().is_none_or(|highest| highest < next)
    }

    /// `other - self`, if that is a constant.
    pub fn gap(&self, other: &Term) -> Option<Int> {
        (self.coefficients == other.coefficients).then(|| &other.offset - &self.offset)
    }

    /// `self <= other`, by their spelling alone.
    pub fn at_most(&self, other: &Term) -> bool {
        self.offset <= other.offset && self.coefficients == other.coefficients
    }

    /// A multiple of `divisor`, by its spelling alone.
    pub fn divisible(&self, divisor: impl Into<Int>) -> bool {
        self.gcd().gcd(&self.offset).is_multiple_of(&divisor.into())
    }

    pub fn evaluate(&self, mut value: impl FnMut(Var) -> Int) -> Int {
        let products = self
            .coefficients()
            .iter()
            .map(|(var, factor)| factor * value(*var));
        products.sum::<Int>() + &self.offset
    }
}

/// Implements `+` or `-` with a term, an `Int` or a literal on the right.
macro_rules! operator {
    ($Trait:ident $method:ident $sign:expr, $($Left:ty),*) => {$(
        operator!(@one $Trait $method, $Left, &Term, |a, b| a.add_scaled(&$sign, b));
        operator!(@one $Trait $method, $Left, Term, |a, b| a.add_scaled(&$sign, &b));
        operator!(@one $Trait $method, $Left, &Int, |a, b| a.with_offset(a.offset().$method(b)));
        operator!(@one $Trait $method, $Left, Int, |a, b| a.with_offset(a.offset().$method(b)));
        operator!(@one $Trait $method, $Left, i128, |a, b| a.with_offset(a.offset().$method(b)));
    )*};
    (@one $Trait:ident $method:ident, $Left:ty, $Right:ty, |$a:ident, $b:ident| $body:expr) => {
        impl ops::$Trait<$Right> for $Left {
            type Output = Term;
            fn $method(self, $b: $Right) -> Term {
                let $a = self;
                $body
            }
        }
    };
}

operator!(Add add Int::ONE, Term, &Term);
operator!(Sub sub Int::MINUS_ONE, Term, &Term);
operator!(@one Mul mul, Term, &Int, |a, b| a.scale(b));
operator!(@one Mul mul, &Term, &Int, |a, b| a.scale(b));
operator!(@one Mul mul, Term, i128, |a, b| a.scale(&b.into()));
operator!(@one Mul mul, &Term, i128, |a, b| a.scale(&b.into()));

impl ops::Neg for &Term {
    type Output = Term;
    fn neg(self) -> Term {
        self.scale(&Int::MINUS_ONE)
    }
}

impl ops::Neg for Term {
    type Output = Term;
    fn neg(self) -> Term {
        -&self
    }
}

impl iter::Sum for Term {
    fn sum<I: Iterator<Item = Term>>(terms: I) -> Term {
        terms.fold(Term::ZERO, |sum, term| sum + term)
    }
}

impl From<Var> for Term {
    fn from(var: Var) -> Term {
        Term::var(var)
    }
}

impl From<Int> for Term {
    fn from(value: Int) -> Term {
        Term::constant(value)
    }
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(value) = self.as_constant() {
            return write!(f, "{value}");
        }
        let sign = |k: &Int| if k.is_negative() { " - " } else { " + " };
        for (index, (var, factor)) in self.coefficients().iter().enumerate() {
            match index {
                0 if factor.is_negative() => f.write_str("-")?,
                0 => {}
                _ => f.write_str(sign(factor))?,
            }
            if !factor.is_unit() {
                write!(f, "{}*", factor.abs())?;
            }
            write!(f, "{var}")?;
        }
        if !self.offset.is_zero() {
            write!(f, "{}{}", sign(&self.offset), self.offset.abs())?;
        }
        Ok(())
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn term() -> impl Strategy<Value = Term> {
        let part = (1u32..5, -2..=2).prop_map(|(var, k)| (Var(var), Int::from(k)));
        (-5..5, prop::collection::vec(part, 0..6)).prop_map(|(c, parts)| Term::new(c, parts))
    }

    proptest! {
        #[test]
        fn sums_are_right_and_normal(a in term(), b in term(), k in -2i128..=2) {
            let value = |var: Var| Int::pow2(10 * var.0);
            let sum = a.add_scaled(&k.into(), &b);
            prop_assert_eq!(sum.evaluate(value), a.evaluate(value) + b.evaluate(value) * k);
            prop_assert_eq!(&sum, &Term::new(sum.offset(), sum.coefficients().to_vec()));
        }
    }

    #[test]
    fn reads_like_algebra() {
        let term = Term::var(Var(1)) * 16 - Term::var(Var(2)) - 3;
        assert_eq!(term.to_string(), "-v2 + 16*v1 - 3");
    }
}
