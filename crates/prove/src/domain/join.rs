//! The join of some paths: what they have in common, as facts about a label's parameters.

use std::ops::Range;

use crashproof_binary::{LOWEST_ADDRESS, RegisterSet};
use crashproof_logic::{Fact, Int, Term};
use crashproof_symex::state::{Heuristic, Location, Path};
use crashproof_symex::theories::elements::samples;

use super::affine::{Affine, Scope};
use super::bounds::{Bounds, rounded};
use super::clauses::{Evidence, Summary};
use super::rows::{self, Row};
use super::store::{Store, untouched};
use super::templates::{
    Templates, bound_of_direction, direction, distinct, find_landmarks, find_selectors,
    related_values,
};
use super::{areas, elements, runs};
use crate::config::Joins;

/// Fields are compared with so many varying values, and as many landmarks.
const MOST_LIMITS: usize = 8;

/// Paths at one address, matched against the affine equalities that they share.
pub struct Join<'p, 'a> {
    pub scope: &'p Scope<'a>,
    pub relevant: RegisterSet,
    joins: Joins,
    pub stores: Vec<Store<'p, 'a>>,
    pub affine: Affine,
    /// The values of the parameters on each path.
    pub arguments: Vec<Vec<Term>>,
    /// For the varying start of each object, the template and the bound that say that it is an address.
    starts: Vec<(Term, Int)>,
}

impl<'p, 'a> Join<'p, 'a> {
    /// `previous` are the affine equalities of a loop whose strides have had their chance.
    pub fn new(
        scope: &'p Scope<'a>,
        joins: Joins,
        paths: &[&'p Path<'a>],
        relevant: RegisterSet,
        previous: Option<&Affine>,
    ) -> Self {
        let kept = untouched(scope, paths);
        let stores = Vec::from_iter(paths.iter().map(|it| Store::sparse(it, relevant, &kept)));
        let mut affine = Affine::of(scope, &stores, kept, joins.of_states);
        previous
            .into_iter()
            .for_each(|previous| affine.loosen(previous));
        let arguments = (stores.iter())
            .map(|s| {
                affine
                    .arguments(scope, s)
                    .expect("the lattice spans every path")
            })
            .collect();
        let values = affine.varying.iter().zip(affine.offsets());
        let starts = values.filter(|it| matches!(it.0.0, Location::Start(_)));
        let below = starts.map(|(_, start)| -start + i128::from(LOWEST_ADDRESS));
        let starts = below
            .filter_map(|it| Some((direction(&it)?, bound_of_direction(&it, 0))))
            .collect();
        Self {
            scope,
            relevant,
            joins,
            stores,
            starts,
            affine,
            arguments,
        }
    }

    /// The greatest value of a template on the paths at these positions, of which there are some,
    /// unless that is more than `useful`.
    pub fn greatest(&self, direction: &Term, paths: Range<usize>, useful: &Int) -> Option<Int> {
        let base = self.scope.state.next_var;
        let on_path = |index: usize| {
            let term = direction.substitute(base, &self.arguments[index]);
            let bound = self.stores[index].path.greatest(&term)?;
            Some(rounded(bound)).filter(|bound| bound <= useful)
        };
        let bounds: Option<Vec<Int>> = paths.map(on_path).collect();
        let most = bounds?.into_iter().max()?;
        // Where an object lies is an accident, and would change from call to call.
        let lowest = self.starts.iter().find(|it| it.0 == *direction);
        Some(lowest.map_or(most.clone(), |it| most.max(it.1.clone())))
    }

    /// `limits` are further landmarks and `suggested` further templates; the first `teachers` paths
    /// add those of their own facts. `bound` gives the bound to state for a template, given the greatest that would be useful.
    pub fn conclude(
        &self,
        limits: &[Term],
        (suggested, teachers): (&[Term], usize),
        mut bound: impl FnMut(&Term, &Int) -> Option<Int>,
    ) -> Vec<Fact> {
        let base = self.scope.state.next_var;
        let mut bounds = Bounds::new(
            &self.scope.solver,
            base.advance(self.affine.parameter_count()),
        );
        let mut templates = Templates::default();
        let mut landmarks = find_landmarks(self.scope, &self.affine, &self.stores, limits);
        let selectors = find_selectors(self.scope, &self.stores);
        landmarks.splice(0..0, selectors.iter().flat_map(|it| [it.clone(), -it]));
        bounds.measure(&landmarks);
        landmarks.retain(|landmark| bounds.is_quantity(landmark));
        let parameters = self.affine.parameters();
        parameters
            .iter()
            .for_each(|value| templates.add_both(value));
        if self.scope.uses(Heuristic::InheritedTemplates) {
            templates.add_inherited(self.scope, &self.stores, &landmarks);
        }
        let values = self.affine.offsets();
        values.iter().for_each(|value| templates.add_both(value));
        bounds.add_values(templates.take(), &mut bound);

        let mut values = related_values(&self.affine);
        values.retain(|value| !value.scoped(base) && bounds.is_quantity(value));
        // The ends of an array's segments are indices, where the program may have only a cursor.
        if self.scope.context.precision.shapes || !self.scope.arrays.is_empty() {
            values.extend(Vec::from_iter(values.iter().filter_map(direction)));
        }
        if self.scope.uses(Heuristic::ComparedTemplates) {
            suggested.iter().for_each(|term| templates.add_both(term));
        }
        let has_pools = !self.scope.shapes.borrow().pools().is_empty();
        if has_pools {
            bounds.keeps_strict = true;
            templates.add_progress(self.scope, &self.affine, |it| bounds.is_quantity(it));
        }
        templates.add_counts(&self.affine, |it| bounds.is_quantity(it));
        templates.add_relations(
            &values,
            &landmarks,
            self.scope.uses(Heuristic::SumTemplates),
        );
        if self.scope.uses(Heuristic::Expansions) && !limits.is_empty() {
            templates.add_expansions(self.scope, &values, &landmarks);
        }
        for (store, arguments) in self.stores.iter().zip(&self.arguments).take(teachers) {
            if self.scope.uses(Heuristic::LearntTemplates) {
                templates.add_learnt(self.scope, store.path, arguments);
            }
        }
        bounds.add_relations(
            templates.take(),
            self.scope.uses(Heuristic::BoundPruning),
            &mut bound,
        );
        if self.joins.strict_orders {
            bounds.add_strict_orders(&mut bound);
        }

        let mut avoided = self.affine.offsets();
        avoided.retain(|it| self.scope.uses(Heuristic::NonzeroInts) && bounds.straddles_zero(it));
        // Zero and all ones are how a whole word says that it holds nothing.
        for (word, _) in self.affine.capacities().filter(|it| bounds.is_word(&it.0)) {
            avoided.extend([&word + 1, word]);
        }
        for value in avoided {
            let on_path = |(store, arguments): (&Store, &Vec<Term>)| {
                store
                    .path
                    .holds(&Fact::Ne(value.substitute(base, arguments)))
            };
            if self.stores.iter().zip(&self.arguments).all(on_path) {
                bounds.add(Fact::Ne(value));
            }
        }
        if self.scope.uses(Heuristic::Areas) && self.affine.sizes().next().is_some() {
            let paths = self.stores.iter().zip(&self.arguments);
            let paths = Vec::from_iter(paths.map(|(store, values)| (store.path, &values[..])));
            bounds.facts.extend(areas::facts(&self.affine, &paths));
        }
        bounds.facts
    }

    /// What holds of all elements of each run, given the label's other facts. A bound may not grow beyond
    /// what the first `settled` paths have.
    pub fn clauses(&self, facts: &[Fact], limits: &[Term], settled: usize) -> Vec<Fact> {
        if self.affine.runs.is_empty() {
            return Vec::new();
        }
        let (base, values) = (self.affine.base(), self.affine.values());
        let starts = Vec::from_iter(values.iter().filter_map(|(at, term)| match at {
            Location::Start(slot) => Some((*slot, term.clone())),
            _ => None,
        }));
        let landmarks = find_landmarks(self.scope, &self.affine, &self.stores, limits);
        let (mut varying, mut clauses) = (self.affine.offsets(), Vec::new());
        varying.truncate(
            self.affine
                .varying
                .iter()
                .take_while(|it| !matches!(it.0, Location::Elements(..)))
                .count(),
        );
        for (run, array) in &self.affine.runs {
            let mut summary = Summary {
                array,
                base,
                index: base.advance(self.affine.parameter_count()),
                limits: &[],
                starts: &starts,
            };
            let mut bounds = Bounds::new(&self.scope.solver, summary.unused());
            facts.iter().for_each(|it| bounds.suppose(it.clone()));
            bounds.measure(&landmarks);
            let quantities = |terms: &[Term]| {
                let all = terms.iter().filter(|it| bounds.is_quantity(it));
                distinct(all.cloned()).into_iter().take(MOST_LIMITS)
            };
            let limits = Vec::from_iter(quantities(&varying).chain(quantities(&landmarks)));
            summary.limits = &limits;
            let mut evidence = Vec::new();
            for (number, (store, arguments)) in self.stores.iter().zip(&self.arguments).enumerate()
            {
                let samples = samples(store.path, array, &runs::parts(store.path, run));
                let is_settled = number < settled;
                evidence.extend(samples.into_iter().map(|sample| Evidence {
                    sample,
                    arguments,
                    is_settled,
                }));
            }
            let (claims, note) = (
                summary.claims(&evidence, bounds),
                elements::note(&values, run, array),
            );
            clauses.extend(claims.iter().filter_map(|it| it.about(array, &note)));
        }
        clauses
    }

    /// The rows that the first path and the second suggest.
    pub fn guess_rows(&self) -> Vec<Row> {
        let [entry, again] = [0, 1].map(|index| self.affine.at(&self.arguments[index]));
        rows::guess(&entry, &again, self.scope.state.next_var)
    }

    /// What a row says of the parameters, if it holds on every path.
    pub fn fact_of(&self, row: &Row) -> Option<Fact> {
        let mut paths = self.stores.iter().zip(&self.arguments);
        let holds = paths.all(|(store, values)| row.holds(store.path, &self.affine.at(values)));
        row.fact(&self.affine.at(&self.affine.parameters()))
            .filter(|_| holds)
    }
}
