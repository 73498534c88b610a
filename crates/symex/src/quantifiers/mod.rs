//! Proofs that need more than arithmetic: from facts about all elements, and about functions.
//!
//! The goal's opposite is assumed on a path aside. A search then takes a solution of the arithmetic
//! facts, finds an instance of a known rule that the solution breaks, and splits cases on it, until
//! no solution is left. What was proved aside becomes a fact of the path itself.

pub mod elements;
mod instance;
mod lemmas;
mod obligations;
mod operators;
mod propagate;
mod refute;
pub(crate) mod runs;
mod tables;

pub use lemmas::{absurd, arbitrary, aside, call, element, equate, lemma};
pub use obligations::{
    Unmet, demand, discharge, establish, establish_needs, insist, is_impossible_but_for_alarms,
    reconsider, stuck,
};
pub use propagate::{consult, interpret, propagate};
pub use refute::Branch;
pub use tables::bound_entry;
