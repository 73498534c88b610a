//! Calls by contract. The contract of a recursive function is inferred, and so is that of a costly one
//! which many calls share. That of a modular one is written in the hints. All pass the stack and the
//! saved registers in the same way.

mod alarms;
mod body;
mod contract;
mod exits;
mod invoke;
mod lending;
mod linkage;
pub mod modular;
pub mod recursion;
mod results;
pub mod shared;
mod stack;

pub use exits::by_verdict;
pub use stack::StackSplit;
