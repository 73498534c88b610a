//! The full comparison of the model with a processor:
//! `cargo run -p crashproof-model-tests riscv64|x86_64 [SEED] [instructions|runs]`.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use crashproof_binary::Architecture;
use crashproof_model_tests::instructions::{Comparison, Count, riscv, x86};
use crashproof_model_tests::{Ending, runs};

const DIFFERENCES_SHOWN: usize = 20;
const USAGE: &str = "the arguments are `riscv64` or `x86_64`, then perhaps a seed, \
    and then perhaps `instructions` or `runs`";

fn main() -> Result<ExitCode> {
    let argument = |n| std::env::args().nth(n);
    let architecture = argument(1)
        .and_then(|name| Architecture::named(&name))
        .context(USAGE)?;
    let seed = argument(2)
        .map_or(Ok(1), |seed| seed.parse())
        .context(USAGE)?;
    let agreed = match argument(3).as_deref() {
        None => compare_instructions(architecture, seed)? & compare_runs(architecture, seed)?,
        Some("instructions") => compare_instructions(architecture, seed)?,
        Some("runs") => compare_runs(architecture, seed)?,
        Some(_) => bail!(USAGE),
    };
    Ok(if agreed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn compare_instructions(architecture: Architecture, seed: u64) -> Result<bool> {
    eprintln!("comparing single instructions, which takes minutes");
    let comparison = match architecture {
        Architecture::RiscV64 => with_qemu(seed)?,
        Architecture::X86_64 => with_this_machine(seed)?,
    };
    let Count { ran, crashed } = comparison.total();
    println!(
        "{} cases of {} instructions: {ran} that run and {crashed} that crash",
        ran + crashed,
        comparison.counts.len(),
    );
    Ok(show(&comparison.differences))
}

fn with_qemu(seed: u64) -> Result<Comparison> {
    let mut comparison = riscv::compare(riscv::Plan {
        seed,
        each: 1000,
        sweep_stride: 1,
    })?;
    let reserved = comparison
        .counts
        .remove(riscv::RESERVED)
        .unwrap_or_default();
    println!("{} reserved words", reserved.ran + reserved.crashed);
    println!(
        "{} vector instructions, in the model alone",
        comparison.model_only
    );
    Ok(comparison)
}

fn with_this_machine(seed: u64) -> Result<Comparison> {
    let plan = x86::Plan {
        seed,
        each: 200,
        strings: 100_000,
    };
    let trial = x86::Trial::new(plan)?;
    let mut comparison = trial.compare(&x86::Model::default(), |_| true)?;
    comparison.differences.extend(trial.compare_lengths(None)?);
    println!(
        "{} random strings, of which the model decodes {}",
        plan.strings,
        trial.decoded()
    );
    println!(
        "{} segment bases that the model alone refuses",
        comparison.harsher
    );
    Ok(comparison)
}

fn compare_runs(architecture: Architecture, seed: u64) -> Result<bool> {
    let mut comparison = runs::Comparison::on(architecture);
    comparison.add_system_calls()?;
    for (index, twin) in (0..).zip(runs::twins()?) {
        eprintln!(
            "comparing runs of {} ({} differences so far)",
            twin.file_name().unwrap_or_default().display(),
            comparison.differences.len()
        );
        comparison.add_twin(&twin, seed.wrapping_add(index), 2)?;
    }
    let runs = &comparison.runs;
    println!(
        "{} runs of {} programs: {} end in a signal; {} steps in all",
        runs.len(),
        comparison.programs,
        runs.iter()
            .filter(|run| matches!(run.ending, Ending::Killed { .. }))
            .count(),
        runs.iter().map(|run| run.steps).sum::<u64>(),
    );
    Ok(show(&comparison.differences))
}

/// Gives whether there are none.
fn show(differences: &[String]) -> bool {
    differences
        .iter()
        .take(DIFFERENCES_SHOWN)
        .for_each(|text| println!("{text}"));
    println!("{} differences", differences.len());
    differences.is_empty()
}
