//! Recognises a `switch`, which the build has turned into comparisons, and by it a state machine.

use std::collections::BTreeSet;

use crashproof_logic::Term;
use crashproof_symex::state::{Guard, Heuristic};

use super::layout::is_large;
use crate::domain::{Invariant, direction};
use crate::engine::{Engine, Stop};
use crate::fixpoint::round::Loop;

/// A value is switched on if it is compared with so many constants.
const FEWEST_CASES: usize = 4;
/// A machine with so many cases and blocks would take too long as a plain loop.
const MANY_CASES: usize = 16;
const MANY_BLOCKS: usize = 512;

/// How a value is compared with constants.
struct Comparisons {
    /// The position of the first among the guards.
    first: usize,
    cases: usize,
}

fn comparisons(value: &Term, guards: &[Guard]) -> Comparisons {
    let (own, mut first, mut cases) = (direction(value), guards.len(), BTreeSet::new());
    for (index, guard) in guards.iter().enumerate() {
        let difference = &guard.value - &guard.limit;
        if own.is_some() && direction(&difference) == own {
            first = first.min(index);
            cases.insert(difference);
        }
    }
    let cases = cases.len();
    Comparisons { first, cases }
}

/// If the guards switch on one of these values, the outermost on which they branch. An outer
/// `switch` may show only a few of its cases so far.
pub fn outermost<T>(values: Vec<(T, Term)>, guards: &[Guard]) -> Option<T> {
    let compared = |(place, value)| (place, comparisons(&value, guards));
    let all = Vec::from_iter(values.into_iter().map(compared));
    let has_switch = all.iter().any(|(_, it)| it.cases >= FEWEST_CASES);
    let branching = all.into_iter().filter(|(_, it)| has_switch && it.cases > 1);
    Some(branching.min_by_key(|(_, it)| it.first)?.0)
}

/// The labels of a machine know no hints.
fn may_be_machine(engine: &Engine, this: &Loop) -> bool {
    is_large(&this.blocks)
        && engine.config.symex.uses(Heuristic::Machines)
        && engine.cfgs.guidance_at(this.head().start).is_none()
}

/// Whether a loop, or one within it, has been seen to switch. Before any has, each large loop is taken to.
pub fn is_machine(engine: &Engine, this: &Loop) -> bool {
    let switching = &engine.config.switching_loops;
    let mut heads = switching
        .iter()
        .filter_map(|head| this.function.position(*head));
    engine.config.symex.machines
        && may_be_machine(engine, this)
        && (switching.is_empty() || heads.any(|head| this.blocks.contains(&head)))
}

/// Looks at a round of a plain loop, which began with this invariant.
pub fn look_for_switch(
    engine: &mut Engine,
    this: &Loop,
    invariant: &Invariant,
    guards: &[Guard],
) -> Result<(), Stop> {
    if !may_be_machine(engine, this) {
        return Ok(());
    }
    // Hints were written for the attempts as they are.
    let has_hints = (engine.context.hints.functions.values()).any(|it| !it.is_optional);
    let values = (invariant.affine.varying.iter()).zip(invariant.affine.offsets());
    let numbers = values.filter(|((at, anchor), _)| at.is_variable() && anchor.is_none());
    for cases in numbers.map(|(_, value)| comparisons(&value, guards).cases) {
        let head = this.head().start;
        (engine.candidates.switching_loops).extend((cases >= FEWEST_CASES).then_some(head));
        if cases >= MANY_CASES
            && this.blocks.end.0 - this.blocks.start.0 >= MANY_BLOCKS
            && !has_hints
        {
            return Err(Stop::NeedsMachine(head));
        }
    }
    Ok(())
}
