//! Infers a certificate that a program cannot crash. `docs/inference.md` explains how.
//!
//! Nothing here is trusted: a certificate counts only once the kernel has accepted it.

mod api;
mod calls;
mod cfg;
mod config;
mod domain;
mod engine;
mod explain;
mod fixpoint;
mod options;
mod outcome;
mod partition;
mod statistics;
mod strategy;

pub use api::{place, prove};
pub use options::{Memo, Options};
pub use outcome::{Coverage, Explanation, Knowledge, Loss, OpenCheck, Outcome};
#[doc(hidden)]
pub use {
    api::{analyse, analyse_again},
    crashproof_symex::state::{AlarmKind, Heuristic, Heuristics},
    options::Tuning,
    outcome::Analysis,
    statistics::{JoinStatistics, LoopStatistics, Statistics},
    strategy::Precedent,
};
