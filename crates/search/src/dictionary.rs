//! Words for the engine to try: the user's, and the program's own.

use std::collections::BTreeSet;

use crashproof_binary::Program;

const LONGEST_CONSTANT: usize = 24;
const MOST_CONSTANTS: usize = 512;

/// A line that is not in libFuzzer's format.
#[derive(Debug, PartialEq, Eq)]
pub struct DictionaryError {
    pub line: usize,
    pub why: &'static str,
}

/// Reads lines such as `name="ab\x00"`. The name is optional, and `#` starts a comment line.
pub fn parse_dictionary<'t>(
    lines: impl Iterator<Item = &'t [u8]>,
) -> Result<Vec<Vec<u8>>, DictionaryError> {
    let trimmed = lines.map(|line| {
        line.strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(line)
            .trim_ascii()
    });
    let entries = (trimmed.zip(1..)).filter(|(text, _)| !text.is_empty() && text[0] != b'#');
    let words = entries.map(|(text, line)| word(text).map_err(|why| DictionaryError { line, why }));
    words.collect()
}

fn word(line: &[u8]) -> Result<Vec<u8>, &'static str> {
    let opening = line.iter().position(|byte| *byte == b'"');
    let mut rest = (opening.and_then(|at| line[at + 1..].strip_suffix(b"\"")))
        .ok_or("a word must stand in straight double quotes, at the end of its line")?;
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let mut word = Vec::new();
    loop {
        let byte;
        (byte, rest) = match rest {
            [] if word.is_empty() => return Err("the word is empty"),
            [] => return Ok(word),
            [b'\\', b'x', a, b, rest @ ..] if let Some((a, b)) = digit(a).zip(digit(b)) => {
                (a << 4 | b, rest)
            }
            [b'\\', byte @ (b'\\' | b'"'), rest @ ..] => (*byte, rest),
            [b'\\', ..] => return Err(r#"the only escapes are \\, \" and \x with two hex digits"#),
            [byte, rest @ ..] => (*byte, rest),
        };
        word.push(byte);
    }
}

/// The text of a dictionary with these words.
#[doc(hidden)]
pub fn spelled(words: &[Vec<u8>]) -> String {
    let escaped =
        |word: &Vec<u8>| String::from_iter(word.iter().map(|byte| format!("\\x{byte:02x}")));
    words
        .iter()
        .map(|word| format!("\"{}\"\n", escaped(word)))
        .collect()
}

/// The short strings among the program's constants, and the words in longer ones.
pub(crate) fn constants(program: &Program) -> Vec<Vec<u8>> {
    let is_data = |(start, _): &(u64, _)| !program.is_code(*start);
    let data = program.contents().filter(is_data);
    let strings = data.flat_map(|(_, bytes)| bytes.split(|byte| *byte == 0));
    let is_text = |string: &&[u8]| {
        string
            .iter()
            .all(|b| b.is_ascii_graphic() || b.is_ascii_whitespace())
    };
    let with_words = |string: &'_ [u8]| {
        let words = string.split(|byte| !byte.is_ascii_alphabetic());
        words
            .chain([string])
            .map(<[u8]>::to_vec)
            .collect::<Vec<_>>()
    };
    let mut seen = BTreeSet::new();
    (strings.filter(is_text).flat_map(with_words))
        .filter(|word| (3..=LONGEST_CONSTANT).contains(&word.len()) && seen.insert(word.clone()))
        .take(MOST_CONSTANTS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Vec<u8>>, DictionaryError> {
        parse_dictionary(text.lines().map(str::as_bytes))
    }

    #[test]
    fn words_may_have_names_and_escapes() {
        let text = "\u{feff}# a comment\n\n kw1=\"a\\x00\\xFf\" \nlevel@2=\"\\\"\\\\\"\n\"a\"b\"";
        assert_eq!(parse(text).unwrap(), [&b"a\0\xff"[..], b"\"\\", b"a\"b"]);
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in [
            "word", "\"", "\"\"", "\"a\" b", "\"\\n\"", "\"\\x4\"", "“a”",
        ] {
            assert_eq!(
                parse(&format!("\"a\"\n{line}")).unwrap_err().line,
                2,
                "{line}"
            );
        }
    }
}
