//! Uses of what a file declares. A definition that is not recursive is expanded where it is used.

use std::mem;

use crashproof_logic::{DefinitionId, Int};

use super::assertion::{Body, Instance, Part};
use super::lower::clauses_of;
use super::variable::typed;
use super::{Compiled, Compiler, Operand, Site};
use crate::formula::{Formula, Order, Value};
use crate::syntax::tree::{Expr, ExprKind, Item, ItemKind, Lemma, Name, Signature};
use crate::theory::{Condition, Function, Parameter, Stated};
use crate::{Claim, Observation, Problem, Span, Theory, digest};

/// Of definitions in each other.
const DEEPEST_EXPANSION: usize = 24;

fn rocq_name(item: &Item, name: &Name) -> String {
    match item.module {
        Some(module) => format!("Crashproof.{module}.{}", name.text.trim_start_matches('\\')),
        None => format!("Hints.Lemmas.{}", name.text),
    }
}

impl<'f> Compiler<'f> {
    fn lookup(&mut self, name: &Name, arguments: &[Expr]) -> Compiled<(&'f Item, &'f Signature)> {
        let unknown = || Problem::new(name.span, format!("the hints declare no `{}`", name.text));
        let item = *self.declared.get(name.text.as_str()).ok_or_else(unknown)?;
        let (ItemKind::Logic(signature, _)
        | ItemKind::Predicate(signature, _)
        | ItemKind::Lemma(Lemma { signature, .. })) = &item.kind
        else {
            return Err(Problem::new(name.span, "a ghost takes no arguments"));
        };
        self.used.insert(&signature.name.text);
        let count = signature.parameters.len();
        if arguments.len() != count {
            let message = format!("`{}` takes {count}, not {}", name.text, arguments.len());
            return Err(Problem::new(
                name.span,
                format!("wrong number of arguments: {message}"),
            ));
        }
        Ok((item, signature))
    }

    fn arguments(
        &mut self,
        signature: &Signature,
        all: &[Expr],
    ) -> Compiled<Vec<(String, Operand)>> {
        let mut bound = Vec::new();
        for (parameter, argument) in signature.parameters.iter().zip(all) {
            let operand = if parameter.is_array {
                let (array, first) = self.sequence(argument)?;
                Operand::Sequence(array, first)
            } else {
                typed(self.value(argument)?, &self.resolve(&parameter.kind)?)
            };
            bound.push((parameter.name.text.clone(), operand));
        }
        Ok(bound)
    }

    fn values(&mut self, signature: &Signature, arguments: &[Expr]) -> Compiled<Vec<Value>> {
        let operands = self.arguments(signature, arguments)?.into_iter();
        let values = operands.flat_map(|(_, operand)| match operand {
            Operand::Sequence(array, first) => vec![array, first],
            Operand::Number(value) | Operand::Pointer(value, _) => vec![value],
            Operand::Place(_) => unreachable!("an argument is read"),
        });
        Ok(values.collect())
    }

    pub(super) fn expand<T>(
        &mut self,
        name: &Name,
        arguments: &[Expr],
        span: Span,
        compile: impl FnOnce(&mut Self, &Expr) -> Compiled<T>,
    ) -> Compiled<T> {
        let (item, signature) = self.lookup(name, arguments)?;
        let (ItemKind::Logic(_, Some(body)) | ItemKind::Predicate(_, body)) = &item.kind else {
            unreachable!("only a definition is expanded");
        };
        let expanding = &self.scene.expanding;
        if expanding.contains(&name.text.as_str()) || expanding.len() > DEEPEST_EXPANSION {
            let help = "declare it without a body, and define it in the lemma file";
            return Err(Problem::new(span, "this is recursive, or nested too deeply").help(help));
        }
        let bindings = self.arguments(signature, arguments)?;
        let outer = mem::replace(&mut self.scene.bindings, bindings);
        self.scene.clause = self.origin(span).clause;
        self.scene.expanding.push(&signature.name.text);
        let compiled = compile(self, body);
        self.scene.expanding.pop();
        self.scene.bindings = outer;
        compiled
    }

    /// Compiles a declaration once, apart from the hint that uses it.
    fn apart<T>(
        &mut self,
        owner: &str,
        compile: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<T> {
        let (scene, activation) = (self.scene.clone(), mem::take(&mut self.activation));
        let outer = mem::replace(&mut self.owner, (owner.to_owned(), 0));
        self.enter(Site::Abstract);
        let compiled = compile(self);
        (self.scene, self.activation, self.owner) = (scene, activation, outer);
        compiled
    }

    fn parameters(&mut self, signature: &Signature) -> Compiled<Vec<Parameter>> {
        let mut all = Vec::new();
        for binder in &signature.parameters {
            all.push(
                match self.bind(binder, |compiler| Value::Symbol(compiler.symbol()))? {
                    Operand::Sequence(Value::Symbol(array), Value::Symbol(first)) => {
                        Parameter::Array(array, first)
                    }
                    Operand::Number(Value::Symbol(symbol))
                    | Operand::Pointer(Value::Symbol(symbol), _) => Parameter::Number(symbol),
                    _ => unreachable!("a parameter is a symbol"),
                },
            );
        }
        Ok(all)
    }

    pub(super) fn is_recursive(&self, name: &str) -> bool {
        let item = self.declared.get(name).map(|item| &item.kind);
        matches!(item, Some(ItemKind::Predicate(_, body)) if body.calls(name))
            || self.scene.expanding.contains(&name)
            || self.begun.contains_key(&Theory::id(name))
    }

    pub(super) fn instance(&mut self, expr: &Expr) -> Compiled<Instance> {
        let (name, arguments) = match &expr.kind {
            ExprKind::Call(name, arguments) if self.is_recursive(&name.text) => (name, arguments),
            _ => {
                return Err(Problem::new(
                    expr.span,
                    "this must be a recursive predicate",
                ));
            }
        };
        let (id, (item, signature)) = (Theory::id(&name.text), self.lookup(name, arguments)?);
        if let (ItemKind::Predicate(_, definition), None) = (&item.kind, self.begun.get(&id)) {
            self.begun.insert(id, None);
            let defined = self.apart(&name.text, |compiler| {
                let parameters = Parameter::symbols(&compiler.parameters(signature)?);
                let mut body = Body::default();
                compiler.assertion(definition, &mut body)?;
                let definition =
                    compiler.definition(Some(name.text.clone()), &parameters, &body)?;
                compiler.theory.add_predicate(id, definition);
                Ok(())
            });
            self.begun.insert(id, defined.err());
        }
        match self.begun.get(&id).cloned().flatten() {
            Some(problem) => Err(problem),
            None => Ok((id, self.values(signature, arguments)?)),
        }
    }

    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Expr],
        span: Span,
    ) -> Compiled<Operand> {
        if let ("\\old", [expr]) = (name.text.as_str(), arguments) {
            return self.old(expr);
        }
        if let (which @ ("\\size" | "\\offset"), [expr]) = (name.text.as_str(), arguments) {
            let (pointer, _) = self.pointer(expr)?;
            let pointer = self.unowned(&pointer, span)?;
            let observation = if which == "\\size" {
                Observation::Size
            } else {
                Observation::Offset
            };
            return Ok(Operand::Number(self.observe(observation(pointer), span)));
        }
        let (item, signature) = self.lookup(name, arguments)?;
        match &item.kind {
            ItemKind::Logic(_, Some(_)) => self.expand(name, arguments, span, Self::rvalue),
            ItemKind::Logic(_, None) => {
                let id = self.function(item, signature);
                Ok(Operand::Number(Value::Call(
                    id,
                    self.values(signature, arguments)?,
                )))
            }
            _ => Err(Problem::new(span, "a lemma has no value").help("apply it with `use`")),
        }
    }

    /// A function brings the automatic lemmas that speak of it.
    fn function(&mut self, item: &'f Item, signature: &Signature) -> DefinitionId {
        let (name, id) = (&signature.name, Theory::id(&signature.name.text));
        if self.theory.functions.contains_key(&id) {
            return id;
        }
        self.theory.modules.extend(item.module);
        let function = Function {
            rocq: rocq_name(item, name),
            takes_array: signature.parameters.iter().map(|p| p.is_array).collect(),
            span: item.module.is_none().then_some(name.span),
        };
        self.theory.add_function(id, function);
        for item in &self.file.items {
            if let ItemKind::Lemma(lemma) = &item.kind
                && lemma.is_automatic
                && lemma.ensures.iter().any(|claim| claim.calls(&name.text))
                && self.used.insert(&lemma.signature.name.text)
            {
                let stated = self.state(item, lemma);
                self.or_report(stated);
            }
        }
        id
    }

    /// Rounded down.
    pub(super) fn quotient(&mut self, value: Value, divisor: Int) -> Value {
        match value.as_number() {
            Some(number) => return Value::Number(number.div_floor(&divisor)),
            None if divisor.is_one() => return value,
            None => {}
        }
        let (id, name) = (Theory::id("/"), format!("quotient_by_{divisor}"));
        let divided = |value| Value::Call(id, vec![value, Value::number(&divisor)]);
        if !self.theory.stated.contains_key(&digest(&name)) {
            let function = Function {
                rocq: "Z.div".into(),
                takes_array: vec![false; 2],
                span: None,
            };
            self.theory.add_function(id, function);
            let symbol = self.symbol();
            let rest = Value::Symbol(symbol).minus(divided(Value::Symbol(symbol)).times(&divisor));
            let low = rest.clone().is(Order::AtLeast, Value::number(0));
            let bounds = Formula::All(vec![low, rest.is(Order::Below, Value::number(&divisor))]);
            self.theory.add_stated(Stated {
                name,
                proof: "intros; Z.div_mod_to_equations; lia".into(),
                span: None,
                is_automatic: true,
                parameters: vec![Parameter::Number(symbol)],
                names: [(symbol, "x".into())].into(),
                needed: Condition::default(),
                given: Condition {
                    clauses: clauses_of(&bounds, Span::default()).expect("they are two"),
                    holding: Vec::new(),
                },
            });
        }
        divided(value)
    }

    fn condition(&mut self, all: &[Expr], may_own: bool) -> Compiled<Condition> {
        let (mut body, mut condition) = (Body::default(), Condition::default());
        all.iter()
            .try_for_each(|expr| self.assertion(expr, &mut body))?;
        for (part, origin) in body.parts {
            match part {
                Part::Pure(formula) if body.locals.is_empty() => {
                    condition.clauses.extend(clauses_of(&formula, origin.part)?);
                }
                Part::Instance(instance)
                    if may_own && instance.1.iter().all(|v| v.sum().is_some()) =>
                {
                    condition.holding.push(instance);
                }
                _ => {
                    let message = "a lemma has no `\\exists`, and owns memory only as recursive \
                                   predicates of sums; an automatic one owns none";
                    return Err(Problem::new(origin.part, message));
                }
            }
        }
        Ok(condition)
    }

    fn state(&mut self, item: &'f Item, lemma: &Lemma) -> Compiled<Option<usize>> {
        let name = &lemma.signature.name;
        let stated = self.apart(&name.text, |compiler| {
            let first = compiler.symbols.len() as u32;
            Ok(Stated {
                name: name.text.clone(),
                proof: format!("follows {}", rocq_name(item, name)),
                span: item.module.is_none().then_some(name.span),
                is_automatic: lemma.is_automatic,
                parameters: compiler.parameters(&lemma.signature)?,
                needed: compiler.condition(&lemma.requires, true)?,
                given: compiler.condition(&lemma.ensures, !lemma.is_automatic)?,
                names: compiler
                    .names
                    .clone()
                    .split_off(&crashproof_logic::Var(first)),
            })
        })?;
        if self.theory.reading(&stated).is_none() {
            let message = "a lemma must pass its arrays to functions as they are";
            return Err(Problem::new(name.span, message));
        }
        self.theory.modules.extend(item.module);
        Ok(self.theory.add_stated(stated))
    }

    /// The position of a lemma, and its arguments.
    pub(super) fn application(&mut self, expr: &Expr) -> Compiled<(usize, Vec<Value>)> {
        let wrong = Problem::new(expr.span, "`use` needs a lemma that is not automatic");
        let ExprKind::Call(name, arguments) = &expr.kind else {
            return Err(wrong);
        };
        let (item, signature) = self.lookup(name, arguments)?;
        let known = self
            .theory
            .position(Claim::Stated(digest(&name.text), None));
        let position = match &item.kind {
            ItemKind::Lemma(lemma) if known.is_none() && !lemma.is_automatic => {
                self.state(item, lemma)?
            }
            _ => known,
        };
        Ok((position.ok_or(wrong)?, self.values(signature, arguments)?))
    }
}
