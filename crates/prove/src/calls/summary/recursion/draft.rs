//! The contracts of a group as the rounds so far have found them, and how a round changes them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crashproof_logic::{Ending, Int, Name, Resource, Saying, Term};
use crashproof_symex::state::{Guard, Path, STACK, anchor};

use super::call::Group;
use super::depth::{Call, Descent, Level, measures};
use super::member::{self, Member};
use crate::calls::summary::body::borrow_all;
use crate::calls::summary::contract::{Contract, StackBound};
use crate::calls::summary::invoke::Depth;
use crate::calls::summary::lending::{CallerFrame, hand_over};
use crate::engine::{Checkpoint, Engine, Frame, Header, Interface, Leaf, Reentry};

/// What the rounds so far have found.
pub struct Draft<'a> {
    /// The outermost call: its frame, its path with the stack cut, and the same with only what the
    /// contracts may take.
    pub frame: Frame,
    pub outermost: Checkpoint,
    pub scope: Path<'a>,
    pub caller_frame: CallerFrame,
    pub members: BTreeMap<u64, Member<'a>>,
    pub depth: Depth,
}

impl<'a> Draft<'a> {
    pub fn member(&mut self, function: u64) -> &mut Member<'a> {
        (self.members.get_mut(&function)).expect("only members have contracts")
    }

    pub fn interfaces(&self) -> BTreeMap<u64, Interface> {
        let members = self.members.iter();
        members
            .map(|(function, m)| (*function, m.interface))
            .collect()
    }

    /// A member's contract as it now stands, and the start of its body, given the outermost call.
    pub fn contract(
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
        let stack_bound = (member.stack_bound.clone())
            .unwrap_or_else(|| StackBound::of_at_least(&linkage.size(), half));
        let entry = linkage.entry(invariant.sketch.clone(), stack, &stack_bound.facts);
        let names: Vec<Name> = self.members.values().map(|member| member.name).collect();
        let state = outer.state.enter(&outer.state.expand(&entry), &[], &names);
        let mut start = outer.entered(state, &vec![Vec::new(); entry.parameters as usize]);
        borrow_all(&mut start);
        let exits: Vec<_> = member
            .exits
            .iter()
            .filter_map(|e| e.sketch(outer, &start))
            .collect();
        let contract = Contract {
            name: member.name,
            invariant,
            stack_bound,
            expanded: outer.state.contract(&entry, &exits),
        };
        Some(((member.name, entry, exits), contract, start))
    }
}

/// One run of every body.
pub struct Round<'a> {
    pub group: Rc<Group<'a>>,
    pub runs: Vec<Run<'a>>,
    /// The outermost call, in the scope of the contracts.
    pub caller: Leaf<'a>,
}

pub struct Run<'a> {
    pub function: u64,
    pub start: Path<'a>,
    pub leaving: Vec<Leaf<'a>>,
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

/// Contracts that serve only the outermost call.
pub fn first_draft<'a>(
    engine: &mut Engine<'a>,
    call: Checkpoint,
    frame: Frame,
    interfaces: &BTreeMap<u64, Interface>,
) -> Option<Draft<'a>> {
    let mut leaf = engine.tree.resume(call);
    let caller_frame = hand_over(&mut leaf.path, interfaces[&frame.entry].lent).ok()?;
    let scope = offered(&leaf.path);
    let members = interfaces
        .iter()
        .map(|(f, i)| (*f, member::new_member(engine, *f, *i)));
    let mut members: BTreeMap<_, _> = members.collect();
    members.get_mut(&frame.entry)?.widen(&scope, &[&scope], &[]);
    Some(Draft {
        frame,
        outermost: engine.tree.checkpoint(leaf),
        scope,
        caller_frame,
        members,
        depth: Depth::Assumed,
    })
}

fn inner_calls<'e, 'a>(engine: &'e Engine<'a>, draft: &Draft) -> Vec<(&'e Reentry, &'e Path<'a>)> {
    let all = engine.tree.reentries_since(draft.outermost);
    all.filter(|(call, _)| call.root == draft.frame.entry)
        .collect()
}

pub fn wanted_interfaces(engine: &Engine, draft: &Draft) -> BTreeMap<u64, Interface> {
    let mut interfaces = draft.interfaces();
    for (call, _) in inner_calls(engine, draft) {
        let all = interfaces.entry(call.callee).or_default();
        all.results = all.results | call.wants.results;
        all.lent = all.lent | (call.wants.lent & draft.members[&call.callee].inputs);
    }
    interfaces
}

/// The constants with which functions compare their arguments, told of what other functions pass
/// there. Often only one function of a cycle checks the depth.
fn callees_guards(engine: &Engine, draft: &Draft, runs: &[Run], guards: &[Guard]) -> Vec<Guard> {
    let limited = guards.iter().filter(|it| it.limit.as_constant().is_some());
    let limited = BTreeSet::from_iter(limited.map(|it| (&it.value, &it.limit)));
    let mut told = Vec::new();
    for (call, path) in inner_calls(engine, draft) {
        let callee = runs.iter().find(|run| run.function == call.callee);
        let Some(callee) = callee.filter(|_| call.caller != call.callee) else {
            continue;
        };
        for register in engine.abi().arguments.iter() {
            let both = callee.start.register(register).zip(path.register(register));
            told.extend(both.iter().flat_map(|(given, passed)| {
                let own = limited.iter().filter(move |(value, _)| value == given);
                own.map(|(_, limit)| Guard {
                    value: (*passed).clone(),
                    sources: path.sources(passed),
                    limit: (*limit).clone(),
                })
            }));
        }
    }
    told
}

/// Gives the jump of each leaving path if all invariants can stay, and else changes some.
pub fn settle<'a>(
    engine: &mut Engine<'a>,
    draft: &mut Draft<'a>,
    round: &mut Round<'a>,
) -> Option<Vec<Ending>> {
    let leaving = round.runs.iter().flat_map(|run| &run.leaving);
    let unfinished = leaving.map(|leaf| &leaf.path.trace);
    let traces = engine.tree.traces_since(draft.outermost).chain(unfinished);
    let traces = Vec::from_iter(traces);
    engine.candidates.links_blocks |= traces.iter().any(|trace| trace.links_blocks);
    let mut guards: Vec<Guard> = traces.iter().flat_map(|it| it.guards.clone()).collect();
    guards.extend(callees_guards(engine, draft, &round.runs, &guards));
    let guards = Vec::from_iter(&guards);
    let widen =
        |member: &mut Member<'a>, scope: &Path<'a>, calls: &[&Path<'a>], are_covered: bool| {
            if !are_covered {
                member.widen(scope, calls, &guards);
            }
            !are_covered
        };
    if change_entries(engine, draft, widen) {
        return None;
    }
    let fit = |run: &mut Run<'a>| {
        member::fit_exits(
            engine,
            draft.member(run.function),
            &run.start,
            &mut run.leaving,
            &guards,
        )
    };
    let jumps: Vec<_> = round.runs.iter_mut().map(fit).collect();
    let jumps: Vec<_> = jumps.into_iter().collect::<Option<_>>()?;
    if change_entries(engine, draft, |member, scope, calls, _| {
        member.narrow(scope, calls)
    }) {
        return None;
    }
    Some(jumps.into_iter().flatten().collect())
}

/// Offers each member its calls, and whether its entry covers them. Gives whether `changes` says
/// of any that it has changed its entry.
fn change_entries<'a>(
    engine: &Engine<'a>,
    draft: &mut Draft<'a>,
    changes: impl Fn(&mut Member<'a>, &Path<'a>, &[&Path<'a>], bool) -> bool,
) -> bool {
    let (calls, mut has_changed) = (inner_calls(engine, draft), false);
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
    has_changed
}

pub fn bound_depth<'a>(
    engine: &Engine<'a>,
    draft: &mut Draft<'a>,
    round: &Round<'a>,
    arguments: &[Term],
) {
    let (base, runs) = (draft.scope.state.next_var, &round.runs);
    let index = |function| runs.iter().position(|run| run.function == function);
    let levels = runs.iter().map(|run| {
        let sketch = &round.group.contracts[&run.function].invariant.sketch;
        Level {
            start: &run.start,
            size: draft.members[&run.function].linkage(&draft.scope).size(),
            measures: measures(&base.fresh_terms(sketch.parameters), &sketch.facts),
        }
    });
    let inner = inner_calls(engine, draft)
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
    let stack_bounds = descent.stack_bounds();
    draft.depth = stack_bounds
        .as_ref()
        .map_or(Depth::Unbounded, |_| Depth::Bounded);
    for (run, stack_bound) in runs.iter().zip(stack_bounds.unwrap_or_default()) {
        tracing::debug!(function = run.function, ?stack_bound.facts, "depth");
        draft.member(run.function).stack_bound = Some(stack_bound);
    }
}
