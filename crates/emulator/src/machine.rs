//! Start-up, and one run after another from where it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crashproof_binary::Register;

use crate::execute::execute;
use crate::services::{SYSTEM_PAGE, Stop};
use crate::{Cause, Code, Ending, Fault, Heap, Memory, Observer, STACK, State};

/// No instruction lies here. The harness returns to it.
const FINISH: u64 = 8;
/// Start-up, constructors and `LLVMFuzzerInitialize` may take so many instructions.
const START_UP_FUEL: u64 = 1 << 32;
/// The flag to stop is read this often.
const SLICE: u64 = 1 << 20;
/// gp, with which the core finds its region.
const REGION: Register = Register(3);

/// The most instructions of a run, and what is called between its slices.
type Allowance<'p> = (u64, &'p mut dyn FnMut());

pub struct Run {
    pub ending: Ending,
    pub instructions: u64,
}

pub struct Machine {
    code: Arc<Code>,
    state: State,
    /// Where every run starts: at the harness or, if start-up does not get there, before that.
    saved: (u64, State),
    stop: Arc<AtomicBool>,
}

impl Machine {
    /// Once `stop` is set, every run is cut short.
    pub fn new(code: Arc<Code>, stop: Arc<AtomicBool>) -> Self {
        let mut state = State {
            registers: [0; 256],
            memory: Memory::load(&code.program),
            heap: Heap::with(code.program.budget()),
        };
        state.registers[usize::from(Register::STACK.0)] = STACK.end;
        state.registers[usize::from(REGION.0)] = STACK.start;
        let mut machine = Self {
            saved: (code.program.ordinary_start(), state.clone()),
            code,
            state,
            stop,
        };
        let harness = machine.code.harness;
        if machine
            .run_until(harness, (START_UP_FUEL, &mut || {}), &mut ())
            .ending
            == Ending::Returned
        {
            machine.saved = (harness, machine.state.clone());
        }
        machine
    }

    pub fn code(&self) -> &Arc<Code> {
        &self.code
    }

    /// In later runs, the allocation with this number fails, counted from 1 at the program's start. That
    /// takes a program in which allocations may fail.
    #[doc(hidden)]
    pub fn fail_allocation(&mut self, number: Option<u64>) {
        self.state.heap.failing = number;
    }

    #[doc(hidden)]
    pub fn failing(&self) -> Option<u64> {
        self.state.heap.failing
    }

    /// Later runs may write as much memory as the program's own budget allows.
    #[doc(hidden)]
    pub fn lift_memory_limit(&mut self) {
        for state in [&mut self.state, &mut self.saved.1] {
            state.memory.sparse.is_unlimited = true;
        }
    }

    /// The state in which the last run ended.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// Calls the harness, for at most about `fuel` instructions.
    pub fn run(&mut self, input: &[u8], fuel: u64, observer: &mut impl Observer) -> Run {
        self.run_with_breaks(input, fuel, observer, &mut || {})
    }

    /// The same, with a call of `pause` now and then in a long run.
    #[doc(hidden)]
    pub fn run_with_breaks(
        &mut self,
        input: &[u8],
        fuel: u64,
        observer: &mut impl Observer,
        pause: &mut dyn FnMut(),
    ) -> Run {
        self.call(input, (fuel, pause), observer, true).0
    }

    /// Whether the last run, which ended in `fault`, wrote to its read-only input.
    #[doc(hidden)]
    pub fn wrote_input(&self, fault: &Fault) -> bool {
        matches!(fault.cause, Cause::Unmapped(access) if self.state.memory.sealed.contains(&access.address))
    }

    /// Whether the harness, if it may write to its input, returns with the same bytes there.
    /// libFuzzer objects only if it does not.
    #[doc(hidden)]
    pub fn restores_input(&mut self, input: &[u8], fuel: u64) -> bool {
        let (run, start) = self.call(input, (fuel, &mut || {}), &mut (), false);
        run.ending == Ending::Returned
            && self.state.memory.read(start, input.len() as u64) == Some(input)
    }

    /// Gives the address of the input too.
    fn call(
        &mut self,
        input: &[u8],
        (fuel, pause): Allowance,
        observer: &mut impl Observer,
        may_seal: bool,
    ) -> (Run, u64) {
        let (state, (pc, saved)) = (&mut self.state, &self.saved);
        state.registers[..32].copy_from_slice(&saved.registers[..32]);
        state.memory.restore(&saved.memory);
        state.heap.restore(&saved.heap);
        if *pc != self.code.harness {
            return (
                self.run_until(FINISH, (fuel.max(START_UP_FUEL), pause), observer),
                0,
            );
        }
        // A driver that has sealed the input of start-up keeps other blocks off its pages.
        let is_sealed = !saved.memory.sealed.is_empty();
        let margin = if is_sealed { SYSTEM_PAGE } else { 0 };
        state.memory.sealed = 0..0;
        state.heap.skip(margin);
        let Ok(block) = state.allocate(input.len() as u64) else {
            let (ending, instructions) = (Ending::CutShort, 0);
            return (
                Run {
                    ending,
                    instructions,
                },
                0,
            );
        };
        state.heap.skip(2 * margin);
        (state.memory.write(block.start, block.size))
            .expect("a new block is mapped")
            .copy_from_slice(input);
        if is_sealed && may_seal {
            state.memory.sealed = block.range();
        }
        let site = state.caller();
        state.registers[usize::from(Register::LINK.0)] = FINISH;
        state.registers[usize::from(Register::FIRST_ARGUMENT.0)] = block.start;
        state.registers[usize::from(Register::SECOND_ARGUMENT.0)] = block.size;
        observer.start(block, state);
        let mut run = self.run_with_destructors((fuel, pause), observer);
        // The first release's driver frees the input, which the harness may have done too.
        if run.ending == Ending::Returned
            && !is_sealed
            && let Err(Stop::Crash(cause)) = self.state.release(block.start)
        {
            run.ending = Ending::Crashed(Fault {
                pc: site,
                site,
                cause,
            });
        }
        (run, block.start)
    }

    fn run_with_destructors(
        &mut self,
        (fuel, pause): Allowance,
        observer: &mut impl Observer,
    ) -> Run {
        let run = self.run_until(FINISH, (fuel, pause), observer);
        // The exchange exits with 0 once it has written a reply.
        let is_success = self.state.register(Register::FIRST_ARGUMENT) == 0;
        if run.ending == Ending::Exited && is_success && self.code.program.dialogue().is_some() {
            let ending = Ending::Returned;
            return Run { ending, ..run };
        }
        let (Ending::Returned, Some(destructors)) = (&run.ending, self.code.destructors) else {
            return run;
        };
        let mut run = self.go_on(
            (destructors, run.instructions),
            FINISH,
            (fuel, pause),
            observer,
        );
        if run.ending == Ending::Exited {
            run.ending = Ending::Returned;
        }
        run
    }

    fn run_until(&mut self, goal: u64, allowance: Allowance, observer: &mut impl Observer) -> Run {
        self.go_on((self.saved.0, 0), goal, allowance, observer)
    }

    fn go_on(
        &mut self,
        (mut pc, mut instructions): (u64, u64),
        goal: u64,
        (fuel, pause): Allowance,
        observer: &mut impl Observer,
    ) -> Run {
        let ending = loop {
            if instructions >= fuel
                || observer.has_seen_enough()
                || self.stop.load(Ordering::Relaxed)
            {
                break Ending::CutShort;
            }
            let until = fuel.min(instructions + SLICE);
            let counter = (&mut instructions, until);
            match execute(
                &self.code,
                &mut self.state,
                (&mut pc, goal),
                counter,
                observer,
            ) {
                _ if pc == goal => break Ending::Returned,
                Ok(()) => pause(),
                Err(Stop::Exit) => break Ending::Exited,
                Err(Stop::CutShort) => break Ending::CutShort,
                Err(Stop::Crash(cause)) => {
                    let is_service = self.code.program.core_service(pc).is_some();
                    let site = if is_service { self.state.caller() } else { pc };
                    break Ending::Crashed(Fault { pc, site, cause });
                }
            }
        };
        Run {
            ending,
            instructions,
        }
    }
}
