//! Recursion. One that ends by itself within a few levels is inlined. In any other, the
//! function that came round becomes a *head*, and the exploration starts over.
//!
//! The outermost call of a head defines a contract for it, which the calls inside use. Other
//! functions on its cycles are still inlined, unless they are heads too: heads that call
//! each other form a *group*, whose contracts are defined together.

mod call;
mod depth;
mod dispatch;
mod draft;
mod infer;
mod member;
mod state;

pub use dispatch::dispatch;
pub use state::{Host, Recursion};
