//! LLVM's textual IR, and our passes over it.
//!
//! An optimiser deletes bugs: it drops accesses whose results are not used, and takes undefined
//! behaviour never to happen. So the checks go in first, as calls that it must keep. After one round
//! of optimisation those that cannot fail come out again, and a second round tidies up. Only then
//! does AddressSanitizer's own pass run, to put redzones around the variables that are left.
//!
//! zig carries clang, but no way to add a pass to it. So the passes here work on the text that
//! clang prints, between its runs. That text is regular, and one version of clang prints it. clang
//! verifies the result when it reads it.

mod access;
mod arithmetic;
mod assumptions;
pub mod by_value;
mod flow;
pub mod from_rustc;
mod guards;
mod inlining;
mod instrument;
pub mod link;
mod literals;
mod module;
mod pointers;
pub mod reach;
mod settle;
mod syntax;
mod threads;
mod traps;
mod types;
pub mod unoptimised;
mod unset;

use crashproof_binary::Architecture;

pub use module::Module;

/// For the front end's output, at any level.
pub fn lower(module: &mut Module, architecture: Architecture) {
    threads::run(module);
    arithmetic::run(module);
    if architecture == Architecture::X86_64 {
        traps::run(module);
    }
}

pub fn before_first_round(module: &mut Module, architecture: Architecture) {
    inlining::limit(module);
    assumptions::withdraw(module);
    instrument::run(module);
    unset::set(module, architecture);
}

pub fn before_second_round(module: &mut Module) {
    literals::run(module);
    settle::run(module);
    unset::drop_fills(module);
    inlining::forbid(module);
}

/// For IR that is about to meet the sanitizer's own pass, at any level.
pub fn before_redzones(module: &mut Module) {
    guards::add(module);
}
