//! One attempt at the proof of one unit, with one choice of precision.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;

use crate::explanation::explain;
use crate::explore::{Explorer, Limits, Settings, Tree};
use crate::flow::Flow;
use crate::modes::Clues;
use crate::modular::Proved;
use crate::path::{Subject, Trace};
use crate::{OpenCheck, Options};

/// So many open checks get an explanation.
const MOST_EXPLAINED: usize = 24;

/// What the program has been seen to need, and every later attempt therefore follows.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Needs {
    pub strings: bool,
    pub hints: bool,
    /// The addresses of the globals whose values matter.
    pub globals: BTreeSet<u64>,
}

pub(crate) struct Attempt {
    pub proved: Proved,
    /// Whether every path was followed to its end.
    pub finished: bool,
    pub executed: u64,
    pub clues: Clues,
    pub needs: Needs,
}

impl Attempt {
    /// Executes at most `budget` instructions, and starts over whenever it finds another need.
    pub fn make(
        (mut subject, unit): (Subject, Option<u64>),
        settings: &Settings,
        needs: &Needs,
        (options, budget): (&Options, &AtomicU64),
    ) -> Self {
        let is_library = unit.is_some_and(|entry| subject.hints.functions[&entry].is_optional);
        subject.is_hasty = subject.is_hinted && !is_library && !settings.thorough;
        subject.is_hinted |= needs.hints || unit.is_some();
        let mut flow = Flow::new(subject);
        flow.is_coarse = settings.coarse;
        flow.reconsider(needs.globals.iter().copied());
        subject.strings = needs.strings || settings.strings;
        subject.corners = settings.corners;
        let mut globals = needs.globals.clone();
        loop {
            let mut explorer = Explorer::new(&mut flow, settings, Limits { options, budget });
            let mut finished = explorer.explore(subject, unit).is_ok();
            if explorer.needs_hints {
                let needs = Needs {
                    hints: true,
                    ..needs.clone()
                };
                return Self::make((subject, unit), settings, &needs, (options, budget));
            }
            let Explorer {
                executed,
                mut tree,
                mut clues,
                met,
                ..
            } = explorer;
            tracing::info!(executed, finished, "attempt");

            let needs_strings =
                !subject.strings && tree.traces().any(|trace| trace.seeks_terminator);
            subject.strings |= needs_strings;
            globals.extend(tree.traces().flat_map(|trace| &trace.unknown_globals));
            let was_wrong = flow.reconsider(globals.iter().copied()) || needs_strings;
            let mut is_open = tree.traces().any(|trace| !trace.open.is_empty());
            if finished && !(was_wrong && is_open) {
                is_open |= !tree.pay_debts(options);
                finished = !is_open || !options.must_stop();
            }
            tracing::info!(is_open, was_wrong, needs_strings, "attempt");
            if was_wrong && finished && is_open {
                continue;
            }
            clues.note_comparisons(tree.traces());
            let all = |part: for<'t> fn(&'t Trace) -> &'t Vec<u64>| {
                tree.traces().flat_map(part).copied().collect()
            };
            let mut proved = Proved {
                script: None,
                open: open_checks(subject, &tree, clues.heads()),
                executed: all(|trace| &trace.executed),
                checks: all(|trace| &trace.checks),
                calls: all(|trace| &trace.calls),
                met,
            };
            if finished && !is_open {
                proved.script = Some(
                    tree.into_script()
                        .expect("a path with no end has an open check"),
                );
            }
            let strings = needs.strings || subject.strings && !settings.strings;
            let hints = subject.is_hinted;
            return Self {
                proved,
                finished,
                executed,
                clues,
                needs: Needs {
                    strings,
                    hints,
                    globals,
                },
            };
        }
    }
}

/// One for each place, call stack and hint.
fn open_checks(subject: Subject, tree: &Tree, heads: &BTreeSet<u64>) -> Vec<OpenCheck> {
    let mut seen = BTreeSet::new();
    let all = tree.traces().flat_map(|trace| &trace.open);
    let distinct =
        all.filter(|(check, _)| seen.insert((&check.stack, check.hint.map(|hint| hint.part))));
    let explained = distinct.enumerate().map(|(index, (check, scene))| {
        tracing::debug!("open {check:x?}");
        let explanation =
            (index < MOST_EXPLAINED).then(|| explain(subject, scene, &check.stack, heads));
        OpenCheck {
            explanation: explanation.unwrap_or_default(),
            ..check.clone()
        }
    });
    explained.collect()
}
