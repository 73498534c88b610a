//! `crashproof check`: the kernel judges `program.elf` and `certificate` again.
//!
//! Nothing in the report can help a bundle pass. But people read reports, so one that contradicts
//! its bundle fails it.

mod rebuild;

use std::path::Path;
use std::time::{Duration, Instant};

use crashproof_binary::Architecture;
use crashproof_bundle::names::{CERTIFICATE, PATCHES, PROGRAM, REPORT, SPECIFICATION};
use crashproof_bundle::report::{
    Digest, Header, Report, Specification, Theorem, Verdict, architecture,
};
use crashproof_bundle::{self as bundle, VERSION};
use crashproof_check::{self as check, Claim, Limits, Rocq};
use serde::Serialize;

use crate::kernel::{Mode, Rejection, ask_kernel};
use crate::{Error, Events, hints, specification};

pub struct Options<'a> {
    pub bundle: &'a Path,
    /// Also compile the sources again, and compare.
    pub rebuild: bool,
    /// Also ask `coqchk`.
    pub paranoid: bool,
    /// For Rocq. With none, `coqchk` has no limit, and the kernel alone has a default.
    pub timeout: Option<Duration>,
    /// For each process of Rocq, in MB.
    pub memory_limit: Option<u32>,
}

/// What `check --json` prints.
#[derive(Serialize)]
pub struct Review {
    version: u32,
    pub program: Digest,
    /// As the binary names it. One that names no processor of ours is rejected.
    #[serde(with = "architecture")]
    pub arch: Architecture,
    /// What the bundle says of itself; nothing checks that.
    pub patched: bool,
    /// With one, the theorem is `conforms`. The name is that of the file in the bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specification: Option<Specification>,
    #[serde(flatten)]
    pub decision: Decision,
}

#[derive(Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Decision {
    Accepted {
        theorem: Theorem,
        /// The sources have been compiled again, and gave the binary.
        rebuilt: bool,
        /// `coqchk` has accepted the theorem too.
        paranoid: bool,
    },
    Rejected {
        reasons: Vec<String>,
    },
}

pub fn run(options: &Options, events: Events) -> Result<Review, Error> {
    let (folder, rebuilds, paranoid) = (options.bundle, options.rebuild, options.paranoid);
    let elf = bundle::required(folder, PROGRAM)?;
    let certificate = bundle::read(folder, CERTIFICATE)?;
    let report = bundle::read(folder, REPORT)?;
    if let Some(Ok(Header {
        version,
        crashproof,
        ..
    })) = report.as_deref().map(serde_json::from_slice)
        && version != VERSION
    {
        let message =
            format!("the bundle has format {version}, and this release reads format {VERSION}");
        return Err(Error::new(
            message,
            format!("check it with crashproof {crashproof}"),
        ));
    }

    let says_patched =
        |text| serde_json::from_slice(text).is_ok_and(|report: Report| report.patched);
    let patched = folder.join(PATCHES).exists() || report.as_deref().is_some_and(says_patched);
    let program = Digest::of(&elf);
    let arch = Architecture::of(&elf).unwrap_or_default();
    let specified = bundle::read(folder, SPECIFICATION)?;
    let proof = match (hints::stored_lemmas(folder)?, &certificate) {
        (Err(reason), _) => Err(reason),
        (_, None) => Err(format!(
            "the bundle holds no proof: it has no {CERTIFICATE}"
        )),
        (Ok(lemmas), Some(certificate)) => judge(
            &Claim {
                lemmas: lemmas.as_ref(),
                ..Claim::new(&elf, certificate)
            },
            specified.as_deref(),
            options,
            events,
        )?,
    };
    let certificate = certificate.as_deref().map(Digest::of);
    let specification = specified.map(|text| Specification {
        name: SPECIFICATION.to_owned(),
        text: Digest::of(&text),
    });
    let held = (
        certificate.as_ref(),
        specification.as_ref().map(|it| &it.text),
    );
    let false_claim =
        report.and_then(|text| false_claim(&text, (&program, arch), held, proof.as_ref().ok()));
    let mut reasons = Vec::from_iter(proof.as_ref().err().cloned());
    reasons.extend(false_claim.map(|claim| format!("{REPORT} {claim}")));
    if rebuilds && reasons.is_empty() {
        reasons.extend(rebuild::difference(folder, &elf, events)?);
    }
    let decision = match proof {
        Ok(theorem) if reasons.is_empty() => Decision::Accepted {
            theorem,
            rebuilt: rebuilds,
            paranoid,
        },
        _ => Decision::Rejected { reasons },
    };
    Ok(Review {
        version: VERSION,
        program,
        arch,
        patched,
        specification,
        decision,
    })
}

/// The theorem, or why there is none.
fn judge(
    claim: &Claim,
    specified: Option<&[u8]>,
    options: &Options,
    events: Events,
) -> Result<Result<Theorem, String>, Error> {
    claim.validate()?;
    let rocq = Rocq::find()?;
    let compile = |text| specification::compile(&rocq, (Path::new(SPECIFICATION), text), events);
    let specification = match specified.map(compile).transpose()?.transpose() {
        Ok(Some(_)) if claim.lemmas.is_none() => {
            return Ok(Err(
                "the bundle has a specification, but no lemma files".to_owned()
            ));
        }
        Ok(specification) => specification,
        Err(reason) => return Ok(Err(reason)),
    };
    let time = (options.timeout).or((!options.paranoid).then_some(Limits::TIME));
    let limits = Limits {
        deadline: time.map(|time| Instant::now() + time),
        memory: (options.memory_limit).map_or(Limits::MEMORY, |mb| u64::from(mb) * 1_000_000),
    };
    let mode = match options.paranoid {
        true => Mode::Twice(limits, rocq.coqchk()?),
        false => Mode::Once(limits),
    };
    let answer = ask_kernel(&rocq, (claim, specification.as_ref()), mode, events)?;
    let theorem = answer.theorem.map_err(|error| match error {
        check::Error::TimedOut => Error::new(error, "allow more with --timeout".to_owned()),
        check::Error::OutOfMemory => Error::new(error, "allow more with --memory-limit".to_owned()),
        _ => error.into(),
    })?;
    Ok(theorem.map_err(|rejection| match rejection {
        Rejection::Certificate(failure) => format!("the kernel rejects the proof: {failure}"),
        Rejection::Lemmas(refusal) => hints::refused(&refusal),
        Rejection::Disputed(words) => format!("coqchk rejects the proof: {words}"),
        Rejection::Assumes(axiom) => format!("the theorem assumes {axiom}"),
    }))
}

fn false_claim(
    report: &[u8],
    (program, arch): (&Digest, Architecture),
    (certificate, specification): (Option<&Digest>, Option<&Digest>),
    theorem: Option<&Theorem>,
) -> Option<String> {
    let report: Report = match serde_json::from_slice(report) {
        Ok(report) => report,
        Err(cause) => return Some(format!("is not a report: {cause}")),
    };
    let claim = match &report.verdict {
        _ if report.program != *program => "describes another binary",
        _ if report.arch != arch => "names another processor than the binary does",
        _ if report.specification.as_ref().map(|it| &it.text) != specification => {
            "does not name the specification that the bundle holds"
        }
        Verdict::Proved(proof) if Some(&proof.certificate) != certificate => {
            "describes a certificate that the bundle does not hold"
        }
        Verdict::Proved(proof) if theorem.is_some_and(|t| t.limits != proof.theorem.limits) => {
            "states other limits than the theorem's"
        }
        Verdict::Proved(proof)
            if theorem.is_some_and(|t| t.assumptions != proof.theorem.assumptions) =>
        {
            "states other assumptions than the theorem's"
        }
        Verdict::Crash(_) | Verdict::Differs(_) | Verdict::Undecided(_) if theorem.is_some() => {
            "denies the proof that the bundle holds"
        }
        _ => return None,
    };
    Some(claim.to_owned())
}
