//! What an expression reads from memory: a field of a region that its assertion owns, or else
//! something that is observed.

use crashproof_binary::{Type, View};
use crashproof_logic::{Int, Term};

use super::variable::{sequence, typed};
use super::{Compiled, Compiler, Operand, Scene};
use crate::formula::{Symbol, Value};
use crate::{ITEM, Observation, Problem, Span};

/// An lvalue of C.
#[derive(Clone, Debug)]
pub(super) struct Place {
    base: Value,
    /// Each index, with the size of what it counts.
    steps: Vec<(Value, u64)>,
    offset: u64,
    pub kind: Type,
}

/// A range of memory that an assertion owns.
#[derive(Clone, Debug)]
pub(super) struct Region {
    pub start: Value,
    pub size: Value,
    pub is_block: bool,
    /// Whether its last byte is zero.
    pub is_string: bool,
    pub fields: Vec<(Int, View, Value)>,
    pub contents: Option<Value>,
    /// The symbols of its fields and contents, unless they are found at a function's entry.
    pub locals: Vec<Symbol>,
    pub body: usize,
    pub is_kept: bool,
}

impl Place {
    pub fn new(base: Value, kind: &Type) -> Self {
        Self {
            base,
            steps: Vec::new(),
            offset: 0,
            kind: kind.clone(),
        }
    }

    pub fn member(self, offset: u64, kind: Type) -> Self {
        let offset = self.offset + offset;
        Self {
            offset,
            kind,
            ..self
        }
    }

    pub fn element(mut self, index: Value, size: u64, kind: Type) -> Self {
        self.steps.push((index, size));
        Self { kind, ..self }
    }

    pub fn address(&self) -> Value {
        let first = self.base.clone().plus(Value::number(self.offset));
        let add = |sum: Value, (index, size): &(Value, u64)| sum.plus(index.clone().times(*size));
        self.steps.iter().fold(first, add)
    }
}

impl Scene<'_> {
    pub(super) fn keeps_unknowns(&self) -> bool {
        self.kept_body == Some(self.body)
    }
}

impl Compiler<'_> {
    /// The region in which an address lies by its spelling, and its offset.
    fn region_of(&self, address: &Value) -> Option<(usize, Term)> {
        let address = address.sum()?;
        self.scene.regions.iter().rev().find_map(|index| {
            let region = &self.regions[*index];
            let (start, size) = (region.start.sum()?, region.size.sum());
            let offset = &address - &start;
            let is_inside = match (
                offset.as_constant(),
                size.as_ref().and_then(Term::as_constant),
            ) {
                (Some(offset), Some(size)) => !offset.is_negative() && offset < size,
                _ => {
                    start.as_constant().is_none()
                        && start.vars().all(|var| offset.coefficient(var).is_zero())
                }
            };
            is_inside.then_some((*index, offset))
        })
    }

    fn unknown_in(&mut self, region: usize, span: Span) -> Value {
        if self.regions[region].is_kept {
            return self.observe(Observation::Found, span);
        }
        let symbol = self.symbol();
        self.regions[region].locals.push(symbol);
        Value::Symbol(symbol)
    }

    /// The region of the current body and the offset, for a field that nothing has read yet.
    pub(super) fn unread_field(&self, place: &Place) -> Option<(usize, Int)> {
        let (index, offset) = self.region_of(&place.address())?;
        let (region, offset) = (&self.regions[index], offset.as_constant()?);
        let is_unread = region.fields.iter().all(|field| field.0 != *offset);
        (is_unread && region.body == self.scene.body && place.steps.is_empty())
            .then(|| (index, offset.clone()))
    }

    /// As a term over symbols that are known before the assertion is proved.
    pub(super) fn observable(&mut self, value: &Value, span: Span) -> Compiled<Term> {
        let term = value.term(&mut |value, operands| match value {
            Value::Call(id, _) => self.observe(Observation::Call(*id, operands), span).sum(),
            Value::Symbol(symbol) => {
                let observed = self.observed(*symbol)?;
                let is_later = observed.observation == Observation::Found;
                (!is_later || observed.scene != self.scene.number).then(|| Term::var(*symbol))
            }
            _ => None,
        });
        term.ok_or_else(|| {
            let message = "this depends on a bound variable, or on a choice, where it may not";
            Problem::new(span, message).help("write an element as `p[k]`, with no choice in `p`")
        })
    }

    pub(super) fn unowned(&mut self, address: &Value, span: Span) -> Compiled<Term> {
        let is_contract = !matches!(self.scene.site, super::Site::At(..));
        let is_closed = self.scene.routine().is_none() || self.activation.is_modular && is_contract;
        let is_unknown =
            self.observable(address, span).is_err() && address.first_choice().is_none();
        if is_closed || is_unknown && self.scene.bindings.is_empty() {
            let help = "say first that it is owned, as in `\\block(p) && p->next == NULL`";
            return Err(Problem::new(span, "this reads memory that is not owned here").help(help));
        }
        self.observable(address, span)
    }

    pub(super) fn load(&mut self, address: &Value, view: View, span: Span) -> Compiled<Value> {
        let found = self.region_of(address);
        let Some((index, offset)) = found.and_then(|(i, o)| Some((i, o.as_constant()?.clone())))
        else {
            let address = self.unowned(address, span)?;
            return Ok(self.observe(Observation::Load(address, view), span));
        };
        let mut fields = self.regions[index].fields.iter();
        if let Some((.., value)) = fields.find(|field| (&field.0, field.1) == (&offset, view)) {
            return Ok(value.clone());
        }
        let value = self.unknown_in(index, span);
        (self.regions[index].fields).push((offset, view, value.clone()));
        Ok(value)
    }

    /// The elements from a pointer on.
    pub(super) fn elements(
        &mut self,
        pointer: &Value,
        view: View,
        span: Span,
    ) -> Compiled<Operand> {
        let Some((index, offset)) = self.region_of(pointer) else {
            let address = self.unowned(pointer, span)?;
            let contents = self.observe(Observation::Contents(address.clone(), view), span);
            let first = self.observe(Observation::Position(address, view), span);
            return Ok(sequence(contents, view, first));
        };
        let size = Int::from(view.bits / 8);
        let first = offset.divide(&size).filter(|_| offset.divisible(&size));
        let first = first.ok_or(Problem::new(span, "these elements are not aligned"))?;
        let known = self.regions[index].contents.clone();
        let contents = known.unwrap_or_else(|| self.unknown_in(index, span));
        self.regions[index].contents = Some(contents.clone());
        Ok(sequence(contents, view, Value::of_sum(&first)))
    }

    /// An array decays to a pointer, and a `struct` stays where it is.
    pub(super) fn read(&mut self, place: Place, span: Span) -> Compiled<Operand> {
        let view = match (&place.kind, place.kind.view()) {
            (_, Some(view)) => view,
            (Type::Array(element, _), _) => {
                return Ok(Operand::Pointer(place.address(), *element.clone()));
            }
            _ => return Ok(Operand::Place(place)),
        };
        if place.steps.is_empty() {
            return Ok(typed(self.load(&place.address(), view, span)?, &place.kind));
        }
        let size = u64::from(view.bits / 8);
        let base = place.base.plus(Value::number(place.offset));
        let Operand::Sequence(array, mut index) = self.elements(&base, view, span)? else {
            unreachable!("elements are a sequence");
        };
        for (step, stride) in place.steps {
            if stride % size != 0 {
                return Err(Problem::new(span, "these elements are not aligned"));
            }
            index = index.plus(step.times(stride / size));
        }
        Ok(typed(Value::Call(ITEM, vec![array, index]), &place.kind))
    }
}
