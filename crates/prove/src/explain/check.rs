//! The explanation of an open check, frame by frame.

use std::collections::BTreeSet;
use std::rc::Rc;

use crashproof_hints::File;
use crashproof_logic::{Fact, Term};
use crashproof_symex::state::{Context, Introduction, Moment, Path, Premises, Provenance, Raised};

use super::hint;
use super::vocabulary::{parameters_of, sums, vocabulary_at};
use crate::outcome::{Explanation, Knowledge, Loss};

/// Of frames that have variables, since the innermost may be the C library's.
const MOST_FRAMES: usize = 3;

/// What is known at the head of a loop.
pub fn invariant(context: Context, premises: Premises, head: u64) -> Vec<String> {
    let vocabulary = vocabulary_at(Path::restored(context, premises), head);
    vocabulary.map_or(Vec::new(), |all| {
        [all.known(None, &[]), sums(&all.values)].concat()
    })
}

/// `heads` are those of loops.
pub fn explain(
    context: Context,
    file: &File,
    raised: &Raised,
    heads: &BTreeSet<u64>,
) -> Explanation {
    let (stack, alarm_state) = (&raised.stack, &*raised.state);
    let names = Vec::from_iter(hint::readings(file, &raised.alarm).map(|(name, _)| name));
    // Outside a function's prologue and epilogue, its debug information does not hold.
    let is_outside = matches!(raised.alarm.moment, Some(Moment::Entry | Moment::Return));
    let has_returned = raised.alarm.moment == Some(Moment::Return);
    let path = Path::restored(context, alarm_state.premises.clone());
    let own = std::iter::once(&path.state.regs)
        .take(stack.len().saturating_sub(alarm_state.callers.len()));
    let frames = stack
        .iter()
        .zip(own.chain(&alarm_state.callers))
        .enumerate()
        .filter_map(|(depth, (&address, registers))| {
            let mut path = path.clone();
            let vocabulary = match &alarm_state.entry {
                Some((entry, passed)) if depth == 0 && is_outside => {
                    let last = std::mem::replace(&mut path.state.regs, passed.clone());
                    parameters_of(path, *entry, has_returned.then_some(&last))?
                }
                _ => {
                    path.state.regs = registers.clone();
                    vocabulary_at(path, address)?
                }
            };
            Some(Knowledge {
                address,
                known: vocabulary.known(alarm_state.goal.as_ref(), &names),
                needed: alarm_state
                    .goal
                    .as_ref()
                    .and_then(|goal| vocabulary.needed(goal)),
            })
        });

    // A variable of the goal may only be defined by those before it, as a quotient is.
    let mut asked = BTreeSet::from_iter(
        alarm_state
            .goal
            .iter()
            .flat_map(Fact::terms)
            .flat_map(Term::vars),
    );
    let provenance = || {
        std::iter::successors(alarm_state.provenance.as_ref(), |provenance| {
            provenance.earlier.as_ref()
        })
    };
    for (_, fact) in path.state.known.iter().rev() {
        let vars = BTreeSet::from_iter(fact.terms().iter().flat_map(Term::vars));
        if vars.last().is_some_and(|var| {
            asked.contains(var) && !provenance().any(|b| b.variables.contains(var))
        }) {
            asked.extend(vars);
        }
    }
    let concerns =
        |provenance: &&Rc<Provenance>| asked.iter().any(|var| provenance.variables.contains(var));
    let losses = provenance().filter(concerns).map(|provenance| {
        let loss = match provenance.how {
            Introduction::Label if heads.contains(&provenance.pc) => Loss::Loop,
            Introduction::Label => Loss::Join,
            Introduction::Call => Loss::Call,
            Introduction::Load => Loss::Load,
        };
        (loss, provenance.pc)
    });
    Explanation {
        frames: frames.take(MOST_FRAMES).collect(),
        losses: losses.take(MOST_FRAMES).collect(),
    }
}
