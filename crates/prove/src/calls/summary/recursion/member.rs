//! What the rounds so far have found for one function of a group.

use std::mem;
use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Ending, Name, Resource, Slot, Term};
use crashproof_symex::state::{Guard, Path};

use crate::calls::summary::contract::StackBound;
use crate::calls::summary::exits::{self, Exit};
use crate::calls::summary::lending::loan_slot;
use crate::calls::summary::linkage::{Linkage, inputs};
use crate::domain::{Invariant, Widening};
use crate::engine::{Engine, Interface, Leaf};

pub struct Member<'a> {
    pub name: Name,
    pub interface: Interface,
    /// The registers of which the entry's invariant speaks.
    pub inputs: RegisterSet,
    widening: Widening,
    pub entry: Option<Rc<Invariant>>,
    pub exits: Vec<Exit<'a>>,
    /// Once the depth is bounded.
    pub stack_bound: Option<StackBound>,
    /// Each is narrowed at most once.
    narrowed_entry: bool,
    narrowed_exits: bool,
}

/// The values with which results may be related: the arguments, and the limits of comparisons.
/// The compared values themselves mean nothing at an exit.
fn limits(start: &Path, guards: &[&Guard]) -> Vec<Guard> {
    let passed = Vec::from_iter(start.abi().arguments.iter());
    let arguments = passed.iter().filter_map(|r| start.register(*r));
    // The depth of a structure that is built may fall as an argument rises.
    let negated = arguments
        .clone()
        .filter(|_| start.context.precision.shapes)
        .map(|it| -it);
    let negated = Vec::from_iter(negated);
    let measures = start.state.memory.iter().filter_map(|(_, it)| match it {
        Resource::Predicate(_, arguments) => arguments.last(),
        _ => None,
    });
    let all = arguments
        .chain(&negated)
        .chain(measures)
        .chain(guards.iter().map(|guard| &guard.limit));
    let guard = |limit: &Term| Guard {
        value: Term::ZERO,
        sources: Vec::new(),
        limit: limit.clone(),
    };
    all.map(guard).collect()
}

impl<'a> Member<'a> {
    pub fn linkage(&self, scope: &Path) -> Linkage {
        let count = (self.entry.as_ref()).map_or(0, |entry| entry.sketch.parameters);
        Linkage::new(scope.abi(), scope.state.next_var.advance(count))
    }

    /// Each call with only what the contract may take, and so without its caller's frame.
    fn offers(&self, scope: &Path, calls: &[&Path<'a>]) -> Vec<Path<'a>> {
        let loans: Vec<Slot> = self.interface.lent.iter().map(loan_slot).collect();
        let offer = |call: &&Path<'a>| {
            let mut state = call.state.clone();
            (state.memory)
                .retain(|(slot, _)| scope.state.resource(*slot).is_some() || loans.contains(slot));
            call.continued(state)
        };
        calls.iter().map(offer).collect()
    }

    /// Makes the entry cover these calls too.
    pub fn widen(&mut self, scope: &Path<'a>, calls: &[&Path<'a>], guards: &[&Guard]) {
        let previous = self.entry.as_deref();
        let covered = previous.map(|entry| entry.enter(scope, &[]));
        let (earlier, later) = (Vec::from_iter(&covered), self.offers(scope, calls));
        let paths = (&earlier[..], &Vec::from_iter(&later)[..]);
        let invariant = (self.widening).next(scope, previous, paths, guards, self.inputs);
        tracing::debug!(name = self.name.0, %invariant, "entry");
        self.entry = Some(Rc::new(invariant));
    }

    /// Gives whether the entry could be tightened to these calls, which are all that it has.
    pub fn narrow(&mut self, scope: &Path<'a>, calls: &[&Path<'a>]) -> bool {
        if calls.is_empty() || mem::replace(&mut self.narrowed_entry, true) {
            return false;
        }
        let offers = self.offers(scope, calls);
        let tighter = (self.entry.as_ref()).and_then(|entry| {
            self.widening
                .narrowed(scope, entry, &Vec::from_iter(&offers))
        });
        tighter
            .map(|entry| self.entry = Some(Rc::new(entry)))
            .is_some()
    }

    /// Drops all that rests on the entries of the group.
    pub fn forget_consequences(&mut self) {
        self.exits.clear();
        self.narrowed_exits = false;
        self.stack_bound = None;
    }
}

pub fn new_member<'a>(engine: &mut Engine<'a>, entry: u64, interface: Interface) -> Member<'a> {
    Member {
        name: engine.fresh_name(),
        interface,
        inputs: inputs(engine, entry, interface.outputs(engine.abi())),
        widening: Widening::new(engine.config.joins),
        entry: None,
        exits: Vec::new(),
        stack_bound: None,
        narrowed_entry: false,
        narrowed_exits: false,
    }
}

/// Gives the jump of each leaving path if the exits can stay as they are, and else changes them.
pub fn fit_exits<'a>(
    engine: &mut Engine<'a>,
    member: &mut Member<'a>,
    start: &Path<'a>,
    leaving: &mut [Leaf<'a>],
    guards: &[&Guard],
) -> Option<Vec<Ending>> {
    let (mut owners, mut jumps) = (Vec::new(), Vec::new());
    for leaf in &mut *leaving {
        let owner = exits::exit_for(
            engine,
            &mut member.exits,
            leaf,
            member.interface.outputs(engine.abi()),
        );
        jumps.push(member.exits[owner].jump(start, &mut leaf.path));
        owners.push(owner);
    }
    let is_stable = jumps.iter().all(Option::is_some);
    if is_stable && mem::replace(&mut member.narrowed_exits, true) {
        return jumps.into_iter().collect();
    }
    let limits = limits(start, guards);
    let mut has_changed = !is_stable;
    for (index, exit) in member.exits.iter_mut().enumerate() {
        let own = || (0..owners.len()).filter(|leaf| owners[*leaf] == index);
        let paths: Vec<&Path> = own().map(|leaf| &leaving[leaf].path).collect();
        if is_stable {
            has_changed |= exit.narrow(start, &paths);
        } else if own().any(|leaf| jumps[leaf].is_none()) {
            exit.widen(start, &paths, &Vec::from_iter(&limits));
        }
    }
    let jumps: Option<_> = jumps.into_iter().collect();
    jumps.filter(|_| !has_changed)
}
