//! Asks the checker where and why it rejects a certificate. No answer here makes anything proved.

use std::fmt;
use std::time::Instant;

use crate::claim::Hearing;
use crate::rocq::redirected;
use crate::statement::{self, PRELUDE};
use crate::{Claim, Error, Library, Limits};

/// So many bytes of a large certificate are read first.
const BEGINNING: usize = 16 << 10;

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
From Crashproof Require Library.Inferred.
Definition extension := Crashproof.Library.Inferred.extended lemmas certificate.
Local Open Scope Z_scope.
Definition plain (f : failure) :=
  (match failed_at f with Some pc => pc | None => -1 end, Zpos (failed_after f), failed_because f).
"#;

const OF_SAFETY: &str = r#"Redirect "objection" Eval vm_compute in
  option_map plain (Crashproof.Checker.Check.diagnose extension elf certificate).
"#;

/// An example that fails is told as a failure with no address and the reason `Example`.
const OF_CONFORMANCE: &str = r#"From Crashproof Require Conforms Witness.Examples.
From Trusted Require Specification.
Inductive example := Example.
Redirect "objection" Eval vm_compute in
  option_map plain (Crashproof.Checker.Check.judge extension (Crashproof.Conforms.load_answering elf) certificate).
Redirect "examples" Eval vm_compute in
  if Crashproof.Witness.Examples.passes_examples Trusted.Specification.specification elf then None
  else Some (-1, 1, Example).
"#;

/// Whatever follows, the parser fails. The VM stops at the unknown `rest`, if it gets so far.
const HOPELESS: &str = "
Goal forall rest, Crashproof.Checker.Parse.parse (beginning ++ rest) = None.
Proof. intros rest. vm_cast_no_check (@eq_refl _ (@None Crashproof.Checker.Certificate.script)). Qed.
";

impl Library {
    /// Runs the checker on a claim with no lemmas, without proving anything.
    pub fn diagnose(
        &self,
        claim: &Claim,
        deadline: Option<Instant>,
    ) -> Result<Option<Failure>, Error> {
        objection(&Hearing::new(self, claim, Limits::until(deadline))?)
    }
}

pub(crate) fn objection(hearing: &Hearing) -> Result<Option<Failure>, Error> {
    let claim = hearing.claim;
    let elf = statement::bytes("elf", claim.elf);
    let certificate = statement::bytes("certificate", claim.certificate);
    let lemmas = statement::lemmas(claim.lemmas.is_some());
    let about = hearing.specification.map_or(OF_SAFETY, |_| OF_CONFORMANCE);
    let run = hearing.compile(&[PRELUDE, &elf, &certificate, lemmas, QUESTION, about].concat())?;
    run.expect_accepted("Question")?;
    match answer(hearing, "objection")? {
        None if hearing.specification.is_some() => answer(hearing, "examples"),
        failure => Ok(failure),
    }
}

fn answer(hearing: &Hearing, file: &str) -> Result<Option<Failure>, Error> {
    let output = redirected(hearing.own.path(), file)?;
    match output.lines().next().unwrap_or_default().trim() {
        "= None" => Ok(None),
        answer => Failure::parse(answer).map(Some).ok_or(Error::Rocq {
            module: "Question".to_owned(),
            output: output.clone(),
        }),
    }
}

/// Rejects a certificate by its first bytes, if no certificate begins with them.
pub(crate) fn bad_beginning(hearing: &Hearing) -> Result<Option<Failure>, Error> {
    let certificate = hearing.claim.certificate;
    let beginning = &certificate[..certificate.len().min(BEGINNING)];
    let beginning = statement::bytes("beginning", beginning);
    let run = hearing.compile(&[PRELUDE, &beginning, HOPELESS].concat())?;
    Ok(run.accepted.then(|| Failure {
        at: None,
        next_fact: 1,
        reason: "Unreadable".to_owned(),
    }))
}

impl Failure {
    /// The certificate is good, but the run on an example of the specification is not.
    #[doc(hidden)]
    pub fn is_of_example(&self) -> bool {
        self.reason == "Example"
    }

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
            "Example" => "in 2^24 steps of the model, the binary does not give the reply of one of the specification's examples",
            _ => &self.reason,
        })
    }
}
