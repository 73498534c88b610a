//! The sources of the Rocq theories, and what each requires.

use crate::Error;

/// Each module's name below `Crashproof`, such as `Spec.Word`, and its text.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/theories.rs"));

/// The names of all modules.
pub fn modules() -> Vec<&'static str> {
    SOURCES.iter().map(|&(name, _)| name).collect()
}

pub fn source(name: &str) -> Result<&'static str, Error> {
    let found = SOURCES.iter().find(|&&(other, _)| other == name);
    found
        .map(|&(_, text)| text)
        .ok_or_else(|| Error::NoModule(name.to_owned()))
}

/// The modules that `text` names after `From Crashproof Require`. If this misses one, Rocq fails to
/// find it, so a mistake here proves nothing false.
pub fn requirements(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for sentence in text.split("From Crashproof Require").skip(1) {
        for word in sentence.split_whitespace() {
            if !matches!(word, "Import" | "Export") {
                names.push(word.trim_end_matches('.'));
            }
            if word.ends_with('.') {
                break;
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn requirements_span_lines_and_end_at_the_full_stop() {
        let text = "From Coq Require Import List.\n\
                    From Crashproof Require Import A.B\n  C.D. Import E.\n\
                    From Crashproof Require F.";
        assert_eq!(super::requirements(text), ["A.B", "C.D", "F"]);
    }
}
