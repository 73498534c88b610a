//! Finds the contracts of a group by running their bodies again and again. The last round is the
//! proof.
//!
//! The entries are widened until they cover the inner calls, and the exits, at first none, until they
//! cover the paths that leave. Exits speak of the entries' parameters, so they start over whenever
//! one changes. Meanwhile the stack is assumed to suffice; the depth is bounded at the end.

use std::collections::BTreeMap;
use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Ending, Int};
use crashproof_symex::state::Path;

use super::call::{Body, Group};
use super::draft::{self, Draft, Round, Run};
use super::state::Host;
use crate::calls::summary::alarms::no_contract;
use crate::calls::summary::body::Activation;
use crate::calls::summary::invoke::{Depth, invoke};
use crate::calls::summary::stack::StackSplit;
use crate::engine::{Engine, Frame, Interface, Leaf, Stop};

/// For each function of a group.
const MOST_ROUNDS: usize = 60;

/// Runs the outermost call of a head.
pub fn infer_contracts<'a>(
    engine: &mut Engine<'a>,
    host: &mut dyn Host<'a>,
    leaf: Leaf<'a>,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    let call = engine.tree.checkpoint(leaf);
    let others = host.recursion().heads[&frame.entry].iter();
    let mut interfaces: BTreeMap<_, _> = others.map(|f| (*f, Interface::default())).collect();
    interfaces.entry(frame.entry).or_default().results = relevant_after & engine.abi().results;
    let mut current = draft::first_draft(engine, call, frame, &interfaces);
    for _ in 0..MOST_ROUNDS * interfaces.len() {
        let Some(draft) = &mut current else { break };
        let Some(mut round) = run_bodies(engine, host, draft)? else {
            break;
        };
        let wanted = draft::wanted_interfaces(engine, draft);
        if wanted != round.group.interfaces {
            current = draft::first_draft(engine, call, frame, &wanted);
            continue;
        }
        let Some(jumps) = draft::settle(engine, draft, &mut round) else {
            continue;
        };
        let contract = &round.group.contracts[&frame.entry];
        let Some(arguments) = contract.admit(&draft.scope, &mut round.caller.path) else {
            break;
        };
        if draft.depth == Depth::Assumed {
            draft::bound_depth(engine, draft, &round, &arguments);
            continue;
        }
        let leaving = round.runs.into_iter().flat_map(|run| run.leaving);
        for (leaf, jump) in leaving.zip(jumps) {
            engine.tree.finish(leaf, jump);
        }
        let (callee, mend) = ((contract, draft.depth), |path: &mut Path| {
            draft.caller_frame.mend(path)
        });
        return Ok(invoke(
            engine,
            callee,
            round.caller,
            arguments,
            frame.site,
            mend,
        ));
    }
    let leaf = engine.tree.resume(call);
    engine.give_up_at(leaf, frame.site, no_contract());
    Ok(Vec::new())
}

/// Undoes the previous round, defines the contracts as they now stand, and runs their bodies.
fn run_bodies<'a>(
    engine: &mut Engine<'a>,
    host: &mut dyn Host<'a>,
    draft: &Draft<'a>,
) -> Result<Option<Round<'a>>, Stop> {
    let leaf = engine.tree.resume(draft.outermost);
    let (mut headers, mut contracts, mut paths) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (function, member) in &draft.members {
        if let Some((header, contract, start)) = draft.contract(member, &leaf.path) {
            headers.push(header);
            contracts.insert(*function, contract);
            paths.push(start);
        }
    }
    if !contracts.contains_key(&draft.frame.entry) {
        return Ok(None);
    }
    let group = Rc::new(Group {
        root: draft.frame.entry,
        scope: draft.scope.clone(),
        depth: draft.depth,
        is_in_loop: engine.loop_depth > 0,
        interfaces: draft.interfaces(),
        contracts,
    });
    paths.push(leaf.path.clone());
    let mut bodies = engine.tree.fork(leaf, paths, |mut scripts| {
        let rest = scripts.pop().expect("the caller comes last");
        let group = headers.into_iter().zip(scripts);
        let group = group.map(|((name, entry, exits), body)| (name, entry, exits, body));
        Ending::Contracts(group.collect(), rest)
    });
    let caller = bodies.pop().expect("the caller comes last");
    let mut runs = Vec::new();
    for ((&function, contract), leaf) in group.contracts.iter().zip(bodies) {
        let least = &contract.stack_bound.least;
        let window = least - least.mod_floor(&Int::new(engine.abi().stack_alignment));
        let member = &draft.members[&function];
        let linkage = member.linkage(&draft.scope);
        let split = StackSplit {
            deep: caller.path.free_slots(1)[0],
            point: linkage.top - window,
        };
        let activation = Activation {
            frame: Frame {
                entry: function,
                site: draft.frame.site,
            },
            split: &split,
            back: linkage.back,
            outputs: member.interface.outputs(engine.abi()),
            is_recursive: true,
        };
        host.recursion().open.push(Body {
            group: Rc::clone(&group),
            function,
            split: split.clone(),
            outside: engine.frames.len(),
        });
        let start = leaf.path.clone();
        let leaving = activation.run(engine, host, leaf);
        host.recursion().open.pop();
        runs.push(Run {
            function,
            start,
            leaving: leaving?,
        });
    }
    Ok(Some(Round {
        group,
        runs,
        caller,
    }))
}
