//! Rust's standard library, compiled once from its sources into a sysroot that also holds its IR.
//!
//! As in the library that rustup ships, its own assertions and overflow checks are off. Those of
//! its generic functions follow the crate that uses them.

use std::fs;
use std::path::{Path, PathBuf};

use crashproof_cache::{At, Entry, Key, scratch, write};

use super::rustc::{FLAGS, Rustc, TARGET};
use crate::Error;
use crate::command::run;

const WHAT: &str = "Rust's standard library";
const OWN_FLAGS: &[&str] = &["-Cdebuginfo=limited", "-Zforce-unstable-if-unmarked"];
/// libfuzzer-sys is given this empty archive in place of libFuzzer.
pub const NO_ENGINE: &str = "libnone.a";
/// zig has the same functions.
const BUILTINS: &str = "compiler_builtins-";

fn libraries(sysroot: &Path) -> PathBuf {
    sysroot.join(format!("lib/rustlib/{TARGET}/lib"))
}

/// Gives the sysroot. Calls `announce` if the cache does not have it.
pub fn prepare(rustc: &Rustc, announce: impl FnOnce()) -> Result<PathBuf, Error> {
    let flags = [FLAGS, OWN_FLAGS].concat();
    let entry = Entry::new("rust", &Key::of([rustc.version.clone(), flags.join(" ")]));
    let made = entry.ensure(|draft| {
        let sources = rustc.library_sources().ok_or_else(|| Error::Compile {
            what: WHAT.to_owned(),
            output: format!(
                "its sources are not installed\nhelp: {}",
                rustc.how_to_get_sources()
            ),
        })?;
        announce();
        compile(rustc, &sources, &flags, draft)
    });
    Ok(made?.to_owned())
}

fn compile(rustc: &Rustc, sources: &Path, flags: &[&str], sysroot: &Path) -> Result<(), Error> {
    let (folder, libraries) = (scratch()?, libraries(sysroot));
    let renamed = format!("--remap-path-prefix={}=/rustc/library", sources.display());
    let flags = Vec::from_iter(flags.iter().map(|it| it.to_string()).chain([renamed]));
    let mut cargo = rustc.cargo("build", &sources.join("std/Cargo.toml"), &flags);
    cargo.args(["--locked", "--release", "--target-dir"]);
    // Else the library's own copy of a crate would be taken for that of the user's.
    cargo.env("__CARGO_DEFAULT_LIB_METADATA", "crashproof");
    let what = WHAT.to_owned();
    run(cargo.arg(folder.path()).current_dir(&folder), |output| {
        Error::Compile { what, output }
    })?;
    let made = folder.path().join(TARGET).join("release/deps");
    for entry in fs::read_dir(&made).at(&made)? {
        let path = entry.at(&made)?.path();
        if path
            .extension()
            .is_some_and(|it| it == "rlib" || it == "ll")
        {
            let copy = libraries.join(path.file_name().unwrap_or_default());
            write(&copy, fs::read(&path).at(&path)?)?;
        }
    }
    Ok(write(&sysroot.join(NO_ENGINE), "!<arch>\n")?)
}

/// The files of its IR.
pub fn modules(sysroot: &Path) -> Result<Vec<PathBuf>, Error> {
    let folder = libraries(sysroot);
    let entries = fs::read_dir(&folder).at(&folder)?.flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names =
        Vec::from_iter(names.filter(|it| it.ends_with(".ll") && !it.starts_with(BUILTINS)));
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}
