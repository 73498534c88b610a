//! libFuzzer on a native build, as one more method of the search.
//!
//! It shares a folder with the other methods: each reads the inputs that the others have kept. An input
//! that crashes it is tried on our binary, and is reported as the native build's own only if that survives.

mod campaign;
mod harness;

pub(crate) use campaign::{Campaign, fuzz};
pub(crate) use harness::Outcome;
pub use harness::{Harness, kind};
