//! Follows every path through one function, and builds the certificate on the way.
//!
//! Paths wait at blocks and go on in weak topological order, so all that meet at a block have
//! arrived before they are joined. What a call does is left to [`Calls`].

mod blocks;
mod calls;
mod converge;
mod formats;
mod function;
mod heads;
mod hints;
mod loops;
mod machine;
mod merge;
mod results;
mod round;
mod shapes;
mod unroll;
mod waiting;

pub use calls::Calls;
pub use function::follow;
pub use hints::{act_all, assume, prove_hint};
pub use merge::merge;
pub use shapes::normalise;
