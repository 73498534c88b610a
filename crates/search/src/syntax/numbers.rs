//! Mutations of numbers, towards the limits of the integer types.

use fastrand::Rng;

use super::text::runs;

const WIDTHS: [u32; 12] = [7, 8, 15, 16, 31, 31, 31, 31, 32, 32, 63, 64];

/// At or a little beside a limit.
fn near_limit(random: &mut Rng) -> i128 {
    let limit = 1_i128 << random.choice(WIDTHS).unwrap_or(0);
    let beside = match random.u8(..3) {
        0 => random.i128(-1..=1),
        _ => -random.i128(2..24),
    };
    limit + beside
}

fn numeral(old: &[u8], random: &mut Rng) -> Vec<u8> {
    let value = String::from_utf8_lossy(old)
        .parse::<u64>()
        .map_or(0, i128::from);
    let length = random.usize(4..64);
    match random.u8(..10) {
        0 | 5 => [&b"0".repeat(length), old].concat(),
        1 => [old, &b"0".repeat(length)].concat(),
        2 => b"9".repeat(length.div_ceil(2)),
        3 => (value + random.i128(-8..=8))
            .unsigned_abs()
            .to_string()
            .into(),
        4 => (value * random.i128(1..32) / 8).to_string().into(),
        _ => near_limit(random).to_string().into(),
    }
}

/// Changes some of the numbers that are written in decimal, each in its own way.
pub(super) fn with_other_numerals(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut input = input.to_vec();
    let numerals = runs(&input, u8::is_ascii_digit);
    let count = random
        .usize(1..=numerals.len().clamp(1, 3))
        .max(random.usize(1..=2));
    let mut chosen = random.choose_multiple(numerals, count);
    chosen.sort_by_key(|run| std::cmp::Reverse(run.start));
    for run in chosen {
        let new = numeral(&input[run.clone()], random);
        input.splice(run, new);
    }
    input
}

/// Changes an integer of 1 to 8 bytes, in either order.
pub(super) fn change_integer(input: &mut [u8], random: &mut Rng) {
    let width = input.len().min(1 << random.u8(..4));
    let (at, is_big_endian) = (random.usize(..=input.len() - width), random.bool());
    let field = &mut input[at..at + width];
    if is_big_endian {
        field.reverse();
    }
    let value = field
        .iter()
        .rev()
        .fold(0, |sum, byte| sum << 8 | i128::from(*byte));
    let new = match random.u8(..4) {
        0 => value + random.i128(-8..=8),
        1 => value + (random.i128(-1..=1) << random.usize(..=8 * width)),
        2 => (1 << random.usize(..=8 * width)) + random.i128(-1..=1),
        _ => near_limit(random),
    };
    field.copy_from_slice(&new.to_le_bytes()[..width]);
    if is_big_endian {
        field.reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numerals_change_together_and_nothing_else_does() {
        let mut random = Rng::with_seed(1);
        let mutants = Vec::from_iter(
            (0..2000)
                .map(|_| String::from_utf8(with_other_numerals(b"x1,2", &mut random)).unwrap()),
        );
        assert!(
            mutants
                .iter()
                .all(|it| it.replace(|c: char| c.is_ascii_digit(), "") == "x,")
        );
        assert!(
            mutants
                .iter()
                .any(|it| it.starts_with("x0000") && it.contains(",21474836"))
        );
    }
}
