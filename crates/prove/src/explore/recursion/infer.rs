//! Finds a contract by running its body again and again. The last round is the proof.
//!
//! The entry is widened until it covers the inner calls, and the exits, at first none, until they
//! cover the paths that leave. Exits speak of the entry's parameters, so they start over whenever
//! it changes. Meanwhile the stack is assumed to suffice; the depth is bounded at the end.

use std::mem;
use std::rc::Rc;

use crashproof_binary::Register;
use crashproof_logic::{Ending, Int, Name, Resource, Saying, Term, Var};

use super::contract::{Contract, Depth, Interface, Linkage, Reentry, hand_over, preserved};
use super::depth::{self, Call, Descent, Room};
use super::exits::Exit;
use super::stack::{self, Cut, Seam};
use super::{no_contract, unwinds};
use crate::explore::block::pair;
use crate::explore::tree::Checkpoint;
use crate::explore::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::join::{Invariant, Widening};
use crate::path::{Guard, Path, STACK, anchor};

const MOST_ROUNDS: u32 = 80;

/// What the rounds so far have found.
struct Draft<'a> {
    name: Name,
    frame: Frame,
    interface: Interface,
    /// The outermost call with its stack cut, and the same with only what the contract may take.
    outermost: Checkpoint,
    scope: Path<'a>,
    cut: Cut,
    widening: Widening,
    entry: Rc<Invariant>,
    exits: Vec<Exit<'a>>,
    /// Each is narrowed at most once.
    narrowed_entry: bool,
    narrowed_exits: bool,
    depth: Depth,
    /// Once the depth is bounded.
    room: Option<Room>,
}

/// One run of the body.
struct Round<'a> {
    contract: Rc<Contract<'a>>,
    start: Path<'a>,
    leaving: Vec<Leaf<'a>>,
    /// The outermost call, in the scope of the contract.
    caller: Leaf<'a>,
}

/// A call without the free stack, and without the right to free blocks that only registers point
/// to: the function might forget its pointer, and a join would then take the block for a leak.
fn offered<'a>(call: &Path<'a>) -> Path<'a> {
    let memory = &call.state.memory;
    let is_stored = |first: &Term| {
        let object = |term: &Term| anchor(memory, term).map(|(slot, _)| slot);
        let objects = memory.iter().filter_map(|(_, r)| r.as_object());
        let mut notes = objects.flat_map(|object| object.notes.iter());
        notes.any(|n| matches!(&n.says, Saying::Contents(x, _) if object(x) == object(first)))
    };
    let mut state = call.state.clone();
    state.memory.retain(|(slot, resource)| match resource {
        Resource::Block(first, _) => is_stored(first),
        _ => *slot != STACK,
    });
    call.continued(state)
}

/// The values with which results may be related: the arguments, and the limits of comparisons.
/// The compared values themselves mean nothing at an exit.
fn limits(start: &Path, guards: &[&Guard]) -> Vec<Guard> {
    let arguments = Registers::ARGUMENTS
        .iter()
        .filter_map(|r| start.register(r));
    let all = arguments.chain(guards.iter().map(|guard| &guard.limit));
    let guard = |limit: &Term| Guard {
        value: Term::ZERO,
        sources: Vec::new(),
        limit: limit.clone(),
    };
    all.map(guard).collect()
}

impl Draft<'_> {
    fn base(&self) -> Var {
        self.scope.state.next_var
    }

    fn linkage(&self) -> Linkage {
        Linkage::new(self.base().advance(self.entry.sketch.parameters))
    }

    fn set_entry(&mut self, invariant: Invariant) {
        tracing::debug!(pc = self.frame.entry, %invariant, "entry");
        self.entry = Rc::new(invariant);
        self.exits.clear();
        self.narrowed_exits = false;
        (self.depth, self.room) = (Depth::Assumed, None);
    }
}

impl<'a> Explorer<'a, '_> {
    /// Runs the outermost call of a head.
    pub(super) fn infer_contract(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let call = self.tree.checkpoint(leaf);
        let interface = Interface {
            results: relevant_after & Registers::RESULTS,
            lent: Registers::NONE,
        };
        let mut current = self.draft(call, frame, interface);
        for _ in 0..MOST_ROUNDS {
            let Some(draft) = &mut current else { break };
            let Some(mut round) = self.run_body(draft)? else {
                break;
            };
            let interface = self.wanted_interface(draft);
            if interface != draft.interface {
                current = self.draft(call, frame, interface);
                continue;
            }
            if self.widen_entry(draft, &round) {
                continue;
            }
            let Some(jumps) = self.fit_exits(draft, &mut round) else {
                continue;
            };
            if !mem::replace(&mut draft.narrowed_entry, true) && self.narrow_entry(draft) {
                continue;
            }
            let Some(arguments) = round.contract.admit(&mut round.caller.path) else {
                break;
            };
            if draft.depth == Depth::Assumed {
                self.bound_depth(draft, &round, &arguments);
                continue;
            }
            for (leaf, jump) in round.leaving.into_iter().zip(jumps) {
                self.tree.finish(leaf, jump);
            }
            let mend = |path: &mut Path| draft.cut.mend(path);
            return Ok(self.invoke(&round.contract, round.caller, arguments, frame.site, mend));
        }
        let leaf = self.tree.resume(call);
        self.give_up_at(leaf, frame.site, no_contract());
        Ok(Vec::new())
    }

    /// A contract that serves only the outermost call.
    fn draft(&mut self, call: Checkpoint, frame: Frame, interface: Interface) -> Option<Draft<'a>> {
        let mut leaf = self.tree.resume(call);
        let cut = hand_over(&mut leaf.path, interface.lent)?;
        let scope = offered(&leaf.path);
        let (mut widening, relevant) = (Widening::default(), self.inputs(frame, interface));
        let entry = widening.next(&scope, None, (&[&scope], &[]), &[], relevant);
        Some(Draft {
            name: self.fresh_name(),
            frame,
            interface,
            outermost: self.tree.checkpoint(leaf),
            scope,
            cut,
            widening,
            entry: Rc::new(entry),
            exits: Vec::new(),
            narrowed_entry: false,
            narrowed_exits: false,
            depth: Depth::Assumed,
            room: None,
        })
    }

    /// The registers of which the entry's invariant speaks.
    fn inputs(&mut self, frame: Frame, interface: Interface) -> Registers {
        let function = self.flow.function(frame.entry, interface.outputs());
        let first = function.position(frame.entry);
        let relevant = function
            .block(first.expect("an entry starts a block"))
            .relevant;
        relevant - preserved() - Registers::one(Register::STACK) - Registers::one(Register::LINK)
    }

    /// Undoes the previous round, defines the contract as it now stands, and runs its body.
    fn run_body(&mut self, draft: &Draft<'a>) -> Result<Option<Round<'a>>, Timeout> {
        let leaf = self.tree.resume(draft.outermost);
        let (outer, linkage) = (&leaf.path, draft.linkage());
        let stack = outer.object(STACK);
        let Some(size) = outer.range(&(&stack.stop - &stack.start)).low else {
            return Ok(None);
        };
        let assumed = || Room::of_at_least(&linkage.size(), size.div_floor(&Int::new(2)));
        let room = draft.room.clone().unwrap_or_else(assumed);

        let entry = linkage.entry(&draft.entry, stack, &room);
        let state = (outer.state).enter(&outer.state.expand(&entry), &[], &[draft.name]);
        let start = outer.entered(state, &vec![Vec::new(); entry.parameters as usize]);
        let exits: Vec<_> = (draft.exits.iter().filter_map(|e| e.sketch(&start))).collect();
        let contract = Rc::new(Contract {
            name: draft.name,
            function: draft.frame.entry,
            scope: draft.scope.clone(),
            invariant: Rc::clone(&draft.entry),
            seam: Seam {
                deep: outer.free_slots(1)[0],
                point: &linkage.top - &room.least + room.least.mod_floor(&Int::new(16)),
            },
            room,
            lent: draft.interface.lent,
            depth: draft.depth,
            expanded: outer.state.contract(&entry, &exits),
        });

        let (name, paths) = (draft.name, vec![start.clone(), outer.clone()]);
        let [mut body, caller] = pair(self.tree.fork(leaf, paths, move |scripts| {
            let [body, rest] = pair(scripts);
            Ending::Contracts(vec![(name, entry, exits, body)], rest)
        }));
        if contract.seam.open(&mut body.path).is_none() {
            return Ok(None);
        }
        let open = (Rc::clone(&contract), self.frames.len());
        self.recursion.open.push(open);
        let leaving = self.follow(body, draft.frame, draft.interface.outputs());
        self.recursion.open.pop();
        let leaving = leaving?.into_iter();
        let leaving = leaving.filter_map(|leaf| self.returning(draft, &contract, leaf));
        let leaving = leaving.collect();
        Ok(Some(Round {
            contract,
            start,
            leaving,
            caller,
        }))
    }

    /// Puts a path that has left the body into the shape of an exit.
    fn returning(
        &mut self,
        draft: &Draft,
        contract: &Contract,
        mut leaf: Leaf<'a>,
    ) -> Option<Leaf<'a>> {
        let (path, owned) = (&mut leaf.path, &contract.expanded.head.entry.owned);
        let is_returned = |slot| owned.iter().any(|(other, _)| *other == slot);
        let gap = if path.state.pc != draft.linkage().back {
            unwinds()
        } else if (contract
            .seam
            .close(path)
            .and_then(|()| stack::tidy(path, is_returned)))
        .is_none()
        {
            no_contract()
        } else {
            return Some(leaf);
        };
        self.give_up_at(leaf, draft.frame.site, gap);
        None
    }

    fn inner_calls(&self, draft: &Draft) -> Vec<(&Reentry, &Path<'a>)> {
        let all = self.tree.reentries_since(draft.outermost);
        all.filter(|(call, _)| call.contract == draft.name)
            .collect()
    }

    fn guards<'s>(&'s self, draft: &Draft, round: &'s Round) -> Vec<&'s Guard> {
        let unfinished = round.leaving.iter().map(|leaf| &leaf.path.trace);
        let traces = self.tree.traces_since(draft.outermost).chain(unfinished);
        traces.flat_map(|trace| &trace.guards).collect()
    }

    fn wanted_interface(&mut self, draft: &Draft) -> Interface {
        let inputs = self.inputs(draft.frame, draft.interface);
        let calls = self.inner_calls(draft).into_iter();
        calls.fold(draft.interface, |all, (call, _)| Interface {
            results: all.results | call.wants.results,
            lent: all.lent | (call.wants.lent & inputs),
        })
    }

    /// Gives whether the entry had to change to serve the inner calls.
    fn widen_entry(&mut self, draft: &mut Draft<'a>, round: &Round<'a>) -> bool {
        let relevant = self.inputs(draft.frame, draft.interface);
        let calls = self.inner_calls(draft);
        if calls.iter().all(|(call, _)| call.arguments.is_some()) {
            return false;
        }
        let later: Vec<&Path> = calls.iter().map(|call| call.1).collect();
        let (scope, guards) = (&draft.scope, self.guards(draft, round));
        let earlier = [scope, &draft.entry.enter(scope, &[])];
        let (previous, paths) = (Some(&*draft.entry), (&earlier[..], &later[..]));
        let wider = (draft.widening).next(scope, previous, paths, &guards, relevant);
        draft.set_entry(wider);
        true
    }

    fn narrow_entry(&self, draft: &mut Draft<'a>) -> bool {
        let inner = self.inner_calls(draft).into_iter().map(|(_, path)| path);
        let paths: Vec<&Path> = inner.chain([&draft.scope]).collect();
        let tighter = draft.widening.narrowed(&draft.scope, &draft.entry, &paths);
        tighter.map(|entry| draft.set_entry(entry)).is_some()
    }

    /// Gives the jump of each leaving path if the exits can stay as they are, and else changes them.
    fn fit_exits(&mut self, draft: &mut Draft<'a>, round: &mut Round<'a>) -> Option<Vec<Ending>> {
        let (start, outputs) = (&round.start, draft.interface.outputs());
        let (mut owners, mut jumps) = (Vec::new(), Vec::new());
        for leaf in &mut round.leaving {
            let owner = self.exit_for(&mut draft.exits, leaf, outputs);
            jumps.push(draft.exits[owner].jump(start, &mut leaf.path));
            owners.push(owner);
        }
        let is_stable = jumps.iter().all(Option::is_some);
        if is_stable && mem::replace(&mut draft.narrowed_exits, true) {
            return jumps.into_iter().collect();
        }
        let limits = limits(start, &self.guards(draft, round));
        let mut has_changed = !is_stable;
        for (index, exit) in draft.exits.iter_mut().enumerate() {
            let own = || (0..owners.len()).filter(|leaf| owners[*leaf] == index);
            let paths: Vec<&Path> = own().map(|leaf| &round.leaving[leaf].path).collect();
            if is_stable {
                has_changed |= exit.narrow(start, &paths);
            } else if own().any(|leaf| jumps[leaf].is_none()) {
                exit.widen(start, &paths, &Vec::from_iter(&limits));
            }
        }
        jumps
            .into_iter()
            .collect::<Option<_>>()
            .filter(|_| !has_changed)
    }

    fn bound_depth(&self, draft: &mut Draft<'a>, round: &Round<'a>, arguments: &[Term]) {
        let calls = self.inner_calls(draft).into_iter();
        let inner = calls.filter_map(|(call, path)| {
            let arguments = call.arguments.as_deref()?;
            Some(Call { path, arguments })
        });
        let path = &round.caller.path;
        let descent = Descent {
            start: &round.start,
            base: draft.base(),
            size: draft.linkage().size(),
            outermost: Call { path, arguments },
            inner: inner.collect(),
        };
        let sketch = &draft.entry.sketch;
        let parameters = draft.base().fresh_terms(sketch.parameters);
        draft.room = descent.room(&depth::measures(&parameters, &sketch.facts));
        draft.depth = (draft.room.as_ref()).map_or(Depth::Unbounded, |_| Depth::Bounded);
        tracing::debug!(demand = ?draft.room.as_ref().map(|room| &room.facts), "depth");
    }
}
