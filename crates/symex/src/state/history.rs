//! What a path notes on its way for others to use: where its values come from, and what they were
//! compared with.

use std::rc::Rc;

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{Fact, Int, Term, Var};

use super::alarm::{Alarm, AlarmState};
use super::awaited::{Awaited, Held, Stage};
use super::interval::Interval;
use super::location::Site;
use super::path::Path;
use super::provenance::{Introduction, Provenance};
use super::trace::Guard;

/// Of blocks.
const LONGEST_ROUTE: usize = 128;

impl Path<'_> {
    pub fn derive(&mut self, var: Var, sources: Vec<Var>) {
        if !sources.is_empty() {
            Rc::make_mut(&mut self.lineage).push((var, sources));
        }
    }

    /// The parameters of labels from which a term derives.
    pub fn sources(&self, term: &Term) -> Vec<Var> {
        let entry = |var| self.lineage.binary_search_by_key(&var, |e| e.0).ok();
        let entries = term.vars().filter_map(entry);
        let mut sources: Vec<Var> = entries.flat_map(|i| self.lineage[i].1.clone()).collect();
        sources.sort();
        sources.dedup();
        sources
    }

    /// Where a value was last joined, and what has been added to it since.
    pub fn site_of(&self, value: &Term) -> Option<(&Site, Int)> {
        let shifted = self
            .joined
            .iter()
            .filter_map(|(term, site)| Some((site, term.gap(value)?)));
        shifted.rev().min_by_key(|(_, shift)| !shift.is_zero())
    }

    /// The label at which a value was joined. [`Self::site_of`] gives the last site that it has passed.
    pub fn origin_of(&self, value: &Term) -> Option<&Site> {
        let mut sites = self.joined.iter();
        sites.find(|(term, _)| term == value).map(|(_, site)| site)
    }

    /// Notes that the program asks whether `a < b`, or else whether they are equal.
    pub fn note_comparison(&mut self, a: &Term, b: &Term, is_order: bool) {
        if let Some((distance, pc)) = a.gap(b).zip(self.state.address()) {
            return self.trace.distances.push((pc, distance));
        }
        self.note_guard(a, b);
        self.note_boundaries(a, b, is_order);
    }

    /// Notes that a check needs this fact. A joined value that decides it may be worth a partition.
    pub fn note_need(&mut self, fact: &Fact) {
        if let Fact::Ge(term) = fact
            && let Some(unit) = term.divide(&term.gcd())
        {
            self.note_boundaries(&unit, &Term::ZERO, true);
        }
    }

    fn note_boundaries(&mut self, a: &Term, b: &Term, is_order: bool) {
        for (difference, side) in [(a - b, 0), (b - a, 1)] {
            if let Some((site, shift)) = self.site_of(&difference) {
                let sides = [0, 1].into_iter().filter(|s| !is_order || *s == side);
                let cuts: Vec<_> = sides.map(|side| (site.clone(), -&shift + side)).collect();
                self.trace.boundaries.extend(cuts);
            }
        }
    }

    pub fn note_guard(&mut self, a: &Term, b: &Term) {
        if a.gap(b).is_some() {
            return;
        }
        for (value, limit) in [(a, b), (b, a)] {
            if value.as_constant().is_none() || limit.as_constant().is_none() {
                self.trace.guards.push(Guard {
                    value: value.clone(),
                    sources: self.sources(value),
                    limit: limit.clone(),
                });
            }
        }
    }

    /// The bytes that it will read again, each with the values that it may have.
    pub fn awaited_ranges(&self) -> Vec<(Awaited, Interval)> {
        let range = |it: &Awaited| Some((it.clone(), self.range(it.noted(&self.state)?.1)));
        self.awaited.iter().filter_map(range).collect()
    }

    /// Stays apart from the paths on which the present value of a register has another range.
    pub fn hold(&mut self, register: Register) {
        self.held.retain(|it| it.register != register);
        if let Some(value) = self.register(register).cloned() {
            let range = self.range(&value);
            self.held.push(Held {
                register,
                value,
                range,
            });
            self.held.sort_by_key(|it| it.register);
        }
    }

    /// The ranges of the held values that still matter.
    pub fn held_ranges(&self, relevant: RegisterSet) -> Vec<(Register, Interval)> {
        let lasts = |it: &&Held| {
            relevant.contains(it.register) && self.register(it.register) == Some(&it.value)
        };
        let lasting = self.held.iter().filter(lasts);
        lasting.map(|it| (it.register, it.range.clone())).collect()
    }

    /// How many bytes of a header it will parse again.
    pub fn awaited_header(&self) -> usize {
        let parsed = self.awaited.iter().filter(|it| it.stage == Stage::Parsed);
        parsed.count()
    }

    pub fn alarm_state(&self, goal: Option<&Fact>) -> AlarmState {
        AlarmState {
            premises: self.premises(),
            provenance: self.provenance.clone(),
            goal: goal.cloned(),
            callers: Vec::new(),
            entry: None,
            route: Rc::clone(&self.route),
            example: None,
        }
    }

    pub fn note_block(&mut self, first: u64, last: u64) {
        let [first, last] = [first, last].map(|pc| self.abi().instruction(pc));
        let route = Rc::make_mut(&mut self.route);
        if route.len() == LONGEST_ROUTE {
            route.remove(0);
        }
        route.push((first, last));
    }

    /// The alarms that have no place yet, with those of the deferred obligations.
    pub fn unplaced_alarms(&mut self) -> impl Iterator<Item = &mut Alarm> {
        let deferred = self.trace.deferred.iter_mut().rev();
        (self.alarms.iter_mut()).chain(deferred.map_while(|it| it.alarm.as_mut()))
    }

    /// Notes where the variables from `first` on began.
    pub fn note_provenance(&mut self, first: Var, how: Introduction, pc: u64) {
        let (variables, earlier) = (first..self.state.next_var, self.provenance.take());
        self.provenance = Some(Rc::new(Provenance {
            variables,
            how,
            pc,
            earlier,
        }));
    }

    /// Keeps with an alarm what the path knows now, before `goal` is assumed.
    pub fn with_state(&self, alarm: Alarm, goal: Option<&Fact>) -> Alarm {
        Alarm {
            alarm_state: Some(self.alarm_state(goal).into()),
            ..alarm
        }
    }
}
