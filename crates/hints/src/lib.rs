//! The language of hints: reads a file, places it in one binary, and writes its theory for Rocq.
//!
//! Every assertion becomes a predicate, whose arguments are the C values that it mentions. To prove
//! an assertion is to fold that predicate, and to assume it is to unfold it. Nothing here is trusted.

mod clause;
mod compile;
mod formula;
mod place;
mod plan;
mod rocq;
mod syntax;
mod theory;

use sha2::{Digest, Sha256};

pub use place::{Layout, Shape, place};
pub use plan::{Action, Assertion, Contract, Ghost, Guidance, Hints, Observation, Origin, Probe};
pub use rocq::RocqFiles;
pub use syntax::{Anchor, File, Problem, Span, Spot};
pub use theory::{
    Case, Claim, Definition, HOLE, ITEM, Theory, array, array_parts, element_tag, yields,
};

/// Is the same in every release and on every machine.
pub fn digest(text: &str) -> u64 {
    let hash = Sha256::digest(text);
    u64::from_le_bytes(std::array::from_fn(|index| hash[index]))
}
