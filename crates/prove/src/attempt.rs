//! One attempt at a proof, with one choice of precision.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;

use crashproof_binary::DebugInfo;
use crashproof_logic::Script;

use crate::explore::{Explorer, Limits, Settings, Tree};
use crate::flow::Flow;
use crate::modes::Clues;
use crate::path::Subject;
use crate::{Coverage, OpenCheck, Options, Outcome};

/// What the program has been seen to need, and every later attempt therefore follows.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub strings: bool,
    /// The addresses of the globals whose values matter.
    pub globals: BTreeSet<u64>,
}

pub(crate) struct Attempt {
    pub certified: Option<Outcome>,
    /// Whether every path was followed to its end.
    pub finished: bool,
    pub open: Vec<OpenCheck>,
    pub executed: u64,
    pub clues: Clues,
    pub needs: Needs,
}

impl Attempt {
    /// Executes at most `budget` instructions, and starts over whenever it finds another need.
    pub fn make(
        mut subject: Subject,
        settings: &Settings,
        needs: &Needs,
        (options, budget): (&Options, &AtomicU64),
    ) -> Self {
        let mut flow = Flow::new(subject.program, subject.debug);
        flow.reconsider(needs.globals.iter().copied());
        subject.strings = needs.strings;
        subject.corners = settings.corners;
        let mut globals = needs.globals.clone();
        loop {
            let mut explorer = Explorer::new(&mut flow, settings, Limits { options, budget });
            let finished = explorer.explore(subject).is_ok();
            let (executed, tree, mut clues) = (explorer.executed, explorer.tree, explorer.clues);
            let open = open_checks(&tree);
            tracing::info!(executed, finished, open = open.len(), "attempt");
            (open.iter()).for_each(|check| tracing::debug!("open {check:x?}"));

            let needs_strings = tree.traces().any(|trace| trace.seeks_terminator);
            subject.strings |= needs_strings;
            globals.extend(tree.traces().flat_map(|trace| &trace.unknown_globals));
            let was_wrong = flow.reconsider(globals.iter().copied()) || needs_strings;
            if was_wrong && finished && !open.is_empty() {
                continue;
            }
            clues.note_comparisons(tree.traces());
            let strings = subject.strings;
            return Self {
                certified: (finished && open.is_empty()).then(|| certify(subject, tree)),
                finished,
                open,
                executed,
                clues,
                needs: Needs { strings, globals },
            };
        }
    }
}

fn certify(subject: Subject, tree: Tree) -> Outcome {
    let coverage = coverage(&tree, subject.debug);
    let script: Script = (tree.into_script()).expect("a path with no end has an open check");
    if cfg!(debug_assertions)
        && let Err(failure) = crashproof_logic::check(subject.program, subject.extension, &script)
    {
        panic!("the checker's mirror rejects the certificate: {failure}");
    }
    Outcome::Certified {
        certificate: crashproof_logic::encode(&script),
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
