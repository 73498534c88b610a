//! Functions that a file defines by recursion on a count: `f(s, n) = n <= 0 ? BASE : STEP`, where the
//! step may use `f(s, n - 1)`. They need no lemma file.

use crashproof_logic::{DefinitionId, Var};
use crashproof_spec::formula::{Formula, Order, Symbol, Value};
use crashproof_spec::stated::{Condition, Function, Parameter, Stated};
use crashproof_spec::{Claim, ITEM, Problem, Span, Theory, digest};

use super::declaration::Compiler;
use super::lower::clauses_of;
use super::values::Compiled;
use crate::syntax::tree::{Expr, ExprKind, ItemKind, Name, Signature};

const MODULE: &str = "Library.Recursion";

fn is_name(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Name(own) if own == name)
}

fn is_one_less(expr: &Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Binary("-", a, b) if is_name(a, name) && matches!(b.kind, ExprKind::Number(1)))
}

fn mentions(expr: &Expr, name: &str) -> bool {
    is_name(expr, name) || expr.children().iter().any(|it| mentions(it, name))
}

struct Recursion<'f> {
    signature: &'f Signature,
    /// The position of the count among the parameters.
    count: usize,
    base: &'f Expr,
    step: &'f Expr,
}

impl<'f> Recursion<'f> {
    fn of(signature: &'f Signature, body: &'f Expr) -> Compiled<Self> {
        let read = || {
            let ExprKind::Choice(test, base, step) = &body.kind else {
                return None;
            };
            let ExprKind::Binary("<=", count, zero) = &test.kind else {
                return None;
            };
            let mut parameters = signature.parameters.iter();
            let count = parameters.position(|it| !it.is_array && is_name(count, &it.name.text))?;
            let found = Self {
                signature,
                count,
                base,
                step,
            };
            let is_plain =
                matches!(zero.kind, ExprKind::Number(0)) && !base.calls(&signature.name.text);
            (is_plain && found.descends(step)).then_some(found)
        };
        read().ok_or_else(|| {
            let help = "write `n <= 0 ? BASE : STEP`, where the step calls it with `n - 1` and the \
                        same other arguments; or define it in the lemma file";
            Problem::new(body.span, "this recursive definition has no count").help(help)
        })
    }

    fn is_own_call(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Call(name, _) if name.text == self.signature.name.text)
    }

    fn descends(&self, expr: &Expr) -> bool {
        let (parts, parameters) = (expr.children(), &self.signature.parameters);
        if !self.is_own_call(expr) {
            return parts.iter().all(|part| self.descends(part));
        }
        let mut each = parts.iter().zip(parameters).enumerate();
        parts.len() == parameters.len()
            && each.all(|(position, (argument, it))| match position == self.count {
                true => is_one_less(argument, &it.name.text),
                false => is_name(argument, &it.name.text),
            })
    }

    /// Whether an expression reads an array only at the count less one.
    fn reads_last(&self, expr: &Expr, array: &str) -> bool {
        match &expr.kind {
            ExprKind::Index(a, index) if is_name(a, array) => {
                is_one_less(index, &self.signature.parameters[self.count].name.text)
            }
            _ if self.is_own_call(expr) => true,
            _ => {
                !is_name(expr, array) && expr.children().iter().all(|it| self.reads_last(it, array))
            }
        }
    }

    fn id(&self) -> DefinitionId {
        Theory::id(&self.signature.name.text)
    }

    fn counter(&self, parameters: &[Parameter]) -> Symbol {
        Parameter::symbols(&parameters[self.count..])[0]
    }

    /// The function on these parameters, with a count of its own.
    fn call(&self, parameters: &[Parameter], less: i128) -> Value {
        let operand = |symbol| match symbol == self.counter(parameters) && less > 0 {
            true => Value::Symbol(symbol).minus(Value::number(less)),
            false => Value::Symbol(symbol),
        };
        let operands = Parameter::symbols(parameters).into_iter().map(operand);
        Value::Call(self.id(), operands.collect())
    }

    /// A lemma with these parameters, which says nothing yet. Its symbols begin at `first`.
    fn lemma(
        &self,
        compiler: &Compiler,
        tactic: &str,
        parameters: &[Parameter],
        first: usize,
    ) -> Stated {
        Stated {
            name: format!("{tactic} {}", self.signature.name.text),
            proof: format!("Crashproof.{MODULE}.{tactic}"),
            span: None,
            is_automatic: false,
            parameters: parameters.to_vec(),
            names: compiler.scope.names.clone().split_off(&Var(first as u32)),
            needed: Condition::default(),
            given: Condition::default(),
        }
    }

    /// The step, in which the function's own call is this value.
    fn step_from(&self, compiler: &mut Compiler<'f>, before: Value) -> Compiled<Value> {
        compiler.recursing.push((self.id(), before));
        let step = compiler.value(self.step);
        compiler.recursing.pop();
        step
    }

    /// Adds the function, and its equation as an automatic lemma.
    fn define(&self, compiler: &mut Compiler<'f>) -> Compiled<DefinitionId> {
        let (name, id) = (&self.signature.name, self.id());
        if compiler.scope.theory.functions.contains_key(&id) {
            return Ok(id);
        }
        compiler.apart(&name.text, |compiler| {
            let first = compiler.scope.symbols.len();
            let parameters = compiler.parameters(self.signature)?;
            let (count, before) = (self.counter(&parameters), compiler.scope.symbol());
            compiler.recursing.push((id, Value::Symbol(before)));
            let base = compiler.value(self.base);
            compiler.recursing.pop();
            let (base, step) = (base?, self.step_from(compiler, Value::Symbol(before))?);
            let unrolled = self.step_from(compiler, self.call(&parameters, 1))?;

            let case = |unless, value| {
                let equation = self.call(&parameters, 0).is(Order::Same, value);
                Formula::Any(vec![
                    Value::Symbol(count).is(unless, Value::number(0)),
                    equation,
                ])
            };
            let cases = vec![
                case(Order::Above, base.clone()),
                case(Order::AtMost, unrolled),
            ];
            let mut equation = self.lemma(compiler, "unroll", &parameters, first);
            equation.is_automatic = true;
            equation.given.clauses = clauses_of(&Formula::All(cases), name.span)?;
            let theory = &mut compiler.scope.theory;
            let rocq = theory.recursion(&equation, [count, before], [&base, &step]);
            let message = "a recursive definition must pass its arrays to functions as they are";
            let function = Function {
                rocq: rocq.ok_or(Problem::new(name.span, message))?,
                takes_array: (self.signature.parameters.iter().map(|it| it.is_array)).collect(),
                span: None,
            };
            theory.modules.insert(MODULE);
            theory.add_function(id, function);
            theory.add_stated(equation);
            Ok(id)
        })
    }

    /// The position of the lemma that the function has one value on arrays that agree below the count.
    /// It takes the arguments of one call, and then the arrays of the other.
    fn same(&self, compiler: &mut Compiler<'f>, span: Span) -> Compiled<usize> {
        let (name, binders) = (&self.signature.name.text, &self.signature.parameters);
        let mut arrays = binders
            .iter()
            .filter(|it| it.is_array)
            .map(|it| &it.name.text);
        if !arrays.all(|it| !mentions(self.base, it) && self.reads_last(self.step, it)) {
            let message =
                format!("`{name}` reads more of its arrays than the element before its count");
            return Err(Problem::new(span, message));
        }
        let claim = Claim::Stated(digest(&format!("agree {name}")), None);
        if let Some(position) = compiler.scope.theory.position(claim) {
            return Ok(position);
        }
        compiler.apart(name, |compiler| {
            let first = compiler.scope.symbols.len();
            let one = compiler.parameters(self.signature)?;
            let (mut other, mut all, mut agreements) = (one.clone(), one.clone(), Vec::new());
            for parameter in &mut other {
                let Parameter::Array(array, start) = *parameter else {
                    continue;
                };
                let [copy, its_start, k] = [(); 3].map(|()| compiler.scope.symbol());
                *parameter = Parameter::Array(copy, its_start);
                all.push(parameter.clone());
                let [array, start, copy, its_start, index] =
                    [array, start, copy, its_start, k].map(Value::Symbol);
                let item =
                    |array, start: Value| Value::Call(ITEM, vec![array, start.plus(index.clone())]);
                let cases = vec![
                    index.clone().is(Order::Below, Value::number(0)),
                    index
                        .clone()
                        .is(Order::AtLeast, Value::Symbol(self.counter(&one))),
                    item(array, start).is(Order::Same, item(copy, its_start)),
                ];
                agreements.push(Formula::Forall(vec![k], Formula::Any(cases).into()));
            }
            let mut lemma = self.lemma(compiler, "agree", &all, first);
            let equation = self.call(&one, 0).is(Order::Same, self.call(&other, 0));
            lemma.needed.clauses = clauses_of(&Formula::All(agreements), span)?;
            lemma.given.clauses = clauses_of(&equation, span)?;
            Ok((compiler.scope.theory.add_stated(lemma)).expect("it is not automatic"))
        })
    }
}

fn declared<'f>(compiler: &Compiler<'f>, name: &Name) -> Option<Compiled<Recursion<'f>>> {
    match &compiler.declared.get(name.text.as_str())?.kind {
        ItemKind::Logic(signature, Some(body)) if body.calls(&name.text) => {
            Some(Recursion::of(signature, body))
        }
        _ => None,
    }
}

/// The value of a call, if its function is defined by recursion.
pub fn call(compiler: &mut Compiler, name: &Name, arguments: &[Expr]) -> Compiled<Option<Value>> {
    let Some(recursion) = declared(compiler, name).transpose()? else {
        return Ok(None);
    };
    match compiler
        .recursing
        .iter()
        .position(|it| it.0 == recursion.id())
    {
        Some(depth)
            if depth + 1 == compiler.recursing.len()
                && compiler.scope.moment.expanding.is_empty() =>
        {
            return Ok(Some(compiler.recursing[depth].1.clone()));
        }
        Some(_) => {
            return Err(Problem::new(
                name.span,
                "this is recursive by way of another definition",
            ));
        }
        None => {}
    }
    compiler.lookup(name, arguments)?;
    let id = recursion.define(compiler)?;
    Ok(Some(Value::Call(
        id,
        compiler.values(recursion.signature, arguments)?,
    )))
}

/// `use \same(f(a, n), b);` gives `f(a, n) == f(b, n)`.
pub fn same<'f>(
    compiler: &mut Compiler<'f>,
    arguments: &[Expr],
    span: Span,
) -> Compiled<(usize, Vec<Value>)> {
    let wrong = || {
        let message = "`\\same` takes a call of a recursive definition, and another array for each of its arrays";
        Problem::new(span, message).help("write `use \\same(f(a, n), b);`")
    };
    let (call, others) = arguments.split_first().ok_or_else(wrong)?;
    let ExprKind::Call(name, _) = &call.kind else {
        return Err(wrong());
    };
    let recursion = declared(compiler, name).ok_or_else(wrong)??;
    let arrays = recursion
        .signature
        .parameters
        .iter()
        .filter(|it| it.is_array);
    let (Value::Call(_, mut values), true) =
        (compiler.value(call)?, arrays.count() == others.len())
    else {
        return Err(wrong());
    };
    for other in others {
        values.extend(<[Value; 2]>::from(compiler.sequence(other)?));
    }
    Ok((recursion.same(compiler, span)?, values))
}
