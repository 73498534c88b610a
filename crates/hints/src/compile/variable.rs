//! What a name stands for: a bound variable, a ghost, or something that the C program declares.

use crashproof_binary::{Home, Reading, Register, Routine, Type, Variable, View};
use crashproof_spec::formula::Value;
use crashproof_spec::{Ghost, Observation, Problem, Span};

use super::scope::{Moment, Scope, Site};
use super::values::{Compiled, Operand, Place, sequence, typed};
use super::{arithmetic, memory};
use crate::syntax::tree::{Binder, TypeName};

const KEEP_VARIABLES: &str = "begin the hints with `optimize 0;` or `optimize 2 except hinted;`";

fn plain_type(words: &str) -> Option<Type> {
    let has = |word| words.split(' ').any(|other| other == word);
    let bits = match () {
        _ if has("void") => return Some(Type::Void),
        _ if has("char") => 8,
        _ if has("short") => 16,
        _ if has("long") => 64,
        _ if has("int") || has("signed") || has("unsigned") => 32,
        _ => return None,
    };
    let signed = !has("unsigned");
    Some(Type::Integer(View { signed, bits }))
}

fn unit(scope: &Scope) -> Option<usize> {
    scope.moment.routine().map(|routine| routine.unit)
}

pub fn named_type(scope: &Scope, words: &str) -> Option<Type> {
    let declared = || scope.declarations().named_type(words, unit(scope)).cloned();
    match words {
        "integer" => Some(Type::Integer(View::signed(64))),
        _ => plain_type(words).or_else(declared),
    }
}

pub fn resolve(scope: &Scope, name: &TypeName) -> Compiled<Type> {
    let Some(base) = named_type(scope, &name.words.text) else {
        let message = format!("the program has no type `{}`", name.words.text);
        return Err(Problem::new(name.words.span, message));
    };
    Ok((0..name.stars).fold(base, |target, _| Type::Pointer(target.into())))
}

/// Binds a name to numbers that `make` gives.
pub fn bind(
    scope: &mut Scope,
    binder: &Binder,
    mut make: impl FnMut(&mut Scope) -> Value,
) -> Compiled<Operand> {
    let (kind, value) = (resolve(scope, &binder.kind)?, make(scope));
    if let Value::Symbol(symbol) = value {
        scope.names.insert(symbol, binder.name.text.clone());
    }
    let operand = match binder.is_array {
        true => Operand::Sequence(value, make(scope)),
        false => typed(value, &kind),
    };
    (scope.moment.bindings).push((binder.name.text.clone(), operand.clone()));
    Ok(operand)
}

/// With whether it is an array.
pub fn ghost(scope: &mut Scope, name: &str, span: Span) -> Compiled<Option<(Ghost, bool)>> {
    let mut locals = scope.activation.ghosts.iter();
    if let Some((_, ghost, is_array)) = locals.find(|ghost| ghost.0 == name)
        && scope.moment.expanding.is_empty()
    {
        return Ok(Some((*ghost, *is_array)));
    }
    let Some(index) = scope.global_ghosts.iter().position(|ghost| ghost.0 == name) else {
        return Ok(None);
    };
    if scope.activation.is_modular || scope.moment.routine().is_none() {
        let message = "a global ghost is out of reach in a modular function or a definition";
        return Err(Problem::new(span, message));
    }
    scope.used.insert(scope.global_ghosts[index].0);
    Ok(Some((Ghost::Global(index), scope.global_ghosts[index].1)))
}

pub fn named(scope: &mut Scope, name: &str, span: Span) -> Compiled<Operand> {
    if let Some((_, operand)) = scope
        .moment
        .bindings
        .iter()
        .rfind(|(other, _)| other == name)
    {
        return Ok(operand.clone());
    }
    if let Some((ghost, is_array)) = ghost(scope, name, span)? {
        let value = scope.observe(Observation::Ghost(ghost), span);
        return Ok(match is_array {
            true => sequence(value, View::signed(64), Value::number(0)),
            false => Operand::Number(value),
        });
    }
    if scope.moment.expanding.is_empty()
        && let Some(found) = local(scope, name, span)
    {
        return found;
    }
    let (declarations, unit) = (scope.declarations(), unit(scope));
    if let Some(global) = declarations.global(name, unit) {
        return variable(scope, global, 0, span);
    }
    if let Some(register) =
        (name.strip_prefix('\\')).and_then(|it| scope.debug.abi().register_named(it))
        && matches!(scope.moment.site, Site::At(..))
    {
        return Ok(in_register(
            scope,
            register,
            &Type::Integer(View::signed(64)),
            span,
        ));
    }
    let number = |value: i128| Ok(Operand::Number(Value::number(value)));
    match (
        name,
        declarations.enumerator(name, unit),
        scope.debug.address_of(name),
    ) {
        ("NULL" | "\\false", ..) => number(0),
        ("\\true", ..) => number(1),
        ("\\errno_offset", ..) => number(scope.debug.abi().errno_offset),
        ("\\thread", ..) if scope.moment.routine().is_some() => Ok(in_register(
            scope,
            scope.debug.abi().thread,
            &Type::Pointer(Type::Void.into()),
            span,
        )),
        (_, Some(value), _) => number(value),
        (_, _, Some(address)) => number(address.into()),
        _ => Err(unknown_name(scope, name, span)),
    }
}

fn unknown_name(scope: &Scope, name: &str, span: Span) -> Problem {
    let visible: Vec<&Variable> = match scope.moment.site {
        _ if !scope.moment.expanding.is_empty() => Vec::new(),
        Site::At(routine, pc) => routine.visible(pc).collect(),
        Site::Entry(routine) | Site::Return(routine) => routine.parameters().collect(),
        Site::Abstract => Vec::new(),
    };
    let names = visible.iter().rev().filter(|v| !v.name.is_empty());
    let names = Vec::from_iter(names.map(|variable| format!("`{}`", variable.name)));
    let problem = Problem::new(span, format!("nothing is called `{name}` here"));
    match names.is_empty() || !name.contains(char::is_lowercase) {
        true => problem.help(
            "hints see variables, enumerators, functions, and each macro that has one \
             definition and expands to an expression",
        ),
        false => problem.help(format!("the variables here are {}", names.join(", "))),
    }
}

fn local(scope: &mut Scope, name: &str, span: Span) -> Option<Compiled<Operand>> {
    let is_named = |variable: &&Variable| variable.name == name;
    match scope.moment.site {
        Site::Abstract => None,
        Site::At(routine, pc) => Some(variable(
            scope,
            routine.visible(pc).find(is_named)?,
            pc,
            span,
        )),
        Site::Return(routine) if name == "\\result" => Some(match routine.result.view() {
            Some(_) => Ok(in_register(
                scope,
                scope.debug.abi().result,
                &routine.result,
                span,
            )),
            None => Err(Problem::new(span, "the result is no integer or pointer")),
        }),
        Site::Return(routine) => {
            passed(scope, routine).iter().find(|it| it.0 == name)?;
            Some(return_to_entry(scope, span).and_then(|later| {
                let operand = named(scope, name, span);
                scope.moment = later;
                operand
            }))
        }
        Site::Entry(routine) => {
            let index = passed(scope, routine).iter().position(|it| it.0 == name)?;
            Some(parameter(scope, routine, index, span))
        }
    }
}

/// Where a slice of Rust has the pointer to its first element, and that pointer's type.
pub fn slice_start(scope: &Scope, kind: &Type) -> Option<(u64, Type)> {
    let member = |name| scope.declarations().member(kind, name);
    member("data_ptr").filter(|_| member("length").is_some())
}

/// The parameters with their types, one for each register. A slice takes two.
pub fn passed(scope: &Scope, routine: &Routine) -> Vec<(String, Type)> {
    let words = |Variable { name, kind, .. }: &Variable| match slice_start(scope, kind) {
        Some((_, pointer)) => vec![
            (name.clone(), pointer),
            (format!("{name}.length"), Type::Integer(View::unsigned(64))),
        ],
        None => vec![(name.clone(), kind.clone())],
    };
    routine.parameters().flat_map(words).collect()
}

/// In a contract, the length of a parameter that is a slice.
pub fn passed_length(scope: &mut Scope, slice: &str, span: Span) -> Option<Compiled<Operand>> {
    let is_own = scope.moment.expanding.is_empty();
    is_own.then(|| local(scope, &format!("{slice}.length"), span))?
}

/// By the calling convention, since the debug information holds only after the prologue.
fn parameter(scope: &mut Scope, routine: &Routine, index: usize, span: Span) -> Compiled<Operand> {
    let all = passed(scope, routine);
    let kinds = Vec::from_iter(all.iter().take(index + 1).map(|it| &it.1));
    let fits = |kind: &Type, most| {
        scope
            .declarations()
            .size_of(kind)
            .is_some_and(|size| size <= most)
    };
    let is_plain = kinds[index].view().is_some()
        && kinds.iter().all(|kind| fits(kind, 8))
        && fits(&routine.result, 16);
    let register = scope.debug.abi().integer_arguments().iter().nth(index);
    let Some(register) = register.filter(|_| is_plain) else {
        let count = scope.debug.abi().argument_count;
        let message = format!(
            "a contract can name only the first {count} parameters, if they are integers or \
             pointers, and no large `struct` is passed before them or returned"
        );
        return Err(Problem::new(span, message));
    };
    Ok(match in_register(scope, register, kinds[index], span) {
        Operand::Number(value) if value.sum().is_none() => {
            Operand::Number(one_name(scope, value, span))
        }
        plain => plain,
    })
}

/// A range must be spelled alike when it is lent and when it is given back. So in a modular
/// contract, a parameter that is no sum gets a name.
fn one_name(scope: &mut Scope, value: Value, span: Span) -> Value {
    if !scope.activation.is_modular || scope.moment.kept_body.is_none() {
        return value;
    }
    if let Some((_, name)) = scope.activation.named.iter().find(|it| it.0 == value) {
        return name.clone();
    }
    let name = scope.observe(Observation::Found, span);
    scope.activation.named.push((value, name.clone()));
    name
}

/// A register holds even an `unsigned` of 32 bits with its sign extended.
fn in_register(scope: &mut Scope, register: Register, kind: &Type, span: Span) -> Operand {
    let view = kind.view().unwrap_or(View::unsigned(64));
    let part = scope.debug.abi().part(register, view);
    let word = Observation::Register(part, view.signed || view.bits == 32);
    let value = scope.observe(word, span);
    match view == View::unsigned(32) {
        true => Operand::Number(arithmetic::remainder(scope, value, view.span().into())),
        false => typed(value, kind),
    }
}

fn value_of(scope: &mut Scope, reading: &Reading, span: Span) -> Compiled<Value> {
    Ok(match reading {
        Reading::Constant(value) => Value::number(*value),
        Reading::Register(register) => scope.observe(Observation::Register(*register, false), span),
        Reading::Plus(base, offset) => value_of(scope, base, span)?.plus(Value::number(*offset)),
        Reading::Word(address) => {
            let address = value_of(scope, address, span)?;
            memory::load(scope, &address, View::unsigned(64), span)?
        }
    })
}

fn variable(scope: &mut Scope, variable: &Variable, pc: u64, span: Span) -> Compiled<Operand> {
    let kind = &variable.kind;
    Ok(match variable.home(pc) {
        Some(Home::At(address)) => {
            Operand::Place(Place::new(value_of(scope, address, span)?, kind))
        }
        Some(Home::Is(Reading::Register(register))) => in_register(scope, *register, kind, span),
        Some(Home::Is(value)) => typed(value_of(scope, value, span)?, kind),
        None => {
            let message = format!("the optimiser has left no `{}` here", variable.name);
            return Err(Problem::new(span, message).help(KEEP_VARIABLES));
        }
    })
}

/// Goes back to the function's entry, and gives the moment to go on from.
pub fn return_to_entry<'a>(scope: &mut Scope<'a>, span: Span) -> Compiled<Moment<'a>> {
    let Some(mut entry) = scope.activation.entry.clone() else {
        let message = "there is no earlier state to speak of here";
        return Err(Problem::new(span, message).help("an inlined function has no entry"));
    };
    entry.bindings.clone_from(&scope.moment.bindings);
    entry.expanding.clone_from(&scope.moment.expanding);
    Ok(std::mem::replace(&mut scope.moment, entry))
}
