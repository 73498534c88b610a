//! The small mistakes that make a mutant: a comparison, a bound or a size that is off by one, and a
//! statement about a block that is left out or made twice.
//!
//! They are found in the text, on lines that have code in the binary and in the macros that those
//! lines name. An edit that does not compile, or changes nothing, is found out by building it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

/// Comments, literals, longer operators and status codes are matched only so that they are passed over whole.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s:/\*.*?\*/)|//.*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|return -?\d+;|<<=?|>>=?|->|[<>=!]=?|sizeof(\([\w *\[\]]+\)| \w+\b)|\w+"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A whole line that frees a block, or moves a pointer along or into a structure.
static ABOUT_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ +(free\([^;\n]+\)|\w+->\w+ = [^;\n]+|\w+ = \w+->\w+);")
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub line: u32,
    pub bytes: Range<usize>,
    pub new: String,
}

impl Edit {
    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        text.replace_range(self.bytes.clone(), &self.new);
        text
    }
}

/// Every edit of the lines `live`, which count from 1.
pub fn edits(text: &str, live: &BTreeSet<u32>) -> Vec<Edit> {
    let live = with_macros(text, live);
    let (mut edits, mut line, mut counted) = (Vec::new(), 1, 0);
    for token in TOKEN.find_iter(text) {
        line += text[counted..token.start()].matches('\n').count() as u32;
        counted = token.start();
        if live.contains(&line) {
            edits.extend(replacements(token.as_str()).into_iter().map(|new| Edit {
                line,
                bytes: token.range(),
                new,
            }));
        }
    }
    for statement in ABOUT_BLOCK.find_iter(text) {
        let line = 1 + text[..statement.start()].matches('\n').count() as u32;
        let (bytes, old) = (statement.range(), statement.as_str());
        let both = [";".to_owned(), old.repeat(2)].map(|new| Edit {
            line,
            bytes: bytes.clone(),
            new,
        });
        edits.extend(both.into_iter().filter(|_| live.contains(&line)));
    }
    edits
}

fn replacements(token: &str) -> Vec<String> {
    let others: &[&str] = match token {
        "<" => &["<=", "!="],
        ">" => &[">=", "!="],
        "<=" => &["<", "=="],
        ">=" => &[">", "=="],
        "==" => &[">", "!="],
        "!=" => &["<=", "<"],
        _ if is_integer(token) || token.starts_with("sizeof") => {
            return vec![format!("({token} + 1)"), format!("({token} - 1)")];
        }
        _ => &[],
    };
    others.iter().map(|&other| other.to_owned()).collect()
}

fn is_integer(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

/// Adds the definitions of the macros that these lines name.
fn with_macros(text: &str, live: &BTreeSet<u32>) -> BTreeSet<u32> {
    let numbered = || (1..).zip(text.lines());
    let live_lines = numbered().filter(|(number, _)| live.contains(number));
    let named: BTreeSet<&str> = live_lines.flat_map(|(_, line)| words(line)).collect();

    let mut lines = live.clone();
    let mut continued = false;
    for (number, line) in numbered() {
        let mut words = words(line);
        let defines = line.trim_start().starts_with('#')
            && words.next() == Some("define")
            && words.next().is_some_and(|name| named.contains(name));
        if defines || continued {
            lines.insert(number);
            continued = line.ends_with('\\');
        }
    }
    lines
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|token| token.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutants(text: &str, line: u32) -> Vec<String> {
        let edits = edits(text, &BTreeSet::from([line]));
        edits.iter().map(|edit| edit.apply(text)).collect()
    }

    #[test]
    fn comparisons_bounds_and_sizes_change() {
        assert_eq!(mutants("a < b", 1), ["a <= b", "a != b"]);
        assert_eq!(mutants("a[0x1fu]", 1), ["a[(0x1fu + 1)]", "a[(0x1fu - 1)]"]);
        assert_eq!(mutants("sizeof a", 1), ["(sizeof a + 1)", "(sizeof a - 1)"]);
    }

    #[test]
    fn a_statement_about_a_block_goes_or_is_doubled() {
        assert_eq!(
            mutants("{\n free(p);\n}", 2),
            ["{\n;\n}", "{\n free(p); free(p);\n}"]
        );
        assert_eq!(
            mutants(" p = p->next;", 1),
            [";", " p = p->next; p = p->next;"]
        );
    }

    #[test]
    fn other_text_stays() {
        let text = "/* 1\n< */ x1 = p->a << b >> '<' + \"2\"; return 0; // 3\na < 4";
        assert_eq!(mutants(text, 2), [""; 0]);
    }

    #[test]
    fn a_macro_changes_if_a_live_line_names_it() {
        let text = "#define A(x) \\\n x < y\n#define B 1\nA(z);";
        let lines: Vec<_> = edits(text, &BTreeSet::from([4]));
        assert_eq!(lines.iter().map(|e| e.line).collect::<Vec<_>>(), [2, 2]);
    }
}
