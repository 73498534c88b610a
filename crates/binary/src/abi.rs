//! What the logic, inference and hints need to know of a processor and its calling convention.
//! The stack pointer, the link register and the first arguments have fixed numbers: see [`Register`].

use crate::micro::{Register, View};
use crate::register_set::RegisterSet;
use crate::service::Service;

#[derive(Debug)]
pub struct Abi {
    pub thread: Register,
    /// Where musl keeps `errno`, from the thread pointer.
    pub errno_offset: i128,
    /// Every register from which a callee may read an argument.
    pub arguments: RegisterSet,
    /// How many integers are passed in registers.
    pub argument_count: usize,
    pub result: Register,
    pub results: RegisterSet,
    /// A callee gives these back unchanged.
    pub saved: RegisterSet,
    /// The same with their narrow parts, which a service keeps but a contract does not state.
    pub kept: RegisterSet,
    /// Where the core and the unwinder find their return address.
    pub core_link: Register,
    pub returns: Returns,
    pub stack_alignment: i128,
    pub calls: Calls,
    pub(crate) parts: Option<Parts>,
    /// The address of every instruction is a multiple of it.
    pub instruction_alignment: u64,
    /// The bits of a micro-operation's address that name its instruction, and those that count
    /// within that.
    pub(crate) instruction_mask: u64,
    pub(crate) node_mask: u64,
    pub(crate) entry_offset: u64,
    pub(crate) dwarf_register: fn(u16) -> Option<Register>,
    pub(crate) register_name: fn(Register) -> Option<String>,
}

/// The return addresses that the logic takes.
#[derive(Clone, Copy, Debug)]
pub enum Returns {
    Even,
    Below(u64),
}

/// Linux's system calls.
#[derive(Debug)]
pub struct Calls {
    pub(crate) services: &'static [(u64, Service)],
    /// The number of `mprotect`, which [`Service`] does not list.
    pub protect: u64,
    /// Whether all registers survive one, or only those that a service keeps.
    pub keeps_registers: bool,
    pub name: fn(u64) -> Option<&'static str>,
}

/// How far above a register's number those of its low word and its low byte lie.
#[derive(Debug)]
pub(crate) struct Parts {
    pub word: u8,
    pub byte: u8,
}

impl Calls {
    pub fn service(&self, number: u64) -> Option<Service> {
        let found = self.services.iter().find(|(own, _)| *own == number);
        found.map(|&(_, service)| service)
    }
}

impl Abi {
    /// The stack and thread pointers, which a callee may use without being passed them.
    pub fn ambient(&self) -> RegisterSet {
        RegisterSet::of(&[Register::STACK, self.thread])
    }

    /// The registers that a function must give back, and whose values mean nothing to it.
    pub fn preserved(&self) -> RegisterSet {
        self.saved - self.ambient()
    }

    pub fn first_arguments(&self, count: usize) -> RegisterSet {
        let count = count.min(self.argument_count);
        RegisterSet::consecutive(Register::FIRST_ARGUMENT, count as u8)
    }

    /// The whole registers in which integers are passed.
    pub fn integer_arguments(&self) -> RegisterSet {
        self.first_arguments(self.argument_count)
    }

    pub fn passed_to(&self, service: Service) -> RegisterSet {
        self.first_arguments(match service {
            Service::SetThread => 0,
            Service::Allocate | Service::Release | Service::Measure | Service::Exit => 1,
            Service::Check => 2,
            _ => 3,
        })
    }

    /// The part of a whole register that holds a number of this view. One of 32 bits has its sign
    /// extended there.
    pub fn part(&self, whole: Register, view: View) -> Register {
        match &self.parts {
            Some(parts) if view == View::unsigned(8) => Register(whole.0 + parts.byte),
            Some(parts) if view.bits <= 32 => Register(whole.0 + parts.word),
            _ => whole,
        }
    }

    /// The whole register of which this one is a part.
    pub fn whole(&self, part: Register) -> Register {
        match &self.parts {
            Some(parts) if part.0 < parts.byte + parts.word => Register(part.0 % parts.word),
            _ => part,
        }
    }

    /// The part of the result that is among these registers: an `int` lies in its low word.
    pub fn result_among(&self, wanted: RegisterSet) -> Option<Register> {
        let parts = [View::signed(32), View::unsigned(8), View::unsigned(64)];
        (parts.into_iter().map(|view| self.part(self.result, view))).find(|it| wanted.contains(*it))
    }

    /// The address of the instruction to which a micro-operation belongs.
    pub fn instruction(&self, address: u64) -> u64 {
        address & self.instruction_mask
    }

    /// Whether a micro-operation is the first of its instruction.
    pub fn starts_instruction(&self, address: u64) -> bool {
        address & self.node_mask == 0
    }

    /// Where the logic goes to call the function that starts at an address.
    pub fn entry(&self, start: u64) -> u64 {
        start + self.entry_offset
    }

    /// The whole register that the assembler knows by this name.
    pub fn register_named(&self, name: &str) -> Option<Register> {
        let mut all = Register::all().filter(|it| *it != Register::SCRATCH);
        all.find(|it| (self.register_name)(*it).is_some_and(|own| own == name))
    }
}
