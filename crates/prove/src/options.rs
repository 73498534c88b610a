//! What a caller asks of the prover.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crashproof_symex::state::Heuristics;

#[derive(Clone, Default)]
pub struct Options {
    pub deadline: Option<Instant>,
    /// Once this is set, the prover ends as at the deadline.
    pub stop: Arc<AtomicBool>,
    pub memo: Option<Arc<dyn Memo>>,
    /// Whether to give up after the first attempt, which is the least precise.
    pub quick: bool,
}

impl Options {
    pub(crate) fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

/// For work on the prover itself.
#[derive(Clone, Copy, Default)]
pub struct Tuning {
    pub without: Heuristics,
    /// The refinements that the first attempt has already, of those that apply to a whole program.
    pub with: Heuristics,
    /// No attempt at a unit begins once the earlier ones have taken so many steps, and none takes more.
    pub most_steps: Option<u64>,
    /// The entry of a function. If that is modular, it is the only unit that is analysed.
    pub only: Option<u64>,
    /// Whether the statistics tell the invariant of each loop.
    pub invariants: bool,
}

/// Keeps bytes from one run to the next, for one binary. They are not trusted.
pub trait Memo: Send + Sync {
    fn recall(&self, key: &str) -> Option<Vec<u8>>;
    fn keep(&self, key: &str, bytes: &[u8]);
}
