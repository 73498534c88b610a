//! Runs an x86-64 program on this machine's processor under ptrace, and reads it where it stops.
//!
//! This crate serves crashproof's own crates, and its items may change in any release.
#![doc(hidden)]

mod host;
mod image;
mod shadow;
mod tracee;
mod unwind;

pub use host::{ARCHITECTURE, FEATURE, FEATURE_HELP, obstacle};
pub use image::{Access, Call, Image};
pub use shadow::first_unaddressable;
pub use tracee::{Register, Stop, Tracee};
pub use unwind::returns;
