//! The instruction sets, one folder each. No other module knows which one a program has.

mod architecture;
mod riscv;
mod x86;

pub use architecture::Architecture;
pub(crate) use riscv::{RELEASED_CORE, inbox};
pub use riscv::{lower, system_call_name, system_service};

use crate::{Micro, Service};

/// Where the services of a core start, counted from the entry point, and where ordinary code does.
pub(crate) struct Core {
    pub services: [(u64, Service); 8],
    pub size: u64,
}

/// Why the logic has no rule at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It, or the target of its jump, lies outside the code.
    NoCode,
    /// The instruction is there to end the program.
    Trap,
    /// Its operands are such that it may fault, as a division by zero does.
    Fault,
    Unknown,
}

/// The executable bytes of a program.
pub(crate) trait Executable {
    fn code_byte(&self, address: u64) -> Option<u8>;
    fn word(&self, pc: u64) -> Option<u32>;
}

/// Reads the instructions of one program.
#[derive(Debug)]
pub(crate) enum Reader {
    RiscV,
    X86(x86::Blocks),
}

impl Reader {
    pub fn new(architecture: Architecture) -> Self {
        match architecture {
            Architecture::RiscV64 => Self::RiscV,
            Architecture::X86_64 => Self::X86(x86::Blocks::default()),
        }
    }

    pub fn fetch(&self, program: &impl Executable, pc: u64) -> Option<Micro> {
        match self {
            Self::RiscV => lower(pc, program.word(pc)?),
            Self::X86(blocks) => blocks.fetch(x86::Text(&|at| program.code_byte(at)), pc),
        }
    }

    /// The address after the instruction at `pc`, or after a byte that starts none.
    pub fn following(&self, program: &impl Executable, pc: u64) -> u64 {
        match self {
            Self::RiscV => pc + riscv::ABI.instruction_alignment,
            Self::X86(_) => {
                let decoded = x86::Text(&|at| program.code_byte(at)).decode(pc);
                decoded.map_or(pc + 1, |it| it.next())
            }
        }
    }

    pub fn obstacle(&self, program: &impl Executable, pc: u64) -> Obstacle {
        match self {
            Self::RiscV => program.word(pc).map_or(Obstacle::NoCode, riscv::obstacle),
            Self::X86(_) => x86::obstacle(x86::Text(&|at| program.code_byte(at)), pc),
        }
    }
}
