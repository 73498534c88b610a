//! The contract of a recursive function, and calls of it.
//!
//! Its entry is an invariant over the arguments and the memory of the outermost call, with more
//! parameters for what the calling convention passes. The frames of the inner callers, and the
//! blocks that they allocated, stay aside.

use std::rc::Rc;

use crashproof_binary::Register;
use crashproof_logic::{
    Edit, Ending, Fact, Int, Name, Note, Object, Resource, Saying, Sketch, Term, Var, le,
};

use super::depth::Room;
use super::stack::{Cut, Seam};
use super::{no_contract, unbounded};
use crate::explore::{Explorer, Leaf};
use crate::flow::{INSTRUCTION_SIZE, Registers};
use crate::join::Invariant;
use crate::path::{Path, STACK};

const STACK_ALIGNMENT: i128 = 16;

/// The registers that a function must give back, and whose values mean nothing to it.
pub(super) fn preserved() -> Registers {
    Registers::saved() - Registers::one(Register::STACK) - Registers::one(Register(4))
}

/// The parameters that follow those of the entry's invariant.
pub(super) struct Linkage {
    /// The ends of the free stack.
    pub bottom: Term,
    pub top: Term,
    pub back: Term,
    preserved: Vec<(Register, Term)>,
}

impl Linkage {
    pub fn new(first: Var) -> Self {
        let parameter = |index| Term::var(first.advance(index));
        Self {
            bottom: parameter(0) * STACK_ALIGNMENT,
            top: parameter(1) * STACK_ALIGNMENT,
            back: parameter(2) * i128::from(INSTRUCTION_SIZE),
            preserved: preserved().iter().zip((3..).map(parameter)).collect(),
        }
    }

    /// Their values on a path whose stack is cut.
    pub fn arguments(path: &Path) -> Option<Vec<Term>> {
        let (stack, alignment) = (path.object(STACK), Int::new(STACK_ALIGNMENT));
        let instruction = Int::new(INSTRUCTION_SIZE.into());
        let addresses = [
            stack.start.divide(&alignment),
            stack.stop.divide(&alignment),
            path.register(Register::LINK)?.divide(&instruction),
        ];
        let values = preserved().iter().map(|r| path.register(r).cloned());
        addresses.into_iter().chain(values).collect()
    }

    pub fn size(&self) -> Term {
        &self.top - &self.bottom
    }

    /// The whole entry, for a recursion that began with the free stack `outermost`.
    pub fn entry(&self, invariant: &Invariant, outermost: &Object, room: &Room) -> Sketch {
        let Self { bottom, top, .. } = self;
        let mut sketch = invariant.sketch.clone();
        sketch.parameters += 3 + self.preserved.len() as u32;
        let pointers = [(Register::STACK, top), (Register::LINK, &self.back)];
        let registers = &mut sketch.changed_registers;
        registers.extend(pointers.map(|(register, term)| (register, term.clone())));
        registers.extend(self.preserved.iter().cloned());
        let notes = [Note::new(bottom, top, Saying::Addressable)];
        let stack = Resource::Bytes(Object::new(bottom, top, true, notes));
        sketch.edits.push(Edit::Put(STACK, stack));
        let inside = [le(&outermost.start, bottom), le(top, &outermost.stop)];
        (sketch.facts).extend(inside.into_iter().chain(room.facts.iter().cloned()));
        sketch
    }
}

/// What calls do about the room that a contract demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Depth {
    /// They take it for granted, in a round that serves only to find the invariants.
    Assumed,
    Bounded,
    /// They report that it may be missing.
    Unbounded,
}

pub(super) struct Contract<'a> {
    pub name: Name,
    pub function: u64,
    /// The outermost call, with the resources that the function may use.
    pub scope: Path<'a>,
    pub invariant: Rc<Invariant>,
    pub room: Room,
    pub depth: Depth,
    pub seam: Seam,
    pub lent: Registers,
    /// The contract as the checker sees it.
    pub expanded: crashproof_logic::Contract,
}

/// A call of a contract from its own body.
pub(in crate::explore) struct Reentry {
    pub contract: Name,
    /// `None` if the entry does not cover it.
    pub arguments: Option<Vec<Term>>,
    pub(super) wants: Interface,
}

/// What the calls of a contract need of it, beside its invariants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Interface {
    /// The result registers that matter.
    pub results: Registers,
    /// The arguments that point to a variable of an inner caller.
    pub lent: Registers,
}

impl Interface {
    pub fn outputs(self) -> Registers {
        self.results | Registers::saved()
    }
}

impl Contract<'_> {
    /// Puts a path whose stack is cut into the entry's shape.
    pub fn admit(&self, path: &mut Path) -> Option<Vec<Term>> {
        let arrival = self.invariant.admit(&self.scope, path)?;
        Some([arrival.arguments, Linkage::arguments(path)?].concat())
    }
}

/// Prepares a path for a call by contract.
pub(super) fn hand_over(path: &mut Path, lent: Registers) -> Option<Cut> {
    path.name_registers(preserved(), false);
    Cut::make(path, lent)
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn reenter(
        &mut self,
        contract: &Contract<'a>,
        mut leaf: Leaf<'a>,
        site: Option<u64>,
        relevant_after: Registers,
    ) -> Vec<Leaf<'a>> {
        let path = &mut leaf.path;
        let Some(cut) = contract
            .seam
            .close(path)
            .and_then(|()| hand_over(path, contract.lent))
        else {
            self.give_up_at(leaf, site, no_contract());
            return Vec::new();
        };
        let arguments = contract.admit(path);
        let reentry = Reentry {
            contract: contract.name,
            arguments: arguments.clone(),
            wants: Interface {
                results: relevant_after & Registers::RESULTS,
                lent: cut.local,
            },
        };
        let mut leaf = self.tree.record(leaf, reentry);
        // The entry will be widened, and this round undone.
        let Some(arguments) = arguments else {
            return Vec::new();
        };
        if contract.depth == Depth::Unbounded {
            leaf.path.gaps.push(unbounded());
            self.report(&mut leaf.path, site);
        }
        self.invoke(contract, leaf, arguments, site, |path| {
            cut.mend(path)?;
            contract.seam.open(path)
        })
    }

    /// Gives the path after each exit, with its stack put together again by `resume`.
    pub(super) fn invoke(
        &mut self,
        contract: &Contract<'a>,
        mut leaf: Leaf<'a>,
        arguments: Vec<Term>,
        site: Option<u64>,
        resume: impl Fn(&mut Path) -> Option<()>,
    ) -> Vec<Leaf<'a>> {
        let demands = contract.room.facts.iter();
        let base = contract.expanded.head.base;
        let demands: Vec<Fact> = demands.map(|f| f.substitute(base, &arguments)).collect();
        let mut waived = &demands[..];
        if contract.depth == Depth::Bounded {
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
) -> Option<(Vec<crashproof_logic::Proof>, Vec<Path<'a>>)> {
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
