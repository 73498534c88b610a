//! Tells of an open check in the terms of the source: what is known there, what is needed, and
//! where the knowledge that would have closed it ended.

mod check;
mod hint;
mod vocabulary;

pub use check::{explain, invariant};
pub use hint::wording;
