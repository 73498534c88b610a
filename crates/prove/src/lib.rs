//! Searches for a certificate that a program cannot crash.
//!
//! Nothing here is trusted: a certificate counts only once the kernel has accepted it.

mod attempt;
mod explore;
mod flow;
mod join;
mod modes;
mod path;
mod search;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crashproof_binary::{DebugInfo, Program};
use crashproof_logic::Extension;

use path::Subject;

/// Calls, loops and scripts nest as deep as the program's own.
const STACK_SIZE: usize = 1 << 28;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub deadline: Option<Instant>,
    /// Once this is set, the search ends as at the deadline.
    pub stop: Arc<AtomicBool>,
}

impl Options {
    fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A certificate for the kernel to check.
    Certified {
        certificate: Vec<u8>,
        coverage: Coverage,
    },
    Undecided {
        open: Vec<OpenCheck>,
        timed_out: bool,
    },
}

/// How much of the program a proof reaches. The rest of it never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coverage {
    pub functions: usize,
    pub instructions: usize,
    /// Places that call a sanitizer check, a checked copy or a checked fill.
    pub checks: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenCheck {
    /// The instruction, and then the calls that lead to it. It may lie in the runtime.
    pub stack: Vec<u64>,
    /// What may go wrong.
    pub what: String,
    /// The fact that would rule it out.
    pub missing: String,
}

/// The same program always gives the same outcome, unless the deadline passes.
pub fn prove(program: &Program, debug: &DebugInfo, options: &Options) -> Outcome {
    let subject = Subject {
        program,
        debug,
        extension: &Extension::default(),
        strings: false,
        corners: false,
    };
    search::search(subject, options)
}
