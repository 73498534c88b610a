//! Asks QEMU or the processor whether an input crashes a program.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use crashproof_binary::Architecture;
use crashproof_emulator::target::{self, QEMU};
use crashproof_process::{Qemu, Stage, wait};

/// A mutant need not terminate.
const LONGEST_RUN: Duration = Duration::from_secs(3);
/// The harness returned, or the memory budget is spent.
const SAFE_EXITS: [i32; 2] = [0, 70];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Survived,
    Crashed,
    TooLong,
}

/// A program whose runs are sorted into these endings.
pub enum Replayer {
    Emulated(Qemu),
    Native(Stage),
}

impl Replayer {
    pub fn new(elf: &[u8]) -> Result<Replayer> {
        Ok(match Architecture::of(elf)? {
            target::ARCHITECTURE => Replayer::Emulated(Qemu::new(QEMU, elf)?),
            _ => Replayer::Native(Stage::new(elf)?),
        })
    }

    pub fn run(&self, input: &[u8]) -> Result<Ending> {
        let status = match self {
            Replayer::Emulated(qemu) => qemu.run(input, LONGEST_RUN),
            Replayer::Native(stage) => wait(&mut stage.command(input)?, Some(LONGEST_RUN)),
        };
        let Some(status) = status.context("cannot run the program; run scripts/setup")? else {
            return Ok(Ending::TooLong);
        };
        match status.code() {
            Some(code) if SAFE_EXITS.contains(&code) => Ok(Ending::Survived),
            None if status.signal().is_some() => Ok(Ending::Crashed),
            _ => bail!("the program ended with {status}, so the harness did not run"),
        }
    }

    /// Gives up at the first run that is too long, since the next ones are likely to be so too.
    pub fn first_crash<'a>(&self, inputs: &'a [Vec<u8>]) -> Result<Option<&'a [u8]>> {
        for input in inputs {
            match self.run(input)? {
                Ending::Survived => {}
                Ending::Crashed => return Ok(Some(input)),
                Ending::TooLong => break,
            }
        }
        Ok(None)
    }
}
