//! The work behind each command: build, race the prover against the search, ask the kernel, save.
//!
//! Each command is a function from options to an answer. It tells of its progress by [`Event`]s,
//! and never prints.
//!
//! This crate serves crashproof's own crates, and its items may change in any release.
#![doc(hidden)]

pub mod audit;
pub mod check;
mod compile;
pub mod doctor;
mod error;
mod event;
pub mod explain;
pub mod fuzz;
mod hints;
mod inputs;
mod kernel;
mod native;
mod options;
pub mod project;
pub mod prove;
pub mod repository;
pub mod run;
pub mod setup;
mod specification;
mod stored;
pub mod targets;
pub mod worker;

pub use crashproof_prove::Heuristic;
pub use error::Error;
pub use event::{Event, Events, Notice, Step};
pub use options::{Auditing, Effort, Seeds, Target};
pub use stored::{Texts, stored_sources};
