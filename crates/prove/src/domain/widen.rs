//! Makes the invariant of a loop converge.
//!
//! A bound may grow once for free. After that it jumps to the next threshold, and with none left
//! it is given up. Thresholds come from the comparisons that the loop itself made, sanitizer checks
//! among them, and each applies only to the values from which the compared one derives.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{LARGEST_BLOCK, LARGEST_REQUEST, RegisterSet};
use crashproof_logic::{Fact, Int, Term};
use crashproof_symex::state::{Aspect, Guard, Heuristic, Location, Path, anchor};

use super::affine::{Affine, Scope};
use super::invariant::Invariant;
use super::join::Join;
use super::renaming::Renaming;
use super::rows::Row;
use super::templates::{bound_of_direction, direction};
use crate::config::Joins;

/// After so many rounds no threshold is tried, and no bound is looked for that was not stated.
const PATIENT_ROUNDS: u32 = 14;
/// After so many rounds a stride that shrinks is given up, and so is a relation that grows.
const FREE_ROUNDS: u32 = 2;

/// The history of one label at the head of a loop.
#[derive(Clone, Default)]
pub struct Widening {
    joins: Joins,
    rounds: u32,
    grown: BTreeSet<Term>,
    limits: Vec<Term>,
    compared: Vec<Term>,
    thresholds: BTreeMap<Term, BTreeSet<Int>>,
    rows: Vec<Row>,
    /// For how many rounds only the facts about elements have changed.
    calm_rounds: u32,
}

/// The bounds that outlast all thresholds. A bit field stays within its bits. And the state in which
/// a cursor is moved may be far from those in which it is compared with the start of its object.
fn last_resorts(affine: &Affine, joins: Joins) -> BTreeMap<Term, Int> {
    let capacities = affine.capacities();
    let mut excesses =
        Vec::from_iter(capacities.flat_map(|(it, [least, most])| [-&it + least, it - most]));
    let values = affine.varying.iter().zip(affine.offsets());
    let cursors = values.filter(|((_, anchor), _)| joins.of_states && anchor.is_some());
    excesses.extend(cursors.map(|(_, offset)| -offset));
    let bound = |excess: &Term| Some((direction(excess)?, bound_of_direction(excess, 0)));
    excesses.iter().filter_map(bound).collect()
}

impl Widening {
    pub fn new(joins: Joins) -> Self {
        Self {
            joins,
            ..Self::default()
        }
    }

    /// The history with which a loop starts warm. Its thresholds belong to the old scope.
    pub fn renamed(&self, renaming: &Renaming) -> Self {
        let terms = |terms: &[Term]| terms.iter().filter_map(|it| renaming.term(it)).collect();
        Self {
            joins: self.joins,
            rounds: self.rounds.min(FREE_ROUNDS - 1),
            calm_rounds: 0,
            grown: self
                .grown
                .iter()
                .filter_map(|it| renaming.term(it))
                .collect(),
            limits: terms(&self.limits),
            compared: terms(&self.compared),
            thresholds: BTreeMap::new(),
            rows: self
                .rows
                .iter()
                .filter_map(|it| it.renamed(renaming))
                .collect(),
        }
    }

    /// An invariant that covers the `earlier` paths, among them the start of `previous`, and the
    /// `later` ones that came round the loop.
    pub fn next<'a>(
        &mut self,
        scope: &Scope<'a>,
        previous: Option<&Invariant>,
        (earlier, later): (&[&Path<'a>], &[&Path<'a>]),
        guards: &[&Guard],
        relevant: RegisterSet,
    ) -> Invariant {
        self.rounds += 1;
        let all = [earlier, later].concat();
        let is_late = self.rounds > FREE_ROUNDS;
        let settled = previous
            .filter(|_| is_late && scope.uses(Heuristic::StrideWidening))
            .map(|previous| &previous.affine);
        let join = Join::new(scope, self.joins, &all, relevant, settled);
        self.note_limits(scope, guards);
        if previous.is_none()
            && earlier.len() == 1
            && !later.is_empty()
            && scope.uses(Heuristic::Rows)
        {
            self.rows = join.guess_rows();
        }
        match previous.filter(|previous| previous.affine.has_parameters_of(&join.affine)) {
            Some(previous) => guards
                .iter()
                .for_each(|g| self.note_thresholds(scope, previous, g)),
            None => {
                self.grown.clear();
                self.compared.clear();
                self.thresholds.clear();
            }
        }
        for size in join.affine.sizes() {
            for most in [LARGEST_BLOCK, LARGEST_REQUEST] {
                self.add_thresholds(&(&size - i128::from(most)), &[0]);
            }
        }
        // With many labels, the comparisons that bound a cursor may be made below another one.
        if scope.context.precision.formats {
            for distance in join.affine.distances_from_ends() {
                self.add_thresholds(&distance, &[0]);
            }
        }
        // A full container ends in the last granule of its block, or just before it.
        for spare in join.affine.spare_bytes() {
            self.add_thresholds(&(-&spare + 8), &[0, 7]);
            let sum = spare.with_offset(0);
            if !self.compared.contains(&sum) {
                self.compared.push(sum);
            }
        }
        for (run, array) in &join.affine.runs {
            let values = join.affine.values();
            let end = &values[&Location::Elements(*run, Aspect::End)]
                - &values[&Location::Start(run.slot)];
            self.add_thresholds(&(end - i128::from(array.until)), &[0]);
        }
        let last_resorts = last_resorts(&join.affine, self.joins);
        let is_patient = self.rounds <= PATIENT_ROUNDS || self.grown.is_empty();
        let has_grown = !self.grown.is_empty();
        let is_curious = is_patient && !(self.joins.short_widening_delay && is_late && has_grown);
        let is_stated = |direction: &Term| {
            let facts = previous.map_or(&[][..], |previous| &previous.sketch.facts);
            facts
                .iter()
                .any(|fact| fact.terms()[0].with_offset(0) == -direction)
        };
        // A pointer to an element comes near the end only once a caller's loop has been widened.
        let overruns = Vec::from_iter(join.affine.overruns().iter().filter_map(direction));
        let mut widened = BTreeSet::new();
        let bound = |direction: &Term, useful: &Int| {
            if !is_curious && !is_stated(direction) {
                return None;
            }
            if earlier.is_empty() || later.is_empty() {
                return join.greatest(direction, 0..all.len(), useful);
            }
            let old = join.greatest(direction, 0..earlier.len(), useful)?;
            let new = join.greatest(direction, earlier.len()..all.len(), useful)?;
            if new <= old {
                return Some(old);
            }
            // A relation that grows along with a widened value is only that value's shadow.
            let is_shadow = direction.vars().any(|var| widened.contains(&var));
            let is_relation = direction.coefficients().len() > 1;
            let is_order = (-1..=1).contains(&new.to_i128().unwrap_or(i128::MAX));
            let is_accident =
                is_shadow || is_relation && (is_late || self.joins.of_states) && !is_order;
            let stays_inside = new.is_negative() && overruns.contains(direction);
            if self.grown.insert(direction.clone())
                && scope.uses(Heuristic::WideningDelay)
                && (stays_inside || !is_accident)
            {
                return Some(new);
            }
            if let [(var, _)] = direction.coefficients() {
                widened.insert(*var);
            }
            let thresholds = self
                .thresholds
                .get(direction)
                .filter(|_| is_patient && scope.uses(Heuristic::Thresholds));
            let all = (thresholds.into_iter().flatten()).chain(last_resorts.get(direction));
            all.filter(|threshold| **threshold >= new).min().cloned()
        };
        // A label that is first reached in a late round has only its paths to suggest relations.
        let teachers = if scope.context.precision.formats {
            all.len()
        } else {
            0
        };
        let mut facts = join.conclude(&self.limits, (&self.compared, teachers), bound);
        self.rows
            .retain(|row| join.fact_of(row).map(|fact| facts.push(fact)).is_some());
        // A bound on elements follows those on what is stored, one round later.
        let is_calm = previous.is_some_and(|it| {
            it.affine.has_parameters_of(&join.affine) && it.sketch.facts.starts_with(&facts)
        });
        self.calm_rounds = if is_calm { self.calm_rounds + 1 } else { 0 };
        let is_settled = self.calm_rounds > 1 || self.rounds > PATIENT_ROUNDS;
        let settled = if is_settled { earlier.len() } else { 0 };
        facts.extend(join.clauses(&facts, &self.limits, settled));
        Invariant::of(join, facts)
    }

    /// The exact invariant of `paths`, which entered or came round the loop, if it says more than
    /// `current`. Widening may have gone past a bound that no comparison spelled out.
    pub fn narrowed<'a>(
        &self,
        scope: &Scope<'a>,
        current: &Invariant,
        paths: &[&Path<'a>],
    ) -> Option<Invariant> {
        let join = Join::new(scope, self.joins, paths, current.relevant, None);
        if !scope.uses(Heuristic::Narrowing) || !join.affine.has_parameters_of(&current.affine) {
            return None;
        }
        let exact =
            |direction: &Term, useful: &Int| join.greatest(direction, 0..paths.len(), useful);
        let mut facts = join.conclude(&self.limits, (&self.compared, 0), exact);
        facts.extend(self.rows.iter().filter_map(|row| join.fact_of(row)));
        let start = current.enter(scope, &[]);
        let says_more = facts.iter().any(|fact: &Fact| !start.holds(fact));
        says_more.then(|| {
            facts.extend(join.clauses(&facts, &self.limits, 0));
            Invariant::of(join, facts)
        })
    }

    fn note_limits(&mut self, scope: &Scope, guards: &[&Guard]) {
        for Guard { limit, .. } in guards {
            if limit.as_constant().is_none() && limit.scoped(scope.state.next_var) {
                let offset = anchor(&scope.state.memory, limit).map(|(_, offset)| offset);
                let limit = offset.as_ref().unwrap_or(limit).with_offset(0);
                if !self.limits.contains(&limit) {
                    self.limits.push(limit);
                }
            }
        }
    }

    fn note_thresholds(&mut self, scope: &Scope, invariant: &Invariant, guard: &Guard) {
        let base = scope.state.next_var;
        let end = base.advance(invariant.sketch.parameters);
        let sources = || guard.sources.iter().filter(|var| (base..end).contains(var));
        if sources().next().is_none() {
            return;
        }
        let difference = &guard.value - &guard.limit;
        if difference.scoped(end) {
            self.add_thresholds(&difference, &[0, 1]);
            let sum = difference.with_offset(0);
            if !self.compared.contains(&sum) {
                self.compared.push(sum);
            }
            return;
        }
        if !guard.limit.scoped(end) {
            return;
        }
        // The compared value has been through a join or a load. It may be any that it came from.
        let (object, limit) = match anchor(&invariant.assertion.owned, &guard.limit) {
            Some((slot, offset)) => (Some(slot), offset),
            None => (None, guard.limit.clone()),
        };
        let affine = &invariant.affine;
        for ((_, anchor), offset) in affine.varying.iter().zip(affine.offsets()) {
            if *anchor == object && sources().any(|var| !offset.coefficient(*var).is_zero()) {
                self.add_thresholds(&(offset - &limit), &[-1, 0, 1]);
            }
        }
    }

    /// Thresholds at which a term, or its negation, is at most each of `limits`.
    fn add_thresholds(&mut self, term: &Term, limits: &[i128]) {
        for term in [term.clone(), -term] {
            if let Some(direction) = direction(&term) {
                let bounds = limits.iter().map(|limit| bound_of_direction(&term, *limit));
                self.thresholds.entry(direction).or_default().extend(bounds);
            }
        }
    }
}
