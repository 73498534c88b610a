//! libc++, compiled with the sanitizer from the sources that zig ships.
//!
//! All of it takes minutes, and most harnesses need little. So it is cut into parts, each compiled
//! when a link first misses one of its symbols. A part's sources are compiled as one file, so that
//! the headers are read once.

use std::path::{Path, PathBuf};

use crashproof_cache::{Entry, Key, write};

use crate::language::Language;
use crate::{Error, Zig, flags, zig};

const CONTAINER_CHECKS: (&str, &str) = (
    "__debug_utils/sanitizers.h",
    include_str!("../../runtime/include/libc++/__debug_utils/sanitizers.h"),
);
const ONE_THREAD: &str = include_str!("../../runtime/cxx/one_thread.h");

const FLAGS: &[&str] = &[
    "-std=c++23",
    flags::DROPPED_HANDLERS,
    "-w",
    "-gline-tables-only",
    "-fsigned-char",
    "-fno-threadsafe-statics",
    // Not `-fno-builtin`, as for the runtime: nothing here is a function of the C library.
    "-fbuiltin",
    "-D_LIBCPP_BUILDING_LIBRARY",
    "-DLIBCXX_BUILDING_LIBCXXABI",
    "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES",
    // A source defines this before its first header, which is too late in a part.
    "-D_LIBCPP_SHARED_PTR_DEFINE_LEGACY_INLINE_FUNCTIONS=",
];

pub struct Part {
    pub name: &'static str,
    /// In libc++'s folder of sources or else in libc++abi's, without `.cpp`. Semicolons part
    /// those that cannot be compiled as one file.
    sources: &'static str,
    /// It is wanted if the name of a missing symbol has one of these.
    words: &'static str,
}

/// Every program gets this one.
pub const BASE: Part = Part {
    name: "base",
    sources: "any bind call_once exception functional memory mutex \
              new_helpers optional stdexcept string system_error variant vector \
              verbose_abort cxa_aux_runtime stdlib_exception stdlib_stdexcept stdlib_typeinfo; \
              error_category; mutex_destructor",
    words: "",
};

/// A symbol belongs to the first that it fits.
const PARTS: &[Part] = &[
    Part {
        name: "demangler",
        sources: "cxa_demangle abort_message",
        words: "__cxa_demangle",
    },
    Part {
        name: "sorting",
        sources: "algorithm",
        words: "::__sort<",
    },
    Part {
        name: "numbers",
        sources: "charconv ryu/d2fixed ryu/d2s ryu/f2s",
        words: "::to_chars ::__itoa",
    },
    Part {
        name: "files",
        sources: "filesystem/directory_entry filesystem/directory_iterator \
                  filesystem/filesystem_clock filesystem/filesystem_error \
                  filesystem/operations filesystem/path",
        words: "::filesystem::",
    },
    // Its objects are constructed before the harness runs, so no other program gets it.
    Part {
        name: "console",
        sources: "iostream",
        words: "::cin ::cout ::cerr ::clog ::wcin ::wcout ::wcerr ::wclog ::ios_base::Init",
    },
    Part {
        name: "patterns",
        sources: "regex",
        words: "regex ::__get_classname ::__get_collation_name ::__match_any_but_newline",
    },
    Part {
        name: "streams",
        sources: "ios ios.instantiations locale",
        words: "::basic_ ::ios_base ::locale ::ctype ::codecvt ::__codecvt ::collate ::num ::__num \
                ::money ::__money ::time_ ::__time_ ::messages ::iostream_category",
    },
    Part {
        name: "rest",
        sources: "atomic barrier chrono condition_variable expected \
                  fstream future legacy_pointer_safety memory_resource ostream print random \
                  random_shuffle shared_mutex strstream thread valarray; condition_variable_destructor",
        words: "::",
    },
];

/// The parts that have what the linker misses, but for those that it was given.
pub fn parts_for(output: &str, linked: &[&str]) -> Vec<&'static Part> {
    let missing = output.lines().filter_map(|line| {
        let symbol = line.split_once("undefined symbol: ")?.1;
        // The user's own functions have the library's types among their parameters.
        let name = symbol.split('(').next()?;
        (name.contains("std::") || name.starts_with("__cxa_")).then_some(name)
    });
    let home = |name: &str| {
        let fits = |part: &&Part| {
            part.words
                .split_whitespace()
                .any(|word| name.contains(word))
        };
        let mut parts = PARTS.iter().filter(fits);
        parts.find(|part| !linked.contains(&part.name))
    };
    let mut parts = Vec::from_iter(missing.filter_map(home));
    parts.sort_by_key(|part| part.name);
    parts.dedup_by_key(|part| part.name);
    parts
}

impl Part {
    fn flags(zig: &Zig) -> Vec<String> {
        let own = FLAGS.iter().map(|&flag| flag.to_owned());
        flags::for_runtime(zig.architecture(), true)
            .into_iter()
            .chain(own)
            .collect()
    }

    pub fn entry(&self, zig: &Zig) -> Entry {
        let flags = Self::flags(zig).join(" ");
        let texts = [self.sources, CONTAINER_CHECKS.1, ONE_THREAD];
        Entry::new(
            "libc++",
            &Key::of(texts.into_iter().chain([zig::VERSION, &flags])),
        )
    }

    /// Gives its object files.
    pub fn prepare(&self, zig: &Zig) -> Result<Vec<PathBuf>, Error> {
        let (entry, units) = (self.entry(zig), self.sources.split(';').enumerate());
        let name = |index| format!("{}-{index}.cc", self.name);
        let folder = entry.ensure(|draft| {
            let mut units = units.clone();
            units.try_for_each(|(index, sources)| compile(zig, draft, &name(index), sources))
        })?;
        Ok((units.map(|(index, _)| zig::object(folder, &name(index)))).collect())
    }
}

fn compile(zig: &Zig, folder: &Path, name: &str, sources: &str) -> Result<(), Error> {
    let includes = sources.split_whitespace();
    let includes = String::from_iter(includes.map(|it| format!("#include \"{it}.cpp\"\n")));
    write(&folder.join(name), [ONE_THREAD, &includes].concat())?;
    write(
        &folder.join("include").join(CONTAINER_CHECKS.0),
        CONTAINER_CHECKS.1,
    )?;
    let scratch = crashproof_cache::scratch()?;
    let mut command = zig.compiler(Language::Cxx, scratch.path());
    command.current_dir(folder).args(Part::flags(zig));
    for sources in ["libcxx/src", "libcxxabi/src"] {
        command.arg("-I").arg(zig.library().join(sources));
    }
    // So that the program does not depend on where zig lies.
    command.arg(format!("-ffile-prefix-map={}=zig", zig.library().display()));
    command.args(["-I", "include", "-c", name, "-o"]);
    let what = format!("libc++'s {name}");
    let failure = |output| Error::Compile { what, output };
    zig::run(command.arg(zig::object(folder, name)), failure).map(drop)
}
