//! Runs a command to its end, and keeps what it wrote.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result};
use crashproof_process::wait;

use crate::Ending;

/// A hang must not outlive the test.
const LONGEST_RUN: Duration = Duration::from_secs(900);

pub struct Finished {
    pub ending: Ending,
    pub output: Vec<u8>,
    pub errors: String,
    /// Of a traced run, the address of each instruction that was fetched.
    pub path: Vec<u64>,
}

pub(crate) fn finish(mut command: Command) -> Result<Finished> {
    let folder = crashproof_cache::scratch()?;
    let [output, errors] = ["output", "errors"].map(|name| folder.path().join(name));
    command.stdout(File::create(&output)?);
    command.stderr(File::create(&errors)?);
    let status = wait(&mut command, Some(LONGEST_RUN))?;
    Ok(Finished {
        ending: ending(status.with_context(|| format!("{command:?} did not end"))?)?,
        output: fs::read(output)?,
        errors: String::from_utf8_lossy(&fs::read(errors)?).into_owned(),
        path: Vec::new(),
    })
}

pub(crate) fn ending(status: ExitStatus) -> Result<Ending> {
    Ok(match status.signal() {
        Some(signal) => Ending::Killed {
            signal: signal as u64,
        },
        None => Ending::Exited {
            status: status.code().context("no status")? as u64,
        },
    })
}
