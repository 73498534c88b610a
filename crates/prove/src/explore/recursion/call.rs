//! Calls by contract.

use std::collections::BTreeMap;
use std::rc::Rc;

use crashproof_logic::{Ending, Fact, Proof, Term, Var};

use super::contract::{Contract, Interface, hand_over};
use super::stack::Seam;
use super::{no_contract, unbounded};
use crate::explore::{Explorer, Frame, Leaf};
use crate::flow::Registers;
use crate::path::Path;

/// What calls do about the room that a contract demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// They take it for granted, in a round that serves only to find the invariants.
    Assumed,
    Bounded,
    /// They report that it may be missing.
    Unbounded,
}

/// The contracts of one round, by the entries of their functions.
pub(super) struct Group<'a> {
    /// The function of the outermost call.
    pub root: u64,
    /// That call, with only the resources that the contracts may take.
    pub scope: Path<'a>,
    pub depth: Depth,
    pub interfaces: BTreeMap<u64, Interface>,
    /// A function has none before its first call is seen.
    pub contracts: BTreeMap<u64, Contract>,
}

impl Group<'_> {
    pub fn has(&self, function: u64) -> bool {
        self.interfaces.contains_key(&function)
    }
}

/// The body of a contract, while it runs.
#[derive(Clone)]
pub(super) struct Body<'a> {
    pub group: Rc<Group<'a>>,
    pub function: u64,
    pub seam: Seam,
    /// The number of frames outside it.
    pub outside: usize,
}

/// A call of a contract from a body of its own group.
pub(in crate::explore) struct Reentry {
    pub(super) root: u64,
    pub(super) caller: u64,
    pub(super) callee: u64,
    /// `None` if the callee's entry does not cover it.
    pub(super) arguments: Option<Vec<Term>>,
    pub(super) wants: Interface,
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn reenter(
        &mut self,
        body: &Body<'a>,
        mut leaf: Leaf<'a>,
        Frame { entry, site }: Frame,
        relevant_after: Registers,
    ) -> Vec<Leaf<'a>> {
        let (Body { group, seam, .. }, path) = (body, &mut leaf.path);
        let lent = group.interfaces[&entry].lent;
        let Some(cut) = seam.close(path).and_then(|()| hand_over(path, lent)) else {
            self.give_up_at(leaf, site, no_contract());
            return Vec::new();
        };
        let contract = group.contracts.get(&entry);
        let arguments = contract.and_then(|contract| contract.admit(&group.scope, path));
        let reentry = Reentry {
            root: group.root,
            caller: body.function,
            callee: entry,
            arguments: arguments.clone(),
            wants: Interface {
                results: relevant_after & Registers::RESULTS,
                lent: cut.local,
            },
        };
        let mut leaf = self.tree.record(leaf, reentry);
        // The entry will be widened, and this round undone.
        let Some((contract, arguments)) = contract.zip(arguments) else {
            return Vec::new();
        };
        if group.depth == Depth::Unbounded {
            leaf.path.gaps.push(unbounded());
            self.report(&mut leaf.path, site);
        }
        self.invoke((contract, group.depth), leaf, arguments, site, |path| {
            cut.mend(path)?;
            seam.open(path)
        })
    }

    /// Gives the path after each exit, with its stack put together again by `resume`.
    pub(super) fn invoke(
        &mut self,
        (contract, depth): (&Contract, Depth),
        mut leaf: Leaf<'a>,
        arguments: Vec<Term>,
        site: Option<u64>,
        resume: impl Fn(&mut Path) -> Option<()>,
    ) -> Vec<Leaf<'a>> {
        let demands = contract.room.facts.iter();
        let base = contract.expanded.head.base;
        let demands: Vec<Fact> = demands.map(|f| f.substitute(base, &arguments)).collect();
        let mut waived = &demands[..];
        if depth == Depth::Bounded {
            for demand in std::mem::take(&mut waived) {
                leaf = self.establish(leaf, demand, site);
            }
        }
        let Some((proofs, paths)) = call(contract, &leaf.path, &arguments, waived) else {
            self.give_up_at(leaf, site, no_contract());
            return Vec::new();
        };
        let name = contract.name;
        let ending = move |scripts| Ending::Call(name, arguments, proofs, scripts);
        let mut returned = Vec::new();
        for mut leaf in self.tree.fork(leaf, paths, ending) {
            match leaf.path.solver.refute() {
                Some(refutation) => self.tree.finish(leaf, Ending::Absurd(refutation)),
                None if resume(&mut leaf.path).is_some() => returned.push(leaf),
                None => self.give_up_at(leaf, site, no_contract()),
            }
        }
        returned
    }

    fn establish(&mut self, leaf: Leaf<'a>, demand: &Fact, site: Option<u64>) -> Leaf<'a> {
        if leaf.path.holds(demand) {
            return leaf;
        }
        let [holds, fails] = self.suppose(leaf, demand.clone());
        if let Some(possible) = self.refute(fails, &[]) {
            self.give_up_at(possible, site, unbounded());
        }
        holds
    }
}

/// The proofs of all that a call needs but the `waived` facts, and the path after each exit.
fn call<'a>(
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
