//! What attempts have noticed of the values that vary at labels, and the modes that it suggests.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crashproof_logic::{Int, Term};
use petgraph::unionfind::UnionFind;

use super::{Gauge, Mode, Site};
use crate::flow::Registers;
use crate::join::{Location, Snapshot};
use crate::path::{Path, Trace};

#[derive(Default)]
pub(crate) struct Clues {
    /// The sites that some path has reached with a constant.
    constant: BTreeSet<Site>,
    /// Those that some path has reached with a joined value plus a constant.
    stepped: BTreeSet<Site>,
    /// For a site, those whose values were passed on to it.
    feeders: BTreeMap<Site, BTreeSet<Site>>,
    cuts: BTreeMap<Site, BTreeSet<Int>>,
    /// The heads of loops.
    heads: BTreeSet<u64>,
    /// See [`Trace::classifies_byte`].
    pub classifies_byte: bool,
}

/// The modes, at several addresses, that are one variable of the program.
#[derive(Clone, Default)]
pub(crate) struct Family {
    pub modes: Vec<(u64, Mode)>,
    /// It goes round a loop, which then needs an invariant for each of its classes.
    pub is_lasting: bool,
    /// It counts, so its classes are seldom worth an invariant each.
    pub is_counter: bool,
}

impl Family {
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        (self.modes.iter()).map(|(pc, mode)| (*pc, mode.gauge.clone()))
    }
}

impl std::fmt::Display for Family {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (pc, mode) = &self.modes[0];
        let (location, more) = (&mode.gauge.location, self.modes.len() - 1);
        write!(
            f,
            "{location} at {pc:x} and {more} more, cut at {:?}",
            mode.cuts
        )
    }
}

fn merge<T: Ord>(into: &mut BTreeMap<Site, BTreeSet<T>>, from: BTreeMap<Site, BTreeSet<T>>) {
    for (site, items) in from {
        into.entry(site).or_default().extend(items);
    }
}

impl Clues {
    pub fn heads(&self) -> &BTreeSet<u64> {
        &self.heads
    }

    /// Notes that a path has jumped to a label with `value` in a gauge that varies there.
    pub fn note_arrival(&mut self, site: Site, path: &Path, value: &Term) {
        match path.site_of(value) {
            Some((feeder, shift)) if shift.is_zero() => {
                self.feeders.entry(site).or_default().insert(feeder.clone());
            }
            _ if path.has_one_value(value) => _ = self.constant.insert(site),
            Some(_) => _ = self.stepped.insert(site),
            None => {}
        }
    }

    /// Notes where a path holds joined values at a block that others may reach too. Once paths are
    /// kept apart by such a value, they must not be joined here.
    pub fn note_passage(&mut self, path: &mut Path, relevant: Registers) {
        let Some(pc) = path.state.address().filter(|_| !path.joined.is_empty()) else {
            return;
        };
        let snapshot = Snapshot::of(path, relevant);
        let (mut held, mut shifted) = (Vec::new(), Vec::new());
        for (gauge, reading) in Gauge::all(&snapshot) {
            let Some((feeder, shift)) = path.site_of(&reading) else {
                continue;
            };
            let site = (pc, gauge);
            if shift.is_zero() {
                let feeders = self.feeders.entry(site.clone()).or_default();
                feeders.insert(feeder.clone());
                held.push((reading, site));
            } else {
                shifted.push((reading - shift, feeder.clone()));
            }
        }
        path.joined = Rc::new([shifted, held].concat());
    }

    pub fn note_head(&mut self, pc: u64) {
        self.heads.insert(pc);
    }

    pub fn note_comparisons<'t>(&mut self, traces: impl Iterator<Item = &'t Trace<'t>>) {
        for trace in traces {
            self.classifies_byte |= trace.classifies_byte;
            for (site, cut) in &trace.cuts {
                (self.cuts.entry(site.clone()).or_default()).insert(cut.clone());
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.constant.extend(other.constant);
        self.stepped.extend(other.stepped);
        self.heads.extend(other.heads);
        self.classifies_byte |= other.classifies_byte;
        merge(&mut self.feeders, other.feeders);
        merge(&mut self.cuts, other.cuts);
    }

    /// The modes that have been noted, in families that pass a value on to one another.
    pub fn families(&mut self) -> Vec<Family> {
        self.propagate();
        let sites: Vec<&Site> = (self.cuts.iter())
            .filter(|(site, cuts)| self.constant.contains(site) && !cuts.is_empty())
            .map(|(site, _)| site)
            .collect();
        let mut related = UnionFind::new(sites.len());
        let mut cells = BTreeMap::new();
        for (index, site) in sites.iter().enumerate() {
            for feeder in self.feeders.get(site).into_iter().flatten() {
                related.union(index, sites.binary_search(&feeder).unwrap_or(index));
            }
            if let Location::Cell(_) = site.1.location {
                related.union(index, *cells.entry(&site.1).or_insert(index));
            }
        }
        let mut families: BTreeMap<usize, Family> = BTreeMap::new();
        for (index, site) in sites.into_iter().enumerate() {
            let mode = Mode {
                gauge: site.1.clone(),
                cuts: self.cuts[site].clone(),
            };
            let family = families.entry(related.find(index)).or_default();
            family.modes.push((site.0, mode));
            family.is_lasting |= self.heads.contains(&site.0);
            family.is_counter |= self.stepped.contains(site);
        }
        families.into_values().collect()
    }

    /// A value is compared with whatever it will be after later joins, and has been a constant if
    /// it was one before earlier joins.
    fn propagate(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (site, feeders) in &self.feeders {
                let cuts = self.cuts.get(site).cloned().unwrap_or_default();
                for feeder in feeders {
                    let known = self.cuts.entry(feeder.clone()).or_default();
                    changed |= !known.is_superset(&cuts);
                    known.extend(cuts.iter().cloned());
                    changed |= self.constant.contains(feeder) && self.constant.insert(site.clone());
                }
            }
        }
    }
}
