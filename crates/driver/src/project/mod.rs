//! `crashproof prove` with no file: one run of `prove` for each target of a manifest.
//!
//! Each bundle is saved whole or not at all, and an unchanged one is kept. So a run that was killed goes
//! on where it was.

mod cluster;
mod engine;
mod ledger;
mod slurm;
mod task;

use std::path::{Path, PathBuf};
use std::time::Instant;

use crashproof_bundle::summary::{Outcome, Summary};
use crashproof_cache::At;
use crashproof_project::Additions;
use rayon::prelude::*;

use crate::targets::Targets;
use crate::{Error, Events, Notice};
use ledger::Ledger;
use slurm::Slurm;
pub use task::Settings;
use task::Task;

pub struct Options<'a> {
    /// By default, the one in the current folder.
    pub manifest: Option<&'a Path>,
    /// In its place, the fuzz targets of this crate.
    pub cargo: Option<&'a Path>,
    /// By default, all.
    pub targets: &'a [String],
    /// Which share of the targets, counted from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    pub jobs: Option<u16>,
    /// Earlier summaries.
    pub baseline: &'a [PathBuf],
    pub settings: Settings,
    /// For the one target that is named.
    pub additions: Additions,
    /// Whether those go into the manifest too.
    pub saves: bool,
    /// Without this, the targets are proved on this machine.
    pub cluster: Option<Cluster<'a>>,
    /// Gets a bundle for each target.
    pub out: &'a Path,
}

pub struct Cluster<'a> {
    /// Further options of `sbatch`.
    pub options: &'a [String],
    /// Whether this machine's kernel checks each proof again.
    pub rechecks: bool,
}

fn chosen(targets: &Targets, options: &Options) -> Result<Vec<String>, Error> {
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
    Ok(named.skip(index - 1).step_by(count).cloned().collect())
}

pub fn run(options: &Options, events: Events) -> Result<Summary, Error> {
    let mut all = match options.cargo {
        Some(folder) => Targets::of_crate(folder)?,
        None => Targets::read(options.manifest)?,
    };
    let names = chosen(&all, options)?;
    if !options.additions.is_empty() {
        all.add(&names, &options.additions)?;
    }
    let slurm = options
        .cluster
        .as_ref()
        .map(|it| Slurm::find(it.options))
        .transpose()?;
    let ledger = Ledger::open(
        options.out,
        all.names().cloned().collect(),
        options.baseline,
        events,
    )?;
    let here = std::env::current_dir().at(".")?;
    std::env::set_current_dir(all.path.with_file_name(".")).at(&all.path)?;

    let task = |name: &str| Task::of(&all.manifest, name, &options.settings, ledger.out(), events);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs.map_or((cores / 2).max(2), usize::from));
    let pool = pool.build().map_err(Error::no_thread)?;
    if let Some((slurm, cluster)) = slurm.zip(options.cluster.as_ref()) {
        let tasks = Vec::from_iter(names.iter().map(|name| (name.as_str(), task(name))));
        cluster::run(
            &slurm,
            tasks,
            cluster.rechecks.then_some(&pool),
            &ledger,
            events,
        )?;
    } else {
        let prove = |name: &String| {
            events.notice(Notice::TargetStarted(name));
            let start = Instant::now();
            let report = task(name).and_then(|task| task.run_here());
            ledger.enter(name, report, start.elapsed());
        };
        pool.install(|| names.par_iter().with_max_len(1).for_each(prove));
    }
    let summary = ledger.close()?;
    std::env::set_current_dir(&here).at(&here)?;
    if options.saves && summary.verdict != Outcome::Error {
        (names.iter()).try_for_each(|name| all.save(name, &options.additions))?;
    }
    Ok(summary)
}
