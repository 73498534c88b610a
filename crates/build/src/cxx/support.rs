//! The sources in `runtime/cxx/`, and their compiled form in the cache. Programs in C never need it.

use std::path::{Path, PathBuf};

use crashproof_cache::{Entry, Key, write};

use super::landings::Landings;
use crate::language::Language;
use crate::{Checks, Error, Zig, carried, flags, zig};

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let folders = [
        "runtime/core.h",
        "runtime/function.inc",
        "runtime/cxx/",
        "runtime/x86/unwind.inc",
    ];
    folders.into_iter().flat_map(carried::files)
}

/// A source, and the macro that chooses a variant of it.
type Unit = (&'static str, Option<&'static str>);

const UNWINDER: Unit = ("unwind.S", None);

fn units(may_fail: bool, is_checked: bool) -> [Unit; 7] {
    [
        ("containers.c", (!is_checked).then_some("INERT")),
        ("exceptions.cc", None),
        ("new.cc", may_fail.then_some("MAY_FAIL")),
        ("primes.cc", None),
        ("statics.cc", None),
        ("traps.S", None),
        ("types.cc", None),
    ]
}

fn object(folder: &Path, (name, variant): Unit) -> PathBuf {
    folder.join(format!("{name}{}.o", variant.unwrap_or_default()))
}

/// All but the unwinder.
pub fn objects(folder: &Path, checks: Checks) -> Vec<PathBuf> {
    let units = units(checks.malloc_may_fail, checks.sanitizers.address);
    units.map(|unit| object(folder, unit)).into()
}

/// An unwinder that knows no landing, for the first link.
pub fn empty_unwinder(folder: &Path) -> PathBuf {
    object(folder, UNWINDER)
}

/// Assembles the unwinder of one program, in `folder`.
pub fn unwinder(zig: &Zig, folder: &Path, landings: &Landings) -> Result<PathBuf, Error> {
    let folder = &folder.join("unwinder");
    save(folder)?;
    write(&folder.join("runtime/cxx/landings.inc"), &landings.assembly)?;
    compile(zig, folder, UNWINDER, &landings.definitions)?;
    Ok(object(folder, UNWINDER))
}

pub fn entry(zig: &Zig) -> Entry {
    let flags = flags::for_runtime(zig.architecture(), false).join(" ");
    let texts = files().flat_map(|(name, text)| [name, text]);
    Entry::new("cxx", &Key::of(texts.chain([zig::VERSION, &flags])))
}

/// The folder of the object files.
pub fn prepare(zig: &Zig) -> Result<PathBuf, Error> {
    let entry = entry(zig);
    let folder = entry.ensure(|draft| {
        save(draft)?;
        let mut all = [&units(false, true)[..], &units(true, false), &[UNWINDER]].concat();
        all.sort_unstable();
        all.dedup();
        (all.into_iter()).try_for_each(|unit| compile(zig, draft, unit, &[]))
    });
    Ok(folder?.to_owned())
}

fn save(folder: &Path) -> Result<(), Error> {
    files().try_for_each(|(name, text)| Ok(write(&folder.join(name), text)?))
}

fn compile(zig: &Zig, folder: &Path, unit: Unit, definitions: &[String]) -> Result<(), Error> {
    let what = format!("runtime/cxx/{}", unit.0);
    let language = Language::of(Path::new(unit.0)).unwrap_or(Language::C);
    let mut command = zig.compiler(language, folder);
    (command
        .current_dir(folder)
        .args(flags::for_runtime(zig.architecture(), false)))
    .arg(flags::DROPPED_HANDLERS)
    .args(definitions)
    .args(unit.1.map(|variant| format!("-D{variant}")))
    .args(["-c", &what, "-o"])
    .arg(object(folder, unit));
    zig::run(&mut command, |output| Error::Compile { what, output }).map(drop)
}
