//! Inputs of any size, made of a small one.

use std::ops::Range;

use fastrand::Rng;

use crashproof_emulator::INPUT_LIMIT;

const LONGEST_PIECE: usize = 32;
/// Counters have this many digits, so that every piece has one length. But 0 is left out.
const DIGITS: usize = 7;

/// `parts[1]` and `parts[3]` are repeated, as an opening and a closing bracket may be.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Shape {
    parts: [Vec<u8>; 5],
    /// Where in the first repeated piece a number is inserted, and what is added to its round.
    counters: Vec<(usize, usize)>,
    /// Whether the rounds count down to 0.
    descends: bool,
}

impl Shape {
    pub fn random(input: &[u8], random: &mut Rng) -> Self {
        let piece = |from: usize, random: &mut Rng| {
            let start = random.usize(from..=input.len());
            let longest = *random.choice(&[1, 1, 2, 4, 8, LONGEST_PIECE]).unwrap_or(&1);
            start..input.len().min(start + random.usize(1..=longest))
        };
        let mut first = piece(0, random);
        let is_foreign = first.is_empty() || random.u8(..3) == 0;
        if is_foreign {
            first.end = first.start;
        }
        let second = match random.u8(..6) {
            0 => piece(first.end, random),
            _ => input.len()..input.len(),
        };
        let mut parts = cut(input, first, second);
        if is_foreign {
            let any = random.u8(..);
            parts[1].extend(random.choice([0, 0, 0xff, b'0', b'a', any]));
        }
        // The shortest piece takes the finest steps.
        let piece = &parts[1];
        let root = (1..piece.len()).find(|n| piece.chunks(*n).all(|chunk| *chunk == piece[..*n]));
        parts[1].truncate(root.unwrap_or(LONGEST_PIECE));
        let counters = match random.u8(..6) {
            0 => counters(&parts[1], random),
            _ => Vec::new(),
        };
        Self {
            parts,
            counters,
            descends: false,
        }
    }

    /// Repeats two pieces of an input, of which the second may be empty.
    pub fn of(input: &[u8], first: Range<usize>, second: Range<usize>) -> Self {
        Self {
            parts: cut(input, first, second),
            ..Self::default()
        }
    }

    /// Repeats a piece that has two names. In each copy the one is numbered, and the other is that of
    /// the next copy. One copy keeps the first name as it is, so that the rest of the input leads there.
    pub fn chain(
        input: &[u8],
        piece: Range<usize>,
        [own, next]: [&Range<usize>; 2],
        descends: bool,
    ) -> Self {
        let mut parts = cut(input, piece.clone(), piece.end..piece.end);
        let inside = |at: usize| at - piece.start;
        parts[1].splice(
            inside(next.start)..inside(next.end),
            input[own.clone()].iter().copied(),
        );
        let moved = if own.start > next.start {
            own.end + own.len() - next.len()
        } else {
            own.end
        };
        let mut counters = vec![(inside(moved), 0), (inside(next.start) + own.len(), 1)];
        counters.sort_unstable();
        Self {
            parts,
            counters,
            descends,
        }
    }

    pub fn repeated(&self, count: usize) -> Vec<u8> {
        let [prefix, opening, middle, closing, suffix] = &self.parts;
        let openings = match self.counters[..] {
            [] => opening.repeat(count),
            _ => (0..count)
                .flat_map(|round| {
                    self.numbered(if self.descends {
                        count - 1 - round
                    } else {
                        round
                    })
                })
                .collect(),
        };
        [prefix, &openings, middle, &closing.repeat(count), suffix]
            .map(Vec::as_slice)
            .concat()
    }

    fn numbered(&self, round: usize) -> Vec<u8> {
        let mut piece = self.parts[1].clone();
        for (place, ahead) in self.counters.iter().rev().filter(|it| round + it.1 > 0) {
            piece.splice(place..place, format!("{:0DIGITS$}", round + ahead).bytes());
        }
        piece
    }

    /// The most repetitions that fit into so many bytes.
    pub fn count_for(&self, size: usize) -> usize {
        let [prefix, opening, middle, closing, suffix] = self.parts.each_ref().map(Vec::len);
        let room = size
            .min(INPUT_LIMIT - 1)
            .saturating_sub(prefix + middle + suffix);
        room / (opening + closing + DIGITS * self.counters.len())
    }
}

fn cut(input: &[u8], first: Range<usize>, second: Range<usize>) -> [Vec<u8>; 5] {
    let ends = [
        0,
        first.start,
        first.end,
        second.start,
        second.end,
        input.len(),
    ];
    [0, 1, 2, 3, 4].map(|index| input[ends[index]..ends[index + 1]].to_vec())
}

/// One or two places at the ends of words. With two, each piece may name the one before or after.
fn counters(piece: &[u8], random: &mut Rng) -> Vec<(usize, usize)> {
    let is_letter = |at: usize| piece.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let ends = (1..=piece.len()).filter(|at| is_letter(at - 1) && !is_letter(*at));
    let (count, ahead) = (random.usize(1..=2), random.usize(..2));
    let mut places = random.choose_multiple(ends, count);
    places.sort_unstable();
    places.into_iter().zip([ahead, 1 - ahead]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_nest_and_count() {
        let shape = Shape {
            parts: ["<", "a=a;", "|", ")", ">"].map(|part| part.into()),
            counters: vec![(1, 1), (3, 0)],
            descends: false,
        };
        let input = shape.repeated(2);
        assert_eq!(input, b"<a0000001=a;a0000002=a0000001;|))>");
        assert_eq!(shape.count_for(input.len() + DIGITS), 2);
        assert_eq!(shape.count_for(input.len() + DIGITS - 1), 1);
    }

    #[test]
    fn each_link_of_a_chain_names_the_next() {
        let chain = |names, descends| Shape::chain(b"<xy=z;>xy", 1..6, names, descends).repeated(2);
        assert_eq!(
            chain([&(1..3), &(4..5)], false),
            b"<xy=xy0000001;xy0000001=xy0000002;>xy"
        );
        assert_eq!(
            chain([&(4..5), &(1..3)], true),
            b"<z0000002=z0000001;z0000001=z;>xy"
        );
    }

    #[test]
    fn every_shape_grows() {
        let mut random = Rng::with_seed(1);
        for input in [&b""[..], b"x", b"{a:[1,2]}"].repeat(100) {
            let shape = Shape::random(input, &mut random);
            assert!(
                shape.repeated(2).len() > shape.repeated(1).len(),
                "{shape:?}"
            );
        }
    }
}
