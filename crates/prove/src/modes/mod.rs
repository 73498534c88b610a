//! Modes: the values by which paths are kept apart.
//!
//! A parser's state, an error code or a flag is a constant on some paths, and is later compared
//! with constants. What else holds often depends on it, in a way that no convex invariant can say.
//! One attempt at a proof gathers [`Clues`] to such values; later ones join only the paths that
//! agree on how those comparisons will go.

mod clues;

use std::collections::{BTreeMap, BTreeSet};

use crashproof_logic::{Fact, Int, Slot, Term};

use crate::join::{Location, Snapshot};
pub(crate) use clues::{Clues, Family};

/// A value whose comparisons make so many cuts selects the case of a `switch`.
const SWITCH_CUTS: usize = 4;
/// A path gets a case for each side of at most so many cuts.
const MOST_CUTS_CROSSED: usize = 4;

/// The number in a location or, if that points into an object, how far past its end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gauge {
    pub location: Location,
    pub object: Option<Slot>,
}

/// A gauge at the address of a label.
pub(crate) type Site = (u64, Gauge);

/// How a mode's value lies among its cuts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Exactly(Int),
    /// How many cuts its least and its greatest value reach.
    Between(usize, usize),
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    gauge: Gauge,
    /// Some comparison tells each of these from the number before it.
    cuts: BTreeSet<Int>,
}

impl Gauge {
    /// Every gauge whose reading is not constant, with that reading.
    fn all(snapshot: &Snapshot) -> impl Iterator<Item = (Self, Term)> {
        snapshot.values.iter().filter_map(|(location, value)| {
            let is_held = matches!(location, Location::Register(_) | Location::Cell(_));
            (is_held && value.term.as_constant().is_none()).then_some(())?;
            let gauge = Self {
                location: location.clone(),
                object: value.anchor,
            };
            let reading = gauge.read(snapshot)?;
            reading.as_constant().is_none().then_some((gauge, reading))
        })
    }

    fn read(&self, snapshot: &Snapshot) -> Option<Term> {
        let value = snapshot.get(&self.location)?;
        (value.anchor == self.object).then_some(())?;
        let end = self.object.map(|slot| &snapshot.path.object(slot).stop);
        Some(value.term - end.unwrap_or(&Term::ZERO))
    }
}

impl Mode {
    pub fn class(&self, snapshot: &Snapshot) -> Class {
        let Some(value) = self.gauge.read(snapshot) else {
            return Class::Absent;
        };
        let range = snapshot.path.range(&value);
        if let Some(value) = range.single().filter(|_| self.is_switch()) {
            return Class::Exactly(value.clone());
        }
        let reached = |end: &Int| self.cuts.range(..=end).count();
        Class::Between(
            range.low.as_ref().map_or(0, reached),
            range.high.as_ref().map_or(self.cuts.len(), reached),
        )
    }

    /// A comparison that a path may pass or fail, if there are only a few.
    pub fn open_comparison(&self, snapshot: &Snapshot) -> Option<Fact> {
        let Class::Between(first, last) = self.class(snapshot) else {
            return None;
        };
        (first < last && last - first <= MOST_CUTS_CROSSED).then_some(())?;
        let cut = self.cuts.iter().nth(first)?;
        Some(Fact::Ge(self.gauge.read(snapshot)? - cut))
    }

    pub fn is_switch(&self) -> bool {
        self.cuts.len() > SWITCH_CUTS && self.gauge.object.is_none()
    }
}

/// The modes of one attempt, by address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Modes(BTreeMap<u64, Vec<Mode>>);

impl Modes {
    pub fn of<'f>(families: impl IntoIterator<Item = &'f Family>) -> Self {
        let mut modes = Self::default();
        for (pc, mode) in families.into_iter().flat_map(|family| &family.modes) {
            modes.0.entry(*pc).or_default().push(mode.clone());
        }
        modes
    }

    /// In the order of their families.
    pub fn at(&self, pc: u64) -> &[Mode] {
        self.0.get(&pc).map_or(&[], Vec::as_slice)
    }
}
