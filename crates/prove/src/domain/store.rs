//! The abstract store: a path's state as a table of locations, so that paths can be compared.
//!
//! A pointer into the stack or the heap is an object and an offset. Only offsets are joined, so
//! addresses never enter a bound, and cursors in different objects can be related.

use std::collections::BTreeMap;
use std::sync::Arc;

use crashproof_binary::{RegisterSet, View};
use crashproof_logic::{
    DefinitionId, Int, Note, Object, Resource, Saying, Slot, Slots, Term, noted_value,
    wrap_constant,
};
use crashproof_symex::memory::{as_array, is_heap_block};
use crashproof_symex::state::{Aspect, Cell, Heuristic, Location, Path, STACK, anchor};
use crashproof_symex::theories::shapes;

use super::distinctions::Distinctions;
use super::strings::{implied, places};
use super::{fields, runs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bytes { mutable: bool },
    Block,
    Predicate(DefinitionId, usize),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub term: Term,
    /// The object that it points into.
    pub anchor: Option<Slot>,
    /// The term itself, if it is no pointer.
    pub offset: Term,
}

impl Value {
    pub fn number(term: Term) -> Self {
        Self {
            offset: term.clone(),
            anchor: None,
            term,
        }
    }
}

/// How the value of a cell is found.
pub struct Noted {
    pub index: usize,
    /// Whether the note is of exactly this cell.
    pub exact: bool,
    pub number: Term,
}

/// Constants of any spelling as one that fits the cell, so that equal bytes are equal terms.
pub fn spelled_for_cell(number: &Term, size: u8) -> Term {
    let view = View::signed(8 * u32::from(size));
    let limit = if size == 8 {
        view.span() / 2
    } else {
        view.span()
    };
    match number.as_constant() {
        Some(value) if *value < view.lowest() || *value >= limit => {
            wrap_constant(view, value).into()
        }
        _ => number.clone(),
    }
}

/// The size of a note that holds a value as small as a register.
pub fn cell_size(note: &Note) -> Option<u8> {
    let Saying::Contents(..) = note.says else {
        return None;
    };
    let size = note.from.gap(&note.until)?.to_u32()?;
    u8::try_from(size)
        .ok()
        .filter(|size| (1..=8).contains(size))
}

/// The offsets of an array as its location has them, and its contents.
pub fn array_in<'n>(object: &Object, note: &'n Note) -> Option<(Int, Option<Int>, &'n Term)> {
    let (contents, _) = as_array(note).filter(|(_, origin)| **origin == note.from)?;
    let until = match note.until == object.stop {
        true => None,
        false => Some(object.start.gap(&note.until)?),
    };
    Some((object.start.gap(&note.from)?, until, contents))
}

pub fn find_cell(path: &Path, cell: &Cell) -> Option<Noted> {
    let object = path.state.object(cell.slot)?;
    let first = &object.start + &cell.offset;
    let last = &first + i128::from(cell.size);
    let notes = object.notes.iter().enumerate();
    let covering = notes.filter(|(_, n)| n.from.at_most(&first) && last.at_most(&n.until));
    let candidates = covering.filter_map(|(index, note)| {
        let number = noted_value(path.context.program, &note.says, &first, cell.size)?;
        let own_origin = matches!(&note.says, Saying::Contents(_, origin) if *origin == first);
        let exact = own_origin && note.from == first && note.until == last;
        Some(Noted {
            index,
            exact,
            number,
        })
    });
    candidates.min_by_key(|noted| !noted.exact)
}

/// The offset and the end of what is addressable in an object, if that is one range.
fn marked_part(object: &Object) -> Option<(Int, &Term)> {
    let mut marks = object.notes.iter().filter(|note| note.is_addressable());
    let only = marks.next().filter(|_| marks.next().is_none())?;
    Some((object.start.gap(&only.from)?, &only.until))
}

/// The slots of the objects that no path has changed since it was one with `earlier`.
pub fn untouched(earlier: &Path, paths: &[&Path]) -> Vec<Slot> {
    let is_same = |(slot, old): &(Slot, &Object)| {
        let is_kept = |new: &Object| {
            Arc::ptr_eq(&old.notes, &new.notes)
                && (&old.start, &old.stop) == (&new.start, &new.stop)
        };
        paths
            .iter()
            .all(|it| it.state.object(*slot).is_some_and(is_kept))
    };
    earlier.objects().filter(is_same).map(|it| it.0).collect()
}

pub struct Store<'p, 'a> {
    pub path: &'p Path<'a>,
    /// The resources that some value still points to, and those that are never freed.
    pub layout: BTreeMap<Slot, Kind>,
    pub values: BTreeMap<Location, Value>,
    pub distinctions: Distinctions,
}

fn value(memory: &Slots, term: Term) -> Value {
    let (anchor, offset) = match anchor(memory, &term) {
        Some((slot, offset)) => (Some(slot), offset),
        None => (None, term.clone()),
    };
    Value {
        term,
        anchor,
        offset,
    }
}

fn pointer(slot: Slot, object: &Object, term: Term) -> Value {
    Value {
        offset: &term - &object.start,
        anchor: Some(slot),
        term,
    }
}

/// The values of a path, in the order of its notes. The first for a location counts.
struct Found<'p, 'a> {
    path: &'p Path<'a>,
    values: Vec<(Location, Value)>,
}

impl Found<'_, '_> {
    fn add(&mut self, location: Location, term: Term) {
        let value = value(&self.path.state.memory, term);
        self.values.push((location, value));
    }

    fn add_resource(&mut self, slot: Slot, resource: &Resource, with_constants: bool) -> Kind {
        let (kind, arguments) = match resource {
            Resource::Bytes(object) => return self.add_object(slot, object, with_constants),
            Resource::Block(first, size) => (Kind::Block, vec![first.clone(), size.clone()]),
            Resource::Predicate(id, args) => (Kind::Predicate(*id, args.len()), args.clone()),
        };
        for (index, term) in arguments.into_iter().enumerate() {
            self.add(Location::Argument(slot, index), term);
        }
        kind
    }

    fn add_object(&mut self, slot: Slot, object: &Object, with_constants: bool) -> Kind {
        let start = Value::number(object.start.clone());
        let stop = pointer(slot, object, object.stop.clone());
        self.values.push((Location::Start(slot), start));
        self.values.push((Location::Stop(slot), stop));
        if let Some((from, until)) = marked_part(object)
            && *until != object.stop
            && is_heap_block(self.path, slot)
        {
            let until = pointer(slot, object, until.clone());
            self.values.push((Location::Marked(slot, from), until));
        }
        let is_wanted = |note: &&Note| match &note.says {
            Saying::Contents(number, _) => {
                with_constants || number.as_constant().is_none() || cell_size(note).is_none()
            }
            _ => false,
        };
        for note in object.notes.iter().filter(is_wanted) {
            // An array of one or two pointers has the size of a value.
            if let Saying::Contents(contents, _) = &note.says
                && (&note.from, &note.until) == (&object.start, &object.stop)
                && shapes::holds_owners(self.path, note)
            {
                let whole = Location::Array(slot, Int::ZERO, None);
                self.values.retain(|it| it.0 != whole);
                self.values.push((whole, Value::number(contents.clone())));
                continue;
            }
            if let Some((from, until, contents)) = array_in(object, note) {
                let value = Value::number(contents.clone());
                self.values
                    .push((Location::Array(slot, from, until), value));
            }
            let Some(size) = cell_size(note) else {
                continue;
            };
            let program = self.path.context.program;
            if let Some(number) = noted_value(program, &note.says, &note.from, size) {
                let offset = &note.from - &object.start;
                let cell = Cell { slot, offset, size };
                match fields::locations(self.path, &cell, &number) {
                    Some(fields) => fields.into_iter().for_each(|(at, it)| self.add(at, it)),
                    None => self.add(Location::Cell(cell), spelled_for_cell(&number, size)),
                }
            }
        }
        Kind::Bytes {
            mutable: object.mutable,
        }
    }

    /// A map is built far faster from all its entries than one by one, and the last of like ones stays.
    fn into_map(self) -> BTreeMap<Location, Value> {
        self.values.into_iter().rev().collect()
    }
}

impl<'p, 'a> Store<'p, 'a> {
    pub fn of(path: &'p Path<'a>, relevant: RegisterSet) -> Self {
        Self::sparse(path, relevant, &[])
    }

    /// For paths that are only compared with each other.
    pub fn of_each(paths: &[&'p Path<'a>], relevant: RegisterSet) -> Vec<Self> {
        let same = paths.first().map(|first| untouched(first, paths));
        let same = same.unwrap_or_default();
        paths
            .iter()
            .map(|it| Self::sparse(it, relevant, &same))
            .collect()
    }

    /// Without the constants in any object, which [`Self::get`] still finds.
    pub fn of_variables(path: &'p Path<'a>, relevant: RegisterSet) -> Self {
        Self::sparse(
            path,
            relevant,
            &Vec::from_iter(path.objects().map(|it| it.0)),
        )
    }

    /// Leaves out the constants in the objects of these slots.
    pub fn sparse(path: &'p Path<'a>, relevant: RegisterSet, without: &[Slot]) -> Self {
        let mut found = Found {
            path,
            values: Vec::new(),
        };
        for (register, term) in path.state.regs.iter() {
            if relevant.contains(register) {
                found.add(Location::Register(register), term.clone());
            }
        }
        let mut layout = BTreeMap::new();
        for (slot, resource) in &path.state.memory {
            let kind = found.add_resource(*slot, resource, !without.contains(slot));
            layout.insert(*slot, kind);
        }
        for (slot, object) in path
            .objects()
            .filter(|_| path.context.precision.follows_sources())
        {
            for (place, address) in places(path, object, relevant) {
                let value = pointer(slot, object, address);
                found.values.push((Location::String(place, slot), value));
            }
        }
        let mut store = Self {
            path,
            layout,
            values: found.into_map(),
            distinctions: Distinctions::of(path, relevant),
        };
        for location in shapes::ends_of_queues(path) {
            if let Some(value) = store.values.get_mut(&location) {
                *value = Value::number(value.term.clone());
            }
        }
        if path.uses(Heuristic::Leaks) {
            store.forget_leaks();
        }
        store
    }

    /// A heap block that nothing points to would give a loop a new shape in every round.
    fn forget_leaks(&mut self) {
        let blocks = self.layout.iter().filter(|(_, kind)| **kind == Kind::Block);
        let pairs: Vec<(Slot, Slot)> = blocks
            .filter_map(|(&block, _)| {
                Some((block, self.values[&Location::Argument(block, 0)].anchor?))
            })
            .filter(|(_, object)| *object != STACK && !self.path.borrowed.contains(object))
            .collect();
        for (block, object) in pairs {
            let is_own =
                |location: &Location| [Some(block), Some(object)].contains(&location.slot());
            let start = &self.path.object(object).start;
            let mentions = |term: &Term| start.vars().any(|var| !term.coefficient(var).is_zero());
            if !(self.values.iter()).any(|(at, value)| mentions(&value.term) && !is_own(at)) {
                self.values.retain(|location, _| !is_own(location));
                self.layout
                    .retain(|slot, _| ![block, object].contains(slot));
            }
        }
    }

    /// Also finds a cell that only a wider note, such as the program's image, describes.
    pub fn get(&self, location: &Location) -> Option<Value> {
        match (self.values.get(location), location) {
            (Some(value), _) => Some(value.clone()),
            (None, Location::Cell(cell)) => {
                let number = spelled_for_cell(&find_cell(self.path, cell)?.number, cell.size);
                Some(value(&self.path.state.memory, number))
            }
            (None, Location::Field(cell, from, until)) => {
                let word = find_cell(self.path, cell)?.number;
                let field = fields::value(self.path, cell, &word, *from..*until);
                Some(Value::number(field))
            }
            (None, Location::String(place, slot)) => {
                let object = self.path.state.object(*slot)?;
                Some(pointer(*slot, object, implied(place, self.path, object)?))
            }
            (None, Location::Marked(slot, from)) => {
                let object = self.path.state.object(*slot)?;
                let until = match marked_part(object) {
                    Some((own, until)) => (own == *from).then(|| until.clone())?,
                    None => &object.start + from,
                };
                Some(pointer(*slot, object, until))
            }
            (None, Location::Elements(run, aspect)) => {
                let term = runs::value(self.path, run, *aspect)?;
                Some(match aspect {
                    Aspect::End => pointer(run.slot, self.path.object(run.slot), term),
                    Aspect::Contents => Value::number(term),
                })
            }
            (None, _) => None,
        }
    }
}
