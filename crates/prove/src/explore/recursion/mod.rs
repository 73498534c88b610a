//! Recursion. One that ends by itself within a few levels is followed in context. For any other,
//! one function through which all its cycles pass becomes a *head*, and the search starts over.
//!
//! The outermost call of a head defines a contract for it, which the calls inside use.

mod contract;
mod depth;
mod exits;
mod infer;
mod stack;

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::path::Gap;
use contract::Contract;
pub(super) use contract::Reentry;

/// A function is followed in context into so many calls of itself.
const MOST_REENTRIES: usize = 2;

#[derive(Default)]
pub(super) struct Recursion<'a> {
    heads: BTreeSet<u64>,
    /// Former heads, which some cycle was found to avoid.
    deposed: BTreeSet<u64>,
    /// The contracts whose bodies enclose the current block, each with the number of frames
    /// outside it.
    open: Vec<(Rc<Contract<'a>>, usize)>,
    /// The heads have changed, so the current search is void.
    pub must_restart: bool,
}

fn gap(what: &str, missing: &str) -> Gap {
    Gap {
        what: what.into(),
        missing: missing.into(),
    }
}

fn unbounded() -> Gap {
    gap(
        "this recursion may overflow the stack",
        "a bound on its depth with which all its frames fit in the stack",
    )
}

fn entangled() -> Gap {
    gap(
        "this recursion is not understood",
        "one function through which all its cycles pass",
    )
}

fn unwinds() -> Gap {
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

impl<'a> Explorer<'a, '_> {
    /// Runs a call in context or by a contract. Gives the paths that leave it.
    pub(super) fn dispatch(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let Frame { entry, site } = frame;
        let recursion = &mut self.recursion;
        let innermost = recursion.open.last().cloned();
        if let Some((contract, _)) = innermost.as_ref().filter(|(c, _)| c.function == entry) {
            return Ok(self.reenter(contract, leaf, site, relevant_after));
        }
        let inside = &self.frames[innermost.map_or(0, |(_, outside)| outside)..];
        if recursion.open.iter().any(|(c, _)| c.function == entry) {
            // The inner head lies on a cycle through this one, and on one that avoids it.
            recursion.heads.remove(&entry);
            recursion.deposed.insert(entry);
            recursion.must_restart = true;
        } else if recursion.heads.contains(&entry) {
            return self.infer_contract(leaf, frame, relevant_after);
        } else if inside.iter().filter(|f| f.entry == entry).count() <= MOST_REENTRIES {
            return self.follow(leaf, frame, relevant_after);
        } else if !recursion.deposed.contains(&entry) {
            recursion.heads.insert(entry);
            recursion.must_restart = true;
        }
        self.give_up_at(leaf, site, entangled());
        Ok(Vec::new())
    }
}
