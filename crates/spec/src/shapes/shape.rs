//! A *shape* describes all blocks of one kind, and is a predicate of a pointer and a *measure*.

use std::collections::BTreeMap;
use std::ops::Range;

use crashproof_binary::{HIGHEST_ADDRESS, LOWEST_ADDRESS};
use crashproof_logic::{
    Fact, Int, Note, Object, Resource, Saying, Term, Var, between, le, value_note,
};

use super::role::{Role, ShapeId};
use crate::predicate::{Case, Definition};
use crate::source::Origin;

/// What the second argument says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Nothing. It is zero.
    None,
    /// Where the addressable part ends, so that an owner can relate that to its own fields.
    Size,
    /// More than that of each child of the same shape. It bounds a recursion.
    Depth,
    /// The pointer in the field at this offset, which leads back to the owner.
    Back(u32),
}

/// Where in an owner the pointer back from its child points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Up {
    Unknown,
    At(Int),
    Elsewhere,
}

/// A field that owns what it points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub shape: ShapeId,
    pub is_nullable: bool,
    pub up: Up,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holding {
    Number { signed: bool },
    Link(Link),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub size: u8,
    pub holds: Holding,
}

/// A number that each block has. Offsets count from the start of the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    /// Of the addressable part.
    End,
    /// Of the whole block, if that is more.
    Size,
    Terminator,
    Field(u32),
    /// That of the child in a field.
    Measure(u32),
}

pub type Sum = Vec<(Quantity, i128)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    pub most: Int,
    pub growths: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The bytes before the pointer, which are not addressable.
    pub lead: u32,
    /// Where the addressable part of the first block ended, if that was fixed. It tells nodes apart.
    pub first_end: Option<Int>,
    /// Whether the addressable part ends with the block.
    pub is_whole: bool,
    /// Whether its pointer may be null.
    pub is_nullable: bool,
    pub is_terminated: bool,
    pub measure: Measure,
    pub fields: BTreeMap<u32, Field>,
    pub zeros: Vec<Range<u32>>,
    /// Upper bounds that every block so far has kept. There are none before the first.
    pub bounds: BTreeMap<Sum, Bound>,
}

pub(super) fn case(locals: u32, facts: Vec<Fact>, resources: Vec<Resource>) -> Case {
    let origin = Origin::default();
    Case {
        locals,
        facts: facts.into_iter().map(|it| (it, origin)).collect(),
        resources: resources.into_iter().map(|it| (it, origin)).collect(),
    }
}

/// The predicate's parameters.
const POINTER: Var = Var(1);
const MEASURE: Var = Var(2);

impl Shape {
    pub fn links(&self) -> impl Iterator<Item = (u32, &Link)> {
        self.fields.iter().filter_map(|(at, it)| match &it.holds {
            Holding::Link(link) => Some((*at, link)),
            Holding::Number { .. } => None,
        })
    }

    fn most(&self, quantity: Quantity, sign: i128) -> Option<&Int> {
        Some(&self.bounds.get(&vec![(quantity, sign)])?.most)
    }

    /// The value of a quantity that has had only one.
    pub fn constant(&self, quantity: Quantity) -> Option<&Int> {
        let (high, low) = (self.most(quantity, 1)?, self.most(quantity, -1)?);
        (high + low).is_zero().then_some(high)
    }

    /// The bound on a sum that follows from those on its parts.
    pub fn implied(&self, sum: &[(Quantity, i128)]) -> Option<Int> {
        let part = |(it, factor): &(_, i128)| Some(self.most(*it, factor.signum())? * factor.abs());
        sum.iter().map(part).sum()
    }

    /// Each quantity, with its term unless it needs a variable. `all` are the shapes of the table.
    fn quantities(&self, all: &[Shape]) -> Vec<(Quantity, Option<Term>)> {
        let own = |quantity| (quantity, self.constant(quantity).map(Term::constant));
        let given = |quantity| (quantity, Some(MEASURE.into()));
        let mut found = vec![match self.measure {
            Measure::Size => given(Quantity::End),
            _ => own(Quantity::End),
        }];
        found.extend((!self.is_whole).then(|| own(Quantity::Size)));
        found.extend(self.is_terminated.then(|| own(Quantity::Terminator)));
        for (&offset, field) in &self.fields {
            let (value, measure) = (Quantity::Field(offset), Quantity::Measure(offset));
            let Holding::Link(link) = &field.holds else {
                let is_back = self.measure == Measure::Back(offset);
                found.push(if is_back { given(value) } else { own(value) });
                continue;
            };
            found.push((value, None));
            found.push(match (all[link.shape.0 as usize].measure, &link.up) {
                (Measure::None, _) => (measure, Some(Term::ZERO)),
                (Measure::Back(_), Up::Unknown) => (measure, Some(POINTER.into())),
                (Measure::Back(_), Up::At(shift)) => (measure, Some(Term::var(POINTER) + shift)),
                _ => own(measure),
            });
        }
        found
    }

    /// The quantities that are the predicate's own variables, each with the factor of its variable.
    pub fn locals(&self, all: &[Shape]) -> Vec<(Quantity, i128)> {
        let open = self.quantities(all).into_iter().filter(|it| it.1.is_none());
        let is_link = |quantity| self.links().any(|it| Quantity::Field(it.0) == quantity);
        Vec::from_iter(open.map(|(it, _)| (it, if is_link(it) { 16 } else { 1 })))
    }

    pub(super) fn definition(&self, own: ShapeId, all: &[Shape]) -> Definition {
        let known = self.quantities(all).into_iter();
        let mut terms = BTreeMap::from_iter(known.filter_map(|(it, term)| Some((it, term?))));
        let locals = self.locals(all);
        for ((quantity, factor), number) in locals.iter().zip(3..) {
            terms.insert(*quantity, Term::var(Var(number)) * *factor);
        }
        let (pointer, measure) = (Term::var(POINTER), Term::var(MEASURE));
        let start = &pointer - i128::from(self.lead);
        let size = terms.get(&Quantity::Size).unwrap_or(&terms[&Quantity::End]);
        let mut facts = between(LOWEST_ADDRESS, &start, HIGHEST_ADDRESS - 1);
        facts.extend(self.stated_bounds(&terms));
        let object = Object::new(&start, &(&start + size), true, self.notes(&start, &terms));
        let mut resources = vec![
            Resource::Bytes(object),
            Resource::Block(start, size.clone()),
        ];
        for (offset, link) in self.links() {
            let [child, its] = [Quantity::Field, Quantity::Measure].map(|it| &terms[&it(offset)]);
            let highest =
                Int::from(HIGHEST_ADDRESS - 1) + Int::from(all[link.shape.0 as usize].lead);
            facts.extend(between(!link.is_nullable, child, highest));
            if self.measure == Measure::Depth && link.shape == own {
                facts.extend([Fact::Ge(its.clone()), le(&(its + 1), &measure)]);
            }
            let arguments = vec![child.clone(), its.clone()];
            resources.push(Resource::Predicate(
                Role::Shape(link.shape).row(),
                arguments,
            ));
        }
        facts.retain(|fact| !fact.evident());
        let of_null = match self.is_nullable {
            true => (self.measure == Measure::Size).then_some(Fact::Eq(measure)),
            false => Some(Fact::Ge(Term::constant(-1))),
        };
        Definition {
            name: None,
            parameters: 2,
            guard: Fact::Eq(pointer),
            if_so: case(0, Vec::from_iter(of_null), Vec::new()),
            if_not: case(locals.len() as u32, facts, resources),
        }
    }

    fn stated_bounds(&self, terms: &BTreeMap<Quantity, Term>) -> Vec<Fact> {
        let stated = self.bounds.iter().filter(|(sum, bound)| {
            sum.len() == 1 || self.implied(sum).is_none_or(|most| most > bound.most)
        });
        let fact = |(sum, bound): (&Sum, &Bound)| {
            let parts = sum
                .iter()
                .map(|(it, factor)| Some(terms.get(it)? * *factor));
            Some(le(
                &parts.sum::<Option<Term>>()?,
                &bound.most.clone().into(),
            ))
        };
        stated.filter_map(fact).collect()
    }

    fn notes(&self, start: &Term, terms: &BTreeMap<Quantity, Term>) -> Vec<Note> {
        let at = |offset: u32| start + i128::from(offset);
        let end = start + &terms[&Quantity::End];
        let fields = self.fields.iter().map(|(offset, field)| {
            value_note(&at(*offset), field.size, &terms[&Quantity::Field(*offset)])
        });
        let zeros = (self.zeros.iter())
            .map(|range| Note::new(&at(range.start), &at(range.end), Saying::Filled(Term::ZERO)));
        let terminator = (terms.get(&Quantity::Terminator))
            .map(|offset| value_note(&(start + offset), 1, &Term::ZERO));
        let addressable = Note::new(&at(self.lead), &end, Saying::Addressable);
        Vec::from_iter(fields.chain(zeros).chain(terminator).chain([addressable]))
    }
}
