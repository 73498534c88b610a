//! What is known of a term without asking Z3.

use crashproof_emulator::Op;

/// At most so many bytes of an input vary.
pub(super) const MOST_VARYING: usize = 512;

/// A set of varying bytes, by their numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Support([u128; MOST_VARYING / 128]);

impl Support {
    pub fn of(number: usize) -> Self {
        let mut words = Self::default().0;
        words[number / 128] = 1 << (number % 128);
        Self(words)
    }

    pub fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

/// The least and the greatest value, without sign.
pub(super) type Bounds = (u64, u64);

/// Bounds for the result of an operation. They spare most queries about masked indices.
pub(super) fn bounds(op: Op, a: Bounds, b: Bounds) -> Bounds {
    let amount = (b.0 == b.1).then_some(b.0);
    let ones = |value: u64| u64::MAX.unbounded_shr(value.leading_zeros());
    let known = || match op {
        Op::Add => a.0.checked_add(b.0).zip(a.1.checked_add(b.1)),
        Op::Sub => a.0.checked_sub(b.1).zip(a.1.checked_sub(b.0)),
        Op::Mul => a.0.checked_mul(b.0).zip(a.1.checked_mul(b.1)),
        Op::And => Some((0, a.1.min(b.1))),
        Op::Or => Some((a.0.max(b.0), ones(a.1 | b.1))),
        Op::Xor => Some((0, ones(a.1 | b.1))),
        Op::Sll => Some(bounds(
            Op::Mul,
            a,
            (1 << (amount? & 63), 1 << (amount? & 63)),
        )),
        Op::Srl => Some((a.0 >> (amount? & 63), a.1 >> (amount? & 63))),
        Op::Srlw if amount? & 31 > 0 => Some((0, u64::from(u32::MAX) >> (amount? & 31))),
        Op::Sltu | Op::Bltu => Some((u64::from(a.1 < b.0), u64::from(a.0 < b.1))),
        Op::Bgeu => Some((u64::from(a.0 >= b.1), u64::from(a.1 >= b.0))),
        Op::Slt | Op::Blt | Op::Bge | Op::Beq | Op::Bne => Some((0, 1)),
        _ => None,
    };
    known().unwrap_or((0, u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_hold_every_result() {
        use Op::*;
        let words = [0, 1, 5, 31, 32, 255, 1 << 31, 1 << 63, u64::MAX];
        let pairs = || words.into_iter().flat_map(|a| words.map(|b| (a, b)));
        let ranges: Vec<_> = pairs().filter(|(low, high)| low <= high).collect();
        for op in [
            Add, Sub, Mul, And, Or, Xor, Sll, Srl, Srlw, Sltu, Bltu, Bgeu, Slt, Beq,
        ] {
            for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(|b| (*a, *b))) {
                let (low, high) = bounds(op, a, b);
                for (x, y) in
                    pairs().filter(|(x, y)| (a.0..=a.1).contains(x) && (b.0..=b.1).contains(y))
                {
                    let result = op.compute(x, y).or(op.decide(x, y).map(u64::from));
                    assert!((low..=high).contains(&result.unwrap()), "{op:?} {x} {y}");
                }
            }
        }
        assert_eq!(bounds(Srl, (0, u64::MAX), (52, 52)), (0, 4095));
    }
}
