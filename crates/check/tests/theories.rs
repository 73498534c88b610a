//! Every theory compiles, and none takes anything on trust.

use std::path::Path;

use crashproof_check::{Library, Rocq, modules};

/// Words that assume a statement, or switch off a check of the kernel.
const FORBIDDEN: &[&str] = &[
    "Admitted",
    "Admit",
    "admit",
    "give_up",
    "Axiom",
    "Axioms",
    "Conjecture",
    "Parameter",
    "Parameters",
    "Primitive",
    "Checking",
    "bypass_check",
    "UIP",
];
/// Outside a section, these are axioms too.
const SECTION_ONLY: &[&str] = &[
    "Variable",
    "Variables",
    "Hypothesis",
    "Hypotheses",
    "Context",
];

fn without_comments(mut text: &str) -> String {
    let (mut code, mut depth) = (String::new(), 0);
    while let Some(next) = text.chars().next() {
        let mut length = 2;
        if text.starts_with("(*") {
            depth += 1;
        } else if depth > 0 && text.starts_with("*)") {
            depth -= 1;
        } else {
            code.push(if depth == 0 { next } else { ' ' });
            length = next.len_utf8();
        }
        text = &text[length..];
    }
    code
}

fn first_offence(text: &str) -> Option<String> {
    let code = without_comments(text);
    let mut sections = Vec::new();
    for sentence in code.split('.') {
        let words = sentence.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: Vec<_> = words
            .filter(|w| !["", "Local", "Global"].contains(w))
            .collect();
        let offends = match words[..] {
            ["Section", name] => {
                sections.push(name);
                false
            }
            ["End", name] => {
                sections.pop_if(|last| *last == name);
                false
            }
            [first, ..] if sections.is_empty() && SECTION_ONLY.contains(&first) => true,
            _ => words.iter().any(|word| FORBIDDEN.contains(word)),
        };
        if offends {
            return Some(sentence.trim().to_owned());
        }
    }
    None
}

#[test]
fn offences_are_found() {
    for text in [
        "Proof. Admitted.",
        "Unset Guard Checking.",
        "Section A. End A. Variable x : False.",
    ] {
        assert!(first_offence(text).is_some(), "{text}");
    }
    assert_eq!(
        first_offence("(* no (* nested *) Axiom *) Section A. Variable x : Z. End A."),
        None
    );
}

#[test]
fn no_theory_assumes_anything() {
    let theories = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../theories");
    for module in modules() {
        let path = theories.join(module.replace('.', "/")).with_extension("v");
        assert_eq!(
            first_offence(&std::fs::read_to_string(path).unwrap()),
            None,
            "in {module}"
        );
    }
}

#[test]
fn every_theory_compiles() {
    if let Err(error) = Library::prepare(&Rocq::find().unwrap(), &modules(), &|_, _| {}) {
        panic!("{error}");
    }
}
