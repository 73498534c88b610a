//! Measures what each heuristic buys: the proofs that are lost without it, and what the others then
//! cost. It counts steps and bytes, so the table is the same on any machine.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use crashproof_binary::{DebugInfo, Program};
use crashproof_build::{Request, line_of};
use crashproof_hints::{File, Hints};
use crashproof_prove::{Heuristic, Heuristics, Options, Tuning, analyse, place};
use rayon::prelude::*;

use crate::metadata::Group;
use crate::target::Target;

const SMALL_HARNESSES: [&str; 2] = ["tests/twins/*.c", "tests/cases/*/*.c*"];

/// Without a heuristic, a proof may take so many times its steps, and some more.
const FACTOR: u64 = 4;
const SPARE_STEPS: u64 = 5_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Targets and groups; if none is named, all that need no hints, and the small harnesses of the tests
    names: Vec<String>,
    /// Only these
    #[arg(long, value_delimiter = ',')]
    heuristics: Vec<Heuristic>,
    /// Turn them off all at once
    #[arg(long)]
    together: bool,
    /// Leave out a program whose proof takes more steps
    #[arg(long, default_value_t = 15_000)]
    most_steps: u64,
}

struct Subject {
    name: String,
    program: Program,
    debug: DebugInfo,
    file: File,
    hints: Hints,
}

/// Of a proof.
#[derive(Clone, Copy)]
struct Cost {
    steps: u64,
    bytes: u64,
}

impl Subject {
    fn build(name: String, mut request: Request, hints: Option<PathBuf>) -> Result<Self> {
        let text = hints.map(fs::read).transpose()?.unwrap_or_default();
        let mut file = File::parse(&text).map_err(|(_, problem)| anyhow!(problem.message))?;
        if let Some(level) = file.level() {
            request.optimise(
                level.parse().map_err(anyhow::Error::msg)?,
                &file.unoptimised(),
            );
        }
        let built = crashproof_build::build(&request)?;
        let (program, debug) = (Program::parse(&built.elf)?, DebugInfo::parse(&built.debug)?);
        let line = |name: &str, number| {
            Some(String::from_utf8_lossy(line_of(&built.sources, name, number)?).into_owned())
        };
        let mut hints = place(&file, &program, &debug, line);
        // As the command does, this learns which hints speak of the read-only input.
        let quick = Options {
            quick: true,
            ..Options::default()
        };
        while !text.is_empty() {
            let first = analyse(&program, &debug, (&file, &hints), &quick, Tuning::default());
            let Some(amended) = file.with_read_only(&first.claims_of_input()) else {
                break;
            };
            file = amended;
            hints = place(&file, &program, &debug, line);
        }
        Ok(Self {
            name,
            program,
            debug,
            file,
            hints,
        })
    }

    fn prove(&self, without: Heuristics, most_steps: u64) -> Option<Cost> {
        let tuning = Tuning {
            without,
            most_steps: Some(most_steps),
            ..Tuning::default()
        };
        let hints = (&self.file, &self.hints);
        let analysis = analyse(
            &self.program,
            &self.debug,
            hints,
            &Options::default(),
            tuning,
        );
        Some(Cost {
            bytes: analysis.outcome.certificate?.len() as u64,
            steps: analysis.statistics.steps.values().sum(),
        })
    }
}

fn subjects(names: &[String]) -> Result<Vec<Subject>> {
    let mut wanted = Vec::new();
    for target in Target::select(names)? {
        let hints = target.hints()?;
        let is_plain = !target.metadata.has_bug() && target.metadata.group != Group::Patched;
        if is_plain && (hints.is_none() || !names.is_empty()) {
            wanted.push((target.name.clone(), target.request()?, hints));
        }
    }
    for pattern in SMALL_HARNESSES.iter().filter(|_| names.is_empty()) {
        for file in glob::glob(pattern)? {
            let file = file?;
            let name = file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            wanted.push((
                name,
                Request {
                    files: vec![file],
                    ..Request::default()
                },
                None,
            ));
        }
    }
    wanted
        .into_par_iter()
        .map(|(name, request, hints)| Subject::build(name, request, hints))
        .collect()
}

/// The geometric mean of the changes, and the largest rise.
fn change(pairs: impl Iterator<Item = (u64, u64)>) -> String {
    let ratios = Vec::from_iter(pairs.map(|(with, without)| without as f64 / with as f64));
    if ratios.is_empty() {
        return "-".to_owned();
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let most = ratios.iter().copied().fold(1.0, f64::max);
    format!(
        "{:+.1}% ({:+.0}%)",
        100.0 * (mean - 1.0),
        100.0 * (most - 1.0)
    )
}

fn row(without: Heuristics, proved: &[(Subject, Cost)]) -> String {
    let costs = proved
        .par_iter()
        .map(|(subject, cost)| subject.prove(without, FACTOR * cost.steps + SPARE_STEPS));
    let costs: Vec<Option<Cost>> = costs.collect();
    let both = || proved.iter().zip(&costs);
    let lost = both().filter(|(_, cost)| cost.is_none());
    let lost = Vec::from_iter(lost.map(|((subject, _), _)| subject.name.as_str()));
    let kept = || both().filter_map(|((_, with), without)| Some((*with, (*without)?)));
    let examples = match &lost[..] {
        [] => String::new(),
        all => format!(": {}", all[..all.len().min(3)].join(", ")),
    };
    format!(
        "| {} | {}{examples} | {} | {} |",
        Vec::from_iter(without.iter().map(|name| format!("`{name}`"))).join(", "),
        lost.len(),
        change(kept().map(|(with, without)| (with.steps, without.steps))),
        change(kept().map(|(with, without)| (with.bytes, without.bytes)))
    )
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let prove = |subject: Subject| {
        let cost = subject.prove(Heuristics::empty(), arguments.most_steps);
        if cost.is_none() {
            eprintln!("left out, with no proof in so few steps: {}", subject.name);
        }
        Some(subject).zip(cost)
    };
    let proved: Vec<_> = subjects(&arguments.names)?
        .into_par_iter()
        .filter_map(prove)
        .collect();
    let chosen = match &arguments.heuristics[..] {
        [] => Heuristics::all(),
        some => some.iter().copied().collect(),
    };
    let rows = match arguments.together {
        true => vec![chosen],
        false => chosen.iter().map(Heuristics::only).collect(),
    };
    println!(
        "| Without | Proofs lost, of {} | Steps | Certificate |\n|---|---|---|---|",
        proved.len()
    );
    for without in rows {
        println!("{}", row(without, &proved));
    }
    Ok(ExitCode::SUCCESS)
}
