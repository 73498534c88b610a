//! The labels of a machine, and the *keys* that tell its states apart.
//!
//! At first a block has one label. If its body switches on a value that has been a constant on every
//! arrival, that label is split into one for each constant. Those may be split again by another value.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::RegisterSet;
use crashproof_logic::{Int, Term};
use crashproof_symex::bits;
use crashproof_symex::state::{Guard, Location, Path};

use super::switch;
use crate::cfg::Position;
use crate::config::Joins;
use crate::domain::{Arrival, Invariant, Store, Widening};

/// With so many labels, none is split.
const MOST_LABELS: usize = 600;
/// So many labels of one state may differ in their objects and their pointers.
const MOST_UNLIKE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LabelId(usize);

/// A block, and the value of each key on the way to one of its labels. `None` is any other value.
type State = (Position, Vec<Option<Int>>);

pub struct Label<'a> {
    state: State,
    relevant: RegisterSet,
    widening: Widening,
    invariant: Option<Invariant>,
    /// The path at the invariant's start, or until there is one, the first that came here.
    start: Path<'a>,
    /// The paths that the invariant has turned away.
    refused: Vec<Path<'a>>,
    /// How often it has been weakened.
    pub rounds: usize,
    /// Of its last run.
    guards: Vec<Guard>,
    /// The labels whose bodies lead here.
    sources: BTreeSet<LabelId>,
    /// The locations that hold more than a choice among constants, such as counters.
    irregular: BTreeSet<Location>,
}

impl Label<'_> {
    pub fn position(&self) -> Position {
        self.state.0
    }

    pub fn invariant(&self) -> &Invariant {
        (self.invariant.as_ref()).expect("a label is widened before it is run")
    }

    /// The varying numbers that could be keys, in terms of the parameters.
    fn choices(&self) -> Vec<(&Location, Term)> {
        let affine = &self.invariant().affine;
        let numbers = affine.varying.iter().zip(affine.offsets());
        numbers
            .filter(|((at, anchor), _)| {
                anchor.is_none() && at.is_variable() && !self.irregular.contains(at)
            })
            .map(|((at, _), value)| (at, value))
            .collect()
    }

    /// The choice that a value is a copy of.
    fn holder(&self, value: &Term) -> Option<Location> {
        let found = self.choices().into_iter().find(|(_, own)| own == value);
        found.map(|(at, _)| at.clone())
    }
}

pub struct Labels<'a> {
    pub scope: Path<'a>,
    joins: Joins,
    keys: BTreeMap<State, Location>,
    labels: BTreeMap<LabelId, Label<'a>>,
    /// Those that must be run again.
    due: BTreeSet<LabelId>,
    made: usize,
}

impl<'a> Labels<'a> {
    pub fn new(scope: Path<'a>, joins: Joins) -> Self {
        Self {
            scope,
            joins: Joins {
                of_states: true,
                ..joins
            },
            keys: BTreeMap::new(),
            labels: BTreeMap::new(),
            due: BTreeSet::new(),
            made: 0,
        }
    }

    pub fn get(&self, id: LabelId) -> &Label<'a> {
        &self.labels[&id]
    }

    fn get_mut(&mut self, id: LabelId) -> &mut Label<'a> {
        self.labels.get_mut(&id).expect("the label is not split")
    }

    pub fn ids(&self) -> Vec<LabelId> {
        self.labels.keys().copied().collect()
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_stable(&self) -> bool {
        self.due.is_empty()
    }

    /// Takes a label that is due, and weakens it to cover what it has refused. They come in the order
    /// of their birth, beginning with `last`, so that each hears from all its sources before its turn.
    pub fn next_due(&mut self, last: Option<LabelId>) -> Option<LabelId> {
        let later = self.due.range(last.unwrap_or(LabelId(0))..).next();
        let id = *later.or(self.due.first())?;
        self.due.remove(&id);
        let (scope, label) = (&self.scope, self.labels.get_mut(&id)?);
        if !label.refused.is_empty() {
            let refused = Vec::from_iter(&label.refused);
            let paths = match label.invariant {
                Some(_) => (&[&label.start][..], &refused[..]),
                None => (&refused[..], &[][..]),
            };
            let (previous, guards) = (label.invariant.as_ref(), Vec::from_iter(&label.guards));
            let next = (label.widening).next(scope, previous, paths, &guards, label.relevant);
            tracing::debug!(?id, key = ?label.state.1, refused = refused.len(), "state {next}");
            label.start = next.enter(scope, &[]);
            label.invariant = Some(next);
            label.refused.clear();
            label.rounds += 1;
        }
        Some(id)
    }

    /// Learns from a run of a label. Gives whether that has split it.
    pub fn review(
        &mut self,
        id: LabelId,
        guards: Vec<Guard>,
        arrived: &[(Position, RegisterSet, &Path<'a>)],
    ) -> bool {
        let (label, mut counters, mut handed_on) = (self.get(id), Vec::new(), None);
        let mut choices = label.choices();
        for (position, relevant, path) in arrived {
            let store = Store::of_variables(path, *relevant);
            for (at, before) in &choices {
                let step = (store.values.get(*at)).and_then(|now| before.gap(&now.term));
                counters.extend(step.filter(|it| !it.is_zero()).map(|_| (*at).clone()));
            }
            let (_, open) = self.state_of(*position, &store);
            handed_on = handed_on.or_else(|| label.holder(&open?));
        }
        choices.retain(|(at, it)| !counters.contains(at) && !label.start.has_one_value(it));
        let key = switch::outermost(choices, &guards).cloned().or(handed_on);
        let label = self.get_mut(id);
        label.irregular.extend(counters);
        label.guards = guards;
        let Some(key) = key.filter(|_| self.len() < MOST_LABELS) else {
            return false;
        };
        self.split(id, key);
        true
    }

    fn split(&mut self, id: LabelId, key: Location) {
        let state = self.get(id).state.clone();
        tracing::debug!(?id, ?state, "split by {key}");
        for (_, old) in self.labels.extract_if(.., |_, label| label.state == state) {
            self.due.extend(old.sources);
        }
        self.due.retain(|id| self.labels.contains_key(id));
        self.keys.insert(state, key);
    }

    /// Also gives the first key's value that is no constant.
    fn state_of(&self, position: Position, store: &Store) -> (State, Option<Term>) {
        let (mut state, mut open) = ((position, Vec::new()), None);
        while let Some(key) = self.keys.get(&state) {
            let value = store.get(key).map(|value| value.term);
            let known = (value.as_ref()).and_then(|it| store.path.range(it).single().cloned());
            open = open.or(value.filter(|_| known.is_none()));
            state.1.push(known);
        }
        (state, open)
    }

    /// How a path reaches a label of its state. If none admits it, one will once it has been weakened.
    pub fn deliver(
        &mut self,
        source: Option<LabelId>,
        (position, relevant): (Position, RegisterSet),
        path: &mut Path<'a>,
    ) -> Option<(LabelId, Arrival)> {
        bits::sign_words(path, self.scope.state.next_var);
        let (state, _) = self.state_of(position, &Store::of_variables(path, relevant));
        let own = self.labels.iter().filter(|(_, it)| it.state == state);
        let own = Vec::from_iter(own.map(|(id, _)| *id));
        let admitted = own.iter().find_map(|id| {
            let invariant = self.get(*id).invariant.as_ref()?;
            Some((*id, invariant.admit(&self.scope, path)?))
        });
        if let Some((id, _)) = admitted {
            self.get_mut(id).sources.extend(source);
            return admitted;
        }
        let id = (self.closest(&own, path)).unwrap_or_else(|| self.add(state, relevant, path));
        let is_choice = |value: &Term| {
            source.is_some_and(|it| self.get(it).holder(value).is_some())
                || path.has_one_value(value)
        };
        let values = Store::of_variables(path, relevant).values.into_iter();
        let irregular = values.filter(|(at, value)| at.is_variable() && !is_choice(&value.term));
        let irregular = Vec::from_iter(irregular.map(|(at, _)| at));
        let label = self.get_mut(id);
        label.irregular.extend(irregular);
        label.sources.extend(source);
        label.refused.push(path.continued(path.state.clone()));
        self.due.insert(id);
        None
    }

    /// The label with which a join would keep a path's pointers, or any if there are too many.
    fn closest(&self, labels: &[LabelId], path: &Path<'a>) -> Option<LabelId> {
        let is_like = |id: &&LabelId| {
            let label = self.get(**id);
            let stores = Store::of_each(&[&label.start, path], label.relevant);
            stores[0].is_like(&stores[1])
        };
        let like = labels.iter().find(is_like);
        like.or(labels.get(MOST_UNLIKE - 1)).copied()
    }

    fn add(&mut self, state: State, relevant: RegisterSet, path: &Path<'a>) -> LabelId {
        let id = LabelId(self.made);
        self.made += 1;
        let label = Label {
            state,
            relevant,
            widening: Widening::new(self.joins),
            invariant: None,
            start: path.continued(path.state.clone()),
            refused: Vec::new(),
            rounds: 0,
            guards: Vec::new(),
            sources: BTreeSet::new(),
            irregular: BTreeSet::new(),
        };
        self.labels.insert(id, label);
        id
    }

    /// Whether some label has joined the bits of a word that have since been told apart.
    pub fn has_mixed_fields(&self) -> bool {
        let invariants = self.labels.values().filter_map(|it| it.invariant.as_ref());
        let varying = invariants.flat_map(|invariant| &invariant.affine.varying);
        let mut locations = varying.map(|(at, _)| at).chain(self.keys.values());
        locations.any(|at| self.scope.packing.borrow().divides(at))
    }
}
