//! One attempt at the proof of one unit, with one choice of precision.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use crashproof_hints::File;
use crashproof_logic::Script;
use crashproof_spec::shapes::Shapes;
use crashproof_symex::state::{AlarmKind, Context, Heuristic, Raised, Trace};
use serde::{Deserialize, Serialize};

use crate::calls::{Dispatcher, Signatures};
use crate::cfg::Cfgs;
use crate::config::Config;
use crate::engine::{Engine, Limits, Stop};
use crate::explain::{self, explain, invariant};
use crate::options::{Options, Tuning};
use crate::outcome::OpenCheck;
use crate::partition::Candidates;
use crate::statistics::Statistics;

/// So many open checks get an explanation.
const MOST_EXPLAINED: usize = 24;

/// After so many, an attempt stops finding the globals that matter one by one.
const MOST_RESTARTS: u64 = 2;

/// An attempt starts over at most so often because it has weakened a shape.
const MOST_REVISIONS: usize = 12;

/// What became of one unit.
#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    #[serde(skip)]
    pub script: Option<Script>,
    /// The predicates that the script needs.
    #[serde(skip)]
    pub shapes: Shapes,
    pub open: Vec<(AlarmKind, OpenCheck)>,
    pub executed: BTreeSet<u64>,
    pub checks: BTreeSet<u64>,
    /// The modular functions that it calls.
    pub calls: BTreeSet<u64>,
    /// The functions that any attempt has followed or called.
    pub met: BTreeSet<u64>,
    /// Whether an open check has ended a path that a run would go on with.
    #[serde(skip)]
    pub has_gaps: bool,
    /// How often each instruction stands in its proof.
    #[serde(skip)]
    pub kept: BTreeMap<u64, u64>,
    /// What the attempt that has proved it was given and has needed, and its steps.
    #[serde(skip)]
    pub proved_with: Option<(Config, Needs, u64)>,
}

impl Unit {
    /// By the number of open checks. But one that ends its path may hide others, so those do not
    /// count that lie where the other attempt, having such a check, has not come.
    /// Of two with as many, that is better which has lost track of fewer pointers.
    pub fn compare(&self, other: &Self) -> Ordering {
        let count = |one: &Self, other: &Self| {
            let is_hidden = |check: &OpenCheck| {
                other.has_gaps && check.stack.iter().any(|pc| !other.executed.contains(pc))
            };
            let open = one.open.iter().filter(|(_, check)| !is_hidden(check));
            let lost = open.clone().filter(|it| it.0 == AlarmKind::DanglingPointer);
            (open.count(), lost.count())
        };
        count(self, other).cmp(&count(other, self))
    }

    /// No further attempt can succeed with the hints as they are compiled.
    pub fn claims_input(&self) -> bool {
        let open = self.open.iter().map(|(kind, check)| (kind, check));
        !crate::outcome::claims_of_input(open).is_empty()
    }
}

/// What the program has been seen to need, and every later attempt therefore follows.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    pub strings: bool,
    pub hints: bool,
    /// The heads of the loops that must be solved as machines.
    pub machines: BTreeSet<u64>,
    /// The addresses of the globals whose values matter.
    pub globals: BTreeSet<u64>,
    /// One missed global has kept leading to another, so all are taken to matter.
    pub all_globals: bool,
}

/// One unit to prove.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub context: Context<'a>,
    pub file: &'a File,
    pub signatures: &'a Signatures,
    /// The entry of a modular function, or `None` for the program.
    pub unit: Option<u64>,
    pub options: &'a Options,
    pub tuning: Tuning,
}

impl Task<'_> {
    /// A configuration, with what the hints and the program are known to need.
    fn complete(&self, mut config: Config, needs: &Needs) -> Config {
        config.symex.without = self.tuning.without;
        config.slicing.all_globals = needs.all_globals
            || config.symex.formats
            || !config.symex.uses(Heuristic::GlobalSlicing);
        let functions = &self.context.hints.functions;
        let has_own_hints = functions.values().any(|guidance| !guidance.is_optional);
        let is_library = self.unit.is_some_and(|entry| functions[&entry].is_optional);
        config.joins.short_widening_delay = has_own_hints
            && !is_library
            && !config.joins.strict_orders
            && config.symex.uses(Heuristic::ShortWideningDelay);
        config.symex.strings =
            (config.symex.strings || needs.strings) && config.symex.uses(Heuristic::Strings);
        config.symex.machines |= !needs.machines.is_empty();
        config.switching_loops.extend(&needs.machines);
        // Only the program's own script can define summaries and predicates. A summary knows no hints.
        let is_automatic = !has_own_hints && self.unit.is_none();
        config.symex.shapes |= self.context.hints.theory.needs_shapes;
        config.symex.shapes &= self.unit.is_none();
        config.sharing &= is_automatic && config.symex.uses(Heuristic::SharedSummaries);
        // A summary would join the states that a function returns.
        config.sharing &= !config.symex.machines;
        match has_own_hints || needs.hints || self.unit.is_some() {
            true => config.following_hints(),
            false => config,
        }
    }
}

pub struct Attempt {
    pub proved: Unit,
    /// Whether every path was followed to its end.
    pub finished: bool,
    pub executed: u64,
    pub candidates: Candidates,
    pub needs: Needs,
    pub statistics: Statistics,
}

impl Attempt {
    /// Executes at most `budget` instructions, and starts over whenever it finds another need.
    pub fn make(task: Task, chosen: &Config, needs: &Needs, budget: &AtomicU64) -> Self {
        let (options, mut needs) = (task.options, needs.clone());
        let mut cfgs = Cfgs::new(task.context, task.complete(chosen.clone(), &needs).slicing);
        cfgs.reconsider(needs.globals.iter().copied());
        let (given, mut statistics) = (needs.clone(), Statistics::default());
        let (mut earlier, mut shapes, mut revisions) =
            (Vec::new(), Shapes::default(), 0..MOST_REVISIONS);
        let mut restarts = 0;
        loop {
            let config = task.complete(chosen.clone(), &needs);
            let mut engine = Engine::new(task.context, cfgs, config, Limits { options, budget });
            shapes.forget_uses();
            let revision = shapes.revision();
            engine.shapes.replace(shapes);
            let mut dispatcher = Dispatcher::new(task.signatures);
            let end = dispatcher.explore(&mut engine, task.unit);
            statistics.absorb(engine.statistics);
            statistics.attempts += 1;
            if let Err(stop @ (Stop::NeedsHints | Stop::NeedsStrings | Stop::NeedsMachine(_))) = end
            {
                let mut needs = given;
                match stop {
                    Stop::NeedsMachine(head) => _ = needs.machines.insert(head),
                    Stop::NeedsStrings => needs.strings = true,
                    _ => needs.hints = true,
                }
                let later = Self::make(task, chosen, &needs, budget);
                statistics.absorb(later.statistics);
                return Self {
                    statistics,
                    ..later
                };
            }
            let (context, mut tree, mut finished) = (engine.context, engine.tree, end.is_ok());
            let (executed, mut candidates) = (engine.executed, engine.candidates);
            (cfgs, shapes) = (engine.cfgs, engine.shapes.take());
            let is_stale = shapes.revision() != revision || shapes.is_void();
            tracing::info!(executed, finished, "attempt");

            let needs_strings = !context.precision.strings
                && context.precision.uses(Heuristic::Strings)
                && tree.traces().any(|trace| trace.seeks_terminator);
            needs.strings |= needs_strings;
            needs.hints = context.precision.quantifiers;
            needs
                .globals
                .extend(tree.traces().flat_map(|trace| &trace.unknown_globals));
            let was_wrong = cfgs.reconsider(needs.globals.iter().copied()) || needs_strings;
            let mut is_open = tree.traces().any(|trace| !trace.open.is_empty());
            if finished && !(was_wrong && is_open) && !is_stale {
                is_open |= !tree.discharge(context, options);
                finished = !is_open || !options.must_stop();
            }
            tracing::info!(is_open, was_wrong, needs_strings, is_stale, "attempt");
            let mut alarms = Vec::from_iter(tree.traces().flat_map(|it| it.open.iter().cloned()));
            if !finished {
                // What a restart or a new round has undone is the best that is known.
                let known = [alarms, engine.last_alarms, std::mem::take(&mut earlier)];
                alarms = known.into_iter().max_by_key(Vec::len).unwrap_or_default();
            }
            if was_wrong && finished && is_open {
                (earlier, shapes, restarts) = (alarms, Shapes::default(), restarts + 1);
                if restarts >= MOST_RESTARTS && !needs.all_globals {
                    needs.all_globals = true;
                    cfgs = Cfgs::new(task.context, task.complete(chosen.clone(), &needs).slicing);
                }
                continue;
            }
            if is_stale && end != Err(Stop::OutOfTime) && revisions.next().is_some() {
                earlier = alarms;
                continue;
            }
            finished &= !is_stale;
            candidates.note_comparisons(tree.traces());
            candidates.forgets_mixed = cfgs.has_forgotten;
            for (head, labels) in engine
                .invariants
                .into_iter()
                .filter(|_| task.tuning.invariants)
            {
                let told = labels
                    .into_iter()
                    .map(|label| invariant(context, label, head));
                statistics.loops.entry(head).or_default().invariants = told.collect();
            }
            let mut kept = BTreeMap::new();
            for pc in tree.traces().flat_map(|trace| &trace.executed) {
                *kept.entry(*pc).or_default() += 1;
            }
            let all =
                |part: fn(&Trace) -> &Vec<u64>| tree.traces().flat_map(part).copied().collect();
            let mut proved = Unit {
                script: None,
                shapes,
                open: open_checks(context, task.file, &alarms, candidates.heads()),
                executed: all(|trace| &trace.executed),
                checks: all(|trace| &trace.checks),
                calls: all(|trace| &trace.calls),
                met: dispatcher.met,
                has_gaps: tree.has_gaps(),
                kept,
                proved_with: None,
            };
            if finished && !is_open {
                proved.proved_with = Some((chosen.clone(), needs.clone(), executed));
                proved.script = Some(
                    tree.into_script()
                        .expect("a path with no end has an open check"),
                );
            }
            return Self {
                proved,
                finished,
                executed,
                candidates,
                needs,
                statistics,
            };
        }
    }
}

/// One for each place, call stack, hint and moment.
fn open_checks(
    context: Context,
    file: &File,
    alarms: &[Raised],
    heads: &BTreeSet<u64>,
) -> Vec<(AlarmKind, OpenCheck)> {
    let mut seen = BTreeSet::new();
    let all = alarms.iter();
    let distinct = all.filter(|Raised { stack, alarm, .. }| {
        seen.insert((stack, alarm.hint.map(|hint| hint.part), alarm.moment))
    });
    let explained = distinct.enumerate().map(|(index, raised)| {
        let Raised { stack, alarm, .. } = raised;
        tracing::debug!("open at {stack:x?}: {}", alarm.what);
        let explanation = (index < MOST_EXPLAINED).then(|| explain(context, file, raised, heads));
        let (what, missing) = explain::wording(context, file, raised);
        let check = OpenCheck {
            stack: stack.clone(),
            what,
            missing,
            hint: alarm.hint,
            explanation: explanation.unwrap_or_default(),
        };
        (alarm.kind, check)
    });
    explained.collect()
}
