//! The logic that certificates speak.

mod fact;
mod int;
mod term;

pub use fact::{Fact, FactId, Refutation};
pub use int::Int;
pub use term::{Term, Var};
