//! Runs inference alone on the binary of a bundle, for work on the prover.
//!
//!     RUST_LOG=debug cargo run -p crashproof-prove --example infer -- BUNDLE [HINTS]
//!
//! `debug` shows each round of each loop, and `trace` also each join and each search beyond arithmetic.
//! `WITHOUT` names heuristics to turn off, with commas between them, and `WITH` refinements to begin with.
//! If `QUICK` is set, it makes one attempt, and it stops after `TIMEOUT` seconds. It writes the certificate to the file that `SAVE` names.

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use crashproof_binary::{DebugInfo, Program};
use crashproof_build::{Source, line_of};
use crashproof_hints::File;
use crashproof_prove::{Heuristic, Options, Tuning, analyse, place};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::time::uptime;

fn main() -> Result<(), Box<dyn Error>> {
    let logger = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env());
    logger.with_timer(uptime()).with_target(false).init();
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let bundle = arguments.next().ok_or("usage: infer BUNDLE [HINTS]")?;
    let program = Program::parse(&fs::read(bundle.join("program.elf"))?)?;
    let debug = DebugInfo::parse(&fs::read(bundle.join("program.debug"))?)?;
    let mut sources = Vec::new();
    for entry in fs::read_dir(bundle.join("sources"))? {
        sources.push(Source::stored(String::new(), fs::read(entry?.path())?));
    }
    let text = arguments
        .next()
        .map(fs::read)
        .transpose()?
        .unwrap_or_default();
    let file = File::parse(&text).map_err(|fault| format!("{fault:?}"))?;
    let line = |name: &str, number| {
        Some(String::from_utf8_lossy(line_of(&sources, name, number)?).into_owned())
    };
    let hints = place(&file, &program, &debug, line);
    for problem in &hints.problems {
        println!(
            "`{}`: {} {:?}",
            file.quote(problem.span),
            problem.message,
            problem.help
        );
    }

    let start = Instant::now();
    let seconds = env::var("TIMEOUT").ok().map(|it| it.parse());
    let options = Options {
        quick: env::var_os("QUICK").is_some(),
        deadline: seconds
            .transpose()?
            .map(|it| start + Duration::from_secs(it)),
        ..Options::default()
    };
    let heuristics = |variable| {
        let names = env::var(variable).unwrap_or_default();
        names
            .split_terminator(',')
            .map(str::parse::<Heuristic>)
            .collect::<Result<_, _>>()
    };
    let tuning = Tuning {
        without: heuristics("WITHOUT")?,
        with: heuristics("WITH")?,
        ..Tuning::default()
    };
    let outcome = analyse(&program, &debug, (&file, &hints), &options, tuning).outcome;
    if let Some((file, certificate)) = env::var_os("SAVE").zip(outcome.certificate.as_ref()) {
        fs::write(file, certificate)?;
    }
    let bytes = outcome.certificate.as_ref().map(Vec::len);
    println!(
        "certificate of {bytes:?} bytes in {:.2?}, {:?}",
        start.elapsed(),
        outcome.coverage
    );
    let at = |pc: &u64| {
        let frame = debug.frames(*pc).into_iter().next()?;
        let file = frame.file?.rsplit('/').next()?.to_owned();
        Some(format!("{pc:x} ({file}:{})", frame.line?))
    };
    for check in outcome.open {
        let places = Vec::from_iter(check.stack.iter().filter_map(at).take(4)).join(" < ");
        let hint = check
            .hint
            .map(|hint| file.quote(hint.part))
            .unwrap_or_default();
        println!(
            "  {places}: {}; missing: {} {hint}",
            check.what, check.missing
        );
        tracing::info!("{:x?}", check.explanation);
    }
    Ok(())
}
