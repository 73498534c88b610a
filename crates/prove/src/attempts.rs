//! The attempts at a proof. More precision costs time and sometimes loses a proof, so the first
//! attempt has the least, and each later one builds on what those before it noticed.

use std::collections::BTreeSet;

use crashproof_binary::DebugInfo;
use crashproof_logic::Script;

use crate::explore::{Explorer, Settings, Tree};
use crate::flow::Flow;
use crate::path::Subject;
use crate::{Coverage, OpenCheck, Options, Outcome};

const PLAIN: Settings = Settings {
    disjuncts: 1,
    peel: false,
    narrow: false,
};
const THOROUGH: Settings = Settings {
    disjuncts: 2,
    peel: true,
    narrow: true,
};

/// Keeping some paths apart shows which others should be.
const MODE_ROUNDS: usize = 2;

struct Search<'a> {
    subject: Subject<'a>,
    options: &'a Options,
    flow: Flow<'a>,
    /// The shortest list of open checks that a finished attempt has left.
    fewest: Option<Vec<OpenCheck>>,
}

pub(crate) fn search(subject: Subject, options: &Options) -> Outcome {
    let mut search = Search {
        subject,
        options,
        flow: Flow::new(subject.program, subject.debug),
        fewest: None,
    };
    search.run().unwrap_or_else(|| Outcome::Undecided {
        open: search.fewest.unwrap_or_default(),
        timed_out: false,
    })
}

impl Search<'_> {
    fn run(&mut self) -> Option<Outcome> {
        let mut outcome = self.attempt(PLAIN);
        for _ in 0..MODE_ROUNDS {
            if outcome.is_none() && self.flow.modes.choose() {
                outcome = self.attempt(PLAIN);
            }
        }
        outcome.or_else(|| {
            self.flow.modes.forget();
            self.attempt(THOROUGH)
        })
    }

    /// Gives the outcome if the search is over.
    fn attempt(&mut self, settings: Settings) -> Option<Outcome> {
        let mut explorer = Explorer::new(&mut self.flow, settings, self.options.deadline);
        let timed_out = explorer.explore(self.subject).is_err();
        let (executed, tree) = (explorer.executed, explorer.tree);
        let open = open_checks(&tree);
        tracing::info!(?settings, executed, open = open.len(), "attempt");
        open.iter()
            .for_each(|check| tracing::debug!("open {check:x?}"));
        if timed_out {
            let open = self.fewest.take().unwrap_or(open);
            return Some(Outcome::Undecided { open, timed_out });
        }
        if open.is_empty() {
            let coverage = coverage(&tree, self.subject.debug);
            return Some(certified(self.subject, &tree.into_script()?, coverage));
        }
        let unknown = tree.traces().flat_map(|trace| &trace.unknown_globals);
        if self.flow.reconsider(unknown.copied()) {
            return self.attempt(settings);
        }
        self.flow.modes.note_comparisons(tree.traces());
        if self
            .fewest
            .as_ref()
            .is_none_or(|best| open.len() < best.len())
        {
            self.fewest = Some(open);
        }
        None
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
