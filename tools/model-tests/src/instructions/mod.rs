//! Single instructions, each from the same state in the model and on a processor.

mod effect;
pub mod riscv;
mod values;
pub mod x86;

pub use effect::{Comparison, Count};
