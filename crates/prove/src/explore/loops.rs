//! Loops. One that needs no variable is unrolled. Any other gets labels at its head, whose
//! invariants are weakened until every path that comes round satisfies one.
//!
//! Each round starts over from the loop's entry, inner loops included. The last round is the proof.

use std::ops::Range;

use crashproof_logic::Name;

use super::merge::{forget_dead, most_disjuncts};
use super::tree::Checkpoint;
use super::{Explorer, Leaf, Timeout, Waiting};
use crate::flow::{Function, Position, Registers};
use crate::join::{Invariant, Snapshot, Widening};
use crate::modes::{Class, Mode};
use crate::path::{Gap, Guard, Path};

/// The kernel pays for every unrolled instruction.
const MOST_UNROLLED: u64 = 1000;
const MOST_ROUNDS: usize = 40;

/// The blocks of a loop, its head first.
#[derive(Clone)]
struct Loop<'f> {
    function: &'f Function,
    blocks: Range<Position>,
    relevant: Registers,
    modes: Vec<Mode>,
}

impl Loop<'_> {
    fn classes(&self, snapshot: &Snapshot) -> Vec<Class> {
        self.modes.iter().map(|mode| mode.class(snapshot)).collect()
    }
}

/// What became of the paths that went round a loop once.
#[derive(Default)]
struct Round<'a> {
    again: Vec<Leaf<'a>>,
    exits: Waiting<'a>,
}

/// One label at the head of a loop.
struct Head<'a> {
    name: Name,
    widening: Widening,
    /// The invariant and the path at its start, once there is one.
    current: Option<(Invariant, Path<'a>)>,
    /// A path that belongs here. For the first label it is the loop's entry.
    example: Path<'a>,
    /// What the paths that belong here hold in the loop's modes.
    classes: Vec<Class>,
}

impl Head<'_> {
    fn invariant(&self) -> &Invariant {
        &self
            .current
            .as_ref()
            .expect("heads are widened before use")
            .0
    }
}

fn marks(path: &Path) -> usize {
    let objects = path.state.memory.iter().filter_map(|(_, r)| r.as_object());
    let notes = objects.flat_map(|object| object.notes.iter());
    notes.filter(|note| note.is_addressable()).count()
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
        let entries = forget_dead(function.block(blocks.start), waiting.take(blocks.start));
        let this = Loop {
            function,
            relevant: function.block(blocks.start).relevant,
            modes: self
                .flow
                .modes
                .at(function.block(blocks.start).start)
                .to_vec(),
            blocks,
        };
        let peel = self.settings.peel && self.loop_depth == 0;
        self.loop_depth += 1;
        let result = self.enter_loop(&this, entries, peel, waiting);
        self.loop_depth -= 1;
        result
    }

    fn enter_loop(
        &mut self,
        this: &Loop,
        entries: Vec<Leaf<'a>>,
        peel: bool,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        for entry in self.merge(entries, this.relevant) {
            let checkpoint = self.tree.checkpoint(entry);
            let first = self.unroll(this, checkpoint)?;
            if first.again.is_empty() || peel {
                waiting.absorb(first.exits);
                self.enter_loop(this, first.again, false, waiting)?;
            } else {
                waiting.absorb(self.converge(this, checkpoint, first)?);
            }
        }
        Ok(())
    }

    fn round(&mut self, this: &Loop, leaf: Leaf<'a>, round: &mut Round<'a>) -> Result<(), Timeout> {
        let Range { start, end } = this.blocks;
        let mut waiting = Waiting::default();
        self.run_block(
            this.function,
            this.function.block(start),
            leaf,
            &mut waiting,
        )?;
        self.run_range(this.function, start.next()..end, &mut waiting)?;
        round
            .again
            .extend(forget_dead(this.function.block(start), waiting.take(start)));
        round.exits.absorb(waiting);
        Ok(())
    }

    /// Runs all rounds of a loop if none of them learns a fact, and else just the first.
    fn unroll(&mut self, this: &Loop, checkpoint: Checkpoint) -> Result<Round<'a>, Timeout> {
        let mut leaf = self.tree.resume(checkpoint);
        let known = leaf.path.state.known.next_fact();
        let mut limit = self.executed + MOST_UNROLLED;
        for count in 0.. {
            let (executed, marked) = (self.executed, marks(&leaf.path));
            let mut round = Round::default();
            self.round(this, leaf, &mut round)?;
            let is_concrete =
                matches!(&round.again[..], [only] if only.path.state.known.next_fact() == known);
            if round.again.is_empty() || (count == 0 && !is_concrete) {
                return Ok(round);
            }
            leaf = round.again.remove(0);
            // No invariant can describe a growing list of redzones, so such rounds are free.
            if marks(&leaf.path) > marked {
                limit += self.executed - executed;
            }
            if !is_concrete || self.executed > limit {
                break;
            }
        }
        let (leaf, mut first) = (self.tree.resume(checkpoint), Round::default());
        self.round(this, leaf, &mut first)?;
        Ok(first)
    }

    fn converge(
        &mut self,
        this: &Loop,
        checkpoint: Checkpoint,
        mut round: Round<'a>,
    ) -> Result<Waiting<'a>, Timeout> {
        let entry = self.tree.scope(checkpoint.node).clone();
        let mut heads = vec![self.head(this, &entry)];
        let mut may_narrow = true;
        for count in 0.. {
            if count > MOST_ROUNDS + heads.len() {
                break;
            }
            let Some(owners) = self.assign(this, &mut heads, &round.again) else {
                break;
            };
            let admit = |(leaf, owner): (&mut Leaf, &usize)| {
                heads[*owner]
                    .current
                    .as_ref()?
                    .0
                    .admit(&entry, &mut leaf.path)
            };
            let arrivals: Option<Vec<_>> = round.again.iter_mut().zip(&owners).map(admit).collect();
            match arrivals {
                None => self.widen(this, checkpoint, &mut heads, &round, &owners),
                Some(arrivals) => {
                    let wanted = self.settings.narrow || self.has_open_checks(checkpoint, &round);
                    let tighter = std::mem::take(&mut may_narrow)
                        && wanted
                        && narrow(&entry, &mut heads, &round, &owners);
                    if !tighter {
                        let jumps = round.again.into_iter().zip(owners).zip(arrivals);
                        for ((leaf, owner), arrival) in jumps {
                            self.jump_to(
                                leaf,
                                heads[owner].name,
                                heads[owner].invariant(),
                                Some(arrival),
                            );
                        }
                        return Ok(round.exits);
                    }
                }
            }
            for head in &heads {
                let invariant = head.invariant();
                tracing::debug!(pc = %entry.state.pc, depth = self.loop_depth, count, %invariant, "loop");
            }
            round = self.round_from_labels(this, checkpoint, &heads)?;
        }
        let leaf = self.tree.resume(checkpoint);
        self.give_up(leaf, Gap::no_invariant());
        Ok(Waiting::default())
    }

    fn head(&mut self, this: &Loop, example: &Path<'a>) -> Head<'a> {
        Head {
            classes: this.classes(&Snapshot::of(example, this.relevant)),
            name: self.fresh_name(),
            widening: Widening::default(),
            current: None,
            example: example.clone(),
        }
    }

    /// The index of the head for each path, with new heads for those unlike all.
    fn assign(
        &mut self,
        this: &Loop,
        heads: &mut Vec<Head<'a>>,
        leaves: &[Leaf<'a>],
    ) -> Option<Vec<usize>> {
        let mut owners = Vec::new();
        for leaf in leaves {
            let snapshot = Snapshot::of(&leaf.path, this.relevant);
            let classes = this.classes(&snapshot);
            let passes = |head: &Head, test: fn(&Snapshot, &Snapshot) -> bool| {
                let start = head.current.as_ref().map_or(&head.example, |c| &c.1);
                test(&Snapshot::of(start, this.relevant), &snapshot)
            };
            let own = |head: &Head| head.classes == classes && passes(head, |a, b| a.is_like(b));
            owners.push(match heads.iter().position(own) {
                Some(index) => index,
                None if heads.len() < most_disjuncts(&this.modes) => {
                    heads.push(self.head(this, &leaf.path));
                    heads.len() - 1
                }
                // With no room for another, the head that agrees on the first modes.
                None => {
                    let agreement = |head: &Head| {
                        let modes = head
                            .classes
                            .iter()
                            .zip(&classes)
                            .take_while(|(a, b)| a == b);
                        (passes(head, |a, b| a.is_like(b)), modes.count())
                    };
                    let possible = (0..heads.len())
                        .filter(|i| passes(&heads[*i], |a, b| a.layout == b.layout));
                    possible.max_by_key(|index| agreement(&heads[*index]))?
                }
            });
        }
        Some(owners)
    }

    fn widen(
        &self,
        this: &Loop,
        checkpoint: Checkpoint,
        heads: &mut [Head<'a>],
        round: &Round<'a>,
        owners: &[usize],
    ) {
        let entry = self.tree.scope(checkpoint.node);
        let traces = self.tree.traces_since(checkpoint).chain(round.traces());
        let guards: Vec<&Guard> = traces.flat_map(|trace| &trace.guards).collect();
        for (index, head) in heads.iter_mut().enumerate() {
            let later = round.paths_of(index, owners);
            if later.is_empty() && head.current.is_some() {
                continue;
            }
            let (previous, start) = head.current.as_ref().map(|c| (&c.0, &c.1)).unzip();
            let earlier: Vec<&Path> = (index == 0)
                .then_some(entry)
                .into_iter()
                .chain(start)
                .collect();
            let paths = (&earlier[..], &later[..]);
            let invariant = (head.widening).next(entry, previous, paths, &guards, this.relevant);
            let start = invariant.enter(entry, &[]);
            head.current = Some((invariant, start));
        }
    }

    fn has_open_checks(&self, checkpoint: Checkpoint, round: &Round) -> bool {
        let mut traces = self.tree.traces_since(checkpoint).chain(round.traces());
        traces.any(|trace| !trace.open.is_empty())
    }

    fn round_from_labels(
        &mut self,
        this: &Loop,
        checkpoint: Checkpoint,
        heads: &[Head<'a>],
    ) -> Result<Round<'a>, Timeout> {
        let mut entry = self.tree.resume(checkpoint);
        let arrival =
            (heads[0].invariant()).admit(self.tree.scope(checkpoint.node), &mut entry.path);
        self.jump_to(entry, heads[0].name, heads[0].invariant(), arrival);
        let names: Vec<Name> = heads.iter().map(|head| head.name).collect();
        let mut round = Round::default();
        for head in heads {
            let invariant = head.invariant();
            let body = invariant.enter(self.tree.scope(checkpoint.node), &names);
            let leaf =
                (self.tree).define(checkpoint.node, head.name, invariant.sketch.clone(), body);
            self.round(this, leaf, &mut round)?;
        }
        Ok(round)
    }
}

/// Tightens the invariants that the last round allows to. Gives whether there were any.
fn narrow<'a>(
    entry: &Path<'a>,
    heads: &mut [Head<'a>],
    round: &Round<'a>,
    owners: &[usize],
) -> bool {
    let mut tightened = false;
    for (index, head) in heads.iter_mut().enumerate() {
        let mut paths = round.paths_of(index, owners);
        paths.extend((index == 0).then_some(entry));
        if !paths.is_empty()
            && let Some(invariant) = head.widening.narrowed(entry, head.invariant(), &paths)
        {
            let start = invariant.enter(entry, &[]);
            head.current = Some((invariant, start));
            tightened = true;
        }
    }
    tightened
}

impl<'a> Round<'a> {
    /// The traces that are not yet in the tree.
    fn traces(&self) -> impl Iterator<Item = &crate::path::Trace> {
        let leaves = self.again.iter().chain(self.exits.leaves());
        leaves.map(|leaf| &leaf.path.trace)
    }

    fn paths_of(&self, head: usize, owners: &[usize]) -> Vec<&Path<'a>> {
        let owned = self
            .again
            .iter()
            .zip(owners)
            .filter(|(_, owner)| **owner == head);
        owned.map(|(leaf, _)| &leaf.path).collect()
    }
}
