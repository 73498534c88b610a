//! Runs an x86-64 program on this machine's processor.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use crashproof_binary::Architecture;
use crashproof_process::Stage;

use crate::child::{Finished, ending, finish};
use crate::{Ending, freestanding, words};

pub fn run(elf: &[u8], input: &[u8]) -> Result<Finished> {
    let stage = Stage::new(elf)?;
    finish(stage.command(input)?)
}

/// Runs a program one instruction at a time.
pub struct Tracer(Stage);

impl Tracer {
    pub fn build() -> Result<Tracer> {
        let elf = freestanding::build(Architecture::X86_64, "x86/tracer.c")?;
        Ok(Tracer(Stage::new(&elf)?))
    }

    pub fn run(&self, elf: &[u8], input: &[u8]) -> Result<Finished> {
        let (stage, folder) = (Stage::new(elf)?, crashproof_cache::scratch()?);
        let log = folder.path().join("log");
        let mut command = self.0.command(input)?;
        command.arg(stage.command(&[])?.get_program()).arg(&log);
        let done = finish(command)?;
        ensure!(
            done.ending == Ending::Exited { status: 0 },
            "the tracer, which needs ptrace, ended with {:?}",
            done.ending
        );
        let mut path = words(&fs::read(log)?);
        let status = path.pop().context("the tracer wrote no log")?;
        Ok(Finished {
            ending: ending(ExitStatus::from_raw(status as i32))?,
            path,
            ..done
        })
    }
}
