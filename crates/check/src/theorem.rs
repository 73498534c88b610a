//! Trusted: states `no_crash` for the bytes of a program, and reads the kernel's answer.
//!
//! The theorem is stated in a fresh folder with qualified names. It counts only if Rocq accepts the
//! whole file, and lists no assumption but the kernel's own integer operations.

use std::fs;
use std::path::Path;
use std::time::Instant;

use crashproof_cache::{At, scratch, write};

use crate::rocq::{Confinement, Job};
use crate::{Coqchk, Error, Failure, Lemmas, Library, Refusal, Run, packed, theories};

/// The module that [`Library::check`] needs.
pub const THEOREMS: &str = "Theorems";
/// The module that [`Library::diagnose`] needs.
pub const CHECKER: &str = "Checker.Check";

/// The primitives of the standard library's `PrimInt63` that the theories use.
pub const PRIMITIVES: &[&str] = &["int", "eqb", "land", "lsr"];

/// Of a program or a certificate. The checker needs about 300 times their size in memory.
const LARGEST_FILE: usize = 16 << 20;

/// For the checker's run, when a stranger's lemmas take part in it.
const MEMORY: u64 = 16 << 30;
const PATIENCE: u32 = 12;

/// That `certificate` shows that the program `elf` cannot crash.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub elf: &'a [u8],
    pub certificate: &'a [u8],
    pub lemmas: Option<&'a Lemmas>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The kernel accepted the theorem, which rests on these primitives.
    Accepted {
        assumptions: Vec<String>,
    },
    /// The checker does not accept the certificate.
    Rejected(Failure),
    /// The kernel accepted the theorem, but only under this assumption.
    Assumes(String),
    Refused(Refusal),
    /// The kernel accepted the theorem, but `coqchk` did not, and ended with these words.
    Disputed(String),
}

impl<'a> Claim<'a> {
    pub fn new(elf: &'a [u8], certificate: &'a [u8]) -> Claim<'a> {
        Claim {
            elf,
            certificate,
            lemmas: None,
        }
    }

    /// Refuses what is too large for the kernel.
    pub fn validate(&self) -> Result<(), Error> {
        let files = [("program", self.elf), ("certificate", self.certificate)];
        match files.iter().find(|(_, bytes)| bytes.len() > LARGEST_FILE) {
            Some((name, _)) => Err(Error::TooLarge(name, LARGEST_FILE >> 20)),
            None => Ok(()),
        }
    }

    /// The modules that a library must hold to run `main` on this claim.
    pub fn modules(&self, main: &'a str) -> Vec<&'a str> {
        let mut modules = theories::modules();
        modules.retain(|module| self.lemmas.is_some() && module.starts_with("Library."));
        modules.extend(["Spec.Bytes", main]);
        modules
    }

    /// Defines `elf` and `certificate`, then what is `stated`, and only then loads any lemmas.
    pub(crate) fn definitions(&self, stated: &str) -> String {
        let (require, lemmas) = match self.lemmas {
            Some(_) => ("From Hints Require Extension.", "Hints.Extension.lemmas"),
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
{stated}
{require}
Definition lemmas := {lemmas}.
Set Printing Width 100000.
"
        )
    }

    fn theorem(&self) -> String {
        let definitions = self.definitions(&format!(
            "From Crashproof Require Spec.Statement {THEOREMS}.
Definition statement : Prop := Crashproof.Spec.Statement.no_crash elf."
        ));
        let lemmas_hold = match self.lemmas {
            Some(_) => "Hints.Extension.lemmas_hold",
            None => "Crashproof.Theorems.no_extension_holds",
        };
        format!(
            r#"{definitions}
Theorem program_is_safe : statement.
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
        self.judge(claim, deadline, None)
    }

    /// The same, and then `coqchk` checks the theorem and every file below it, without the VM.
    pub fn check_twice(&self, claim: &Claim, coqchk: &Coqchk) -> Result<Verdict, Error> {
        self.judge(claim, None, Some(coqchk))
    }

    fn judge(
        &self,
        claim: &Claim,
        deadline: Option<Instant>,
        coqchk: Option<&Coqchk>,
    ) -> Result<Verdict, Error> {
        claim.validate()?;
        let (own, theirs) = (scratch()?, scratch()?);
        let folders = (own.path(), theirs.path());
        if let Some(lemmas) = claim.lemmas
            && let Some(refusal) = self.compile_lemmas(lemmas, folders.1, deadline)?
        {
            return Ok(Verdict::Refused(refusal));
        }
        let run = self.run_on(claim, folders, &claim.theorem(), deadline)?;
        if run.accepted {
            let verdict = judge_assumptions(&redirected(folders.0, "assumptions")?);
            let (Verdict::Accepted { .. }, Some(coqchk)) = (&verdict, coqchk) else {
                return Ok(verdict);
            };
            let run = coqchk.check(self.job(claim, folders, Path::new("Claim.vo")))?;
            return Ok(dispute(&run).map_or(verdict, Verdict::Disputed));
        }
        // A failed cast names no place. And if the checker has no objection, the fault lies elsewhere.
        match (self.objection(claim, folders, deadline), claim.lemmas) {
            (Ok(Some(failure)), _) => Ok(Verdict::Rejected(failure)),
            (Ok(None) | Err(Error::Rocq { .. }), Some(_)) => {
                Ok(Verdict::Refused(Refusal::of_extension(&run.output)))
            }
            (Ok(None), None) => Err(run
                .expect_accepted("Claim")
                .expect_err("it was not accepted")),
            (Err(error), _) => Err(error),
        }
    }

    /// Compiles a text about the claim in the first folder. The second has the claim's lemmas.
    pub(crate) fn run_on(
        &self,
        claim: &Claim,
        folders: (&Path, &Path),
        text: &str,
        deadline: Option<Instant>,
    ) -> Result<Run, Error> {
        let file = Path::new("Claim.v");
        write(&folders.0.join(file), text)?;
        let deadline = deadline.or(claim
            .lemmas
            .map(|lemmas| Instant::now() + lemmas.time * PATIENCE));
        self.rocq.compile(Job {
            deadline,
            ..self.job(claim, folders, file)
        })
    }

    fn job<'a>(
        &'a self,
        claim: &Claim,
        (folder, lemmas): (&'a Path, &'a Path),
        file: &'a Path,
    ) -> Job<'a> {
        let confinement = claim.lemmas.map(|_| Confinement {
            lemmas,
            memory: MEMORY,
        });
        Job {
            confinement,
            ..Job::new(self.folder(), folder, file)
        }
    }
}

/// What `coqchk` has against a theorem. Its list of axioms says nothing, for it has all that the
/// standard library declares, used or not.
fn dispute(run: &Run) -> Option<String> {
    let lines = Vec::from_iter(
        run.output
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty()),
    );
    if !run.accepted {
        return Some(lines[lines.len().saturating_sub(5)..].join(" "));
    }
    let is_absent = |topic| {
        lines
            .iter()
            .any(|line| line.ends_with(&format!("{topic}: <none>")))
    };
    let topics = [
        "relying on type-in-type",
        "relying on unsafe (co)fixpoints",
        "whose positivity is assumed",
    ];
    let present = topics.into_iter().find(|&topic| !is_absent(topic));
    present.map(|topic| format!("there are definitions {topic}"))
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
    fn coqchk_must_accept_and_find_every_check_on() {
        let clean = "* Constants/Inductives relying on type-in-type: <none>\n  \n\
            * Constants/Inductives relying on unsafe (co)fixpoints: <none>\n\
            * Inductives whose positivity is assumed: <none>\n";
        let judged = |accepted, output: &str| {
            dispute(&Run {
                accepted,
                output: output.to_owned(),
            })
        };
        assert_eq!(judged(true, clean), None);
        assert_eq!(
            judged(false, "Fatal Error:\n Type error\n").unwrap(),
            "Fatal Error: Type error"
        );
        let unguarded = clean.replace("fixpoints: <none>", "fixpoints:\n    Hints.loop");
        assert!(judged(true, &unguarded).unwrap().contains("fixpoints"));
        assert!(judged(true, "").is_some());
    }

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
