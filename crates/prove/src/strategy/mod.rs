//! Which attempts are made, at which units of a program.

mod attempt;
mod precedent;
mod refine;
mod refinement;
mod units;

pub use precedent::Precedent;
pub use refine::STACK_SIZE;
pub use units::prove_all;
