//! Inputs of any size, made of a small one.

use fastrand::Rng;

use crashproof_emulator::INPUT_LIMIT;

const LONGEST_PIECE: usize = 32;
/// Counters have this many digits, so that every piece has one length.
const DIGITS: usize = 7;

/// `parts[1]` and `parts[3]` are repeated, as an opening and a closing bracket may be.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape {
    parts: [Vec<u8>; 5],
    /// Where in the first repeated piece a number is inserted, and what is added to its round.
    counters: Vec<(usize, usize)>,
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
        let ends = [
            0,
            first.start,
            first.end,
            second.start,
            second.end,
            input.len(),
        ];
        let mut parts = [0, 1, 2, 3, 4].map(|index| input[ends[index]..ends[index + 1]].to_vec());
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
        Self { parts, counters }
    }

    pub fn repeated(&self, count: usize) -> Vec<u8> {
        let [prefix, opening, middle, closing, suffix] = &self.parts;
        let openings = match self.counters[..] {
            [] => opening.repeat(count),
            _ => (0..count).flat_map(|round| self.numbered(round)).collect(),
        };
        [prefix, &openings, middle, &closing.repeat(count), suffix]
            .map(Vec::as_slice)
            .concat()
    }

    fn numbered(&self, round: usize) -> Vec<u8> {
        let mut piece = self.parts[1].clone();
        for (place, ahead) in self.counters.iter().rev() {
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
        };
        let input = shape.repeated(2);
        assert_eq!(input, b"<a0000001=a0000000;a0000002=a0000001;|))>");
        assert_eq!(shape.count_for(input.len()), 2);
        assert_eq!(shape.count_for(input.len() - 1), 1);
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
