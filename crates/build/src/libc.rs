//! The C library: our functions of `runtime/libc/`, and musl for all the others.
//!
//! Ours are weak and always linked, so they give way to the program's and take the place of musl's.

use std::fs;
use std::path::{Path, PathBuf};

use crashproof_binary::Architecture;
use crashproof_cache::{At, Entry, Key, write};
use rayon::prelude::*;

use crate::{Error, Zig, carried, flags, musl, zig};

const SOURCES: &str = "runtime/libc/";
const HEADERS: [&str; 3] = ["runtime/core.h", "runtime/function.inc", "runtime/linux.h"];
const ARCHIVE: &str = "musl.a";

fn units() -> impl Iterator<Item = &'static str> {
    let names = carried::files(SOURCES).map(|(name, _)| name);
    names.filter(|name| !name.ends_with(".h"))
}

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    [SOURCES]
        .into_iter()
        .chain(HEADERS)
        .flat_map(carried::files)
}

fn compiler_flags(architecture: Architecture) -> Vec<String> {
    let checks = musl::CHECKS.iter().flat_map(|flag| ["-mllvm", flag]);
    // An exception may pass through `qsort`, from the comparison.
    let more = ["-fexceptions", "-Xclang", "-fsanitize=address"];
    let more = more.into_iter().chain(checks).map(str::to_owned);
    flags::for_runtime(architecture, false)
        .into_iter()
        .chain(more)
        .collect()
}

/// Of all that goes into it.
pub fn key(architecture: Architecture) -> Key {
    let (flags, musl) = (
        compiler_flags(architecture).join(" "),
        musl::key(architecture),
    );
    let texts = files().flat_map(|(name, text)| [name, text]);
    let parts = texts.chain([&*flags]).map(str::as_bytes);
    Key::of(parts.chain([musl.as_ref()]))
}

/// What to link, from a folder that [`install`] has filled.
pub fn objects(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let own = units().map(|name| zig::object(folder, name));
    own.chain([folder.join(ARCHIVE)])
}

/// Puts the compiled library into `folder`. It is compiled only if the cache does not have it.
pub fn install(zig: &Zig, folder: &Path) -> Result<(), Error> {
    let entry = Entry::new("libc", &key(zig.architecture()));
    let compiled = entry.ensure(|draft| compile(zig, draft))?;
    let own = units().map(|name| zig::object(compiled, name));
    for (from, to) in own.chain([musl::prepare(zig)?]).zip(objects(folder)) {
        write(&to, fs::read(&from).at(&from)?)?;
    }
    Ok(())
}

fn compile(zig: &Zig, folder: &Path) -> Result<(), Error> {
    for (name, text) in files() {
        write(&folder.join(name), text)?;
    }
    let flags = compiler_flags(zig.architecture());
    let compile = |name: &str| zig.compile(folder, name, &flags, name).map(drop);
    Vec::from_iter(units())
        .into_par_iter()
        .try_for_each(compile)
}
