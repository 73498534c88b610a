//! A call by an inferred contract.

use crashproof_logic::{Ending, Fact, Proof, Term, Var};
use crashproof_symex::state::{Path, Refusal};

use super::alarms::{no_contract, unbounded};
use super::contract::Contract;
use super::results::unpack;
use crate::engine::{Engine, Leaf};

/// What calls do about the stack bound that a contract demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// They take it for granted, in a round that serves only to find the invariants.
    Assumed,
    Bounded,
    /// They report that it may be missing.
    Unbounded,
}

/// Gives the path after each exit, with its stack put together again by `resume`.
pub fn invoke<'a>(
    engine: &mut Engine<'a>,
    (contract, depth): (&Contract, Depth),
    mut leaf: Leaf<'a>,
    arguments: Vec<Term>,
    site: Option<u64>,
    resume: impl Fn(&mut Path) -> Result<(), Refusal>,
) -> Vec<Leaf<'a>> {
    let demands = contract.stack_bound.facts.iter();
    let base = contract.expanded.head.base;
    let demands: Vec<Fact> = demands.map(|f| f.substitute(base, &arguments)).collect();
    let mut waived = &demands[..];
    if depth == Depth::Bounded {
        for demand in std::mem::take(&mut waived) {
            leaf = establish_bound(engine, leaf, demand, site);
        }
    }
    let Some((proofs, paths)) = enter_and_return(contract, &leaf.path, &arguments, waived) else {
        engine.give_up_at(leaf, site, no_contract());
        return Vec::new();
    };
    let name = contract.name;
    let ending = move |scripts| Ending::Call(name, arguments, proofs, scripts);
    let mut returned = Vec::new();
    for mut leaf in engine.tree.fork(leaf, paths, ending) {
        match leaf.path.solver.refute() {
            Some(refutation) => engine.tree.finish(leaf, Ending::Absurd(refutation)),
            None if resume(&mut leaf.path)
                .and_then(|()| unpack(&mut leaf.path))
                .is_ok() =>
            {
                returned.push(leaf)
            }
            None => engine.give_up_at(leaf, site, no_contract()),
        }
    }
    returned
}

fn establish_bound<'a>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    demand: &Fact,
    site: Option<u64>,
) -> Leaf<'a> {
    if leaf.path.holds(demand) {
        return leaf;
    }
    let [holds, fails] = engine.suppose(leaf, demand.clone());
    if let Some(possible) = engine.refute(fails, &[]) {
        engine.give_up_at(possible, site, unbounded());
    }
    holds
}

/// The proofs of all that a call needs but the `waived` facts, and the path after each exit.
fn enter_and_return<'a>(
    contract: &Contract,
    path: &Path<'a>,
    arguments: &[Term],
    waived: &[Fact],
) -> Option<(Vec<Proof>, Vec<Path<'a>>)> {
    let (expanded, state) = (&contract.expanded, &path.state);
    let (mut goals, aside) = (state.arrive(contract.name, &expanded.head, arguments))
        .inspect_err(|reason| tracing::debug!(?reason, "call"))
        .ok()?;
    goals.retain(|goal| !waived.contains(goal));
    let proofs = (path.prove_all(&goals))
        .inspect_err(|goal| tracing::debug!(%goal, "call"))
        .ok()?;
    let passed = &arguments[..contract.invariant.sketch.parameters as usize];
    let sources: Vec<Var> = passed.iter().flat_map(|term| path.sources(term)).collect();
    let states = state.returns(expanded, arguments, &aside).ok()?;
    let paths = (states.into_iter().zip(&expanded.exits))
        .map(|(state, exit)| path.entered(state, &vec![sources.clone(); exit.count as usize]));
    Some((proofs, paths.collect()))
}
