//! Heap structures with no hint: lists, trees and arrays of owned pointers.
//!
//! Before paths are compared, each is brought into a normal form. A block that only another block of
//! its structure points to is folded into a predicate. One that the program points to stays as it is,
//! and the part of the structure above it becomes a magic wand. An access unfolds a predicate again.
//!
//! The predicates are learnt on the way. A block that points to one like itself begins a recursive
//! shape, and each block that is folded weakens its shape until it fits.

mod bounds;
mod fields;
mod fold;
mod heap;
mod hinted;
mod hooks;
mod members;
mod normal;
mod owners;
mod pools;
mod queues;
mod reach;
mod roots;
mod segments;

pub use heap::{holder_of, root_in};
pub use hinted::owns_blocks;
pub use hooks::Structures;
pub use members::learn_members;
pub use normal::{Occasion, normalise};
pub use queues::ends_of_queues;
pub use reach::{reachable, successors, target};
pub use roots::Roots;
pub use segments::{holds_owners, respell_arrays};
