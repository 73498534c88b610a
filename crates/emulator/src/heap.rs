//! The blocks that have been allocated. As in the core, no address is used twice.

use std::ops::Range;

use crate::STACK;

const ALIGNMENT: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub start: u64,
    pub size: u64,
    pub is_live: bool,
}

impl Block {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }

    fn distance(&self, address: u64) -> u64 {
        let Range { start, end } = self.range();
        start.saturating_sub(address) + address.saturating_sub(end)
    }
}

/// In the order of their addresses.
#[derive(Clone, Default)]
pub struct Heap(pub(crate) Vec<Block>);

impl Heap {
    /// Where the next block will start.
    pub fn next_start(&self) -> u64 {
        let after = |last: &Block| last.start + last.size / ALIGNMENT * ALIGNMENT + 2 * ALIGNMENT;
        self.0.last().map_or(STACK.end + ALIGNMENT, after)
    }

    /// The block that an address of the heap lies in, or else is nearest to.
    pub fn nearest(&self, address: u64) -> Option<Block> {
        (address >= STACK.end).then_some(())?;
        let later = self.0.partition_point(|block| block.start <= address);
        let around = self.0[later.saturating_sub(1)..].iter().take(2);
        around.min_by_key(|block| block.distance(address)).copied()
    }

    pub(crate) fn live_at(&mut self, start: u64) -> Option<&mut Block> {
        let index = self.0.binary_search_by_key(&start, |b| b.start).ok()?;
        Some(&mut self.0[index]).filter(|block| block.is_live)
    }
}
