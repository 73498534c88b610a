//! The attempts at a proof. More precision costs time and sometimes loses a proof, so the first
//! attempt has the least, and each later one builds on what those before it noticed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use crashproof_binary::DebugInfo;
use crashproof_logic::Script;

use crate::explore::{Explorer, Settings, Tree};
use crate::flow::Flow;
use crate::modes::Family;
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

/// At most so many families of modes are tried.
const MOST_FAMILIES: usize = 8;
/// A later attempt may execute so many times what the first did, and some more.
const BUDGET_FACTOR: u64 = 8;
const SPARE_BUDGET: u64 = 100_000;

struct Search<'a> {
    subject: Subject<'a>,
    options: &'a Options,
    flow: Flow<'a>,
    /// The shortest list of open checks that a finished attempt has left.
    fewest: Option<Vec<OpenCheck>>,
}

/// An attempt that has not ended the search.
struct Failed {
    executed: u64,
    is_best: bool,
}

pub(crate) fn search(subject: Subject, options: &Options) -> Outcome {
    let mut search = Search {
        subject,
        options,
        flow: Flow::new(subject.program, subject.debug),
        fewest: None,
    };
    search
        .run()
        .break_value()
        .unwrap_or_else(|| Outcome::Undecided {
            open: search.fewest.unwrap_or_default(),
            timed_out: false,
        })
}

impl Search<'_> {
    /// Adds one family of modes at a time, and keeps those that close a check.
    fn run(&mut self) -> ControlFlow<Outcome> {
        let first = self.attempt(PLAIN)?;
        self.flow.budget = first.executed * BUDGET_FACTOR + SPARE_BUDGET;
        let mut families = self.flow.modes.families();
        families.sort_by_cached_key(|family| (self.distance(family), Reverse(family.len())));
        families.truncate(MOST_FAMILIES);
        let mut kept = Vec::new();
        for family in families {
            tracing::debug!("modes {family:x?}");
            kept.push(family);
            self.flow.modes.choose(&kept);
            if !self.attempt(PLAIN)?.is_best {
                kept.pop();
            }
        }
        self.flow.modes.choose(&kept);
        self.attempt(THOROUGH).map_continue(drop)
    }

    /// How many calls lie between a family and the nearest open check.
    fn distance(&self, family: &Family) -> usize {
        let function = |pc: u64| {
            self.subject
                .debug
                .function_at(pc)
                .map(|symbol| symbol.start)
        };
        let homes: BTreeSet<_> = family.iter().map(|(pc, _)| function(*pc)).collect();
        let checks = self.fewest.iter().flatten();
        let depths =
            checks.filter_map(|c| c.stack.iter().position(|pc| homes.contains(&function(*pc))));
        // A function that has returned may have set an error code for any of its callers.
        depths.min().unwrap_or(2)
    }

    fn attempt(&mut self, settings: Settings) -> ControlFlow<Outcome, Failed> {
        let mut explorer = Explorer::new(&mut self.flow, settings, self.options);
        let finished = explorer.explore(self.subject).is_ok();
        let (executed, tree) = (explorer.executed, explorer.tree);
        let open = open_checks(&tree);
        tracing::info!(?settings, executed, finished, open = open.len(), "attempt");
        open.iter()
            .for_each(|check| tracing::debug!("open {check:x?}"));
        if !finished && executed <= self.flow.budget {
            return Break(Outcome::Undecided {
                open: self.fewest.take().unwrap_or(open),
                timed_out: true,
            });
        }
        let is_best = finished
            && self
                .fewest
                .as_ref()
                .is_none_or(|best| open.len() < best.len());
        if finished && open.is_empty() {
            let coverage = coverage(&tree, self.subject.debug);
            let script = tree
                .into_script()
                .expect("a path with no end has an open check");
            return Break(certified(self.subject, &script, coverage));
        }
        let needs_strings = tree.traces().any(|trace| trace.seeks_terminator);
        self.subject.strings |= needs_strings;
        let unknown = tree.traces().flat_map(|trace| &trace.unknown_globals);
        if self.flow.reconsider(unknown.copied()) || needs_strings {
            return self.attempt(settings);
        }
        self.flow.modes.note_comparisons(tree.traces());
        if is_best {
            self.fewest = Some(open);
        }
        Continue(Failed { executed, is_best })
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
