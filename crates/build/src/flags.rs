//! The compiler's flags. They decide what counts as a crash, so each group says why it is there.

use crashproof_binary::Architecture;

use crate::{Level, Request, Sanitizers, target};

/// What `zig cc` tells its clang for any processor. Headers are named one folder at a time.
pub const CLANG: &[&str] = &[
    "--no-default-config",
    "-fno-PIC",
    "-gdwarf-4",
    "-nostdinc",
    "-fno-spell-checking",
    "-Werror=date-time",
    "-Qunused-arguments",
];

/// What `zig cc` adds for C.
pub const CLANG_C: &[&str] = &["-fno-unwind-tables", "-fno-asynchronous-unwind-tables"];

/// What `zig c++` adds. libc++ is compiled with the same definitions.
pub const CLANG_CXX: &[&str] = &[
    "-fasynchronous-unwind-tables",
    DROPPED_HANDLERS,
    "-nostdinc++",
    "-D_LIBCPP_HAS_MUSL_LIBC",
    "-D_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS",
    "-D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCPP_PSTL_BACKEND_SERIAL",
    "-D_LIBCPP_ABI_VERSION=1",
    "-D_LIBCPP_ABI_NAMESPACE=__1",
    "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
];

/// Small, plain code makes small proofs.
const PLAIN_CODE: &[&str] = &[
    "-g",
    "-fomit-frame-pointer",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-unroll-loops",
    "-fno-jump-tables",
    "-fno-stack-protector",
    // One computed `goto` for each function, so that an interpreter stays one loop.
    "-mllvm",
    "-tail-dup-indirect-size=0",
];

/// Keeps the bugs that an x86-64 build has. With the allocation builtins, the optimiser would
/// delete heap bugs.
const VISIBLE_BUGS: &[&str] = &[
    "-UNDEBUG",
    "-fsigned-char",
    "-fno-builtin-malloc",
    "-fno-builtin-calloc",
    "-fno-builtin-realloc",
    "-fno-builtin-free",
    "-fsanitize=array-bounds,integer-divide-by-zero",
    "-fsanitize-trap=array-bounds,integer-divide-by-zero",
];

/// Each check is a trap, so UndefinedBehaviorSanitizer needs no runtime.
const UNDEFINED_BEHAVIOUR: &[&str] = &["-fsanitize=undefined", "-fsanitize-trap=undefined"];

/// Reports name files as the user did, and each trap keeps the line of its own check.
const SOURCE_LINES: &[&str] = &[
    "-fdebug-compilation-dir=.",
    "-mllvm",
    "-ubsan-unique-traps",
    "-mllvm",
    "-enable-tail-merge=false",
];

/// An `assert` would otherwise make the binary depend on the folder of its source.
const NO_PATHS: &[&str] = &[
    "-Wno-builtin-macro-redefined",
    "-Xclang",
    "-D__FILE__=__FILE_NAME__",
];

/// The optimiser may not assume that undefined behaviour never happens, or that a loop ends, and
/// each call keeps its frame. `ir/assumptions.rs` has what no flag says.
const NO_ASSUMPTIONS: &[&str] = &[
    "-fno-delete-null-pointer-checks",
    "-fno-strict-aliasing",
    "-fno-finite-loops",
    "-fno-optimize-sibling-calls",
];

/// Signed integers and pointers wrap, as they do without optimisation.
const WRAPPING: &str = "-fwrapv";

/// `zig cc` does not know AddressSanitizer, so these go past it to clang.
const SANITIZER_FRONT_END: &[&str] = &[
    "-fsanitize=address",
    "-fsanitize-address-use-after-return=never",
    "-fsanitize-address-use-after-scope",
    "-fsanitize-address-globals-dead-stripping",
    "-fsanitize-address-destructor=none",
    "-fno-sanitize-address-use-odr-indicator",
];

/// Every check and every change to shadow memory is a call, and none is left out as redundant.
const SANITIZER_BACK_END: &[&str] = &[
    "-asan-instrumentation-with-call-threshold=0",
    "-asan-max-inline-poisoning-size=0",
    "-asan-realign-stack=16",
    "-asan-use-stack-safety=0",
    "-asan-guard-against-version-mismatch=0",
];

/// For IR that has its checks already.
pub const REDZONES_ALONE: &[&str] = &[
    "-mllvm",
    "-asan-instrument-reads=0",
    "-mllvm",
    "-asan-instrument-writes=0",
];

/// Ties each function's table of exception handlers to its code. Else the linker keeps every
/// table, and with it the function and all that it calls.
pub const DROPPED_HANDLERS: &str = "-fbinutils-version=2.36";

fn words(flags: &[&str]) -> impl Iterator<Item = String> {
    flags.iter().map(|&flag| flag.to_owned())
}

fn each_after(prefix: &str, flags: &[&str]) -> impl Iterator<Item = String> {
    flags
        .iter()
        .flat_map(move |&flag| [prefix.to_owned(), flag.to_owned()])
}

fn common(architecture: Architecture, level: Level) -> Vec<String> {
    // `zig cc` changes the level that it is given, and adds checks of its own below -O2.
    let level = ["-O2".to_owned(), "-Xclang".to_owned(), level.to_string()];
    let target = target::of(architecture);
    words(&target.zig)
        .chain(level)
        .chain(words(PLAIN_CODE))
        .chain(each_after("-Xclang", target.plain_code))
        .collect()
}

fn sanitizer(architecture: Architecture) -> impl Iterator<Item = String> {
    let offset = target::of(architecture).shadow_offset;
    let offset = [
        "-mllvm".to_owned(),
        format!("-asan-mapping-offset={offset}"),
    ];
    each_after("-Xclang", SANITIZER_FRONT_END)
        .chain(each_after("-mllvm", SANITIZER_BACK_END))
        .chain(offset)
}

pub fn for_program(request: &Request) -> Vec<String> {
    let mut flags = common(request.architecture(), request.level);
    flags.extend(words(VISIBLE_BUGS));
    if request.checks.sanitizers.address {
        flags.extend(sanitizer(request.architecture()));
    }
    if request.checks.sanitizers.undefined {
        flags.extend(words(UNDEFINED_BEHAVIOUR));
    } else {
        flags.push(WRAPPING.to_owned());
    }
    flags.extend(words(SOURCE_LINES).chain(words(NO_PATHS)));
    flags.extend(words(NO_ASSUMPTIONS));
    flags.extend(request.definitions.iter().map(|d| format!("-D{d}")));
    flags
}

/// Flags of `zig cc`, without those that clang itself does not know.
pub fn for_clang(architecture: Architecture, flags: &[String]) -> &[String] {
    &flags[target::of(architecture).zig.len()..]
}

/// The same, without the sanitizer's own pass.
pub fn for_first_round(architecture: Architecture, flags: &[String]) -> Vec<String> {
    let mut flags = for_clang(architecture, flags).to_vec();
    let own = Vec::from_iter(sanitizer(architecture));
    if let Some(at) = flags.windows(own.len()).position(|it| it == own) {
        flags.drain(at..at + own.len());
    }
    flags
}

/// The traps of `VISIBLE_BUGS` come with the sanitizers, so Valgrind sees a program without either.
pub fn for_native(request: &Request, sanitizers: Sanitizers) -> Vec<String> {
    // Valgrind 3.19 cannot read clang's DWARF 5.
    let mut flags = vec![request.level.to_string()];
    flags.extend(words(&[
        "-gdwarf-4",
        "-fno-omit-frame-pointer",
        "-fsanitize=fuzzer",
    ]));
    let is_checked = sanitizers.address || sanitizers.undefined;
    let visible = VISIBLE_BUGS
        .iter()
        .filter(|flag| is_checked || !flag.starts_with("-fsanitize"));
    // UndefinedBehaviorSanitizer has words for what the traps would only stop at.
    let visible =
        visible.filter(|flag| !(sanitizers.undefined && flag.starts_with("-fsanitize-trap")));
    flags.extend(visible.map(|flag| (*flag).to_owned()));
    flags.extend(
        sanitizers
            .names()
            .iter()
            .map(|name| format!("-fsanitize={name}")),
    );
    flags.push("-fno-sanitize-recover=all".to_owned());
    flags.extend(request.definitions.iter().map(|d| format!("-D{d}")));
    flags
}

pub fn for_runtime(architecture: Architecture, instrumented: bool) -> Vec<String> {
    let (mut flags, target) = (common(architecture, Level::O2), target::of(architecture));
    flags.extend(words(target.runtime));
    flags.extend(words(&[
        "-D_GNU_SOURCE",
        "-fno-builtin",
        "-Wall",
        "-Wextra",
        "-Werror",
    ]));
    flags.push("-fdebug-compilation-dir=crashproof".to_owned());
    flags.push(format!("-DSHADOW_OFFSET={}", target.shadow_offset));
    if instrumented {
        flags.extend(sanitizer(architecture));
    }
    flags
}
