//! A process with all that it has started: how much memory they hold, and how they end together.

mod child;
mod confine;
mod debugger;
mod family;
mod interrupt;
mod memory;
mod qemu;
mod spawn;
mod stage;

#[doc(hidden)]
pub use child::{logged, start, wait};
pub use confine::spawn_confined;
#[doc(hidden)]
pub use confine::spawn_writing_to;
#[doc(hidden)]
pub use debugger::Refusal;
#[doc(hidden)]
pub use family::interrupt_own_descendants;
pub use family::{descendants, kill_descendants, kill_own_descendants};
#[doc(hidden)]
pub use interrupt::run_on_signal;
pub use interrupt::{end_cleanly_on_signals, uninterrupted};
pub use memory::{MemoryWatch, bytes_of, field, resident};
#[doc(hidden)]
pub use qemu::{Ended, Qemu};
pub use spawn::spawn;
#[doc(hidden)]
pub use spawn::spawn_brief;
#[doc(hidden)]
pub use stage::{Stage, crash_signal};
