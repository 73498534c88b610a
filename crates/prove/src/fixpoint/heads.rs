//! The labels at the head of one loop: one for each kind of path that gets there.

use crashproof_binary::RegisterSet;
use crashproof_logic::Name;
use crashproof_symex::state::{Guard, Path, Premises};

use super::merge::most_disjuncts;
use crate::config::{Joins, Partition};
use crate::domain::{Arrival, Invariant, Renaming, Snapshot, Store, Widening, align};
use crate::engine::{Leaf, Solution};
use crate::partition::Class;

struct Head<'a> {
    widening: Widening,
    invariant: Option<Invariant>,
    /// The path at the invariant's start, or until there is one, the first that came here.
    start: Path<'a>,
    /// What the paths that belong here hold in the loop's partitions.
    classes: Vec<Class>,
}

/// Paths at the loop's head, each with the index of its label.
#[derive(Default)]
pub struct Assigned<'a>(pub Vec<(Leaf<'a>, usize)>);

impl<'a> Assigned<'a> {
    fn paths_of(&self, head: usize) -> Vec<&Path<'a>> {
        let owned = self.0.iter().filter(|(_, owner)| *owner == head);
        owned.map(|(leaf, _)| &leaf.path).collect()
    }
}

pub struct Heads<'a> {
    scope: Path<'a>,
    joins: Joins,
    relevant: RegisterSet,
    partitions: Vec<Partition>,
    heads: Vec<Head<'a>>,
    pub names: Vec<Name>,
}

impl<'a> Heads<'a> {
    pub fn new(
        scope: Path<'a>,
        joins: Joins,
        relevant: RegisterSet,
        partitions: Vec<Partition>,
    ) -> Self {
        Self {
            scope,
            joins,
            relevant,
            partitions,
            heads: Vec::new(),
            names: Vec::new(),
        }
    }

    /// Begins with the labels of an earlier solution, if all can be told in this scope.
    pub fn warmed(mut self, solution: &Solution, renaming: &Renaming) -> Option<Self> {
        for (invariant, widening, classes) in &solution.labels {
            let invariant = invariant.renamed(&solution.solver, &self.scope, renaming)?;
            self.heads.push(Head {
                widening: widening.renamed(renaming),
                start: invariant.enter(&self.scope, &[]),
                invariant: Some(invariant),
                classes: classes.clone(),
            });
        }
        Some(self)
    }

    pub fn into_solution(self, entry: Snapshot, has_open_checks: bool) -> Solution {
        let label = |head: Head| Some((head.invariant?, head.widening, head.classes));
        Solution {
            entry,
            solver: self.scope.solver,
            labels: self.heads.into_iter().filter_map(label).collect(),
            has_open_checks,
        }
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn invariant(&self, index: usize) -> &Invariant {
        let invariant = self.heads[index].invariant.as_ref();
        invariant.expect("heads are widened before use")
    }

    pub fn enter(&self, index: usize) -> Path<'a> {
        self.invariant(index).enter(&self.scope, &self.names)
    }

    pub fn premises(&self) -> Vec<Premises> {
        self.heads
            .iter()
            .map(|head| head.start.premises())
            .collect()
    }

    /// Finds a head for each path, and adds one for a path unlike all. Gives the paths back if
    /// there is no room for that.
    pub fn assign(&mut self, mut leaves: Vec<Leaf<'a>>) -> Result<Assigned<'a>, Vec<Leaf<'a>>> {
        let known = self.heads.iter().map(|head| &head.start);
        let arrived = Vec::from_iter(leaves.iter_mut().map(|it| &mut it.path));
        align(&Vec::from_iter(known.clone()), arrived, self.relevant);
        let paths = Vec::from_iter(known.chain(leaves.iter().map(|leaf| &leaf.path)));
        let mut stores = Store::of_each(&paths, self.relevant).into_iter();
        let classes = self.heads.iter().map(|head| head.classes.clone());
        let mut starts = Vec::from_iter(
            classes
                .zip(stores.by_ref())
                .map(|(classes, store)| (store, classes)),
        );
        let owners: Option<Vec<usize>> =
            stores.map(|store| self.find(&mut starts, store)).collect();
        let added: Vec<Head> = (starts.drain(self.heads.len()..))
            .map(|(store, classes)| Head {
                widening: Widening::new(self.joins),
                invariant: None,
                start: store.path.clone(),
                classes,
            })
            .collect();
        self.heads.extend(added);
        match owners {
            Some(owners) => Ok(Assigned(leaves.into_iter().zip(owners).collect())),
            None => Err(leaves),
        }
    }

    fn find<'p>(
        &self,
        starts: &mut Vec<(Store<'p, 'a>, Vec<Class>)>,
        store: Store<'p, 'a>,
    ) -> Option<usize> {
        let classes: Vec<Class> = self.partitions.iter().map(|m| m.class(&store)).collect();
        let own = starts
            .iter()
            .position(|(s, c)| *c == classes && s.is_like(&store));
        if own.is_some() {
            return own;
        }
        if starts.len() < most_disjuncts(&self.partitions, &store) {
            starts.push((store, classes));
            return Some(starts.len() - 1);
        }
        let agreement = |index: &usize| {
            let (start, theirs) = &starts[*index];
            let partitions = theirs.iter().zip(&classes).take_while(|(a, b)| a == b);
            (start.is_like(&store), partitions.count())
        };
        let possible = (0..starts.len()).filter(|i| starts[*i].0.layout == store.layout);
        possible.max_by_key(agreement)
    }

    /// How each path reaches its label, where it does.
    pub fn admit(&self, paths: &mut Assigned<'a>) -> Vec<Option<Arrival>> {
        let mut failed = vec![false; self.len()];
        let admit = |(leaf, owner): &mut (Leaf<'a>, usize)| {
            let invariant = self.heads[*owner]
                .invariant
                .as_ref()
                .filter(|_| !failed[*owner]);
            let arrival = invariant.and_then(|i| i.admit(&self.scope, &mut leaf.path));
            failed[*owner] = arrival.is_none();
            arrival
        };
        paths.0.iter_mut().map(admit).collect()
    }

    /// Weakens the invariants that have turned a path away, and gives new heads their first.
    pub fn widen(
        &mut self,
        entries: &Assigned<'a>,
        again: &Assigned<'a>,
        arrivals: &[Option<Arrival>],
        guards: &[&Guard],
    ) {
        let refused = again.0.iter().zip(arrivals).filter(|(_, a)| a.is_none());
        let refusing: Vec<usize> = refused.map(|((_, owner), _)| *owner).collect();
        for (index, head) in self.heads.iter_mut().enumerate() {
            let previous = head.invariant.as_ref();
            if previous.is_some() && !refusing.contains(&index) {
                continue;
            }
            let mut earlier = entries.paths_of(index);
            earlier.extend(previous.map(|_| &head.start));
            let paths = (&earlier[..], &again.paths_of(index)[..]);
            let next = (head.widening).next(&self.scope, previous, paths, guards, self.relevant);
            head.start = next.enter(&self.scope, &[]);
            head.invariant = Some(next);
        }
    }

    /// Tightens the invariants that the last round allows to. Gives whether there were any.
    pub fn narrow(&mut self, entries: &Assigned<'a>, again: &Assigned<'a>) -> bool {
        let mut tightened = false;
        for (index, head) in self.heads.iter_mut().enumerate() {
            let paths = [again.paths_of(index), entries.paths_of(index)].concat();
            if let Some(current) = head.invariant.as_ref().filter(|_| !paths.is_empty())
                && let Some(tighter) = head.widening.narrowed(&self.scope, current, &paths)
            {
                head.start = tighter.enter(&self.scope, &[]);
                head.invariant = Some(tighter);
                tightened = true;
            }
        }
        tightened
    }
}
