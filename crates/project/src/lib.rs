//! A maintainer's project: its `crashproof.toml`, the sources that it names, and two ways to write one.

#[doc(hidden)]
pub mod cargo;
mod discover;
mod edit;
#[doc(hidden)]
pub mod fuzz_target;
mod manifest;
mod origin;
mod registry;
mod script;
mod symbols;
mod tools;

pub use discover::discover;
#[doc(hidden)]
pub use discover::{Discovery, survey};
#[doc(hidden)]
pub use edit::Additions;
pub use manifest::{FILE_NAME, Manifest, Target};
#[doc(hidden)]
pub use script::MARK as BUILD_MARK;
pub use script::{Script, stand_in};
