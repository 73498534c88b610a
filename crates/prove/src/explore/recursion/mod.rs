//! Recursion. One that ends by itself within a few levels is followed in context. In any other, the
//! function that came round becomes a *head*, and the search starts over.
//!
//! The outermost call of a head defines a contract for it, which the calls inside use. Other
//! functions on its cycles are still followed in context, unless they are heads too: heads that call
//! each other form a *group*, whose contracts are defined together.

mod call;
mod contract;
mod depth;
mod exits;
mod infer;
mod member;
mod stack;

use std::collections::{BTreeMap, BTreeSet};

use super::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::path::{Gap, gap};
use call::Body;
pub(super) use call::Reentry;
pub(crate) use contract::Linkage;
pub(super) use contract::hand_over;
pub(super) use stack::{Seam, tidy};

/// A function is followed in context into so many calls of itself.
const MOST_REENTRIES: usize = 2;

#[derive(Default)]
pub(super) struct Recursion<'a> {
    /// Each head, with the others in the group that its outermost call defines.
    heads: BTreeMap<u64, BTreeSet<u64>>,
    /// The bodies of contracts that enclose the current block.
    open: Vec<Body<'a>>,
    /// The heads have changed, so the current search is void.
    pub must_restart: bool,
}

pub(super) fn unbounded() -> Gap {
    gap(
        "this recursion may overflow the stack",
        "a bound on its depth with which all its frames fit in the stack",
    )
}

pub(super) fn unwinds() -> Gap {
    gap(
        "this recursive function may be left other than by returning, as by `longjmp`",
        "that every call of it returns",
    )
}

fn no_contract() -> Gap {
    gap(
        "no contract was found for this recursive function",
        "a description of its memory that every call keeps",
    )
}

impl Recursion<'_> {
    pub fn is_in_body(&self) -> bool {
        !self.open.is_empty()
    }
}

impl<'a> Explorer<'a, '_> {
    /// Runs a call in context or by a contract. Gives the paths that leave it.
    pub(super) fn dispatch(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let (entry, Recursion { heads, open, .. }) = (frame.entry, &mut self.recursion);
        let defining = open.iter().position(|body| body.group.has(entry));
        let inside = &self.frames[open.last().map_or(0, |body| body.outside)..];
        match defining.map(|index| &open[index..]) {
            Some([body]) => {
                let body = body.clone();
                return Ok(self.reenter(&body, leaf, frame, relevant_after));
            }
            // What seemed to be recursions of their own lie on a cycle with this one.
            Some([outer, inner @ ..]) => {
                let group = heads.entry(outer.group.root).or_default();
                group.extend(inner.iter().map(|body| body.group.root));
            }
            _ if heads.contains_key(&entry) => {
                return self.infer_contracts(leaf, frame, relevant_after);
            }
            _ if inside.iter().filter(|f| f.entry == entry).count() <= MOST_REENTRIES => {
                return self.enter(leaf, frame, relevant_after);
            }
            _ => _ = heads.insert(entry, BTreeSet::new()),
        }
        self.recursion.must_restart = true;
        Ok(Vec::new())
    }
}
