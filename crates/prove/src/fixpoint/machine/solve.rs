//! The work list of a machine, and the last pass that is its proof.

use std::collections::BTreeMap;

use crashproof_symex::state::{Alarm, Trace};

use super::body::{self, Body};
use super::labels::{LabelId, Labels};
use super::layout::Layout;
use crate::engine::{Checkpoint, Leaf, Stop};
use crate::fixpoint::blocks::Fixpoint;
use crate::fixpoint::merge;
use crate::fixpoint::round::Loop;
use crate::fixpoint::waiting::Waiting;

/// Of one label.
const MOST_ROUNDS: usize = 60;

struct Machine<'a, 'r, 'f> {
    fixpoint: &'f mut Fixpoint<'a, 'r>,
    layout: Layout<'f>,
    at: Checkpoint,
    labels: Labels<'a>,
    entries: Vec<Leaf<'a>>,
}

/// Gives the paths that leave the loop.
pub fn solve<'a>(
    fixpoint: &mut Fixpoint<'a, '_>,
    this: &Loop,
    mut entries: Vec<Leaf<'a>>,
) -> Result<Waiting<'a>, Stop> {
    let (engine, head) = (&mut *fixpoint.engine, this.head().start);
    engine.candidates.note_head(head);
    engine.statistics.loops.entry(head).or_default().solves += 1;
    let node = if entries.len() == 1 {
        let checkpoint = engine.tree.checkpoint(entries.remove(0));
        entries.push(engine.tree.resume(checkpoint));
        checkpoint.node
    } else {
        engine.tree.common_ancestor(&entries)
    };
    let outer = engine.machine_depth.replace(engine.loop_depth);
    let machine = Machine {
        layout: Layout::new(this.function, this.blocks.clone()),
        at: engine.tree.checkpoint_at(node),
        labels: Labels::new(engine.tree.scope(node).clone(), engine.config.joins),
        entries,
        fixpoint,
    };
    let exits = machine.solve();
    fixpoint.engine.machine_depth = outer;
    exits
}

impl<'a> Machine<'a, '_, '_> {
    fn solve(mut self) -> Result<Waiting<'a>, Stop> {
        while self.converge()? {
            if let Some(exits) = self.prove()? {
                return Ok(exits);
            }
        }
        self.fixpoint.engine.tree.undo(self.at);
        for leaf in self.entries {
            self.fixpoint.engine.give_up(leaf, Alarm::no_invariant());
        }
        Ok(Waiting::default())
    }

    fn deliver_entries(&mut self) {
        let head = self.layout.blocks.start;
        let place = (head, self.layout.function.block(head).relevant);
        for leaf in &mut self.entries {
            self.labels.deliver(None, place, &mut leaf.path);
        }
    }

    /// Runs the labels that are due until none is, and gives whether that has come about.
    fn converge(&mut self) -> Result<bool, Stop> {
        let mut last = None;
        self.deliver_entries();
        while let Some(id) = self.labels.next_due(last) {
            last = Some(id);
            if self.labels.get(id).rounds > MOST_ROUNDS {
                return Ok(false);
            }
            self.try_label(id)?;
        }
        Ok(true)
    }

    /// Runs a label for what it teaches.
    fn try_label(&mut self, id: LabelId) -> Result<(), Stop> {
        let revision = self.labels.scope.packing.borrow().revision();
        let (engine, label) = (&mut *self.fixpoint.engine, self.labels.get(id));
        engine.tree.undo(self.at);
        engine.statistics.note_join(label.invariant());
        let start = label.invariant().enter(&self.labels.scope, &[]);
        let leaf = engine.tree.leaf(Some(self.at.node), start);
        let Body { arrived, exits } =
            body::run(self.fixpoint, &self.layout, (label.position(), leaf))?;

        let engine = &mut *self.fixpoint.engine;
        let unfinished = arrived.iter().map(|(_, leaf)| leaf).chain(exits.leaves());
        let unfinished = unfinished.map(|leaf| &leaf.path.trace);
        let traces: Vec<&Trace> = (engine.tree.traces_since(self.at).chain(unfinished)).collect();
        let guards = Vec::from_iter(traces.iter().flat_map(|it| it.guards.iter().cloned()));
        let alarms = Vec::from_iter(traces.iter().flat_map(|it| it.open.iter().cloned()));
        if !alarms.is_empty() {
            tracing::debug!(?id, "open at {:x?}", alarms[0].stack);
            engine.last_alarms = alarms;
        }
        let relevant = |at| self.layout.function.block(at).relevant;
        let paths = arrived
            .iter()
            .map(|(at, it)| (*at, relevant(*at), &it.path));
        let has_learnt = self.labels.scope.packing.borrow().revision() != revision;
        if has_learnt && self.labels.has_mixed_fields() {
            tracing::debug!("the machine starts over, with finer fields");
            self.labels = Labels::new(self.labels.scope.clone(), engine.config.joins);
            self.deliver_entries();
        } else if self.labels.review(id, guards, &Vec::from_iter(paths)) {
            self.deliver_entries();
        } else {
            for (at, mut leaf) in arrived {
                (self.labels).deliver(Some(id), (at, relevant(at)), &mut leaf.path);
            }
        }
        Ok(())
    }

    /// Defines all labels and runs each. Gives the exits, unless some path was refused after all.
    fn prove(&mut self) -> Result<Option<Waiting<'a>>, Stop> {
        let engine = &mut *self.fixpoint.engine;
        let head = self.layout.function.block(self.layout.blocks.start);
        tracing::debug!(labels = self.labels.len(), engine.executed, "machine");
        engine.tree.undo(self.at);
        engine
            .statistics
            .loops
            .entry(head.start)
            .or_default()
            .rounds += 1;
        let ids = self.labels.ids().into_iter();
        let names = BTreeMap::from_iter(ids.map(|id| (id, engine.fresh_name())));
        let group = Vec::from_iter(names.values().copied());
        let mut exits = Waiting::default();
        for (&id, &name) in &names {
            let label = self.labels.get(id);
            let start = label.invariant().enter(&self.labels.scope, &group);
            let sketch = label.invariant().sketch.clone();
            let leaf = (self.fixpoint.engine.tree).define(self.at.node, name, sketch, start);
            let body = body::run(self.fixpoint, &self.layout, (label.position(), leaf))?;
            exits.absorb(body.exits);
            for (at, mut leaf) in body.arrived {
                let place = (at, self.layout.function.block(at).relevant);
                if let Some((to, arrival)) = self.labels.deliver(Some(id), place, &mut leaf.path) {
                    merge::goto(self.fixpoint.engine, leaf, names[&to], Some(arrival));
                }
            }
        }
        let place = (self.layout.blocks.start, head.relevant);
        let deliver = |leaf: &mut Leaf<'a>| self.labels.deliver(None, place, &mut leaf.path);
        let arrivals = Vec::from_iter(self.entries.iter_mut().filter_map(deliver));
        if !self.labels.is_stable() {
            return Ok(None);
        }
        for (leaf, (to, arrival)) in self.entries.drain(..).zip(arrivals) {
            merge::goto(self.fixpoint.engine, leaf, names[&to], Some(arrival));
        }
        Ok(Some(exits))
    }
}
