//! Finds the contracts of a group by running their bodies again and again. The last round is the
//! proof.
//!
//! The entries are widened until they cover the inner calls, and the exits, at first none, until they
//! cover the paths that leave. Exits speak of the entries' parameters, so they start over whenever
//! one changes. Meanwhile the stack is assumed to suffice; the depth is bounded at the end.

use std::collections::BTreeMap;
use std::rc::Rc;

use crashproof_logic::{Ending, Int, Name, Resource, Saying, Sketch, Term};

use super::call::{Body, Depth, Group, Reentry};
use super::contract::{Contract, Interface, STACK_ALIGNMENT, hand_over};
use super::depth::{self, Call, Descent, Level, Room};
use super::member::Member;
use super::stack::{self, Cut, Seam};
use super::{no_contract, unwinds};
use crate::explore::tree::Checkpoint;
use crate::explore::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::path::{Guard, Path, STACK, anchor};

/// For each function of a group.
const MOST_ROUNDS: usize = 60;

/// What the rounds so far have found.
struct Draft<'a> {
    /// The outermost call: its frame, its path with the stack cut, and the same with only what the
    /// contracts may take.
    frame: Frame,
    outermost: Checkpoint,
    scope: Path<'a>,
    cut: Cut,
    members: BTreeMap<u64, Member<'a>>,
    depth: Depth,
}

/// One run of every body.
struct Round<'a> {
    group: Rc<Group<'a>>,
    runs: Vec<Run<'a>>,
    /// The outermost call, in the scope of the contracts.
    caller: Leaf<'a>,
}

struct Run<'a> {
    function: u64,
    start: Path<'a>,
    leaving: Vec<Leaf<'a>>,
}

/// A contract's name, entry and exits, as the certificate tells them.
type Header = (Name, Sketch, Vec<(Name, Sketch)>);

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

impl<'a> Draft<'a> {
    fn member(&mut self, function: u64) -> &mut Member<'a> {
        (self.members.get_mut(&function)).expect("only members have contracts")
    }

    fn interfaces(&self) -> BTreeMap<u64, Interface> {
        let members = self.members.iter();
        members
            .map(|(function, m)| (*function, m.interface))
            .collect()
    }

    /// A member's contract as it now stands, and the start of its body, given the outermost call.
    fn contract(
        &self,
        member: &Member<'a>,
        outer: &Path<'a>,
    ) -> Option<(Header, Contract, Path<'a>)> {
        let (invariant, linkage) = (member.entry.clone()?, member.linkage(outer));
        let stack = outer.object(STACK);
        let half = outer
            .range(&(&stack.stop - &stack.start))
            .low?
            .div_floor(&Int::new(2));
        let room =
            (member.room.clone()).unwrap_or_else(|| Room::of_at_least(&linkage.size(), half));
        let entry = linkage.entry(invariant.sketch.clone(), stack, &room.facts);
        let names: Vec<Name> = self.members.values().map(|member| member.name).collect();
        let state = outer.state.enter(&outer.state.expand(&entry), &[], &names);
        let start = outer.entered(state, &vec![Vec::new(); entry.parameters as usize]);
        let exits: Vec<_> = member
            .exits
            .iter()
            .filter_map(|e| e.sketch(&start))
            .collect();
        let contract = Contract {
            name: member.name,
            invariant,
            room,
            expanded: outer.state.contract(&entry, &exits),
        };
        Some(((member.name, entry, exits), contract, start))
    }
}

impl<'a> Explorer<'a, '_> {
    /// Runs the outermost call of a head.
    pub(super) fn infer_contracts(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let call = self.tree.checkpoint(leaf);
        let others = self.recursion.heads[&frame.entry].iter();
        let mut interfaces: BTreeMap<_, _> = others.map(|f| (*f, Interface::default())).collect();
        interfaces.entry(frame.entry).or_default().results = relevant_after & Registers::RESULTS;
        let mut current = self.draft(call, frame, &interfaces);
        for _ in 0..MOST_ROUNDS * interfaces.len() {
            let Some(draft) = &mut current else { break };
            let Some(mut round) = self.run_bodies(draft)? else {
                break;
            };
            let wanted = self.wanted_interfaces(draft);
            if wanted != round.group.interfaces {
                current = self.draft(call, frame, &wanted);
                continue;
            }
            let Some(jumps) = self.settle(draft, &mut round) else {
                continue;
            };
            let contract = &round.group.contracts[&frame.entry];
            let Some(arguments) = contract.admit(&draft.scope, &mut round.caller.path) else {
                break;
            };
            if draft.depth == Depth::Assumed {
                self.bound_depth(draft, &round, &arguments);
                continue;
            }
            let leaving = round.runs.into_iter().flat_map(|run| run.leaving);
            for (leaf, jump) in leaving.zip(jumps) {
                self.tree.finish(leaf, jump);
            }
            let (callee, mend) = ((contract, draft.depth), |path: &mut Path| {
                draft.cut.mend(path)
            });
            return Ok(self.invoke(callee, round.caller, arguments, frame.site, mend));
        }
        let leaf = self.tree.resume(call);
        self.give_up_at(leaf, frame.site, no_contract());
        Ok(Vec::new())
    }

    /// Contracts that serve only the outermost call.
    fn draft(
        &mut self,
        call: Checkpoint,
        frame: Frame,
        interfaces: &BTreeMap<u64, Interface>,
    ) -> Option<Draft<'a>> {
        let mut leaf = self.tree.resume(call);
        let cut = hand_over(&mut leaf.path, interfaces[&frame.entry].lent)?;
        let scope = offered(&leaf.path);
        let members = interfaces.iter().map(|(f, i)| (*f, self.member(*f, *i)));
        let mut members: BTreeMap<_, _> = members.collect();
        members.get_mut(&frame.entry)?.widen(&scope, &[&scope], &[]);
        Some(Draft {
            frame,
            outermost: self.tree.checkpoint(leaf),
            scope,
            cut,
            members,
            depth: Depth::Assumed,
        })
    }

    /// Undoes the previous round, defines the contracts as they now stand, and runs their bodies.
    fn run_bodies(&mut self, draft: &Draft<'a>) -> Result<Option<Round<'a>>, Timeout> {
        let leaf = self.tree.resume(draft.outermost);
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
            interfaces: draft.interfaces(),
            contracts,
        });
        paths.push(leaf.path.clone());
        let mut bodies = self.tree.fork(leaf, paths, |mut scripts| {
            let rest = scripts.pop().expect("the caller comes last");
            let group = headers.into_iter().zip(scripts);
            let group = group.map(|((name, entry, exits), body)| (name, entry, exits, body));
            Ending::Contracts(group.collect(), rest)
        });
        let caller = bodies.pop().expect("the caller comes last");
        let mut runs = Vec::new();
        for ((&function, contract), leaf) in group.contracts.iter().zip(bodies) {
            let least = &contract.room.least;
            let window = least - least.mod_floor(&Int::new(STACK_ALIGNMENT));
            let body = Body {
                group: Rc::clone(&group),
                function,
                seam: Seam {
                    deep: caller.path.free_slots(1)[0],
                    point: draft.members[&function].linkage(&draft.scope).top - window,
                },
                outside: self.frames.len(),
            };
            runs.push(self.run_body(draft, body, leaf)?);
        }
        Ok(Some(Round {
            group,
            runs,
            caller,
        }))
    }

    /// The paths that leave are put into the shape of an exit.
    fn run_body(
        &mut self,
        draft: &Draft,
        body: Body<'a>,
        mut leaf: Leaf<'a>,
    ) -> Result<Run<'a>, Timeout> {
        let (entry, site, seam) = (body.function, draft.frame.site, body.seam.clone());
        let member = &draft.members[&entry];
        let mut run = Run {
            function: entry,
            start: leaf.path.clone(),
            leaving: Vec::new(),
        };
        if seam.open(&mut leaf.path).is_none() {
            self.give_up_at(leaf, site, no_contract());
            return Ok(run);
        }
        self.recursion.open.push(body);
        let leaving = self.follow(leaf, Frame { entry, site }, member.interface.outputs());
        self.recursion.open.pop();
        let is_returned = |slot| run.start.state.resource(slot).is_some();
        let tidy = |path: &mut Path| {
            seam.close(path)
                .and_then(|()| stack::tidy(path, is_returned))
        };
        for mut leaf in leaving? {
            if leaf.path.state.pc != member.linkage(&draft.scope).back {
                self.give_up_at(leaf, site, unwinds());
            } else if tidy(&mut leaf.path).is_none() {
                self.give_up_at(leaf, site, no_contract());
            } else {
                run.leaving.push(leaf);
            }
        }
        Ok(run)
    }

    fn inner_calls(&self, draft: &Draft) -> Vec<(&Reentry, &Path<'a>)> {
        let all = self.tree.reentries_since(draft.outermost);
        all.filter(|(call, _)| call.root == draft.frame.entry)
            .collect()
    }

    fn wanted_interfaces(&self, draft: &Draft) -> BTreeMap<u64, Interface> {
        let mut interfaces = draft.interfaces();
        for (call, _) in self.inner_calls(draft) {
            let all = interfaces.entry(call.callee).or_default();
            all.results = all.results | call.wants.results;
            all.lent = all.lent | (call.wants.lent & draft.members[&call.callee].inputs);
        }
        interfaces
    }

    /// Gives the jump of each leaving path if all invariants can stay, and else changes some.
    fn settle(&mut self, draft: &mut Draft<'a>, round: &mut Round<'a>) -> Option<Vec<Ending>> {
        let leaving = round.runs.iter().flat_map(|run| &run.leaving);
        let unfinished = leaving.map(|leaf| &leaf.path.trace);
        let traces = self.tree.traces_since(draft.outermost).chain(unfinished);
        let guards: Vec<Guard> = traces.flat_map(|trace| trace.guards.clone()).collect();
        let guards = Vec::from_iter(&guards);
        self.keep_entries(draft, |member, scope, calls, are_covered| {
            (!are_covered)
                .then(|| member.widen(scope, calls, &guards))
                .is_some()
        })?;
        let fit = |run: &mut Run<'a>| {
            self.fit_exits(
                draft.member(run.function),
                &run.start,
                &mut run.leaving,
                &guards,
            )
        };
        let jumps: Vec<_> = round.runs.iter_mut().map(fit).collect();
        let jumps: Vec<_> = jumps.into_iter().collect::<Option<_>>()?;
        self.keep_entries(draft, |member, scope, calls, _| member.narrow(scope, calls))?;
        Some(jumps.into_iter().flatten().collect())
    }

    /// Offers each member its calls, and whether its entry covers them. Fails if `changes` says of
    /// any that it has changed its entry.
    fn keep_entries(
        &self,
        draft: &mut Draft<'a>,
        changes: impl Fn(&mut Member<'a>, &Path<'a>, &[&Path<'a>], bool) -> bool,
    ) -> Option<()> {
        let (calls, mut has_changed) = (self.inner_calls(draft), false);
        for (function, member) in &mut draft.members {
            let own = || calls.iter().filter(|(call, _)| call.callee == *function);
            let outermost = (*function == draft.frame.entry).then_some(&draft.scope);
            let paths: Vec<&Path> = outermost.into_iter().chain(own().map(|c| c.1)).collect();
            let are_covered = own().all(|(call, _)| call.arguments.is_some());
            has_changed |= changes(member, &draft.scope, &paths, are_covered);
        }
        if has_changed {
            (draft.members.values_mut()).for_each(Member::forget_consequences);
            draft.depth = Depth::Assumed;
        }
        (!has_changed).then_some(())
    }

    fn bound_depth(&self, draft: &mut Draft<'a>, round: &Round<'a>, arguments: &[Term]) {
        let (base, runs) = (draft.scope.state.next_var, &round.runs);
        let index = |function| runs.iter().position(|run| run.function == function);
        let levels = runs.iter().map(|run| {
            let sketch = &round.group.contracts[&run.function].invariant.sketch;
            Level {
                start: &run.start,
                size: draft.members[&run.function].linkage(&draft.scope).size(),
                measures: depth::measures(&base.fresh_terms(sketch.parameters), &sketch.facts),
            }
        });
        let inner = self
            .inner_calls(draft)
            .into_iter()
            .filter_map(|(call, path)| {
                let (callee, arguments) = (index(call.callee)?, call.arguments.as_deref()?);
                Some((
                    index(call.caller)?,
                    Call {
                        callee,
                        path,
                        arguments,
                    },
                ))
            });
        let descent = Descent {
            base,
            levels: levels.collect(),
            outermost: Call {
                callee: index(draft.frame.entry).expect("the root has a contract"),
                path: &round.caller.path,
                arguments,
            },
            inner: inner.collect(),
        };
        let rooms = descent.rooms();
        draft.depth = rooms.as_ref().map_or(Depth::Unbounded, |_| Depth::Bounded);
        for (run, room) in runs.iter().zip(rooms.unwrap_or_default()) {
            tracing::debug!(function = run.function, ?room.facts, "depth");
            draft.member(run.function).room = Some(room);
        }
    }
}
