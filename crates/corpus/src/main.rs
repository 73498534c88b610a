//! Runs the `crashproof` beside this executable on the targets of `corpus/`. The scripts there
//! build both and call this.

mod benchmark;
mod fetch;
mod fuzz;
mod manifest;
mod measure;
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
    /// Measure crashproof beside Frama-C's Eva, and write docs/benchmarks.md
    Benchmark(benchmark::Arguments),
    /// Check that no crashing mutant of a target is proved, and no certificate rejected
    Mutate(mutate::Arguments),
    /// Fuzz native builds of targets
    Fuzz(fuzz::Arguments),
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Benchmark(arguments) => benchmark::run(&arguments),
        Command::Fuzz(arguments) => fuzz::run(&arguments),
        Command::Mutate(arguments) => mutate::run(&arguments),
    }
}
