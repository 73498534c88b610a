//! What is known of the recursions of a program.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::RegisterSet;

use super::call::Body;
use crate::engine::{Engine, Frame, Leaf, Stop};
use crate::fixpoint::Calls;

#[derive(Default)]
pub struct Recursion<'a> {
    /// Each head, with the others in the group that its outermost call defines.
    pub heads: BTreeMap<u64, BTreeSet<u64>>,
    /// The bodies of contracts that enclose the current block.
    pub open: Vec<Body<'a>>,
    /// The heads have changed, so the current exploration is void.
    pub must_restart: bool,
    /// How many calls have used the contract of a body around them.
    pub reentries: u64,
}

impl Recursion<'_> {
    pub fn is_in_body(&self) -> bool {
        !self.open.is_empty()
    }
}

/// Whatever dispatches the calls in a body, and so keeps the state of the recursions.
pub trait Host<'a>: Calls<'a> {
    fn recursion(&mut self) -> &mut Recursion<'a>;

    /// Runs a call that is not taken for a recursive one.
    fn call_plainly(
        &mut self,
        engine: &mut Engine<'a>,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: RegisterSet,
    ) -> Result<Vec<Leaf<'a>>, Stop>;
}
