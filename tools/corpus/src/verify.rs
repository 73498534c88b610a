//! Checks each target's verdict: a target with a bug must get a crash, and any other a proof.
//! A planted fault must leave it with neither.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use crashproof_binary::Architecture;
use crashproof_build::Request;
use crashproof_mutation::{Ending, Replayer};

use crate::target::Target;
use crate::tool;

const BUNDLES: &str = "target/corpus";

#[derive(clap::Args)]
pub struct Arguments {
    /// Targets and groups; all, if none is named
    names: Vec<String>,
    /// Seconds for each target
    #[arg(long, default_value_t = 300)]
    timeout: u32,
    /// The processor, in place of the manifest's: riscv64 or x86_64
    #[arg(long, value_parser = |name: &str| Architecture::named(name).ok_or("there is no such processor"))]
    arch: Option<Architecture>,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let timeout = Duration::from_secs(arguments.timeout.into());
    let mut status = ExitCode::SUCCESS;
    for target in Target::select(&arguments.names)? {
        let result = verify(&target, arguments.arch, timeout).unwrap_or_else(|error| {
            status = ExitCode::FAILURE;
            format!("FAILED: {error:#}")
        });
        println!("{:10}{:22}{result}", target.metadata.group, target.name);
    }
    Ok(status)
}

/// Gives the target's line of the table, if its verdict is the expected one.
fn verify(target: &Target, arch: Option<Architecture>, timeout: Duration) -> Result<String> {
    let bundle = Path::new(BUNDLES).join(&target.name);
    let metadata = &target.metadata;
    let options = target.options()?;
    let options = Vec::from_iter(options.iter().map(String::as_str).chain(["--fresh"]));
    let request = arch.into_iter().fold(target.request()?, Request::on);
    let run = tool::prove(&request, &options, &bundle, timeout)?;
    let (verdict, output) = (run.verdict(), &run.measured.output);
    if metadata.has_bug() {
        ensure!(!run.is_proved(), "a program with a known bug was proved");
        let is_excused = metadata.missed.is_some()
            && matches!(
                run.report.cause.as_deref(),
                Some("open_checks" | "timed_out")
            );
        ensure!(run.has_crashed() || is_excused, "{verdict}\n{output}");
        let program = Replayer::new(&fs::read(bundle.join("program.elf"))?)?;
        if let Some(input) = &metadata.crash {
            ensure!(
                program.run(input)? == Ending::Crashed,
                "the known input does not crash the program"
            );
        }
    } else if !metadata.undecided || run.report.verdict != "undecided" {
        ensure!(run.is_proved(), "{verdict}\n{output}");
        let check = tool::command()?.arg("check").arg(&bundle).output()?;
        ensure!(
            check.status.success(),
            "`crashproof check` does not accept the proof"
        );
    }
    let planted = target
        .fault()
        .map(|fault| plant(target, &request, fault, timeout));
    let planted = planted.transpose()?.unwrap_or_default();
    Ok(format!(
        "{:6.1} s  {verdict}{planted}",
        run.measured.seconds
    ))
}

/// The prover first runs alone, since the search would end it before it could be wrong.
fn plant(target: &Target, request: &Request, fault: String, timeout: Duration) -> Result<String> {
    let mut options = target.options()?;
    if fault.starts_with("--patch") {
        options.push("--audit-time=0".into());
    }
    options.push(fault);
    let bundle = Path::new(BUNDLES).join(format!("{}-fault", target.name));
    let prove = |more: &[&str]| {
        let options = Vec::from_iter(
            options
                .iter()
                .map(String::as_str)
                .chain(more.iter().copied()),
        );
        tool::prove(request, &options, &bundle, timeout)
    };
    let alone = prove(&["--quick"])?;
    ensure!(
        alone.report.cause.as_deref() == Some("open_checks"),
        "with its fault: {}\n{}",
        alone.verdict(),
        alone.measured.output
    );
    Ok(format!(
        "; with its fault, {}, and then {}",
        alone.verdict(),
        prove(&["--search-time=20"])?.verdict()
    ))
}
