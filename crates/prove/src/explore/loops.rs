//! Loops. One that needs no variable is unrolled. Any other gets labels at its head, whose
//! invariants are weakened until every path that comes round satisfies one.
//!
//! Each round starts over from the loop's entry, inner loops included. The last round is the proof.

mod heads;
mod unroll;

use std::collections::BTreeMap;
use std::ops::Range;

use crashproof_logic::Int;

use super::merge::forget_dead;
use super::tree::Checkpoint;
use super::{Explorer, Leaf, Timeout, Waiting};
use crate::flow::{Block, Function, Position};
use crate::join::{Arrival, Snapshot};
use crate::modes::{Class, Mode};
use crate::path::{ASSERTED, Gap, Guard, Trace};
use heads::{Assigned, Heads};

/// And one more for each label.
const MOST_ROUNDS: usize = 40;
/// One tighter bound may be what the next one needs.
const MOST_NARROWINGS: u32 = 2;

struct Loop<'f> {
    function: &'f Function,
    /// The head comes first.
    blocks: Range<Position>,
    modes: Vec<Mode>,
}

impl Loop<'_> {
    fn head(&self) -> &Block {
        self.function.block(self.blocks.start)
    }

    fn tells_apart(&self, leaves: &[Leaf]) -> bool {
        let classes = |leaf: &Leaf| -> Vec<Class> {
            let snapshot = Snapshot::of(&leaf.path, self.head().relevant);
            self.modes
                .iter()
                .map(|mode| mode.class(&snapshot))
                .collect()
        };
        let differ = |pair: &[Leaf]| classes(&pair[0]) != classes(&pair[1]);
        !self.modes.is_empty() && leaves.windows(2).any(differ)
    }
}

/// What became of the paths that went round a loop once.
#[derive(Default)]
struct Round<'a> {
    again: Vec<Leaf<'a>>,
    exits: Waiting<'a>,
    guards: Vec<Guard>,
    /// For each branch that compared constants, how far apart they were.
    distances: BTreeMap<u64, Int>,
    has_open_checks: bool,
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn run_loop(
        &mut self,
        function: &Function,
        blocks: Range<Position>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        // Paths that enter in the middle first run up to the head.
        self.run_range(function, blocks.start.next()..blocks.end, waiting)?;
        let head = function.block(blocks.start);
        let entries = forget_dead(
            head,
            self.prove_invariant(waiting.take(blocks.start), head.start),
        );
        let this = Loop {
            function,
            blocks,
            modes: self.settings.modes.at(head.start).to_vec(),
        };
        let entries = self.classify(&this, entries);
        let peel = self.settings.thorough && self.loop_depth == 0;
        self.loop_depth += 1;
        let result = self.enter_loop(&this, entries, peel, waiting);
        self.loop_depth -= 1;
        result
    }

    fn enter_loop(
        &mut self,
        this: &Loop,
        mut entries: Vec<Leaf<'a>>,
        peel: bool,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        // Each mode would find all the others anew, at every level of nesting, so they share.
        if this.tells_apart(&entries) {
            let checkpoint = self.tree.checkpoint_at(self.tree.common_ancestor(&entries));
            waiting.absorb(self.converge(this, checkpoint, entries, Round::default())?);
            return Ok(());
        }
        let (head, guidance) = (this.head().start, self.flow.guidance_at(this.head().start));
        let guidance = guidance.filter(|guidance| !guidance.invariants.contains_key(&head));
        if entries.len() > guidance.map_or(0, |guidance| guidance.paths_at(head)) {
            entries = self.merge(entries, this.head().relevant);
        }
        for entry in entries {
            let checkpoint = self.tree.checkpoint(entry);
            let first = self.unroll(this, checkpoint)?;
            if first.again.is_empty() || peel {
                waiting.absorb(first.exits);
                self.enter_loop(this, first.again, false, waiting)?;
            } else {
                let entries = vec![self.tree.resume(checkpoint)];
                let checkpoint = self.tree.checkpoint_at(checkpoint.node);
                waiting.absorb(self.converge(this, checkpoint, entries, first)?);
            }
        }
        Ok(())
    }

    fn round(
        &mut self,
        this: &Loop,
        since: Checkpoint,
        leaves: Vec<Leaf<'a>>,
    ) -> Result<Round<'a>, Timeout> {
        let Range { start, end } = this.blocks;
        let mut exits = Waiting::default();
        let is_hinted = leaves
            .iter()
            .any(|leaf| leaf.path.state.resource(ASSERTED).is_some());
        for leaf in if is_hinted {
            self.assume(leaves)
        } else {
            leaves
        } {
            self.run_block(this.function, this.head(), leaf, &mut exits)?;
        }
        self.run_range(this.function, start.next()..end, &mut exits)?;
        let again = self.prove_invariant(exits.take(start), this.head().start);
        let again = forget_dead(this.head(), again);
        let again = self.classify(this, again);
        let unfinished = again
            .iter()
            .chain(exits.leaves())
            .map(|leaf| &leaf.path.trace);
        let traces: Vec<&Trace> = self.tree.traces_since(since).chain(unfinished).collect();
        Ok(Round {
            guards: traces
                .iter()
                .flat_map(|t| t.guards.iter().cloned())
                .collect(),
            distances: traces
                .iter()
                .flat_map(|t| t.distances.iter().cloned())
                .collect(),
            has_open_checks: traces
                .iter()
                .any(|trace| !trace.open.is_empty() || trace.is_doubtful)
                || exits.leaves().any(|leaf| leaf.path.is_at_trap()),
            again,
            exits,
        })
    }

    /// Splits the paths until each of the loop's modes has one class on each.
    fn classify(&mut self, this: &Loop, mut pending: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        if this.modes.is_empty() {
            return pending;
        }
        let mut classified = Vec::new();
        pending.reverse();
        while let Some(leaf) = pending.pop() {
            let snapshot = Snapshot::of(&leaf.path, this.head().relevant);
            match this.modes.iter().find_map(|m| m.open_comparison(&snapshot)) {
                Some(fact) => pending.extend(self.cases(leaf, fact)),
                None => classified.push(leaf),
            }
        }
        classified
    }

    /// Finds labels at the checkpoint for the entries and for all that comes round. The paths of
    /// `round`, which is undone, are only a first guess at that.
    fn converge(
        &mut self,
        this: &Loop,
        checkpoint: Checkpoint,
        entries: Vec<Leaf<'a>>,
        mut round: Round<'a>,
    ) -> Result<Waiting<'a>, Timeout> {
        self.clues.note_head(this.head().start);
        let scope = self.tree.scope(checkpoint.node).clone();
        let mut heads = Heads::new(scope, this.head().relevant, this.modes.clone());
        let mut entries = match heads.assign(entries) {
            Ok(entries) => entries,
            Err(entries) => return Ok(self.no_invariant(checkpoint, entries)),
        };
        let mut narrowings = 0..MOST_NARROWINGS;
        let mut count = 0;
        while count <= MOST_ROUNDS + heads.len()
            && let Ok(mut again) = heads.assign(round.again)
        {
            let arrivals = heads.admit(&mut again);
            if count == 0 || arrivals.iter().any(Option::is_none) {
                let guards: Vec<&Guard> = round.guards.iter().collect();
                heads.widen(&entries, &again, &arrivals, &guards);
            } else if !((narrowings.next())
                .is_some_and(|done| round.has_open_checks || self.settings.thorough && done == 0)
                && heads.narrow(&entries, &again))
            {
                self.close(&heads, again, arrivals);
                let arrivals = heads.admit(&mut entries);
                self.close(&heads, entries, arrivals);
                return Ok(round.exits);
            }
            let bodies = self.define_labels(checkpoint, &mut heads, count);
            round = self.round(this, checkpoint, bodies)?;
            count += 1;
        }
        Ok(self.no_invariant(checkpoint, entries.0.into_iter().map(|e| e.0).collect()))
    }

    /// Undoes the last round, and gives the starts of the next.
    fn define_labels(
        &mut self,
        at: Checkpoint,
        heads: &mut Heads<'a>,
        round: usize,
    ) -> Vec<Leaf<'a>> {
        self.tree.undo(at);
        while heads.names.len() < heads.len() {
            heads.names.push(self.fresh_name());
        }
        let define = |index| {
            let invariant = heads.invariant(index);
            let sketch = invariant.sketch.clone();
            tracing::debug!(depth = self.loop_depth, round, index, "loop {invariant}");
            (self.tree).define(at.node, heads.names[index], sketch, heads.enter(index))
        };
        (0..heads.len()).map(define).collect()
    }

    fn close(&mut self, heads: &Heads<'a>, paths: Assigned<'a>, arrivals: Vec<Option<Arrival>>) {
        for ((leaf, owner), arrival) in paths.0.into_iter().zip(arrivals) {
            self.jump_to(leaf, heads.names[owner], heads.invariant(owner), arrival);
        }
    }

    fn no_invariant(&mut self, checkpoint: Checkpoint, entries: Vec<Leaf<'a>>) -> Waiting<'a> {
        self.tree.undo(checkpoint);
        for leaf in entries {
            self.give_up(leaf, Gap::no_invariant());
        }
        Waiting::default()
    }
}
