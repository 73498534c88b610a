//! Fractions that are never reduced. Most denominators are 1, and the rest are mostly equal.

use crashproof_logic::Int;

pub(crate) struct Fraction {
    pub(crate) numerator: Int,
    /// Positive.
    pub(crate) denominator: Int,
}

impl Fraction {
    pub(crate) const ZERO: Fraction = Fraction {
        numerator: Int::ZERO,
        denominator: Int::ONE,
    };

    /// Adds `factor * numerator / denominator`.
    #[inline]
    pub(crate) fn add(&mut self, factor: &Int, (numerator, denominator): (&Int, &Int)) {
        let product = factor * numerator;
        if *denominator == self.denominator {
            self.numerator += product;
        } else if denominator.is_one() {
            self.numerator += product * &self.denominator;
        } else {
            let gcd = self.denominator.gcd(denominator);
            let widen = denominator / &gcd;
            self.numerator = &self.numerator * &widen + product * (&self.denominator / gcd);
            self.denominator *= widen;
        }
    }

    /// The numerator of `self - other`.
    #[inline]
    pub(crate) fn excess(&self, other: &Int) -> Int {
        &self.numerator - other * &self.denominator
    }
}
