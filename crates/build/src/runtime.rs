//! The runtime's sources, which the executable carries, and their compiled form in the cache.

use std::path::{Path, PathBuf};

use crashproof_cache::{Entry, Key, write};

use crate::{Error, Zig, flags, zig};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Included,
    Plain,
    Instrumented,
}

macro_rules! file {
    ($name:literal, $role:ident) => {
        (
            concat!("runtime/", $name),
            Role::$role,
            include_str!(concat!("../../../runtime/", $name)),
        )
    };
}

const FILES: &[(&str, Role, &str)] = &[
    file!("core/core.S", Included),
    file!("core.h", Included),
    file!("function.inc", Included),
    file!("start.S", Plain),
    file!("stubs.S", Plain),
    file!("jump.S", Plain),
    file!("driver.c", Plain),
    file!("redzones.c", Plain),
    file!("malloc.c", Plain),
    file!("string.c", Instrumented),
];

const EMPTY_HARNESS: &str = "int LLVMFuzzerTestOneInput(void) { return 0; }\n";

fn units() -> impl Iterator<Item = (&'static str, Role)> {
    let all = FILES.iter().map(|&(name, role, _)| (name, role));
    all.filter(|&(_, role)| role != Role::Included)
}

/// The runtime's object files.
pub fn objects(zig: &Zig, announce: impl FnOnce()) -> Result<Vec<PathBuf>, Error> {
    let flags = flags::for_runtime(true).join(" ");
    let texts = FILES.iter().flat_map(|&(name, _, text)| [name, text]);
    let entry = Entry::new("runtime", &Key::of(texts.chain([zig::VERSION, &flags])));
    if !entry.exists() {
        announce();
    }
    let folder = entry.ensure(|draft| compile(zig, draft))?;
    Ok(units().map(|(name, _)| zig::object(folder, name)).collect())
}

fn compile(zig: &Zig, folder: &Path) -> Result<(), Error> {
    for (name, _, text) in FILES {
        write(&folder.join(name), text)?;
    }
    let mut objects = Vec::new();
    for (name, role) in units() {
        let flags = flags::for_runtime(role == Role::Instrumented);
        objects.push(zig.compile(folder, name, &flags, name)?);
    }
    // zig compiles musl when it first links, and that belongs to set-up too.
    write(&folder.join("empty.c"), EMPTY_HARNESS)?;
    objects.push(zig.compile(folder, "empty.c", &flags::for_runtime(false), "empty.c")?);
    zig.link(folder, &objects).map(drop)
}
