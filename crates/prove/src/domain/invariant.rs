//! The invariant of a label, and how a path is admitted to it.

use std::rc::Rc;

use crashproof_arith::Solver;
use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{
    Assertion, Fact, Int, Name, Note, Proof, Reshape, Sketch, Slot, Slots, Term, Var, equal,
};
use crashproof_symex::memory::is_heap_block;
use crashproof_symex::state::{Awaited, Held, Interval, Key, Location, Path, Site};
use crashproof_symex::{bits, theories};

use super::affine::{Affine, Scope};
use super::bounds::carried_over;
use super::join::Join;
use super::renaming::Renaming;
use super::store::{Store, find_cell, spelled_for_cell};
use super::{elements, fields, rows};
use crate::config::Joins;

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

impl Invariant {
    pub fn of(join: Join, facts: Vec<Fact>) -> Self {
        let scope = &join.scope.state;
        let sketch = (join.affine).sketch(scope, &join.stores[0].path.state.pc, facts);
        let sources_of = |parameter: usize| {
            let paths = join.stores.iter().zip(&join.arguments);
            let all = paths.flat_map(|(s, arguments)| s.path.sources(&arguments[parameter]));
            all.filter(|var| *var < scope.next_var).collect()
        };
        let mut awaited = join.stores[0].path.awaited.clone();
        awaited.retain(|byte| join.stores.iter().all(|it| it.path.awaited.contains(byte)));
        let mut held = join.stores[0].distinctions.held.clone();
        held.retain(|value| {
            join.stores
                .iter()
                .all(|it| it.distinctions.held.contains(value))
        });
        Self {
            awaited,
            held,
            sources: (0..join.arguments[0].len()).map(sources_of).collect(),
            assertion: scope.expand(&sketch),
            base: scope.next_var,
            sketch,
            affine: join.affine,
            relevant: join.relevant,
        }
    }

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
        Self::of(join, facts)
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
