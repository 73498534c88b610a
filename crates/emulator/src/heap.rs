//! The blocks that have been allocated. As in the core, no address is used twice.

use std::ops::Range;

use crashproof_binary::Budget;

use crate::STACK;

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

#[derive(Clone)]
pub struct Heap {
    /// In the order of their addresses.
    blocks: Vec<Block>,
    budget: Budget,
    /// Redzones included.
    used: u64,
    /// How many allocations have asked whether they shall succeed, and the one that shall not.
    asked: u64,
    pub(crate) failing: Option<u64>,
}

impl Default for Heap {
    fn default() -> Self {
        Self::with(Budget::CURRENT)
    }
}

impl Heap {
    pub(crate) fn with(budget: Budget) -> Self {
        let blocks = Vec::new();
        Self {
            blocks,
            budget,
            used: 0,
            asked: 0,
            failing: None,
        }
    }

    /// Where the next block will start.
    pub fn next_start(&self) -> u64 {
        STACK.end + self.used + self.budget.alignment
    }

    /// Gives nothing if the budget is spent.
    #[doc(hidden)]
    pub fn add(&mut self, size: u64) -> Option<Block> {
        let Budget {
            one_block,
            all_blocks,
            alignment,
        } = self.budget;
        let used = self.used + (size / alignment + 2) * alignment;
        if size > one_block || used > all_blocks {
            return None;
        }
        let block = Block {
            start: self.next_start(),
            size,
            is_live: true,
        };
        self.blocks.push(block);
        self.used = used;
        Some(block)
    }

    /// Leaves so many bytes to no block.
    pub(crate) fn skip(&mut self, size: u64) {
        self.used += size;
    }

    pub(crate) fn restore(&mut self, earlier: &Self) {
        self.blocks.clone_from(&earlier.blocks);
        (self.used, self.asked) = (earlier.used, earlier.asked);
    }

    /// How many allocations there have been that may fail.
    #[doc(hidden)]
    pub fn asked(&self) -> u64 {
        self.asked
    }

    /// Counts an allocation that may fail, and gives whether it does.
    pub(crate) fn fails(&mut self) -> bool {
        self.asked += 1;
        self.failing == Some(self.asked)
    }

    /// The block that an address of the heap lies in, or else is nearest to.
    pub fn nearest(&self, address: u64) -> Option<Block> {
        (address >= STACK.end).then_some(())?;
        let later = self.blocks.partition_point(|block| block.start <= address);
        let around = self.blocks[later.saturating_sub(1)..].iter().take(2);
        around.min_by_key(|block| block.distance(address)).copied()
    }

    #[doc(hidden)]
    pub fn live_at(&mut self, start: u64) -> Option<&mut Block> {
        let index = self.blocks.binary_search_by_key(&start, |b| b.start).ok()?;
        Some(&mut self.blocks[index]).filter(|block| block.is_live)
    }
}
