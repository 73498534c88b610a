//! Runs inputs on the program itself, which has the last word on whether one crashes it. That takes
//! QEMU, or this machine's own processor.

use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crashproof_binary::{Architecture, DebugInfo, Program, Register};
use crashproof_bundle::Places;
use crashproof_bundle::report::Crash;
use crashproof_cache::FileError;
use crashproof_emulator::target::{self, PROGRAM_COUNTER, QEMU};
use crashproof_emulator::{Block, Code, Ending, HARNESS, Machine, Observer, State};
use crashproof_process::{Qemu, Refusal, Stage, crash_signal, wait};
use crashproof_tracer::{Image, Tracee, obstacle};

use crate::diagnosis::{self, Diagnosis};
use crate::minimise::{minimise, shrink};
use crate::traced::{self, Traced};
pub use crate::trial::Trial;

/// A harness need not terminate.
pub const LONGEST_RUN: Duration = Duration::from_secs(120);
/// Start-up may take this long, with the empty input after it.
const LONGEST_START: Duration = Duration::from_secs(10);
/// A shorter input may take this much longer than twice the time of the one that it is cut from.
const SLACK: Duration = Duration::from_millis(500);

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
    #[error("this machine cannot run a program for {0}, since {1}")]
    CannotRun(Architecture, String),
    #[error("cannot start the search: {0}")]
    NoThread(std::io::Error),
}

pub fn has_qemu() -> bool {
    Command::new(QEMU).arg("-version").output().is_ok()
}

/// A program, and what has been read from it.
pub struct Executable {
    elf: Vec<u8>,
    own_files: Vec<String>,
    pub architecture: Architecture,
    pub debug: Arc<DebugInfo>,
    pub program: Arc<Program>,
    pub harness: u64,
    reading: Reading,
    twin: Option<Box<Executable>>,
}

enum Reading {
    Emulated(Arc<Code>),
    Native(Box<Image>),
}

impl Executable {
    /// `debug` is the same program with its debug information, and `own_files` are the user's.
    pub fn new(elf: &[u8], debug: &[u8], own_files: Vec<String>) -> Result<Self, Error> {
        let (info, program) = (DebugInfo::parse(debug)?, Program::parse(elf)?);
        let architecture = program.architecture();
        let reading = match architecture {
            target::ARCHITECTURE => {
                Reading::Emulated(Code::new(&program, &info).ok_or(Error::NoHarness)?.into())
            }
            _ => Reading::Native(Image::new(&program, debug)?.into()),
        };
        Ok(Self {
            elf: elf.to_owned(),
            own_files,
            architecture,
            harness: info.address_of(HARNESS).ok_or(Error::NoHarness)?,
            debug: Arc::new(info),
            program: Arc::new(program),
            reading,
            twin: None,
        })
    }

    pub fn places(&self) -> Places<'_> {
        Places::new(&self.debug, &self.own_files)
    }

    /// Whether it runs on the processor itself, so that the emulator needs a twin of it.
    pub fn is_native(&self) -> bool {
        matches!(self.reading, Reading::Native(_))
    }

    /// The same sources, built for the emulator.
    pub fn set_twin(&mut self, twin: Executable) {
        self.twin = Some(twin.into());
    }

    pub fn twin(&self) -> Option<&Executable> {
        self.twin.as_deref()
    }

    /// What the emulator runs for it, and whether that only stands in for it.
    pub(crate) fn searched(&self) -> (Option<Arc<Code>>, bool) {
        match &self.reading {
            Reading::Emulated(code) => (Some(Arc::clone(code)), false),
            Reading::Native(_) => (self.twin().and_then(|it| it.searched().0), true),
        }
    }

    /// An emulator of it, or of its twin.
    pub fn machine(&self) -> Option<Machine> {
        Some(Machine::new(self.searched().0?, Arc::default()))
    }

    pub fn qemu(&self) -> Result<Qemu, Error> {
        if !has_qemu() {
            return Err(Error::NoQemu);
        }
        Ok(Qemu::new(QEMU, &self.elf)?)
    }

    pub fn replayer(&self) -> Result<Replayer<'_>, Error> {
        let way = match &self.reading {
            Reading::Emulated(code) => Way::Emulated(code, self.qemu()?),
            Reading::Native(image) => Way::Native(self.traced(image)?),
        };
        Ok(Replayer { program: self, way })
    }

    fn traced<'p>(&'p self, image: &'p Image) -> Result<Traced<'p>, Error> {
        let refusal = |why| Error::CannotRun(self.architecture, why);
        if let Some(why) = obstacle() {
            return Err(refusal(why.to_owned()));
        }
        let stage = Stage::new(&self.elf)?;
        Tracee::start(&mut stage.command(&[])?, None).map_err(|cause| {
            refusal(format!(
                "it does not start under ptrace from the temporary folder: {cause}"
            ))
        })?;
        Ok(Traced {
            program: &self.program,
            debug: &self.debug,
            harness: self.harness,
            image,
            stage,
        })
    }

    /// There are none unless allocations may fail.
    pub fn allocation_gates(&self) -> Vec<u64> {
        match &self.reading {
            Reading::Emulated(code) => {
                let gates = code.instructions().filter(|it| it.1.is_allocation_gate());
                gates.map(|(pc, _)| pc).collect()
            }
            Reading::Native(image) => traced::allocation_gates(image, &self.debug),
        }
    }

    /// Whether the program ends before it calls the harness, as it then does on every input.
    pub fn exits_at_start_up(&self) -> Result<bool, Error> {
        struct Called(bool);
        impl Observer for Called {
            fn start(&mut self, _: Block, _: &State) {
                self.0 = true;
            }
        }
        Ok(match &self.reading {
            Reading::Emulated(code) => {
                let mut called = Called(false);
                let run = Machine::new(Arc::clone(code), Arc::default()).run(&[], 0, &mut called);
                run.ending == Ending::Exited && !called.0
            }
            Reading::Native(image) => {
                let run = (self.traced(image)?).run([][..].into(), Some(LONGEST_START), false)?;
                run.is_some_and(|(status, halt)| status.code().is_some() && halt.call.is_none())
            }
        })
    }
}

/// A program, with the means to run it on one input at a time.
pub struct Replayer<'p> {
    program: &'p Executable,
    way: Way<'p>,
}

enum Way<'p> {
    Emulated(&'p Arc<Code>, Qemu),
    Native(Traced<'p>),
}

/// Gives the command that runs the program on an input.
pub(crate) type Launcher = Box<dyn Fn(&[u8]) -> Result<Command, FileError> + Send>;

pub struct Replayed {
    pub status: ExitStatus,
    /// If the run has ended by a signal that is a crash.
    pub diagnosis: Option<Diagnosis>,
}

impl Replayer<'_> {
    /// Gives no status if the time ran out.
    pub fn run(&self, input: &[u8], limit: Duration) -> Result<Option<ExitStatus>, Error> {
        Ok(match &self.way {
            Way::Emulated(_, qemu) => qemu.run(input, limit)?,
            Way::Native(traced) => wait(&mut traced.stage.command(input)?, Some(limit))?,
        })
    }

    pub(crate) fn into_launcher(self) -> Launcher {
        match self.way {
            Way::Emulated(_, qemu) => Box::new(move |input| qemu.command(&[], input)),
            Way::Native(Traced { stage, .. }) => Box::new(move |input| stage.command(input)),
        }
    }

    /// Gives nothing if the time ran out. If it is `heard`, all its output goes to standard error.
    pub fn replay(
        &self,
        trial: Trial,
        limit: Option<Duration>,
        heard: bool,
    ) -> Result<Option<Replayed>, Error> {
        let places = self.program.places();
        Ok(match &self.way {
            Way::Emulated(code, qemu) => {
                let refusal = trial.failing.map(|number| Refusal {
                    number,
                    sites: self.program.allocation_gates(),
                    counter: PROGRAM_COUNTER,
                    descriptor: Register::FIRST_ARGUMENT.0.into(),
                });
                let run = qemu.watch((trial.input, refusal.as_ref()), limit, heard)?;
                run.map(|run| Replayed {
                    status: run.status,
                    diagnosis: crash_signal(run.status).map(|signal| {
                        // QEMU has finished the run, so its memory needs no limit but the program's.
                        let mut machine = machine_for(code, trial);
                        machine.lift_memory_limit();
                        let death = (signal, run.registers.as_deref());
                        diagnosis::of_emulated(&mut machine, &places, trial.input, death)
                    }),
                })
            }
            Way::Native(traced) => {
                (traced.run(trial, limit, heard)?).map(|(status, halt)| Replayed {
                    status,
                    diagnosis: crash_signal(status)
                        .map(|signal| diagnosis::of_native(traced, &places, trial, (signal, halt))),
                })
            }
        })
    }

    /// The crash, if the trial has one within the limit that can be explained.
    pub fn confirm(&self, trial: Trial, limit: Duration) -> Result<Option<Crash>, Error> {
        let run = self.replay(trial, Some(limit), false)?;
        Ok(match run.and_then(|run| run.diagnosis) {
            Some(Diagnosis::Crash(crash)) => Some(crash),
            _ => None,
        })
    }

    /// Gives the shortest input with the trial's fault that it has found by the deadline.
    pub fn shorten(&self, trial: Trial, deadline: Instant) -> Vec<u8> {
        let traced = match &self.way {
            Way::Emulated(code, _) => {
                return minimise(&mut machine_for(code, trial), trial.input, deadline);
            }
            Way::Native(traced) => traced,
        };
        let start = Instant::now();
        let Some(fault) = traced.identity(trial, deadline.saturating_duration_since(start)) else {
            return trial.input.to_vec();
        };
        let limit = 2 * start.elapsed() + SLACK;
        let mut remains = |input: &[u8]| {
            (traced.identity(Trial { input, ..trial }, limit)).is_some_and(|it| it == fault)
        };
        shrink(trial.input, trial.input.len(), &mut remains, deadline)
    }
}

fn machine_for(code: &Arc<Code>, trial: Trial) -> Machine {
    let mut machine = Machine::new(Arc::clone(code), Arc::default());
    machine.fail_allocation(trial.failing);
    machine
}
