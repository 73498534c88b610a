//! What an expression reads from memory: a field of a region that its assertion owns, or else
//! something that is observed.

use crashproof_binary::{Type, View};
use crashproof_logic::{Int, Term};
use crashproof_spec::formula::Value;
use crashproof_spec::{ITEM, MEMBER, Observation, Problem, Span};

use super::scope::{Scope, Site};
use super::values::{Compiled, Operand, Place, sequence, typed};

/// The region in which an address lies by its spelling, and its offset.
fn region_of(scope: &Scope, address: &Value) -> Option<(usize, Term)> {
    let address = address.sum()?;
    scope.moment.regions.iter().rev().find_map(|index| {
        let region = &scope.regions[*index];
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

fn unknown_in(scope: &mut Scope, region: usize, span: Span) -> Value {
    if scope.regions[region].is_kept {
        return scope.observe(Observation::Found, span);
    }
    let symbol = scope.symbol();
    scope.regions[region].locals.push(symbol);
    Value::Symbol(symbol)
}

/// The region of the current body and the offset, for a field that nothing has read yet.
pub fn unread_field(scope: &Scope, place: &Place) -> Option<(usize, Int)> {
    let (index, offset) = region_of(scope, &place.address())?;
    let (region, offset) = (&scope.regions[index], offset.as_constant()?);
    let is_unread = region.fields.iter().all(|field| field.0 != *offset);
    (is_unread && region.body == scope.moment.body && place.steps.is_empty())
        .then(|| (index, offset.clone()))
}

/// As a term over symbols that are known before the assertion is proved.
pub fn observable(scope: &mut Scope, value: &Value, span: Span) -> Compiled<Term> {
    let term = value.term(&mut |value, operands| match value {
        Value::Call(id, _) => scope.observe(Observation::Call(*id, operands), span).sum(),
        Value::Symbol(symbol) => {
            let observed = scope.observed(*symbol)?;
            let is_later = observed.observation == Observation::Found;
            (!is_later || observed.moment != scope.moment.number).then(|| Term::var(*symbol))
        }
        _ => None,
    });
    term.ok_or_else(|| {
        let message = "this depends on a bound variable, or on a choice, where it may not";
        Problem::new(span, message).help("write an element as `p[k]`, with no choice in `p`")
    })
}

pub fn unowned(scope: &mut Scope, address: &Value, span: Span) -> Compiled<Term> {
    let is_contract = !matches!(scope.moment.site, Site::At(..));
    let is_closed = scope.moment.routine().is_none() || scope.activation.is_modular && is_contract;
    let is_unknown = observable(scope, address, span).is_err() && address.first_choice().is_none();
    if is_closed || is_unknown && scope.moment.bindings.is_empty() {
        let help = "say first that it is owned, as in `\\block(p) && p->next == NULL`";
        return Err(Problem::new(span, "this reads memory that is not owned here").help(help));
    }
    observable(scope, address, span)
}

pub fn load(scope: &mut Scope, address: &Value, view: View, span: Span) -> Compiled<Value> {
    let found = region_of(scope, address);
    let Some((index, offset)) = found.and_then(|(i, o)| Some((i, o.as_constant()?.clone()))) else {
        let address = unowned(scope, address, span)?;
        return Ok(scope.observe(Observation::Load(address, view), span));
    };
    let mut fields = scope.regions[index].fields.iter();
    if let Some((.., value)) = fields.find(|field| (&field.0, field.1) == (&offset, view)) {
        return Ok(value.clone());
    }
    let value = unknown_in(scope, index, span);
    (scope.regions[index].fields).push((offset, view, value.clone()));
    Ok(value)
}

/// Makes a member that is an array one of its own, so that a write to another member leaves it alone.
pub fn set_apart(scope: &mut Scope, member: Place, span: Span) -> Place {
    let (address, size) = (member.address(), scope.declarations().size_of(&member.kind));
    if let (Type::Array(..), Some(size), []) = (&member.kind, size, &member.steps[..])
        && region_of(scope, &address).is_none()
        && let Ok(first) = unowned(scope, &address, span)
    {
        let range = Observation::Call(MEMBER, vec![first, Term::constant(size)]);
        return Place::new(scope.observe(range, span), &member.kind);
    }
    member
}

/// The elements from a pointer on.
pub fn elements(scope: &mut Scope, pointer: &Value, view: View, span: Span) -> Compiled<Operand> {
    let Some((index, offset)) = region_of(scope, pointer) else {
        let address = unowned(scope, pointer, span)?;
        let contents = scope.observe(Observation::Contents(address.clone(), view), span);
        let first = scope.observe(Observation::Position(address, view), span);
        return Ok(sequence(contents, view, first));
    };
    let size = Int::from(view.bits / 8);
    let first = offset.divide(&size).filter(|_| offset.divisible(&size));
    let first = first.ok_or(Problem::new(span, "these elements are not aligned"))?;
    let known = scope.regions[index].contents.clone();
    let contents = known.unwrap_or_else(|| unknown_in(scope, index, span));
    scope.regions[index].contents = Some(contents.clone());
    Ok(sequence(contents, view, Value::of_sum(&first)))
}

/// An array decays to a pointer, and a `struct` stays where it is.
pub fn read(scope: &mut Scope, place: Place, span: Span) -> Compiled<Operand> {
    let view = match (&place.kind, place.kind.view()) {
        (_, Some(view)) => view,
        (Type::Array(element, _), _) => {
            return Ok(Operand::Pointer(place.address(), *element.clone()));
        }
        _ => return Ok(Operand::Place(place)),
    };
    if place.steps.is_empty() {
        return Ok(typed(
            load(scope, &place.address(), view, span)?,
            &place.kind,
        ));
    }
    let size = u64::from(view.bits / 8);
    let base = place.base.plus(Value::number(place.offset));
    let Operand::Sequence(array, mut index) = elements(scope, &base, view, span)? else {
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
