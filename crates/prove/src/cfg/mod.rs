//! The static shape of each function: its blocks, its loops, and the backward slice of the values that matter.
//!
//! All of it only guides inference. Where a path really goes is decided by executing it, so a
//! missing or a spurious edge costs time or precision, never soundness.

mod analysis;
mod cells;
mod code;
mod frame;
mod graph;
mod mixing;
mod order;
mod results;
mod runtime;
mod selections;
mod slice;
mod threading;

pub use analysis::Cfgs;
pub use graph::{Block, Function, Instruction, Position, leads_out, returns};
pub use runtime::{is_in_handlers, is_in_walker};
