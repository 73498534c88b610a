//! Runs the `crashproof` beside this executable on the targets of `corpus/`. The scripts there
//! build both and call this.

mod ablate;
mod benchmark;
mod fuzz;
mod measure;
mod metadata;
mod mutate;
mod target;
mod tool;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Prove targets, and check each verdict
    Verify(verify::Arguments),
    /// Measure crashproof, and write docs/benchmarks.md
    Benchmark(benchmark::Arguments),
    /// Time the small proofs beside Eva, in about two minutes
    Speed(benchmark::speed::Arguments),
    /// Turn off each heuristic of the prover, and count what is lost
    Ablate(ablate::Arguments),
    /// Check that no crashing mutant of a target is proved, and no certificate rejected
    Mutate(mutate::Arguments),
    /// Fuzz native builds of targets
    Fuzz(fuzz::Arguments),
    /// Print the names of these targets and groups, or of all that `verify` takes
    List { names: Vec<String> },
    /// Print the folder of a source
    Source { name: String },
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Benchmark(arguments) => benchmark::run(&arguments),
        Command::Speed(arguments) => benchmark::speed::run(&arguments),
        Command::Ablate(arguments) => ablate::run(&arguments),
        Command::Fuzz(arguments) => fuzz::run(&arguments),
        Command::Mutate(arguments) => mutate::run(&arguments),
        Command::List { names } => {
            let targets = target::Target::select(&names)?;
            targets.iter().for_each(|it| println!("{}", it.name));
            Ok(ExitCode::SUCCESS)
        }
        Command::Source { name } => {
            println!("{}", target::source(&name)?.display());
            Ok(ExitCode::SUCCESS)
        }
    }
}
