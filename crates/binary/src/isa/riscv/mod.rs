//! RV64IM with the LP64 calling convention. Register xN is [`Register`] number N.

mod lower;

use std::fmt;

use crate::abi::Abi;
use crate::micro::Register;
use crate::register_set::RegisterSet;
pub use lower::lower;

pub const NAME: &str = "RISC-V";
pub const MACHINE: u16 = object::elf::EM_RISCV;

/// An offset into the core, and the word that only the first release has there.
pub const RELEASED_CORE: (u64, u32) = (4, 0x028c_b5b7);

const EBREAK: u32 = 0x0010_0073;
const UNIMP: u32 = 0xc000_1073;

pub const ABI: Abi = Abi {
    thread: Register(4),
    arguments: RegisterSet::consecutive(Register::FIRST_ARGUMENT, 8),
    results: RegisterSet::consecutive(Register::RESULT, 2),
    saved: RegisterSet::of(&Register::CALLEE_SAVED),
    instruction_size: 4,
    stack_alignment: 16,
};

/// Whether a word is one that compilers and the runtime use to end the program.
pub fn is_trap(word: u32) -> bool {
    [EBREAK, UNIMP].contains(&word)
}

/// The address of the inbox, if the exchange begins with this word: `lui s0`.
pub fn inbox(word: u32) -> Option<u64> {
    (word & 0xfff == 0x437).then_some(u64::from(word & !0xfff))
}

/// Linux's name for a system call.
pub fn system_call_name(number: u64) -> Option<&'static str> {
    syscalls::riscv64::Sysno::new(usize::try_from(number).ok()?).map(|call| call.name())
}

/// The register that DWARF means by a number. Number 0 always holds zero, and is no register.
pub fn dwarf_register(number: u16) -> Option<Register> {
    (1..32).contains(&number).then_some(Register(number as u8))
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            1 => f.write_str("ra"),
            2 => f.write_str("sp"),
            4 => f.write_str("tp"),
            n @ 5..=7 => write!(f, "t{}", n - 5),
            n @ 8..=9 => write!(f, "s{}", n - 8),
            n @ 10..=17 => write!(f, "a{}", n - 10),
            n @ 18..=27 => write!(f, "s{}", n - 16),
            n @ 28..=31 => write!(f, "t{}", n - 25),
            32 => f.write_str("scratch"),
            n => write!(f, "x{n}"),
        }
    }
}
