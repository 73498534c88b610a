//! Compiles a libFuzzer harness and its library into a static RISC-V program, in which every
//! sanitizer check is a call to our runtime.
//!
//! Each source is first made self-contained by expanding its `#include`s, and the program is
//! compiled from those copies. So what a bundle keeps is exactly what was compiled.

mod checks;
mod flags;
mod runtime;
mod source;
mod strip;
mod zig;

use std::fs;
use std::path::{Path, PathBuf};

use crashproof_cache::{At, FileError};
use rayon::prelude::*;

pub use checks::{Checks, Sanitizers};
pub use flags::Level;
pub use source::{ArchitectureTest, Source, lines};
pub use zig::{VERSION as ZIG_VERSION, Zig};

const HARNESS: &str = "LLVMFuzzerTestOneInput";

/// What to compile, in the words of a C compiler's command line.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub files: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
    pub level: Level,
    pub checks: Checks,
}

#[derive(Debug)]
pub struct Built {
    /// The stripped program, which the theorem is about.
    pub elf: Vec<u8>,
    /// The same program, with symbols and debug information.
    pub debug: Vec<u8>,
    pub sources: Vec<Source>,
    /// The arguments of `zig cc` that compile each of `sources`.
    pub flags: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot find zig {ZIG_VERSION}{}", .other.as_ref().map(|o| format!(" ({o})")).unwrap_or_default())]
    NoZig { other: Option<String> },
    #[error("{}: {why}", .path.display())]
    NotSource { path: PathBuf, why: &'static str },
    #[error("{what} does not compile\n{output}")]
    Compile { what: String, output: String },
    #[error("no file defines `{HARNESS}`")]
    NoHarness,
    #[error("the program does not link\n{output}")]
    Link { output: String },
}

impl Error {
    /// The next step, where the message does not imply it.
    pub fn help(&self) -> Option<String> {
        match self {
            Error::NoZig { .. } => Some(format!(
                "run scripts/setup, or `pip install ziglang=={ZIG_VERSION}`, \
                 or name the executable in CRASHPROOF_ZIG"
            )),
            Error::NoHarness => Some(format!(
                "also name the harness: a file with `int {HARNESS}(const uint8_t *data, size_t size)`"
            )),
            Error::Link { output } if output.contains("undefined symbol") => {
                Some("name every source file of the library that the harness uses".to_owned())
            }
            _ => None,
        }
    }
}

/// A compiler, with the runtime and the C library ready.
pub struct Toolchain {
    zig: Zig,
    runtime: PathBuf,
}

impl Toolchain {
    /// Compiles the runtime and musl, unless the cache has them. Calls `announce` if it has not.
    pub fn prepare(zig: Zig, announce: impl FnOnce()) -> Result<Toolchain, Error> {
        let runtime = runtime::prepare(&zig, announce)?;
        Ok(Toolchain { zig, runtime })
    }

    pub fn build(&self, request: &Request) -> Result<Built, Error> {
        request.validate()?;
        let scratch = crashproof_cache::scratch()?;
        let folder = scratch.path();
        let flags = flags::for_program(request);

        let compile = |(index, file): (usize, &PathBuf)| {
            let source = Source::expand(&self.zig, request, &flags, file, index, folder)?;
            let what = file.display().to_string();
            let object = self.zig.compile(folder, &source.name, &flags, &what)?;
            Ok((source, object))
        };
        // Collected in two steps, so that the error is always that of the first faulty file.
        let compiled: Vec<_> = request.files.par_iter().enumerate().map(compile).collect();
        let (sources, own): (_, Vec<_>) = compiled.into_iter().collect::<Result<_, Error>>()?;
        let objects = [runtime::objects(&self.runtime, request.checks), own].concat();

        let program = self.zig.link(folder, &objects)?;
        let debug = fs::read(&program).at(&program)?;
        Ok(Built {
            elf: strip::strip(&debug).expect("the linker writes ELF64"),
            debug,
            sources,
            flags,
        })
    }
}

impl Request {
    /// Finds the mistakes that need no compiler.
    pub fn validate(&self) -> Result<(), Error> {
        self.files.iter().try_for_each(|file| validate_file(file))
    }
}

fn validate_file(path: &Path) -> Result<(), Error> {
    let is_file = fs::metadata(path).at(path)?.is_file();
    let why = match path.extension().and_then(|e| e.to_str()) {
        _ if !is_file => "not a file; name each C file, and give folders of headers with -I",
        Some("c") => return Ok(()),
        Some("cc" | "cpp" | "cxx" | "c++") => "C++ is not supported",
        Some("C") => "compilers take .C for C++, which is not supported; a C file must end in .c",
        Some("h") => "a header is not compiled by itself; give its folder with -I",
        _ => "not a C source file (its name must end in .c)",
    };
    let path = path.to_owned();
    Err(Error::NotSource { path, why })
}

/// Builds with the zig that is installed.
pub fn build(request: &Request) -> Result<Built, Error> {
    Toolchain::prepare(Zig::find()?, || ())?.build(request)
}
