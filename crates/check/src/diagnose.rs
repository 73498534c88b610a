//! Asks the checker where and why it rejects a certificate. No answer here makes anything proved.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use crate::theorem::redirected;
use crate::{Claim, Error, Library};

/// The type `failure` of `theories/Checker/Script.v`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The address at which the checker stopped.
    pub at: Option<u64>,
    /// The id that its next fact would have had.
    pub next_fact: u64,
    /// A value of the type `reason`, such as `Mismatch` or `Unproved 2`.
    pub reason: String,
}

const QUESTION: &str = r#"
From Crashproof Require Import Checker.State Checker.Script.
Local Open Scope Z_scope.
Definition plain (f : failure) :=
  (match failed_at f with Some pc => pc | None => -1 end, Zpos (failed_after f), failed_because f).
Redirect "answer" Eval vm_compute in
  option_map plain (Crashproof.Checker.Check.diagnose lemmas elf certificate).
"#;

impl Library {
    /// Runs the checker on a claim with no lemmas, without proving anything.
    pub fn diagnose(
        &self,
        claim: &Claim,
        deadline: Option<Instant>,
    ) -> Result<Option<Failure>, Error> {
        let scratch = crashproof_cache::scratch()?;
        self.objection(claim, (scratch.path(), scratch.path()), deadline)
    }

    pub(crate) fn objection(
        &self,
        claim: &Claim,
        folders: (&Path, &Path),
        deadline: Option<Instant>,
    ) -> Result<Option<Failure>, Error> {
        let (question, folder) = (claim.definitions("") + QUESTION, folders.0);
        self.run_on(claim, folders, &question, deadline)?
            .expect_accepted("Question")?;
        let output = redirected(folder, "answer")?;
        match output.lines().next().unwrap_or_default().trim() {
            "= None" => Ok(None),
            answer => Failure::parse(answer).map(Some).ok_or(Error::Rocq {
                module: "Question".to_owned(),
                output: output.clone(),
            }),
        }
    }
}

impl Failure {
    fn parse(answer: &str) -> Option<Failure> {
        let mut fields = answer
            .strip_prefix("= Some (")?
            .strip_suffix(')')?
            .splitn(3, ", ");
        Some(Failure {
            at: fields.next()?.parse().ok(),
            next_fact: fields.next()?.parse().ok()?,
            reason: fields.next()?.replace("%nat", ""),
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(address) = self.at {
            write!(f, "at address {address:#x}, ")?;
        }
        f.write_str(match self.reason.split(' ').next().unwrap_or_default() {
            "Unreadable" => "the certificate is damaged, cut short, or in another release's format",
            "Unloadable" => {
                "the binary does not load, or does not start with this release's runtime"
            }
            "NoInstruction" => "the certificate leads to a trap or an unknown instruction",
            "Misapplied" => "a step of the certificate does not fit the binary",
            "Unproved" => "the certificate does not show a fact that the step needs",
            "OutOfScope" => "the certificate uses a variable out of its scope",
            "UnknownName" => "the certificate uses a name that it does not define",
            "Unguarded" => "the certificate argues in a circle",
            "Mismatch" => "the state does not have the shape that the certificate claims",
            _ => &self.reason,
        })
    }
}
