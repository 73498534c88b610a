//! The call stack of a run, and what it was when one block was allocated and freed.

use crashproof_binary::{Register, Service, system_call_name, system_service};
use crashproof_emulator::{Block, Instruction, Observer, Op, State};

use super::wreck::MOST_CALLS;

/// The C library's own input and output makes these, and they change nothing that a harness sees.
const HARMLESS_SYSTEM_CALLS: [&str; 3] = ["ioctl", "readv", "writev"];

#[derive(Clone, Copy)]
pub struct Call {
    pub site: u64,
    pub target: u64,
    stack: u64,
}

#[derive(Default)]
pub struct Calls {
    pub open: Vec<Call>,
    /// The start of the input's block.
    pub input: u64,
    pub allocated: Vec<u64>,
    pub freed: Vec<u64>,
    /// The first system call that QEMU may answer otherwise: its number, its place and its callers.
    pub unknown_system_call: Option<(u64, Vec<u64>)>,
    /// The number of the allocation that has failed, and the calls that led to it.
    pub failed: Option<(u64, Vec<u64>)>,
    failing: Option<u64>,
    watched: Option<u64>,
    /// A service returns without an instruction of its own.
    has_served: bool,
}

impl Calls {
    pub fn watching(block: u64) -> Self {
        Self {
            watched: Some(block),
            ..Self::default()
        }
    }

    pub fn failing(failing: Option<u64>) -> Self {
        Self {
            failing,
            ..Self::default()
        }
    }

    /// The innermost first.
    pub fn sites(&self) -> Vec<u64> {
        let innermost = self.open.iter().rev().take(MOST_CALLS);
        innermost.map(|call| call.site).collect()
    }

    fn note_system_call(&mut self, pc: u64, number: u64) {
        let is_harmless =
            system_call_name(number).is_some_and(|it| HARMLESS_SYSTEM_CALLS.contains(&it));
        if system_service(number).is_none() && !is_harmless {
            self.unknown_system_call = Some((number, [vec![pc], self.sites()].concat()));
        }
    }

    /// How many more there are.
    pub fn unlisted(&self) -> usize {
        self.open.len().saturating_sub(MOST_CALLS)
    }
}

impl Observer for Calls {
    fn start(&mut self, input: Block, _: &State) {
        self.input = input.start;
    }

    #[inline(always)]
    fn instruction(&mut self, pc: u64, instruction: &Instruction, state: &State) {
        let stack = state.register(Register::STACK);
        // `longjmp` and exceptions end several calls at once.
        if self.has_served || instruction.is_return() || instruction.is_call() {
            while self.open.pop_if(|call| call.stack <= stack).is_some() {}
        }
        self.has_served = instruction.op == Op::Service;
        if instruction.op == Op::System && self.unknown_system_call.is_none() {
            self.note_system_call(pc, state.register(Register::NUMBER));
        }
        if instruction.is_allocation_gate() && self.failing == Some(state.heap.asked() + 1) {
            self.failed = self.failing.zip(Some(self.sites()));
        }
        if instruction.is_call() {
            let (site, target) = (pc, state.address(instruction));
            self.open.push(Call {
                site,
                target,
                stack,
            });
        }
    }

    fn service(&mut self, service: Service, state: &State) {
        let is_watched = |start: u64| self.watched == Some(start);
        match service {
            Service::Allocate if is_watched(state.heap.next_start()) => {
                self.allocated = self.sites()
            }
            Service::Release if is_watched(state.arguments()[0]) && self.freed.is_empty() => {
                self.freed = self.sites()
            }
            _ => {}
        }
    }
}
