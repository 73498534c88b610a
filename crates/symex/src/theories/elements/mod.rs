//! Facts about all elements of an array, with no hint.
//!
//! A *run* is a note that names the contents of some elements. Its *clauses* are `Never` facts about
//! their fields. A store cuts its element out of the run, or adds one behind it, so an array is a row
//! of *parts*. A label has one run again, and each path proves the label's clauses from its parts. All
//! of that takes only rules that the checker has for any note.

mod clause;
mod discover;
mod fold;
mod hooks;
mod parts;
mod read;
mod samples;

pub use clause::Claim;
pub use fold::fold;
pub use hooks::Elements;
pub use parts::{Kind, Part, arrays_in, parts, without_last_zeros};
pub use samples::{Sample, samples};
