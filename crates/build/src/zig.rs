//! Finds zig, and runs its C compiler and its linker.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crashproof_binary::Architecture;

use crate::command::first_line;
pub(crate) use crate::command::run;
use crate::headers::Headers;
use crate::language::Language;
use crate::{Error, Request, flags, target};

/// Later versions replace parts of musl, and another clang may instrument differently.
pub const VERSION: &str = "0.14.1";

/// A zig executable of the right version, and the processor for which it compiles.
#[derive(Clone, Debug)]
pub struct Zig {
    executable: PathBuf,
    library: PathBuf,
    architecture: Architecture,
}

impl Zig {
    /// Takes `$CRASHPROOF_ZIG` if it is set. Otherwise tries the copy that `scripts/setup`
    /// installs, then `PATH`, then Python's `ziglang` package.
    pub fn find() -> Result<Zig, Error> {
        let candidates: Box<dyn Iterator<Item = PathBuf>> = match std::env::var_os("CRASHPROOF_ZIG")
        {
            Some(path) => Box::new(std::path::absolute(path).into_iter()),
            None => {
                let roots = [crashproof_cache::root(), crashproof_cache::default_root()];
                let private = roots.map(|root| root.join(format!("zig-{VERSION}/ziglang/zig")));
                let python = std::iter::once_with(in_python_package).flatten();
                Box::new(private.into_iter().chain(["zig".into()]).chain(python))
            }
        };
        let mut other = None;
        for path in candidates {
            match version_and_library(&path) {
                Some((version, library)) if version == VERSION => {
                    let executable = path;
                    return Ok(Zig {
                        executable,
                        library,
                        architecture: Architecture::default(),
                    });
                }
                Some((version, _)) => {
                    other = Some(format!("{} is version {version}", path.display()));
                }
                None => {}
            }
        }
        Err(Error::NoZig { other })
    }

    /// The same executable, for another processor than RISC-V.
    #[doc(hidden)]
    #[must_use]
    pub fn on(self, architecture: Architecture) -> Zig {
        Zig {
            architecture,
            ..self
        }
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The folder of the headers and sources that zig ships.
    pub(crate) fn library(&self) -> &Path {
        &self.library
    }

    /// zig's clang for our target, with no folder of headers yet.
    pub(crate) fn clang(&self, language: Language) -> Command {
        let mut command = self.tool("clang");
        command.args(target::of(self.architecture).clang);
        command.args(flags::CLANG).args(match language {
            Language::C => flags::CLANG_C,
            Language::Cxx => flags::CLANG_CXX,
        });
        command
    }

    pub(crate) fn headers(&self, has_cxx: bool) -> Result<Headers, Error> {
        Ok(Headers::prepare(&self.library, self.architecture, has_cxx)?)
    }

    /// `zig cc`, with its intermediate files in `scratch`.
    pub fn cc(&self, scratch: &Path) -> Command {
        self.compiler(Language::C, scratch)
    }

    /// Such as `ar`.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg(name);
        command
    }

    /// For our target, without checks or optimisation. It links the C library that is compiled already.
    pub fn plain_compiler(&self, is_cxx: bool, scratch: &Path) -> Command {
        let mut command = self.compiler(if is_cxx { Language::Cxx } else { Language::C }, scratch);
        command.args(target::of(self.architecture).zig).args([
            "-O2",
            "-Xclang",
            "-O0",
            "-g",
            "-UNDEBUG",
            "-fsigned-char",
        ]);
        // Without them, the compiler names the header that it misses.
        if let Ok(headers) = self.headers(is_cxx) {
            command.args(headers.options_after_zig());
        }
        command
    }

    /// A source with its `#include`s expanded, as a compiler in `folder` with these options sees it.
    pub fn self_contained(
        &self,
        folder: &Path,
        file: &Path,
        options: &[String],
    ) -> Result<Vec<u8>, Error> {
        let language = match options.windows(2).any(|pair| pair == ["-x", "c++"]) {
            true => Language::Cxx,
            false => Language::of(file).unwrap_or(Language::C),
        };
        let headers = self.headers(language == Language::Cxx)?;
        let mut command = self.clang(language);
        let flags = flags::for_program(&Request::default().on(self.architecture));
        command
            .current_dir(folder)
            .args(flags::for_clang(self.architecture, &flags));
        command.args(options).args(headers.options(language));
        let what = file.display().to_string();
        run(
            command.args(["-E", "-frewrite-includes"]).arg(file),
            |output| Error::Compile { what, output },
        )
    }

    pub(crate) fn compiler(&self, language: Language, scratch: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .arg(if language == Language::Cxx {
                "c++"
            } else {
                "cc"
            })
            .env("ZIG_LOCAL_CACHE_DIR", scratch.join("zig"));
        command
    }

    /// Compiles by a relative name, because the sanitizer puts that name into the program.
    pub(crate) fn compile(
        &self,
        folder: &Path,
        name: &str,
        flags: &[String],
        what: &str,
    ) -> Result<PathBuf, Error> {
        let object = object(folder, name);
        let language = Language::of(Path::new(name)).unwrap_or(Language::C);
        let mut command = self.compiler(language, folder);
        command
            .current_dir(folder)
            .args(flags)
            .args(["-c", name, "-o"])
            .arg(&object);
        let what = what.to_owned();
        run(&mut command, |output| Error::Compile { what, output })?;
        Ok(object)
    }

    pub(crate) fn link(&self, folder: &Path, objects: &[PathBuf]) -> Result<PathBuf, Error> {
        let program = folder.join("program.debug");
        let mut command = self.cc(folder);
        command
            .current_dir(folder)
            .args(target::of(self.architecture).zig);
        command.args([
            "-O2",
            "-g",
            "-static",
            "-Wl,--gc-sections",
            "-Wl,-e,__crashproof_start",
        ]);
        run(
            command.args(objects).arg("-o").arg(&program),
            Error::from_linker,
        )?;
        Ok(program)
    }
}

/// Where [`Zig::compile`] puts the object file of `name`.
pub fn object(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.o"))
}

/// `zig env` prints JSON up to version 0.14. Any other zig is only asked for its version.
fn version_and_library(zig: &Path) -> Option<(String, PathBuf)> {
    let mut command = Command::new(zig);
    // zig names its library relative to the current folder.
    command.arg("env").current_dir("/").stdin(Stdio::null());
    let answer = serde_json::from_slice(&command.output().ok()?.stdout);
    let answer: serde_json::Value = answer.unwrap_or_default();
    match (answer["version"].as_str(), answer["lib_dir"].as_str()) {
        (Some(version), Some(library)) => Some((version.into(), Path::new("/").join(library))),
        _ => Some((
            first_line(Command::new(zig).arg("version"))?,
            PathBuf::new(),
        )),
    }
}

/// The executable behind `python3 -m ziglang`, which spares each call the start of Python.
fn in_python_package() -> Option<PathBuf> {
    let script = "import ziglang; print(ziglang.__path__[0])";
    // Python looks in the current folder first, and that may hold anything.
    let package = first_line(
        Command::new("python3")
            .args(["-c", script])
            .current_dir("/"),
    )?;
    Some(Path::new(&package).join("zig"))
}
