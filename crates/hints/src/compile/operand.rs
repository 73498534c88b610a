//! Expressions that own nothing. Integers have no bounds, and never wrap around.

use crashproof_binary::Type;
use crashproof_spec::formula::{Formula, Order, Value};
use crashproof_spec::{ITEM, Problem, Span};

use super::declaration::Compiler;
use super::values::{Compiled, Operand, Place, premise, typed};
use super::{arithmetic, memory, recursion, variable};
use crate::syntax::tree::{Expr, ExprKind, ItemKind};

impl<'f> Compiler<'f> {
    pub fn size_of(&self, kind: &Type, span: Span) -> Compiled<u64> {
        let size = self.scope.declarations().size_of(kind);
        size.ok_or(Problem::new(span, "the size of this type is not known"))
    }

    pub fn operand(&mut self, expr: &Expr) -> Compiled<Operand> {
        let span = expr.span;
        self.scope.limit_work(span)?;
        let number = |value| Ok(Operand::Number(value));
        match &expr.kind {
            ExprKind::Number(value) => number(Value::number(*value)),
            ExprKind::Name(name) => variable::named(&mut self.scope, name, span),
            ExprKind::Call(name, arguments) if !self.is_predicate(&name.text) => {
                match recursion::call(self, name, arguments)? {
                    Some(value) => number(value),
                    None => self.call(name, arguments, span),
                }
            }
            ExprKind::Unary("-", a) => number(self.value(a)?.times(-1)),
            ExprKind::Unary("~", a) => number(Value::number(-1).minus(self.value(a)?)),
            ExprKind::Unary("*", a) => {
                let (address, target) = self.pointer(a)?;
                Ok(Operand::Place(Place::new(address, &target)))
            }
            ExprKind::Unary("&", a) => match self.operand(a)? {
                Operand::Place(place) => Ok(Operand::Pointer(place.address(), place.kind)),
                _ => Err(Problem::new(a.span, "this has no address")),
            },
            ExprKind::Unary("sizeof", a) => {
                let named = match &a.kind {
                    ExprKind::Name(name) => variable::named_type(&self.scope, name),
                    _ => None,
                };
                let kind = match named.ok_or(()).map_err(|()| self.operand(a)) {
                    Ok(kind) | Err(Ok(Operand::Place(Place { kind, .. }))) => kind,
                    Err(other) => return other.and(Err(Problem::new(a.span, "this has no size"))),
                };
                number(Value::number(self.size_of(&kind, span)?))
            }
            ExprKind::SizeOfType(name) => number(Value::number(
                self.size_of(&variable::resolve(&self.scope, name)?, span)?,
            )),
            ExprKind::Cast(name, a) => match variable::resolve(&self.scope, name)? {
                kind @ Type::Pointer(_) => Ok(typed(self.value(a)?, &kind)),
                _ if name.words.text == "integer" => number(self.value(a)?),
                Type::Integer(view) => {
                    let above_lowest = self.value(a)?.minus(Value::number(view.lowest()));
                    let wrapped =
                        arithmetic::remainder(&mut self.scope, above_lowest, view.span().into());
                    number(wrapped.plus(Value::number(view.lowest())))
                }
                _ => Err(Problem::new(
                    span,
                    "a cast must be to an integer or a pointer",
                )),
            },
            ExprKind::Member(a, name) => {
                if let (ExprKind::Name(slice), "length") = (&a.kind, name.text.as_str())
                    && let Some(length) = variable::passed_length(&mut self.scope, slice, span)
                {
                    return length;
                }
                let Operand::Place(place) = self.operand(a)? else {
                    return Err(Problem::new(a.span, "this is no `struct` in memory"));
                };
                let Some((offset, kind)) =
                    self.scope.declarations().member(&place.kind, &name.text)
                else {
                    let message =
                        format!("this has no member `{}`, or it is a bit-field", name.text);
                    return Err(Problem::new(span, message));
                };
                let member = place.member(offset, kind);
                Ok(Operand::Place(memory::set_apart(
                    &mut self.scope,
                    member,
                    span,
                )))
            }
            ExprKind::Index(a, index) => self.index(a, index),
            ExprKind::Choice(test, yes, no) => {
                let condition = self.formula(test)?;
                premise(&condition, test.span)?;
                let (yes, no) = (self.value(yes)?, self.value(no)?);
                number(Value::Choice(condition.into(), yes.into(), no.into()))
            }
            ExprKind::Binary(sign @ ("+" | "-"), a, b) => self.sum(sign, a, b),
            ExprKind::Binary(sign @ ("*" | "/" | "%" | "<<" | ">>" | "&" | "|" | "^"), a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                arithmetic::product(&mut self.scope, sign, a, b, span).map(Operand::Number)
            }
            _ => {
                let condition = self.formula(expr)?;
                premise(&condition, span)?;
                let [yes, no] = [1, 0].map(|n| Value::number(n).into());
                number(Value::Choice(condition.into(), yes, no))
            }
        }
    }

    pub fn rvalue(&mut self, expr: &Expr) -> Compiled<Operand> {
        match self.operand(expr)? {
            Operand::Place(place) => {
                let place = match variable::slice_start(&self.scope, &place.kind) {
                    Some((offset, pointer)) => place.member(offset, pointer),
                    None => place,
                };
                memory::read(&mut self.scope, place, expr.span)
            }
            other => Ok(other),
        }
    }

    pub fn value(&mut self, expr: &Expr) -> Compiled<Value> {
        match self.rvalue(expr)? {
            Operand::Number(value) | Operand::Pointer(value, _) => Ok(value),
            _ => Err(Problem::new(expr.span, "this is no integer or pointer")),
        }
    }

    pub fn pointer(&mut self, expr: &Expr) -> Compiled<(Value, Type)> {
        match self.rvalue(expr)? {
            Operand::Pointer(address, target) => Ok((address, target)),
            _ => Err(Problem::new(expr.span, "this is no pointer")),
        }
    }

    /// An array of the logic, and the position of its first element.
    pub fn sequence(&mut self, expr: &Expr) -> Compiled<(Value, Value)> {
        let operand = match &expr.kind {
            ExprKind::Call(name, old) if name.text == "\\old" && old.len() == 1 => {
                self.old_sequence(&old[0])?
            }
            _ => self.rvalue(expr)?,
        };
        let operand = match operand {
            Operand::Pointer(address, Type::Integer(view)) => {
                memory::elements(&mut self.scope, &address, view, expr.span)?
            }
            other => other,
        };
        match operand {
            Operand::Sequence(array, first) => Ok((array, first)),
            _ => Err(Problem::new(expr.span, "this is no array of integers")),
        }
    }

    fn index(&mut self, a: &Expr, index: &Expr) -> Compiled<Operand> {
        let (place, element) = match self.operand(a)? {
            Operand::Place(place) if matches!(place.kind, Type::Array(..)) => {
                let Type::Array(element, _) = place.kind.clone() else {
                    unreachable!("it is an array");
                };
                (place, *element)
            }
            Operand::Sequence(array, first) => {
                let position = first.plus(self.value(index)?);
                return Ok(Operand::Number(Value::Call(ITEM, vec![array, position])));
            }
            _ => {
                let (address, target) = self.pointer(a)?;
                (Place::new(address, &target), target)
            }
        };
        let (index, size) = (self.value(index)?, self.size_of(&element, a.span)?);
        Ok(Operand::Place(place.element(index, size, element)))
    }

    pub fn sum(&mut self, sign: &str, a: &Expr, b: &Expr) -> Compiled<Operand> {
        let combine = if sign == "+" {
            Value::plus
        } else {
            Value::minus
        };
        Ok(match (self.rvalue(a)?, self.rvalue(b)?) {
            (Operand::Number(x), Operand::Number(y)) => Operand::Number(combine(x, y)),
            (Operand::Sequence(array, x), Operand::Number(y)) => {
                Operand::Sequence(array, combine(x, y))
            }
            (Operand::Pointer(x, target), Operand::Number(y)) => {
                Operand::Pointer(combine(x, y.times(self.size_of(&target, a.span)?)), target)
            }
            (Operand::Pointer(x, target), Operand::Pointer(y, _)) if sign == "-" => {
                let size = self.size_of(&target, a.span)?.max(1);
                Operand::Number(arithmetic::quotient(
                    &mut self.scope,
                    x.minus(y),
                    size.into(),
                ))
            }
            _ => {
                let message = "only an integer can be added, and it comes second";
                return Err(Problem::new(a.span.to(b.span), message));
            }
        })
    }

    pub fn is_predicate(&self, name: &str) -> bool {
        let item = self.declared.get(name);
        item.is_some_and(|item| matches!(item.kind, ItemKind::Predicate(..)))
    }

    pub fn formula(&mut self, expr: &Expr) -> Compiled<Formula> {
        self.scope.limit_work(expr.span)?;
        Ok(match &expr.kind {
            ExprKind::Binary(sign @ ("&&" | "||" | "==>" | "<==>"), a, b) => {
                let (x, y) = (self.formula(a)?, self.formula(b)?);
                match *sign {
                    "&&" => Formula::All(vec![x, y]),
                    "||" => Formula::Any(vec![x, y]),
                    "==>" => Formula::Any(vec![premise(&x, a.span)?, y]),
                    _ => Formula::All(vec![
                        Formula::Any(vec![premise(&x, a.span)?, y.clone()]),
                        Formula::Any(vec![premise(&y, b.span)?, x]),
                    ]),
                }
            }
            ExprKind::Binary(sign, a, b) if Order::of(sign).is_some() => {
                let order = Order::of(sign).expect("it is a comparison");
                self.value(a)?.is(order, self.value(b)?)
            }
            ExprKind::Unary("!", a) => premise(&self.formula(a)?, a.span)?,
            ExprKind::Choice(test, yes, no) => {
                let condition = self.formula(test)?;
                premise(&condition, test.span)?;
                let choice = condition.choice(self.formula(yes)?, self.formula(no)?);
                choice.expect("the condition has an opposite")
            }
            ExprKind::Forall(binders, body) => {
                let (depth, mut bound) = (self.scope.moment.bindings.len(), Vec::new());
                for binder in binders {
                    if binder.is_array {
                        let message = "only a lemma's parameters range over arrays";
                        return Err(Problem::new(binder.name.span, message));
                    }
                    bound.push(self.scope.symbol());
                    variable::bind(&mut self.scope, binder, |_| {
                        Value::Symbol(bound[bound.len() - 1])
                    })?;
                }
                let body = self.formula(body)?;
                self.scope.moment.bindings.truncate(depth);
                Formula::Forall(bound, body.into())
            }
            _ if self.owns(expr)
                && !matches!(expr.kind, ExprKind::Index(..) | ExprKind::Unary(..)) =>
            {
                let message = "this owns memory or has an `\\exists`, which it may not here";
                let help = "such a part can follow only `&&`, `==>`, `||`, `?` or `:`";
                return Err(Problem::new(expr.span, message).help(help));
            }
            ExprKind::Call(name, arguments) if self.is_predicate(&name.text) => {
                self.expand(name, arguments, expr.span, Self::formula)?
            }
            _ => self.value(expr)?.is(Order::Different, Value::number(0)),
        })
    }

    fn at_entry(
        &mut self,
        span: Span,
        compile: impl FnOnce(&mut Self) -> Compiled<Operand>,
    ) -> Compiled<Operand> {
        let later = variable::return_to_entry(&mut self.scope, span)?;
        let operand = compile(self);
        self.scope.moment = later;
        operand
    }

    /// `\old(expr)`. An array keeps its old elements, and a pointer its old target.
    pub fn old(&mut self, expr: &Expr) -> Compiled<Operand> {
        self.at_entry(expr.span, |compiler| compiler.rvalue(expr))
    }

    fn old_sequence(&mut self, expr: &Expr) -> Compiled<Operand> {
        self.at_entry(expr.span, |compiler| {
            let (array, first) = compiler.sequence(expr)?;
            Ok(Operand::Sequence(array, first))
        })
    }
}
