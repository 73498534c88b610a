//! The labels at the head of one loop: one for each kind of path that gets there.

use crashproof_logic::Name;

use crate::explore::Leaf;
use crate::explore::merge::most_disjuncts;
use crate::flow::Registers;
use crate::join::{Arrival, Invariant, Snapshot, Widening};
use crate::modes::{Class, Mode};
use crate::path::{Guard, Path};

struct Head<'a> {
    widening: Widening,
    invariant: Option<Invariant>,
    /// The path at the invariant's start, or until there is one, the first that came here.
    start: Path<'a>,
    /// What the paths that belong here hold in the loop's modes.
    classes: Vec<Class>,
}

/// Paths at the loop's head, each with the index of its label.
#[derive(Default)]
pub(super) struct Assigned<'a>(pub Vec<(Leaf<'a>, usize)>);

impl<'a> Assigned<'a> {
    fn paths_of(&self, head: usize) -> Vec<&Path<'a>> {
        let owned = self.0.iter().filter(|(_, owner)| *owner == head);
        owned.map(|(leaf, _)| &leaf.path).collect()
    }
}

pub(super) struct Heads<'a> {
    scope: Path<'a>,
    relevant: Registers,
    modes: Vec<Mode>,
    heads: Vec<Head<'a>>,
    pub names: Vec<Name>,
}

impl<'a> Heads<'a> {
    pub fn new(scope: Path<'a>, relevant: Registers, modes: Vec<Mode>) -> Self {
        Self {
            scope,
            relevant,
            modes,
            heads: Vec::new(),
            names: Vec::new(),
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

    /// Finds a head for each path, and adds one for a path unlike all. Gives the paths back if
    /// there is no room for that.
    pub fn assign(&mut self, leaves: Vec<Leaf<'a>>) -> Result<Assigned<'a>, Vec<Leaf<'a>>> {
        let mut starts: Vec<(Snapshot, Vec<Class>)> = (self.heads.iter())
            .map(|head| {
                (
                    Snapshot::of(&head.start, self.relevant),
                    head.classes.clone(),
                )
            })
            .collect();
        let mut owner = |leaf| self.find(&mut starts, leaf);
        let owners: Option<Vec<usize>> = leaves.iter().map(&mut owner).collect();
        let added: Vec<Head> = (starts.drain(self.heads.len()..))
            .map(|(snapshot, classes)| Head {
                widening: Widening::default(),
                invariant: None,
                start: snapshot.path.clone(),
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
        starts: &mut Vec<(Snapshot<'p, 'a>, Vec<Class>)>,
        leaf: &'p Leaf<'a>,
    ) -> Option<usize> {
        let snapshot = Snapshot::of(&leaf.path, self.relevant);
        let classes: Vec<Class> = self.modes.iter().map(|m| m.class(&snapshot)).collect();
        let own = starts
            .iter()
            .position(|(s, c)| *c == classes && s.is_like(&snapshot));
        if own.is_some() {
            return own;
        }
        if starts.len() < most_disjuncts(&self.modes, &snapshot) {
            starts.push((snapshot, classes));
            return Some(starts.len() - 1);
        }
        let agreement = |index: &usize| {
            let (start, theirs) = &starts[*index];
            let modes = theirs.iter().zip(&classes).take_while(|(a, b)| a == b);
            (start.is_like(&snapshot), modes.count())
        };
        let possible = (0..starts.len()).filter(|i| starts[*i].0.layout == snapshot.layout);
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
