//! What a name stands for: a bound variable, a ghost, or something that the C program declares.

use crashproof_binary::{Declarations, Home, Reading, Register, Routine, Type, Variable, View};

use super::memory::Place;
use super::{Compiled, Compiler, Operand, Site};
use crate::formula::Value;
use crate::syntax::tree::{Binder, Expr, TypeName};
use crate::{Ghost, Observation, Problem, Span, element_tag};

const THREAD: Register = Register(4);
const ARGUMENT_REGISTERS: usize = 8;
const KEEP_VARIABLES: &str = "begin the hints with `optimize 0;`";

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

pub(super) fn typed(value: Value, kind: &Type) -> Operand {
    match kind {
        Type::Pointer(target) => Operand::Pointer(value, *target.clone()),
        _ => Operand::Number(value),
    }
}

pub(super) fn sequence(contents: Value, view: View, first: Value) -> Operand {
    let array = contents.times(32).plus(Value::number(element_tag(view)));
    Operand::Sequence(array, first)
}

impl<'f> Compiler<'f> {
    pub(super) fn declarations(&self) -> &'f Declarations {
        self.debug.declarations()
    }

    fn unit(&self) -> Option<usize> {
        self.scene.routine().map(|routine| routine.unit)
    }

    pub(super) fn named_type(&self, words: &str) -> Option<Type> {
        let declared = || self.declarations().named_type(words, self.unit()).cloned();
        match words {
            "integer" => Some(Type::Integer(View::signed(64))),
            _ => plain_type(words).or_else(declared),
        }
    }

    pub(super) fn resolve(&self, name: &TypeName) -> Compiled<Type> {
        let Some(base) = self.named_type(&name.words.text) else {
            let message = format!("the program has no type `{}`", name.words.text);
            return Err(Problem::new(name.words.span, message));
        };
        Ok((0..name.stars).fold(base, |target, _| Type::Pointer(target.into())))
    }

    /// Binds a name to numbers that `make` gives.
    pub(super) fn bind(
        &mut self,
        binder: &Binder,
        mut make: impl FnMut(&mut Self) -> Value,
    ) -> Compiled<Operand> {
        let (kind, value) = (self.resolve(&binder.kind)?, make(self));
        if let Value::Symbol(symbol) = value {
            self.names.insert(symbol, binder.name.text.clone());
        }
        let operand = match binder.is_array {
            true => Operand::Sequence(value, make(self)),
            false => typed(value, &kind),
        };
        (self.scene.bindings).push((binder.name.text.clone(), operand.clone()));
        Ok(operand)
    }

    /// With whether it is an array.
    pub(super) fn ghost(&mut self, name: &str, span: Span) -> Compiled<Option<(Ghost, bool)>> {
        let mut locals = self.activation.ghosts.iter();
        if let Some((_, ghost, is_array)) = locals.find(|ghost| ghost.0 == name)
            && self.scene.expanding.is_empty()
        {
            return Ok(Some((*ghost, *is_array)));
        }
        let Some(index) = self.global_ghosts.iter().position(|ghost| ghost.0 == name) else {
            return Ok(None);
        };
        if self.activation.is_modular || self.scene.routine().is_none() {
            let message = "a global ghost is out of reach in a modular function or a definition";
            return Err(Problem::new(span, message));
        }
        self.used.insert(self.global_ghosts[index].0);
        Ok(Some((Ghost::Global(index), self.global_ghosts[index].1)))
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> Compiled<Operand> {
        if let Some((_, operand)) = self.scene.bindings.iter().rfind(|(other, _)| other == name) {
            return Ok(operand.clone());
        }
        if let Some((ghost, is_array)) = self.ghost(name, span)? {
            let value = self.observe(Observation::Ghost(ghost), span);
            return Ok(match is_array {
                true => sequence(value, View::signed(64), Value::number(0)),
                false => Operand::Number(value),
            });
        }
        if self.scene.expanding.is_empty()
            && let Some(found) = self.local(name, span)
        {
            return found;
        }
        let (declarations, unit) = (self.declarations(), self.unit());
        if let Some(global) = declarations.global(name, unit) {
            return self.variable(global, 0, span);
        }
        let mut registers = (1..32).map(Register);
        if let Some(register) = registers.find(|r| name.strip_prefix('\\') == Some(&r.to_string()))
            && matches!(self.scene.site, Site::At(..))
        {
            return Ok(self.in_register(register, &Type::Integer(View::signed(64)), span));
        }
        let number = |value: i128| Ok(Operand::Number(Value::number(value)));
        match (
            name,
            declarations.enumerator(name, unit),
            self.debug.address_of(name),
        ) {
            ("NULL" | "\\false", ..) => number(0),
            ("\\true", ..) => number(1),
            ("\\thread", ..) if self.scene.routine().is_some() => {
                Ok(self.in_register(THREAD, &Type::Pointer(Type::Void.into()), span))
            }
            (_, Some(value), _) => number(value),
            (_, _, Some(address)) => number(address.into()),
            _ => Err(self.unknown_name(name, span)),
        }
    }

    fn unknown_name(&self, name: &str, span: Span) -> Problem {
        let visible: Vec<&Variable> = match self.scene.site {
            _ if !self.scene.expanding.is_empty() => Vec::new(),
            Site::At(routine, pc) => routine.visible(pc).collect(),
            Site::Entry(routine) | Site::Return(routine) => routine.parameters().collect(),
            Site::Abstract => Vec::new(),
        };
        let names = visible.iter().rev().filter(|v| !v.name.is_empty());
        let names = Vec::from_iter(names.map(|variable| format!("`{}`", variable.name)));
        let problem = Problem::new(span, format!("nothing is called `{name}` here"));
        match names.is_empty() || !name.contains(char::is_lowercase) {
            true => problem.help("hints see variables, enumerators and functions, but no macros"),
            false => problem.help(format!("the variables here are {}", names.join(", "))),
        }
    }

    fn local(&mut self, name: &str, span: Span) -> Option<Compiled<Operand>> {
        let is_named = |variable: &&Variable| variable.name == name;
        match self.scene.site {
            Site::Abstract => None,
            Site::At(routine, pc) => {
                Some(self.variable(routine.visible(pc).find(is_named)?, pc, span))
            }
            Site::Return(routine) if name == "\\result" => Some(match routine.result.view() {
                Some(_) => Ok(self.in_register(Register::RESULT, &routine.result, span)),
                None => Err(Problem::new(span, "the result is no integer or pointer")),
            }),
            Site::Return(routine) => {
                routine.parameters().find(is_named)?;
                Some(self.at_entry(span, |compiler| compiler.name(name, span)))
            }
            Site::Entry(routine) => {
                let index = routine.parameters().position(|v| is_named(&v))?;
                Some(self.parameter(routine, index, span))
            }
        }
    }

    /// By the calling convention, since the debug information holds only after the prologue.
    fn parameter(&mut self, routine: &Routine, index: usize, span: Span) -> Compiled<Operand> {
        let kinds = Vec::from_iter(routine.parameters().take(index + 1).map(|v| &v.kind));
        let fits = |kind: &Type, most| {
            self.declarations()
                .size_of(kind)
                .is_some_and(|size| size <= most)
        };
        let is_plain = index < ARGUMENT_REGISTERS
            && kinds[index].view().is_some()
            && kinds.iter().all(|kind| fits(kind, 8))
            && fits(&routine.result, 16);
        if !is_plain {
            let message = "a contract can name only the first 8 parameters, if they are integers or \
                           pointers, and no large `struct` is passed before them or returned";
            return Err(Problem::new(span, message));
        }
        let register = Register(Register::FIRST_ARGUMENT.0 + index as u8);
        Ok(self.in_register(register, kinds[index], span))
    }

    /// A register holds even an `unsigned` of 32 bits with its sign extended.
    fn in_register(&mut self, register: Register, kind: &Type, span: Span) -> Operand {
        let view = kind.view().unwrap_or(View::unsigned(64));
        let word = Observation::Register(register, view.signed || view.bits == 32);
        let value = self.observe(word, span);
        match view == View::unsigned(32) {
            true => Operand::Number(self.remainder(value, view.span().into())),
            false => typed(value, kind),
        }
    }

    fn reading(&mut self, reading: &Reading, span: Span) -> Compiled<Value> {
        Ok(match reading {
            Reading::Constant(value) => Value::number(*value),
            Reading::Register(register) => {
                self.observe(Observation::Register(*register, false), span)
            }
            Reading::Plus(base, offset) => self.reading(base, span)?.plus(Value::number(*offset)),
            Reading::Word(address) => {
                let address = self.reading(address, span)?;
                self.load(&address, View::unsigned(64), span)?
            }
        })
    }

    fn variable(&mut self, variable: &Variable, pc: u64, span: Span) -> Compiled<Operand> {
        let kind = &variable.kind;
        Ok(match variable.home(pc) {
            Some(Home::At(address)) => {
                Operand::Place(Place::new(self.reading(address, span)?, kind))
            }
            Some(Home::Is(Reading::Register(register))) => self.in_register(*register, kind, span),
            Some(Home::Is(value)) => typed(self.reading(value, span)?, kind),
            None => {
                let message = format!("the optimiser has left no `{}` here", variable.name);
                return Err(Problem::new(span, message).help(KEEP_VARIABLES));
            }
        })
    }

    /// Compiles in the scene of the function's entry.
    fn at_entry(
        &mut self,
        span: Span,
        compile: impl FnOnce(&mut Self) -> Compiled<Operand>,
    ) -> Compiled<Operand> {
        let Some(mut entry) = self.activation.entry.clone() else {
            let message = "there is no earlier state to speak of here";
            return Err(Problem::new(span, message).help("an inlined function has no entry"));
        };
        entry.bindings.clone_from(&self.scene.bindings);
        entry.expanding.clone_from(&self.scene.expanding);
        let later = std::mem::replace(&mut self.scene, entry);
        let operand = compile(self);
        self.scene = later;
        operand
    }

    /// `\old(expr)`. An array keeps its old elements, and a pointer its old target.
    pub(super) fn old(&mut self, expr: &Expr) -> Compiled<Operand> {
        self.at_entry(expr.span, |compiler| compiler.rvalue(expr))
    }

    pub(super) fn old_sequence(&mut self, expr: &Expr) -> Compiled<Operand> {
        self.at_entry(expr.span, |compiler| {
            let (array, first) = compiler.sequence(expr)?;
            Ok(Operand::Sequence(array, first))
        })
    }
}
