//! Calls that are inlined, with the hints of their function.

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::Term;
use crashproof_spec::Guidance;
use crashproof_symex::state::Moment;
use crashproof_symex::theories;

use crate::engine::{Engine, Frame, Leaf, Stop};
use crate::fixpoint::{self, Calls};

/// Inlines a function, with its hints.
pub fn enter<'a>(
    engine: &mut Engine<'a>,
    calls: &mut dyn Calls<'a>,
    leaf: Leaf<'a>,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    match leaf.path.context.hints.functions.get(&frame.entry) {
        Some(guidance) => call_in_context(engine, calls, leaf, guidance, frame, relevant_after),
        None => fixpoint::follow(engine, calls, leaf, frame, relevant_after),
    }
}

/// Runs a function with hints from its entry, with these first values for its ghosts. The paths
/// that return hold what it ensures.
pub fn follow_hinted<'a>(
    engine: &mut Engine<'a>,
    calls: &mut dyn Calls<'a>,
    (mut leaf, ghosts): (Leaf<'a>, Vec<Term>),
    guidance: &Guidance,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<[Vec<Leaf<'a>>; 2], Stop> {
    let (back, registers) = (
        leaf.path.register(Register::LINK).cloned(),
        leaf.path.state.regs.clone(),
    );
    let slot = theories::begin_local_ghosts(&mut leaf.path, ghosts);
    engine.frames.push((frame, registers.clone()));
    let at_entry = (Some(frame.entry), Moment::Entry);
    let entered = fixpoint::act_all(engine, vec![leaf], &guidance.on_entry, at_entry);
    engine.frames.pop();
    let mut leaving = Vec::new();
    for leaf in entered {
        leaving.extend(fixpoint::follow(
            engine,
            calls,
            leaf,
            frame,
            relevant_after,
        )?);
    }
    let (returned, mut unwound): (Vec<_>, Vec<_>) = leaving
        .into_iter()
        .partition(|leaf| Some(&leaf.path.state.pc) == back.as_ref());
    engine.frames.push((frame, registers));
    let mut proved = Vec::new();
    for leaf in returned {
        // The last jump may have been a callee's.
        let (last, debug) = (leaf.path.last_jump, engine.context.debug);
        let is_own = debug.entry_before(last) == Some(frame.entry);
        let point = (
            Some(if is_own { last } else { frame.entry }),
            Moment::Return,
        );
        for leaf in fixpoint::act_all(engine, vec![leaf], &guidance.on_return, point) {
            match guidance
                .contract
                .as_ref()
                .and_then(|contract| contract.ensures.as_ref())
            {
                Some(ensures) => proved.extend(
                    fixpoint::prove_hint(engine, leaf, ensures, point)
                        .into_iter()
                        .map(|p| p.0),
                ),
                None => proved.push(leaf),
            }
        }
    }
    engine.frames.pop();

    for leaf in proved.iter_mut().chain(&mut unwound) {
        slot.into_iter()
            .for_each(|slot| leaf.path.forget_resource(slot));
    }
    Ok([proved, unwound])
}

/// Checks a contract at one call, and follows the call as any other.
fn call_in_context<'a>(
    engine: &mut Engine<'a>,
    calls: &mut dyn Calls<'a>,
    leaf: Leaf<'a>,
    guidance: &Guidance,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    let Some(contract) = guidance.contract.as_ref().filter(|_| !guidance.is_modular) else {
        return fixpoint::follow(engine, calls, leaf, frame, relevant_after);
    };
    let (mut returned, mut others) = (Vec::new(), Vec::new());
    let point = (frame.site, Moment::Call);
    for (leaf, ghosts) in fixpoint::prove_hint(engine, leaf, &contract.requires, point) {
        for leaf in fixpoint::assume(engine, vec![leaf]) {
            let [proved, unwound] = follow_hinted(
                engine,
                calls,
                (leaf, ghosts.clone()),
                guidance,
                frame,
                relevant_after,
            )?;
            returned.extend(proved);
            others.extend(unwound);
        }
    }
    if contract.ensures.is_some() {
        let joined = fixpoint::merge(
            engine,
            returned,
            relevant_after & (engine.abi().results | engine.abi().saved),
        );
        returned = fixpoint::assume(engine, joined);
    }
    returned.extend(others);
    Ok(returned)
}
