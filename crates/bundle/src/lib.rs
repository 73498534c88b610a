//! What crashproof stores: a bundle with its report, and the summary of a project.
//!
//! This crate serves crashproof's own crates. The files keep their format, but its items may
//! change in any release.
#![doc(hidden)]

mod error;
mod folder;
pub mod names;
pub mod panics;
mod places;
pub mod reached;
pub mod report;
mod save;
pub mod summary;

pub use error::Error;
pub use folder::{list, read, report, required, sources};
pub use places::{Places, plain};
pub use save::{Files, ensure_free, save};

/// The version of every JSON document that the command writes, and of the bundle's layout.
pub const VERSION: u32 = 1;

/// A document as the command prints it and a bundle holds it.
pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports are plain data")
}
