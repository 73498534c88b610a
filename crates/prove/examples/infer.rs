//! Runs inference alone on the binary of a bundle, for work on the prover.
//!
//!     RUST_LOG=debug cargo run -p crashproof-prove --example infer -- BUNDLE [CERTIFICATE]
//!
//! `debug` shows each round of each loop, and `trace` also each join.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use crashproof_binary::{DebugInfo, Program};
use crashproof_prove::{Options, Outcome, prove};
use tracing_subscriber::EnvFilter;

fn main() -> Result<(), Box<dyn Error>> {
    let logger = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env());
    logger.without_time().with_target(false).init();
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let bundle = arguments
        .next()
        .ok_or("usage: infer BUNDLE [CERTIFICATE]")?;
    let program = Program::parse(&fs::read(bundle.join("program.elf"))?)?;
    let debug = DebugInfo::parse(&fs::read(bundle.join("program.debug"))?)?;
    let start = Instant::now();
    let outcome = prove(&program, &debug, &Options::default());
    let elapsed = start.elapsed();
    match outcome {
        Outcome::Certified {
            certificate,
            coverage,
        } => {
            println!(
                "certified in {elapsed:.2?}: {} bytes, {coverage:?}",
                certificate.len()
            );
            if let Some(file) = arguments.next() {
                fs::write(file, certificate)?;
            }
        }
        Outcome::Undecided { open, .. } => {
            println!("undecided in {elapsed:.2?}: {} open", open.len());
            for check in open {
                let place = |pc: &u64| {
                    let line = debug.frames(*pc).first()?.line?;
                    Some(format!("{pc:x} (line {line})"))
                };
                let places: Vec<_> = check.stack.iter().filter_map(place).take(3).collect();
                let places = places.join(" < ");
                println!("  {places}: {}; missing: {}", check.what, check.missing);
            }
        }
    }
    Ok(())
}
