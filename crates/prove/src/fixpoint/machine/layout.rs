//! Where in a machine's blocks its labels are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::cfg::{Function, Position};

/// A loop with fewer blocks has no `switch` that is worth a label for each case.
const FEWEST_BLOCKS: usize = 24;

pub fn is_large(blocks: &Range<Position>) -> bool {
    blocks.end.0 - blocks.start.0 >= FEWEST_BLOCKS
}

pub struct Layout<'f> {
    pub function: &'f Function,
    pub blocks: Range<Position>,
    /// The blocks in which all paths meet that go round one of the machine's loops.
    latches: BTreeSet<Position>,
    /// The heads of its loops that have no such block.
    heads: BTreeSet<Position>,
    /// For each block of an inner loop that is solved as usual, that loop.
    plain: BTreeMap<Position, Range<Position>>,
}

impl<'f> Layout<'f> {
    pub fn new(function: &'f Function, blocks: Range<Position>) -> Self {
        let mut layout = Self {
            function,
            blocks: blocks.clone(),
            latches: BTreeSet::new(),
            heads: BTreeSet::new(),
            plain: BTreeMap::new(),
        };
        for head in positions(blocks) {
            if let Some(end) = function.block(head).loop_end
                && !layout.plain.contains_key(&head)
            {
                layout.add_loop(head..end);
            }
        }
        layout
    }

    fn add_loop(&mut self, blocks: Range<Position>) {
        let (function, head) = (self.function, blocks.start);
        if !is_large(&blocks) {
            let each = positions(blocks.clone()).map(|at| (at, blocks.clone()));
            return self.plain.extend(each);
        }
        let goes_round =
            |at: &Position| (function.block(*at).successors).contains(&function.block(head).start);
        let is_nested = |at: Position| {
            let mut inner = positions(head.next()..at.next());
            inner.any(|it| function.block(it).loop_end.is_some_and(|end| at < end))
        };
        match Vec::from_iter(positions(blocks).filter(goes_round))[..] {
            [only] if function.block(only).merges && !is_nested(only) => self.latches.insert(only),
            _ => self.heads.insert(head),
        };
    }

    /// Whether a path that goes from one block to another has come to a label.
    pub fn has_label(&self, from: Position, to: Position) -> bool {
        self.latches.contains(&to) || to <= from && self.heads.contains(&to)
    }

    pub fn plain_loop(&self, at: Position) -> Option<Range<Position>> {
        self.plain.get(&at).cloned()
    }
}

fn positions(range: Range<Position>) -> impl Iterator<Item = Position> {
    (range.start.0..range.end.0).map(Position)
}
