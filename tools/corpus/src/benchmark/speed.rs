//! What a small proof costs: the targets of `linear`, and Eva on the headline ones among them.
//!
//! The two tools take turns, so that a change in the machine's speed falls on both.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::bench::{Bench, PATIENCE};
use super::eva::{self, Analysis};
use super::table::{median, table};
use crate::metadata::Group;
use crate::target::Target;
use crate::tool::Run;

pub(super) const RUNS: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// Targets and groups [default: linear]
    names: Vec<String>,
    /// Each figure is the median of so many runs
    #[arg(long, default_value_t = RUNS, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

struct Row {
    name: String,
    runs: Vec<Run>,
    /// In seconds. Empty unless the target is a headline one.
    eva: Vec<f64>,
}

impl Row {
    fn measure(bench: &Bench, target: &Target, times: u8) -> Result<Row> {
        let (request, options) = (target.request()?, target.options()?);
        let (name, mut runs, mut eva) = (target.name.clone(), Vec::new(), Vec::new());
        for round in 0..times {
            let run = bench.prove(&format!("{name}-{round}"), &request, &options, PATIENCE)?;
            ensure!(run.is_proved(), "{name} is {}", run.verdict());
            runs.push(run);
            if target.metadata.headline {
                let Analysis::Finished { seconds, .. } = bench
                    .once(&format!("Eva {name} {round}"), || {
                        eva::analyse(&request, PATIENCE)
                    })?
                else {
                    bail!("Eva does not finish on {name}");
                };
                eva.push(seconds);
            }
        }
        Ok(Row { name, runs, eva })
    }

    fn median(&self, figure: impl Fn(&Run) -> f64) -> f64 {
        median(&Vec::from_iter(self.runs.iter().map(figure)))
    }

    fn seconds(&self) -> f64 {
        self.median(|run| run.measured.seconds)
    }

    fn megabytes(&self) -> f64 {
        self.median(|run| run.measured.peak_bytes as f64 / 1e6)
    }

    fn eva_seconds(&self) -> Option<f64> {
        (!self.eva.is_empty()).then(|| median(&self.eva))
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.seconds() / self.eva_seconds()?)
    }

    fn cells(&self) -> Vec<String> {
        let figures = [
            Some(self.median(|run| run.report.seconds.build)),
            Some(self.median(|run| run.report.seconds.prove)),
            Some(self.median(|run| run.report.seconds.kernel)),
            Some(self.seconds()),
            self.eva_seconds(),
            self.ratio(),
        ];
        let mut cells = vec![self.name.clone()];
        cells.extend(figures.map(|it| it.map_or("-".to_owned(), |it| format!("{it:.2}"))));
        cells.push(format!("{:.0}", self.megabytes()));
        cells
    }
}

pub(super) fn section(bench: &Bench, names: &[String], runs: u8) -> Result<String> {
    let targets = match names {
        [] => Target::of(&[Group::Linear])?,
        names => Target::select(names)?,
    };
    let rows = targets
        .iter()
        .map(|target| Row::measure(bench, target, runs));
    let rows: Vec<_> = rows.collect::<Result<_>>()?;
    let header =
        "Target | Build, s | Prove, s | Kernel, s | Total, s | Eva, s | Ratio | Memory, MB";
    let mut text = format!(
        "## Small proofs beside Eva\n\n{}\nEach figure is the median of {runs} runs. A ratio is crashproof's time divided by Eva's.\n\n{}\n",
        bench.origin("speed"),
        table(header, rows.iter().map(Row::cells))
    );
    let logarithms = Vec::from_iter(rows.iter().filter_map(Row::ratio).map(f64::ln));
    if !logarithms.is_empty() {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        text += &format!("The geometric mean of the ratios to Eva's time is {mean:.2}.\n");
    }
    let of_all = |figure: fn(&Row) -> f64| median(&Vec::from_iter(rows.iter().map(figure)));
    let (seconds, megabytes) = (of_all(Row::seconds), of_all(Row::megabytes));
    Ok(text + &format!("The median over the targets is {seconds:.2} s and {megabytes:.0} MB.\n"))
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let bench = Bench::new(PATIENCE, false, true)?;
    print!("{}", section(&bench, &arguments.names, arguments.runs)?);
    Ok(ExitCode::SUCCESS)
}
