//! Affine equalities with congruences: which locations keep their value on several paths, and how
//! the others vary together. There are no inequalities here.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_logic::{
    Edit, Fact, Int, Note, Object, Resource, Saying, Sketch, Slot, State, Term, Var, value_note,
};
use crashproof_symex::state::{Array, Aspect, Cell, Heuristic, Location, Path, Place, Run, anchor};
use crashproof_symex::{bits, theories};

use super::lattice::Lattice;
use super::ranges::{Search, common_ranges, placed};
use super::renaming::Renaming;
use super::rows::Point;
use super::store::{Kind, Store, Value};
use super::strings::{deserves_parameter, note_of_place};
use super::{elements, fields};

/// Where a label is defined. It inherits the variables and the facts known there.
pub type Scope<'a> = Path<'a>;

pub struct Affine {
    layout: BTreeMap<Slot, Kind>,
    /// The objects that are as the scope has them. Their notes are not compared.
    pub kept: Vec<Slot>,
    ranges: BTreeMap<Slot, Vec<Note>>,
    pub runs: Vec<(Run, Array)>,
    pub fixed: BTreeMap<Location, Value>,
    /// Each with the object that it points into.
    pub varying: Vec<(Location, Option<Slot>)>,
    lattice: Lattice,
    origin: Vec<Term>,
    base: Var,
    /// Whether values that are constants on all paths get parameters of their own.
    unties: bool,
}

/// The part of a term that a scope can speak of.
pub fn inherited(term: &Term, base: Var) -> Term {
    term.substitute(base, &[])
}

/// Solves the equations that a path has learnt since `scope` for its own variables, so that a loop
/// that ended on `==` shows it in its values.
fn solved(scope: &Scope, path: &Path, mut terms: Vec<Term>) -> Vec<Term> {
    if !path.uses(Heuristic::SolvedEquations) {
        return terms;
    }
    let base = scope.state.next_var;
    let learnt = path.state.known.since(scope.state.known.next_fact());
    let mut equations: Vec<Term> = learnt
        .filter_map(|(_, fact)| match fact {
            Fact::Eq(term) => Some(term.clone()),
            _ => None,
        })
        .collect();
    while let Some(equation) = equations.pop() {
        let Some(equation) = equation.divide(&equation.gcd().max(Int::ONE)) else {
            continue;
        };
        let mut factors = equation.coefficients().iter();
        let Some((var, unit)) = factors.find(|(var, f)| *var >= base && f.is_unit()) else {
            continue;
        };
        for term in terms.iter_mut().chain(&mut equations) {
            *term = term.add_scaled(&-(term.coefficient(*var) * unit), &equation);
        }
    }
    terms
}

/// The inherited number that a location holds on all paths, though some have spelled it more simply:
/// as the one value that a factor can have there, or without a wrap.
fn respelled<'v>(stores: &[Store], values: &'v [Value], base: Var) -> Option<&'v Value> {
    let longest = values
        .iter()
        .max_by_key(|it| it.term.coefficients().len())?;
    let agrees = |(store, value): (&Store, &Value)| {
        let difference = &longest.term - &value.term;
        difference.is_zero()
            || bits::may_be_respelled(store.path, &difference)
                && store.path.holds(&Fact::Eq(difference))
    };
    let is_inherited = longest.anchor.is_none() && longest.term.scoped(base);
    (is_inherited && stores.iter().zip(values).all(agrees)).then_some(longest)
}

/// Whether an offset is that of the low word of a pointer, from which a difference will be an `int`.
fn is_cut(offset: &Term) -> bool {
    let mut factors = offset.coefficients().iter();
    factors.any(|(_, factor)| *factor == -(1_i128 << 32))
}

impl Affine {
    pub fn of(scope: &Scope, stores: &[Store], kept: Vec<Slot>, unties: bool) -> Self {
        let base = scope.state.next_var;
        let mut layout = stores[0].layout.clone();
        layout.retain(|slot, kind| stores.iter().all(|s| s.layout.get(slot) == Some(kind)));
        let mut affine = Self {
            layout,
            kept,
            ranges: BTreeMap::new(),
            runs: Vec::new(),
            fixed: BTreeMap::new(),
            varying: Vec::new(),
            lattice: Lattice::default(),
            origin: Vec::new(),
            base,
            unties,
        };
        let locations: BTreeSet<&Location> = stores.iter().flat_map(|s| s.values.keys()).collect();
        affine.find_runs(stores);
        for location in locations {
            affine.classify(location, stores);
        }
        for run in Vec::from_iter(affine.runs.iter().map(|it| it.0)) {
            affine.classify(&Location::Elements(run, Aspect::End), stores);
            affine.classify(&Location::Elements(run, Aspect::Contents), stores);
        }
        affine.put_disguised_pointers_last(&stores[0]);
        affine.join_ranges(stores);
        affine.span(scope, stores);
        while let Some(index) = affine.loose_place() {
            affine.varying.remove(index);
            affine.span(scope, stores);
        }
        affine
    }

    fn find_runs(&mut self, stores: &[Store]) {
        let paths = Vec::from_iter(stores.iter().map(|it| it.path));
        for (slot, kind) in self.layout.iter().filter(|_| !paths[0].arrays.is_empty()) {
            if matches!(kind, Kind::Bytes { mutable: true }) && !self.kept.contains(slot) {
                self.runs
                    .extend(elements::needed_runs(&paths, *slot, self.base));
            }
        }
    }

    /// The first locations get the parameters. A compiler may count with minus a pointer, and in
    /// terms of that the pointer itself would not show its object. A cut pointer would bring its
    /// huge factor into the values that move with it.
    fn put_disguised_pointers_last(&mut self, store: &Store) {
        self.varying.sort_by_cached_key(|(location, _)| {
            matches!(location, Location::Register(_) | Location::Cell(_))
                && (store.get(location)).is_some_and(|it| {
                    it.anchor.is_some() && is_cut(&it.offset)
                        || anchor(&store.path.state.memory, &(Term::ZERO - it.term)).is_some()
                })
        });
    }

    /// Finds the lattice in which the varying locations move.
    fn span(&mut self, scope: &Scope, stores: &[Store]) {
        let points: Vec<Vec<Term>> = (stores.iter())
            .map(|s| self.point(scope, s).expect("every path has each location"))
            .collect();
        let origin: Vec<Term> = points[0].iter().map(|t| inherited(t, self.base)).collect();
        let difference =
            |point: &Vec<Term>| point.iter().zip(&origin).map(|(p, o)| p - o).collect();
        let differences: Vec<Vec<Term>> = points.iter().map(difference).collect();
        let is_congruent = |row: usize| {
            scope.uses(Heuristic::CutPointers)
                && self.varying[row].1.is_some()
                && points.iter().all(|point| is_cut(&point[row]))
        };
        self.lattice = Lattice::spanning(&differences, is_congruent);
        // Such values agree with others by accident, and each accident would cost a round.
        for (row, (location, _)) in self.varying.iter().enumerate() {
            if self.unties && points.iter().all(|it| it[row].as_constant().is_some()) {
                let steps = differences.iter().map(|it| it[row].offset());
                let stride = match location {
                    Location::Field(..) => Int::ONE,
                    _ => steps.fold(Int::ZERO, |common, step| common.gcd(step)),
                };
                self.lattice.untie(row, origin.len(), &stride);
            }
        }
        self.origin = self.lattice.simplest(&origin);
    }

    /// The numbers that vary in the bit fields and the whole words of memory, with the least and
    /// the greatest that fit there.
    pub fn capacities(&self) -> impl Iterator<Item = (Term, [Int; 2])> {
        let values = self.varying.iter().zip(self.offsets());
        values.filter_map(|(place, value)| match place {
            (Location::Field(_, from, until), _) => {
                Some((value, [Int::ZERO, Int::pow2(until - from) - 1]))
            }
            (Location::Cell(Cell { size: 8, .. }), None) if self.unties => {
                Some((value, [-Int::pow2(63), Int::pow2(63) - 1]))
            }
            _ => None,
        })
    }

    /// The position of a place in a string that has a parameter of its own, and is not worth one.
    fn loose_place(&self) -> Option<usize> {
        let mut known = self.base;
        let mut locations = self.varying.iter().zip(self.offsets());
        locations.position(|((location, _), offset)| {
            let is_new = !offset.scoped(known);
            known = known.advance(u32::from(is_new));
            is_new && matches!(location, Location::String(place, _) if !deserves_parameter(place))
        })
    }

    fn classify(&mut self, location: &Location, stores: &[Store]) {
        let is_kept = |slot: Option<Slot>| slot.is_none_or(|slot| self.layout.contains_key(&slot));
        let run_from = |slot: Slot, from: &Int| {
            let mut arrays = self.runs.iter().map(|it| &it.1);
            arrays.find(|it| it.slot() == slot && *from == i128::from(it.from))
        };
        let is_placed = match location {
            Location::Array(slot, from, _) => run_from(*slot, from).is_none(),
            // On some path the whole run may have just these bytes.
            Location::Cell(Cell { slot, offset, size })
                if (offset.as_constant().and_then(|it| run_from(*slot, it)))
                    .is_some_and(|it| it.stride <= u32::from(*size)) =>
            {
                false
            }
            Location::Cell(Cell { offset, .. })
            | Location::String(Place::Terminator(offset), _) => offset.scoped(self.base),
            _ => true,
        };
        let values: Option<Vec<Value>> = stores.iter().map(|s| s.get(location)).collect();
        let Some(values) = values.filter(|_| is_placed && is_kept(location.slot())) else {
            return;
        };
        let first = &values[0];
        // A terminator is the same whether it was stored or found.
        let ends_string = |(store, value): (&Store, &Value)| {
            store.path.context.precision.strings && theories::is_zero(store.path, &value.term)
        };
        if matches!(location, Location::Cell(Cell { size: 1, .. }))
            && stores.iter().zip(&values).all(ends_string)
        {
            self.fixed
                .insert(location.clone(), Value::number(Term::ZERO));
        } else if first.term.scoped(self.base)
            && values.iter().all(|value| value.term == first.term)
        {
            self.fixed.insert(location.clone(), first.clone());
        } else if let Some(value) = respelled(stores, &values, self.base) {
            self.fixed.insert(location.clone(), value.clone());
        } else if is_kept(first.anchor) && values.iter().all(|value| value.anchor == first.anchor) {
            self.varying.push((location.clone(), first.anchor));
        } else if !matches!(location, Location::Register(_) | Location::Cell(_)) {
            self.varying.push((location.clone(), None));
        }
    }

    fn join_ranges(&mut self, stores: &[Store]) {
        for (&slot, kind) in &self.layout {
            if matches!(kind, Kind::Bytes { .. }) && !self.kept.contains(&slot) {
                let objects: Vec<&Object> = stores.iter().map(|s| s.path.object(slot)).collect();
                let size = |object: &Object| &object.stop - &object.start;
                let size_varies = !size(objects[0]).scoped(self.base)
                    || objects
                        .iter()
                        .any(|object| size(object) != size(objects[0]));
                let mut common = common_ranges(&objects, size_varies, self.base);
                for (_, array) in self.runs.iter().filter(|it| it.0.slot == slot) {
                    common.retain(|note| !elements::is_replaced(note, array));
                }
                self.ranges.insert(slot, common);
            }
        }
    }

    /// What a path holds in the varying locations.
    pub fn point(&self, scope: &Scope, store: &Store) -> Option<Vec<Term>> {
        let held = |(location, anchor): &(Location, Option<Slot>)| {
            let value = store.get(location)?;
            match anchor {
                None => Some(value.term),
                Some(slot) => Some(value.term - &store.path.state.object(*slot)?.start),
            }
        };
        let terms = self.varying.iter().map(held).collect::<Option<_>>()?;
        let terms = solved(scope, store.path, terms);
        Some(
            terms
                .iter()
                .map(|term| bits::without_fixed(scope, term))
                .collect(),
        )
    }

    /// The first parameter.
    pub fn base(&self) -> Var {
        self.base
    }

    pub fn parameter_count(&self) -> u32 {
        u32::try_from(self.lattice.rank()).expect("there are few locations")
    }

    pub fn parameters(&self) -> Vec<Term> {
        self.base.fresh_terms(self.parameter_count())
    }

    /// The values for the parameters with which a path would match.
    pub fn arguments(&self, scope: &Scope, store: &Store) -> Option<Vec<Term>> {
        (self.lattice).coordinates(&self.origin, &self.point(scope, store)?)
    }

    /// The varying values, or their offsets, in terms of the parameters.
    pub fn offsets(&self) -> Vec<Term> {
        self.lattice.point(&self.origin, &self.parameters())
    }

    /// The varying locations, each with its offset where the parameters have these values.
    pub fn at(&self, arguments: &[Term]) -> Point {
        let locations = self.varying.iter().map(|(location, _)| location.clone());
        Vec::from_iter(locations.zip(self.lattice.point(&self.origin, arguments)))
    }

    pub fn renamed(&self, renaming: &Renaming) -> Option<Self> {
        let fixed = self.fixed.iter().map(|(location, value)| {
            let value = Value {
                term: renaming.term(&value.term)?,
                anchor: value.anchor,
                offset: renaming.term(&value.offset)?,
            };
            Some((renaming.location(location)?, value))
        });
        let varying =
            (self.varying.iter()).map(|(at, anchor)| Some((renaming.location(at)?, *anchor)));
        let notes = |notes: &Vec<Note>| notes.iter().filter_map(|it| renaming.note(it)).collect();
        Some(Self {
            layout: self.layout.clone(),
            kept: self.kept.clone(),
            ranges: (self.ranges.iter())
                .map(|(slot, own)| (*slot, notes(own)))
                .collect(),
            runs: self.runs.clone(),
            fixed: fixed.collect::<Option<_>>()?,
            varying: varying.collect::<Option<_>>()?,
            lattice: self.lattice.clone(),
            origin: (self.origin.iter())
                .map(|it| renaming.term(it))
                .collect::<Option<_>>()?,
            base: renaming.base(),
            unties: self.unties,
        })
    }

    /// The sizes of the objects whose sizes vary.
    pub fn sizes(&self) -> impl Iterator<Item = Term> {
        let is_size =
            |((location, _), _): &(&(Location, _), _)| matches!(location, Location::Stop(_));
        let values = self.varying.iter().zip(self.offsets());
        values.filter(is_size).map(|(_, size)| size)
    }

    /// How far past the end of its object each pointer is, where both vary.
    pub fn overruns(&self) -> Vec<Term> {
        let values = Vec::from_iter(self.varying.iter().zip(self.offsets()));
        let overrun = |((location, anchor), offset): &(&(Location, Option<Slot>), Term)| {
            let stop = Location::Stop((*anchor)?);
            let (_, size) = values.iter().find(|it| it.0.0 == stop)?;
            matches!(location, Location::Register(_)).then(|| offset - size)
        };
        values.iter().filter_map(overrun).collect()
    }

    /// How far each varying pointer is from each fixed one in memory that is into the same object.
    pub fn distances_from_ends(&self) -> Vec<Term> {
        let mut distances = Vec::new();
        for ((_, object), offset) in self.varying.iter().zip(self.offsets()) {
            let ends = self.fixed.iter().filter(|(location, end)| {
                matches!(location, Location::Cell(_)) && object.is_some() && end.anchor == *object
            });
            distances.extend(ends.map(|(_, end)| &offset - &end.offset));
        }
        distances
    }

    /// How far before the end of its block each addressable part ends, if that varies.
    pub fn spare_bytes(&self) -> Vec<Term> {
        let is_marked = |(location, _): &(Location, _)| matches!(location, Location::Marked(..));
        if !self.varying.iter().any(is_marked) {
            return Vec::new();
        }
        let values = self.values();
        let spare = |(location, _): &(Location, _)| {
            Some(&values[&Location::Stop(location.slot()?)] - &values[location])
        };
        (self
            .varying
            .iter()
            .filter(|it| is_marked(it))
            .filter_map(spare))
        .collect()
    }

    /// A value that is shifted right in a loop would lose its stride one bit a round.
    pub fn loosen(&mut self, previous: &Self) {
        if self.varying == previous.varying && self.lattice.loosen(&previous.lattice) {
            self.origin = self.lattice.simplest(&self.origin);
        }
    }

    /// Whether the parameters mean the same in both.
    pub fn has_parameters_of(&self, other: &Self) -> bool {
        self.varying == other.varying
            && self.lattice == other.lattice
            && self.origin == other.origin
    }

    /// Those of the objects that have changed, each with whether it is told by its bit fields.
    pub fn cells(&self) -> impl Iterator<Item = (&Cell, bool)> {
        let locations = self
            .fixed
            .keys()
            .chain(self.varying.iter().map(|(at, _)| at));
        locations.filter_map(|location| match location {
            Location::Cell(cell) if !self.kept.contains(&cell.slot) => Some((cell, false)),
            Location::Field(cell, 0, _) if !self.kept.contains(&cell.slot) => Some((cell, true)),
            _ => None,
        })
    }

    /// Every location's value in terms of the parameters.
    pub fn values(&self) -> BTreeMap<Location, Term> {
        let fixed = self.fixed.iter();
        let mut values: BTreeMap<_, _> =
            fixed.map(|(at, v)| (at.clone(), v.term.clone())).collect();
        // The starts of objects come first.
        for ((location, anchor), offset) in self.varying.iter().zip(self.offsets()) {
            let start = anchor.map_or(Term::ZERO, |slot| values[&Location::Start(slot)].clone());
            values.insert(location.clone(), start + offset);
        }
        fields::assemble(&mut values);
        values
    }

    pub fn sketch(&self, scope: &State, pc: &Term, facts: Vec<Fact>) -> Sketch {
        let values = self.values();
        let mut sketch = Sketch {
            parameters: self.parameter_count(),
            pc: pc.clone(),
            facts,
            ..Sketch::default()
        };
        for (location, term) in &values {
            match location {
                Location::Register(register) if scope.regs.get(*register) == Some(term) => {
                    sketch.kept_registers.push(*register);
                }
                Location::Register(r) => sketch.changed_registers.push((*r, term.clone())),
                _ => {}
            }
        }
        for (&slot, &kind) in &self.layout {
            sketch.edits.push(match self.kept.contains(&slot) {
                true => Edit::Keep(slot),
                false => edit(
                    slot,
                    scope.resource(slot),
                    self.resource(slot, kind, &values),
                ),
            });
        }
        sketch
    }

    fn resource(&self, slot: Slot, kind: Kind, values: &BTreeMap<Location, Term>) -> Resource {
        let argument = |index| values[&Location::Argument(slot, index)].clone();
        let mutable = match kind {
            Kind::Block => return Resource::Block(argument(0), argument(1)),
            Kind::Predicate(id, count) => {
                return Resource::Predicate(id, (0..count).map(argument).collect());
            }
            Kind::Bytes { mutable } => mutable,
        };
        let (start, stop) = (
            &values[&Location::Start(slot)],
            &values[&Location::Stop(slot)],
        );
        let cells = values.iter().filter_map(|(location, term)| match location {
            Location::Cell(cell) if cell.slot == slot => {
                Some(value_note(&(start + &cell.offset), cell.size, term))
            }
            Location::Array(own, from, until) if *own == slot => {
                let (from, until) = (
                    start + from,
                    until.as_ref().map_or(stop.clone(), |until| start + until),
                );
                Some(Note::new(
                    &from,
                    &until,
                    Saying::Contents(term.clone(), from.clone()),
                ))
            }
            Location::Marked(own, from) if *own == slot => {
                Some(Note::new(&(start + from), term, Saying::Addressable))
            }
            _ => None,
        });
        let is_marked = cells.clone().any(|note| note.is_addressable());
        let ranges =
            (self.ranges[&slot].iter()).filter(|note| !(is_marked && note.is_addressable()));
        let mut notes: Vec<Note> =
            (cells.chain(ranges.map(|note| placed(note, start, stop)))).collect();
        let runs = self.runs.iter().filter(|it| it.0.slot == slot);
        notes.extend(runs.map(|(run, array)| elements::note(values, run, array)));
        let held = |register| values.get(&Location::Register(register)).cloned();
        for (location, address) in values {
            if let Location::String(place, owner) = location
                && *owner == slot
                && let Some(note) = note_of_place(place, start, address, held)
                && !notes.contains(&note)
            {
                notes.insert(0, note);
            }
        }
        Resource::Bytes(Object::new(start, stop, mutable, notes))
    }
}

/// The shortest way to tell a resource, given the one at hand.
pub fn edit(slot: Slot, at_hand: Option<&Resource>, wanted: Resource) -> Edit {
    match (at_hand, &wanted) {
        (Some(Resource::Bytes(old)), Resource::Bytes(new))
            if (&old.start, &old.stop, old.mutable) == (&new.start, &new.stop, new.mutable) =>
        {
            let (mut dropped, mut is_matched) = (Vec::new(), vec![false; new.notes.len()]);
            let mut search = Search::default();
            for (index, note) in old.notes.iter().enumerate() {
                match search.find(&new.notes, |at, other| !is_matched[at] && other == note) {
                    Some(position) => is_matched[position] = true,
                    None => dropped.push(index),
                }
            }
            let added = new.notes.iter().zip(is_matched).filter(|it| !it.1);
            let added = Vec::from_iter(added.map(|(note, _)| note.clone()));
            match added.is_empty() && dropped.is_empty() {
                true => Edit::Keep(slot),
                false => Edit::Edit(slot, dropped, added),
            }
        }
        (Some(old), _) if *old == wanted => Edit::Keep(slot),
        _ => Edit::Put(slot, wanted),
    }
}
