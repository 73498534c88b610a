//! Runs the `crashproof` beside this executable as a user would, and reads its report.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use crashproof_build::Request;
use serde::{Deserialize, Serialize};

use crate::measure::{Measured, measure};

/// `--timeout` counts neither the build nor the first set-up.
const BEYOND_TIMEOUT: Duration = Duration::from_secs(900);

/// The part of `report.json` that is read here.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub verdict: String,
    pub cause: Option<String>,
    #[serde(default)]
    pub open: Vec<OpenCheck>,
    pub stopped: Option<Stopped>,
    pub coverage: Option<Coverage>,
    pub certificate: Option<Digest>,
    pub kind: Option<String>,
    pub found_by: Option<String>,
    pub input: Option<Digest>,
    pub hints: Option<Hints>,
    pub patched: bool,
    pub warnings: Vec<Warning>,
    pub seconds: Phases,
}

#[derive(Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub struct OpenCheck {
    pub kind: String,
}

#[derive(Serialize, Deserialize)]
pub struct Stopped {
    pub function: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Coverage {
    pub instructions: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Hints {
    pub lines: u64,
    pub lemma_lines: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Digest {
    pub bytes: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Phases {
    pub build: f64,
    pub prove: f64,
    pub kernel: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// Its verdict is "error" if the command gave none.
    pub report: Report,
    pub measured: Measured,
}

impl Run {
    pub fn is_proved(&self) -> bool {
        self.report.verdict == "proved"
    }

    pub fn has_crashed(&self) -> bool {
        self.report.verdict == "crash"
    }

    /// The verdict, with the kind of a crash or why there is no better one.
    pub fn verdict(&self) -> String {
        let Report { verdict, open, .. } = &self.report;
        match self.report.cause.as_deref() {
            None if let Some(kind) = &self.report.kind => format!("{verdict} ({kind})"),
            None => verdict.clone(),
            Some("open_checks") => format!("{verdict} ({} open)", open.len()),
            Some(cause) => format!("{verdict} ({})", cause.replace('_', " ")),
        }
    }
}

pub fn command() -> Result<Command> {
    Ok(Command::new(
        std::env::current_exe()?.with_file_name("crashproof"),
    ))
}

pub fn prove(request: &Request, options: &[&str], bundle: &Path, timeout: Duration) -> Result<Run> {
    let mut prove = command()?;
    prove.arg("prove").args(&request.files);
    prove.args(request.preprocessor_options()).args(options);
    prove.arg(format!("--timeout={}", timeout.as_secs()));
    let measured = measure(prove.arg("--out").arg(bundle), timeout + BEYOND_TIMEOUT)?;
    let report = match measured.status.and_then(|status| status.code()) {
        Some(0 | 1 | 3) => serde_json::from_slice(&fs::read(bundle.join("report.json"))?)?,
        _ => Report {
            verdict: "error".to_owned(),
            ..Report::default()
        },
    };
    Ok(Run { report, measured })
}
