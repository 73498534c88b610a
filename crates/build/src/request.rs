//! What to compile, in the words of a C compiler's command line.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crashproof_binary::Architecture;
use crashproof_cache::At;

use crate::language::Language;
use crate::{Checks, Error, Level};

/// The definition that stands for AddressSanitizer's option `allocator_may_return_null`. As a
/// definition, it stays with a bundle's flags.
pub const MAY_RETURN_NULL: &str = "CRASHPROOF_ALLOCATOR_MAY_RETURN_NULL";

/// The definition that makes a program reply to its input, as `--spec` needs.
pub const ANSWERING: &str = "CRASHPROOF_SPECIFIED";

/// The definition that stands for `--arch x86_64`.
pub const ON_X86_64: &str = "CRASHPROOF_X86_64";

/// The start of the definition that names the functions which are not optimised, with spaces between them.
pub(crate) const UNOPTIMISED: &str = "CRASHPROOF_UNOPTIMISED=";

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub files: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
    pub level: Level,
    pub checks: Checks,
    /// What the compiler sees in place of some files, which are named as in [`crate::Source::parts`].
    pub replacements: BTreeMap<String, Vec<u8>>,
}

impl Request {
    /// Finds the mistakes that need no compiler.
    pub fn validate(&self) -> Result<(), Error> {
        self.files.iter().try_for_each(|file| validate_file(file))?;
        match self.files.iter().find(|file| is_rust(file)) {
            Some(file) if self.files.len() > 1 => Err(Error::NotSource {
                path: file.clone(),
                why: "a Rust target is given alone, since cargo knows its other files",
            }),
            _ => Ok(()),
        }
    }

    /// Its one file is then the main file of a cargo-fuzz target, and its definitions are features.
    #[doc(hidden)]
    pub fn is_rust(&self) -> bool {
        self.files.iter().any(|file| is_rust(file))
    }

    /// Whether `malloc` answers a request of an impossible size with null, where it would trap.
    #[doc(hidden)]
    pub fn may_return_null(&self) -> bool {
        self.checks.malloc_may_fail || self.definitions.iter().any(|it| it == MAY_RETURN_NULL)
    }

    /// Whether the harness ends in a reply, for a specification to judge.
    #[doc(hidden)]
    pub fn is_answering(&self) -> bool {
        self.definitions.iter().any(|it| it == ANSWERING)
    }

    #[doc(hidden)]
    pub fn architecture(&self) -> Architecture {
        if self.definitions.iter().any(|it| it == ON_X86_64) {
            Architecture::X86_64
        } else {
            Architecture::RiscV64
        }
    }

    /// The same sources and options, for this processor.
    #[doc(hidden)]
    pub fn on(mut self, architecture: Architecture) -> Request {
        self.definitions.retain(|it| it != ON_X86_64);
        if architecture == Architecture::X86_64 {
            self.definitions.push(ON_X86_64.to_owned());
        }
        self
    }

    /// The names of the functions that are not optimised, whatever the level.
    #[doc(hidden)]
    pub fn unoptimised(&self) -> Vec<&str> {
        let lists = (self.definitions.iter()).filter_map(|it| it.strip_prefix(UNOPTIMISED));
        Vec::from_iter(lists.flat_map(str::split_whitespace))
    }

    /// Takes the level and the functions that a file of hints asks for.
    #[doc(hidden)]
    pub fn optimise(&mut self, level: Level, except: &[&str]) {
        self.level = level;
        let list = (!except.is_empty()).then(|| format!("{UNOPTIMISED}{}", except.join(" ")));
        self.definitions.extend(list);
    }

    /// Its `-I` and `-D`.
    pub fn preprocessor_options(&self) -> Vec<OsString> {
        let folders = self
            .include_folders
            .iter()
            .flat_map(|folder| ["-I".into(), folder.into()]);
        folders
            .chain(self.definitions.iter().map(|d| format!("-D{d}").into()))
            .collect()
    }

    pub fn has_cxx(&self) -> bool {
        (self.files.iter()).any(|file| Language::of(file) == Some(Language::Cxx))
    }

    /// Adds the folders of headers and one of the files to a compiler's command.
    pub(crate) fn name_file(&self, command: &mut Command, file: &Path) {
        for include in &self.include_folders {
            command.arg("-I").arg(include);
        }
        // A compiler takes a name that starts with one of these for an option.
        let like_option = file.to_string_lossy().starts_with(['-', '@']);
        command.arg(Path::new(if like_option { "." } else { "" }).join(file));
    }
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "rs")
}

fn validate_file(path: &Path) -> Result<(), Error> {
    let is_file = fs::metadata(path).at(path)?.is_file();
    let why = match path.extension().and_then(|e| e.to_str()) {
        _ if !is_file => "not a file; name each source, and give folders of headers with -I",
        _ if Language::of(path).is_some() || is_rust(path) => return Ok(()),
        Some("h" | "hh" | "hpp") => "a header is not compiled by itself; give its folder with -I",
        _ => {
            "not a C source file or a C++ one (its name must end in .c, .cc, .cpp or .cxx, or in .rs for Rust)"
        }
    };
    let path = path.to_owned();
    Err(Error::NotSource { path, why })
}
