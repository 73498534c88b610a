//! Gives each local a first value that neither the optimiser nor the prover knows.
//!
//! The optimiser takes an unset variable for whatever suits it, such as the valid pointer that
//! another path assigns. A fixed pattern would stop that, but a proof could then lean on the
//! pattern. So the value is a word from below the stack pointer, changed so that it is no address.

use std::collections::HashSet;

use crashproof_binary::Architecture;

use super::access::{self, Transfer};
use super::module::{Edits, Function, Module};
use super::pointers::{Pointers, Scope};
use super::syntax::{Instruction, names, typed};

const PATTERN: i64 = 0xaaaa_aaaa_aaaa_aaaa_u64 as i64;
/// Tells our fills from the program's.
const MARK: &str = ", !annotation ";

fn source(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::RiscV64 => r#"i64 asm "ld $0, -8(sp)", "=r"()"#,
        // The nearest word is the return address of the last check, which a proof may know.
        Architecture::X86_64 => r#"i64 asm "movq -16(%rsp), $0", "=r"()"#,
    }
}

pub fn is_source(instruction: Instruction) -> bool {
    (Architecture::ALL.into_iter()).any(|it| instruction.rest.starts_with(source(it)))
}

pub fn set(module: &mut Module, architecture: Architecture) {
    access::declare(module);
    let scope = Scope::of(module);
    for function in &mut module.functions {
        let pointers = Pointers::of(&scope, function);
        function.apply(first_values(function, &pointers, source(architecture)));
    }
}

fn started(instruction: Instruction<'_>) -> Option<&str> {
    let call = instruction.call()?;
    (call.callee == "llvm.lifetime.start.p0").then(|| call.arguments[1].1)
}

fn first_values<'f>(function: &'f Function, pointers: &Pointers<'f>, source: &str) -> Edits {
    let scoped: HashSet<_> = function.instructions().filter_map(started).collect();
    function.edits(|at, line, instruction| {
        let is_unscoped = instruction.name == "alloca" && !scoped.contains(instruction.result);
        let local = started(instruction).or(is_unscoped.then_some(instruction.result))?;
        let ty = pointers.local(local)?;
        if is_assigned_first(&function.body[at + 1..], local, ty) {
            return None;
        }
        let (word, value) = (format!("%unset.{at}"), format!("%unset.{at}.value"));
        let mut lines = vec![
            line.to_owned(),
            format!("{word}.old = call {source} nounwind willreturn memory(none) \"call-inline-cost\"=\"0\""),
            format!("{word} = xor i64 {word}.old, {PATTERN}"),
        ];
        let (cast, piece) = match ty {
            "i64" => ("bitcast", ty),
            "ptr" => ("inttoptr", ty),
            "i16" | "i32" => ("trunc", ty),
            _ => ("trunc", "i8"),
        };
        lines.push(format!("{value} = {cast} i64 {word} to {piece}"));
        lines.push(if piece == ty {
            format!("store {ty} {value}, ptr {local}")
        } else {
            let size = pointers.scope.types.size(ty)?;
            format!("call void @llvm.memset.p0.i64(ptr {local}, i8 {value}, i64 {size}, i1 false){MARK}!{{!\"unset\"}}")
        });
        Some(lines)
    })
}

/// Whether the first of these lines to name a local, within their block, assigns all of it.
fn is_assigned_first(lines: &[String], local: &str, ty: &str) -> bool {
    let block = lines.iter().map(|line| Instruction::of(line));
    let block = block.take_while(|it| it.label().is_none());
    let mut uses = block.filter(|it| {
        !it.name.starts_with('#') && names(it.rest, b'%').any(|name| name == &local[1..])
    });
    uses.next().is_some_and(|first| {
        let operands = first.operands();
        first.name == "store" && typed(operands[0]).0 == ty && typed(operands[1]).1 == local
    })
}

/// A local that some call is given stays in memory, where its bytes are unknown anyway. Filling a
/// large one would only cost time.
pub fn drop_fills(module: &mut Module) {
    let scope = Scope::of(module);
    for function in &mut module.functions {
        let pointers = Pointers::of(&scope, function);
        let calls = function.instructions().filter_map(Instruction::call);
        let given = calls.filter(|call| !call.callee.starts_with("llvm."));
        let given = given
            .flat_map(|call| call.arguments)
            .filter(|it| it.0 == "ptr");
        let origins = given.flat_map(|(_, pointer)| pointers.origins(pointer));
        let in_memory: HashSet<_> = origins.map(|(base, _)| base).collect();
        let edits = function.edits(|_, line, instruction| {
            let fill = Transfer::of(&instruction.call().filter(|_| line.contains(MARK))?)?;
            let is_needless =
                in_memory.contains(pointers.place(fill.to).base) && is_unset(fill.from, &pointers);
            is_needless.then(Vec::new)
        });
        function.apply(edits);
    }
}

/// The optimiser might have merged one of our fills with one of the program's.
fn is_unset(value: &str, pointers: &Pointers) -> bool {
    pointers.definition(value).is_some_and(|it| match it.name {
        "trunc" | "xor" => names(it.rest, b'%').all(|name| is_unset(&format!("%{name}"), pointers)),
        _ => is_source(it),
    })
}
