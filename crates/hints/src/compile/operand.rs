//! Expressions that own nothing. Integers have no bounds, and never wrap around.

use crashproof_binary::Type;
use crashproof_logic::Int;

use super::memory::Place;
use super::variable::typed;
use super::{Compiled, Compiler, Operand};
use crate::formula::{Formula, Order, Value};
use crate::syntax::tree::{Expr, ExprKind, ItemKind};
use crate::{ITEM, Problem, Span};

const LONGEST_SHIFT: u32 = 128;

pub(super) fn premise(formula: &Formula, span: Span) -> Compiled<Formula> {
    formula.negated().ok_or_else(|| {
        let help = "only what a hint claims may have a `\\forall`; a lemma may require one";
        Problem::new(span, "this `\\forall` is a condition, or is negated").help(help)
    })
}

impl<'f> Compiler<'f> {
    fn size_of(&self, kind: &Type, span: Span) -> Compiled<u64> {
        let size = self.declarations().size_of(kind);
        size.ok_or(Problem::new(span, "the size of this type is not known"))
    }

    pub(super) fn operand(&mut self, expr: &Expr) -> Compiled<Operand> {
        let span = expr.span;
        self.limit_work(span)?;
        let number = |value| Ok(Operand::Number(value));
        match &expr.kind {
            ExprKind::Number(value) => number(Value::number(*value)),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Call(name, arguments) if !self.is_predicate(&name.text) => {
                self.call(name, arguments, span)
            }
            ExprKind::Unary("-", a) => number(self.value(a)?.times(-1)),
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
                    ExprKind::Name(name) => self.named_type(name),
                    _ => None,
                };
                let kind = match named.ok_or(()).map_err(|()| self.operand(a)) {
                    Ok(kind) | Err(Ok(Operand::Place(Place { kind, .. }))) => kind,
                    Err(other) => return other.and(Err(Problem::new(a.span, "this has no size"))),
                };
                number(Value::number(self.size_of(&kind, span)?))
            }
            ExprKind::SizeOfType(name) => {
                number(Value::number(self.size_of(&self.resolve(name)?, span)?))
            }
            ExprKind::Cast(name, a) => match self.resolve(name)? {
                kind @ Type::Pointer(_) => Ok(typed(self.value(a)?, &kind)),
                _ if name.words.text == "integer" => number(self.value(a)?),
                Type::Integer(view) => {
                    let above_lowest = self.value(a)?.minus(Value::number(view.lowest()));
                    let wrapped = self.remainder(above_lowest, view.span().into());
                    number(wrapped.plus(Value::number(view.lowest())))
                }
                _ => Err(Problem::new(
                    span,
                    "a cast must be to an integer or a pointer",
                )),
            },
            ExprKind::Member(a, name) => {
                let Operand::Place(place) = self.operand(a)? else {
                    return Err(Problem::new(a.span, "this is no `struct` in memory"));
                };
                let Some((offset, kind)) = self.declarations().member(&place.kind, &name.text)
                else {
                    let message =
                        format!("this has no member `{}`, or it is a bit-field", name.text);
                    return Err(Problem::new(span, message));
                };
                Ok(Operand::Place(place.member(offset, kind)))
            }
            ExprKind::Index(a, index) => self.index(a, index),
            ExprKind::Choice(test, yes, no) => {
                let condition = self.formula(test)?;
                premise(&condition, test.span)?;
                let (yes, no) = (self.value(yes)?, self.value(no)?);
                number(Value::Choice(condition.into(), yes.into(), no.into()))
            }
            ExprKind::Binary(sign @ ("+" | "-"), a, b) => self.sum(sign, a, b),
            ExprKind::Binary(sign @ ("*" | "/" | "%" | "<<" | ">>" | "&"), a, b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.product(sign, a, b, span).map(Operand::Number)
            }
            _ => {
                let condition = self.formula(expr)?;
                premise(&condition, span)?;
                let [yes, no] = [1, 0].map(|n| Value::number(n).into());
                number(Value::Choice(condition.into(), yes, no))
            }
        }
    }

    pub(super) fn rvalue(&mut self, expr: &Expr) -> Compiled<Operand> {
        match self.operand(expr)? {
            Operand::Place(place) => self.read(place, expr.span),
            other => Ok(other),
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Compiled<Value> {
        match self.rvalue(expr)? {
            Operand::Number(value) | Operand::Pointer(value, _) => Ok(value),
            _ => Err(Problem::new(expr.span, "this is no integer or pointer")),
        }
    }

    pub(super) fn pointer(&mut self, expr: &Expr) -> Compiled<(Value, Type)> {
        match self.rvalue(expr)? {
            Operand::Pointer(address, target) => Ok((address, target)),
            _ => Err(Problem::new(expr.span, "this is no pointer")),
        }
    }

    /// An array of the logic, and the position of its first element.
    pub(super) fn sequence(&mut self, expr: &Expr) -> Compiled<(Value, Value)> {
        let operand = match &expr.kind {
            ExprKind::Call(name, old) if name.text == "\\old" && old.len() == 1 => {
                self.old_sequence(&old[0])?
            }
            _ => self.rvalue(expr)?,
        };
        let operand = match operand {
            Operand::Pointer(address, Type::Integer(view)) => {
                self.elements(&address, view, expr.span)?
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

    fn sum(&mut self, sign: &str, a: &Expr, b: &Expr) -> Compiled<Operand> {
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
                Operand::Number(self.quotient(x.minus(y), size.into()))
            }
            _ => {
                let message = "only an integer can be added, and it comes second";
                return Err(Problem::new(a.span.to(b.span), message));
            }
        })
    }

    pub(super) fn remainder(&mut self, value: Value, divisor: Int) -> Value {
        let quotient = self.quotient(value.clone(), divisor.clone());
        value.minus(quotient.times(divisor))
    }

    fn product(&mut self, sign: &str, a: Value, b: Value, span: Span) -> Compiled<Value> {
        let (value, constant) = match (a.as_number().cloned(), b.as_number().cloned()) {
            (_, Some(constant)) => (a, constant),
            (Some(constant), _) if ["*", "&"].contains(&sign) => (b, constant),
            _ => {
                let help = "declare it as a `logic` function, with lemmas";
                return Err(Problem::new(span, format!("`{sign}` needs a constant")).help(help));
            }
        };
        let power = constant
            .to_u32()
            .filter(|n| *n <= LONGEST_SHIFT)
            .map(Int::pow2);
        Ok(match (sign, power) {
            ("*", _) => value.times(constant),
            ("/", _) if constant.is_positive() => self.quotient(value, constant),
            ("%", _) if constant.is_positive() => self.remainder(value, constant),
            ("<<", Some(power)) => value.times(power),
            (">>", Some(power)) => self.quotient(value, power),
            ("&", _) if constant.to_u64().is_some() => {
                // Where the mask's bits begin, the higher bits count; where they end, no longer.
                let edges = u128::from(constant.low_u64());
                let edges = edges ^ (edges << 1);
                let mut bits = (0..=64)
                    .filter(|bit| edges >> bit & 1 == 1)
                    .zip([1, -1].iter().cycle());
                bits.try_fold(Value::number(0), |sum, (bit, sign)| {
                    let high = self.quotient(value.clone(), Int::pow2(bit));
                    Ok(sum.plus(high.times(Int::pow2(bit) * i128::from(*sign))))
                })?
            }
            _ => {
                return Err(Problem::new(
                    span,
                    format!("this constant is out of range for `{sign}`"),
                ));
            }
        })
    }

    pub(super) fn is_predicate(&self, name: &str) -> bool {
        let item = self.declared.get(name);
        item.is_some_and(|item| matches!(item.kind, ItemKind::Predicate(..)))
    }

    pub(super) fn formula(&mut self, expr: &Expr) -> Compiled<Formula> {
        self.limit_work(expr.span)?;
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
                let (depth, mut bound) = (self.scene.bindings.len(), Vec::new());
                for binder in binders {
                    if binder.is_array {
                        let message = "only a lemma's parameters range over arrays";
                        return Err(Problem::new(binder.name.span, message));
                    }
                    bound.push(self.symbol());
                    self.bind(binder, |_| Value::Symbol(bound[bound.len() - 1]))?;
                }
                let body = self.formula(body)?;
                self.scene.bindings.truncate(depth);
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
}
