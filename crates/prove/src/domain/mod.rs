//! The abstract domain. An invariant is one assertion that several paths all satisfy.
//!
//! Locations that agree keep their terms. The others become a point of a lattice, which gives
//! their equalities and strides. Linear programming then bounds a few templates on each path.

mod affine;
mod alignment;
mod areas;
mod bounds;
mod clauses;
mod cursors;
mod distinctions;
mod elements;
mod fields;
mod invariant;
mod join;
mod lattice;
mod likeness;
mod ranges;
mod renaming;
mod rows;
mod runs;
mod store;
mod strings;
mod templates;
mod widen;

pub use affine::edit;
pub use alignment::align;
pub use cursors::{remainders, spent_cursors};
pub use elements::await_tags;
pub use invariant::{Arrival, Invariant};
pub use renaming::{Renaming, Snapshot};
pub use store::{Store, cell_size, find_cell};
pub use templates::direction;
pub use widen::Widening;
