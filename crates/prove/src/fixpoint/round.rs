//! A loop, and one round of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crashproof_logic::Int;
use crashproof_symex::state::{Guard, Stage};

use super::waiting::Waiting;
use crate::cfg::{Block, Function, Position};
use crate::config::Partition;
use crate::domain::Store;
use crate::engine::Leaf;
use crate::partition::Class;

pub struct Loop<'f> {
    pub function: &'f Function,
    /// The head comes first.
    pub blocks: Range<Position>,
    pub partitions: Vec<Partition>,
}

impl Loop<'_> {
    pub fn head(&self) -> &Block {
        self.function.block(self.blocks.start)
    }

    /// Whether its body has no join and no costly call.
    pub fn is_straight(&self) -> bool {
        let blocks = &self.function.blocks[self.blocks.start.0..self.blocks.end.0];
        !blocks[0].is_costly && blocks[1..].iter().all(|block| !block.merges)
    }

    pub fn tells_apart(&self, leaves: &[Leaf]) -> bool {
        let classes = |leaf: &Leaf| -> Vec<Class> {
            let store = Store::of_variables(&leaf.path, self.head().relevant);
            self.partitions
                .iter()
                .map(|partition| partition.class(&store))
                .collect()
        };
        let differ = |pair: &[Leaf]| classes(&pair[0]) != classes(&pair[1]);
        let is_marked = |leaf: &Leaf| {
            leaf.path.awaited.iter().any(|it| it.stage == Stage::Copied)
                || !leaf.path.held_ranges(self.head().relevant).is_empty()
        };
        !self.partitions.is_empty() && leaves.windows(2).any(differ)
            || leaves.iter().any(is_marked) && !leaves.iter().all(is_marked)
    }
}

/// What became of the paths that went round a loop once.
#[derive(Default)]
pub struct Round<'a> {
    pub again: Vec<Leaf<'a>>,
    pub exits: Waiting<'a>,
    pub guards: Vec<Guard>,
    /// For each branch that compared constants, how far apart they were.
    pub distances: BTreeMap<u64, Int>,
    /// The fixed addresses of constant data that it has read.
    pub constants_read: BTreeSet<u64>,
    pub has_open_checks: bool,
    /// Whether it has weakened a shape, and so may have assumed too much of it.
    pub is_stale: bool,
}
