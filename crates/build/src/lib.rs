//! Compiles a libFuzzer harness and its library into a static program for RISC-V or x86-64, in
//! which every sanitizer check is a call to our runtime.
//!
//! Each source is first made self-contained by expanding its `#include`s, and the program is
//! compiled from those copies. So what a bundle keeps is exactly what was compiled. The front end
//! turns each copy into LLVM's IR. What the harness cannot reach is dropped from that, and the rest
//! is optimised and linked.

mod carried;
mod caveats;
mod checks;
mod command;
mod compiler;
mod cxx;
#[doc(hidden)]
pub mod dialect;
mod flags;
mod headers;
mod ir;
mod language;
mod level;
mod libc;
mod musl;
mod native;
mod overlay;
mod released;
mod request;
mod runtime;
#[doc(hidden)]
pub mod rust;
mod source;
mod splice;
mod strip;
mod target;
mod zig;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crashproof_binary::Architecture;
use crashproof_cache::{At, FileError};
use rayon::prelude::*;

use compiler::{Compiler, Unit};
use ir::reach::{self, References};
use language::Language;

pub use caveats::ArchitectureTest;
#[doc(hidden)]
pub use caveats::{Caveat, Difference};
pub use checks::{Checks, Sanitizers};
pub use language::is_source;
pub use level::Level;
pub use native::{Clang, Native};
#[doc(hidden)]
pub use released::rebuild as rebuild_released;
pub use request::Request;
#[doc(hidden)]
pub use request::{ANSWERING, MAY_RETURN_NULL, ON_X86_64};
pub use source::{Source, files_of, line_of, lines};
pub use zig::{VERSION as ZIG_VERSION, Zig};

pub const HARNESS: &str = "LLVMFuzzerTestOneInput";
const INITIALISER: &str = "LLVMFuzzerInitialize";
/// What Rust's `fuzz_target!` defines in the user's file. The harness itself lies in libfuzzer-sys.
const RUST_ENTRY: &str = "rust_fuzzer_test_input";
/// Names the way in which sources become a binary. A bundle that records none has the first.
#[doc(hidden)]
pub const RECIPE: u32 = 2;
const INSTALL_CLANG: &str = "run scripts/setup, or install clang and libclang-rt-dev";

#[derive(Debug)]
pub struct Built {
    /// The stripped program, which the theorem is about.
    pub elf: Vec<u8>,
    /// The same program, with symbols and debug information.
    pub debug: Vec<u8>,
    pub sources: Vec<Source>,
    /// The flags with which each of `sources` is compiled, as `zig cc` takes them.
    pub flags: Vec<String>,
}

impl Built {
    fn architecture(&self) -> Architecture {
        Architecture::of(&self.elf).unwrap_or_default()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot find zig {ZIG_VERSION}{}", .other.as_ref().map(|o| format!(" ({o})")).unwrap_or_default())]
    NoZig { other: Option<String> },
    #[error("cannot find clang with the runtime of libFuzzer")]
    NoClang,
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
    fn from_linker(output: String) -> Error {
        let lacks = [
            format!("undefined symbol: {HARNESS}\n"),
            format!("undefined reference to `{HARNESS}'"),
        ];
        match lacks.iter().any(|words| output.contains(words)) {
            true => Error::NoHarness,
            false => Error::Link { output },
        }
    }

    /// The next step, where the message does not imply it.
    pub fn help(&self) -> Option<String> {
        match self {
            Error::NoZig { .. } => Some(format!(
                "run scripts/setup, or `pip install ziglang=={ZIG_VERSION}`, \
                 or name the executable in CRASHPROOF_ZIG"
            )),
            Error::NoClang => Some(format!(
                "{INSTALL_CLANG}, or name the executable in CRASHPROOF_CLANG"
            )),
            Error::Compile { output, .. }
                if output.contains("FuzzedDataProvider.h' file not found") =>
            {
                Some(format!("that header comes with clang: {INSTALL_CLANG}"))
            }
            Error::NoHarness => Some(format!(
                "also name the harness: a file with `int {HARNESS}(const uint8_t *data, size_t size)`, \
                 which in C++ must be `extern \"C\"`"
            )),
            Error::Link { output } if output.contains("undefined symbol: crashproof_") => Some(
                "a harness that gives a reply needs a specification: name it with --spec"
                    .to_owned(),
            ),
            Error::Link { output } if output.contains("undefined symbol") => {
                Some("name every source file of the library that the harness uses".to_owned())
            }
            _ => None,
        }
    }
}

/// A compiler, with the runtime and the C library ready.
#[derive(Clone)]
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

    /// Compiles the C++ library, unless the cache has it. Calls `announce` if not.
    pub fn prepare_cxx(&self, announce: impl FnOnce()) -> Result<(), Error> {
        cxx::prepare(&self.zig, announce)
    }

    pub fn build(&self, request: &Request) -> Result<Built, Error> {
        self.build_with_progress(request, &|_| ())
    }

    /// Calls `tell`, from any thread, as work on a file begins.
    #[doc(hidden)]
    pub fn build_with_progress(&self, request: &Request, tell: Tell) -> Result<Built, Error> {
        request.validate()?;
        self.for_request(request)?.build_files(request, tell)
    }

    /// This one, or that for the request's processor, which is prepared in silence.
    fn for_request(&self, request: &Request) -> Result<Cow<'_, Toolchain>, Error> {
        let architecture = request.architecture();
        if architecture != Architecture::RiscV64 && (request.is_rust() || request.is_answering()) {
            return Err(Error::Compile {
                what: format!("the program for {architecture}"),
                output: "Rust targets and specifications are supported on RISC-V alone".to_owned(),
            });
        }
        if architecture == self.zig.architecture() {
            return Ok(Cow::Borrowed(self));
        }
        Toolchain::prepare(self.zig.clone().on(architecture), || ()).map(Cow::Owned)
    }

    fn build_files(&self, request: &Request, tell: Tell) -> Result<Built, Error> {
        let (scratch, flags) = (crashproof_cache::scratch()?, flags::for_program(request));
        let compiler = self.compiler(scratch.path(), &flags);
        if request.is_rust() {
            return self.build_rust(&compiler, request);
        }
        let overlay = overlay::options(request, compiler.folder)?;
        let headers = self.zig.headers(request.has_cxx())?;
        let preprocessor = |language| {
            let mut command = compiler.clang(language);
            command.args(&overlay).args(headers.options(language));
            command
        };

        let names = request.files.iter().map(|file| file.display().to_string());
        let names = Vec::from_iter(names);
        let translated = each_file("reading", &names, tell, |index| {
            let source = Source::expand(preprocessor, request, index)?;
            Translated::of(&compiler, source, &names[index])
        })?;
        self.finish(&compiler, translated, request, tell)
    }

    fn build_rust(&self, compiler: &Compiler, request: &Request) -> Result<Built, Error> {
        let translation = rust::translate(request)?;
        let unit = Unit {
            name: "program".to_owned(),
            what: format!("the IR of {}", translation.flags[0]),
        };
        let object = compiler.finish(&unit, translation.module, request)?;
        let debug = self.link(compiler.folder, vec![object], request, Language::C)?;
        Ok(Built {
            elf: strip::strip(&debug).expect("the linker writes ELF64"),
            debug,
            sources: translation.sources,
            flags: [compiler.flags, &translation.flags].concat(),
        })
    }

    /// Compiles the sources of a bundle as they are. The request's files are not looked at.
    pub fn rebuild(&self, sources: Vec<Source>, request: &Request) -> Result<Built, Error> {
        let toolchain = self.for_request(request)?;
        let (scratch, flags) = (crashproof_cache::scratch()?, flags::for_program(request));
        let compiler = toolchain.compiler(scratch.path(), &flags);
        let translate = |source: Source| {
            let what = source.name.clone();
            Translated::of(&compiler, source, &what)
        };
        let translated: Result<_, _> = sources.into_par_iter().map(translate).collect();
        toolchain.finish(&compiler, translated?, request, &|_| ())
    }

    /// The `#define` lines of all sources of a program.
    #[doc(hidden)]
    pub fn macros(&self, built: &Built) -> Result<String, Error> {
        let scratch = crashproof_cache::scratch()?;
        let zig = &self.zig.clone().on(built.architecture());
        let (folder, flags) = (scratch.path(), &built.flags[..]);
        let compiler = Compiler { zig, folder, flags };
        let listed = |source: &Source| {
            crashproof_cache::write(&scratch.path().join(&source.name), &source.text)?;
            let (name, what) = (source.name.clone(), source.name.clone());
            Ok(String::from_utf8_lossy(&compiler.macros(&Unit { name, what })?).into_owned())
        };
        built.sources.par_iter().map(listed).collect()
    }

    fn compiler<'a>(&'a self, folder: &'a Path, flags: &'a [String]) -> Compiler<'a> {
        let zig = &self.zig;
        Compiler { zig, folder, flags }
    }

    fn finish(
        &self,
        compiler: &Compiler,
        translated: Vec<Translated>,
        request: &Request,
        tell: Tell,
    ) -> Result<Built, Error> {
        let parts = translated.into_iter();
        let (sources, (units, references)): (Vec<_>, (Vec<_>, Vec<_>)) = parts
            .map(|it| (it.source, (it.unit, it.references)))
            .unzip();
        let names = Vec::from_iter(units.iter().map(|unit| unit.what.clone()));
        let mut roots = BTreeSet::from([HARNESS, INITIALISER].map(String::from));
        let debug = loop {
            let reached = reach::reached(&references, &roots);
            let own = each_file("optimising", &names, tell, |index| {
                let mut module = compiler.translated(&units[index])?;
                reach::keep(&mut module, &reached[index]);
                compiler.finish(&units[index], module, request)
            })?;
            let language = Language::of_program(sources.iter().map(|it| &it.name));
            let linked = self.link(compiler.folder, own, request, language);
            let known = roots.len();
            if let Err(Error::Link { output }) = &linked {
                roots.extend(reach::missed(output).map(String::from));
            }
            if roots.len() == known {
                break linked?;
            }
        };
        Ok(Built {
            elf: strip::strip(&debug).expect("the linker writes ELF64"),
            debug,
            sources,
            flags: compiler.flags.to_vec(),
        })
    }

    /// Gives the program, with its debug information.
    fn link(
        &self,
        folder: &Path,
        own: Vec<PathBuf>,
        request: &Request,
        language: Language,
    ) -> Result<Vec<u8>, Error> {
        let objects = [runtime::objects(&self.runtime, request), own].concat();
        let program = match language {
            Language::C => self.zig.link(folder, &objects)?,
            Language::Cxx => cxx::link(&self.zig, folder, &objects, request.checks)?,
        };
        Ok(fs::read(&program).at(&program)?)
    }
}

/// How far a build has come.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// "reading" or "optimising". Each stage goes through all files.
    pub stage: &'static str,
    pub file: &'a str,
    /// How many files this stage has begun, with this one.
    pub begun: usize,
    pub total: usize,
}

type Tell<'a> = &'a (dyn Fn(Progress) + Sync);

/// Does one stage, in parallel. The error is always that of the first faulty file.
fn each_file<T: Send>(
    stage: &'static str,
    files: &[String],
    tell: Tell,
    work: impl Fn(usize) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let (count, total) = (AtomicUsize::new(0), files.len());
    let results = files.par_iter().with_max_len(1).enumerate();
    let results = results.map(|(index, file)| {
        let begun = count.fetch_add(1, Ordering::Relaxed) + 1;
        tell(Progress {
            stage,
            file,
            begun,
            total,
        });
        work(index)
    });
    results.collect::<Vec<_>>().into_iter().collect()
}

/// A source that has passed the front end.
struct Translated {
    source: Source,
    unit: Unit,
    references: References,
}

impl Translated {
    fn of(compiler: &Compiler, source: Source, what: &str) -> Result<Translated, Error> {
        crashproof_cache::write(&compiler.folder.join(&source.name), &source.text)?;
        let (name, what) = (source.name.clone(), what.to_owned());
        let unit = Unit { name, what };
        compiler.translate(&unit)?;
        Ok(Translated {
            references: References::of(&compiler.translated(&unit)?),
            source,
            unit,
        })
    }
}

/// Builds with the zig that is installed.
pub fn build(request: &Request) -> Result<Built, Error> {
    Toolchain::prepare(Zig::find()?.on(request.architecture()), || ())?.build(request)
}
