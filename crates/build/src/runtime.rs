//! The runtime's sources, which the executable carries, and their compiled form in the cache.

use std::path::{Path, PathBuf};

use crashproof_binary::Architecture;
use crashproof_cache::{Entry, Key, write};

use crate::{Error, Request, Zig, carried, flags, libc, zig};
use Role::{Allocator, Answering, Exit, Plain};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    /// Linked only if `malloc_may_fail` and `may_return_null` have these values.
    Allocator(bool, bool),
    /// Linked only if `allow_exit` has this value.
    Exit(bool),
    /// Linked only if `is_answering` has this value.
    Answering(bool),
}

/// What a processor has of its own. It comes first, since it begins with the core.
const RISC_V_STARTS: &[(&str, Role)] = &[
    ("runtime/start.S", Answering(false)),
    ("runtime/start_answering.S", Answering(true)),
];
const X86_STARTS: &[(&str, Role)] = &[
    ("runtime/x86/start.S", Answering(false)),
    ("runtime/x86/thread.S", Plain),
];

const UNITS: &[(&str, Role)] = &[
    ("runtime/stubs.S", Plain),
    ("runtime/interface.S", Plain),
    ("runtime/jump.S", Plain),
    ("runtime/driver.c", Answering(false)),
    ("runtime/driver_answering.c", Answering(true)),
    ("runtime/redzones.c", Plain),
    ("runtime/malloc.c", Allocator(false, false)),
    ("runtime/malloc_may_return_null.c", Allocator(false, true)),
    ("runtime/malloc_may_fail.c", Allocator(true, true)),
    ("runtime/exit.S", Exit(false)),
    ("runtime/exit_allowed.S", Exit(true)),
];

const EMPTY_HARNESS: &str = "int LLVMFuzzerTestOneInput(void) { return 0; }\n";

fn units(architecture: Architecture) -> impl Iterator<Item = (&'static str, Role)> {
    let starts = match architecture {
        Architecture::RiscV64 => RISC_V_STARTS,
        Architecture::X86_64 => X86_STARTS,
    };
    starts.iter().chain(UNITS).copied()
}

/// The object files to link, in the folder of the compiled runtime.
pub fn objects(folder: &Path, request: &Request) -> Vec<PathBuf> {
    let checks = request.checks;
    let wanted = units(request.architecture()).filter(|&(_, role)| match role {
        Allocator(may_fail, refuses) => {
            (may_fail, refuses) == (checks.malloc_may_fail, request.may_return_null())
        }
        Exit(allowed) => allowed == checks.allow_exit,
        Answering(answers) => answers == request.is_answering(),
        Plain => true,
    });
    let own = wanted.map(|(name, _)| zig::object(folder, name));
    own.chain(libc::objects(folder)).collect()
}

/// The folder of the compiled runtime.
pub fn prepare(zig: &Zig, announce: impl FnOnce()) -> Result<PathBuf, Error> {
    let flags = flags::for_runtime(zig.architecture(), false).join(" ");
    let libc = libc::key(zig.architecture());
    let texts = carried::files("runtime/").flat_map(|(name, text)| [name, text]);
    let parts = texts.chain([zig::VERSION, &flags]).map(str::as_bytes);
    let entry = Entry::new("runtime", &Key::of(parts.chain([libc.as_ref()])));
    if !entry.exists() {
        announce();
    }
    Ok(entry.ensure(|draft| compile(zig, draft))?.to_owned())
}

fn compile(zig: &Zig, folder: &Path) -> Result<(), Error> {
    for (name, text) in carried::files("runtime/") {
        write(&folder.join(name), text)?;
    }
    let flags = flags::for_runtime(zig.architecture(), false);
    for (name, _) in units(zig.architecture()) {
        zig.compile(folder, name, &flags, name)?;
    }
    libc::install(zig, folder)?;
    link_empty(zig, folder, &flags)
}

/// zig compiles musl when it first links it, and that belongs to set-up too.
fn link_empty(zig: &Zig, folder: &Path, flags: &[String]) -> Result<(), Error> {
    let mut objects = objects(folder, &Request::default().on(zig.architecture()));
    write(&folder.join("empty.c"), EMPTY_HARNESS)?;
    objects.push(zig.compile(folder, "empty.c", flags, "empty.c")?);
    zig.link(folder, &objects).map(drop)
}
