//! Runs inputs under QEMU, which has the last word on whether one crashes the program.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crashproof_binary::{DebugInfo, Program, Register};
use crashproof_bundle::Places;
use crashproof_bundle::report::Crash;
use crashproof_cache::FileError;
use crashproof_emulator::target::{PROGRAM_COUNTER, QEMU};
use crashproof_emulator::{Block, Code, Ending, Machine, Observer, State};
use crashproof_process::{Ended, Qemu, Refusal, crash_signal};

use crate::diagnosis::{Diagnosis, diagnose};

/// A harness need not terminate.
pub const LONGEST_RUN: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the compiled program is not supported: {0}")]
    Unreadable(#[from] crashproof_binary::Error),
    #[error("the program has no harness")]
    NoHarness,
    #[error("cannot find {QEMU}")]
    NoQemu,
    #[error("cannot start the search: {0}")]
    NoThread(std::io::Error),
}

pub fn has_qemu() -> bool {
    Command::new(QEMU).arg("-version").output().is_ok()
}

/// All that decides a run.
#[derive(Clone, Copy)]
pub struct Trial<'i> {
    pub input: &'i [u8],
    /// The number of the allocation that fails.
    pub failing: Option<u64>,
}

impl<'i> From<&'i [u8]> for Trial<'i> {
    fn from(input: &'i [u8]) -> Self {
        Self {
            input,
            failing: None,
        }
    }
}

/// A program, and what has been read from it.
pub struct Executable {
    elf: Vec<u8>,
    own_files: Vec<String>,
    pub debug: Arc<DebugInfo>,
    pub code: Arc<Code>,
}

impl Executable {
    /// `debug` is the same program with its debug information, and `own_files` are the user's.
    pub fn new(elf: &[u8], debug: &[u8], own_files: Vec<String>) -> Result<Self, Error> {
        let debug = DebugInfo::parse(debug)?;
        let code = Code::new(&Program::parse(elf)?, &debug).ok_or(Error::NoHarness)?;
        Ok(Self {
            elf: elf.to_owned(),
            own_files,
            debug: Arc::new(debug),
            code: Arc::new(code),
        })
    }

    pub fn places(&self) -> Places<'_> {
        Places::new(&self.debug, &self.own_files)
    }

    pub fn machine(&self) -> Machine {
        Machine::new(Arc::clone(&self.code), Arc::default())
    }

    pub fn qemu(&self) -> Result<Qemu, Error> {
        if !has_qemu() {
            return Err(Error::NoQemu);
        }
        Ok(Qemu::new(QEMU, &self.elf)?)
    }

    /// For a run that QEMU has finished, so its memory has no limit but the program's.
    pub fn machine_for(&self, failing: Option<u64>) -> Machine {
        let mut machine = self.machine();
        machine.lift_memory_limit();
        machine.fail_allocation(failing);
        machine
    }

    /// Runs a trial under QEMU. If it is `heard`, all its output goes to standard error.
    pub fn watch(
        &self,
        qemu: &Qemu,
        trial: Trial,
        limit: Option<Duration>,
        heard: bool,
    ) -> Result<Option<Ended>, Error> {
        let refusal = trial.failing.map(|number| Refusal {
            number,
            sites: self.allocation_gates(),
            counter: PROGRAM_COUNTER,
            descriptor: Register::FIRST_ARGUMENT.0.into(),
        });
        Ok(qemu.watch((trial.input, refusal.as_ref()), limit, heard)?)
    }

    /// There are none unless allocations may fail.
    pub fn allocation_gates(&self) -> Vec<u64> {
        let gates = self
            .code
            .instructions()
            .filter(|(_, it)| it.is_allocation_gate());
        gates.map(|(pc, _)| pc).collect()
    }

    /// Gives nothing unless the trial's run has ended by a signal that is a crash.
    pub fn diagnose(&self, trial: Trial, run: &Ended) -> Option<Diagnosis> {
        let death = (crash_signal(run.status)?, run.registers.as_deref());
        Some(diagnose(
            &mut self.machine_for(trial.failing),
            &self.places(),
            trial.input,
            death,
        ))
    }

    /// The crash, if QEMU and the emulator agree on one within the limit.
    pub fn confirm(
        &self,
        qemu: &Qemu,
        trial: Trial,
        limit: Duration,
    ) -> Result<Option<Crash>, Error> {
        let run = self.watch(qemu, trial, Some(limit), false)?;
        Ok(match run.and_then(|run| self.diagnose(trial, &run)) {
            Some(Diagnosis::Crash(crash)) => Some(crash),
            _ => None,
        })
    }

    /// Whether the program ends before it calls the harness, as it then does on every input.
    pub fn exits_at_start_up(&self) -> bool {
        struct Called(bool);
        impl Observer for Called {
            fn start(&mut self, _: Block, _: &State) {
                self.0 = true;
            }
        }
        let mut called = Called(false);
        self.machine().run(&[], 0, &mut called).ending == Ending::Exited && !called.0
    }
}
