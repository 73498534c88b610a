//! All precision, in one place. The strategy chooses a [`Config`] for each attempt, and nothing
//! else decides how a program is analysed.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_logic::Int;
use crashproof_symex::state::{Array, Heuristic, Key, Precision, Reread};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub symex: Precision,
    pub slicing: Slicing,
    pub joins: Joins,
    #[serde(skip)]
    pub partitions: Partitions,

    /// Whether loops that count up to a small constant are followed to their end.
    pub unrolling: bool,
    /// Whether an outermost loop gets its invariant only after its first round.
    pub peeling: bool,
    /// The arrays about whose elements labels have facts.
    pub arrays: Vec<Array>,
    /// Where machines are solved, the heads of the loops that make one.
    pub switching_loops: BTreeSet<u64>,
    /// The loads whose bytes keep paths apart, until they are read again.
    pub first_reads: BTreeMap<u64, Reread>,
    /// Whether a recursion is inlined for more levels before it gets a summary.
    pub deep_inlining: bool,
    /// Whether the calls of a costly function share summaries.
    pub sharing: bool,
    /// Whether every loop is solved from nothing, each time that it is entered.
    pub cold_starts: bool,
    /// The entries of the functions in which paths are not joined.
    pub path_sensitive: BTreeSet<u64>,
    /// Whether more paths stay apart, where a join would lose what a hint has said.
    pub hinted_disjuncts: bool,
}

/// Which values matter, and where paths meet.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slicing {
    /// Whether a value matters only if an address depends on it, and not if a branch does.
    pub addresses_only: bool,
    /// Whether every global matters, and not only those from which a value was missed.
    pub all_globals: bool,
    /// Whether paths that set a flag are joined only after the branch on it.
    pub jump_threading: bool,
    /// Whether the words that a hash mixes are forgotten.
    pub forgets_mixed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Joins {
    /// Whether to look for conditionally strict inequalities.
    pub strict_orders: bool,
    /// Whether loops soon stop looking for further relations, which hints can supply.
    pub short_widening_delay: bool,
    /// Whether the label is for one state of a machine.
    pub of_states: bool,
}

impl Config {
    /// Adds all that hints need. Those of the library ask for it once a path comes to them.
    pub fn following_hints(mut self) -> Self {
        self.symex.quantifiers = true;
        self.slicing.all_globals = true;
        self.slicing.jump_threading = self.symex.uses(Heuristic::JumpThreading);
        self.hinted_disjuncts = self.symex.uses(Heuristic::HintedDisjuncts);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub key: Key,
    /// Some comparison tells each of these from the number before it.
    pub boundaries: BTreeSet<Int>,
}

/// The partitions of one attempt, by address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partitions(BTreeMap<u64, Vec<Partition>>);

impl Partitions {
    pub fn of<'p>(all: impl IntoIterator<Item = &'p (u64, Partition)>) -> Self {
        let mut partitions = Self::default();
        for (pc, partition) in all {
            let here = partitions.0.entry(*pc).or_default();
            if !here.contains(partition) {
                here.push(partition.clone());
            }
        }
        partitions
    }

    pub fn all(&self) -> impl Iterator<Item = (u64, &Partition)> {
        (self.0.iter()).flat_map(|(pc, all)| all.iter().map(|partition| (*pc, partition)))
    }

    /// In the order of their candidates.
    pub fn at(&self, pc: u64) -> &[Partition] {
        self.0.get(&pc).map_or(&[], Vec::as_slice)
    }
}
