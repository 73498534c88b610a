//! `crashproof prove` with no file: one run of `prove` for each target of a manifest.
//!
//! Each bundle is saved whole or not at all, and an unchanged one is kept. So a run that was killed goes
//! on where it was.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};
use std::time::Instant;

use crashproof_cache::At;
use crashproof_project::{FILE_NAME, Manifest};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::report::{Cause, Frame, Report, VERSION, Verdict};
use crate::{Error, args, inputs, to_json};

const SUMMARY: &str = "summary.json";

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Proved,
    Undecided,
    Crash,
    Error,
}

/// What `--json` prints, and `--baseline` reads.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    version: u32,
    verdict: Outcome,
    pub out: String,
    pub has_baseline: bool,
    pub targets: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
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

impl Summary {
    pub fn status(&self) -> u8 {
        let counted = self
            .targets
            .iter()
            .filter(|row| row.is_worse || !self.has_baseline);
        match counted.map(|row| row.verdict).max() {
            None | Some(Outcome::Proved) => 0,
            Some(Outcome::Crash) => 1,
            Some(Outcome::Error) => 2,
            Some(Outcome::Undecided) => 3,
        }
    }
}

fn baseline(files: &[PathBuf]) -> Result<BTreeMap<String, Outcome>, Error> {
    let mut all = BTreeMap::new();
    for file in files {
        let text = inputs::read_text(file)?;
        let summary =
            serde_json::from_slice::<Summary>(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text));
        let summary = summary
            .ok()
            .filter(|summary| summary.version == VERSION)
            .ok_or_else(|| {
                let help = format!("give the {SUMMARY} that an earlier run has left in its --out");
                Error::new(
                    format!("{} is no summary of format {VERSION}", file.display()),
                    help,
                )
            })?;
        all.extend(
            summary
                .targets
                .into_iter()
                .map(|row| (row.name, row.verdict)),
        );
    }
    Ok(all)
}

fn place(stack: &[Frame]) -> String {
    let own = stack
        .iter()
        .filter(|frame| frame.own)
        .find_map(|frame| frame.file.as_ref().zip(frame.line));
    own.map_or(String::new(), |(file, line)| format!(" at {file}:{line}"))
}

pub fn described(report: &Report) -> (Outcome, String) {
    match &report.verdict {
        Verdict::Proved(_) => {
            let patched = report.patched.then(|| "patched".to_owned());
            let warning = report
                .warnings
                .last()
                .map(|warning| format!("warning: {}", warning.message));
            (
                Outcome::Proved,
                Vec::from_iter(patched.into_iter().chain(warning)).join("; "),
            )
        }
        Verdict::Crash(crash) => (
            Outcome::Crash,
            format!("{}{}", crash.kind, place(&crash.stack)),
        ),
        Verdict::Undecided(undecided) => {
            let first = undecided
                .open
                .first()
                .map_or(String::new(), |check| place(&check.stack));
            let detail = match undecided.cause {
                Cause::OpenChecks => format!("{} open{first}", undecided.open.len()),
                Cause::TimedOut => "time ran out".into(),
                Cause::OutOfMemory => "memory ran short".into(),
                Cause::ProverFault => "the prover failed".into(),
            };
            (Outcome::Undecided, detail)
        }
    }
}

/// The current folder is the manifest's, so that reports name files as the project does.
fn prove(
    manifest: &Manifest,
    name: &str,
    arguments: &args::Prove,
    out: &Path,
) -> Result<Report, Error> {
    let (request, options) = manifest.resolve(Path::new(""), &manifest.targets[name])?;
    let own = std::env::current_exe().at("the executable")?;
    let mut command = Command::new(&own);
    command
        .args(["prove", "--json", "--if-changed", "--out"])
        .arg(out.join(name));
    command
        .args(request.preprocessor_options())
        .args(options)
        .args(arguments.effort());
    command.arg(format!(
        "--audit-time={}",
        arguments.auditing.audit_time.as_secs_f64()
    ));
    command
        .args(arguments.fresh.then_some("--fresh"))
        .arg("--")
        .args(&request.files);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = crashproof_process::spawn(&mut command)
        .and_then(|child| child.wait_with_output())
        .at(&own)?;
    serde_json::from_slice(&output.stdout).map_err(|_| {
        let log = String::from_utf8_lossy(&output.stderr);
        let complaint = log
            .split_once("error: ")
            .map(|(_, rest)| rest.trim_end().to_owned());
        Error::new(
            complaint.unwrap_or(format!("it ended with {}", output.status)),
            None,
        )
    })
}

fn chosen<'m>(manifest: &'m Manifest, project: &args::Project) -> Result<Vec<&'m String>, Error> {
    let all = || manifest.targets.keys();
    if let Some(name) = project
        .target
        .iter()
        .find(|name| !manifest.targets.contains_key(*name))
    {
        let help = format!(
            "the targets are {}",
            Vec::from_iter(all().cloned()).join(", ")
        );
        return Err(Error::new(format!("there is no target `{name}`"), help));
    }
    if manifest.targets.is_empty() {
        return Err(Error::new("the manifest has no `[target.NAME]`", None));
    }
    let (index, count) = project.shard.unwrap_or((1, 1));
    let named = all().filter(|name| project.target.is_empty() || project.target.contains(name));
    Ok(named.skip(index - 1).step_by(count).collect())
}

pub fn run(arguments: &args::Prove) -> Result<Summary, Error> {
    let project = &arguments.project;
    let path = project.manifest.as_deref().unwrap_or(Path::new(FILE_NAME));
    if project.manifest.is_none() && !path.exists() {
        let help = "name the files to prove and --out, or run `crashproof init`".to_owned();
        return Err(Error::new(format!("there is no {FILE_NAME} here"), help));
    }
    let (manifest, before) = (Manifest::read(path)?, baseline(&project.baseline)?);
    let (names, out) = (
        chosen(&manifest, project)?,
        absolute(arguments.out()).at(arguments.out())?,
    );
    let summary_path = out.join(SUMMARY);
    if summary_path.exists() {
        baseline(std::slice::from_ref(&summary_path))
            .map_err(|error| Error::new(error.message, "give --out another folder".to_owned()))?;
    }
    std::fs::create_dir_all(&out).at(&out)?;
    std::env::set_current_dir(path.with_file_name(".")).at(path)?;

    let row = |name: &&String| {
        eprintln!("Proving {name}");
        let (start, result) = (Instant::now(), prove(&manifest, name, arguments, &out));
        let (verdict, detail) = match &result {
            Ok(report) => described(report),
            Err(error) => (Outcome::Error, error.message.clone()),
        };
        crashproof_process::uninterrupted(|| {
            eprintln!("{}", format!("{name}: {verdict} {detail}").trim_end())
        });
        let baseline = before.get(*name).copied();
        Row {
            name: (*name).clone(),
            verdict,
            detail,
            seconds: start.elapsed().as_millis() as f64 / 1000.0,
            unchanged: result.is_ok_and(|report| report.unchanged),
            baseline,
            is_worse: !project.baseline.is_empty()
                && verdict > baseline.unwrap_or(Outcome::Undecided),
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(project.jobs.map_or((cores / 2).max(2), usize::from));
    let pool = pool
        .build()
        .map_err(|cause| Error::new(format!("cannot start a thread: {cause}"), None))?;
    let targets: Vec<Row> = pool.install(|| names.par_iter().with_max_len(1).map(row).collect());
    let summary = Summary {
        version: VERSION,
        verdict: targets
            .iter()
            .map(|row| row.verdict)
            .max()
            .unwrap_or(Outcome::Proved),
        out: arguments.out().to_string_lossy().into_owned(),
        has_baseline: !project.baseline.is_empty(),
        targets,
    };
    let text = to_json(&summary) + "\n";
    crashproof_process::uninterrupted(|| {
        crashproof_cache::replace(&summary_path, text.as_bytes())
    })?;
    Ok(summary)
}
