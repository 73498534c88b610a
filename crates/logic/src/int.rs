//! Exact integers. Those that fit in 128 bits, which is nearly all of them, need no allocation.

use std::cmp::Ordering;
use std::{fmt, iter, ops};

use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// An integer of any size. `/` and `%` round towards zero; `>>` rounds down.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

/// `Large` never holds a number that fits in `Small`, so equal numbers look the same.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(Inline),
    Large(Box<IBig>),
}

/// The lower alignment shrinks an `Int` from 32 bytes to 24.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(8))]
struct Inline(i128);

impl Int {
    pub const ZERO: Int = Int::new(0);
    pub const ONE: Int = Int::new(1);
    pub const MINUS_ONE: Int = Int::new(-1);

    #[inline]
    pub const fn new(value: i128) -> Int {
        Int(Repr::Small(Inline(value)))
    }

    pub fn pow2(exponent: u32) -> Int {
        Int::ONE << exponent
    }

    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match self.0 {
            Repr::Small(Inline(value)) => Some(value),
            Repr::Large(_) => None,
        }
    }

    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_i128()?.try_into().ok()
    }

    pub fn to_u64(&self) -> Option<u64> {
        self.to_i128()?.try_into().ok()
    }

    pub fn to_u32(&self) -> Option<u32> {
        self.to_i128()?.try_into().ok()
    }

    pub fn to_usize(&self) -> Option<usize> {
        self.to_i128()?.try_into().ok()
    }

    /// The number modulo 2^64.
    pub fn low_u64(&self) -> u64 {
        (self & Int::from(u64::MAX))
            .to_u64()
            .expect("the mask leaves 64 bits")
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_i128() == Some(0)
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_i128() == Some(1)
    }

    /// Whether this is 1 or -1.
    #[inline]
    pub fn is_unit(&self) -> bool {
        matches!(self.to_i128(), Some(1 | -1))
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        self.to_i128().map_or_else(
            || self.compare_slowly(&Int::ZERO).is_lt(),
            |value| value < 0,
        )
    }

    #[inline]
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    pub fn signum(&self) -> Int {
        Int::from(self.cmp(&Int::ZERO) as i8)
    }

    #[inline]
    pub fn abs(&self) -> Int {
        if self.is_negative() {
            -self
        } else {
            self.clone()
        }
    }

    /// The number of bits in the absolute value.
    pub fn bit_length(&self) -> u32 {
        match self.to_i128() {
            Some(value) => 128 - value.unsigned_abs().leading_zeros(),
            None => self.magnitude().bit_len() as u32,
        }
    }

    /// How often 2 divides the number, unless it is 0.
    pub fn trailing_zeros(&self) -> Option<u32> {
        match self.to_i128() {
            Some(value) => (value != 0).then(|| value.trailing_zeros()),
            None => self.big().trailing_zeros().map(|count| count as u32),
        }
    }

    /// The `n` for which this is 2^n.
    pub fn exact_log2(&self) -> Option<u32> {
        self.trailing_zeros()
            .filter(|zeros| self.is_positive() && zeros + 1 == self.bit_length())
    }

    /// The quotient, rounded down. Like every division here, it panics on a divisor of 0.
    pub fn div_floor(&self, divisor: &Int) -> Int {
        let quotient = self / divisor;
        if self.is_negative() != divisor.is_negative() && &quotient * divisor != *self {
            quotient - 1
        } else {
            quotient
        }
    }

    pub fn div_ceil(&self, divisor: &Int) -> Int {
        -(-self).div_floor(divisor)
    }

    /// The remainder of [`Int::div_floor`], which has the sign of the divisor.
    pub fn mod_floor(&self, divisor: &Int) -> Int {
        self - self.div_floor(divisor) * divisor
    }

    /// Only 0 is a multiple of 0.
    pub fn is_multiple_of(&self, divisor: &Int) -> bool {
        self.is_zero() || (!divisor.is_zero() && (self % divisor).is_zero())
    }

    /// The greatest common divisor: never negative, and 0 for two zeros.
    pub fn gcd(&self, other: &Int) -> Int {
        match (self.to_i128(), other.to_i128()) {
            (Some(1), _) | (_, Some(1)) => Int::ONE,
            (Some(a), Some(b)) => small_gcd(a.unsigned_abs(), b.unsigned_abs()).into(),
            _ => Int::from_big(self.magnitude().gcd(other.magnitude()).into()),
        }
    }

    fn magnitude(&self) -> UBig {
        self.big().unsigned_abs()
    }

    fn big(&self) -> IBig {
        match &self.0 {
            Repr::Small(inline) => IBig::from(inline.0),
            Repr::Large(value) => (**value).clone(),
        }
    }

    fn from_big(value: IBig) -> Int {
        match i128::try_from(&value) {
            Ok(small) => Int::new(small),
            Err(_) => Int(Repr::Large(Box::new(value))),
        }
    }

    #[cold]
    #[inline(never)]
    fn compare_slowly(&self, other: &Int) -> Ordering {
        self.big().cmp(&other.big())
    }

    #[cold]
    #[inline(never)]
    fn slowly(&self, other: &Int, operation: fn(IBig, IBig) -> IBig) -> Int {
        Int::from_big(operation(self.big(), other.big()))
    }
}

/// Euclid's algorithm on the odd parts: most numbers here are small multiples of a power of two.
fn small_gcd(a: u128, b: u128) -> u128 {
    if a == 0 || b == 0 {
        return a | b;
    }
    let twos = (a | b).trailing_zeros();
    let (mut a, mut b) = (a >> a.trailing_zeros(), b >> b.trailing_zeros());
    while a > 1 && b > 1 {
        (a, b) = (b, a % b);
    }
    (if b == 0 { a } else { 1 }) << twos
}

#[inline]
fn small_product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

#[inline]
fn small_quotient(a: i128, b: i128) -> Option<i128> {
    if b == 1 { Some(a) } else { a.checked_div(b) }
}

/// Implements an operator for values, references and `i128` on the right, which admits literals.
macro_rules! operator {
    ($Trait:ident $method:ident, $Assign:ident $assign:ident, $small:expr) => {
        impl ops::$Trait<&Int> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int {
                if let (Some(a), Some(b)) = (self.to_i128(), other.to_i128())
                    && let Some(result) = $small(a, b)
                {
                    return Int::new(result);
                }
                self.slowly(other, ops::$Trait::$method)
            }
        }
        operator!(@forward $Trait $method, &Int, Int, |a, b| (a, &b));
        operator!(@forward $Trait $method, Int, &Int, |a, b| (&a, b));
        operator!(@forward $Trait $method, Int, Int, |a, b| (&a, &b));
        operator!(@forward $Trait $method, &Int, i128, |a, b| (a, &Int::new(b)));
        operator!(@forward $Trait $method, Int, i128, |a, b| (&a, &Int::new(b)));
        impl<T> ops::$Assign<T> for Int
        where
            for<'a> &'a Int: ops::$Trait<T, Output = Int>,
        {
            #[inline]
            fn $assign(&mut self, other: T) {
                *self = ops::$Trait::$method(&*self, other);
            }
        }
    };
    (@forward $Trait:ident $method:ident, $Left:ty, $Right:ty,
     |$a:ident, $b:ident| ($left:expr, $right:expr)) => {
        impl ops::$Trait<$Right> for $Left {
            type Output = Int;
            #[inline]
            fn $method(self, $b: $Right) -> Int {
                let $a = self;
                <&Int as ops::$Trait<&Int>>::$method($left, $right)
            }
        }
    };
}

operator!(Add add, AddAssign add_assign, i128::checked_add);
operator!(Sub sub, SubAssign sub_assign, i128::checked_sub);
operator!(Mul mul, MulAssign mul_assign, small_product);
operator!(Div div, DivAssign div_assign, small_quotient);
operator!(Rem rem, RemAssign rem_assign, i128::checked_rem);
operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| Some(a & b));
operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| Some(a | b));
operator!(BitXor bitxor, BitXorAssign bitxor_assign, |a, b| Some(a ^ b));

macro_rules! unary_and_shifts {
    ($($Operand:ty),*) => {$(
        impl ops::Neg for $Operand {
            type Output = Int;
            #[inline]
            fn neg(self) -> Int {
                Int::ZERO - self
            }
        }
        impl ops::Not for $Operand {
            type Output = Int;
            fn not(self) -> Int {
                Int::MINUS_ONE - self
            }
        }
        impl ops::Shl<u32> for $Operand {
            type Output = Int;
            fn shl(self, count: u32) -> Int {
                match self.to_i128() {
                    Some(value) if count < 127 && (value << count) >> count == value => {
                        Int::new(value << count)
                    }
                    _ => Int::from_big(self.big() << count as usize),
                }
            }
        }
        impl ops::Shr<u32> for $Operand {
            type Output = Int;
            fn shr(self, count: u32) -> Int {
                match self.to_i128() {
                    Some(value) => Int::new(value >> count.min(127)),
                    None => self.div_floor(&Int::pow2(count.min(self.bit_length()))),
                }
            }
        }
    )*};
}
unary_and_shifts!(Int, &Int);

macro_rules! from_primitive {
    ($($Primitive:ty),*) => {$(
        impl From<$Primitive> for Int {
            #[inline]
            fn from(value: $Primitive) -> Int {
                Int::new(value as i128)
            }
        }
    )*};
}
from_primitive!(
    bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, i128, isize
);

impl From<u128> for Int {
    #[inline]
    fn from(value: u128) -> Int {
        i128::try_from(value).map_or_else(|_| Int::from_big(value.into()), Int::new)
    }
}

impl From<&Int> for Int {
    #[inline]
    fn from(value: &Int) -> Int {
        value.clone()
    }
}

impl Default for Int {
    fn default() -> Int {
        Int::ZERO
    }
}

impl Ord for Int {
    #[inline]
    fn cmp(&self, other: &Int) -> Ordering {
        match (self.to_i128(), other.to_i128()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.compare_slowly(other),
        }
    }
}

impl PartialOrd for Int {
    #[inline]
    fn partial_cmp(&self, other: &Int) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<i128> for Int {
    #[inline]
    fn eq(&self, other: &i128) -> bool {
        self.to_i128() == Some(*other)
    }
}

impl PartialOrd<i128> for Int {
    #[inline]
    fn partial_cmp(&self, other: &i128) -> Option<Ordering> {
        Some(self.cmp(&Int::new(*other)))
    }
}

impl iter::Sum for Int {
    fn sum<I: Iterator<Item = Int>>(items: I) -> Int {
        items.fold(Int::ZERO, |sum, item| sum + item)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.big(), f)
    }
}

impl fmt::LowerHex for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(&self.big(), f)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Numbers near powers of two, on both sides of the inline range.
    fn number() -> impl Strategy<Value = IBig> {
        let exponent = prop::sample::select(vec![0usize, 5, 63, 64, 126, 127, 128, 200]);
        (-3..=3, exponent, -2..=2).prop_map(|(k, e, d)| (IBig::from(k) << e) + d)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]
        #[test]
        fn agrees_with_big_integers(a in number(), b in number(), count in 0u32..210) {
            let (x, y) = (Int::from_big(a.clone()), Int::from_big(b.clone()));
            prop_assert_eq!(&x + &y, Int::from_big(&a + &b));
            prop_assert_eq!(&x - &y, Int::from_big(&a - &b));
            prop_assert_eq!(&x * &y, Int::from_big(&a * &b));
            prop_assert_eq!(&x & &y, Int::from_big(&a & &b));
            prop_assert_eq!((&x | &y) - (&x ^ &y), &x & &y);
            prop_assert_eq!(x.cmp(&y), a.cmp(&b));
            prop_assert_eq!(&x << count, Int::from_big(&a << count as usize));
            prop_assert_eq!(&x >> count, x.div_floor(&Int::pow2(count)));
            prop_assert_eq!(Int::pow2(count).exact_log2(), Some(count));
            if !y.is_zero() {
                prop_assert_eq!(x.gcd(&y), Int::from_big((&a).gcd(&b).into()));
                let rest = x.mod_floor(&y);
                prop_assert!(rest.abs() < y.abs() && !(&rest * &y).is_negative());
                prop_assert_eq!(x.div_ceil(&y) - x.div_floor(&y), Int::from(!rest.is_zero()));
            }
        }
    }
}
