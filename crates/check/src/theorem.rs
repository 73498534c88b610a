//! Trusted: has Rocq compile a claim, and reads the kernel's answer.
//!
//! A theorem counts only if Rocq ends with status 0, its last command has named the theorem in a
//! fresh folder, and nothing is assumed but the kernel's own integer operations.

use std::path::Path;
use std::time::Instant;

use crashproof_cache::sha256;

use crate::assumptions::primitives;
use crate::claim::Hearing;
use crate::rocq::redirected;
use crate::statement::{self, ANSWER, ASSUMPTIONS, PRELUDE, THEORY, Walk};
use crate::{
    Claim, Coqchk, Error, Failure, Library, Limits, Refusal, Run, Specification, diagnose,
};

/// Rocq takes seconds to read a file of more bytes than this.
pub(crate) const LARGE: usize = 1 << 20;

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

/// That the kernel has accepted `no_crash` for a program, or `conforms`. Only this module can make one.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proved {
    rocq: String,
    assumptions: Vec<String>,
    program: String,
    certificate: String,
}

impl Proved {
    /// The kernel's version.
    pub fn rocq(&self) -> &str {
        &self.rocq
    }

    /// The primitives on which the theorem rests.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The SHA-256 hash of the program, in hexadecimal.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// The same of the certificate.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }
}

type Judged = Result<Result<Proved, Verdict>, Error>;

fn verdict(judged: Result<Proved, Verdict>) -> Verdict {
    match judged {
        Ok(Proved { assumptions, .. }) => Verdict::Accepted { assumptions },
        Err(verdict) => verdict,
    }
}

impl Library {
    /// Has the kernel judge the claim.
    pub fn check(&self, claim: &Claim, deadline: Option<Instant>) -> Result<Verdict, Error> {
        judge(Hearing::new(self, claim, Limits::until(deadline))?, None).map(verdict)
    }

    /// The same, but Rocq lists the assumptions of this very theorem. Then `coqchk` checks it and
    /// every file below it, without the VM.
    pub fn check_twice(&self, claim: &Claim, coqchk: &Coqchk) -> Result<Verdict, Error> {
        (self.check_paranoid(claim, coqchk, Limits::default())).map(verdict)
    }

    /// The same within limits. It gives the theorem, or a verdict other than `Accepted`.
    #[doc(hidden)]
    pub fn check_paranoid(&self, claim: &Claim, coqchk: &Coqchk, limits: Limits) -> Judged {
        judge(Hearing::new(self, claim, limits)?, Some(coqchk))
    }

    /// Has the kernel judge that the claim's program conforms to a specification. The library must
    /// hold [`CONFORMS`](crate::CONFORMS).
    #[doc(hidden)]
    pub fn check_conformance(
        &self,
        (claim, specification): (&Claim, &Specification),
        coqchk: Option<&Coqchk>,
        limits: Limits,
    ) -> Judged {
        let mut hearing = Hearing::new(self, claim, limits)?;
        hearing.specification = Some(specification);
        judge(hearing, coqchk)
    }
}

pub(crate) fn judge(hearing: Hearing, coqchk: Option<&Coqchk>) -> Judged {
    let Hearing {
        library,
        claim,
        limits,
        ..
    } = hearing;
    claim.validate()?;
    if claim.certificate.len() > LARGE
        && let Some(failure) = diagnose::bad_beginning(&hearing)?
    {
        return Ok(Err(Verdict::Rejected(failure)));
    }
    let folders = (
        hearing.theirs.path(),
        hearing.specification.map(Specification::folder),
    );
    if let Some(lemmas) = claim.lemmas
        && let Some(refusal) = lemmas.compile(library, folders, limits.deadline)?
    {
        return Ok(Err(Verdict::Refused(refusal)));
    }
    let walk = match (coqchk, claim.lemmas) {
        _ if hearing.specification.is_some() => Walk::Theorem,
        (Some(_), _) => Walk::Theorem,
        (None, Some(_)) => Walk::Evidence,
        (None, None) => Walk::None,
    };
    let has_lemmas = claim.lemmas.is_some();
    let text = match hearing.specification {
        Some(_) => statement::conformance(claim.elf, claim.certificate, has_lemmas),
        None => {
            let proof = statement::proof(claim.elf, claim.certificate, has_lemmas, walk);
            [PRELUDE, THEORY, &statement::program(claim.elf), &proof].concat()
        }
    };
    let run = hearing.compile(&text)?;
    let judged = read(&hearing, walk, run, hearing.own.path())?;
    let (Ok(_), Some(coqchk)) = (&judged, coqchk) else {
        return Ok(judged);
    };
    let run = coqchk.check(hearing.job(Path::new("Claim.vo")))?;
    Ok(dispute(&run).map_or(judged, |words| Err(Verdict::Disputed(words))))
}

/// Judges a run, in `folder`, of the text of a claim with no lemma files.
pub(crate) fn conclude(
    library: &Library,
    claim: &Claim,
    limits: Limits,
    run: Run,
    folder: &Path,
) -> Judged {
    let hearing = Hearing::new(library, claim, limits)?;
    read(&hearing, Walk::None, run, folder)
}

fn read(hearing: &Hearing, walk: Walk, run: Run, folder: &Path) -> Judged {
    let Hearing { library, claim, .. } = hearing;
    if !run.accepted {
        return rejection(hearing, run).map(Err);
    }
    let answer = redirected(folder, ANSWER).unwrap_or_default();
    if !statement::names_theorem(&answer, claim.elf) {
        return Err(Error::Rocq {
            module: "Claim".to_owned(),
            output: format!("{}\nIt ended without naming the theorem.", run.output),
        });
    }
    // Only a walk of the theorem itself lists what the theories assume too.
    let mut assumptions = match walk {
        Walk::Theorem => Vec::new(),
        Walk::Evidence | Walk::None => library.assumptions()?,
    };
    if walk != Walk::None {
        match primitives(&redirected(folder, ASSUMPTIONS)?) {
            Ok(listed) => assumptions = listed,
            Err(other) => return Ok(Err(Verdict::Assumes(other))),
        }
    }
    Ok(Ok(Proved {
        rocq: library.rocq.version().to_owned(),
        assumptions,
        program: sha256(claim.elf),
        certificate: sha256(claim.certificate),
    }))
}

/// A failed cast names no place. And if the checker has no objection, the fault lies elsewhere.
fn rejection(hearing: &Hearing, run: Run) -> Result<Verdict, Error> {
    match (diagnose::objection(hearing), hearing.claim.lemmas) {
        (Ok(Some(failure)), _) => Ok(Verdict::Rejected(failure)),
        (Ok(None) | Err(Error::Rocq { .. }), Some(_)) => {
            Ok(Verdict::Refused(Refusal::of_extension(&run.output)))
        }
        (Ok(None), None) => Err(Error::Rocq {
            module: "Claim".to_owned(),
            output: run.output,
        }),
        (Err(error), _) => Err(error),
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
}
