//! Specifications: predicates, contracts and lemmas, and the places in a binary where they apply.
//!
//! Every assertion is a predicate, whose arguments are the values that it mentions. To prove an
//! assertion is to fold that predicate, and to assume it is to unfold it. The [`Theory`] is the table
//! of them all. Hints fill it, and it knows nothing of their language. Nothing here is trusted.
//!
//! This crate is for crashproof's own crates. `crashproof-hints` re-exports what others may rely on.

mod array;
#[doc(hidden)]
pub mod clause;
mod digest;
#[doc(hidden)]
pub mod formula;
mod lemma;
#[doc(hidden)]
pub mod operator;
mod plan;
mod predicate;
mod rocq;
#[doc(hidden)]
pub mod shapes;
mod source;
#[doc(hidden)]
pub mod stated;
mod theory;

pub use array::{ITEM, array, array_parts, element_tag, yields};
#[doc(hidden)]
pub use array::{MEMBER, OWNERS};
pub use digest::digest;
pub use lemma::Claim;
pub use plan::{Action, Assertion, Contract, Ghost, Guidance, Hints, Observation, Probe};
#[doc(hidden)]
pub use predicate::without;
pub use predicate::{Case, Definition, HOLE};
pub use rocq::RocqFiles;
pub use source::{Origin, Problem, Span};
pub use theory::Theory;
