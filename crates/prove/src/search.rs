//! Chooses the attempts at a proof. More precision costs time and sometimes loses a proof, so the
//! first attempt has the least, and each later one adds something to the best so far.
//!
//! Attempts run two at a time. Which of them count is decided by the instructions that they have
//! executed, never by the clock, so the outcome is the same on any machine.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::attempt::{Attempt, Needs};
use crate::explore::Settings;
use crate::modes::{Clues, Family, Modes, Site};
use crate::modular::Proved;
use crate::path::Subject;
use crate::{OpenCheck, Options, STACK_SIZE};

const AT_ONCE: usize = 2;
const MOST_ATTEMPTS: usize = 24;
/// So many of the likeliest families are also tried together.
const FAMILIES_TOGETHER: usize = 3;
/// A later attempt may execute so many times what the first did, and some more.
const BUDGET_FACTOR: u64 = 12;
const SPARE_BUDGET: u64 = 200_000;
/// All attempts together may spend so many such budgets.
const BUDGETS: u64 = 6;

/// Something that an attempt may add.
#[derive(Clone, PartialEq)]
enum Means {
    /// Every family of modes that dies before the head of a loop.
    Flags,
    /// The families that hold these sites.
    Modes(Vec<Site>),
    Corners,
    Unrolling,
    Thoroughness,
    Strings,
}

struct Search<'a> {
    subject: Subject<'a>,
    unit: Option<u64>,
    options: &'a Options,
    needs: Needs,
    clues: Clues,
    families: Vec<Family>,
    /// The means that have left the fewest open checks, and that attempt.
    kept: Vec<Means>,
    best: Proved,
    met: BTreeSet<u64>,
    tried: Vec<(Option<Means>, Settings)>,
}

/// `unit` is the entry of a modular function, or `None` for the program.
pub(crate) fn search(subject: Subject, unit: Option<u64>, options: &Options) -> Proved {
    let mut search = Search {
        subject,
        unit,
        options,
        needs: Needs::default(),
        clues: Clues::default(),
        families: Vec::new(),
        kept: Vec::new(),
        best: Proved::default(),
        met: BTreeSet::new(),
        tried: Vec::new(),
    };
    let proved = search.run().unwrap_or(search.best);
    Proved {
        met: search.met,
        ..proved
    }
}

impl Search<'_> {
    fn run(&mut self) -> Option<Proved> {
        if let Some(proved) = self.attempt_coarsely() {
            return Some(proved);
        }
        let (mut budget, mut spent) = (u64::MAX, 0);
        let mut batch = vec![(None, self.settings(None))];
        while !batch.is_empty() {
            let mut attempts = self.attempt_all(&batch, budget);
            self.met
                .extend(attempts.iter().flat_map(|attempt| &attempt.proved.met));
            let certified = attempts.iter_mut().filter(|a| a.proved.script.is_some());
            if let Some(quickest) = certified.min_by_key(|attempt| attempt.executed) {
                return Some(std::mem::take(&mut quickest.proved));
            }
            if self.tried.is_empty() {
                budget = attempts[0].executed * BUDGET_FACTOR + SPARE_BUDGET;
                self.best = std::mem::take(&mut attempts[0].proved);
                attempts[0].finished = false;
            }
            spent += attempts.iter().map(|a| a.executed).sum::<u64>();
            self.learn(batch, attempts);
            let is_spent = spent > budget * BUDGETS || self.tried.len() >= MOST_ATTEMPTS;
            (!is_spent && !self.options.quick && !self.options.must_stop()).then_some(())?;
            batch = self.next_batch();
        }
        None
    }

    /// A function whose contract says nothing mostly computes, and is safe whichever way it branches.
    fn attempt_coarsely(&mut self) -> Option<Proved> {
        self.subject.hints.functions[&self.unit?]
            .is_bare
            .then_some(())?;
        let settings = Settings {
            coarse: true,
            ..Settings::default()
        };
        let proved = self
            .attempt_all(&[(None, settings)], SPARE_BUDGET)
            .pop()?
            .proved;
        self.met.extend(&proved.met);
        Some(proved).filter(|proved| proved.script.is_some())
    }

    fn attempt_all(&self, batch: &[(Option<Means>, Settings)], budget: u64) -> Vec<Attempt> {
        let budget = AtomicU64::new(budget);
        let (subject, needs, options) = ((self.subject, self.unit), &self.needs, self.options);
        let make = |settings: &Settings, number: usize| {
            let _span = tracing::info_span!("", number).entered();
            let make = || Attempt::make(subject, settings, needs, (options, &budget));
            let attempt = stacker::grow(STACK_SIZE, make);
            if attempt.proved.script.is_some() {
                budget.fetch_min(attempt.executed, Ordering::Relaxed);
            }
            attempt
        };
        std::thread::scope(|scope| {
            let numbered = batch.iter().zip(self.tried.len()..);
            let threads: Vec<_> = numbered
                .map(|((_, settings), number)| scope.spawn(move || make(settings, number)))
                .collect();
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// Keeps the means that close a check. Flags cost little, so they need only do no harm.
    fn learn(&mut self, batch: Vec<(Option<Means>, Settings)>, attempts: Vec<Attempt>) {
        let before = self.best.open.len();
        for ((means, settings), attempt) in batch.into_iter().zip(attempts) {
            let helps =
                attempt.proved.open.len() < before + usize::from(means == Some(Means::Flags));
            if attempt.finished && helps {
                (self.kept).extend(means.clone().filter(|m| !self.kept.contains(m)));
                if attempt.proved.open.len() < self.best.open.len() {
                    self.best = attempt.proved;
                }
            }
            self.needs.hints |= attempt.needs.hints;
            self.needs.strings |= attempt.needs.strings;
            self.needs.globals.extend(attempt.needs.globals);
            self.clues.absorb(attempt.clues);
            self.tried.push((means, settings));
        }
        let mut families = self.clues.families();
        families.sort_by_cached_key(|family| {
            let size = std::cmp::Reverse(family.modes.len());
            (family.is_counter, self.distance(family), size)
        });
        self.families = families;
    }

    /// How many calls lie between a family and the nearest open check.
    fn distance(&self, family: &Family) -> usize {
        let function = |pc: u64| self.subject.debug.function_at(pc).map(|f| f.start);
        let homes: BTreeSet<_> = family.sites().map(|(pc, _)| function(pc)).collect();
        let depth =
            |check: &OpenCheck| (check.stack.iter()).position(|pc| homes.contains(&function(*pc)));
        // A function that has returned may have set an error code for any of its callers.
        self.best.open.iter().filter_map(depth).min().unwrap_or(2)
    }

    /// The settings for the means that are kept, and one more.
    fn settings(&self, more: Option<&Means>) -> Settings {
        let all = || self.kept.iter().chain(more);
        let uses = |means: Means| all().any(|other| *other == means);
        let named = all().flat_map(|means| match means {
            Means::Modes(sites) => &sites[..],
            _ => &[],
        });
        let named: BTreeSet<&Site> = named.collect();
        let mut chosen: Vec<&Family> = (self.families.iter())
            .filter(|family| {
                family.sites().any(|site| named.contains(&site))
                    || !family.is_lasting && uses(Means::Flags)
            })
            .collect();
        chosen.sort_by_key(|family| (!family.is_lasting, family.sites().next()));
        Settings {
            thorough: uses(Means::Thoroughness),
            unroll: uses(Means::Unrolling),
            corners: uses(Means::Corners),
            strings: uses(Means::Strings),
            modes: Modes::of(chosen),
            coarse: false,
        }
    }

    /// The likeliest attempts that differ from all before. New clues may have changed even the
    /// settings of the means that are kept.
    fn next_batch(&self) -> Vec<(Option<Means>, Settings)> {
        let lasting = self.families.iter().filter(|family| family.is_lasting);
        let sites: Vec<Site> = lasting.filter_map(|family| family.sites().next()).collect();
        let (likely, others) = sites.split_at(sites.len().min(FAMILIES_TOGETHER));
        let alone = |site: &Site| Means::Modes(vec![site.clone()]);
        let mut candidates: Vec<Means> = [Means::Flags, Means::Corners]
            .into_iter()
            .chain(likely.iter().map(alone))
            .chain([Means::Unrolling, Means::Thoroughness])
            .chain([Means::Modes(likely.to_vec())])
            .chain((self.clues.classifies_byte && !self.needs.strings).then_some(Means::Strings))
            .chain(others.iter().map(alone))
            .collect();
        let tries = |means: &Means| {
            let same = self.tried.iter().filter(|t| t.0.as_ref() == Some(means));
            same.count()
        };
        candidates.sort_by_key(|means| tries(means).min(1));

        let mut batch: Vec<(Option<Means>, Settings)> = Vec::new();
        for means in [None].into_iter().chain(candidates.into_iter().map(Some)) {
            let settings = self.settings(means.as_ref());
            let is_new = !self.tried.iter().chain(&batch).any(|t| t.1 == settings);
            if is_new && batch.len() < AT_ONCE {
                let number = self.tried.len() + batch.len();
                tracing::info!(number, "adds {}", self.describe(means.as_ref()));
                batch.push((means, settings));
            }
        }
        batch
    }

    fn describe(&self, means: Option<&Means>) -> String {
        match means {
            None => "new clues".into(),
            Some(Means::Flags) => "flags".into(),
            Some(Means::Strings) => "strings".into(),
            Some(Means::Corners) => "corners".into(),
            Some(Means::Unrolling) => "unrolling".into(),
            Some(Means::Thoroughness) => "thoroughness".into(),
            Some(Means::Modes(sites)) => (self.families.iter())
                .filter(|family| family.sites().any(|site| sites.contains(&site)))
                .map(|family| format!("({family})"))
                .collect(),
        }
    }
}
