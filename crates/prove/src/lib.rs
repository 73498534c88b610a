//! Searches for a certificate that a program cannot crash.
//!
//! Nothing here is trusted: a certificate counts only once the kernel has accepted it.

mod attempt;
mod explanation;
mod explore;
mod flow;
mod join;
mod modes;
mod modular;
mod path;
mod search;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crashproof_binary::{DebugInfo, Program};
use crashproof_hints::{File, Hints, Layout, Origin, Shape, Span};
use serde::{Deserialize, Serialize};

pub use explanation::{Explanation, Knowledge, Loss};
use flow::Flow;
pub use modular::Memo;
use modular::Signatures;
use path::Subject;

/// Calls, loops and scripts nest as deep as the program's own.
const STACK_SIZE: usize = 1 << 28;

#[derive(Clone, Default)]
pub struct Options {
    pub deadline: Option<Instant>,
    /// Once this is set, the search ends as at the deadline.
    pub stop: Arc<AtomicBool>,
    pub memo: Option<Arc<dyn Memo>>,
    /// Whether to give up after the first attempt, which is the least precise.
    pub quick: bool,
}

impl Options {
    fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// For the kernel to check.
    pub certificate: Option<Vec<u8>>,
    /// Whether that needs the theory of the hints.
    pub uses_lemmas: bool,
    pub coverage: Coverage,
    /// The instructions that some path comes to, and the return addresses of the checks among them.
    pub reached: BTreeSet<u64>,
    pub checks: BTreeSet<u64>,
    pub open: Vec<OpenCheck>,
    pub timed_out: bool,
    /// The hints that a finished proof never came to.
    pub unreached: Vec<Span>,
    /// The program and each modular function by name, with whether it was taken from the memo.
    pub units: Vec<(Option<String>, bool)>,
}

/// How much of the program a proof reaches. The rest of it never runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub functions: usize,
    pub instructions: usize,
    /// Places that call a sanitizer check, a checked copy or a checked fill.
    pub checks: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenCheck {
    /// The instruction, and then the calls that lead to it. It may lie in the runtime.
    pub stack: Vec<u64>,
    /// What may go wrong.
    pub what: String,
    /// The fact that would rule it out.
    pub missing: String,
    /// If it is a hint that is not proved.
    #[serde(skip)]
    pub hint: Option<Origin>,
    pub explanation: Explanation,
}

struct Source<'a, F> {
    flow: Flow<'a>,
    line: F,
}

impl<F: Fn(&str, u32) -> Option<String>> Layout for Source<'_, F> {
    fn loops(&mut self, entry: u64) -> Vec<Shape> {
        self.flow.function(entry, flow::Registers::NONE).loops()
    }

    fn joins(&mut self, entry: u64) -> Vec<Shape> {
        self.flow.function(entry, flow::Registers::NONE).joins()
    }

    fn line(&self, file: &str, number: u32) -> Option<String> {
        (self.line)(file, number)
    }
}

/// Places hints in a binary. `line` gives a line of a source file by its number.
pub fn place(
    file: &File,
    program: &Program,
    debug: &DebugInfo,
    line: impl Fn(&str, u32) -> Option<String>,
) -> Hints {
    let (hints, signatures) = (Hints::default(), Signatures::new());
    let flow = Flow::new(Subject::new(program, debug, &hints, &signatures));
    stacker::grow(STACK_SIZE, || {
        crashproof_hints::place(file, debug, &mut Source { flow, line })
    })
}

/// The same program and hints always give the same outcome, unless the deadline passes.
pub fn prove(
    program: &Program,
    debug: &DebugInfo,
    (file, hints): (&File, &Hints),
    options: &Options,
) -> Outcome {
    stacker::grow(STACK_SIZE, || {
        let signatures =
            modular::signatures(Subject::new(program, debug, hints, &Signatures::new()));
        let signatures = signatures.unwrap_or_default();
        modular::prove_all(
            Subject::new(program, debug, hints, &signatures),
            file,
            options,
        )
    })
}
