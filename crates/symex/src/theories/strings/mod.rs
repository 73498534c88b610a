//! Strings, with no function known by name.
//!
//! A *terminator* is a note of one byte that is zero, often at an address that varies. A byte that
//! is not zero lies elsewhere, so a cursor that has not passed a terminator is still short of it.
//! A *run* is a note that no byte is zero, from the start of a variable on. It grows as bytes are
//! tested or stored, and gives a string its least length.
//!
//! All of this is off until a program is seen to need it: see `learn.rs`.

mod copy;
mod hooks;
mod learn;
mod terminators;
mod write;

pub use hooks::Strings;
pub use learn::loaded_byte;
pub use terminators::{
    bytes, furthest, is_zero, is_zero_byte, relocate_byte, respell_strings, runs,
    terminators_ahead, variable_at, wide_zero, zeros,
};
