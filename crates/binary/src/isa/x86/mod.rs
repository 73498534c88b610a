//! x86-64 with the System V calling convention. An instruction becomes a tree of micro-operations,
//! whose nodes have addresses of their own above 2^32; `theories/Machine/X86/` explains how.
//!
//! The result must equal that of the theories node for node, because a certificate holds a step
//! for each node.

mod arithmetic;
mod block;
mod decode;
mod effects;
mod flags;
mod instruction;
mod lower;
mod opaque;
mod views;

use std::collections::HashMap;
use std::sync::RwLock;

use block::{Phase, STRIDE};
use instruction::{General, Instruction, R11, RAX, RDX, Vector};
pub use lower::Text;

use super::{Core, Obstacle};
use crate::abi::{Abi, Calls, Parts, Returns};
use crate::micro::{Micro, Register};
use crate::register_set::RegisterSet;
use crate::service::Service;

const NAMES: [&str; 16] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13",
    "r14", "r15",
];

const fn with_parts(whole: RegisterSet) -> RegisterSet {
    (whole.with(whole.shifted(views::TO_WORD))).with(whole.shifted(views::TO_BYTE))
}

const fn vectors(count: u8) -> RegisterSet {
    RegisterSet::consecutive(Vector(0).halves()[0], 2 * count)
}

const PRESERVED: RegisterSet = {
    let [a, b, c, d, e, f] = lower::SAVED;
    RegisterSet::of(&[
        a.whole(),
        b.whole(),
        c.whole(),
        d.whole(),
        e.whole(),
        f.whole(),
    ])
};
const AMBIENT: RegisterSet = RegisterSet::of(&[Register::STACK, views::THREAD]);

pub const ABI: Abi = Abi {
    thread: views::THREAD,
    errno_offset: 52,
    // A variadic function is told in al how many vectors it gets.
    arguments: with_parts(RegisterSet::consecutive(Register::FIRST_ARGUMENT, 6))
        .with(vectors(8))
        .with(RegisterSet::one(RAX.low_byte())),
    argument_count: 6,
    result: RAX.whole(),
    results: with_parts(RegisterSet::of(&[RAX.whole(), RDX.whole()])).with(vectors(2)),
    saved: PRESERVED.with(AMBIENT),
    kept: with_parts(PRESERVED).with(AMBIENT),
    core_link: R11.whole(),
    returns: Returns::Below(STRIDE),
    stack_alignment: 16,
    calls: Calls {
        services: &[
            (0, Service::Read),
            (1, Service::Write),
            (60, Service::Exit),
            (231, Service::Exit),
            (218, Service::SetThread),
        ],
        protect: 10,
        keeps_registers: false,
        name: |number| Some(syscalls::x86_64::Sysno::new(number.try_into().ok()?)?.name()),
    },
    parts: Some(Parts {
        word: views::TO_WORD,
        byte: views::TO_BYTE,
    }),
    instruction_alignment: 1,
    instruction_mask: STRIDE - 1,
    node_mask: 63 * STRIDE,
    entry_offset: Phase::Called.place(0),
    dwarf_register: |number| {
        let number =
            [0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15].get(usize::from(number))?;
        Some(General(*number).whole())
    },
    register_name: |register| {
        let number = (0..16).position(|it| General(it).whole() == register)?;
        Some(NAMES[number].to_owned())
    },
};

/// As in `theories/Runtime/X86/Code.v`.
pub const CORE: Core = Core {
    services: [
        (8, Service::Check),
        (16, Service::Mark),
        (24, Service::Allocate),
        (32, Service::Release),
        (40, Service::Measure),
        (48, Service::Move),
        (56, Service::Copy),
        (64, Service::Fill),
    ],
    size: 4096,
};

/// The blocks that have been lowered, by their first addresses.
#[derive(Debug, Default)]
pub struct Blocks(RwLock<HashMap<u64, Vec<Option<Micro>>>>);

impl Blocks {
    pub fn fetch(&self, text: Text, address: u64) -> Option<Micro> {
        let (start, index) = block::node(address);
        if let Some(nodes) = self.0.read().ok()?.get(&start) {
            return nodes.get(index)?.clone();
        }
        let nodes = text.nodes(start);
        let found = nodes.get(index).cloned().flatten();
        self.0.write().ok()?.insert(start, nodes);
        found
    }
}

/// Why an address has no micro-operation.
pub fn obstacle(text: Text, address: u64) -> Obstacle {
    use Instruction::{
        CallIndirect, Divide, JmpIndirect, MoveVector, OpaqueVector, Ret, XorVector,
    };
    let pc = address % STRIDE;
    let Some(decoded) = text.decode(pc) else {
        return text.0(pc).map_or(Obstacle::NoCode, |_| Obstacle::Unknown);
    };
    match decoded.known() {
        _ if decoded.is_trap() => Obstacle::Trap,
        Some(Divide(..) | MoveVector(..) | XorVector(..) | OpaqueVector(..)) => Obstacle::Fault,
        Some(Ret | JmpIndirect(_) | CallIndirect(_)) => Obstacle::NoCode,
        _ => Obstacle::Unknown,
    }
}
