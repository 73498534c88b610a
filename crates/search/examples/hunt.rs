//! Runs the search alone on the binary of a bundle, for work on it.
//!
//!     RUST_LOG=debug cargo run -p crashproof-search --example hunt -- BUNDLE SECONDS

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
    match search.next_finding(Duration::from_secs(seconds.parse()?)) {
        Some(found) => println!(
            "{:?} after {:.1?}: {}",
            found.method,
            start.elapsed(),
            describe(&found.input)
        ),
        None => println!("nothing, with {} inputs kept", search.corpus().len()),
    }
    Ok(())
}
