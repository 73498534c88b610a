//! Uses of what a file declares. A definition that is not recursive is expanded where it is used.

use std::collections::BTreeMap;
use std::mem;

use crashproof_binary::DebugInfo;
use crashproof_logic::DefinitionId;
use crashproof_spec::formula::Value;
use crashproof_spec::stated::{Condition, Function, Parameter, Stated};
use crashproof_spec::{Claim, Observation, Problem, Span, Theory, digest};

use super::lower::clauses_of;
use super::scope::{Scope, Site};
use super::values::{Body, Compiled, Instance, Operand, Part, typed};
use super::{lower, memory, variable};
use crate::syntax::File;
use crate::syntax::tree::{Expr, ExprKind, Item, ItemKind, Lemma, Name, Signature};

/// Of definitions in each other.
const DEEPEST_EXPANSION: usize = 24;

/// Compiles expressions, which may use the declarations of their file.
pub struct Compiler<'f> {
    pub file: &'f File,
    pub declared: BTreeMap<&'f str, &'f Item>,
    /// The recursive predicates that have been begun, and why any could not be finished.
    pub begun: BTreeMap<DefinitionId, Option<Problem>>,
    /// The recursive functions that are being defined, each with the value of its own call.
    pub recursing: Vec<(DefinitionId, Value)>,
    pub scope: Scope<'f>,
}

fn rocq_name(item: &Item, name: &Name) -> String {
    match item.module {
        Some(module) => format!("Crashproof.{module}.{}", name.text.trim_start_matches('\\')),
        None => format!("Hints.Lemmas.{}", name.text),
    }
}

impl<'f> Compiler<'f> {
    pub fn of(file: &'f File, debug: &'f DebugInfo) -> Self {
        let mut compiler = Self {
            file,
            declared: BTreeMap::new(),
            begun: BTreeMap::new(),
            recursing: Vec::new(),
            scope: Scope::new(debug),
        };
        for item in &file.items {
            let Some(name) = item.kind.name() else {
                continue;
            };
            if compiler.declared.contains_key(name.text.as_str()) {
                let message = format!("`{}` is declared twice", name.text);
                compiler
                    .scope
                    .problems
                    .push(Problem::new(name.span, message));
                continue;
            }
            compiler.declared.insert(&name.text, item);
            if let ItemKind::Ghost(binder) = &item.kind {
                compiler
                    .scope
                    .global_ghosts
                    .push((&name.text, binder.is_array));
            }
        }
        compiler
    }

    pub fn report_unused(&mut self) {
        // What a faulty hint would have used is not known.
        let is_sure = self.scope.problems.is_empty();
        for (name, item) in self.declared.iter().filter(|_| is_sure) {
            if let Some(declared) = item.kind.name().filter(|_| item.module.is_none())
                && !self.scope.used.contains(name)
            {
                let message = format!("no hint uses `{name}`");
                self.scope
                    .problems
                    .push(Problem::new(declared.span, message));
            }
        }
    }

    pub fn lookup(
        &mut self,
        name: &Name,
        arguments: &[Expr],
    ) -> Compiled<(&'f Item, &'f Signature)> {
        let unknown = || Problem::new(name.span, format!("the hints declare no `{}`", name.text));
        let item = *self.declared.get(name.text.as_str()).ok_or_else(unknown)?;
        let (ItemKind::Logic(signature, _)
        | ItemKind::Predicate(signature, _)
        | ItemKind::Lemma(Lemma { signature, .. })) = &item.kind
        else {
            return Err(Problem::new(name.span, "a ghost takes no arguments"));
        };
        self.scope.used.insert(&signature.name.text);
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
                typed(
                    self.value(argument)?,
                    &variable::resolve(&self.scope, &parameter.kind)?,
                )
            };
            bound.push((parameter.name.text.clone(), operand));
        }
        Ok(bound)
    }

    pub fn values(&mut self, signature: &Signature, arguments: &[Expr]) -> Compiled<Vec<Value>> {
        let operands = self.arguments(signature, arguments)?.into_iter();
        let values = operands.flat_map(|(_, operand)| match operand {
            Operand::Sequence(array, first) => vec![array, first],
            Operand::Number(value) | Operand::Pointer(value, _) => vec![value],
            Operand::Place(_) => unreachable!("an argument is read"),
        });
        Ok(values.collect())
    }

    pub fn expand<T>(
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
        let expanding = &self.scope.moment.expanding;
        if expanding.contains(&name.text.as_str()) || expanding.len() > DEEPEST_EXPANSION {
            let help = "declare it without a body, and define it in the lemma file";
            return Err(Problem::new(span, "this is recursive, or nested too deeply").help(help));
        }
        let bindings = self.arguments(signature, arguments)?;
        let outer = mem::replace(&mut self.scope.moment.bindings, bindings);
        self.scope.moment.clause = self.scope.origin(span).clause;
        self.scope.moment.expanding.push(&signature.name.text);
        let compiled = compile(self, body);
        self.scope.moment.expanding.pop();
        self.scope.moment.bindings = outer;
        compiled
    }

    /// Compiles a declaration once, apart from the hint that uses it.
    pub fn apart<T>(
        &mut self,
        owner: &str,
        compile: impl FnOnce(&mut Self) -> Compiled<T>,
    ) -> Compiled<T> {
        let (moment, activation) = (
            self.scope.moment.clone(),
            mem::take(&mut self.scope.activation),
        );
        let outer = mem::replace(&mut self.scope.owner, (owner.to_owned(), 0));
        self.scope.enter(Site::Abstract);
        let compiled = compile(self);
        (self.scope.moment, self.scope.activation, self.scope.owner) = (moment, activation, outer);
        compiled
    }

    pub fn parameters(&mut self, signature: &Signature) -> Compiled<Vec<Parameter>> {
        let mut all = Vec::new();
        for binder in &signature.parameters {
            all.push(
                match variable::bind(&mut self.scope, binder, |scope| {
                    Value::Symbol(scope.symbol())
                })? {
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

    pub fn is_recursive(&self, name: &str) -> bool {
        let item = self.declared.get(name).map(|item| &item.kind);
        matches!(item, Some(ItemKind::Predicate(_, body)) if body.calls(name))
            || self.scope.moment.expanding.contains(&name)
            || self.begun.contains_key(&Theory::id(name))
    }

    pub fn instance(&mut self, expr: &Expr) -> Compiled<Instance> {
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
                let definition = lower::definition(
                    &mut compiler.scope,
                    Some(name.text.clone()),
                    &parameters,
                    &body,
                )?;
                compiler.scope.theory.add_predicate(id, definition);
                Ok(())
            });
            self.begun.insert(id, defined.err());
        }
        match self.begun.get(&id).cloned().flatten() {
            Some(problem) => Err(problem),
            None => Ok((id, self.values(signature, arguments)?)),
        }
    }

    pub fn call(&mut self, name: &Name, arguments: &[Expr], span: Span) -> Compiled<Operand> {
        if let ("\\old", [expr]) = (name.text.as_str(), arguments) {
            return self.old(expr);
        }
        if let (which @ ("\\size" | "\\offset"), [expr]) = (name.text.as_str(), arguments) {
            let (pointer, _) = self.pointer(expr)?;
            let pointer = memory::unowned(&mut self.scope, &pointer, span)?;
            let observation = if which == "\\size" {
                Observation::Size
            } else {
                Observation::Offset
            };
            return Ok(Operand::Number(
                self.scope.observe(observation(pointer), span),
            ));
        }
        let (item, signature) = self.lookup(name, arguments)?;
        match &item.kind {
            ItemKind::Logic(_, Some(_)) => self.expand(name, arguments, span, Self::rvalue),
            _ if item.module == Some("Library.Replies") && !self.scope.theory.has_replies() => {
                Err(Problem::new(span, "this speaks of a specification")
                    .help("name one with --spec"))
            }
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
        if self.scope.theory.functions.contains_key(&id) {
            return id;
        }
        self.scope.theory.modules.extend(item.module);
        let function = Function {
            rocq: rocq_name(item, name),
            takes_array: signature.parameters.iter().map(|p| p.is_array).collect(),
            span: item.module.is_none().then_some(name.span),
        };
        self.scope.theory.add_function(id, function);
        for item in &self.file.items {
            if let ItemKind::Lemma(lemma) = &item.kind
                && lemma.is_automatic
                && lemma.ensures.iter().any(|claim| claim.calls(&name.text))
                && self.scope.used.insert(&lemma.signature.name.text)
            {
                let stated = self.state(item, lemma);
                self.scope.or_report(stated);
            }
        }
        id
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
            let first = compiler.scope.symbols.len() as u32;
            Ok(Stated {
                name: name.text.clone(),
                proof: format!("follows {}", rocq_name(item, name)),
                span: item.module.is_none().then_some(name.span),
                is_automatic: lemma.is_automatic,
                parameters: compiler.parameters(&lemma.signature)?,
                needed: compiler.condition(&lemma.requires, true)?,
                given: compiler.condition(&lemma.ensures, !lemma.is_automatic)?,
                names: compiler
                    .scope
                    .names
                    .clone()
                    .split_off(&crashproof_logic::Var(first)),
            })
        })?;
        if self.scope.theory.reading(&stated).is_none() {
            let message = "a lemma must pass its arrays to functions as they are";
            return Err(Problem::new(name.span, message));
        }
        self.scope.theory.modules.extend(item.module);
        Ok(self.scope.theory.add_stated(stated))
    }

    /// The position of a lemma, and its arguments.
    pub fn application(&mut self, expr: &Expr) -> Compiled<(usize, Vec<Value>)> {
        let wrong = Problem::new(expr.span, "`use` needs a lemma that is not automatic");
        let ExprKind::Call(name, arguments) = &expr.kind else {
            return Err(wrong);
        };
        let (item, signature) = self.lookup(name, arguments)?;
        let known = self
            .scope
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
