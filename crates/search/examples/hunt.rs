//! Runs the search alone on the binary of a bundle, for work on it.
//!
//!     RUST_LOG=debug cargo run -p crashproof-search --example hunt -- BUNDLE SECONDS
//!
//! It ends at the first finding, unless `KEEP_GOING` is set.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use crashproof_binary::{DebugInfo, Program};
use crashproof_emulator::Code;
use crashproof_search::{Options, Search, Z3, describe};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::time::uptime;

fn main() -> Result<(), Box<dyn Error>> {
    let logger = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env());
    logger.with_timer(uptime()).with_target(false).init();
    let arguments = env::args().nth(1).zip(env::args().nth(2));
    let (bundle, seconds) = arguments.ok_or("usage: hunt BUNDLE SECONDS")?;
    let bundle = PathBuf::from(bundle);
    let program = Program::parse(&fs::read(bundle.join("program.elf"))?)?;
    let debug = DebugInfo::parse(&fs::read(bundle.join("program.debug"))?)?;
    let code = Code::new(&program, &debug).ok_or("the program has no harness")?;
    let options = Options {
        solver: Z3::find(),
        ..Options::default()
    };
    let (start, search) = (Instant::now(), Search::start(Arc::new(code), options)?);
    let time = Duration::from_secs(seconds.parse()?);
    while let Some(found) = search.next_finding(time.saturating_sub(start.elapsed())) {
        println!(
            "{:?} after {:.1?}: {:x?} on {}",
            found.method,
            start.elapsed(),
            found.fault.cause,
            describe(&found.input)
        );
        if env::var_os("KEEP_GOING").is_none() {
            break;
        }
    }
    println!("{} inputs are kept", search.corpus().len());
    Ok(())
}
