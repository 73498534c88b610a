//! The counts at which a number that grows with a shape reaches a limit.

/// Where integers of some width wrap around.
pub(super) const WRAPS: [i128; 8] = [
    1 << 8,
    1 << 15,
    1 << 16,
    1 << 31,
    1 << 32,
    -1,
    -(1 << 15) - 1,
    -(1 << 31) - 1,
];

/// The differences at which two numbers are equal, as integers of some width.
pub(super) const MEETINGS: [i128; 7] = [
    0,
    1 << 8,
    1 << 16,
    1 << 32,
    -(1 << 8),
    -(1 << 16),
    -(1 << 32),
];

/// A number at two counts, the second twice the first.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub count: usize,
    pub values: [i128; 2],
}

impl Line {
    /// The first count at which the number has got to `limit`, if each repetition takes it
    /// the same step towards that.
    pub fn reaches(self, limit: i128) -> Option<usize> {
        let [first, second] = self.values;
        let (step, way) = (second - first, limit - second);
        (step != 0 && step % self.count as i128 == 0 && way.signum() == step.signum())
            .then_some(())?;
        let more = (way.unsigned_abs() * self.count as u128).div_ceil(step.unsigned_abs());
        usize::try_from(more).ok()?.checked_add(2 * self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reaches_only_what_lies_ahead() {
        let line = |values| Line { count: 10, values };
        assert_eq!(line([2566, 5116]).reaches(1 << 32), Some(16_843_009));
        assert_eq!(line([90, 80]).reaches(0), Some(100));
        assert_eq!(line([90, 80]).reaches(100), None);
        assert_eq!(line([7, 8]).reaches(100), None);
        assert_eq!(line([7, 7]).reaches(100), None);
    }
}
