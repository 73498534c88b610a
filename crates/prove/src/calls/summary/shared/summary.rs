//! One summary: how its body is proved, and what it tells the paths that call it.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use crashproof_binary::{RegisterSet, STACK_SIZE};
use crashproof_logic::{Int, Term};
use crashproof_symex::state::{Guard, Location, Path, Raised, STACK, mentions};

use crate::calls::summary::alarms::no_contract;
use crate::calls::summary::body::{Activation, borrow_all};
use crate::calls::summary::contract::{Contract, StackBound};
use crate::calls::summary::exits::{Exit, exit_for};
use crate::calls::summary::linkage::Linkage;
use crate::calls::summary::stack::StackSplit;
use crate::domain::{Invariant, Store, Widening, align};
use crate::engine::{Engine, Frame, Header, Leaf, Stop, Tree};
use crate::fixpoint::Calls;

/// A summary asks for the whole stack, less this much for each call around its first one. So it still
/// serves in the body of a summary that its caller gets later.
const STACK_PER_CALL: u64 = 1 << 15;
const MOST_GUARDS: usize = 64;

/// The beginning of a summary.
pub struct Entry<'a> {
    /// The call for which it is made.
    pub example: Path<'a>,
    pub invariant: Invariant,
    pub widening: Widening,
    /// The free stack that its call has.
    pub room: Int,
}

pub struct Summary<'a> {
    pub contract: Contract,
    pub header: Header,
    pub body: Tree<'a>,
    /// The path that its entry's invariant describes.
    pub covered: Path<'a>,
    /// Its pointers are spelled as those of calls are, which a solved equation may have changed in `covered`.
    example: Path<'a>,
    /// A wider summary takes this over.
    pub widening: Option<Widening>,
    pub guards: Vec<Guard>,
    /// Its open checks, with only the calls inside it.
    alarms: Vec<Raised>,
}

/// The fields that a store knows. A call would lose those that an entry lacks.
fn fields<'s>(store: &'s Store) -> impl Iterator<Item = &'s Location> {
    let is_field = |it: &&Location| matches!(it, Location::Cell(cell) if cell.size > 1 && cell.offset.as_constant().is_some() && store.path.object(cell.slot).mutable);
    store.values.keys().filter(is_field)
}

/// Defines an exit for the paths that leave, and ends each there.
fn finish<'a>(
    engine: &mut Engine<'a>,
    start: &Path<'a>,
    mut leaving: Vec<Leaf<'a>>,
    how: &Activation,
    given: &[Term],
) -> Vec<Exit<'a>> {
    let paths = Vec::from_iter(leaving.iter_mut().map(|it| &mut it.path));
    align(&[start], paths, how.outputs);
    let mut exits = Vec::new();
    let owners = Vec::from_iter(
        leaving
            .iter()
            .map(|it| exit_for(engine, &mut exits, it, how.outputs)),
    );
    for (index, exit) in exits.iter_mut().enumerate() {
        let own = leaving.iter().zip(&owners).filter(|it| *it.1 == index);
        let paths = Vec::from_iter(own.map(|it| &it.0.path));
        let learnt = || {
            paths
                .iter()
                .flat_map(|it| it.state.known.since(start.state.known.next_fact()))
        };
        let is_used =
            |it: &&Term| learnt().any(|(_, fact)| it.vars().any(|var| mentions(fact, var)));
        exit.cover(
            engine,
            start,
            &paths,
            &Vec::from_iter(given.iter().filter(is_used).cloned()),
        );
    }
    for (mut leaf, owner) in leaving.into_iter().zip(owners) {
        match exits[owner].jump(start, &mut leaf.path) {
            Some(jump) => engine.tree.finish(leaf, jump),
            None => engine.give_up_at(leaf, how.frame.site, no_contract()),
        }
    }
    exits
}

impl<'a> Summary<'a> {
    /// Runs a function from an entry, in a tree of its own.
    pub fn prove(
        engine: &mut Engine<'a>,
        calls: &mut dyn Calls<'a>,
        (scope, entry): (&Path<'a>, Entry<'a>),
        (frame, outputs): (Frame, RegisterSet),
    ) -> Result<Self, Stop> {
        let Entry {
            example,
            invariant,
            widening,
            room,
        } = entry;
        let (abi, name, base) = (engine.abi(), engine.fresh_name(), scope.state.next_var);
        let linkage = Linkage::new(abi, base.advance(invariant.sketch.parameters));
        let around = STACK_PER_CALL * (engine.frames.len() as u64 + 1);
        let least = room.min(STACK_SIZE.saturating_sub(around).into());
        let least = &least - least.mod_floor(&abi.stack_alignment.into());
        let stack_bound = StackBound::of_at_least(&linkage.size(), least.clone());
        let head = linkage.entry(
            invariant.sketch.clone(),
            scope.object(STACK),
            &stack_bound.facts,
        );
        let state = scope.state.enter(&scope.state.expand(&head), &[], &[name]);
        let mut start = scope.entered(state, &vec![Vec::new(); head.parameters as usize]);
        borrow_all(&mut start);
        let split = StackSplit {
            deep: start.free_slots(1)[0],
            point: linkage.top - least,
        };
        let activation = Activation {
            frame,
            split: &split,
            back: linkage.back,
            outputs,
            is_recursive: false,
        };

        let outer = mem::take(&mut engine.tree);
        let root = engine.tree.leaf(None, start.clone());
        let given = [
            invariant.affine.offsets(),
            scope.objects().map(|it| &it.1.stop - &it.1.start).collect(),
        ]
        .concat();
        let leaving = activation.run(engine, calls, root);
        let exits = leaving.map(|leaving| finish(engine, &start, leaving, &activation, &given));
        let mut body = mem::replace(&mut engine.tree, outer);
        body.close();
        let exits = Vec::from_iter(exits?.iter().filter_map(|it| it.sketch(scope, &start)));

        let end = base.advance(invariant.sketch.parameters);
        let guards = body.traces().flat_map(|it| &it.guards);
        let guards = guards.filter(|it| {
            it.limit.scoped(end) && it.sources.iter().any(|var| (base..end).contains(var))
        });
        let outside = engine
            .frames
            .iter()
            .filter(|it| it.0.site.is_some())
            .count()
            + usize::from(frame.site.is_some());
        let mut seen = BTreeSet::new();
        let alarms = body
            .traces()
            .flat_map(|it| &it.open)
            .filter(|it| seen.insert(&it.stack));
        let inner = |raised: &Raised| Raised {
            stack: raised.stack[..raised.stack.len().saturating_sub(outside)].to_vec(),
            ..raised.clone()
        };
        Ok(Self {
            guards: guards.take(MOST_GUARDS).cloned().collect(),
            alarms: alarms.map(inner).collect(),
            covered: invariant.enter(scope, &[]),
            example,
            contract: Contract {
                name,
                expanded: scope.state.contract(&head, &exits),
                invariant: Rc::new(invariant),
                stack_bound,
            },
            header: (name, head, exits),
            widening: Some(widening),
            body,
        })
    }

    /// Whether a call differs from the entry only in its numbers.
    pub fn is_like(&self, call: &Store) -> bool {
        let slots = |path: &Path| BTreeSet::from_iter(path.state.memory.iter().map(|it| it.0));
        if slots(&self.example) != slots(call.path) {
            return false;
        }
        let store = |path| Store::of(path, self.contract.invariant.relevant);
        let own = store(&self.covered);
        fields(call).all(|it| own.values.contains_key(it))
            && (own.is_like(call) || store(&self.example).is_like(call))
    }

    /// Has a path that is about to call it take on its open checks and its comparisons.
    pub fn inform(&self, engine: &Engine, path: &mut Path, site: Option<u64>, arguments: &[Term]) {
        let base = self.contract.expanded.head.base;
        let end = base.advance(self.contract.invariant.sketch.parameters);
        let sites = engine.frames.iter().rev().filter_map(|it| it.0.site);
        let callers = Vec::from_iter(site.into_iter().chain(sites));
        path.trace.summaries.push(self.contract.name);
        path.trace
            .open
            .extend(self.alarms.iter().map(|raised| Raised {
                stack: [&raised.stack[..], &callers].concat(),
                ..raised.clone()
            }));
        for Guard { value, limit, .. } in self.guards.iter().filter(|it| it.value.scoped(end)) {
            path.note_guard(
                &value.substitute(base, arguments),
                &limit.substitute(base, arguments),
            );
        }
    }
}
