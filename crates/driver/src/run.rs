//! `crashproof run`: one input on the program of a bundle.

use std::path::Path;
use std::time::Duration;

use crashproof_build::{Built, Source};
use crashproof_bundle::names::{DEBUG, PROGRAM};
use crashproof_bundle::report::{Crash, Unsupported};
use crashproof_bundle::{self as bundle, VERSION};
use crashproof_search::diagnosis::Diagnosis;
use crashproof_search::replay::Trial;
use serde::Serialize;

use crate::compile::Compiled;
use crate::{Error, inputs, stored_sources};

/// With this status the runtime says that the memory budget is spent.
const BUDGET_SPENT: i32 = 70;

/// What `run --json` prints.
#[derive(Serialize)]
pub struct Replay {
    version: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Outcome {
    Returned,
    BudgetSpent,
    Crash(Box<Crash>),
    Unsupported(Unsupported),
    TimedOut,
}

fn load(folder: &Path) -> Result<Compiled, Error> {
    let (elf, debug) = (
        bundle::required(folder, PROGRAM)?,
        bundle::required(folder, DEBUG)?,
    );
    let sources = stored_sources(folder)?;
    let flags = Vec::new();
    Compiled::of(Built {
        elf,
        debug,
        sources,
        flags,
    })
}

/// Also gives the sources, for quoting.
pub fn run(
    folder: &Path,
    (input, failing): (&Path, Option<u64>),
    timeout: Option<Duration>,
) -> Result<(Replay, Vec<Source>), Error> {
    let compiled = load(folder)?;
    let input = inputs::read(input)?;
    let (program, trial) = (
        &compiled.program,
        Trial {
            input: &input,
            failing,
        },
    );
    if failing.is_some() && program.allocation_gates().is_empty() {
        let help = "prove it again with --malloc-may-fail".to_owned();
        return Err(Error::new("no allocation of this program can fail", help));
    }
    let outcome = match program.replayer()?.replay(trial, timeout, true)? {
        None => Outcome::TimedOut,
        Some(run) if run.status.success() => Outcome::Returned,
        Some(run) if run.status.code() == Some(BUDGET_SPENT) => Outcome::BudgetSpent,
        Some(run) => match run.diagnosis {
            Some(Diagnosis::Crash(crash) | Diagnosis::Unexplained(crash)) => {
                Outcome::Crash(crash.into())
            }
            Some(Diagnosis::Unsupported(unsupported)) => Outcome::Unsupported(unsupported),
            None => {
                let message = format!("the program could not run ({})", run.status);
                let help =
                    "the program maps 10 GiB without using them, which `ulimit -v` may forbid";
                return Err(Error::new(message, help.to_owned()));
            }
        },
    };
    Ok((
        Replay {
            version: VERSION,
            outcome,
        },
        compiled.built.sources,
    ))
}
