//! Runs a harness on one input after another, and lets an observer watch.
//!
//! The program runs once up to its harness, and every run starts from there. The services of the
//! runtime's core are done natively, with the same outcome. Nothing here is trusted: a crash is
//! reported only after QEMU has shown it too.

mod code;
mod decode;
mod execute;
mod heap;
mod machine;
mod memory;
mod operation;
mod services;
mod sparse;

use crashproof_binary::{Register, Service};

pub use code::Code;
pub use decode::Instruction;
pub use heap::{Block, Heap};
pub use machine::{Machine, Run};
pub use memory::{Memory, STACK};
pub use operation::Op;
#[doc(hidden)]
pub use {
    code::{HARNESS, MAY_FAIL},
    memory::STACK_GUARD,
};

/// The names of the machine that is emulated, for our other crates.
#[doc(hidden)]
pub mod target {
    use crashproof_binary::Architecture;

    pub const ARCHITECTURE: Architecture = Architecture::RiscV64;
    /// The executable of QEMU's user mode.
    pub const QEMU: &str = "qemu-riscv64";
    /// Where the program counter is among the registers that QEMU gives a debugger. The others
    /// are at their numbers.
    pub const PROGRAM_COUNTER: usize = 32;
}

/// Inputs are shorter than this.
pub const INPUT_LIMIT: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The harness has returned.
    Returned,
    /// The program has ended in a way that is no crash.
    Exited,
    /// The run took more instructions or memory than it was given, or was told to stop.
    CutShort,
    Crashed(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The instruction, or the entry of the service.
    pub pc: u64,
    /// The same, but for a service the call of it.
    pub site: u64,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The processor refuses an access or a jump.
    Unmapped(Access),
    /// The sanitizer refuses an access; the address is that of its first bad byte.
    Unaddressable(Access),
    /// `free` or `realloc` of this address.
    BadBlock(u64),
    /// An allocation of this size.
    BadRequest(u64),
    Overlap,
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub address: u64,
    pub size: u64,
    /// Unknown for a mere check.
    pub writes: Option<bool>,
}

impl Fault {
    pub fn is_stack_overflow(&self) -> bool {
        matches!(self.cause, Cause::Unmapped(access) | Cause::Unaddressable(access)
            if memory::GUARD.contains(&access.address))
    }

    /// The same for two faults that are one bug, as far as can be told. A stack may run out
    /// anywhere.
    pub fn identity(&self) -> Option<u64> {
        (!self.is_stack_overflow()).then_some(self.site)
    }
}

/// All that a run changes.
#[derive(Clone)]
pub struct State {
    /// Long enough for any `u8` to index it.
    pub registers: [u64; 256],
    pub memory: Memory,
    pub heap: Heap,
}

impl State {
    #[inline(always)]
    pub fn register(&self, register: Register) -> u64 {
        self.registers[usize::from(register.0)]
    }

    /// The first three arguments of a call.
    #[inline(always)]
    pub fn arguments(&self) -> [u64; 3] {
        [0, 1, 2].map(|index| self.register(Register(Register::FIRST_ARGUMENT.0 + index)))
    }

    /// The call that the present function returns to.
    #[inline(always)]
    pub fn caller(&self) -> u64 {
        self.register(Register::LINK).wrapping_sub(4)
    }

    /// The two operands of an instruction that computes. The second is a register plus a
    /// constant, of which one is zero.
    #[inline(always)]
    pub fn operands(&self, instruction: &Instruction) -> (u64, u64) {
        let second = self.register(instruction.second);
        let first = self.register(instruction.first);
        (first, second.wrapping_add(instruction.constant))
    }

    /// Where an instruction loads from, stores to or jumps to.
    #[inline(always)]
    pub fn address(&self, instruction: &Instruction) -> u64 {
        (self.register(instruction.first)).wrapping_add(instruction.constant)
    }
}

/// Each method is called before the thing happens. One that is left out costs nothing.
#[allow(unused_variables)]
pub trait Observer {
    /// The harness is about to be called with the input in this block.
    fn start(&mut self, input: Block, state: &State) {}
    fn instruction(&mut self, pc: u64, instruction: &Instruction, state: &State) {}
    /// `edge` is below [`Code::edges`], and the other side of the branch has `edge ^ 1`.
    fn branch(&mut self, edge: usize, a: u64, b: u64) {}
    /// A function of the core, or a system call that writes.
    fn service(&mut self, service: Service, state: &State) {}
    /// If so, a call of a check that passes is followed by its service and the instruction after the call,
    /// with none of the instructions between. That is much quicker.
    #[doc(hidden)]
    fn skips_stubs(&self) -> bool {
        false
    }
    /// Is asked now and then. If so, the run is cut short.
    fn has_seen_enough(&self) -> bool {
        false
    }
}

impl Observer for () {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }
}
