//! What is left of a run that has crashed, whether the emulator or the processor has made it.

use std::ops::Range;

use crashproof_emulator::{Block, Fault};

/// A report lists so many of the innermost calls.
pub const MOST_CALLS: usize = 64;

pub struct Death {
    pub fault: Fault,
    /// The innermost calls, and how many more there are.
    pub sites: Vec<u64>,
    pub unlisted: usize,
    /// The function that the first of them has called.
    pub callee: Option<u64>,
    pub overflows: bool,
    pub wrote_input: bool,
    /// Where the input starts.
    pub input: u64,
    /// What the function that traps was given first.
    pub argument: u64,
    /// The number of the allocation that has failed, and the calls that led to it.
    pub failed: Option<(u64, Vec<u64>)>,
}

/// The calls that have led to a block's allocation, and to its release.
#[derive(Default)]
pub struct History {
    pub allocated: Vec<u64>,
    pub freed: Vec<u64>,
}

pub trait Wreck {
    fn word(&self, address: u64) -> Option<u64>;
    fn first_unaddressable(&self, address: u64, size: u64) -> Option<u64>;
    fn stack(&self) -> Range<u64>;
    /// The block that an address of the heap lies in, or else is nearest to.
    fn block_near(&mut self, address: u64) -> Option<Block>;
    /// Of the block that starts there. This takes another run.
    fn history(&mut self, start: u64) -> History;
}
