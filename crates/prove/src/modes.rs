//! Modes: the locations by which paths are kept apart.
//!
//! A parser's state, an error code or a flag is a constant on each path, and is later compared
//! with constants. What else holds often depends on it, in a way that no convex invariant can say.
//! One attempt at a proof notes which joined values were so compared; later ones join only the
//! paths that agree on how those comparisons will go.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_logic::{Int, Term};
use petgraph::unionfind::UnionFind;

use crate::join::{Location, Snapshot};
use crate::path::{Path, Trace};

/// A value that is compared with so many constants selects the case of a `switch`.
const SWITCH_CASES: usize = 3;

/// A location at the address of a label.
pub(crate) type Site = (u64, Location);

/// The modes, at several addresses, that are one variable of the program.
pub(crate) type Family = Vec<(u64, Mode)>;

/// How a mode's value lies among the constants that it is compared with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Exactly(Int),
    /// Above so many of them, and below the others.
    Between(usize),
    Mixed,
}

#[derive(Default)]
pub(crate) struct Modes {
    /// The sites that some path has reached with a constant.
    constant: BTreeSet<Site>,
    /// For a site, those whose values were passed on to it.
    feeders: BTreeMap<Site, BTreeSet<Site>>,
    compared: BTreeMap<Site, BTreeSet<Int>>,
    /// The modes at each address, with their constants.
    chosen: BTreeMap<u64, Vec<Mode>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mode {
    location: Location,
    constants: BTreeSet<Int>,
}

impl Mode {
    pub fn class(&self, snapshot: &Snapshot) -> Class {
        let Some(value) = snapshot.get(&self.location) else {
            return Class::Mixed;
        };
        let range = snapshot.path.range(&value.term);
        let below = |end: &Int| self.constants.range(..end).count();
        if let Some(value) = range.single()
            && (self.constants.contains(value) || self.is_switch())
        {
            return Class::Exactly(value.clone());
        }
        let first = range.low.as_ref().map_or(0, below);
        let last = (range.high).map_or(self.constants.len(), |high| below(&(high + 1)));
        match first == last && !self.is_switch() {
            true => Class::Between(first),
            false => Class::Mixed,
        }
    }

    pub fn is_switch(&self) -> bool {
        self.constants.len() >= SWITCH_CASES
    }
}

impl Modes {
    /// Notes that a path has jumped to a label with `value` in a location that varies there.
    pub fn note_arrival(&mut self, site: Site, path: &Path, value: &Term) {
        if let Some((feeder, _)) = path.site_of(value).filter(|(_, shift)| shift.is_zero()) {
            self.feeders.entry(site).or_default().insert(feeder.clone());
        } else if path
            .solver
            .interval(value)
            .0
            .is_some_and(|low| value.as_constant().is_some() || path.greatest(value) == Some(low))
        {
            self.constant.insert(site);
        }
    }

    pub fn note_comparisons<'t>(&mut self, traces: impl Iterator<Item = &'t Trace>) {
        for (site, constant) in traces.flat_map(|trace| &trace.compared) {
            self.compared
                .entry(site.clone())
                .or_default()
                .insert(constant.clone());
        }
    }

    /// The modes that have been noted, in families that pass a value on to one another.
    pub fn families(&mut self) -> Vec<Family> {
        self.propagate();
        let sites: Vec<&Site> = (self.compared.iter())
            .filter(|(site, constants)| self.constant.contains(site) && !constants.is_empty())
            .map(|(site, _)| site)
            .collect();
        let mut related = UnionFind::new(sites.len());
        let mut cells = BTreeMap::new();
        for (index, site) in sites.iter().enumerate() {
            for feeder in self.feeders.get(site).into_iter().flatten() {
                related.union(index, sites.binary_search(&feeder).unwrap_or(index));
            }
            if let Location::Cell(_) = site.1 {
                related.union(index, *cells.entry(&site.1).or_insert(index));
            }
        }
        let mut families: BTreeMap<usize, Family> = BTreeMap::new();
        for (index, site) in sites.into_iter().enumerate() {
            let mode = Mode {
                location: site.1.clone(),
                constants: self.compared[site].clone(),
            };
            families
                .entry(related.find(index))
                .or_default()
                .push((site.0, mode));
        }
        families.into_values().collect()
    }

    /// A value is compared with whatever it will be after later joins, and has been a constant if
    /// it was one before earlier joins.
    fn propagate(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (site, feeders) in &self.feeders {
                let constants = self.compared.get(site).cloned().unwrap_or_default();
                for feeder in feeders {
                    let known = self.compared.entry(feeder.clone()).or_default();
                    changed |= !known.is_superset(&constants);
                    known.extend(constants.iter().cloned());
                    changed |= self.constant.contains(feeder) && self.constant.insert(site.clone());
                }
            }
        }
    }

    /// Keeps paths apart by these families from now on.
    pub fn choose(&mut self, families: &[Family]) {
        self.chosen.clear();
        for (pc, mode) in families.iter().flatten() {
            self.chosen.entry(*pc).or_default().push(mode.clone());
        }
    }

    /// The modes at an address, in the order of their families.
    pub fn at(&self, pc: u64) -> &[Mode] {
        self.chosen.get(&pc).map_or(&[], Vec::as_slice)
    }
}
