//! A cargo-fuzz target, as one module of IR that the passes for C can take.
//!
//! rustc is only the front end. Its own optimiser would delete bugs before any check is in place,
//! and its sanitizer's pass comes after that. So each crate, the standard library too, is emitted as
//! unoptimised IR. What the harness reaches of those is joined, and respelt for our clang.

mod cargo;
mod files;
mod package;
mod rustc;
mod standard;

use std::collections::BTreeSet;
use std::fs;

use crashproof_cache::At;
use rayon::prelude::*;

use crate::ir::reach::{self, References};
use crate::ir::{Module, from_rustc, link};
use crate::request::UNOPTIMISED;
use crate::{ANSWERING, Error, HARNESS, INITIALISER, MAY_RETURN_NULL, RUST_ENTRY, Request, Source};

pub use package::{FuzzTarget, fuzz_targets};
pub use rustc::Rustc;

pub(crate) struct Translation {
    pub module: Module,
    pub sources: Vec<Source>,
    /// The compiler's version, and its flags.
    pub flags: Vec<String>,
}

/// Compiles the standard library, unless the cache has it, and downloads the crates. Calls
/// `announce` if there is that library to compile.
pub fn prepare(request: &Request, announce: impl FnOnce()) -> Result<(), Error> {
    let target = FuzzTarget::of(&request.files[0])?;
    let rustc = Rustc::find(target.folder())?;
    standard::prepare(&rustc, announce)?;
    cargo::fetch(&rustc, &target)
}

pub(crate) fn translate(request: &Request) -> Result<Translation, Error> {
    let target = FuzzTarget::of(&request.files[0])?;
    let rustc = Rustc::find(target.folder())?;
    let standard = standard::prepare(&rustc, || ())?;
    let mut features = request.definitions.clone();
    features.retain(|it| it != MAY_RETURN_NULL && it != ANSWERING && !it.starts_with(UNOPTIMISED));
    let built = cargo::build(&rustc, &standard, &target, &features)?;

    let paths = [built.modules.clone(), standard::modules(&standard)?].concat();
    let read = |path| {
        let text = fs::read(path).at(path)?;
        let mut module = Module::parse(&String::from_utf8_lossy(&text));
        from_rustc::cut_panic_hook(&mut module);
        Ok::<_, Error>((References::of(&module), module))
    };
    let (references, mut modules): (Vec<_>, Vec<_>) =
        paths.par_iter().map(read).collect::<Result<_, _>>()?;
    drop(built.lock);

    let roots = BTreeSet::from([HARNESS, INITIALISER, RUST_ENTRY].map(String::from));
    let reached = reach::reached(&references, &roots);
    let pairs = modules.par_iter_mut().zip(&reached);
    pairs.for_each(|(module, reached)| link::prune(module, reached));
    let mut module = link::joined(modules, &roots);
    from_rustc::respell(&mut module, request.checks.sanitizers.address);

    let mut sources = files::named_in(&mut module, &built.packages);
    sources.extend(files::lock(&target));
    let flags = [rustc.version.clone()].into_iter().chain(cargo::flags());
    Ok(Translation {
        module,
        sources,
        flags: flags.collect(),
    })
}
