//! A call of a modular function.

use crashproof_binary::RegisterSet;
use crashproof_logic::{Ending, Resource, Term};
use crashproof_spec::Guidance;
use crashproof_symex::quantifiers::{self, discharge};
use crashproof_symex::state::{Alarm, Introduction, Moment, Path};
use crashproof_symex::theories::{self, ASSERTED};

use super::signature::Signature;
use crate::calls::summary::alarms::unbounded;
use crate::calls::summary::lending::hand_over;
use crate::calls::summary::linkage::Linkage;
use crate::calls::summary::stack::StackSplit;
use crate::engine::{Engine, Frame, Leaf};
use crate::fixpoint;

/// The arguments of the assertion that a path holds.
pub fn asserted(path: &Path) -> Option<Vec<Term>> {
    match path.state.resource(ASSERTED)? {
        Resource::Predicate(_, arguments) => Some(arguments.clone()),
        _ => None,
    }
}

/// Gives the path back if the contract is only the library's, and this call does not meet it.
pub fn call_modular<'a>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    (guidance, signature): (&Guidance, &Signature),
    split: Option<&StackSplit>,
    frame: Frame,
) -> Result<Vec<Leaf<'a>>, Box<Leaf<'a>>> {
    let requires = &guidance.contract.as_ref().expect("it is modular").requires;
    if guidance.is_optional {
        let mut trial = leaf.path.continued(leaf.path.state.clone());
        if theories::prove_assertion(&mut trial, requires).is_err()
            || !trial.alarms.is_empty()
            || !discharge(&mut trial.trace, engine.context, &|| {
                engine.limits.options.must_stop()
            })
        {
            tracing::debug!(
                guidance.name,
                what = trial.alarms.first().map(|g| &g.what),
                "unmet"
            );
            let mut leaf = leaf;
            leaf.path.trace.seeks_terminator |= trial.trace.seeks_terminator;
            return Err(leaf.into());
        }
    }
    let mut returned = Vec::new();
    for (mut leaf, _) in fixpoint::prove_hint(engine, leaf, requires, (frame.site, Moment::Call)) {
        leaf.path.trace.calls.push(frame.entry);
        returned.extend(invoke_modular(engine, leaf, signature, split, frame));
    }
    Ok(fixpoint::assume(engine, returned))
}

fn invoke_modular<'a>(
    engine: &mut Engine<'a>,
    mut leaf: Leaf<'a>,
    signature: &Signature,
    split: Option<&StackSplit>,
    frame: Frame,
) -> Option<Leaf<'a>> {
    let thread = engine.abi().thread;
    let path = &mut leaf.path;
    let prepared = split
        .map_or(Ok(()), |split| split.close(path))
        .ok()
        .and_then(|()| {
            path.name_registers(RegisterSet::one(thread), false);
            let caller_frame = hand_over(path, RegisterSet::NONE).ok()?;
            let arguments = signature.arguments(
                asserted(path)?,
                path.register(thread)?,
                Linkage::arguments(path)?,
            );
            Some((caller_frame, arguments))
        });
    let Some((caller_frame, arguments)) = prepared else {
        engine.give_up_at(leaf, frame.site, Alarm::no_call());
        return None;
    };
    for demand in &signature.stack_bound {
        let demand = demand.substitute(signature.contract.head.base, &arguments);
        let is_possible = quantifiers::demand(&mut leaf.path, &demand, unbounded).is_ok();
        engine.report(&mut leaf.path, frame.site);
        if !is_possible {
            engine.tree.abandon(leaf);
            return None;
        }
    }
    let (name, contract, state) = (signature.name, &signature.contract, &leaf.path.state);
    let called = state
        .arrive(name, &contract.head, &arguments)
        .ok()
        .and_then(|(goals, aside)| {
            let proofs = leaf
                .path
                .prove_all(&goals)
                .inspect_err(|goal| tracing::debug!(%goal, "call"))
                .ok()?;
            Some((
                proofs,
                state.returns(contract, &arguments, &aside).ok()?.pop()?,
            ))
        });
    let Some((proofs, after)) = called else {
        engine.give_up_at(leaf, frame.site, Alarm::no_call());
        return None;
    };
    let (first, after) = (state.next_var, leaf.path.continued(after));
    let ending = move |scripts| Ending::Call(name, arguments, proofs, scripts);
    let mut leaf = engine.tree.fork(leaf, vec![after], ending).pop()?;
    let path = &mut leaf.path;
    let mended = caller_frame.mend(path).and_then(|()| {
        split.map_or(Ok(()), |split| split.open(path))?;
        theories::use_assertion(path);
        path.note_provenance(first, Introduction::Call, frame.site.unwrap_or(frame.entry));
        Ok(())
    });
    if mended.is_err() || theories::has_loans(path) {
        engine.give_up_at(leaf, frame.site, Alarm::not_given_back());
        return None;
    }
    Some(leaf)
}
