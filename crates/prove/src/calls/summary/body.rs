//! Runs the body of an inferred contract, and puts the paths that leave it into the shape of an exit.

use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_logic::Term;
use crashproof_symex::state::Path;
use crashproof_symex::theories::shapes::{Occasion, Roots, root_in};

use super::alarms::{no_contract, unwinds};
use super::results::pack;
use super::stack::StackSplit;
use crate::engine::{Engine, Frame, Leaf, Stop};
use crate::fixpoint::{self, Calls};

/// A recursion that builds a structure would return more resources in every round, unless a shape
/// folds them.
const MOST_RECURSIVE_RESULTS: usize = 6;
const MOST_RESULTS: usize = 64;

pub struct Activation<'s> {
    pub frame: Frame,
    pub split: &'s StackSplit,
    /// The return address.
    pub back: Term,
    pub outputs: RegisterSet,
    pub is_recursive: bool,
}

/// Marks all that the start of a body holds as its callers'.
pub fn borrow_all(start: &mut Path) {
    start.borrowed = Rc::new(start.state.memory.iter().map(|it| it.0).collect());
}

impl Activation<'_> {
    pub fn run<'a>(
        &self,
        engine: &mut Engine<'a>,
        calls: &mut dyn Calls<'a>,
        mut leaf: Leaf<'a>,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        let (site, since) = (self.frame.site, leaf.path.state.next_var);
        let lent = Vec::from_iter(
            leaf.path
                .borrowed
                .iter()
                .filter_map(|it| root_in(&leaf.path, *it)),
        );
        if self.split.open(&mut leaf.path).is_err() {
            engine.give_up_at(leaf, site, no_contract());
            return Ok(Vec::new());
        }
        let leaving = fixpoint::follow(engine, calls, leaf, self.frame, self.outputs)?;
        let (occasion, most) = match self.is_recursive {
            true => (Occasion::Return(since), MOST_RECURSIVE_RESULTS),
            false => (Occasion::Join, MOST_RESULTS),
        };
        let (thrown, returned): (Vec<_>, Vec<_>) = leaving
            .into_iter()
            .partition(|it| engine.exceptions.is_unwinding(&it.path));
        let roots = Roots {
            registers: self.outputs,
            others: &lent,
        };
        let mut shaped = Vec::new();
        for mut leaf in fixpoint::normalise(engine, returned, roots, occasion)
            .into_iter()
            .chain(thrown)
        {
            let (path, held) = (&mut leaf.path, (self.outputs, &lent[..]));
            let throws = engine.exceptions.is_unwinding(path);
            let link = path.register(path.abi().core_link).filter(|_| throws);
            if *link.unwrap_or(&path.state.pc) != self.back {
                engine.give_up_at(leaf, site, unwinds());
            } else if self
                .split
                .close(path)
                .and_then(|()| pack(path, held, (!throws).then_some(most)))
                .is_err()
            {
                engine.give_up_at(leaf, site, no_contract());
            } else {
                shaped.push(leaf);
            }
        }
        Ok(shaped)
    }
}
