//! Trusted: states `no_crash` for the bytes of a program, and reads the kernel's answer.
//!
//! The theorem is stated in a fresh folder with qualified names. It counts only if Rocq accepts the
//! whole file, and lists no assumption but the kernel's own integer operations.

use std::fs;
use std::path::Path;
use std::time::Instant;

use crashproof_cache::{At, scratch};

use crate::{Error, Failure, Library, packed, theories};

/// The module that [`Library::check`] needs.
pub const THEOREMS: &str = "Theorems";
/// The module that [`Library::diagnose`] needs.
pub const CHECKER: &str = "Checker.Check";

/// The primitives of the standard library's `PrimInt63` that the theories use.
pub const PRIMITIVES: &[&str] = &["int", "eqb", "land", "lsr"];

/// That `certificate` shows that the program `elf` cannot crash.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub elf: &'a [u8],
    pub certificate: &'a [u8],
    /// A Rocq file that defines `lemmas : extension` and proves `lemmas_hold`.
    /// It is trusted not to tamper with Rocq, so it must never come from a bundle.
    pub trusted_lemmas: Option<&'a str>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The kernel accepted the theorem, which rests on these primitives.
    Accepted { assumptions: Vec<String> },
    /// The checker does not accept the certificate.
    Rejected(Failure),
    /// The kernel accepted the theorem, but only under this assumption.
    Assumes(String),
}

impl<'a> Claim<'a> {
    pub fn new(elf: &'a [u8], certificate: &'a [u8]) -> Claim<'a> {
        Claim {
            elf,
            certificate,
            trusted_lemmas: None,
        }
    }

    /// The modules that a library must hold to run `main` on this claim.
    pub fn modules(&self, main: &'a str) -> Vec<&'a str> {
        let mut modules = theories::requirements(self.trusted_lemmas.unwrap_or_default());
        modules.extend(["Spec.Bytes", main]);
        modules
    }

    /// Defines `elf`, `certificate` and `lemmas`.
    pub(crate) fn definitions(&self) -> String {
        let (require, lemmas) = match self.trusted_lemmas {
            Some(_) => ("Require Lemmas.", "Lemmas.lemmas"),
            None => ("", "Crashproof.Checker.Extension.no_extension"),
        };
        let (elf, certificate) = (packed(self.elf), packed(self.certificate));
        format!(
            "From Coq Require Import ZArith List Uint63.
From Crashproof Require Import Spec.Bytes.
From Crashproof Require {CHECKER}.
Import ListNotations.
Definition elf : list Z := Crashproof.Spec.Bytes.unpack {elf}.
Definition certificate : list Z := Crashproof.Spec.Bytes.unpack {certificate}.
{require}
Definition lemmas := {lemmas}.
Set Printing Width 100000.
"
        )
    }

    fn theorem(&self) -> String {
        let definitions = self.definitions();
        let lemmas_hold = match self.trusted_lemmas {
            Some(_) => "Lemmas.lemmas_hold",
            None => "Crashproof.Theorems.no_extension_holds",
        };
        format!(
            r#"{definitions}
From Crashproof Require Spec.Statement {THEOREMS}.
Theorem program_is_safe : Crashproof.Spec.Statement.no_crash elf.
Proof.
  refine (Crashproof.Theorems.check_sound lemmas elf certificate {lemmas_hold} _).
  vm_cast_no_check (@eq_refl bool true).
Qed.
Redirect "assumptions" Print Assumptions program_is_safe.
"#
        )
    }
}

impl Library {
    /// Has the kernel judge the claim.
    pub fn check(&self, claim: &Claim, deadline: Option<Instant>) -> Result<Verdict, Error> {
        let scratch = scratch()?;
        let folder = scratch.path();
        self.compile_lemmas(claim, folder, deadline)?;
        let run = self.run(folder, "Claim", &claim.theorem(), deadline)?;
        // A failed cast names no place. And if the checker has no objection, Rocq itself failed.
        if !run.accepted
            && let Some(failure) = self.diagnose(claim, deadline)?
        {
            return Ok(Verdict::Rejected(failure));
        }
        run.expect_accepted("Claim")?;
        Ok(judge_assumptions(&redirected(folder, "assumptions")?))
    }

    pub(crate) fn compile_lemmas(
        &self,
        claim: &Claim,
        folder: &Path,
        deadline: Option<Instant>,
    ) -> Result<(), Error> {
        if let Some(text) = claim.trusted_lemmas {
            self.run(folder, "Lemmas", text, deadline)?
                .expect_accepted("Lemmas")?;
        }
        Ok(())
    }
}

pub fn redirected(folder: &Path, name: &str) -> Result<String, Error> {
    let path = folder.join(name).with_extension("out");
    Ok(fs::read_to_string(&path).at(&path)?)
}

/// Reads the output of `Print Assumptions`. Anything unexpected in it is a rejection.
fn judge_assumptions(printed: &str) -> Verdict {
    let Some(lines) = printed.strip_prefix("Axioms:\n") else {
        return Verdict::Assumes(printed.to_owned());
    };
    let mut assumptions = Vec::new();
    for line in lines.lines().filter(|line| !line.is_empty()) {
        // Rocq prints the shortest name that is not ambiguous. With `Uint63` imported, an axiom of
        // another module cannot pass for one of these.
        match line.split_once(" : ") {
            Some((name, _)) if PRIMITIVES.contains(&name.trim_start_matches("PrimInt63.")) => {
                assumptions.push(name.trim_start_matches("PrimInt63.").to_owned());
            }
            _ => return Verdict::Assumes(line.to_owned()),
        }
    }
    assumptions.sort();
    Verdict::Accepted { assumptions }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_primitives_may_be_assumed() {
        let primitives = "Axioms:\nPrimInt63.lsr : int -> int -> int\nint : Set\n";
        let assumptions = vec!["int".to_owned(), "lsr".to_owned()];
        assert_eq!(
            judge_assumptions(primitives),
            Verdict::Accepted { assumptions }
        );
        for more in [
            "oops : False",
            "Lemmas.int : False",
            "loop is assumed to be guarded.",
        ] {
            let verdict = judge_assumptions(&format!("{primitives}{more}\n"));
            assert_eq!(verdict, Verdict::Assumes(more.to_owned()));
        }
        assert!(matches!(judge_assumptions(""), Verdict::Assumes(_)));
    }
}
