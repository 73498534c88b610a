//! Arrays of owned pointers: `\forall integer k; low <= k < high ==> \block(v[k])`.
//!
//! Inference has the predicate for such an array, with its lemmas. So the hint owns nothing itself, and
//! says that the path holds that predicate.

use crashproof_binary::Type;
use crashproof_spec::formula::{Formula, Order, Value};
use crashproof_spec::{OWNERS, Observation, Problem, Span};

use super::declaration::Compiler;
use super::values::{Compiled, Operand, Place};
use super::{memory, variable};
use crate::syntax::tree::{Binder, Expr, ExprKind};

fn sides<'e>(expr: &'e Expr, sign: &str) -> Option<(&'e Expr, &'e Expr)> {
    match &expr.kind {
        ExprKind::Binary(own, a, b) if *own == sign => Some((a, b)),
        _ => None,
    }
}

fn is_name(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(own) if own == name)
}

/// The parts of such an assertion.
struct Form<'e> {
    index: &'e Binder,
    low: &'e Expr,
    high: &'e Expr,
    /// What is compared with `NULL`.
    nullable: Option<&'e Expr>,
    element: &'e Expr,
    count: Option<&'e Expr>,
}

impl<'e> Form<'e> {
    fn of(binders: &'e [Binder], body: &'e Expr) -> Option<Self> {
        let ([index], (range, claim)) = (binders, sides(body, "==>")?) else {
            return None;
        };
        let (lower, upper) = sides(range, "&&")?;
        let (low, _) = sides(lower, "<=").filter(|it| is_name(it.1, &index.name.text))?;
        let (_, high) = sides(upper, "<").filter(|it| is_name(it.0, &index.name.text))?;
        let (nullable, block) = match sides(claim, "||") {
            Some((test, block)) => {
                let (pointer, _) = sides(test, "==").filter(|it| is_name(it.1, "NULL"))?;
                (Some(pointer), block)
            }
            None => (None, claim),
        };
        let ExprKind::Call(name, arguments) = &block.kind else {
            return None;
        };
        (name.text == "\\block" && arguments.len() <= 2 && !index.is_array).then_some(Self {
            index,
            low,
            high,
            nullable,
            element: arguments.first()?,
            count: arguments.get(1),
        })
    }
}

fn place_of(compiler: &mut Compiler, expr: &Expr) -> Compiled<Option<Place>> {
    Ok(match compiler.operand(expr)? {
        Operand::Place(place) => Some(place),
        _ => None,
    })
}

pub fn owners(
    compiler: &mut Compiler,
    binders: &[Binder],
    body: &Expr,
    span: Span,
) -> Compiled<Formula> {
    let misshapen = || {
        let help = "write `\\forall integer k; LOW <= k < HIGH ==> \\block(v[k])`; \
                    `v[k] == NULL ||` may stand before the block";
        Problem::new(
            span,
            "a `\\forall` can own only the blocks of an array's pointers",
        )
        .help(help)
    };
    let form = Form::of(binders, body).ok_or_else(misshapen)?;
    if compiler.scope.activation.is_modular || compiler.scope.moment.routine().is_none() {
        let message =
            "an array of owned pointers is out of reach in a modular function or a definition";
        return Err(Problem::new(span, message));
    }
    let (low, high) = (compiler.value(form.low)?, compiler.value(form.high)?);
    let count = form
        .count
        .map_or(Ok(Value::number(1)), |it| compiler.value(it))?;
    let index = Value::Symbol(compiler.scope.symbol());
    variable::bind(&mut compiler.scope, form.index, |_| index.clone())?;
    let element = place_of(compiler, form.element)?.ok_or_else(misshapen)?;
    let tested = form.nullable.map(|it| place_of(compiler, it)).transpose()?;
    compiler.scope.moment.bindings.pop();

    let (Type::Pointer(target), [(step, stride)]) = (&element.kind, &element.steps[..]) else {
        return Err(misshapen());
    };
    let is_other = |it: Option<Place>| it.is_none_or(|it| it.address() != element.address());
    if *step != index || tested.is_some_and(is_other) {
        return Err(misshapen());
    }
    let operands = [
        element.base.clone().plus(Value::number(element.offset)),
        Value::number(*stride),
        low,
        high,
        count.times(compiler.size_of(target, form.element.span)?),
        Value::number(u8::from(form.nullable.is_some())),
    ];
    let scope = &mut compiler.scope;
    let terms = operands
        .iter()
        .map(|it| memory::observable(scope, it, span));
    let owned = Observation::Call(OWNERS, terms.collect::<Compiled<_>>()?);
    scope.theory.needs_shapes = true;
    Ok(scope.observe(owned, span).is(Order::Same, Value::number(1)))
}
