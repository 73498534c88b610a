//! One instruction or service on one path.

mod access;
mod instruction;
mod masks;
mod pointers;
mod progress;
mod reply;
mod services;

pub use instruction::{execute, is_at_trap, learn};
pub use progress::{Progress, Relevant};
