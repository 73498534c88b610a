//! `summary.json`: one row for each target of a project.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::report::{Cause, Frame, Report, Stopped, Verdict};

pub const FILE_NAME: &str = "summary.json";

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Proved,
    Undecided,
    Differs,
    Crash,
    Error,
}

/// What `--json` prints, and `--baseline` reads.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub version: u32,
    pub verdict: Outcome,
    pub out: String,
    pub has_baseline: bool,
    pub targets: Vec<Row>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub verdict: Outcome,
    pub detail: String,
    pub seconds: f64,
    pub unchanged: bool,
    pub baseline: Option<Outcome>,
    pub is_worse: bool,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Outcome {
    /// The command's exit status.
    pub fn status(self) -> u8 {
        match self {
            Outcome::Proved => 0,
            Outcome::Differs | Outcome::Crash => 1,
            Outcome::Error => 2,
            Outcome::Undecided => 3,
        }
    }
}

impl Summary {
    pub fn of(out: String, has_baseline: bool, targets: Vec<Row>) -> Self {
        let worst = targets.iter().map(|row| row.verdict).max();
        Self {
            version: crate::VERSION,
            verdict: worst.unwrap_or(Outcome::Proved),
            out,
            has_baseline,
            targets,
        }
    }

    pub fn status(&self) -> u8 {
        let counted = (self.targets.iter()).filter(|row| row.is_worse || !self.has_baseline);
        let worst = counted.map(|row| row.verdict).max();
        worst.unwrap_or(Outcome::Proved).status()
    }
}

fn place(stack: &[Frame]) -> String {
    let own = stack
        .iter()
        .filter(|frame| frame.own)
        .find_map(|frame| frame.file.as_ref().zip(frame.line));
    own.map_or(String::new(), |(file, line)| format!(" at {file}:{line}"))
}

/// A report's verdict, and a few words on it.
pub fn described(report: &Report) -> (Outcome, String) {
    match &report.verdict {
        Verdict::Proved(_) => {
            let conforms =
                (report.specification.as_ref()).map(|it| format!("conforms to {}", it.name));
            let patched = report.patched.then(|| "patched".to_owned());
            let warning = report
                .warnings
                .last()
                .map(|warning| format!("warning: {}", warning.message));
            (
                Outcome::Proved,
                Vec::from_iter(conforms.into_iter().chain(patched).chain(warning)).join("; "),
            )
        }
        Verdict::Crash(crash) => {
            let more =
                (!crash.others.is_empty()).then(|| format!(", and {} more", crash.others.len()));
            (
                Outcome::Crash,
                format!(
                    "{}{}{}",
                    crash.kind,
                    place(&crash.stack),
                    more.unwrap_or_default()
                ),
            )
        }
        Verdict::Differs(difference) => {
            (Outcome::Differs, format!("on {}", difference.description))
        }
        Verdict::Undecided(undecided) => {
            let first = undecided
                .open
                .first()
                .map_or(String::new(), |check| place(&check.stack));
            let mut open = format!("{} open{first}", undecided.open.len());
            if let (2.., Some((kind, _))) = (undecided.open.len(), undecided.kinds().first()) {
                open += &format!(", most often {kind}");
            }
            let so_far = match undecided.stopped {
                Some(Stopped::Kernel) => " in the kernel".to_owned(),
                _ if undecided.open.is_empty() => String::new(),
                _ => format!(", with {open}"),
            };
            let detail = match undecided.cause {
                Cause::OpenChecks => open,
                Cause::TimedOut => format!("time ran out{so_far}"),
                Cause::OutOfMemory => format!("memory ran short{so_far}"),
                Cause::ProverFault => "the prover failed".into(),
            };
            (Outcome::Undecided, detail)
        }
    }
}
