//! Chooses the attempts at a proof. More precision costs time and sometimes loses a proof, so the
//! first attempt has the least, and each later one adds something to the best so far.
//!
//! Attempts run two at a time. Which of them count is decided by the instructions that they have
//! executed, never by the clock, so the outcome is the same on any machine.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use crashproof_symex::state::{AlarmKind, Array, Context, Heuristic, Site};

use super::attempt::{Attempt, Needs, Task, Unit};
use super::refinement::{GLOBAL, Refinement, config_of};
use crate::cfg::Cfgs;
use crate::config::{Config, Slicing};
use crate::outcome::OpenCheck;
use crate::partition::{Candidate, Candidates};
use crate::statistics::Statistics;

/// Calls, loops and scripts nest as deep as the program's own.
pub const STACK_SIZE: usize = 1 << 28;
const AT_ONCE: usize = 2;
const MOST_ATTEMPTS: usize = 24;
/// So many of the likeliest candidates are also tried together.
const CANDIDATES_TOGETHER: usize = 3;
/// Paths stay apart first in the function of an open check, and then up to so many calls from it.
const CALLS_AROUND: usize = 2;
/// With no more open than these, the refinements that may cost most come first.
const FEW_CHECKS: usize = 8;
/// A later attempt may execute so many times what the first did, and some more.
const BUDGET_FACTOR: u64 = 12;
const SPARE_BUDGET: u64 = 200_000;
/// All attempts together may spend so many such budgets.
const BUDGETS: u64 = 6;
/// Once the open checks have been halved, so many more attempts and budgets are left at least.
const FURTHER_ATTEMPTS: usize = 6;
const FURTHER_BUDGETS: u64 = 2;

struct Strategy<'a> {
    task: Task<'a>,
    needs: Needs,
    candidates: Candidates,
    ranked: Vec<Candidate>,
    /// The refinements that have left the fewest open checks, and that attempt.
    kept: Vec<Refinement>,
    best: Unit,
    met: BTreeSet<u64>,
    tried: Vec<(Option<Refinement>, Config)>,
    /// The configuration that each refinement would have had right after the first attempt.
    alone: Vec<(Option<Refinement>, Config)>,
    /// Those that have run out of steps. The costs of refinements multiply, so they may do alone.
    too_costly: Vec<Refinement>,
    statistics: Statistics,
}

pub fn prove_unit(task: Task) -> (Unit, Statistics) {
    let mut strategy = Strategy {
        task,
        needs: Needs::default(),
        candidates: Candidates::default(),
        ranked: Vec::new(),
        kept: Vec::from_iter(
            GLOBAL
                .into_iter()
                .filter(|it| task.tuning.with.contains(it.heuristic())),
        ),
        best: Unit::default(),
        met: BTreeSet::new(),
        tried: Vec::new(),
        alone: Vec::new(),
        too_costly: Vec::new(),
        statistics: Statistics::default(),
    };
    let proved = strategy.run().unwrap_or(strategy.best);
    strategy.statistics.kept.clone_from(&proved.kept);
    (
        Unit {
            met: strategy.met,
            ..proved
        },
        strategy.statistics,
    )
}

impl Strategy<'_> {
    fn run(&mut self) -> Option<Unit> {
        if let Some(proved) = self.attempt_coarsely() {
            return Some(proved);
        }
        let most = self.task.tuning.most_steps.unwrap_or(u64::MAX);
        let (mut budget, mut spent) = (most, 0);
        let (mut most_attempts, mut spent_until_progress) = (MOST_ATTEMPTS, 0);
        let mut batch = vec![(None, self.config(None))];
        while !batch.is_empty() {
            let mut attempts = self.attempt_all(&batch, budget.min(most));
            // How far an overtaken attempt has come depends on the clock, so nothing of it counts.
            let limits = attempts.iter().filter_map(|it| self.left_to_rival(it));
            let limit = limits.min().unwrap_or(u64::MAX);
            (batch, attempts) = (batch.into_iter().zip(attempts))
                .filter(|(_, it)| it.executed <= limit)
                .unzip();
            self.met
                .extend(attempts.iter().flat_map(|attempt| &attempt.proved.met));
            let certified = attempts.iter_mut().filter(|a| a.proved.script.is_some());
            if let Some(quickest) = certified.min_by_key(|attempt| attempt.executed) {
                self.statistics
                    .absorb(std::mem::take(&mut quickest.statistics));
                return Some(std::mem::take(&mut quickest.proved));
            }
            if self.tried.is_empty() {
                budget = attempts[0].executed * BUDGET_FACTOR + SPARE_BUDGET;
                self.best = std::mem::take(&mut attempts[0].proved);
                attempts[0].finished = false;
            }
            // An attempt that was stuck early is no measure of the program.
            let whole = attempts
                .iter()
                .filter(|it| it.finished && !it.proved.has_gaps);
            if let Some(steps) = whole
                .map(|it| it.executed)
                .min()
                .filter(|_| self.best.has_gaps)
            {
                budget = budget.max(steps * BUDGET_FACTOR + SPARE_BUDGET);
            }
            spent += attempts.iter().map(|a| a.executed).sum::<u64>();
            let (open, kept) = (self.best.open.len(), self.kept.len());
            self.learn(batch, attempts);
            if 2 * self.best.open.len() <= open {
                most_attempts = most_attempts.max(self.tried.len() + FURTHER_ATTEMPTS);
                spent_until_progress = spent;
            }
            let allowed = (budget * BUDGETS).max(spent_until_progress + budget * FURTHER_BUDGETS);
            let is_spent = spent > most.min(allowed) || self.tried.len() >= most_attempts;
            if is_spent
                || self.best.claims_input()
                || self.task.options.quick
                || self.task.options.must_stop()
            {
                return None;
            }
            batch = self.next_batch(self.kept.len() != kept);
        }
        None
    }

    /// A function whose contract says nothing mostly computes, and is safe whichever way it branches.
    fn attempt_coarsely(&mut self) -> Option<Unit> {
        let is_bare = self.task.context.hints.functions[&self.task.unit?].is_bare;
        if !is_bare || self.task.tuning.without.contains(Heuristic::CoarseAttempt) {
            return None;
        }
        let config = Config {
            slicing: Slicing {
                addresses_only: true,
                ..Slicing::default()
            },
            ..Config::default()
        };
        let Attempt {
            proved, statistics, ..
        } = self.attempt_all(&[(None, config)], SPARE_BUDGET).pop()?;
        self.statistics.absorb(statistics);
        self.met.extend(&proved.met);
        Some(proved).filter(|proved| proved.script.is_some())
    }

    /// How many steps a rival may take, once an attempt has found a proof or halved the open checks.
    fn left_to_rival(&self, attempt: &Attempt) -> Option<u64> {
        if attempt.proved.script.is_some() {
            return Some(attempt.executed);
        }
        let has_halved = attempt.finished
            && attempt.proved.compare(&self.best).is_lt()
            && 2 * attempt.proved.open.len() <= self.best.open.len();
        has_halved.then(|| attempt.executed + SPARE_BUDGET)
    }

    fn attempt_all(&self, batch: &[(Option<Refinement>, Config)], budget: u64) -> Vec<Attempt> {
        let budget = AtomicU64::new(budget);
        let (task, needs) = (self.task, &self.needs);
        let make = |config: &Config, number: usize| {
            let _span = tracing::info_span!("", number).entered();
            let make = || Attempt::make(task, config, needs, &budget);
            let attempt = stacker::grow(STACK_SIZE, make);
            if let Some(steps) = self.left_to_rival(&attempt) {
                budget.fetch_min(steps, Ordering::Relaxed);
            }
            attempt
        };
        std::thread::scope(|scope| {
            let numbered = batch.iter().zip(self.tried.len()..);
            let threads: Vec<_> = numbered
                .map(|((_, config), number)| scope.spawn(move || make(config, number)))
                .collect();
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// Keeps the refinements that close a check. Flags cost little, so they need only do no harm.
    fn learn(&mut self, batch: Vec<(Option<Refinement>, Config)>, attempts: Vec<Attempt>) {
        let mut best: Option<Unit> = None;
        for ((refinement, config), attempt) in batch.into_iter().zip(attempts) {
            let order = attempt.proved.compare(&self.best);
            let helps = order.is_lt() || order.is_eq() && refinement == Some(Refinement::Flags);
            if attempt.finished && helps {
                if refinement
                    .as_ref()
                    .is_some_and(|it| self.too_costly.contains(it))
                {
                    self.kept.clear();
                }
                (self.kept).extend(refinement.clone().filter(|m| !self.kept.contains(m)));
                if attempt
                    .proved
                    .compare(best.as_ref().unwrap_or(&self.best))
                    .is_lt()
                {
                    best = Some(attempt.proved);
                }
            }
            if !attempt.finished {
                self.too_costly.extend(refinement.clone());
            }
            self.needs.hints |= attempt.needs.hints;
            self.needs.machines.extend(attempt.needs.machines);
            self.needs.all_globals |= attempt.needs.all_globals;
            self.needs.strings |= attempt.needs.strings;
            self.needs.globals.extend(attempt.needs.globals);
            self.candidates.absorb(attempt.candidates);
            self.statistics.absorb(attempt.statistics);
            self.tried.push((refinement, config));
        }
        if let Some(best) = best {
            self.best = best;
        }
        let mut ranked = self.candidates.grouped();
        ranked.sort_by_cached_key(|candidate| {
            let size = std::cmp::Reverse(candidate.partitions.len());
            (candidate.is_counter, self.distance(candidate), size)
        });
        self.ranked = ranked;
        if self.alone.is_empty() {
            self.alone = Vec::from(GLOBAL.map(|it| (Some(it.clone()), self.config(Some(&it)))));
        }
    }

    /// How many calls lie between a candidate and the nearest open check.
    fn distance(&self, candidate: &Candidate) -> usize {
        let function = |pc: u64| self.task.context.debug.function_at(pc).map(|f| f.start);
        let homes: BTreeSet<_> = candidate.sites().map(|(pc, _)| function(pc)).collect();
        let depth = |(_, check): &(_, OpenCheck)| {
            (check.stack.iter()).position(|pc| homes.contains(&function(*pc)))
        };
        // A function that has returned may have set an error code for any of its callers.
        self.best.open.iter().filter_map(depth).min().unwrap_or(2)
    }

    /// The entries of the functions that are at most so many calls above or below an open check.
    fn around(&self, calls: usize) -> BTreeSet<u64> {
        let Context { program, debug, .. } = self.task.context;
        let above = |calls: usize| {
            let functions = self.best.open.iter().flat_map(|(_, check)| {
                let own = check
                    .stack
                    .iter()
                    .filter(|pc| program.fetch(**pc).is_some());
                let own = own.filter(|pc| program.core_service(**pc).is_none());
                own.filter_map(|pc| debug.function_at(*pc)).take(1 + calls)
            });
            BTreeSet::from_iter(functions.map(|function| function.start))
        };
        let (cfgs, mut below) = (Cfgs::new(self.task.context, Slicing::default()), above(0));
        for _ in 0..calls {
            let callees = below
                .iter()
                .flat_map(|start| cfgs.calls_and_frame(program.abi().entry(*start)).0);
            below.extend(Vec::from_iter(
                callees.map(|it| program.abi().instruction(it)),
            ));
        }
        &below | &above(calls)
    }

    /// The configuration for the refinements that are kept, and one more.
    fn config(&self, more: Option<&Refinement>) -> Config {
        let all = Vec::from_iter(self.kept.iter().chain(more));
        config_of(
            &all,
            &self.candidates,
            &self.ranked,
            self.task.tuning.without,
        )
    }

    /// Whether blocks point to each other, and some check is open for want of a block.
    fn may_lack_shapes(&self) -> bool {
        use AlarmKind::{Contract, DanglingPointer, InvalidFree, Invariant, NullPointer};
        let mut kinds = self.best.open.iter().map(|(kind, _)| kind);
        self.candidates.links_blocks
            && kinds.any(|it| {
                matches!(
                    it,
                    Invariant | Contract | DanglingPointer | InvalidFree | NullPointer
                )
            })
    }

    /// The likeliest attempts that differ from all before. New candidates may have changed even the
    /// configuration of the refinements that are kept. Every attempt has those, so that one can wait unless they are new.
    fn next_batch(&self, has_kept_more: bool) -> Vec<(Option<Refinement>, Config)> {
        let lasting = self.ranked.iter().filter(|candidate| candidate.is_lasting);
        let sites: Vec<Site> = lasting
            .filter_map(|candidate| candidate.sites().next())
            .collect();
        let (likely, others) = sites.split_at(sites.len().min(CANDIDATES_TOGETHER));
        let alone = |site: &Site| Refinement::Partitions(vec![site.clone()]);
        let apart = |calls| Refinement::PathSensitivity(self.around(calls));
        let has_helped = (self.kept.iter()).any(|it| matches!(it, Refinement::PathSensitivity(_)));
        let literals = || {
            self.candidates
                .mixes_literals
                .then_some(Refinement::Literals)
                .into_iter()
        };
        let has_strings = self.needs.strings || self.kept.contains(&Refinement::Strings);
        let rereads = !self.candidates.first_reads.is_empty();
        let is_record = |it: &Array| it.fields.len() > 1 || it.stride > 4;
        let has_records = Array::gathered(&self.candidates.arrays)
            .iter()
            .any(is_record);
        let inlining = || self.candidates.shares.then_some(Refinement::Inlining);
        let mut choices: Vec<Refinement> = (self
            .may_lack_shapes()
            .then_some(Refinement::Shapes)
            .into_iter())
        .chain(
            literals()
                .chain(inlining())
                .filter(|_| self.best.open.len() <= FEW_CHECKS),
        )
        .chain([Refinement::Flags])
        .chain(has_records.then_some(Refinement::Records))
        .chain([Refinement::StrictOrders])
        .chain(has_strings.then_some(Refinement::Cursors))
        .chain(likely.iter().map(alone))
        .chain((!self.candidates.switching_loops.is_empty()).then_some(Refinement::Machines))
        .chain(literals())
        .chain(
            self.candidates
                .mixes_literals
                .then_some(Refinement::Automata),
        )
        .chain(rereads.then_some(Refinement::Formats))
        .chain([Refinement::Unrolling, apart(0)])
        .chain(has_helped.then(|| apart(CALLS_AROUND)))
        .chain([Refinement::Elements])
        .chain(
            self.candidates
                .has_recursion
                .then_some(Refinement::DeepInlining),
        )
        .chain([Refinement::Partitions(likely.to_vec())])
        .chain([apart(CALLS_AROUND)])
        .chain(
            (self.candidates.classifies_byte && !self.needs.strings).then_some(Refinement::Strings),
        )
        .chain(
            self.candidates
                .starts_warm
                .then_some(Refinement::ColdStarts),
        )
        .chain(inlining())
        .chain(self.candidates.forgets_mixed.then_some(Refinement::Mixing))
        .chain([Refinement::Peeling, Refinement::Formats])
        .chain(others.iter().map(alone))
        .collect();
        choices.retain(|choice| !self.task.tuning.without.contains(choice.heuristic()));
        let tries = |refinement: &Refinement| {
            let same = self
                .tried
                .iter()
                .filter(|t| t.0.as_ref() == Some(refinement));
            same.count()
        };
        choices.sort_by_key(|refinement| tries(refinement).min(1));

        let mut batch: Vec<(Option<Refinement>, Config)> = Vec::new();
        let is_costly = |it: &Refinement| self.too_costly.contains(it);
        let retried = (self.alone.iter()).filter(|it| it.0.as_ref().is_some_and(is_costly));
        let added = (has_kept_more.then_some(None).into_iter())
            .chain(choices.into_iter().map(Some))
            .chain([None]);
        let added = added.map(|it| (it.clone(), self.config(it.as_ref())));
        for (refinement, config) in retried.cloned().chain(added) {
            let is_new = !self.tried.iter().chain(&batch).any(|t| t.1 == config);
            // Without the shapes that it needs, a rival would only keep the next attempts waiting. So
            // would the rival of a retry, which has all the refinements that made that too costly.
            let first = batch.first().and_then(|it| it.0.as_ref());
            let is_alone = first.is_some_and(|it| *it == Refinement::Shapes || is_costly(it));
            if is_new && batch.len() < AT_ONCE && !is_alone {
                let number = self.tried.len() + batch.len();
                tracing::info!(number, "adds {}", self.describe(refinement.as_ref()));
                batch.push((refinement, config));
            }
        }
        batch
    }

    fn describe(&self, refinement: Option<&Refinement>) -> String {
        match refinement {
            None => "new candidates".into(),
            Some(Refinement::Partitions(sites)) => (self.ranked.iter())
                .filter(|candidate| candidate.sites().any(|site| sites.contains(&site)))
                .map(|candidate| format!("({candidate})"))
                .collect(),
            Some(other) => other.heuristic().to_string(),
        }
    }
}
