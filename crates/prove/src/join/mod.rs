//! Invariants: one assertion that several paths all satisfy.
//!
//! Locations that agree keep their terms. The others become a point of a lattice, which gives
//! their equalities and strides. Linear programming then bounds a few templates on each path.

mod bounds;
mod lattice;
mod pattern;
mod ranges;
mod snapshot;
mod strings;
mod templates;
mod widen;

use std::ops::Range;
use std::rc::Rc;

use crashproof_logic::{Assertion, Fact, Int, Name, Proof, Reshape, Sketch, Slot, Term, Var};

use crate::flow::Registers;
use crate::modes::{Gauge, Site};
use crate::path::Path;
use bounds::{Bounds, rounded};
use pattern::{Pattern, Scope};
pub(crate) use snapshot::{Location, Snapshot};
use snapshot::{find_cell, spelled_for_cell};
use templates::Templates;
pub(crate) use widen::Widening;

pub(crate) struct Invariant {
    pattern: Pattern,
    relevant: Registers,
    base: Var,
    pub sketch: Sketch,
    assertion: Assertion,
    /// For each parameter, the parameters of outer labels from which it derives.
    sources: Vec<Vec<Var>>,
}

/// How a path reaches a label.
pub(crate) struct Arrival {
    pub arguments: Vec<Term>,
    pub proofs: Vec<Proof>,
}

/// Paths at one address, matched against the pattern that they share.
struct Join<'p, 'a> {
    scope: &'p Scope<'a>,
    relevant: Registers,
    snapshots: Vec<Snapshot<'p, 'a>>,
    pattern: Pattern,
    /// The values of the parameters on each path.
    arguments: Vec<Vec<Term>>,
}

impl<'p, 'a> Join<'p, 'a> {
    /// `previous` is the pattern of a loop whose strides have had their chance.
    fn new(
        scope: &'p Scope<'a>,
        paths: &[&'p Path<'a>],
        relevant: Registers,
        previous: Option<&Pattern>,
    ) -> Self {
        let snapshots: Vec<_> = paths.iter().map(|p| Snapshot::of(p, relevant)).collect();
        let mut pattern = Pattern::of(scope, &snapshots);
        previous
            .into_iter()
            .for_each(|previous| pattern.loosen(previous));
        let arguments = (snapshots.iter())
            .map(|s| {
                pattern
                    .arguments(scope, s)
                    .expect("the lattice spans every path")
            })
            .collect();
        Self {
            scope,
            relevant,
            snapshots,
            pattern,
            arguments,
        }
    }

    /// The greatest value of a template on the paths at these positions, of which there are some,
    /// unless that is more than `useful`.
    fn greatest(&self, direction: &Term, paths: Range<usize>, useful: &Int) -> Option<Int> {
        let base = self.scope.state.next_var;
        let on_path = |index: usize| {
            let term = direction.substitute(base, &self.arguments[index]);
            let bound = self.snapshots[index].path.greatest(&term)?;
            Some(rounded(bound)).filter(|bound| bound <= useful)
        };
        let bounds: Option<Vec<Int>> = paths.map(on_path).collect();
        bounds?.into_iter().max()
    }

    /// `limits` are further landmarks and `suggested` further templates; the first `teachers` paths
    /// add those of their own facts. `bound` gives the bound to state for a template, given the greatest that would be useful.
    fn conclude(
        &self,
        limits: &[Term],
        (suggested, teachers): (&[Term], usize),
        mut bound: impl FnMut(&Term, &Int) -> Option<Int>,
    ) -> Vec<Fact> {
        let base = self.scope.state.next_var;
        let mut bounds = Bounds::new(
            &self.scope.solver,
            base.advance(self.pattern.parameter_count()),
        );
        let mut templates = Templates::default();
        let mut landmarks =
            templates::landmarks(self.scope, &self.pattern, &self.snapshots, limits);
        bounds.measure(&landmarks);
        landmarks.retain(|landmark| bounds.is_quantity(landmark));
        let parameters = self.pattern.parameters();
        parameters
            .iter()
            .for_each(|value| templates.add_both(value));
        templates.add_inherited(self.scope, &self.snapshots, &landmarks);
        let mut values = self.pattern.offsets();
        values.iter().for_each(|value| templates.add_both(value));
        bounds.add_values(templates.take(), &mut bound);

        values.retain(|value| !value.scoped(base) && bounds.is_quantity(value));
        suggested.iter().for_each(|term| templates.add_both(term));
        templates.add_relations(&values, &landmarks);
        for (snapshot, arguments) in self.snapshots.iter().zip(&self.arguments).take(teachers) {
            templates.add_learnt(self.scope, snapshot.path, arguments);
        }
        bounds.add_relations(templates.take(), &mut bound);
        if self.scope.subject.corners {
            bounds.add_corners(&mut bound);
        }

        for value in self.pattern.offsets() {
            let on_path = |(snapshot, arguments): (&Snapshot, &Vec<Term>)| {
                snapshot
                    .path
                    .holds(&Fact::Ne(value.substitute(base, arguments)))
            };
            if bounds.straddles_zero(&value)
                && self.snapshots.iter().zip(&self.arguments).all(on_path)
            {
                bounds.add(Fact::Ne(value));
            }
        }
        bounds.facts
    }

    fn into_invariant(self, facts: Vec<Fact>) -> Invariant {
        let scope = &self.scope.state;
        let sketch = (self.pattern).sketch(scope, &self.snapshots[0].path.state.pc, facts);
        let sources_of = |parameter: usize| {
            let paths = self.snapshots.iter().zip(&self.arguments);
            let all = paths.flat_map(|(s, arguments)| s.path.sources(&arguments[parameter]));
            all.filter(|var| *var < scope.next_var).collect()
        };
        Invariant {
            sources: (0..self.arguments[0].len()).map(sources_of).collect(),
            assertion: scope.expand(&sketch),
            base: scope.next_var,
            sketch,
            pattern: self.pattern,
            relevant: self.relevant,
        }
    }
}

impl Invariant {
    /// The strongest invariant of our templates that all these paths satisfy.
    pub fn covering<'a>(scope: &Scope<'a>, paths: &[&Path<'a>], relevant: Registers) -> Self {
        let join = Join::new(scope, paths, relevant, None);
        let facts = join.conclude(&[], (&[], paths.len()), |d, useful| {
            join.greatest(d, 0..paths.len(), useful)
        });
        join.into_invariant(facts)
    }

    /// The path at the start of the label's body. `group` names the labels defined with it.
    pub fn enter<'a>(&self, scope: &Scope<'a>, group: &[Name]) -> Path<'a> {
        let mut path = scope.entered(
            scope.state.enter(&self.assertion, &[], group),
            &self.sources,
        );
        Rc::make_mut(&mut path.joined).extend(self.gauges());
        path
    }

    /// The first parameter.
    pub fn base(&self) -> Var {
        self.base
    }

    /// What the gauges of the varying values read, in terms of the parameters.
    pub fn gauges(&self) -> impl Iterator<Item = (Term, Site)> {
        let pc = self.sketch.pc.offset().low_u64();
        let size = |slot: Slot| {
            let (_, resource) = self.assertion.owned.iter().find(|(s, _)| *s == slot)?;
            resource.as_object().map(|o| &o.stop - &o.start)
        };
        let varying = self.pattern.varying.iter().zip(self.pattern.offsets());
        varying.filter_map(move |((location, object), offset)| {
            matches!(location, Location::Register(_) | Location::Cell(_)).then_some(())?;
            let reading = offset - object.map_or(Some(Term::ZERO), size)?;
            let (location, object) = (location.clone(), *object);
            (reading.as_constant().is_none()).then_some((reading, (pc, Gauge { location, object })))
        })
    }

    /// Takes the steps that put a path into the invariant's shape, and proves it there.
    pub fn admit(&self, scope: &Scope, path: &mut Path) -> Option<Arrival> {
        let arguments = (self.pattern).arguments(scope, &Snapshot::of(path, self.relevant))?;
        let wanted = self.assertion.substitute(scope.state.next_var, &arguments);
        let prove = |path: &Path| {
            let goals = path.state.satisfies(&wanted)?.0;
            let proofs = path.prove_all(&goals);
            proofs
                .inspect_err(|goal| tracing::trace!(%goal, "not admitted"))
                .ok()
        };
        self.note_cells(path)?;
        path.respell_strings(&wanted.owned);
        Some(Arrival {
            proofs: prove(path)?,
            arguments,
        })
    }

    /// Gives each cell of the pattern a note of its own, spelled as the snapshot has it.
    fn note_cells(&self, path: &mut Path) -> Option<()> {
        for cell in self.pattern.cells() {
            let mut noted = find_cell(path, cell)?;
            if !noted.exact {
                let address = &path.object(cell.slot).start + &cell.offset;
                let recall = Reshape::Recall(noted.index, address, cell.size);
                path.reshape(recall, cell.slot).then_some(())?;
                noted.index = 0;
            }
            let spelled = spelled_for_cell(&noted.number, cell.size);
            if spelled != noted.number {
                let span = Int::pow2(8 * u32::from(cell.size));
                let multiple = (noted.number - &spelled).divide(&span)?;
                let rewrap = Reshape::Rewrap(noted.index, spelled, multiple);
                path.reshape(rewrap, cell.slot).then_some(())?;
            }
        }
        Some(())
    }
}

impl std::fmt::Display for Invariant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "at {:x}: ", self.sketch.pc.offset().low_u64())?;
        for ((location, anchor), offset) in self.pattern.varying.iter().zip(self.pattern.offsets())
        {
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
