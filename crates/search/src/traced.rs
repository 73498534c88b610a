//! Runs of a program on this machine's own processor, each followed to its end.

use std::io;
use std::ops::Range;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crashproof_binary::{DebugInfo, Program, STACK_SIZE, Service};
use crashproof_cache::{At, FileError};
use crashproof_emulator::{MAY_FAIL, STACK_GUARD};
use crashproof_process::{Stage, crash_signal};
use crashproof_tracer::{Image, Register, Stop, Tracee, returns};

use crate::trial::Trial;

/// A function may use so much below its stack pointer.
const RED_ZONE: u64 = 128;
const NAME: &str = "the program";

pub(crate) struct Traced<'p> {
    pub program: &'p Program,
    pub debug: &'p DebugInfo,
    pub image: &'p Image,
    pub harness: u64,
    pub stage: Stage,
}

/// A run that has stopped, or is about to end.
pub(crate) struct Halt<'p> {
    pub tracee: Tracee,
    image: &'p Image,
    /// The input, and the stack pointer, once the harness has been called.
    pub call: Option<(Range<u64>, u64)>,
    /// The calls that have led to the allocation that was made to fail.
    pub failed: Option<Vec<u64>>,
}

/// The addresses at which a run is to stop, and who then looks at it.
pub(crate) type Visits<'v> = (&'v [u64], &'v mut dyn FnMut(u64, &Halt));

/// The system calls that decide whether an allocation fails.
pub(crate) fn allocation_gates(image: &Image, debug: &DebugInfo) -> Vec<u64> {
    let functions = debug.functions().iter();
    let calls = functions.flat_map(|it| image.system_calls(it.start..it.stop));
    let is_gate = |pc: &u64| {
        let mut frames = debug.frames(*pc).into_iter();
        frames.any(|it| it.function.as_deref() == Some(MAY_FAIL))
    };
    calls.filter(is_gate).collect()
}

impl<'p> Traced<'p> {
    /// Where the core begins a service.
    pub fn entry_of(&self, service: Service) -> u64 {
        let mut core = self.program.entry()..self.program.ordinary_start();
        (core.find(|pc| self.program.core_service(*pc) == Some(service)))
            .expect("the core has each service that is asked for")
    }

    /// Gives nothing if the time ran out. If it is `heard`, all its output goes to standard error.
    pub fn run(
        &self,
        trial: Trial,
        limit: Option<Duration>,
        heard: bool,
    ) -> Result<Option<(ExitStatus, Halt<'p>)>, FileError> {
        let mut command = self.stage.command(trial.input)?;
        if heard {
            command.stdout(io::stderr()).stderr(io::stderr());
        }
        (self.follow(command, trial, limit, (&[], &mut |_, _| {}))).at(NAME)
    }

    /// Gives whether the run has come to its end.
    pub fn visit(&self, trial: Trial, limit: Duration, visits: Visits) -> bool {
        let command = self.stage.command(trial.input);
        command.is_ok_and(|it| matches!(self.follow(it, trial, Some(limit), visits), Ok(Some(_))))
    }

    fn follow(
        &self,
        mut command: Command,
        trial: Trial,
        limit: Option<Duration>,
        (places, visit): Visits,
    ) -> io::Result<Option<(ExitStatus, Halt<'p>)>> {
        let mut halt = Halt {
            tracee: Tracee::start(&mut command, limit)?,
            image: self.image,
            call: None,
            failed: None,
        };
        let gates =
            (trial.failing).map_or(Vec::new(), |_| allocation_gates(self.image, self.debug));
        for pc in places.iter().chain(&gates).chain([&self.harness]) {
            halt.tracee.add_breakpoint(*pc);
        }
        let mut asked = 0;
        loop {
            match halt.tracee.resume()? {
                Stop::TimedOut => return Ok(None),
                Stop::Ended(status) => return Ok(Some((status, halt))),
                Stop::Breakpoint(pc) if pc == self.harness => {
                    let [start, size, _] = halt.tracee.arguments();
                    let stack = halt.tracee.register(Register::STACK);
                    halt.call = Some((start..start.saturating_add(size), stack));
                    halt.tracee.remove_breakpoint(pc);
                }
                Stop::Breakpoint(pc) if gates.contains(&pc) => {
                    asked += 1;
                    if trial.failing == Some(asked) {
                        // Linux knows no such descriptor.
                        halt.tracee.set(Register::ARGUMENTS[0], u64::MAX);
                        halt.failed = Some(halt.sites());
                        (gates.iter()).for_each(|pc| halt.tracee.remove_breakpoint(*pc));
                    }
                }
                Stop::Breakpoint(pc) => visit(pc, &halt),
            }
        }
    }

    /// The same for two runs that crash by one bug, as far as can be told. Gives nothing without a crash.
    pub fn identity(&self, trial: Trial, limit: Duration) -> Option<impl Eq + use<>> {
        let (status, halt) = self.run(trial, Some(limit), false).ok()??;
        crash_signal(status)?;
        let place = || (halt.tracee.pc(), halt.sites().first().copied());
        // A stack may run out anywhere.
        Some((!halt.overflows()).then(place))
    }
}

impl Halt<'_> {
    pub fn stack(&self) -> Range<u64> {
        let start = self.tracee.register(Register::REGION);
        start..start.saturating_add(STACK_SIZE)
    }

    /// A place in each open call below the driver's, the innermost first.
    pub fn sites(&self) -> Vec<u64> {
        let top = self.call.as_ref().map_or(self.stack().end, |it| it.1);
        let all = returns(self.image, &self.tracee, top).into_iter();
        all.map(|back| back.wrapping_sub(1)).collect()
    }

    /// Whether an access of this address has failed for want of stack. A wild index into a large
    /// block can reach the guard too.
    pub fn overflows_at(&self, address: u64) -> bool {
        let start = self.stack().start;
        (start.saturating_sub(STACK_GUARD)..start).contains(&address)
            && self.tracee.register(Register::STACK) <= start + RED_ZONE
    }

    fn overflows(&self) -> bool {
        (self.tracee.refused_address()).is_some_and(|it| self.overflows_at(it))
    }
}
