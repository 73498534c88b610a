//! Searches for a certificate that a program cannot crash.
//!
//! Nothing here is trusted: a certificate counts only once the kernel has accepted it.

mod explore;
mod flow;
mod join;
mod path;

use std::collections::BTreeSet;
use std::time::Instant;

use crashproof_binary::{DebugInfo, Program};
use crashproof_logic::{Extension, Script};

use explore::{Explorer, Settings, Tree};
use flow::Flow;
use path::Subject;

/// More precision costs time, and sometimes loses a proof, so these are tried in turn.
const ATTEMPTS: [Settings; 2] = [
    Settings {
        disjuncts: 1,
        peel: false,
        narrow: false,
    },
    Settings {
        disjuncts: 2,
        peel: true,
        narrow: true,
    },
];

/// Calls, loops and scripts nest as deep as the program's own.
const STACK_SIZE: usize = 1 << 30;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub deadline: Option<Instant>,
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
    };
    stacker::grow(STACK_SIZE, || search(subject, options))
}

fn search(subject: Subject, options: &Options) -> Outcome {
    let mut flow = Flow::new(subject.program, subject.debug);
    let mut fewest: Option<Vec<OpenCheck>> = None;
    let mut attempts = ATTEMPTS.into_iter().peekable();
    while let Some(&settings) = attempts.peek() {
        let mut explorer = Explorer::new(&mut flow, settings, options.deadline);
        let timed_out = explorer.explore(subject).is_err();
        let open = open_checks(&explorer.tree);
        tracing::info!(?settings, explorer.executed, open = open.len(), "attempt");
        if timed_out {
            let open = fewest.unwrap_or(open);
            return Outcome::Undecided { open, timed_out };
        }
        let traces = explorer.tree.traces();
        let unknown: Vec<u64> = traces.flat_map(|t| &t.unknown_globals).copied().collect();
        if open.is_empty() {
            let coverage = coverage(&explorer.tree, subject.debug);
            if let Some(script) = explorer.tree.into_script() {
                return certified(subject, &script, coverage);
            }
        }
        if flow.reconsider(unknown) {
            continue;
        }
        attempts.next();
        if fewest.as_ref().is_none_or(|best| open.len() < best.len()) {
            fewest = Some(open);
        }
    }
    Outcome::Undecided {
        open: fewest.unwrap_or_default(),
        timed_out: false,
    }
}

fn certified(subject: Subject, script: &Script, coverage: Coverage) -> Outcome {
    if cfg!(debug_assertions)
        && let Err(failure) = crashproof_logic::check(subject.program, subject.extension, script)
    {
        panic!("the checker's mirror rejects the certificate: {failure}");
    }
    Outcome::Certified {
        certificate: crashproof_logic::encode(script),
        coverage,
    }
}

/// One for each place and call stack.
fn open_checks(tree: &Tree) -> Vec<OpenCheck> {
    let mut seen = BTreeSet::new();
    let all = tree.traces().flat_map(|trace| &trace.open);
    all.filter(|check| seen.insert(&check.stack))
        .cloned()
        .collect()
}

fn coverage(tree: &Tree, debug: &DebugInfo) -> Coverage {
    let executed: BTreeSet<u64> = tree.traces().flat_map(|t| &t.executed).copied().collect();
    let checks: BTreeSet<&u64> = tree.traces().flat_map(|trace| &trace.checks).collect();
    let symbols = executed.iter().filter_map(|pc| debug.function_at(*pc));
    Coverage {
        functions: symbols.map(|s| s.start).collect::<BTreeSet<_>>().len(),
        instructions: executed.len(),
        checks: checks.len(),
    }
}
