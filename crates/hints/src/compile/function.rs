//! The clauses of one function: its contract, its ghosts, its invariants and its statements.

use std::collections::BTreeSet;

use crashproof_binary::{Register, Routine, Type, View};
use crashproof_logic::{Term, Var};
use crashproof_spec::formula::{Comparison, Formula, Order, Value};
use crashproof_spec::{
    Action, Assertion, Contract, Ghost, Observation, Probe, Problem, Span, digest,
};

use super::declaration::Compiler;
use super::scope::{Activation, Site};
use super::values::{Body, Compiled, Part};
use super::{lower, memory, recursion, variable};
use crate::syntax::tree::{Expr, ExprKind, Function as FunctionHints, Statement};

/// A contract whose entry may still have to keep more.
pub struct Draft {
    requires: Body,
    ensures: Option<Assertion>,
    decreases: Option<usize>,
}

/// For the hints of a function that has no entry, since it is inlined.
pub fn begin_inlined(compiler: &mut Compiler, name: &str, routine: &Routine) {
    compiler.scope.activation = Activation::default();
    compiler.scope.owner = (format!("{name} {}", routine.entry()), 0);
}

pub fn begin_function<'a>(
    compiler: &mut Compiler<'a>,
    function: &'a FunctionHints,
    routine: &'a Routine,
) -> Draft {
    begin_inlined(compiler, &function.name.text, routine);
    compiler.scope.activation.is_modular = function.is_modular;
    compiler.scope.enter(Site::Entry(routine));
    compiler.scope.moment.kept_body = Some(compiler.scope.moment.body);
    let mut requires = Body::default();
    for binder in &function.given {
        let bound = variable::bind(&mut compiler.scope, binder, |scope| {
            scope.unknown(&mut requires, binder.name.span)
        });
        compiler.scope.or_report(bound);
    }
    compiler.scope.activation.given = compiler.scope.moment.bindings.clone();
    (function.requires.iter()).for_each(|expr| compiler.clause(expr, &mut requires));

    let measure =
        (function.decreases.as_ref()).map(|measure| first_value(compiler, measure, &mut requires));
    let decreases = measure
        .and_then(|m| compiler.scope.or_report(m))
        .map(|measure| lower::keep(&mut compiler.scope, measure));
    compiler.scope.activation.entry = Some(compiler.scope.moment.clone());
    let mut ensures = None;
    if function.is_modular || !function.ensures.is_empty() {
        compiler.scope.enter(Site::Return(routine));
        let mut body = Body::default();
        (function.ensures.iter()).for_each(|expr| compiler.clause(expr, &mut body));
        let kind = routine.result.clone();
        bound_registers(compiler, &mut body, function.name.span, |_| Some(&kind));
        let closed = lower::close(&mut compiler.scope, &body, &[], function.name.span);
        ensures = compiler.scope.or_report(closed);
    }

    compiler.scope.moment = compiler
        .scope
        .activation
        .entry
        .clone()
        .expect("it was just set");
    for (binder, value) in &function.ghosts {
        let value = match value {
            Some(value) if !binder.is_array => first_value(compiler, value, &mut requires),
            Some(value) => Err(Problem::new(value.span, "a ghost array has no first value")),
            None => Ok(compiler
                .scope
                .observe(Observation::Arbitrary, binder.name.span)),
        };
        if let Some(value) = compiler.scope.or_report(value) {
            let Activation { kept, ghosts, .. } = &mut compiler.scope.activation;
            ghosts.push((
                binder.name.text.clone(),
                Ghost::Local(kept.len()),
                binder.is_array,
            ));
            kept.push((value, false));
        }
    }
    Draft {
        requires,
        ensures,
        decreases,
    }
}

/// As a sum. What is none, such as an `unsigned` parameter, gets a name that the entry defines.
fn first_value(compiler: &mut Compiler, expr: &Expr, requires: &mut Body) -> Compiled<Value> {
    let value = compiler.value(expr)?;
    if value.sum().is_some() {
        return Ok(value);
    }
    if value.first_choice().is_some() {
        let help = "name it with `given`, and say in `requires` what it is";
        return Err(Problem::new(expr.span, "this may not hold a choice").help(help));
    }
    let named = compiler.scope.unknown(requires, expr.span);
    let definition = Part::Pure(named.clone().is(Order::Same, value));
    (requires.parts).push((definition, compiler.scope.origin(expr.span)));
    Ok(named)
}

/// Across a modular call nothing is known of a register but what its type says.
fn bound_registers<'t>(
    compiler: &mut Compiler,
    body: &mut Body,
    span: Span,
    kind_of: impl Fn(usize) -> Option<&'t Type>,
) {
    let symbols = (0..compiler.scope.symbols.len() as u32).map(Var);
    for symbol in symbols.filter(|_| compiler.scope.activation.is_modular) {
        if let Some(observed) = compiler
            .scope
            .observed(symbol)
            .filter(|o| o.moment == compiler.scope.moment.number)
            && let Observation::Register(register, signed) = observed.observation
            && let Some(index) = (compiler.scope.debug.abi().whole(register).0)
                .checked_sub(Register::FIRST_ARGUMENT.0)
            && let Some(view) = kind_of(index.into()).and_then(|kind| kind.view())
        {
            let view = View { signed, ..view };
            let ends = [
                (Order::AtLeast, view.lowest()),
                (Order::Below, view.lowest() + view.span()),
            ];
            let facts =
                ends.map(|(order, end)| Value::Symbol(symbol).is(order, Value::number(end)));
            body.parts.push((
                Part::Pure(Formula::All(facts.into())),
                compiler.scope.origin(span),
            ));
        }
    }
}

/// Once every other hint of the function has said what it needs of the entry.
pub fn finish_function(
    compiler: &mut Compiler,
    mut draft: Draft,
    routine: &Routine,
    span: Span,
) -> Option<Contract> {
    compiler.scope.moment = compiler.scope.activation.entry.clone()?;
    compiler.scope.owner = (format!("entry of {}", routine.entry()), 0);
    let kept = compiler.scope.activation.kept.iter();
    let ghosts: Vec<Term> = kept
        .map(|(value, _)| value.sum().expect("it is a sum"))
        .collect();
    compiler.scope.theory.add_ghosts(ghosts.len());
    for (value, name) in compiler.scope.activation.named.clone() {
        let definition = Part::Pure(name.is(Order::Same, value));
        (draft.requires.parts).insert(0, (definition, span.into()));
    }
    let passed = variable::passed(&compiler.scope, routine);
    bound_registers(compiler, &mut draft.requires, span, |index| {
        passed.get(index).map(|it| &it.1)
    });
    let requires = lower::close(&mut compiler.scope, &draft.requires, &ghosts, span);
    let requires = compiler.scope.or_report(requires)?;
    let both = || [&requires].into_iter().chain(&draft.ensures);
    let observed = both().flat_map(|assertion| &assertion.probe.observations);
    let observed = Vec::from_iter(observed.map(|(observation, _)| observation));
    let predicates = compiler
        .scope
        .theory
        .digest(both().map(|assertion| assertion.predicate));
    let (results, decreases) = (&requires.probe.results, draft.decreases);
    Some(Contract {
        digest: digest(&format!(
            "{observed:?} {predicates} {results:?} {decreases:?}"
        )),
        requires,
        ensures: draft.ensures,
        decreases,
    })
}

/// Whether an assertion can be stated at a site, or else why not.
pub fn applicable<'a>(compiler: &mut Compiler<'a>, site: Site<'a>, expr: &Expr) -> Compiled<()> {
    compiler.scope.enter(site);
    compiler.assertion(expr, &mut Body::default())
}

pub fn invariant<'a>(
    compiler: &mut Compiler<'a>,
    site: Site<'a>,
    clauses: &[Expr],
    span: Span,
) -> Option<Assertion> {
    compiler.scope.enter(site);
    let mut body = Body::default();
    clauses
        .iter()
        .for_each(|expr| compiler.clause(expr, &mut body));
    let closed = lower::close(&mut compiler.scope, &body, &[], span);
    compiler.scope.or_report(closed)
}

pub fn statement<'a>(
    compiler: &mut Compiler<'a>,
    site: Site<'a>,
    statement: &Statement,
) -> Option<Action> {
    compiler.scope.enter(site);
    let action = action(compiler, statement);
    compiler.scope.or_report(action)
}

fn results(compiler: &mut Compiler, values: &[Value], span: Span) -> Compiled<Probe> {
    let terms = values
        .iter()
        .map(|value| memory::observable(&mut compiler.scope, value, span));
    let terms: Vec<Term> = terms.collect::<Compiled<_>>()?;
    Ok(lower::probe(&mut compiler.scope, BTreeSet::new(), &terms).1)
}

fn action(compiler: &mut Compiler, statement: &Statement) -> Compiled<Action> {
    Ok(match statement {
        Statement::Assert(expr) => {
            let mut body = Body::default();
            compiler.assertion(expr, &mut body)?;
            Action::Assert(lower::close(&mut compiler.scope, &body, &[], expr.span)?)
        }
        Statement::Use(expr) => {
            let (position, arguments) = match &expr.kind {
                ExprKind::Call(name, arguments) if name.text == "\\same" => {
                    recursion::same(compiler, arguments, expr.span)?
                }
                _ => compiler.application(expr)?,
            };
            Action::Use(
                position,
                results(compiler, &arguments, expr.span)?,
                expr.span,
            )
        }
        Statement::Split(expr) => {
            let Formula::Compare(Comparison(order, a, b)) = compiler.formula(expr)? else {
                return Err(Problem::new(expr.span, "`split` needs one comparison"));
            };
            let probe = results(compiler, &[a, b], expr.span)?;
            Action::Split(
                order.fact(&probe.results[0], &probe.results[1]),
                probe,
                expr.span,
            )
        }
        Statement::Assign(target, value) => {
            let span = target.span.to(value.span);
            let (ghost, index) = match &target.kind {
                ExprKind::Index(ghost, index) => (&**ghost, Some(&**index)),
                _ => (target, None),
            };
            let found = match &ghost.kind {
                ExprKind::Name(name) => variable::ghost(&mut compiler.scope, name, ghost.span)?,
                _ => None,
            };
            let Some((ghost, _)) = found.filter(|(_, is_array)| *is_array == index.is_some())
            else {
                let message = "only a ghost integer, or an element of a ghost array, can be set";
                return Err(Problem::new(target.span, message));
            };
            let values = index
                .into_iter()
                .chain([value])
                .map(|expr| compiler.value(expr));
            let values: Vec<Value> = values.collect::<Compiled<_>>()?;
            let probe = results(compiler, &values, span)?;
            match index {
                Some(_) => Action::SetElement(ghost, probe, span),
                None => Action::Set(ghost, probe, span),
            }
        }
    })
}
