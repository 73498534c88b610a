//! The join of some paths, and the invariant that it gives.

use std::ops::Range;
use std::rc::Rc;

use crashproof_arith::Solver;
use crashproof_binary::{LOWEST_ADDRESS, Register, RegisterSet};
use crashproof_logic::{
    Assertion, Fact, Int, Name, Note, Proof, Reshape, Sketch, Slot, Slots, Term, Var, equal,
};
use crashproof_symex::memory::is_heap_block;
use crashproof_symex::state::{Awaited, Held, Heuristic, Interval, Key, Location, Path, Site};
use crashproof_symex::theories::elements::samples;
use crashproof_symex::{bits, theories};

use super::affine::{Affine, Scope};
use super::bounds::{Bounds, carried_over, rounded};
use super::clauses::{Evidence, Summary};
use super::renaming::Renaming;
use super::rows::{self, Row};
use super::store::{Store, find_cell, spelled_for_cell, untouched};
use super::templates::{
    Templates, bound_of_direction, direction, distinct, find_landmarks, find_selectors,
    related_values,
};
use super::{areas, elements, fields};
use crate::config::Joins;

/// Fields are compared with so many varying values, and as many landmarks.
const MOST_LIMITS: usize = 8;

pub struct Invariant {
    pub affine: Affine,
    pub relevant: RegisterSet,
    base: Var,
    pub sketch: Sketch,
    pub assertion: Assertion,
    /// For each parameter, the parameters of outer labels from which it derives.
    sources: Vec<Vec<Var>>,
    awaited: Vec<Awaited>,
    held: Vec<(Register, Interval)>,
}

/// How a path reaches a label.
pub struct Arrival {
    pub arguments: Vec<Term>,
    pub proofs: Vec<Proof>,
}

/// Paths at one address, matched against the affine equalities that they share.
pub struct Join<'p, 'a> {
    scope: &'p Scope<'a>,
    relevant: RegisterSet,
    joins: Joins,
    stores: Vec<Store<'p, 'a>>,
    pub affine: Affine,
    /// The values of the parameters on each path.
    arguments: Vec<Vec<Term>>,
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
                let samples = samples(store.path, array, &elements::parts(store.path, run));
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

    pub fn into_invariant(self, facts: Vec<Fact>) -> Invariant {
        let scope = &self.scope.state;
        let sketch = (self.affine).sketch(scope, &self.stores[0].path.state.pc, facts);
        let sources_of = |parameter: usize| {
            let paths = self.stores.iter().zip(&self.arguments);
            let all = paths.flat_map(|(s, arguments)| s.path.sources(&arguments[parameter]));
            all.filter(|var| *var < scope.next_var).collect()
        };
        let mut awaited = self.stores[0].path.awaited.clone();
        awaited.retain(|byte| self.stores.iter().all(|it| it.path.awaited.contains(byte)));
        let mut held = self.stores[0].distinctions.held.clone();
        held.retain(|value| {
            self.stores
                .iter()
                .all(|it| it.distinctions.held.contains(value))
        });
        Invariant {
            awaited,
            held,
            sources: (0..self.arguments[0].len()).map(sources_of).collect(),
            assertion: scope.expand(&sketch),
            base: scope.next_var,
            sketch,
            affine: self.affine,
            relevant: self.relevant,
        }
    }
}

impl Invariant {
    /// The strongest invariant of our templates that all these paths satisfy. `limits` are further
    /// landmarks.
    pub fn covering<'a>(
        scope: &Scope<'a>,
        joins: Joins,
        paths: &[&Path<'a>],
        (relevant, limits): (RegisterSet, &[Term]),
    ) -> Self {
        let join = Join::new(scope, joins, paths, relevant, None);
        let mut facts = join.conclude(limits, (&[], paths.len()), |d, useful| {
            join.greatest(d, 0..paths.len(), useful)
        });
        facts.extend(join.clauses(&facts, limits, 0));
        join.into_invariant(facts)
    }

    /// The path at the start of the label's body. `group` names the labels defined with it.
    pub fn enter<'a>(&self, scope: &Scope<'a>, group: &[Name]) -> Path<'a> {
        let mut path = scope.entered(
            scope.state.enter(&self.assertion, &[], group),
            &self.sources,
        );
        Rc::make_mut(&mut path.joined).extend(self.keys());
        path.awaited.clone_from(&self.awaited);
        let held = self.held.iter().cloned().filter_map(|(register, range)| {
            let value = path.register(register)?.clone();
            Some(Held {
                register,
                value,
                range,
            })
        });
        path.held = held.collect();
        for [x, y, z] in rows::products(&self.sketch.facts) {
            bits::note_product(&mut path, x, y, z);
        }
        path
    }

    /// The like invariant for another scope. `solver` knows the facts of this one's.
    pub fn renamed(&self, solver: &Solver, scope: &Scope, renaming: &Renaming) -> Option<Self> {
        let affine = self.affine.renamed(renaming)?;
        let facts = carried_over(&self.sketch.facts, (solver, &scope.solver), renaming);
        let sketch = affine.sketch(&scope.state, &self.sketch.pc, facts);
        let sources = |vars: &Vec<Var>| vars.iter().filter_map(|var| renaming.var(*var)).collect();
        Some(Self {
            sources: self.sources.iter().map(sources).collect(),
            assertion: scope.state.expand(&sketch),
            awaited: self.awaited.clone(),
            held: self.held.clone(),
            base: renaming.base(),
            relevant: self.relevant,
            sketch,
            affine,
        })
    }

    /// How many locations it speaks of.
    pub fn locations(&self) -> usize {
        self.affine.fixed.len() + self.affine.varying.len()
    }

    /// The first parameter.
    pub fn base(&self) -> Var {
        self.base
    }

    /// What the keys of the varying values read, in terms of the parameters.
    pub fn keys(&self) -> impl Iterator<Item = (Term, Site)> {
        let pc = self.sketch.pc.offset().low_u64();
        let size = |slot: Slot| {
            let (_, resource) = self.assertion.owned.iter().find(|(s, _)| *s == slot)?;
            resource.as_object().map(|o| &o.stop - &o.start)
        };
        let varying = self.affine.varying.iter().zip(self.affine.offsets());
        varying.filter_map(move |((location, object), offset)| {
            if !matches!(location, Location::Register(_) | Location::Cell(_)) {
                return None;
            }
            let reading = offset - object.map_or(Some(Term::ZERO), size)?;
            let (location, object) = (location.clone(), *object);
            (reading.as_constant().is_none()).then_some((reading, (pc, Key { location, object })))
        })
    }

    /// Takes the steps that put a path into the invariant's shape, and proves it there.
    pub fn admit(&self, scope: &Scope, path: &mut Path) -> Option<Arrival> {
        let mut arguments =
            (self.affine).arguments(scope, &Store::of_variables(path, self.relevant))?;
        if self.affine.runs.is_empty() {
            return self.arrive(path, arguments);
        }
        // A path that is refused will widen the label, and must still have all its parts then.
        let (mut folded, values) = (path.clone(), self.affine.values());
        let told = |term: &Term| term.substitute(self.base, &arguments);
        let runs = self.affine.runs.iter();
        let runs = Vec::from_iter(
            runs.map(|(run, it)| (*run, elements::note(&values, run, it).map(told))),
        );
        let stated = Vec::from_iter(self.assertion.stated.iter().map(|it| it.map(told)));
        stated
            .iter()
            .all(|it| it.opposite().is_none() || path.holds(it))
            .then_some(())?;
        self.note_cells(&mut folded)?;
        elements::fold(&mut folded, &runs, &stated, &mut arguments)?;
        self.arrive(&mut folded, arguments)
            .inspect(|_| *path = folded)
    }

    fn arrive(&self, path: &mut Path, arguments: Vec<Term>) -> Option<Arrival> {
        let wanted = self.assertion.substitute(self.base, &arguments);
        let prove = |path: &Path| {
            let goals = path.state.satisfies(&wanted)?.0;
            let proofs = path.prove_all(&goals);
            proofs
                .inspect_err(|goal| tracing::trace!(%goal, "not admitted"))
                .ok()
        };
        self.note_cells(path)?;
        theories::respell_strings(path, &wanted.owned);
        theories::shapes::respell_arrays(path, &wanted.owned);
        respell_marks(path, &wanted.owned);
        for [x, y, _] in rows::products(&wanted.stated) {
            bits::times(path, x, y);
        }
        Some(Arrival {
            proofs: prove(path)?,
            arguments,
        })
    }

    /// Gives each cell of the affine equalities a note of its own, spelled as the store has it.
    fn note_cells(&self, path: &mut Path) -> Option<()> {
        for (cell, is_packed) in self.affine.cells() {
            let mut noted = find_cell(path, cell)?;
            if !noted.exact {
                let address = &path.object(cell.slot).start + &cell.offset;
                let recall = Reshape::Recall(noted.index, address, cell.size);
                if !path.reshape(recall, cell.slot) {
                    return None;
                }
                noted.index = 0;
            }
            let spelled = match is_packed {
                true => fields::value(path, cell, &noted.number, 0..cell.bits()),
                false => spelled_for_cell(&noted.number, cell.size),
            };
            if spelled != noted.number {
                let span = Int::pow2(8 * u32::from(cell.size));
                let multiple = (noted.number - &spelled).divide(&span)?;
                let rewrap = Reshape::Rewrap(noted.index, spelled, multiple);
                if !path.reshape(rewrap, cell.slot) {
                    return None;
                }
            }
        }
        Some(())
    }
}

/// Spells the end of each heap block's addressable part as a label wants it.
fn respell_marks(path: &mut Path, wanted: &Slots) {
    for (slot, resource) in wanted {
        let Some((want, have)) = resource.as_object().zip(path.state.object(*slot)) else {
            continue;
        };
        let Some(mark) = want.notes.iter().find(|note| note.is_addressable()) else {
            continue;
        };
        let differs = |note: &Note| {
            note.is_addressable() && note.from == mark.from && !mark.until.at_most(&note.until)
        };
        if let Some(index) = have.notes.iter().position(differs)
            && is_heap_block(path, *slot)
            && path.holds(&equal(&mark.until, &have.notes[index].until))
        {
            let narrow = Reshape::Narrow(index, mark.from.clone(), mark.until.clone());
            if path.reshape(narrow, *slot) {
                path.reshape(Reshape::DropNotes(vec![index + 1]), *slot);
            }
        }
    }
}

impl std::fmt::Display for Invariant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at {:x}: ", self.sketch.pc.offset().low_u64())?;
        for ((location, anchor), offset) in self.affine.varying.iter().zip(self.affine.offsets()) {
            match anchor {
                Some(slot) => write!(f, "{location} = #{} + {offset}, ", slot.0)?,
                None => write!(f, "{location} = {offset}, ")?,
            }
        }
        self.sketch
            .facts
            .iter()
            .try_for_each(|fact| write!(f, "[{fact}]"))
    }
}
