//! Takes the measurements of `docs/benchmarks.md`, one section at a time. Whatever is timed runs alone.

mod bench;
mod builds;
mod conformance;
mod crashes;
mod edit;
mod eva;
mod generated;
mod growth;
mod libfuzzer;
mod machine;
mod page;
mod proofs;
pub mod speed;
mod table;
mod totals;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;

use crate::measure::SAMPLE_EVERY;
use bench::Bench;

#[derive(clap::Args)]
pub struct Arguments {
    /// The sections to measure and rewrite; all, if none is named
    sections: Vec<Section>,
    /// Seconds for each run, but for those of the targets that are expected to be proved
    #[arg(long, default_value_t = 60)]
    timeout: u32,
    /// Keep what an earlier run of the same build has measured
    #[arg(long)]
    resume: bool,
    /// The page
    #[arg(long, value_name = "FILE", default_value = page::PATH)]
    out: PathBuf,
}

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Section {
    /// The totals, and the three sections that they sum up
    Proofs,
    /// Proofs against specifications
    Conformance,
    /// Real bugs, beside libFuzzer
    Crashes,
    /// The time of small proofs, beside Eva's
    Speed,
    /// Eva's alarms
    Eva,
    /// Other optimisation levels and sanitizers
    Builds,
    /// Generated programs
    Growth,
    /// A second run, after an edit
    Edit,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let is_wanted =
        |it: &&Section| arguments.sections.is_empty() || arguments.sections.contains(it);
    let sections = Vec::from_iter(Section::value_variants().iter().filter(is_wanted));
    let with_eva = sections
        .iter()
        .any(|it| matches!(it, Section::Speed | Section::Eva));
    let limit = Duration::from_secs(arguments.timeout.into());
    let bench = Bench::new(limit, arguments.resume, with_eva)?;
    for section in sections {
        let mut texts = match section {
            Section::Proofs => proofs::sections(&bench)?,
            Section::Conformance => vec![conformance::section(&bench)?],
            Section::Crashes => vec![crashes::section(&bench)?],
            Section::Speed => vec![speed::section(&bench, &[], speed::RUNS)?],
            Section::Eva => vec![eva::section(&bench)?],
            Section::Builds => vec![builds::section(&bench)?],
            Section::Growth => vec![growth::section(&bench)?],
            Section::Edit => vec![edit::section(&bench)?],
        };
        texts.push(method());
        page::update(&arguments.out, &texts)?;
        eprintln!("Wrote {}", arguments.out.display());
    }
    Ok(ExitCode::SUCCESS)
}

fn method() -> String {
    let lines = eva::OPTIONS.chunks(3).map(|options| options.join(" "));
    let lines: Vec<_> = lines.map(|line| format!("    {line}")).collect();
    include_str!("method.md")
        .replace("{patience}", &bench::PATIENCE.as_secs().to_string())
        .replace("{sample}", &SAMPLE_EVERY.as_millis().to_string())
        .replace("{options}", &lines.join("\n"))
}
