//! The clauses of one function: its contract, its ghosts, its invariants and its statements.

use std::collections::BTreeSet;

use crashproof_binary::{Register, Routine, Type, View};
use crashproof_logic::{Term, Var};

use super::assertion::{Body, Part};
use super::{Activation, Compiled, Compiler, Site};
use crate::formula::{Comparison, Formula, Order, Value};
use crate::syntax::tree::{Expr, ExprKind, Function, Statement};
use crate::{Action, Assertion, Contract, Ghost, Observation, Probe, Problem, Span, digest};

/// A contract whose entry may still have to keep more.
pub(crate) struct Draft {
    requires: Body,
    ensures: Option<Assertion>,
    decreases: Option<usize>,
}

impl<'f> Compiler<'f> {
    /// For the hints of a function that has no entry, since it is inlined.
    pub fn begin_inlined(&mut self, name: &str, routine: &Routine) {
        self.activation = Activation::default();
        self.owner = (format!("{name} {}", routine.entry()), 0);
    }

    pub fn begin_function(&mut self, function: &'f Function, routine: &'f Routine) -> Draft {
        self.begin_inlined(&function.name.text, routine);
        self.activation.is_modular = function.is_modular;
        self.enter(Site::Entry(routine));
        self.scene.kept_body = Some(self.scene.body);
        let mut requires = Body::default();
        for binder in &function.given {
            let bound = self.bind(binder, |compiler| {
                compiler.unknown(&mut requires, binder.name.span)
            });
            self.or_report(bound);
        }
        self.activation.given = self.scene.bindings.clone();
        (function.requires.iter()).for_each(|expr| self.clause(expr, &mut requires));

        let measure = (function.decreases.as_ref()).map(|measure| self.first_value(measure));
        let decreases = measure
            .and_then(|m| self.or_report(m))
            .map(|measure| self.keep(measure));
        self.activation.entry = Some(self.scene.clone());
        let mut ensures = None;
        if function.is_modular || !function.ensures.is_empty() {
            self.enter(Site::Return(routine));
            let mut body = Body::default();
            (function.ensures.iter()).for_each(|expr| self.clause(expr, &mut body));
            let kind = routine.result.clone();
            self.bound_registers(&mut body, function.name.span, |_| Some(&kind));
            let closed = self.close(&body, &[], function.name.span);
            ensures = self.or_report(closed);
        }

        self.scene = self.activation.entry.clone().expect("it was just set");
        for (binder, value) in &function.ghosts {
            let value = match value {
                Some(value) if !binder.is_array => self.first_value(value),
                Some(value) => Err(Problem::new(value.span, "a ghost array has no first value")),
                None => Ok(self.observe(Observation::Arbitrary, binder.name.span)),
            };
            if let Some(value) = self.or_report(value) {
                let Activation { kept, ghosts, .. } = &mut self.activation;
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

    fn first_value(&mut self, expr: &Expr) -> Compiled<Value> {
        let value = self.value(expr)?;
        let message = "this must be a sum of variables and constant multiples of them";
        value
            .sum()
            .map(|_| value)
            .ok_or(Problem::new(expr.span, message))
    }

    /// Across a modular call nothing is known of a register but what its type says.
    fn bound_registers<'t>(
        &mut self,
        body: &mut Body,
        span: Span,
        kind_of: impl Fn(usize) -> Option<&'t Type>,
    ) {
        let symbols = (0..self.symbols.len() as u32).map(Var);
        for symbol in symbols.filter(|_| self.activation.is_modular) {
            if let Some(observed) = self
                .observed(symbol)
                .filter(|o| o.scene == self.scene.number)
                && let Observation::Register(register, signed) = observed.observation
                && let Some(index) = register.0.checked_sub(Register::FIRST_ARGUMENT.0)
                && let Some(view) = kind_of(index.into()).and_then(|kind| kind.view())
            {
                let view = View { signed, ..view };
                let ends = [
                    (Order::AtLeast, view.lowest()),
                    (Order::Below, view.lowest() + view.span()),
                ];
                let facts =
                    ends.map(|(order, end)| Value::Symbol(symbol).is(order, Value::number(end)));
                body.parts
                    .push((Part::Pure(Formula::All(facts.into())), self.origin(span)));
            }
        }
    }

    /// Once every other hint of the function has said what it needs of the entry.
    pub fn finish_function(
        &mut self,
        mut draft: Draft,
        routine: &Routine,
        span: Span,
    ) -> Option<Contract> {
        self.scene = self.activation.entry.clone()?;
        self.owner = (format!("entry of {}", routine.entry()), 0);
        let kept = self.activation.kept.iter();
        let ghosts: Vec<Term> = kept
            .map(|(value, _)| value.sum().expect("it is a sum"))
            .collect();
        self.theory.add_ghosts(ghosts.len());
        let kinds = Vec::from_iter(routine.parameters().map(|parameter| &parameter.kind));
        self.bound_registers(&mut draft.requires, span, |index| kinds.get(index).copied());
        let requires = self.close(&draft.requires, &ghosts, span);
        let requires = self.or_report(requires)?;
        let both = || [&requires].into_iter().chain(&draft.ensures);
        let observed = both().flat_map(|assertion| &assertion.probe.observations);
        let observed = Vec::from_iter(observed.map(|(observation, _)| observation));
        let predicates = self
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

    pub fn invariant(&mut self, site: Site<'f>, clauses: &[Expr], span: Span) -> Option<Assertion> {
        self.enter(site);
        let mut body = Body::default();
        clauses.iter().for_each(|expr| self.clause(expr, &mut body));
        let closed = self.close(&body, &[], span);
        self.or_report(closed)
    }

    pub fn statement(&mut self, site: Site<'f>, statement: &Statement) -> Option<Action> {
        self.enter(site);
        let action = self.action(statement);
        self.or_report(action)
    }

    fn results(&mut self, values: &[Value], span: Span) -> Compiled<Probe> {
        let terms = values.iter().map(|value| self.observable(value, span));
        let terms: Vec<Term> = terms.collect::<Compiled<_>>()?;
        Ok(self.probe(BTreeSet::new(), &terms).1)
    }

    fn action(&mut self, statement: &Statement) -> Compiled<Action> {
        Ok(match statement {
            Statement::Assert(expr) => {
                let mut body = Body::default();
                self.assertion(expr, &mut body)?;
                Action::Assert(self.close(&body, &[], expr.span)?)
            }
            Statement::Use(expr) => {
                let (position, arguments) = self.application(expr)?;
                Action::Use(position, self.results(&arguments, expr.span)?, expr.span)
            }
            Statement::Split(expr) => {
                let Formula::Compare(Comparison(order, a, b)) = self.formula(expr)? else {
                    return Err(Problem::new(expr.span, "`split` needs one comparison"));
                };
                let probe = self.results(&[a, b], expr.span)?;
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
                    ExprKind::Name(name) => self.ghost(name, ghost.span)?,
                    _ => None,
                };
                let Some((ghost, _)) = found.filter(|(_, is_array)| *is_array == index.is_some())
                else {
                    let message =
                        "only a ghost integer, or an element of a ghost array, can be set";
                    return Err(Problem::new(target.span, message));
                };
                let values = index
                    .into_iter()
                    .chain([value])
                    .map(|expr| self.value(expr));
                let values: Vec<Value> = values.collect::<Compiled<_>>()?;
                let probe = self.results(&values, span)?;
                match index {
                    Some(_) => Action::SetElement(ghost, probe, span),
                    None => Action::Set(ghost, probe, span),
                }
            }
        })
    }
}
