//! Assertions that own memory. Between two such parts, `&&` also says that they share none.

use std::collections::BTreeSet;

use crashproof_spec::formula::{Comparison, Formula, Order, Value};
use crashproof_spec::{Origin, Problem, Span};

use super::declaration::Compiler;
use super::values::{Body, Compiled, Operand, Part, Region, premise};
use super::{memory, owners, variable};
use crate::syntax::tree::{Expr, ExprKind, ItemKind, Name};

const REGIONS: [&str; 3] = ["\\block", "\\valid", "\\string"];

impl<'f> Compiler<'f> {
    /// Whether an expression owns memory, or binds an unknown.
    pub fn owns(&self, expr: &Expr) -> bool {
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

    /// Adds one clause of a hint to a body, or nothing if it is faulty.
    pub fn clause(&mut self, expr: &Expr, body: &mut Body) {
        let (moment, mut longer) = (self.scope.moment.clone(), body.clone());
        let added = self.assertion(expr, &mut longer);
        match self.scope.or_report(added) {
            Some(()) => *body = longer,
            None => self.scope.moment = moment,
        }
    }

    pub fn assertion(&mut self, expr: &Expr, body: &mut Body) -> Compiled<()> {
        self.scope.limit_work(expr.span)?;
        let origin = self.scope.origin(expr.span);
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
            ExprKind::Forall(binders, inner) => {
                Part::Pure(owners::owners(self, binders, inner, expr.span)?)
            }
            ExprKind::Exists(binders, inner) => {
                let depth = self.scope.moment.bindings.len();
                for binder in binders {
                    variable::bind(&mut self.scope, binder, |scope| {
                        scope.unknown(body, binder.name.span)
                    })?;
                }
                self.assertion(inner, body)?;
                self.scope.moment.bindings.truncate(depth);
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
                if whole.0 != part.0 || self.scope.theory.predicate(whole.0).is_none() {
                    let message =
                        "`without` needs one predicate on both sides, outside its definition";
                    return Err(Problem::new(expr.span, message));
                }
                self.scope.theory.add_holes(whole.0);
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
        if self.scope.moment.regions.is_empty() {
            return Ok(false);
        }
        let Operand::Place(place) = self.operand(a)? else {
            return Ok(false);
        };
        let value = self.value(b)?;
        let (Some(view), Some((region, offset)), Some(_)) = (
            place.kind.view(),
            memory::unread_field(&self.scope, &place),
            value.sum(),
        ) else {
            return Ok(false);
        };
        self.scope.regions[region]
            .fields
            .push((offset, view, value));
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
        let size = self.scope.declarations().size_of(&target);
        let size = size.ok_or(Problem::new(
            pointer.span,
            "the size of its target is not known",
        ))?;
        self.scope.moment.regions.push(self.scope.regions.len());
        self.scope.regions.push(Region {
            start,
            size: count.times(size).plus(Value::number(u8::from(is_string))),
            is_block: name.text == "\\block",
            is_writable: !self.file.read_only.contains(&span),
            is_string,
            fields: Vec::new(),
            contents: None,
            locals: Vec::new(),
            body: self.scope.moment.body,
            is_kept: self.scope.moment.keeps_unknowns(),
        });
        Ok(self.scope.regions.len() - 1)
    }

    fn choose(&mut self, test: &Expr, sides: [Option<&Expr>; 2], body: &mut Body) -> Compiled<()> {
        let condition = self.formula(test)?;
        premise(&condition, test.span)?;
        let mut bodies = [Body::default(), Body::default()];
        for (side, inner) in sides.into_iter().zip(&mut bodies) {
            let (outer, regions) = (self.scope.moment.body, self.scope.moment.regions.len());
            self.scope.moment.body = self.scope.count();
            side.map_or(Ok(()), |side| self.assertion(side, inner))?;
            self.scope.moment.body = outer;
            self.scope.moment.regions.truncate(regions);
        }
        let [yes, no] = bodies;
        let chosen = self.branch(&condition, yes, no, self.scope.origin(test.span))?;
        body.locals.extend(chosen.locals);
        body.parts.extend(chosen.parts);
        Ok(())
    }

    /// A guard is one comparison of sums, so any other test becomes several.
    fn branch(&mut self, test: &Formula, yes: Body, no: Body, origin: Origin) -> Compiled<Body> {
        self.scope.limit_work(origin.part)?;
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
                    let named = self.scope.symbol();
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
