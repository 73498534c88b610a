//! A call that is not recursive: it is inlined, or uses a summary, or makes one.

use std::mem;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Int, Slot, Term};
use crashproof_symex::bits;
use crashproof_symex::state::{Path, STACK};

use super::sharing::{Callee, Sharer, Sharing};
use super::summary::{Entry, Summary};
use crate::calls::inline;
use crate::calls::summary::invoke::{Depth, invoke};
use crate::calls::summary::lending::hand_over_footprint;
use crate::calls::summary::linkage::inputs;
use crate::domain::{Invariant, Store, Widening};
use crate::engine::{Engine, Frame, Leaf, Stop};

/// A call whose footprint has been handed over.
struct Call<'a> {
    callee: Callee,
    frame: Frame,
    inputs: RegisterSet,
    /// With only the footprint.
    offer: Path<'a>,
    /// Of the free stack.
    room: Int,
}

fn shared<'h, 'a>(host: &'h mut impl Sharer<'a>) -> &'h mut Sharing<'a> {
    host.sharing().expect("it is below the harness")
}

pub fn call_plainly<'a>(
    engine: &mut Engine<'a>,
    host: &mut impl Sharer<'a>,
    leaf: Leaf<'a>,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    if host.sharing().is_none() || engine.context.hints.functions.contains_key(&frame.entry) {
        return inline::enter(engine, host, leaf, frame, relevant_after);
    }
    let outputs = relevant_after & engine.abi().results | engine.abi().saved;
    let function = engine.cfgs.function(frame.entry, relevant_after);
    let passed = (function.inputs() & engine.abi().arguments).iter();
    let constants = passed.map(|it| leaf.path.register(it)?.as_constant().cloned());
    let callee = (frame.entry, outputs, constants.collect());
    let mut leaf = leaf;
    if shared(host)
        .records
        .get(&callee)
        .is_some_and(|it| it.deserves_summary())
        && !has_area(&leaf.path)
    {
        match call_shared(engine, host, leaf, frame, callee.clone())? {
            Ok(leaving) => return Ok(leaving),
            Err(refused) => leaf = *refused,
        }
    }
    let (steps, reentries) = (engine.executed, host.recursion().reentries);
    let leaving = inline::enter(engine, host, leaf, frame, relevant_after)?;
    let is_on_cycle = host.recursion().reentries > reentries;
    let record = shared(host).records.entry(callee).or_default();
    record.calls += 1;
    record.steps += engine.executed - steps;
    record.is_on_cycle |= is_on_cycle;
    Ok(leaving)
}

/// Whether the size of some block is a product. A summary would not say how that of a copy is related to it.
fn has_area(path: &Path) -> bool {
    let mut sizes = path
        .objects()
        .map(|(_, object)| &object.stop - &object.start);
    sizes.any(|size| bits::has_product(path, &size))
}

fn offered<'a>(path: &Path<'a>, footprint: Vec<Slot>) -> Path<'a> {
    let mut offer = path.continued(path.state.clone());
    offer
        .state
        .memory
        .retain(|(slot, _)| footprint.contains(slot));
    offer.borrowed = footprint.into();
    offer
}

/// Gives the path back if no summary serves it.
fn call_shared<'a>(
    engine: &mut Engine<'a>,
    host: &mut impl Sharer<'a>,
    mut leaf: Leaf<'a>,
    frame: Frame,
    callee: Callee,
) -> Result<Result<Vec<Leaf<'a>>, Box<Leaf<'a>>>, Stop> {
    let (inputs, mut path) = (inputs(engine, frame.entry, callee.1), leaf.path.clone());
    let Ok((caller_frame, footprint)) =
        hand_over_footprint(&mut path, inputs, &shared(host).lasting)
    else {
        return Ok(Err(leaf.into()));
    };
    let stack = path.object(STACK);
    let Some(room) = path.range(&(&stack.stop - &stack.start)).low else {
        return Ok(Err(leaf.into()));
    };
    let call = Call {
        callee,
        frame,
        inputs,
        offer: offered(&path, footprint),
        room,
    };
    // The caller's other pointers are no part of the entry, so nothing in the footprint is a leak.
    let borrowed = mem::replace(&mut path.borrowed, call.offer.borrowed.clone());
    let mut admitted = admit(shared(host), &call, &mut path);
    if admitted.is_none() && summarise(engine, host, &call)? {
        admitted = admit(shared(host), &call, &mut path);
        let record = shared(host).records.entry(call.callee.clone()).or_default();
        record.failures += u32::from(admitted.is_none());
    }
    let Some((index, arguments)) = admitted else {
        return Ok(Err(leaf.into()));
    };
    let summary = &shared(host).summaries[index];
    summary.inform(engine, &mut path, frame.site, &arguments);
    (path.borrowed, engine.candidates.shares) = (borrowed, true);
    leaf.path = path;
    let (contract, mend) = ((&summary.contract, Depth::Bounded), |path: &mut Path| {
        caller_frame.mend(path)
    });
    Ok(Ok(invoke(
        engine, contract, leaf, arguments, frame.site, mend,
    )))
}

/// The positions of the summaries that are like a call, the newest first.
fn alike<'s>(sharing: &'s Sharing, call: &'s Call) -> impl Iterator<Item = usize> {
    let store = Store::of(&call.offer, call.inputs);
    let own = sharing.records[&call.callee].summaries.iter().rev();
    own.copied().filter(move |it| {
        sharing.summaries[*it].widening.is_some() && sharing.summaries[*it].is_like(&store)
    })
}

fn admit(sharing: &Sharing, call: &Call, path: &mut Path) -> Option<(usize, Vec<Term>)> {
    alike(sharing, call).find_map(|index| {
        let contract = &sharing.summaries[index].contract;
        (contract.stack_bound.least <= call.room).then_some(())?;
        Some((index, contract.admit(&sharing.scope, path)?))
    })
}

/// An entry that covers a call, and the calls of a summary that it is to replace.
fn entry_for<'a>(
    engine: &Engine<'a>,
    sharing: &Sharing<'a>,
    call: &Call<'a>,
    replaced: Option<&Summary<'a>>,
) -> Entry<'a> {
    let (scope, joins) = (&sharing.scope, engine.config.joins);
    let Some((old, mut widening)) = replaced.and_then(|it| Some((it, it.widening.clone()?))) else {
        let sizes = Vec::from_iter(scope.objects().map(|(_, it)| &it.stop - &it.start));
        let invariant = Invariant::covering(scope, joins, &[&call.offer], (call.inputs, &sizes));
        return Entry {
            example: call.offer.clone(),
            invariant,
            widening: Widening::new(joins),
            room: call.room.clone(),
        };
    };
    let mut covered = old.covered.clone();
    covered.borrowed = call.offer.borrowed.clone();
    let (paths, guards) = (
        (&[&covered][..], &[&call.offer][..]),
        Vec::from_iter(&old.guards),
    );
    let invariant = widening.next(
        scope,
        Some(&old.contract.invariant),
        paths,
        &guards,
        call.inputs,
    );
    Entry {
        example: call.offer.clone(),
        invariant,
        widening,
        room: call.room.clone(),
    }
}

/// Gives whether it has made a summary that opens no new check.
fn summarise<'a>(
    engine: &mut Engine<'a>,
    host: &mut impl Sharer<'a>,
    call: &Call<'a>,
) -> Result<bool, Stop> {
    let sharing = shared(host);
    if !sharing.records[&call.callee].may_have_more() {
        return Ok(false);
    }
    let replaced = alike(sharing, call).next();
    let entry = entry_for(
        engine,
        sharing,
        call,
        replaced.map(|it| &sharing.summaries[it]),
    );
    tracing::debug!(function = call.frame.entry, "summary {}", entry.invariant);
    let (scope, alarmed) = (sharing.scope.clone(), engine.alarmed.clone());
    sharing.open.push(engine.frames.len());
    let bodies = mem::take(&mut host.recursion().open);
    let summary = Summary::prove(engine, host, (&scope, entry), (call.frame, call.callee.1));
    host.recursion().open = bodies;
    let is_void = host.is_void();
    let sharing = shared(host);
    sharing.open.pop();
    let (summary, record) = (
        summary?,
        sharing.records.entry(call.callee.clone()).or_default(),
    );
    if is_void || engine.alarmed.len() > alarmed.len() {
        tracing::debug!(
            function = call.frame.entry,
            "summary refused: {:x?}",
            engine.alarmed.difference(&alarmed)
        );
        record.failures += 1;
        engine.alarmed = alarmed;
        return Ok(false);
    }
    record.summaries.push(sharing.summaries.len());
    sharing.summaries.push(summary);
    if let Some(index) = replaced {
        sharing.summaries[index].widening = None;
    }
    Ok(true)
}
