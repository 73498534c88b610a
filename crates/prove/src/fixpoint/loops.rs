//! Loops: how one is entered, and one round of it. A loop that needs no variable is unrolled, and
//! any other gets labels at its head.

use std::ops::Range;

use crashproof_symex::state::{Heuristic, Moment, Trace};
use crashproof_symex::theories::ASSERTED;
use crashproof_symex::theories::shapes::Occasion;
use crashproof_symex::{bits, step};

use super::blocks::Fixpoint;
use super::merge::{self, forget_dead};
use super::round::{Loop, Round};
use super::unroll::unroll;
use super::waiting::Waiting;
use super::{hints, machine, shapes};
use crate::cfg::{Function, Position};
use crate::domain::Store;
use crate::engine::{Checkpoint, Leaf, Stop};

/// Where paths are not joined, a loop is solved for each of so many.
const MOST_ENTRIES: usize = 4;

impl<'a> Fixpoint<'a, '_> {
    pub fn run_loop(
        &mut self,
        function: &Function,
        blocks: Range<Position>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        // Paths that enter in the middle first run up to the head.
        self.run_range(function, blocks.start.next()..blocks.end, waiting)?;
        let head = function.block(blocks.start);
        let entries = waiting.take(blocks.start);
        let entries = hints::prove_invariant(self.engine, entries, head.start, Moment::LoopEntry);
        let mut entries = forget_dead(head, entries);
        for leaf in entries
            .iter_mut()
            .filter(|it| it.path.uses(Heuristic::LateWraps))
        {
            bits::settle_wraps(&mut leaf.path, head.relevant);
        }
        let entries = shapes::normalise(self.engine, entries, head.relevant.into(), Occasion::Join);
        let this = Loop {
            function,
            blocks,
            partitions: self.engine.config.partitions.at(head.start).to_vec(),
        };
        let entries = self.classify(&this, entries);
        self.engine.loop_depth += 1;
        let result = self.enter_loop(&this, entries, waiting);
        self.engine.loop_depth -= 1;
        result
    }

    fn enter_loop(
        &mut self,
        this: &Loop,
        mut entries: Vec<Leaf<'a>>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        if machine::is_machine(self.engine, this) {
            if !entries.is_empty() {
                waiting.absorb(machine::solve(self, this, entries)?);
            }
            return Ok(());
        }
        // Each partition would find all the others anew, at every level of nesting, so they share.
        if this.tells_apart(&entries) {
            let entries = self.follow_concrete(this, entries, waiting)?;
            if entries.is_empty() {
                return Ok(());
            }
            let checkpoint = self
                .engine
                .tree
                .checkpoint_at(self.engine.tree.common_ancestor(&entries));
            waiting.absorb(self.start_cold(this, checkpoint, entries, Round::default())?);
            return Ok(());
        }
        let (head, guidance) = (
            this.head().start,
            self.engine.cfgs.guidance_at(this.head().start),
        );
        let guidance = guidance.filter(|guidance| !guidance.invariants.contains_key(&head));
        let apart = match merge::is_path_sensitive(self.engine, this.head()) {
            true => MOST_ENTRIES,
            false => guidance.map_or(0, |guidance| guidance.paths_at(head)),
        };
        if entries.len() > apart {
            entries = merge::merge(self.engine, entries, this.head().relevant);
        }
        for entry in entries {
            let checkpoint = self.engine.tree.checkpoint(entry);
            if let Some(exits) = self.start_warm(this, checkpoint)? {
                waiting.absorb(exits);
                continue;
            }
            let first = unroll(self, this, checkpoint)?;
            if first.again.is_empty() {
                waiting.absorb(first.exits);
            } else if self.engine.config.peeling && self.engine.loop_depth == 1 {
                waiting.absorb(first.exits);
                for second in merge::merge(self.engine, first.again, this.head().relevant) {
                    let checkpoint = self.engine.tree.checkpoint(second);
                    let entries = vec![self.engine.tree.resume(checkpoint)];
                    let checkpoint = self.engine.tree.checkpoint_at(checkpoint.node);
                    waiting.absorb(self.start_cold(this, checkpoint, entries, Round::default())?);
                }
            } else {
                let entries = vec![self.engine.tree.resume(checkpoint)];
                let checkpoint = self.engine.tree.checkpoint_at(checkpoint.node);
                waiting.absorb(self.start_cold(this, checkpoint, entries, first)?);
            }
        }
        Ok(())
    }

    /// Follows a straight loop to its end for each path. Gives them all back if one needs an invariant.
    fn follow_concrete(
        &mut self,
        this: &Loop,
        entries: Vec<Leaf<'a>>,
        waiting: &mut Waiting<'a>,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        if !this.is_straight() {
            return Ok(entries);
        }
        let starts = Vec::from_iter(
            entries
                .into_iter()
                .map(|it| self.engine.tree.checkpoint(it)),
        );
        let mut exits = Waiting::default();
        for start in &starts {
            let first = unroll(self, this, self.engine.tree.checkpoint_at(start.node))?;
            if !first.again.is_empty() {
                let tree = &mut self.engine.tree;
                starts.iter().for_each(|start| tree.undo(*start));
                let again = |start: &Checkpoint| tree.resume(tree.checkpoint_at(start.node));
                return Ok(starts.iter().map(again).collect());
            }
            exits.absorb(first.exits);
        }
        waiting.absorb(exits);
        Ok(Vec::new())
    }

    pub fn round(
        &mut self,
        this: &Loop,
        since: Checkpoint,
        leaves: Vec<Leaf<'a>>,
    ) -> Result<Round<'a>, Stop> {
        let Range { start, end } = this.blocks;
        let (mut exits, revision) = (Waiting::default(), self.engine.shapes.borrow().revision());
        let is_hinted = leaves
            .iter()
            .any(|leaf| leaf.path.state.resource(ASSERTED).is_some());
        for leaf in if is_hinted {
            hints::assume(self.engine, leaves)
        } else {
            leaves
        } {
            self.run_block(this.function, this.head(), leaf, &mut exits)?;
        }
        self.run_range(this.function, start.next()..end, &mut exits)?;
        let again = hints::prove_invariant(
            self.engine,
            exits.take(start),
            this.head().start,
            Moment::Round,
        );
        let again = forget_dead(this.head(), again);
        let occasion = Occasion::Round(self.engine.tree.scope(since.node).state.next_var);
        let again = shapes::normalise(self.engine, again, this.head().relevant.into(), occasion);
        let again = self.classify(this, again);
        let unfinished = again
            .iter()
            .chain(exits.leaves())
            .map(|leaf| &leaf.path.trace);
        let traces: Vec<&Trace> = self
            .engine
            .tree
            .traces_since(since)
            .chain(unfinished)
            .collect();
        let alarms = Vec::from_iter(traces.iter().flat_map(|trace| trace.open.iter().cloned()));
        let first_reads = traces.iter().flat_map(|trace| &trace.first_reads);
        self.engine.candidates.first_reads.extend(first_reads);
        self.engine.candidates.links_blocks |= traces.iter().any(|trace| trace.links_blocks);
        let round = Round {
            guards: traces
                .iter()
                .flat_map(|t| t.guards.iter().cloned())
                .collect(),
            distances: traces
                .iter()
                .flat_map(|t| t.distances.iter().cloned())
                .collect(),
            constants_read: traces
                .iter()
                .flat_map(|t| &t.constants_read)
                .copied()
                .collect(),
            has_open_checks: traces
                .iter()
                .any(|trace| !trace.open.is_empty() || trace.is_doubtful)
                || exits.leaves().any(|leaf| step::is_at_trap(&leaf.path)),
            is_stale: self.engine.shapes.borrow().revision() != revision,
            again,
            exits,
        };
        if !alarms.is_empty() {
            self.engine.last_alarms = alarms;
        }
        Ok(round)
    }

    /// Splits the paths until each of the loop's partitions has one class on each.
    pub fn classify(&mut self, this: &Loop, mut pending: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        if this.partitions.is_empty() {
            return pending;
        }
        let mut classified = Vec::new();
        pending.reverse();
        while let Some(leaf) = pending.pop() {
            let store = Store::of_variables(&leaf.path, this.head().relevant);
            match this
                .partitions
                .iter()
                .find_map(|m| m.open_comparison(&store))
            {
                Some(fact) => pending.extend(self.engine.cases(leaf, fact)),
                None => classified.push(leaf),
            }
        }
        classified
    }
}
