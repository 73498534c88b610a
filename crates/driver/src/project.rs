//! `crashproof prove` with no file: one run of `prove` for each target of a manifest.
//!
//! Each bundle is saved whole or not at all, and an unchanged one is kept. So a run that was killed goes
//! on where it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf, absolute};
use std::time::{Duration, Instant};

use crashproof_bundle::report::{Report, Seconds};
use crashproof_bundle::summary::{FILE_NAME as SUMMARY, Outcome, Row, Summary, described};
use crashproof_bundle::{VERSION, to_json};
use crashproof_cache::At;
use crashproof_project::Manifest;
use rayon::prelude::*;

use crate::targets::Targets;
use crate::{Effort, Error, Events, Notice, inputs, worker};

pub struct Options<'a> {
    /// By default, the one in the current folder.
    pub manifest: Option<&'a Path>,
    /// By default, all.
    pub targets: &'a [String],
    /// Which share of the targets, counted from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    pub jobs: Option<u16>,
    /// Earlier summaries.
    pub baseline: &'a [PathBuf],
    pub effort: Effort,
    pub audit_time: Duration,
    pub fresh: bool,
    /// Gets a bundle for each target.
    pub out: &'a Path,
}

fn read_summary(file: &Path) -> Result<Summary, Error> {
    let text = inputs::read_text(file)?;
    let summary =
        serde_json::from_slice::<Summary>(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text));
    let summary = summary.ok().filter(|summary| summary.version == VERSION);
    summary.ok_or_else(|| {
        let help = format!("give the {SUMMARY} that an earlier run has left in its --out");
        Error::new(
            format!("{} is no summary of format {VERSION}", file.display()),
            help,
        )
    })
}

fn baseline(files: &[PathBuf]) -> Result<BTreeMap<String, Outcome>, Error> {
    let mut all = BTreeMap::new();
    for file in files {
        let rows = read_summary(file)?.targets.into_iter();
        all.extend(rows.map(|row| (row.name, row.verdict)));
    }
    Ok(all)
}

/// The current folder is the manifest's, so that reports name files as the project does.
fn prove(
    manifest: &Manifest,
    name: &str,
    options: &Options,
    out: &Path,
    events: Events,
) -> Result<Report, Error> {
    let (folder, target) = (Path::new(""), &manifest.targets[name]);
    manifest.fetch(folder, target, &|origin| {
        events.notice(Notice::Fetching(origin))
    })?;
    let (request, own) = manifest.resolve(folder, target)?;
    let mut command = worker::command()?;
    command.args(["prove", "--json", "--if-changed", "--out"]);
    command.arg(out.join(name));
    command.args(request.preprocessor_options()).args(own);
    command.args(options.effort.arguments());
    command.arg(format!("--audit-time={}", options.audit_time.as_secs_f64()));
    command.args(options.fresh.then_some("--fresh"));
    let finished = worker::run(command.arg("--").args(&request.files))?;
    serde_json::from_str(&finished.answer).map_err(|_| {
        let silent = || format!("it ended with {}", finished.status);
        Error::new(finished.failure.unwrap_or_else(silent), None)
    })
}

fn chosen<'m>(targets: &'m Targets, options: &Options) -> Result<Vec<&'m String>, Error> {
    options
        .targets
        .iter()
        .try_for_each(|name| targets.find(name).map(drop))?;
    if targets.names().next().is_none() {
        return Err(Error::new("the manifest has no `[target.NAME]`", None));
    }
    let (index, count) = options.shard.unwrap_or((1, 1));
    let named = targets
        .names()
        .filter(|name| options.targets.is_empty() || options.targets.contains(name));
    Ok(named.skip(index - 1).step_by(count).collect())
}

pub fn run(options: &Options, events: Events) -> Result<Summary, Error> {
    let all = Targets::read(options.manifest)?;
    let (manifest, path, before) = (&all.manifest, &all.path, baseline(options.baseline)?);
    let (names, out) = (
        chosen(&all, options)?,
        absolute(options.out).at(options.out)?,
    );
    let summary_path = out.join(SUMMARY);
    if summary_path.exists() {
        read_summary(&summary_path)
            .map_err(|error| Error::new(error.message, "give --out another folder".to_owned()))?;
    }
    std::fs::create_dir_all(&out).at(&out)?;
    std::env::set_current_dir(path.with_file_name(".")).at(path)?;

    let row = |name: &&String| {
        events.notice(Notice::TargetStarted(name));
        let (start, result) = (Instant::now(), prove(manifest, name, options, &out, events));
        let (verdict, detail) = match &result {
            Ok(report) => described(report),
            Err(error) => (Outcome::Error, error.message.clone()),
        };
        let baseline = before.get(*name).copied();
        let row = Row {
            name: (*name).clone(),
            verdict,
            detail,
            seconds: Seconds::of(start.elapsed()),
            unchanged: result.is_ok_and(|report| report.unchanged),
            baseline,
            is_worse: !options.baseline.is_empty()
                && verdict > baseline.unwrap_or(Outcome::Undecided),
        };
        // The failure of a worker that Ctrl-C has just ended is no news.
        crashproof_process::uninterrupted(|| events.notice(Notice::TargetFinished(&row)));
        row
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs.map_or((cores / 2).max(2), usize::from));
    let pool = pool.build().map_err(Error::no_thread)?;
    let targets: Vec<Row> = pool.install(|| names.par_iter().with_max_len(1).map(row).collect());
    let named_out = options.out.to_string_lossy().into_owned();
    let summary = Summary::of(named_out, !options.baseline.is_empty(), targets);
    crashproof_process::uninterrupted(|| store(&summary, manifest, &out))?;
    Ok(summary)
}

/// The stored summary keeps the rows of the manifest's other targets, which another run may be
/// storing at the same time.
fn store(own: &Summary, manifest: &Manifest, out: &Path) -> Result<(), Error> {
    let (path, lock) = (out.join(SUMMARY), std::fs::File::open(out).at(out)?);
    lock.lock().at(out)?;
    let earlier = path.exists().then(|| read_summary(&path)).transpose()?;
    let rows = earlier.into_iter().flat_map(|summary| summary.targets);
    let mut rows = BTreeMap::from_iter(
        rows.chain(own.targets.clone())
            .map(|row| (row.name.clone(), row)),
    );
    rows.retain(|name, _| manifest.targets.contains_key(name));
    let all = Summary::of(
        own.out.clone(),
        own.has_baseline,
        rows.into_values().collect(),
    );
    Ok(crashproof_cache::replace(
        &path,
        (to_json(&all) + "\n").as_bytes(),
    )?)
}
