//! What attempts have noticed of the values that vary at labels, and the partitions that it suggests.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Int, Term};
use crashproof_symex::state::{Array, Cell, Location, Path, Reread, STACK, Site, Trace};
use petgraph::unionfind::UnionFind;

use super::class::varying_keys;
use crate::config::Partition;
use crate::domain::Store;

/// For each call that has not returned, from the outermost: its function, and its first stack pointer.
pub type OpenCalls = [(u64, Option<Term>)];

#[derive(Default)]
pub struct Candidates {
    /// The sites that some path has reached with a constant.
    constant: BTreeSet<Site>,
    /// Those that some path has reached with a joined value plus a constant.
    stepped: BTreeSet<Site>,
    /// For a site, those whose values were passed on to it.
    feeders: BTreeMap<Site, BTreeSet<Site>>,
    /// For a site, the labels at which its values were last joined.
    origins: BTreeMap<Site, BTreeSet<Site>>,
    /// The sites at which a value has varied. A value only passes through the others.
    labels: BTreeSet<Site>,
    boundaries: BTreeMap<Site, BTreeSet<Int>>,
    /// For a site on the stack, the function in whose frame it lies. Frames follow each other at one place.
    frames: BTreeMap<Site, u64>,
    /// The heads of loops.
    heads: BTreeSet<u64>,
    /// See [`Trace::classifies_byte`].
    pub classifies_byte: bool,
    /// See [`Trace::mixes_literals`].
    pub mixes_literals: bool,
    /// Whether a word that a hash has mixed was forgotten.
    pub forgets_mixed: bool,
    /// The heads of the large loops that switch on a value that goes round them.
    pub switching_loops: BTreeSet<u64>,
    /// Whether a loop has started warm.
    pub starts_warm: bool,
    /// See [`Trace::arrays`].
    pub arrays: BTreeSet<Array>,
    /// See [`Trace::first_reads`].
    pub first_reads: BTreeSet<(u64, Reread)>,
    /// Whether a recursion has got a summary.
    pub has_recursion: bool,
    /// Whether a call has used a shared summary.
    pub shares: bool,
    /// See [`Trace::links_blocks`].
    pub links_blocks: bool,
}

/// The partitions, at several addresses, that are one variable of the program.
#[derive(Clone, Default)]
pub struct Candidate {
    pub partitions: Vec<(u64, Partition)>,
    /// It goes round a loop, which then needs an invariant for each of its classes.
    pub is_lasting: bool,
    /// It counts, so its classes are seldom worth an invariant each.
    pub is_counter: bool,
}

impl Candidate {
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        (self.partitions.iter()).map(|(pc, partition)| (*pc, partition.key.clone()))
    }
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (pc, partition) = &self.partitions[0];
        let (location, more) = (&partition.key.location, self.partitions.len() - 1);
        write!(
            f,
            "{location} at {pc:x} and {more} more, with boundaries {:?}",
            partition.boundaries
        )
    }
}

fn merge<T: Ord>(into: &mut BTreeMap<Site, BTreeSet<T>>, from: BTreeMap<Site, BTreeSet<T>>) {
    for (site, items) in from {
        into.entry(site).or_default().extend(items);
    }
}

impl Candidates {
    pub fn heads(&self) -> &BTreeSet<u64> {
        &self.heads
    }

    fn note_frame(&mut self, site: &Site, path: &Path, calls: &OpenCalls) {
        let Location::Cell(Cell {
            slot: STACK,
            offset,
            ..
        }) = &site.1.location
        else {
            return;
        };
        let end = &path.object(STACK).start + offset + 1;
        let is_above = |top: &Term| end.at_most(top);
        let mut outwards = calls.iter().rev();
        if let Some((entry, _)) = outwards.find(|it| it.1.as_ref().is_some_and(is_above)) {
            self.frames.insert(site.clone(), *entry);
        }
    }

    /// Notes that a path has jumped to a label with `value` in a key that varies there.
    pub fn note_arrival(&mut self, site: Site, path: &Path, value: &Term, calls: &OpenCalls) {
        self.note_frame(&site, path, calls);
        self.labels.insert(site.clone());
        match path.site_of(value) {
            Some((feeder, shift)) if shift.is_zero() => {
                let origins = self.origins.entry(site.clone()).or_default();
                origins.extend(path.origin_of(value).cloned());
                self.feeders.entry(site).or_default().insert(feeder.clone());
            }
            _ if path.has_one_value(value) => _ = self.constant.insert(site),
            Some(_) => _ = self.stepped.insert(site),
            None => {}
        }
    }

    /// Notes where a path holds joined values at a block that others may reach too. Once paths are
    /// kept apart by such a value, they must not be joined here.
    pub fn note_passage(&mut self, path: &mut Path, relevant: RegisterSet) {
        let Some(pc) = path.state.address().filter(|_| !path.joined.is_empty()) else {
            return;
        };
        let store = Store::of_variables(path, relevant);
        let (mut origins, mut held, mut shifted) = (Vec::new(), Vec::new(), Vec::new());
        for (key, reading) in varying_keys(&store) {
            let Some((feeder, shift)) = path.site_of(&reading) else {
                continue;
            };
            let (site, value) = ((pc, key), &reading - &shift);
            let origin = path.origin_of(&value).unwrap_or(feeder);
            origins.push((value.clone(), origin.clone()));
            if shift.is_zero() {
                let known = self.origins.entry(site.clone()).or_default();
                known.insert(origin.clone());
                let feeders = self.feeders.entry(site.clone()).or_default();
                feeders.insert(feeder.clone());
                held.push((reading, site));
            } else {
                shifted.push((value, feeder.clone()));
            }
        }
        path.joined = Rc::new([origins, shifted, held].concat());
    }

    pub fn note_head(&mut self, pc: u64) {
        self.heads.insert(pc);
    }

    pub fn note_comparisons<'t>(&mut self, traces: impl Iterator<Item = &'t Trace>) {
        for trace in traces {
            self.classifies_byte |= trace.classifies_byte;
            self.mixes_literals |= trace.mixes_literals;
            self.links_blocks |= trace.links_blocks;
            self.arrays.extend(trace.arrays.iter().cloned());
            self.first_reads.extend(&trace.first_reads);
            for (site, boundary) in &trace.boundaries {
                (self.boundaries.entry(site.clone()).or_default()).insert(boundary.clone());
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.constant.extend(other.constant);
        self.stepped.extend(other.stepped);
        self.heads.extend(other.heads);
        self.frames.extend(other.frames);
        self.labels.extend(other.labels);
        self.classifies_byte |= other.classifies_byte;
        self.mixes_literals |= other.mixes_literals;
        self.arrays.extend(other.arrays);
        self.first_reads.extend(other.first_reads);
        self.has_recursion |= other.has_recursion;
        self.switching_loops.extend(other.switching_loops);
        self.shares |= other.shares;
        self.links_blocks |= other.links_blocks;
        self.forgets_mixed |= other.forgets_mixed;
        self.starts_warm |= other.starts_warm;
        merge(&mut self.feeders, other.feeders);
        merge(&mut self.origins, other.origins);
        merge(&mut self.boundaries, other.boundaries);
    }

    /// The partitions that have been noted, grouped by the labels that pass a value on to one another.
    /// A function with several callers holds many variables in one register, so a site through which
    /// values only pass is in the group of each, and ties none to another.
    pub fn grouped(&mut self) -> Vec<Candidate> {
        self.propagate();
        let sites: Vec<&Site> = (self.boundaries.iter())
            .filter(|(site, boundaries)| self.constant.contains(site) && !boundaries.is_empty())
            .map(|(site, _)| site)
            .collect();
        let origins = |site: &Site| {
            let all = self.origins.get(site).into_iter().flatten();
            all.filter_map(|origin| sites.binary_search(&origin).ok())
        };
        let mut related = UnionFind::new(sites.len());
        let mut cells = BTreeMap::new();
        let labels = (0..).zip(&sites).filter(|it| self.labels.contains(*it.1));
        for (index, site) in labels {
            origins(site).for_each(|origin| _ = related.union(index, origin));
            if let Location::Cell(_) = site.1.location {
                let variable = (&site.1, self.frames.get(*site));
                related.union(index, *cells.entry(variable).or_insert(index));
            }
        }
        let mut groups: BTreeMap<usize, Candidate> = BTreeMap::new();
        // A candidate is known by its first site, so that is one of its own.
        let mut ordered = Vec::from_iter(sites.iter().copied().enumerate());
        ordered.sort_by_key(|(_, site)| !self.labels.contains(site));
        for (index, site) in ordered {
            let mut homes = BTreeSet::from_iter(origins(site).map(|it| related.find(it)));
            if homes.is_empty() {
                homes.insert(related.find(index));
            }
            for home in homes {
                let partition = Partition {
                    key: site.1.clone(),
                    boundaries: self.boundaries[site].clone(),
                };
                let candidate = groups.entry(home).or_default();
                candidate.partitions.push((site.0, partition));
                candidate.is_lasting |= self.heads.contains(&site.0);
                candidate.is_counter |= self.stepped.contains(site);
            }
        }
        groups.into_values().collect()
    }

    /// A value is compared with whatever it will be after later joins, and has been a constant if
    /// it was one before earlier joins.
    fn propagate(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (site, feeders) in &self.feeders {
                let boundaries = self.boundaries.get(site).cloned().unwrap_or_default();
                for feeder in feeders {
                    let known = self.boundaries.entry(feeder.clone()).or_default();
                    changed |= !known.is_superset(&boundaries);
                    known.extend(boundaries.iter().cloned());
                    changed |= self.constant.contains(feeder) && self.constant.insert(site.clone());
                }
            }
        }
    }
}
