//! The summaries below one call of the harness, and what the functions have cost without them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crashproof_binary::RegisterSet;
use crashproof_logic::{Int, Name, Resource, Slot};
use crashproof_symex::state::{Path, STACK, Trace};

use super::summary::Summary;
use crate::calls::summary::recursion::Host;
use crate::engine::{Checkpoint, Engine, Tree};

/// A function gets a summary once its inlined calls have taken so many steps.
const SHARED_STEPS: u64 = 10_000;
/// A call by contract costs about as much as these.
const CHEAP_STEPS: u64 = 100;
/// After so many summaries that were of no use, or so many in all, a function is inlined again.
const MOST_FAILURES: u32 = 2;
const MOST_SUMMARIES: usize = 16;

/// A function, the results that its caller uses, and the arguments that are constants.
pub type Callee = (u64, RegisterSet, Vec<Option<Int>>);

#[derive(Default)]
pub struct Record {
    pub calls: u64,
    pub steps: u64,
    pub failures: u32,
    /// Whether it has called the contract of a recursion around it, which a summary cannot see.
    pub is_on_cycle: bool,
    /// The positions of its summaries, the newest last.
    pub summaries: Vec<usize>,
}

impl Record {
    pub fn deserves_summary(&self) -> bool {
        self.calls >= 2
            && self.steps >= SHARED_STEPS.max(CHEAP_STEPS * self.calls)
            && !self.is_on_cycle
    }

    pub fn may_have_more(&self) -> bool {
        self.failures < MOST_FAILURES && self.summaries.len() < MOST_SUMMARIES
    }
}

pub struct Sharing<'a> {
    /// The call of the harness.
    pub definition: Checkpoint,
    pub scope: Path<'a>,
    /// The segments and the input, which every summary takes.
    pub lasting: Vec<Slot>,
    pub records: HashMap<Callee, Record>,
    pub summaries: Vec<Summary<'a>>,
    /// For each body that is running, the number of frames outside it.
    pub open: Vec<usize>,
}

/// Whatever dispatches the calls in a body, and so keeps the summaries.
pub trait Sharer<'a>: Host<'a> {
    fn sharing(&mut self) -> Option<&mut Sharing<'a>>;
}

impl<'a> Sharing<'a> {
    pub fn new(engine: &Engine<'a>, definition: Checkpoint) -> Self {
        let scope = engine.tree.scope(definition.node).clone();
        let objects = scope.objects().filter(|(slot, it)| {
            *slot != STACK && (!it.mutable || it.start.as_constant().is_some())
        });
        let (mut lasting, starts): (Vec<Slot>, Vec<_>) =
            objects.map(|(slot, it)| (slot, &it.start)).unzip();
        for (slot, resource) in &scope.state.memory {
            if matches!(resource, Resource::Block(first, _) if starts.iter().any(|it| first.gap(it).is_some()))
            {
                lasting.push(*slot);
            }
        }
        lasting.sort();
        Self {
            definition,
            scope,
            lasting,
            records: HashMap::new(),
            summaries: Vec::new(),
            open: Vec::new(),
        }
    }

    /// Defines the summaries that the proof calls, in its tree or on the paths that are `unfinished`.
    pub fn define<'t>(self, engine: &mut Engine<'a>, unfinished: impl Iterator<Item = &'t Trace>) {
        let called = |tree: &Tree| {
            BTreeSet::<Name>::from_iter(tree.traces().flat_map(|it| it.summaries.clone()))
        };
        let mut unused =
            BTreeMap::from_iter(self.summaries.into_iter().map(|it| (it.header.0, it)));
        let (mut pending, mut used) = (called(&engine.tree), Vec::new());
        pending.extend(unfinished.flat_map(|it| &it.summaries));
        while let Some(name) = pending.pop_first() {
            if let Some(summary) = unused.remove(&name) {
                pending.extend(called(&summary.body));
                used.push((summary.header, summary.body));
            }
        }

        engine.tree.define_summaries(self.definition.node, used);
    }
}
