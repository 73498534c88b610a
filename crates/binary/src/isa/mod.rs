//! The instruction sets, one folder each. No other module knows which one a program has.

mod architecture;
mod riscv;

pub use architecture::Architecture;
pub(crate) use riscv::{ABI, MACHINE, NAME, RELEASED_CORE, dwarf_register, inbox, is_trap};
pub use riscv::{lower, system_call_name};
