//! Decides whether a call is inlined, defines a contract, or uses one.

use std::collections::BTreeSet;

use crashproof_binary::RegisterSet;
use crashproof_symex::state::Heuristic;

use super::call::Body;
use super::state::{Host, Recursion};
use super::{call, infer};
use crate::engine::{Engine, Frame, Leaf, Stop};

/// A function is inlined into so many calls of itself.
const MOST_REENTRIES: usize = 2;
const MOST_DEEP_REENTRIES: usize = 4;

/// Fewer contracts are more precise, and an attempt can afford them for so many steps.
const PATIENT_STEPS: u64 = 20_000;

/// Whether a function that a body calls has led to the outermost call too, by way of a loop.
fn is_better_root(engine: &Engine, body: &Body, entry: u64) -> bool {
    let is_costly = engine.executed > PATIENT_STEPS || !engine.shapes.borrow().pools().is_empty();
    body.group.is_in_loop
        && is_costly
        && engine.config.symex.uses(Heuristic::OuterHeads)
        && (engine.frames[..body.outside].iter()).any(|(frame, _)| frame.entry == entry)
}

/// Uses or defines a contract for a recursive call, and gives the paths that leave it. Any other call
/// is left to the host.
pub fn dispatch<'a>(
    engine: &mut Engine<'a>,
    host: &mut dyn Host<'a>,
    leaf: Leaf<'a>,
    frame: Frame,
    relevant_after: RegisterSet,
) -> Result<Vec<Leaf<'a>>, Stop> {
    let (entry, Recursion { heads, open, .. }) = (frame.entry, host.recursion());
    let defining = open.iter().position(|body| body.group.has(entry));
    let inside = &engine.frames[open.last().map_or(0, |body| body.outside)..];
    let most = if engine.config.deep_inlining {
        MOST_DEEP_REENTRIES
    } else {
        MOST_REENTRIES
    };
    match defining.map(|index| &open[index..]) {
        Some([body]) => {
            let body = body.clone();
            host.recursion().reentries += 1;
            let calls = call::fold_arguments(engine, leaf, entry).into_iter();
            let each =
                calls.flat_map(|leaf| call::reenter(engine, &body, leaf, frame, relevant_after));
            return Ok(each.collect());
        }
        // What seemed to be recursions of their own lie on a cycle with this one.
        Some([outer, inner @ ..]) => {
            let group = heads.entry(outer.group.root).or_default();
            group.extend(inner.iter().map(|body| body.group.root));
        }
        _ if heads.contains_key(&entry) => {
            let mut leaving = Vec::new();
            for leaf in call::fold_arguments(engine, leaf, entry) {
                leaving.extend(infer::infer_contracts(
                    engine,
                    host,
                    leaf,
                    frame,
                    relevant_after,
                )?);
            }
            return Ok(leaving);
        }
        _ if matches!(&open[..], [body] if is_better_root(engine, body, entry)) => {
            let root = open[0].group.root;
            let mut group = heads[&root].clone();
            group.insert(root);
            heads.insert(entry, group);
        }
        _ if inside.iter().filter(|(f, _)| f.entry == entry).count() <= most => {
            return host.call_plainly(engine, leaf, frame, relevant_after);
        }
        _ => _ = heads.insert(entry, BTreeSet::new()),
    }
    engine.candidates.has_recursion = true;
    host.recursion().must_restart = true;
    Ok(Vec::new())
}
