//! The functions of our C library that ask, by their names, to be followed in a way of their own.
//! `runtime/libc/libc.h` says what such a function must be like.

use crashproof_binary::DebugInfo;

fn is_in(debug: &DebugInfo, pc: u64, prefix: &str) -> bool {
    (debug.function_at(pc)).is_some_and(|function| function.name.starts_with(prefix))
}

/// Whether an instruction's function steps through constant data, such as a format.
pub fn is_in_walker(debug: &DebugInfo, pc: u64) -> bool {
    is_in(debug, pc, "__crashproof_walk_")
}

/// Whether it calls a list of constructors or handlers, which is the same in every run.
pub fn is_in_handlers(debug: &DebugInfo, pc: u64) -> bool {
    let names = ["libc_start_init", "__funcs_on_exit", "__crashproof_finish"];
    names.iter().any(|name| is_in(debug, pc, name))
}

/// Whether it only computes, and is safe whichever way it branches.
pub fn is_in_opaque(debug: &DebugInfo, pc: u64) -> bool {
    is_in(debug, pc, "__crashproof_opaque_")
}

/// Whether it saves the stack pointer, for a later jump back.
pub fn is_in_setjmp(debug: &DebugInfo, pc: u64) -> bool {
    let names = ["setjmp", "_setjmp", "sigsetjmp"];
    (debug.function_at(pc)).is_some_and(|function| names.contains(&function.name.as_str()))
}
