//! The brackets and the words of an input, which most text formats have.

use std::ops::Range;

pub(super) const BRACKETS: [[u8; 2]; 6] = [*b"()", *b"[]", *b"{}", *b"<>", *b"\"\"", *b"''"];

/// The places of the brackets that match, and of the opening ones that are left, the innermost first.
pub(super) fn brackets(text: &[u8]) -> (Vec<[usize; 2]>, Vec<usize>) {
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    for (at, byte) in text.iter().enumerate() {
        if let Some(start) = open.pop_if(|start: &mut usize| closer(text[*start]) == Some(*byte)) {
            pairs.push([start, at]);
        } else if closer(*byte).is_some() {
            open.push(at);
        }
    }
    open.reverse();
    (pairs, open)
}

fn closer(byte: u8) -> Option<u8> {
    BRACKETS
        .iter()
        .find(|pair| pair[0] == byte)
        .map(|pair| pair[1])
}

/// What would close the brackets that are open at its end.
pub(super) fn closers(text: &[u8]) -> Vec<u8> {
    brackets(text)
        .1
        .into_iter()
        .filter_map(|at| closer(text[at]))
        .collect()
}

/// The longest runs of bytes of one kind.
pub(super) fn runs(text: &[u8], is_part: fn(&u8) -> bool) -> Vec<Range<usize>> {
    let chunks = text.chunk_by(|a, b| is_part(a) == is_part(b));
    let places = chunks.scan(0, |end, chunk| {
        Some(std::mem::replace(end, *end + chunk.len())..*end)
    });
    places.filter(|run| is_part(&text[run.start])).collect()
}

pub(super) fn words(text: &[u8]) -> Vec<Range<usize>> {
    runs(text, u8::is_ascii_alphanumeric)
}

/// Whether both are mostly text, or neither is. Others are seldom worth splicing.
pub(super) fn are_alike(a: &[u8], b: &[u8]) -> bool {
    let is_other = |byte: &&u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
    let is_text = |bytes: &[u8]| 5 * bytes.iter().filter(is_other).count() <= bytes.len();
    is_text(a) == is_text(b)
}

pub(super) fn replaced(text: &[u8], place: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&text[..place.start], new, &text[place.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_match_and_words_are_whole() {
        let text = b"<a1[(b)>{cd";
        assert_eq!(brackets(text), (vec![[4, 6]], vec![8, 3, 0]));
        assert_eq!(closers(text), b"}]>");
        assert_eq!(words(text), [1..3, 5..6, 9..11]);
    }
}
