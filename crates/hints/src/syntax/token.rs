//! Words, numbers, strings and signs, as in C. A word may begin with a backslash, or have two parts, as `f::x`.

use crashproof_spec::{Problem, Span};

/// The longer of two comes first.
const SIGNS: [&str; 36] = [
    "<==>", "==>", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "->", "<", ">", "=", "!", "&",
    "+", "-", "*", "/", "%", "?", ":", ";", ",", ".", "(", ")", "[", "]", "{", "}", "#", "|", "^",
    "~",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(String),
    Number(i128),
    Text(String),
    Sign(&'static str),
    End,
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn number(word: &str) -> Option<i128> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

/// The contents of the quotation that `text` begins with, and its length.
fn quotation(text: &str) -> Option<(String, usize)> {
    let mut characters = text.char_indices();
    let (_, mark) = characters.next()?;
    let mut contents = String::new();
    loop {
        contents.push(match characters.next()? {
            (index, c) if c == mark => return Some((contents, index + 1)),
            (_, '\n') => return None,
            (_, '\\') => match characters.next()?.1 {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                '0' => '\0',
                c @ ('\\' | '\'' | '"') => c,
                _ => return None,
            },
            (_, c) => c,
        });
    }
}

/// The token that `text` begins with, or none for a space or a comment; and its length.
fn first(text: &str, c: char) -> Result<(Option<Token>, usize), String> {
    let word = || {
        &text[..text[1..]
            .find(|c| !is_in_word(c))
            .map_or(text.len(), |n| n + 1)]
    };
    let (token, length) = match c {
        _ if c.is_whitespace() => return Ok((None, c.len_utf8())),
        _ if text.starts_with("//") => return Ok((None, text.find('\n').unwrap_or(text.len()))),
        _ if text.starts_with("/*") => {
            let end = text[2..].find("*/").ok_or("this comment has no end")?;
            return Ok((None, end + 4));
        }
        '0'..='9' => {
            let value = number(word()).ok_or("this is no integer of at most 127 bits")?;
            (Token::Number(value), word().len())
        }
        '"' | '\'' => {
            let found = quotation(text).ok_or("this has no closing mark, or an unknown escape")?;
            match (c, found.0.as_bytes()) {
                ('"', _) => (Token::Text(found.0), found.1),
                (_, [byte]) => (Token::Number((*byte).into()), found.1),
                _ => return Err("single quotes hold one character of ASCII".into()),
            }
        }
        _ if is_in_word(c) || c == '\\' => {
            let inner = text[word().len()..].strip_prefix("::");
            let inner = inner.map(|rest| rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
            let length = word().len() + inner.map_or(0, |length| length + 2);
            (Token::Word(text[..length].to_owned()), length)
        }
        _ => {
            let sign = SIGNS.iter().find(|sign| text.starts_with(**sign));
            let sign = sign.ok_or_else(|| format!("{c:?} means nothing in a hint"))?;
            (Token::Sign(sign), sign.len())
        }
    };
    Ok((Some(token), length))
}

/// The tokens from `start` on, and then [`Token::End`].
pub(super) fn tokens(text: &str, mut start: usize) -> Result<Vec<(Token, Span)>, Problem> {
    let mut all = Vec::new();
    while let Some(c) = text[start..].chars().next() {
        let end = start + c.len_utf8();
        let found = first(&text[start..], c);
        let (token, length) = found.map_err(|why| Problem::new(Span { start, end }, why))?;
        let end = start + length;
        all.extend(token.map(|token| (token, Span { start, end })));
        start = end;
    }
    let end = all.last().map_or(start, |(_, span)| span.end);
    all.push((Token::End, Span { start: end, end }));
    Ok(all)
}
