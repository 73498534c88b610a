//! `crashproof fuzz`: libFuzzer on a build for this machine. It sees what the theorem leaves out:
//! leaks, hangs, other undefined behaviour, this architecture's own code and, with Valgrind,
//! uninitialised reads.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crashproof_build::{Clang, Native, Request, Sanitizers, Zig};
use crashproof_bundle::{self as bundle, VERSION};
use crashproof_cache::{At, scratch, write};
use crashproof_process::logged;
use serde::Serialize;

use crate::audit::read_patches;
use crate::{Error, Events, Step, Target, compile, inputs};

const VALGRIND: &str = "valgrind";
const VALGRIND_FAULT: i32 = 77;
/// One input that takes longer is a hang.
const HANG: Duration = Duration::from_secs(25);
/// Beyond its time, libFuzzer may take this long over the seeds and its last input.
const PATIENCE: Duration = Duration::from_secs(600);
/// The inputs on one command line.
const BATCH: usize = 200;
const SHOWN_LINES: usize = 40;

pub struct Options<'a> {
    pub target: Target,
    /// Keeps the corpus and any finding.
    pub out: &'a Path,
    pub time: Duration,
    pub valgrind: bool,
}

/// What `fuzz --json` prints.
#[derive(Serialize)]
pub struct Campaign {
    version: u32,
    pub runs: Option<u64>,
    pub corpus: usize,
    /// Whether Valgrind has run the corpus.
    pub valgrind: bool,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Outcome {
    Clean,
    Finding {
        kind: String,
        /// None if libFuzzer died before it could save one.
        input: Option<PathBuf>,
        /// The tool's own words.
        log: String,
    },
}

fn joined(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}

/// The lines from the first that tells of a fault.
fn excerpt(log: &str) -> String {
    let is_fault = |line: &&str| {
        line.starts_with("==") || line.contains("runtime error") || line.contains("Assertion")
    };
    let lines: Vec<_> = log.lines().collect();
    let first =
        (lines.iter().position(is_fault)).unwrap_or(lines.len().saturating_sub(SHOWN_LINES));
    let rest = &lines[first..];
    let end = rest.iter().position(|line| line.starts_with("SUMMARY: "));
    rest[..end.map_or(rest.len(), |at| at + 1).min(SHOWN_LINES)].join("\n")
}

/// What follows the last occurrence of some words on their line.
fn after<'l>(log: &'l str, words: &str) -> Option<&'l str> {
    log.rsplit_once(words)?.1.lines().next().map(str::trim)
}

/// The request with its patches, which only zig's view of the sources can place.
fn patched(target: &Target, events: Events) -> Result<Request, Error> {
    let mut request = target.request.clone();
    request.validate()?;
    compile::refuse_rust(&request, "`fuzz`", "use `cargo fuzz run`")?;
    for patch in read_patches(&target.patches)? {
        let built = compile::toolchain(Zig::find()?, &request, events)?.build(&request)?;
        patch.apply(&built.sources, &mut request)?;
    }
    Ok(request)
}

pub fn run(options: &Options, events: Events) -> Result<Campaign, Error> {
    let request = &patched(&options.target, events)?;
    let clang = Clang::find()?;
    if options.valgrind && Command::new(VALGRIND).arg("--version").output().is_err() {
        let help = "run scripts/setup, or install valgrind".to_owned();
        return Err(Error::new(format!("cannot find {VALGRIND}"), help));
    }
    options
        .target
        .seeds
        .folders
        .iter()
        .try_for_each(|folder| inputs::ensure_folder(folder))?;
    let dictionary = inputs::dictionary(&options.target.seeds.dictionaries)?;
    let build = |on| {
        let _step = events.start(Step::CompileNatively);
        clang.build(
            request,
            Sanitizers {
                address: on,
                undefined: on,
            },
        )
    };
    let native = build(true)?;
    let corpus = options.out.join("corpus");
    fs::create_dir_all(&corpus).at(&corpus)?;

    let (mut outcome, runs) = fuzz(&native, options, &dictionary, &corpus, events)?;
    let mut files = Vec::new();
    for folder in [&corpus].into_iter().chain(&options.target.seeds.folders) {
        files.extend(
            bundle::list(folder)?
                .into_iter()
                .map(|name| folder.join(name)),
        );
    }
    let valgrind = options.valgrind && matches!(outcome, Outcome::Clean);
    if valgrind {
        outcome = replay(&build(false)?, &files, events)?;
    }
    Ok(Campaign {
        version: VERSION,
        runs,
        corpus: files.len(),
        valgrind,
        outcome,
    })
}

/// Also gives how many inputs were run.
fn fuzz(
    native: &Native,
    options: &Options,
    dictionary: &[Vec<u8>],
    corpus: &Path,
    events: Events,
) -> Result<(Outcome, Option<u64>), Error> {
    let _step = events.start(Step::Fuzz);
    let mut command = Command::new(native.path());
    let folder = scratch()?;
    if !dictionary.is_empty() {
        let file = folder.path().join("dictionary");
        write(&file, crashproof_search::spelled(dictionary))?;
        command.arg(joined("-dict=", &file));
    }
    // For libFuzzer, no seconds would mean no limit.
    let seconds = options.time.as_secs_f64().ceil().max(1.0);
    command.args([
        format!("-max_total_time={seconds}"),
        format!("-timeout={}", HANG.as_secs()),
    ]);
    command
        .arg("-print_final_stats=1")
        .arg(joined("-artifact_prefix=", &options.out.join("")));
    for folder in [corpus]
        .into_iter()
        .chain(options.target.seeds.folders.iter().map(PathBuf::as_path))
    {
        command.arg(std::path::absolute(folder).at(folder)?);
    }
    if std::env::var_os("UBSAN_OPTIONS").is_none() {
        command.env("UBSAN_OPTIONS", "print_stacktrace=1");
    }
    let (status, log) = logged(&mut command, options.time + PATIENCE)?;
    let runs = after(&log, "stat::number_of_executed_units:").and_then(|n| n.parse().ok());
    if status.is_some_and(|status| status.success()) {
        return Ok((Outcome::Clean, runs));
    }
    let (kind, input) = (
        crashproof_search::libfuzzer::kind(&log),
        after(&log, "Test unit written to ").map(PathBuf::from),
    );
    if kind.is_none() && !log.contains("INITED") {
        return Err(Error::new(
            format!("libFuzzer did not start\n{}", excerpt(&log)),
            None,
        ));
    }
    let kind = kind.unwrap_or_else(|| status.map_or("timeout", |_| "deadly-signal").to_owned());
    Ok((
        Outcome::Finding {
            kind,
            input,
            log: excerpt(&log),
        },
        runs,
    ))
}

fn replay(native: &Native, files: &[PathBuf], events: Events) -> Result<Outcome, Error> {
    let _step = events.start(Step::Valgrind);
    for batch in files.chunks(BATCH) {
        let mut command = Command::new(VALGRIND);
        command.args([
            "--quiet",
            "--exit-on-first-error=yes",
            "--track-origins=yes",
        ]);
        command
            .arg(format!("--error-exitcode={VALGRIND_FAULT}"))
            .arg(native.path());
        for file in batch {
            command.arg(std::path::absolute(file).at(file)?);
        }
        let (status, log) = logged(&mut command, PATIENCE)?;
        if status.is_some_and(|status| status.success()) {
            continue;
        }
        let (input, log) = (after(&log, "Running: ").map(PathBuf::from), excerpt(&log));
        if input.is_none() || status.and_then(|status| status.code()) != Some(VALGRIND_FAULT) {
            return Err(Error::new(format!("Valgrind did not finish\n{log}"), None));
        }
        let kind = if log.contains("uninitialised") {
            "uninitialised-value"
        } else {
            "memcheck-error"
        };
        return Ok(Outcome::Finding {
            kind: kind.to_owned(),
            input,
            log,
        });
    }
    Ok(Outcome::Clean)
}
