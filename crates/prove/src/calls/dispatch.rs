//! Chooses how each call is analysed, and runs a whole unit.

use std::collections::BTreeSet;
use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_symex::state::{Alarm, Path};
use crashproof_symex::theories;

use super::summary::shared::{self, Sharer, Sharing};
use super::summary::{StackSplit, by_verdict};
use crate::calls::summary::modular::{Signatures, call_modular, run_modular};
use crate::calls::summary::recursion::{Host, Recursion, dispatch};
use crate::cfg::Block;
use crate::engine::{Engine, Frame, Leaf, Stop, Tree};
use crate::fixpoint::Calls;

pub const HARNESS: &str = "LLVMFuzzerTestOneInput";

pub struct Dispatcher<'a> {
    signatures: &'a Signatures,
    recursion: Recursion<'a>,
    /// Below the call of the harness, if summaries are shared.
    sharing: Option<Sharing<'a>>,
    harness: Option<u64>,
    /// How the body of a modular function divides its stack.
    split: Option<StackSplit>,
    /// The entries of the functions that have been called.
    pub met: BTreeSet<u64>,
    /// If the exploration is to end at the first call of a function: its entry, and then that call.
    pub goal: Option<u64>,
    pub at_goal: Option<Path<'a>>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(signatures: &'a Signatures) -> Self {
        Self {
            signatures,
            recursion: Recursion::default(),
            sharing: None,
            harness: None,
            split: None,
            met: BTreeSet::new(),
            goal: None,
            at_goal: None,
        }
    }

    /// Follows the program from its start, or else the modular function at an entry.
    pub fn explore(&mut self, engine: &mut Engine<'a>, unit: Option<u64>) -> Result<(), Stop> {
        let Some(mut start) = Path::start(engine.context) else {
            return Ok(());
        };
        start.arrays = engine.config.arrays.as_slice().into();
        tracing::debug!(arrays = ?start.arrays);
        start.shapes = Rc::clone(&engine.shapes);
        self.harness = (engine.context.debug.entry_of(HARNESS)).filter(|_| engine.config.sharing);
        loop {
            if let Some(entry) = unit {
                let signature = &self.signatures[&entry];
                self.split = Some(signature.stack_split(&start));
                run_modular(engine, self, &start, (entry, signature))?;
            } else {
                let mut root = engine.tree.leaf(None, start.continued(start.state.clone()));
                theories::begin_global_ghosts(&mut root.path);
                for leaf in self.call(engine, root, None, RegisterSet::NONE)? {
                    engine.give_up(leaf, Alarm::unknown_target());
                }
            }
            if !std::mem::take(&mut self.recursion.must_restart) {
                return Ok(());
            }
            engine.tree = Tree::default();
        }
    }
}

impl<'a> Calls<'a> for Dispatcher<'a> {
    fn call(
        &mut self,
        engine: &mut Engine<'a>,
        mut leaf: Leaf<'a>,
        site: Option<u64>,
        relevant_after: RegisterSet,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        let Some(entry) = leaf.path.state.address() else {
            engine.give_up_at(leaf, site, Alarm::unknown_target());
            return Ok(Vec::new());
        };
        if self.goal == Some(entry) {
            self.at_goal = Some(leaf.path);
            return Err(Stop::AtGoal);
        }
        self.met.insert(entry);
        engine.note_call(&leaf.path, site);
        let (frame, guidance) = (
            Frame { entry, site },
            engine.context.hints.functions.get(&entry),
        );
        if guidance.is_some() && !engine.config.symex.quantifiers {
            return Err(Stop::NeedsHints);
        }
        if let Some(modular) = guidance.zip(self.signatures.get(&entry)) {
            let split = self.split.as_ref().filter(|_| !self.recursion.is_in_body());
            match call_modular(engine, leaf, modular, split, frame) {
                Ok(returned) => return Ok(returned),
                Err(unmet) => leaf = *unmet,
            }
        }
        let mut returned = Vec::new();
        for leaf in dispatch(engine, self, leaf, frame, relevant_after)? {
            let Engine { exceptions, .. } = engine;
            // A contract has thrown, and here its return address is known.
            if exceptions.is_unwinding(&leaf.path) && !exceptions.leaves_contract(&leaf.path) {
                returned.extend(self.call(engine, leaf, None, relevant_after)?);
            } else {
                returned.push(leaf);
            }
        }
        Ok(returned)
    }

    fn partition(
        &self,
        engine: &Engine<'a>,
        block: &Block,
        leaves: Vec<Leaf<'a>>,
    ) -> Vec<Vec<Leaf<'a>>> {
        let recursive = self.recursion.open.last().map(|body| (body.outside, true));
        let shared = || Some((*self.sharing.as_ref()?.open.last()?, false));
        by_verdict(engine, recursive.or_else(shared), block, leaves)
    }

    fn is_void(&self) -> bool {
        self.recursion.must_restart
    }
}

impl<'a> Host<'a> for Dispatcher<'a> {
    fn recursion(&mut self) -> &mut Recursion<'a> {
        &mut self.recursion
    }

    fn call_plainly(
        &mut self,
        engine: &mut Engine<'a>,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: RegisterSet,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        if self.harness != Some(frame.entry) || self.sharing.is_some() {
            return shared::call_plainly(engine, self, leaf, frame, relevant_after);
        }
        let call = engine.tree.checkpoint(leaf);
        self.sharing = Some(Sharing::new(engine, call));
        let leaf = engine.tree.resume(call);
        let leaving = shared::call_plainly(engine, self, leaf, frame, relevant_after);
        let unfinished = leaving.iter().flatten().map(|leaf| &leaf.path.trace);
        self.sharing
            .take()
            .expect("it was just made")
            .define(engine, unfinished);
        leaving
    }
}

impl<'a> Sharer<'a> for Dispatcher<'a> {
    fn sharing(&mut self) -> Option<&mut Sharing<'a>> {
        self.sharing.as_mut()
    }
}
