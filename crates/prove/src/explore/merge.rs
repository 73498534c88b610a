//! Decides which of the paths that meet at a block become one, and gives those a label.

use crashproof_logic::{Ending, Name};

use super::{Explorer, Leaf};
use crate::flow::{Block, Registers};
use crate::join::{Arrival, Invariant, Snapshot};
use crate::path::{Gap, Path};

/// At most so many paths go on from one block, however unlike they are.
pub(super) const MOST_DISJUNCTS: usize = 8;

/// For each item, the number of its group. The first of a group speaks for it.
fn group_by<T>(items: &[T], belongs: impl Fn(&T, &T) -> bool) -> Vec<usize> {
    let mut groups: Vec<Vec<&T>> = Vec::new();
    let mut assign = |item| {
        let fits = |group: &Vec<&T>| group.iter().all(|member| belongs(member, item));
        let index = groups.iter().position(fits).unwrap_or_else(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(item);
        index
    };
    items.iter().map(&mut assign).collect()
}

/// Prepares paths that have reached a block for a join.
pub(super) fn forget_dead<'a>(block: &Block, mut leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
    for leaf in &mut leaves {
        leaf.path.forget_slots(&block.dead_slots);
    }
    leaves
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn merge_at(&mut self, block: &Block, leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        let apart = if block.merges {
            self.settings.disjuncts
        } else {
            MOST_DISJUNCTS
        };
        if leaves.len() <= apart {
            return leaves;
        }
        self.merge(forget_dead(block, leaves), block.relevant)
    }

    /// Joins the paths that are alike. A null pointer stays apart from one into an object, and so
    /// do different sets of heap blocks, unless that leaves too many.
    pub(super) fn merge(&mut self, leaves: Vec<Leaf<'a>>, relevant: Registers) -> Vec<Leaf<'a>> {
        if leaves.len() <= 1 {
            return leaves;
        }
        let snapshots: Vec<_> = leaves
            .iter()
            .map(|l| Snapshot::of(&l.path, relevant))
            .collect();
        let is_few = |numbers: &Vec<usize>| numbers.iter().all(|n| *n < MOST_DISJUNCTS);
        let numbers = Some(group_by(&snapshots, Snapshot::is_like))
            .filter(is_few)
            .or_else(|| Some(group_by(&snapshots, |a, b| a.layout == b.layout)).filter(is_few))
            .unwrap_or_else(|| vec![0; leaves.len()]);
        let mut groups: Vec<Vec<Leaf>> = Vec::new();
        for (leaf, number) in leaves.into_iter().zip(numbers) {
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(leaf);
        }
        let joined = groups.into_iter().map(|group| self.join(group, relevant));
        joined.collect()
    }

    fn join(&mut self, mut leaves: Vec<Leaf<'a>>, relevant: Registers) -> Leaf<'a> {
        if leaves.len() == 1 {
            return leaves.remove(0);
        }
        let (node, name) = (self.tree.common_ancestor(&leaves), self.fresh_name());
        let scope = self.tree.scope(node);
        let paths: Vec<&Path> = leaves.iter().map(|leaf| &leaf.path).collect();
        let invariant = Invariant::covering(scope, &paths, relevant);
        tracing::trace!(pc = %invariant.sketch.pc, paths = paths.len(), %invariant, "join");
        let body = invariant.enter(scope, &[name]);
        for mut leaf in leaves {
            let arrival = invariant.admit(self.tree.scope(node), &mut leaf.path);
            self.goto(leaf, name, arrival);
        }
        self.tree.define(node, name, invariant.sketch, body)
    }

    pub(super) fn goto(&mut self, leaf: Leaf<'a>, name: Name, arrival: Option<Arrival>) {
        match arrival {
            Some(Arrival { arguments, proofs }) => {
                self.tree
                    .finish(leaf, Ending::Goto(name, arguments, proofs));
            }
            None => self.give_up(leaf, Gap::no_join()),
        }
    }
}
