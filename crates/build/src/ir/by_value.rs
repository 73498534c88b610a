//! Structs that a call copies onto the stack, as x86-64 passes them.
//!
//! The code generator copies a large one by `rep movs`, which the model lacks. So the call passes
//! it as several short ones, which lie on the stack exactly as the whole would. The call then no
//! longer has its callee's type, so no optimiser may run afterwards.

use super::module::Module;
use super::syntax::{Instruction, split, typed};
use super::types::Types;

/// The most bytes that are copied by plain moves at every level.
const PIECE: i64 = 32;
/// The moves for a larger struct would swell the code.
const LARGEST: i64 = 4096;

/// The type that an argument copies, if it is `byval`.
pub fn copied(argument: &str) -> Option<&str> {
    let rest = argument.split_once(" byval(")?.1;
    split(rest, b',').first().copied()
}

fn size_to_cut(argument: &str, types: &Types) -> Option<i64> {
    (types.size(copied(argument)?)).filter(|size| (PIECE + 1..=LARGEST).contains(size))
}

fn needs_cutting(line: &str, types: &Types) -> bool {
    let arguments = || Instruction::of(line).arguments().into_iter();
    line.contains(" byval(")
        && !line.contains("musttail ")
        && arguments().any(|argument| size_to_cut(argument, types).is_some())
}

pub fn has_large(module: &Module) -> bool {
    let types = Types::of(module);
    let mut lines = module.functions.iter().flat_map(|function| &function.body);
    lines.any(|line| needs_cutting(line, &types))
}

pub fn cut(module: &mut Module) {
    let (types, mut count) = (Types::of(module), 0);
    module.rewrite(|line, call| {
        if !needs_cutting(line, &types) {
            return None;
        }
        let (mut lines, mut arguments) = (Vec::new(), Vec::new());
        for argument in call.arguments() {
            let Some((ty, size)) = copied(argument).zip(size_to_cut(argument, &types)) else {
                arguments.push(argument.to_owned());
                continue;
            };
            // The first piece keeps the alignment of the whole.
            let first = format!(" byval([{PIECE} x i8])");
            arguments.push(argument.replacen(&format!(" byval({ty})"), &first, 1));
            for start in (PIECE..size).step_by(PIECE as usize) {
                count += 1;
                let (pointer, length) = (typed(argument).1, PIECE.min(size - start));
                lines.push(format!(
                    "%piece.{count} = getelementptr i8, ptr {pointer}, i64 {start}"
                ));
                arguments.push(format!("ptr byval([{length} x i8]) align 8 %piece.{count}"));
            }
        }
        lines.push(with_arguments(line, call, &arguments));
        Some(lines)
    });
}

fn with_arguments(line: &str, call: Instruction, arguments: &[String]) -> String {
    let old = format!("({})", call.arguments().join(", "));
    let line = line.replacen(&old, &format!("({})", arguments.join(", ")), 1);
    // A call with variable arguments spells out the types of its fixed ones. Now all are fixed.
    match (split(call.rest, b' ').into_iter()).find(|word| word.ends_with("...)")) {
        Some(old) => {
            let types = String::from_iter(arguments.iter().map(|it| format!("{}, ", typed(it).0)));
            line.replacen(old, &format!("({types}...)"), 1)
        }
        None => line,
    }
}
