//! One function, from its entry until every path has left it.

use crashproof_binary::RegisterSet;

use super::blocks::Fixpoint;
use super::calls::Calls;
use crate::engine::{Engine, Frame, Leaf, Stop};

/// Runs a function's own code.
pub fn follow<'a>(
    engine: &mut Engine<'a>,
    calls: &mut dyn Calls<'a>,
    leaf: Leaf<'a>,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    Fixpoint { engine, calls }.run_function(vec![leaf], frame, relevant_after)
}
