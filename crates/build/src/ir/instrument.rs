//! Puts a check before each access, while the IR still has every access of the source.
//!
//! Only an access that names a variable directly, at a constant place inside it, gets none.

use super::access::{self, Access, Kind, Transfer};
use super::module::Module;
use super::pointers::{Pointers, Scope};
use super::syntax::Instruction;

pub fn run(module: &mut Module) {
    access::declare(module);
    let scope = Scope::of(module);
    for index in 0..module.functions.len() {
        let function = &module.functions[index];
        if !module.has_attribute(&function.header, "sanitize_address") {
            continue;
        }
        let pointers = Pointers::of(&scope, function);
        let edits = function.edits(|_, line, instruction| checked(line, instruction, &pointers));
        module.functions[index].apply(edits);
    }
}

fn checked<'f>(
    line: &str,
    instruction: Instruction<'f>,
    pointers: &Pointers<'f>,
) -> Option<Vec<String>> {
    let accesses = match instruction.call().as_ref().and_then(Transfer::of) {
        Some(transfer) if !transfer.is_intrinsic => return None,
        Some(transfer) if is_about_a_variable(&transfer, pointers) => transfer.accesses(),
        Some(transfer) => return Some(vec![transfer.in_runtime(instruction.place())]),
        None if line.contains(", !nosanitize ") => return None,
        None if line.contains(" byval(") => Access::of_arguments(instruction, pointers),
        None => vec![Access::of(instruction, pointers)?],
    };
    let open = accesses.into_iter().filter(|it| !it.is_inside(pointers));
    let checks = open.map(|access| access.check(instruction.place()));
    Some(checks.chain([line.to_owned()]).collect())
}

/// Such a transfer must stay an intrinsic, or the variable could not live in registers. It needs
/// no test of overlap: a range in bounds that overlaps a whole variable is that variable.
fn is_about_a_variable<'f>(transfer: &Transfer<'f>, pointers: &Pointers<'f>) -> bool {
    transfer.accesses().into_iter().any(|access| {
        let variable = pointers.variable(pointers.place(access.pointer).base);
        let is_whole = variable.is_some_and(|it| it.size == access.size);
        access.is_inside(pointers) && (is_whole || transfer.kind != Kind::Copy)
    })
}
