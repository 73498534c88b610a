//! Loops that get no invariant, because they can be followed to their end.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::Register;
use crashproof_logic::{Int, Registers};
use crashproof_symex::state::{Heuristic, Path};

use super::blocks::Fixpoint;
use super::round::{Loop, Round};
use super::waiting::Waiting;
use super::{formats, merge};
use crate::cfg::{Block, is_in_handlers, is_in_walker};
use crate::engine::{Checkpoint, Leaf, Stop};

/// The kernel pays for every unrolled instruction.
const MOST_UNROLLED: u64 = 1000;
/// A loop that branches on its data is unrolled only if it has so few rounds.
const MOST_COUNTED: u32 = 16;
/// Or so many, if each reads constant data that no earlier one has.
const MOST_WALKED: u32 = 64;
/// The same for the C library, which has no other way to follow a format.
const LONGEST_FORMAT: u32 = 4096;

fn marks(path: &Path) -> usize {
    let notes = path.objects().flat_map(|(_, object)| object.notes.iter());
    notes.filter(|note| note.is_addressable()).count()
}

/// How many more rounds it takes at most, until some comparison of constants goes the other way.
fn rounds_left(before: &BTreeMap<u64, Int>, now: &BTreeMap<u64, Int>) -> Option<u32> {
    let left = |(pc, distance): (&u64, &Int)| {
        let step = before.get(pc)?.abs() - distance.abs();
        if !step.is_positive() {
            return None;
        }
        (distance.abs().div_ceil(&step) + 1).to_u32()
    };
    let counts = now.iter().filter_map(left);
    counts.filter(|count| *count <= MOST_COUNTED).max()
}

/// Whether a round has turned a power of some base above 2 into the next. No invariant could say that
/// those never wrap around to zero.
fn has_next_power(head: &Block, before: &Registers, path: &Path) -> bool {
    let is_next = |register| {
        let [old, new] = [before.get(register), path.register(register)];
        let [old, new] = [old?.as_constant()?.low_u64(), new?.as_constant()?.low_u64()];
        let base = new.checked_div(old).filter(|it| *it > 2)?;
        Some(base.checked_pow(new.ilog(base)) == Some(new) && new % old == 0)
    };
    path.uses(Heuristic::Powers) && head.relevant.iter().any(|it| is_next(it) == Some(true))
}

/// Runs all rounds of a loop if each learns no fact, parses a known header again, doubles a small
/// value or makes the next power, and else just the first.
pub fn unroll<'a>(
    fixpoint: &mut Fixpoint<'a, '_>,
    this: &Loop,
    checkpoint: Checkpoint,
) -> Result<Round<'a>, Stop> {
    let is_walker = is_in_walker(fixpoint.engine.cfgs.context.debug, this.head().start);
    let most_walked = if is_walker {
        LONGEST_FORMAT
    } else {
        MOST_WALKED
    };
    if (fixpoint.engine.config.unrolling || is_walker || calls_handlers(fixpoint, this))
        && let Some(exits) = unroll_bounded(fixpoint, this, checkpoint, most_walked)?
    {
        return Ok(Round {
            exits,
            ..Round::default()
        });
    }
    let mut leaf = fixpoint.engine.tree.resume(checkpoint);
    let known = leaf.path.state.known.next_fact();
    let mut limit = fixpoint.engine.executed + MOST_UNROLLED;
    let mut exits = Waiting::default();
    for count in 0.. {
        let (executed, marked) = (fixpoint.engine.executed, marks(&leaf.path));
        let (header, before) = (leaf.path.awaited_header(), leaf.path.state.regs.clone());
        let mut round = fixpoint.round(this, checkpoint, vec![leaf])?;
        let is_concrete = fixpoint
            .engine
            .config
            .symex
            .uses(Heuristic::ConcreteUnrolling)
            && matches!(&round.again[..], [only] if only.path.state.known.next_fact() == known || only.path.awaited_header() < header
                || formats::has_doubled(this.head(), &before, &only.path)
                || has_next_power(this.head(), &before, &only.path));
        exits.absorb(std::mem::take(&mut round.exits));
        if round.again.is_empty() || (count == 0 && !is_concrete) {
            return Ok(Round { exits, ..round });
        }
        leaf = round.again.remove(0);
        // No invariant can describe a growing list of redzones, so such rounds are free.
        if marks(&leaf.path) > marked {
            limit += fixpoint.engine.executed - executed;
        }
        if !is_concrete || fixpoint.engine.executed > limit {
            break;
        }
    }
    let leaf = fixpoint.engine.tree.resume(checkpoint);
    fixpoint.round(this, checkpoint, vec![leaf])
}

fn calls_handlers(fixpoint: &Fixpoint, this: &Loop) -> bool {
    is_in_handlers(fixpoint.engine.context.debug, this.head().start)
}

/// How large the number in each register may be on these paths, in either direction.
fn magnitudes(head: &Block, leaves: &[Leaf]) -> Vec<(Register, Int)> {
    let magnitude = |register| {
        let on_path = |leaf: &Leaf| {
            let range = leaf.path.range(leaf.path.register(register)?);
            let (low, high) = range.both()?;
            Some(low.abs().max(high.abs()))
        };
        let all = leaves.iter().map(on_path).collect::<Option<Vec<Int>>>()?;
        Some((register, all.into_iter().max()?))
    };
    head.relevant.iter().filter_map(magnitude).collect()
}

/// Keeps the registers whose numbers have been halved, as those of a loop over digits are.
fn keep_halved(before: &mut Vec<(Register, Int)>, now: &[(Register, Int)]) {
    before.retain_mut(|(register, old)| {
        let new = now.iter().find(|it| it.0 == *register).map(|it| &it.1);
        let halved = new.filter(|new| **new < *old && *new * 2 <= &*old + 1);
        halved.map(|new| old.clone_from(new)).is_some()
    });
}

/// Runs all rounds of a loop that counts up to a small constant, whose cursor steps through
/// constant data, or that halves a number in each round, whatever else it does.
fn unroll_bounded<'a>(
    fixpoint: &mut Fixpoint<'a, '_>,
    this: &Loop,
    checkpoint: Checkpoint,
    most_walked: u32,
) -> Result<Option<Waiting<'a>>, Stop> {
    let mut leaves = vec![fixpoint.engine.tree.resume(checkpoint)];
    let (mut exits, mut distances) = (Waiting::default(), BTreeMap::new());
    let (mut done, mut most) = (0, 2);
    let (mut constants, mut is_walking) = (BTreeSet::new(), true);
    let mut since = checkpoint;
    let mut halved = Vec::new();
    while done < most || is_walking || !halved.is_empty() {
        let round = fixpoint.round(this, since, leaves)?;
        exits.absorb(round.exits);
        if round.again.is_empty() {
            return Ok(Some(exits));
        }
        is_walking &= done < most_walked
            && (calls_handlers(fixpoint, this) || !round.constants_read.is_subset(&constants));
        constants.extend(round.constants_read);
        // The first round does not count, since an `unsigned` may enter with its sign extended.
        if done == 0 && fixpoint.engine.config.unrolling {
            halved = magnitudes(this.head(), &round.again);
        } else if !halved.is_empty() {
            keep_halved(&mut halved, &magnitudes(this.head(), &round.again));
        }
        if done == 1 {
            most += rounds_left(&distances, &round.distances).unwrap_or(0);
        } else if round.distances.is_empty() && !is_walking && halved.is_empty() {
            break;
        }
        distances = round.distances;
        let merged = merge::merge(fixpoint.engine, round.again, this.head().relevant).into_iter();
        // A fresh node for each, so that the next round's traces are all its own.
        since = fixpoint.engine.tree.checkpoint_at(checkpoint.node);
        let restart = |leaf| {
            let checkpoint = fixpoint.engine.tree.checkpoint(leaf);
            fixpoint.engine.tree.resume(checkpoint)
        };
        leaves = merged.map(restart).collect();
        done += 1;
    }
    Ok(None)
}
