//! RV64IM with the LP64 calling convention. Register xN is [`Register`] number N.

mod lower;

use std::fmt;

use super::{Core, Obstacle};
use crate::abi::{Abi, Calls, Returns};
use crate::micro::Register;
use crate::register_set::RegisterSet;
use crate::service::{PROTECT, Service};
pub use lower::lower;

/// An offset into the core, and the word that only the first release has there.
pub const RELEASED_CORE: (u64, u32) = (4, 0x028c_b5b7);

const EBREAK: u32 = 0x0010_0073;
const UNIMP: u32 = 0xc000_1073;

pub const ABI: Abi = Abi {
    thread: Register(4),
    errno_offset: -164,
    arguments: RegisterSet::consecutive(Register::FIRST_ARGUMENT, 8),
    argument_count: 8,
    result: Register::RESULT,
    results: RegisterSet::consecutive(Register::RESULT, 2),
    saved: RegisterSet::of(&Register::CALLEE_SAVED),
    kept: RegisterSet::of(&Register::CALLEE_SAVED),
    core_link: Register::LINK,
    returns: Returns::Even,
    stack_alignment: 16,
    calls: Calls {
        services: &[
            (63, Service::Read),
            (64, Service::Write),
            (93, Service::Exit),
            (94, Service::Exit),
            (96, Service::SetThread),
        ],
        protect: PROTECT,
        keeps_registers: true,
        name: system_call_name,
    },
    parts: None,
    instruction_alignment: 4,
    instruction_mask: u64::MAX,
    node_mask: 0,
    entry_offset: 0,
    // Number 0 always holds zero, and is no register.
    dwarf_register: |number| (1..32).contains(&number).then_some(Register(number as u8)),
    register_name: |register| Some(register.to_string()),
};

/// As in `theories/Runtime/RiscV/Code.v`.
pub const CORE: Core = Core {
    services: [
        (128, Service::Check),
        (252, Service::Mark),
        (376, Service::Allocate),
        (504, Service::Release),
        (532, Service::Measure),
        (624, Service::Move),
        (604, Service::Copy),
        (768, Service::Fill),
    ],
    size: 856,
};

/// For a word that has no micro-operation.
pub fn obstacle(word: u32) -> Obstacle {
    match word {
        EBREAK | UNIMP => Obstacle::Trap,
        _ => Obstacle::Unknown,
    }
}

/// The address of the inbox, if the exchange begins with this word: `lui s0`.
pub fn inbox(word: u32) -> Option<u64> {
    (word & 0xfff == 0x437).then_some(u64::from(word & !0xfff))
}

/// The service behind a Linux system call number on RISC-V.
pub fn system_service(number: u64) -> Option<Service> {
    ABI.calls.service(number)
}

/// Linux's name for a system call.
pub fn system_call_name(number: u64) -> Option<&'static str> {
    syscalls::riscv64::Sysno::new(usize::try_from(number).ok()?).map(|call| call.name())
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
