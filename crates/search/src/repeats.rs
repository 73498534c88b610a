//! The repetitions in a long input, and the input in words.

use std::ops::Range;

const LONGEST_PIECE: usize = 64;
/// A shorter stretch is no repetition worth the name.
const SHORTEST_REPEAT: usize = 32;
/// A description quotes so many bytes in a row, and has so many parts.
const MOST_QUOTED: usize = 40;
const MOST_PARTS: usize = 7;

/// `count` copies of the `period` bytes at `start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Repeat {
    pub start: usize,
    pub period: usize,
    pub count: usize,
}

impl Repeat {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.period * self.count
    }
}

/// The long repetitions, from the start on.
pub(crate) fn repeats(input: &[u8]) -> impl Iterator<Item = Repeat> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let repeat = (from..input.len()).find_map(|start| repeat_at(input, start))?;
        from = repeat.range().end;
        Some(repeat)
    })
}

/// The input with each long repetition so many times as long, or as near to that as `most` bytes allow.
pub(crate) fn stretched(input: &[u8], factor: usize, most: usize) -> Vec<u8> {
    let all = Vec::from_iter(repeats(input));
    let repeated: usize = all.iter().map(|it| it.range().len()).sum();
    let added = most
        .saturating_sub(input.len())
        .min((factor - 1) * repeated);
    let (mut longer, mut done) = (Vec::new(), 0);
    for it in all {
        longer.extend(&input[done..it.start]);
        longer.extend(input[it.start..][..it.period].repeat(it.count * added / repeated));
        done = it.start;
    }
    [&longer, &input[done..]].concat()
}

fn repeat_at(input: &[u8], start: usize) -> Option<Repeat> {
    let rest = &input[start..];
    (1..=LONGEST_PIECE.min(rest.len())).find_map(|period| {
        let same = rest.iter().zip(&rest[period..]).take_while(|(a, b)| a == b);
        let count = same.count() / period + 1;
        (count >= 4 && count * period >= SHORTEST_REPEAT).then_some(Repeat {
            start,
            period,
            count,
        })
    })
}

fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

fn quoted(bytes: &[u8]) -> String {
    let spelled = |byte: &u8| match byte {
        b'\\' => r"\\".to_owned(),
        b' '..=b'~' if *byte != b'`' => char::from(*byte).to_string(),
        _ => format!(r"\x{byte:02x}"),
    };
    format!("`{}`", bytes.iter().map(spelled).collect::<String>())
}

fn plain(bytes: &[u8]) -> Option<String> {
    match bytes.len() {
        0 => None,
        1..=MOST_QUOTED => Some(quoted(bytes)),
        size => Some(format!(
            "{} and {} more bytes",
            quoted(&bytes[..MOST_QUOTED / 2]),
            grouped(size - MOST_QUOTED / 2)
        )),
    }
}

/// Such as "`[` 70,000 times, then `]`".
pub fn describe(input: &[u8]) -> String {
    let (mut parts, mut done) = (Vec::new(), 0);
    for repeat in repeats(input).take(MOST_PARTS / 2) {
        parts.extend(plain(&input[done..repeat.start]));
        let piece = quoted(&input[repeat.start..][..repeat.period]);
        parts.push(format!("{piece} {} times", grouped(repeat.count)));
        done = repeat.range().end;
    }
    parts.extend(plain(&input[done..]));
    match parts.is_empty() {
        true => "empty".to_owned(),
        false => parts.join(", then "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repetitions_are_stretched_alike() {
        let nested = |depth| format!("a{}b{}c", "[".repeat(depth), "]".repeat(depth)).into_bytes();
        assert_eq!(stretched(&nested(40), 3, 1000), nested(120));
        assert_eq!(stretched(&nested(40), 3, 104), nested(50));
        assert_eq!(stretched(b"abc", 3, 1000), b"abc");
    }

    #[test]
    fn inputs_are_told_by_their_repetitions() {
        assert_eq!(describe(b""), "empty");
        assert_eq!(describe(b"a`\\\n"), r"`a\x60\\\x0a`");
        assert_eq!(describe(&b"[".repeat(70_000)), "`[` 70,000 times");
        let nested = [&b"x"[..], &b"{a:".repeat(1_000_001), b"1", &b"}".repeat(40)].concat();
        assert_eq!(
            describe(&nested),
            "`x`, then `{a:` 1,000,001 times, then `1`, then `}` 40 times"
        );
        let counting: Vec<u8> = (b'0'..b'z').collect();
        assert_eq!(
            describe(&counting),
            "`0123456789:;<=>?@ABC` and 54 more bytes"
        );
    }
}
