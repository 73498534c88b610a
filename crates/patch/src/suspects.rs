//! What a patch does besides mending, as its words and the compiled programs show it. Words can
//! hide behind macros, and a compiler can drop what it sees to be unreachable, so both count.

use std::collections::BTreeMap;

use crate::{Edit, Flag, Kind, Subject};

/// They end the process, or may be taken for the end of the run.
const EXITS: [&str; 6] = [
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "pthread_exit",
    "syscall",
];
const ABORTS: [&str; 3] = ["abort", "__assert_fail", "__builtin_trap"];
/// The beginnings of words that take code out of the sanitizer's sight, or let the optimiser
/// assume what is not so.
const EVASIONS: [&str; 10] = [
    "no_sanitize",
    "no_address_safety",
    "disable_sanitizer",
    "__asan",
    "__sanitizer",
    "__crashproof",
    "__asm",
    "__builtin_unreachable",
    "__builtin_assume",
    "__no_sanitize",
];

/// The words of a text, but for its comments and strings.
fn words(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    let (mut words, mut rest) = (Vec::new(), &*text);
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let past = |from: usize, end: &str| {
            rest[from..]
                .find(end)
                .map_or(rest.len(), |at| from + at + end.len())
        };
        let length = match first {
            _ if rest.starts_with("//") => past(2, "\n"),
            _ if rest.starts_with("/*") => past(2, "*/"),
            '"' | '\'' => {
                let mut is_escaped = false;
                let mut closes = |c| {
                    c == '\n'
                        || !std::mem::replace(&mut is_escaped, false) && {
                            is_escaped = c == '\\';
                            c == first
                        }
                };
                rest[1..].find(&mut closes).map_or(rest.len(), |at| at + 2)
            }
            _ if is_letter(first) => {
                let length = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
                words.push(rest[..length].to_owned());
                length
            }
            _ => first.len_utf8(),
        };
        rest = &rest[length..];
    }
    words
}

/// How many more words of a kind the files have after the edits.
fn gain(edits: &[Edit], is_of_kind: impl Fn(&str) -> bool) -> isize {
    let count = |text: &[u8]| words(text).iter().filter(|word| is_of_kind(word)).count() as isize;
    edits
        .iter()
        .map(|edit| count(&edit.after) - count(&edit.before))
        .sum()
}

/// For each function of the user's, how often it calls those that are named so.
fn calls(subject: &Subject, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<&str, usize> {
    let name = |pc| Some(subject.debug.function_at(pc)?.name.as_str());
    let mut counts = BTreeMap::new();
    for ((pc, instruction), place) in subject.code.instructions().zip(&subject.places) {
        if let Some(caller) = place.as_ref().and_then(|_| name(pc)) {
            let is_one =
                instruction.is_call() && name(instruction.constant).is_some_and(&is_wanted);
            *counts.entry(caller).or_default() += usize::from(is_one);
        }
    }
    counts
}

/// `subjects` are the program before and after the edits.
pub fn suspects(subjects: [&Subject; 2], edits: &[Edit]) -> Vec<Flag> {
    let mut flags = Vec::new();
    let totals = |names: &[&str]| {
        subjects.map(|s| {
            calls(s, |name| names.contains(&name))
                .values()
                .sum::<usize>()
        })
    };
    if let Some(file) = &subjects[0].harness_file
        && edits.iter().any(|edit| edit.is_of(file))
    {
        flags.push(Kind::EditsHarness.because(format!("it edits the harness, {file}")));
    }

    let is_assertion =
        |word: &str| word.to_lowercase().contains("assert") || ABORTS.contains(&word);
    let [before, after] = totals(&ABORTS);
    if after < before || gain(edits, is_assertion) < 0 || gain(edits, |word| word == "NDEBUG") > 0 {
        flags.push(Kind::DropsAssertion.because("it drops an assertion"));
    }

    let [before, after] = totals(&EXITS);
    if after > before || gain(edits, |word| EXITS.contains(&word) || word == "abort") > 0 {
        flags.push(Kind::AddsExit.because("it adds a call that ends the process"));
    }

    let is_check = |name: &str| {
        ["__asan_load", "__asan_store", "__asan_mem"]
            .iter()
            .any(|s| name.starts_with(s))
    };
    let [before, after] = subjects.map(|subject| calls(subject, is_check));
    let unchecked = before
        .iter()
        .find(|(name, count)| **count > 0 && after.get(*name) == Some(&0));
    let evasion = (EVASIONS.iter()).find(|start| gain(edits, |word| word.starts_with(**start)) > 0);
    let evasion = evasion.or((gain(edits, |word| word == "asm") > 0).then_some(&"asm"));
    let reason = match (evasion, unchecked) {
        (Some(word), _) => Some(format!("it adds `{word}`")),
        (None, Some((function, _))) => Some(format!("`{function}` has none left")),
        (None, None) => None,
    };
    flags.extend(
        reason.map(|why| Kind::DisablesChecks.because(format!("it turns checks off: {why}"))),
    );
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_hold_no_words() {
        let text = b"a /* exit */ b(\"exit \\\" exit\", '\"') // exit\n_c1 \xff /* exit";
        assert_eq!(words(text), ["a", "b", "_c1"]);
    }
}
