//! Finds the labels at the head of a loop, by weakening their invariants until every path that comes
//! round satisfies one. Each round starts over from the loop's entry, and the last is the proof.

use crashproof_symex::state::{Alarm, Guard, Heuristic};

use super::blocks::Fixpoint;
use super::heads::{Assigned, Heads};
use super::round::{Loop, Round};
use super::waiting::Waiting;
use super::{machine, merge};
use crate::domain::{Arrival, Snapshot, Store};
use crate::engine::{Checkpoint, Leaf, Stop};

/// And one more for each label.
const MOST_ROUNDS: usize = 40;
/// One tighter bound may be what the next one needs.
const MOST_NARROWINGS: u32 = 2;
/// A cold start is more precise, and an attempt can afford it for so many steps.
const COLD_STEPS: u64 = 10_000;

impl<'a> Fixpoint<'a, '_> {
    /// Solves a loop for the one path at a checkpoint. Gives its exits, unless it has no earlier
    /// solution to start from, or that leads to checks which were not open then.
    pub fn start_warm(&mut self, this: &Loop, at: Checkpoint) -> Result<Option<Waiting<'a>>, Stop> {
        let Some((place, entry)) = self.place(this, at) else {
            return Ok(None);
        };
        let Some((earlier, renaming)) = self.engine.solutions.take(&place, &entry) else {
            return Ok(None);
        };
        let Some(mut heads) = self.heads(this, at).warmed(&earlier, &renaming) else {
            return Ok(None);
        };
        let Ok(mut entries) = heads.assign(vec![self.engine.tree.resume(at)]) else {
            return Ok(None);
        };
        self.engine.candidates.starts_warm = true;
        let arrivals = heads.admit(&mut entries);
        heads.widen(&Assigned::default(), &entries, &arrivals, &[]);
        let labels = self.engine.tree.checkpoint_at(at.node);
        let last = self.converge(this, labels, &mut heads, entries, (Round::default(), 0))?;
        let Some(last) = last.filter(|last| earlier.has_open_checks || !last.has_open_checks)
        else {
            return Ok(None);
        };
        let solution = heads.into_solution(entry, last.has_open_checks);
        self.engine.solutions.keep(place, solution);
        Ok(Some(last.exits))
    }

    /// Solves a loop from nothing. The paths of `trial`, which is undone, are a first guess at what
    /// comes round.
    pub fn start_cold(
        &mut self,
        this: &Loop,
        at: Checkpoint,
        entries: Vec<Leaf<'a>>,
        trial: Round<'a>,
    ) -> Result<Waiting<'a>, Stop> {
        let head = this.head().start;
        self.engine.candidates.note_head(head);
        self.engine.statistics.loops.entry(head).or_default().solves += 1;
        let place = self.place(this, at).filter(|_| entries.len() == 1);
        let mut heads = self.heads(this, at);
        let entries = match heads.assign(entries) {
            Ok(entries) => entries,
            Err(entries) => {
                self.no_invariant(at, entries);
                return Ok(Waiting::default());
            }
        };
        let Some(last) = self.converge(this, at, &mut heads, entries, (trial, MOST_NARROWINGS))?
        else {
            return Ok(Waiting::default());
        };
        if let Some((place, entry)) = place {
            let solution = heads.into_solution(entry, last.has_open_checks);
            self.engine.solutions.keep(place, solution);
        }
        Ok(last.exits)
    }

    /// By what a solution is found again, once loops may start warm.
    fn place(&self, this: &Loop, at: Checkpoint) -> Option<(Vec<u64>, Snapshot)> {
        let (engine, head) = (&self.engine, this.head());
        let may_be_warm =
            engine.config.symex.uses(Heuristic::WarmStarts) && !engine.config.cold_starts;
        (may_be_warm && engine.executed > COLD_STEPS).then(|| {
            let sites = engine.frames.iter().filter_map(|(frame, _)| frame.site);
            let entry = Store::of(engine.tree.scope(at.node), head.relevant);
            (
                [head.start].into_iter().chain(sites).collect(),
                Snapshot::of(entry),
            )
        })
    }

    fn heads(&self, this: &Loop, at: Checkpoint) -> Heads<'a> {
        Heads::new(
            self.engine.tree.scope(at.node).clone(),
            self.engine.config.joins,
            this.head().relevant,
            this.partitions.clone(),
        )
    }

    /// Gives the last round, unless no invariant is found.
    fn converge(
        &mut self,
        this: &Loop,
        at: Checkpoint,
        heads: &mut Heads<'a>,
        mut entries: Assigned<'a>,
        (mut round, most_narrowings): (Round<'a>, u32),
    ) -> Result<Option<Round<'a>>, Stop> {
        let (head, mut narrowings, mut count) = (this.head().start, 0..most_narrowings, 0);
        while count <= MOST_ROUNDS + heads.len()
            && let Ok(mut again) = heads.assign(std::mem::take(&mut round.again))
        {
            let arrivals = heads.admit(&mut again);
            if count == 0 || arrivals.iter().any(Option::is_none) {
                let guards: Vec<&Guard> = round.guards.iter().collect();
                heads.widen(&entries, &again, &arrivals, &guards);
            } else if !(round.is_stale
                || round.has_open_checks
                    && narrowings.next().is_some()
                    && heads.narrow(&entries, &again))
            {
                self.close(heads, again, arrivals);
                let arrivals = heads.admit(&mut entries);
                self.close(heads, entries, arrivals);
                self.engine.invariants.insert(head, heads.premises());
                return Ok(Some(round));
            }
            self.engine.statistics.loops.entry(head).or_default().rounds += 1;
            let bodies = self.define_labels(at, heads, count);
            round = self.round(this, at, bodies)?;
            for index in 0..heads.len() {
                machine::look_for_switch(self.engine, this, heads.invariant(index), &round.guards)?;
            }
            count += 1;
        }
        self.no_invariant(at, entries.0.into_iter().map(|entry| entry.0).collect());
        Ok(None)
    }

    /// Undoes the last round, and gives the starts of the next.
    fn define_labels(
        &mut self,
        at: Checkpoint,
        heads: &mut Heads<'a>,
        round: usize,
    ) -> Vec<Leaf<'a>> {
        self.engine.tree.undo(at);
        while heads.names.len() < heads.len() {
            heads.names.push(self.engine.fresh_name());
        }
        let define = |index| {
            let invariant = heads.invariant(index);
            let sketch = invariant.sketch.clone();
            self.engine.statistics.note_join(invariant);
            tracing::debug!(
                depth = self.engine.loop_depth,
                round,
                index,
                "loop {invariant}"
            );
            (self.engine.tree).define(at.node, heads.names[index], sketch, heads.enter(index))
        };
        (0..heads.len()).map(define).collect()
    }

    fn close(&mut self, heads: &Heads<'a>, paths: Assigned<'a>, arrivals: Vec<Option<Arrival>>) {
        for ((leaf, owner), arrival) in paths.0.into_iter().zip(arrivals) {
            merge::jump_to(
                self.engine,
                leaf,
                heads.names[owner],
                heads.invariant(owner),
                arrival,
            );
        }
    }

    fn no_invariant(&mut self, checkpoint: Checkpoint, entries: Vec<Leaf<'a>>) {
        self.engine.tree.undo(checkpoint);
        for leaf in entries {
            self.engine.give_up(leaf, Alarm::no_invariant());
        }
    }
}
