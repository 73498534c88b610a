//! Assertions that own memory. Between two such parts, `&&` also says that they share none.

use std::collections::BTreeSet;

use crashproof_logic::DefinitionId;

use super::memory::Region;
use super::operand::premise;
use super::{Compiled, Compiler, Operand};
use crate::formula::{Comparison, Formula, Order, Symbol, Value};
use crate::syntax::tree::{Expr, ExprKind, ItemKind, Name};
use crate::{Observation, Origin, Problem, Span};

const REGIONS: [&str; 3] = ["\\block", "\\valid", "\\string"];

pub(super) type Instance = (DefinitionId, Vec<Value>);

#[derive(Clone, Debug)]
pub(super) enum Part {
    Pure(Formula),
    Owns(usize),
    Instance(Instance),
    /// The whole, and the part that it lacks.
    Without(Instance, Instance),
    Choice(Comparison, Body, Body),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub locals: Vec<Symbol>,
    pub parts: Vec<(Part, Origin)>,
}

impl<'f> Compiler<'f> {
    /// Whether an expression owns memory, or binds an unknown.
    pub(super) fn owns(&self, expr: &Expr) -> bool {
        self.owns_through(expr, &mut BTreeSet::new())
    }

    fn owns_through(&self, expr: &Expr, seen: &mut BTreeSet<&'f str>) -> bool {
        let itself = match &expr.kind {
            ExprKind::Exists(..) | ExprKind::Binary("without", ..) => true,
            ExprKind::Call(name, _) => match self.declared.get(name.text.as_str()).map(|i| &i.kind)
            {
                Some(ItemKind::Predicate(signature, body)) => {
                    body.calls(&name.text)
                        || seen.insert(&signature.name.text) && self.owns_through(body, seen)
                }
                _ => REGIONS.contains(&name.text.as_str()),
            },
            _ => false,
        };
        itself
            || expr
                .children()
                .iter()
                .any(|child| self.owns_through(child, seen))
    }

    pub(super) fn origin(&self, part: Span) -> Origin {
        let is_inside = !self.scene.expanding.is_empty();
        let clause = if is_inside { self.scene.clause } else { part };
        Origin { part, clause }
    }

    pub(super) fn unknown(&mut self, body: &mut Body, span: Span) -> Value {
        if self.scene.keeps_unknowns() {
            return self.observe(Observation::Found, span);
        }
        body.locals.push(self.symbol());
        Value::Symbol(body.locals[body.locals.len() - 1])
    }

    /// Adds one clause of a hint to a body, or nothing if it is faulty.
    pub(super) fn clause(&mut self, expr: &Expr, body: &mut Body) {
        let (scene, mut longer) = (self.scene.clone(), body.clone());
        let added = self.assertion(expr, &mut longer);
        match self.or_report(added) {
            Some(()) => *body = longer,
            None => self.scene = scene,
        }
    }

    pub(super) fn assertion(&mut self, expr: &Expr, body: &mut Body) -> Compiled<()> {
        self.limit_work(expr.span)?;
        let origin = self.origin(expr.span);
        let part = match &expr.kind {
            ExprKind::Binary("&&", a, b) => {
                self.assertion(a, body)?;
                return self.assertion(b, body);
            }
            ExprKind::Binary("==", a, b) if self.settles_field(a, b)? => return Ok(()),
            ExprKind::Call(name, arguments) if self.is_predicate(&name.text) => {
                if !self.is_recursive(&name.text) {
                    return self.expand(name, arguments, expr.span, |c, e| c.assertion(e, body));
                }
                Part::Instance(self.instance(expr)?)
            }
            _ if !self.owns(expr) => Part::Pure(self.formula(expr)?),
            ExprKind::Exists(binders, inner) => {
                let depth = self.scene.bindings.len();
                for binder in binders {
                    self.bind(binder, |compiler| compiler.unknown(body, binder.name.span))?;
                }
                self.assertion(inner, body)?;
                self.scene.bindings.truncate(depth);
                return Ok(());
            }
            ExprKind::Binary("==>", test, yes) => {
                return self.choose(test, [Some(yes), None], body);
            }
            ExprKind::Binary("||", test, no) => return self.choose(test, [None, Some(no)], body),
            ExprKind::Choice(test, yes, no) => {
                return self.choose(test, [Some(yes), Some(no)], body);
            }
            ExprKind::Binary("without", whole, part) => {
                let (whole, part) = (self.instance(whole)?, self.instance(part)?);
                if whole.0 != part.0 || self.theory.predicate(whole.0).is_none() {
                    let message =
                        "`without` needs one predicate on both sides, outside its definition";
                    return Err(Problem::new(expr.span, message));
                }
                self.theory.add_holes(whole.0);
                Part::Without(whole, part)
            }
            ExprKind::Call(name, arguments) if REGIONS.contains(&name.text.as_str()) => {
                Part::Owns(self.region(name, arguments, expr.span)?)
            }
            _ => Part::Pure(self.formula(expr)?),
        };
        body.parts.push((part, origin));
        Ok(())
    }

    /// Makes `b` the very value of the field `a`, so that a pointer there is known by its spelling.
    fn settles_field(&mut self, a: &Expr, b: &Expr) -> Compiled<bool> {
        if self.scene.regions.is_empty() {
            return Ok(false);
        }
        let Operand::Place(place) = self.operand(a)? else {
            return Ok(false);
        };
        let value = self.value(b)?;
        let (Some(view), Some((region, offset)), Some(_)) =
            (place.kind.view(), self.unread_field(&place), value.sum())
        else {
            return Ok(false);
        };
        self.regions[region].fields.push((offset, view, value));
        Ok(true)
    }

    fn region(&mut self, name: &Name, arguments: &[Expr], span: Span) -> Compiled<usize> {
        let is_string = name.text == "\\string";
        let (pointer, count) = match arguments {
            [pointer] if !is_string => (pointer, Value::number(1)),
            [pointer, count] => (pointer, self.value(count)?),
            _ => {
                let message = format!("`{}` takes a pointer and a count of elements", name.text);
                return Err(Problem::new(span, message));
            }
        };
        let (start, target) = self.pointer(pointer)?;
        let size = self.declarations().size_of(&target);
        let size = size.ok_or(Problem::new(
            pointer.span,
            "the size of its target is not known",
        ))?;
        self.scene.regions.push(self.regions.len());
        self.regions.push(Region {
            start,
            size: count.times(size).plus(Value::number(u8::from(is_string))),
            is_block: name.text == "\\block",
            is_string,
            fields: Vec::new(),
            contents: None,
            locals: Vec::new(),
            body: self.scene.body,
            is_kept: self.scene.keeps_unknowns(),
        });
        Ok(self.regions.len() - 1)
    }

    fn choose(&mut self, test: &Expr, sides: [Option<&Expr>; 2], body: &mut Body) -> Compiled<()> {
        let condition = self.formula(test)?;
        premise(&condition, test.span)?;
        let mut bodies = [Body::default(), Body::default()];
        for (side, inner) in sides.into_iter().zip(&mut bodies) {
            let (outer, regions) = (self.scene.body, self.scene.regions.len());
            self.scene.body = self.count();
            side.map_or(Ok(()), |side| self.assertion(side, inner))?;
            self.scene.body = outer;
            self.scene.regions.truncate(regions);
        }
        let [yes, no] = bodies;
        let chosen = self.branch(&condition, yes, no, self.origin(test.span))?;
        body.locals.extend(chosen.locals);
        body.parts.extend(chosen.parts);
        Ok(())
    }

    /// A guard is one comparison of sums, so any other test becomes several.
    fn branch(&mut self, test: &Formula, yes: Body, no: Body, origin: Origin) -> Compiled<Body> {
        self.limit_work(origin.part)?;
        match test {
            Formula::All(parts) => (parts.iter().rev())
                .try_fold(yes, |yes, part| self.branch(part, yes, no.clone(), origin)),
            Formula::Any(parts) => (parts.iter().rev())
                .try_fold(no, |no, part| self.branch(part, yes.clone(), no, origin)),
            Formula::Forall(..) => unreachable!("a test has an opposite"),
            Formula::Compare(comparison @ Comparison(order, a, b)) => {
                let (mut body, mut guard) = (Body::default(), comparison.clone());
                let difference = a.clone().minus(b.clone());
                if difference.sum().is_none() {
                    let named = self.symbol();
                    let definition = Value::Symbol(named).is(Order::Same, difference);
                    body.locals.push(named);
                    body.parts.push((Part::Pure(definition), origin));
                    guard = Comparison(*order, Value::Symbol(named), Value::number(0));
                }
                body.parts.push((Part::Choice(guard, yes, no), origin));
                Ok(body)
            }
        }
    }
}
