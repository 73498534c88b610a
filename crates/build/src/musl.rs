//! musl, compiled with the sanitizer from the sources that zig ships.
//!
//! The headers of `runtime/musl/` send its system calls to the runtime and make its atomics plain.
//! The linker sees this archive before zig's own, which is left to supply the mathematics that
//! takes no pointer, and on RISC-V start-up. It has an entry of its own in the cache, because it
//! takes far longer to compile than the runtime.

use std::fs;
use std::path::{Path, PathBuf};

use crashproof_binary::Architecture;
use crashproof_cache::{At, Entry, Key, write};
use object::elf::{FileHeader64, SHT_SYMTAB, STB_GLOBAL, STB_WEAK, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, pod};
use rayon::prelude::*;

use crate::{Error, Zig, carried, target, zig};

const HEADERS: &str = "runtime/musl/";
const ARCHIVE: &str = "musl.a";

/// These go to clang's front end itself, which takes many files in one process.
const FLAGS: &[&str] = &[
    "-mrelocation-model",
    "static",
    "-emit-obj",
    "-disable-llvm-verifier",
    "-debug-info-kind=constructor",
    "-dwarf-version=4",
    "-fdebug-compilation-dir=crashproof",
    "-funwind-tables=1",
    "-fexceptions",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-unroll-loops",
    "-fno-jump-tables",
    "-O2",
    "-w",
    "-std=c99",
    "-ffreestanding",
    "-fgnuc-version=4.2.1",
    "-D_XOPEN_SOURCE=700",
    "-nostdsysteminc",
    "-nobuiltininc",
];
const SANITIZER: &str = "-fsanitize=address";

/// Each access is checked by a call. The C library's own variables get no redzones, so start-up
/// has nothing more to do.
pub const CHECKS: &[&str] = &[
    "-asan-instrumentation-with-call-threshold=0",
    "-asan-stack=0",
    "-asan-globals=0",
    "-asan-constructor-kind=none",
];

/// The sources whose names begin so are left out: start-up runs before any of the program's code,
/// the runtime allocates, and mathematics touches no memory of the program.
const LEFT_OUT: &[&str] = &[
    "env/__libc_start_main",
    "env/__init_tls",
    "thread/__set_thread_area",
    "malloc/",
    "complex/",
    "math/",
];

/// But for the functions that store a second result.
const KEPT: &[&str] = &[
    "math/frexp",
    "math/lgamma",
    "math/modf",
    "math/remquo",
    "math/sincos",
];

/// What comes before the sources whose names begin so. Without `__GNUC__`, musl reads strings by
/// the byte, and not by words that may pass the terminator.
const PRELUDES: &[(&str, &str)] = &[
    ("string/", "#undef __GNUC__\n"),
    ("multibyte/", "#undef __GNUC__\n"),
    ("stdio/", "#define OPENS_STREAMS\n"),
];

const FILES_IN_A_PROCESS: usize = 64;

/// What differs between the processors.
struct Port {
    /// Our folders of headers, which go before musl's, and what those include.
    headers: &'static [&'static str],
    /// More sources that zig's own archive supplies.
    left_out: &'static [&'static str],
    /// The sources of start-up, where zig's code for it has instructions that a proof cannot pass.
    /// They get no checks.
    start_up: &'static [&'static str],
}

fn port(architecture: Architecture) -> Port {
    match architecture {
        Architecture::RiscV64 => Port {
            headers: &[HEADERS],
            left_out: &[],
            start_up: &[],
        },
        Architecture::X86_64 => Port {
            headers: &["runtime/x86/musl/", HEADERS, "runtime/linux.h"],
            // The portable one cannot set the rounding mode.
            left_out: &["fenv/fenv.c"],
            start_up: &["env/__libc_start_main.c", "env/__init_tls.c"],
        },
    }
}

fn flags(architecture: Architecture) -> Vec<&'static str> {
    let target = target::of(architecture);
    [target.front_end, target.plain_code, FLAGS].concat()
}

/// Below zig's `libc` folder, in the order of musl's own build.
fn included(architecture: Architecture) -> [String; 7] {
    [
        &format!("musl/arch/{}", architecture.name()),
        "musl/arch/generic",
        "musl/src/include",
        "musl/src/internal",
        "musl/include",
        &format!("include/{}-linux-musl", architecture.name()),
        "include/generic-musl",
    ]
    .map(str::to_owned)
}

/// Of all that goes into the archive.
pub fn key(architecture: Architecture) -> Key {
    let port = port(architecture);
    let headers = port.headers.iter().copied().flat_map(carried::files);
    let pairs = headers.chain(PRELUDES.iter().copied());
    let lists = [
        format!("{} {SANITIZER}", flags(architecture).join(" ")),
        CHECKS.join(" "),
        included(architecture).join(" "),
        [LEFT_OUT, port.left_out].concat().join(" "),
        [KEPT, port.start_up].concat().join(" "),
    ];
    let texts = pairs.flat_map(|(name, text)| [name, text]);
    let parts = texts.map(str::to_owned).chain(lists);
    Key::of(parts.chain([zig::VERSION.to_owned()]))
}

/// The archive, which is compiled unless the cache has it.
pub fn prepare(zig: &Zig) -> Result<PathBuf, Error> {
    let entry = Entry::new("musl", &key(zig.architecture()));
    Ok(entry.ensure(|draft| compile(zig, draft))?.join(ARCHIVE))
}

fn compile(zig: &Zig, folder: &Path) -> Result<(), Error> {
    let (scratch, libc) = (crashproof_cache::scratch()?, zig.library().join("libc"));
    let (architecture, port) = (zig.architecture(), port(zig.architecture()));
    for (name, text) in port.headers.iter().copied().flat_map(carried::files) {
        write(&scratch.path().join(name), text)?;
    }
    let checked = stand_ins(
        scratch.path(),
        &sources(&libc.join("musl/src"), port.left_out)?,
    )?;
    let start_up = stand_ins(scratch.path(), port.start_up)?;
    let failure = |output| {
        let what = "the C library".to_owned();
        Error::Compile { what, output }
    };
    let translate = |names: &[String], flag: &str| {
        let mut command = zig.tool("clang");
        command.current_dir(&scratch).arg("-cc1");
        command.args(flags(architecture)).arg(flag);
        command.args(CHECKS.iter().flat_map(|flag| ["-mllvm", flag]));
        let folders = port.headers.iter().filter(|it| it.ends_with('/'));
        command.args(folders.flat_map(|folder| ["-I", folder]));
        for included in included(architecture) {
            command.arg("-I").arg(libc.join(included));
        }
        command.arg("-I").arg(libc.join("musl"));
        zig::run(command.args(names), failure).map(drop)
    };
    for (units, flag) in [(&start_up, "-DSTARTS_UP"), (&checked, SANITIZER)] {
        let batches = units.par_chunks(FILES_IN_A_PROCESS);
        batches.try_for_each(|names| translate(names, flag))?;
    }
    let units = [checked, start_up].concat();
    let objects = Vec::from_iter(units.iter().map(|n| Path::new(n).with_extension("o")));
    for path in objects.iter().map(|name| scratch.path().join(name)) {
        let mut object = fs::read(&path).at(&path)?;
        weaken(&mut object).expect("clang writes ELF64");
        write(&path, object)?;
    }
    let mut command = zig.tool("ar");
    command.current_dir(&scratch).arg("rcs");
    zig::run(command.arg(folder.join(ARCHIVE)).args(objects), failure).map(drop)
}

/// The front end writes each object beside its source, so each source gets a stand-in in `folder`.
fn stand_ins(folder: &Path, names: &[impl AsRef<str>]) -> Result<Vec<String>, Error> {
    let mut units = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let prelude = PRELUDES.iter().find(|(start, _)| name.starts_with(start));
        let text = format!("{}#include <src/{name}>\n", prelude.map_or("", |p| p.1));
        let unit = name.replace('/', "-");
        write(&folder.join(&unit), text)?;
        units.push(unit);
    }
    Ok(units)
}

/// The portable sources to compile, such as `stdio/gets.c`, in order.
fn sources(root: &Path, left_out: &[&str]) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for folder in fs::read_dir(root).at(root)? {
        let folder = folder.at(root)?;
        for file in fs::read_dir(folder.path()).at(folder.path())? {
            let name = Path::new(&folder.file_name()).join(file.at(folder.path())?.file_name());
            names.push(name.to_string_lossy().into_owned());
        }
    }
    let is_in = |list: &[&str], name: &str| list.iter().any(|start| name.starts_with(start));
    names.retain(|name| name.ends_with(".c") && (is_in(KEPT, name) || !is_in(LEFT_OUT, name)));
    names.retain(|name| !is_in(left_out, name));
    names.sort();
    Ok(names)
}

/// Makes an object's public definitions weak. The linker may take it for one function, while the
/// program or the runtime defines another. musl's own names keep their strength, by which it
/// chooses between a function and a stub.
fn weaken(object: &mut [u8]) -> Option<()> {
    let data = &*object;
    let sections = FileHeader64::<LE>::parse(data)
        .ok()?
        .sections(LE, data)
        .ok()?;
    let table = sections.symbols(LE, data, SHT_SYMTAB).ok()?;
    let is_public = |symbol: &Sym64<LE>| {
        let name = table.symbol_name(LE, symbol).unwrap_or_default();
        symbol.st_bind() == STB_GLOBAL && !symbol.is_undefined(LE) && !name.starts_with(b"__")
    };
    let public = Vec::from_iter(table.iter().map(is_public));
    if !public.is_empty() {
        let start = sections.section(table.section()).ok()?.sh_offset(LE);
        let bytes = object.get_mut(usize::try_from(start).ok()?..)?;
        let (symbols, _) = pod::slice_from_bytes_mut::<Sym64<LE>>(bytes, public.len()).ok()?;
        for (symbol, _) in symbols.iter_mut().zip(public).filter(|pair| pair.1) {
            symbol.set_st_info(STB_WEAK, symbol.st_type());
        }
    }
    Some(())
}
