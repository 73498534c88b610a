//! The state of one exploration: the proof under construction, the stack of calls, and what has
//! been noticed on the way.

mod exceptions;
mod fork;
mod reentry;
mod solutions;
mod state;
mod tree;

pub use reentry::{Interface, Reentry};
pub use solutions::Solution;
pub use state::{Engine, Frame, Limits, Stop};
pub use tree::{Checkpoint, Header, Leaf, Tree};
