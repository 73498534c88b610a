//! Runs a build script of OSS-Fuzz, to learn which sources and options make each of its fuzzers.
//!
//! The script gets a real compiler for our target, so its own tests of the compiler get true answers.
//! That compiler notes where each object came from. In place of a fuzzer it links a list of
//! self-contained sources, from which `prove` builds as it does from any others.

mod command_line;
mod compiler;
mod flags;
mod products;

use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use crashproof_binary::Architecture;
use crashproof_cache::{At, write};

use crate::edit;
use crate::manifest::{FILE_NAME, Manifest};
use crate::tools::copy;
pub use compiler::stand_in;

/// Names the folder of the compiler's notes, and so tells the executable that it is a tool.
const NOTES: &str = "CRASHPROOF_BUILD_NOTES";
/// Tells the tools which processor they build for. A script may change OSS-Fuzz's own variable.
const PROCESSOR: &str = "CRASHPROOF_BUILD_ARCH";
/// Begins a file that stands for a fuzzer. Each further line names a source among the notes.
const FUZZER: &str = "#!/bin/false crashproof\n";
const ENGINE: &str = "-fsanitize=fuzzer";
/// Marks a folder in which a script has been run.
pub const MARK: &str = ".crashproof-build";
/// Old code does much that clang now takes for an error, and OSS-Fuzz lets that pass.
const FLAGS: &str = "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -Wno-error=implicit-function-declaration \
    -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-function-pointer-types \
    -Wno-error=deprecated-declarations -Wno-error=enum-constexpr-conversion -Wno-error=vla-cxx-extension";
const TOOLS: [(&str, &str); 4] = [
    ("CC", "cc"),
    ("CXX", "c++"),
    ("AR", "ar"),
    ("RANLIB", "ranlib"),
];

pub struct Script<'a> {
    pub file: &'a Path,
    /// They are copied into `$SRC`. The script starts in the first, if that is a folder.
    pub sources: &'a [PathBuf],
    pub out: &'a Path,
}

impl Script<'_> {
    /// Gives the names of the targets, whose manifest is then in `out`.
    pub fn run(&self) -> Result<Vec<String>> {
        self.run_in(None, Architecture::default())
    }

    /// The same, with the script started in this folder of `$SRC`, and building for this processor.
    #[doc(hidden)]
    pub fn run_in(&self, start: Option<&Path>, architecture: Architecture) -> Result<Vec<String>> {
        let (out, file) = (absolute(self.out)?, self.file.canonicalize().at(self.file)?);
        let sources = self.sources.iter().map(|path| path.canonicalize().at(path));
        let sources: Vec<_> = sources.collect::<Result<_, _>>()?;
        let is_ours = out.join(MARK).exists();
        let is_free =
            fs::read_dir(&out).map_or(!out.exists(), |mut entries| entries.next().is_none());
        ensure!(
            is_free || is_ours,
            "{} holds other files; give --out a new or empty folder, or that of an earlier build",
            self.out.display()
        );
        let nearest = out
            .ancestors()
            .find_map(|path| path.canonicalize().ok())
            .unwrap_or_default();
        ensure!(
            !sources.iter().any(|source| nearest.starts_with(source)),
            "--out must lie outside the sources, which are copied into it"
        );

        write(&out.join(MARK), "")?;
        let kept = written_by_user(&out)?;
        let [src, work, products, tools, notes] =
            ["src", "work", "out", "tools", "notes"].map(|name| out.join(name));
        for folder in [&src, &work, &products, &tools, &notes] {
            if folder.exists() {
                fs::remove_dir_all(folder).at(folder)?;
            }
            fs::create_dir_all(folder).at(folder)?;
        }
        sources.iter().try_for_each(|source| copy(source, &src))?;
        for (path, contents) in kept {
            write(&path, contents)?;
        }
        let first = sources
            .first()
            .filter(|first| first.is_dir())
            .and_then(|first| first.file_name());
        let start = src.join(start.or(first.map(Path::new)).unwrap_or(Path::new("")));
        ensure!(
            start.is_dir(),
            "{} is no folder to start the script in",
            start.display()
        );
        let mut bash = Command::new("bash");
        bash.arg("-eu").arg(file).current_dir(start);
        for (variable, name) in TOOLS {
            std::os::unix::fs::symlink(std::env::current_exe()?, tools.join(name)).at(&tools)?;
            bash.env(variable, tools.join(name));
        }
        bash.envs([
            ("SRC", &src),
            ("WORK", &work),
            ("OUT", &products),
            (NOTES, &notes),
        ]);
        bash.envs([
            ("CFLAGS", FLAGS),
            ("CXXFLAGS", FLAGS),
            ("LIB_FUZZING_ENGINE", ENGINE),
        ]);
        bash.envs([
            ("SANITIZER", "address"),
            ("SANITIZER_FLAGS", "-fsanitize=address"),
            ("COVERAGE_FLAGS", "-fsanitize=fuzzer-no-link"),
            ("FUZZING_ENGINE", "libfuzzer"),
            ("ARCHITECTURE", architecture.name()),
            (PROCESSOR, architecture.name()),
        ]);
        bash.stdin(Stdio::null()).stdout(std::io::stderr());
        let child = crashproof_process::spawn_writing_to(&mut bash, writable(&out)?);
        let status = child.and_then(|mut child| child.wait());
        let status = status.context("cannot run bash")?;
        ensure!(
            status.success(),
            "{} failed with {status}\nIt may write only to --out and to the temporary folder.",
            self.file.display()
        );

        let targets = products::targets(&products, architecture)?;
        ensure!(
            !targets.is_empty(),
            "the script has left no program in $OUT that is linked with $LIB_FUZZING_ENGINE"
        );
        edit::update(
            &out.join(FILE_NAME),
            "`crashproof build` wrote this. A later build keeps what you add.",
            &targets,
        )?;
        Ok(targets.into_keys().collect())
    }
}

/// The hints, lemmas, patches and crashes that an earlier manifest names in `$OUT` or `$WORK`, which
/// a build empties. The script may write over them.
fn written_by_user(out: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let file = out.join(FILE_NAME);
    let earlier = file.exists().then(|| Manifest::read(&file)).transpose()?;
    let targets = earlier.into_iter().flat_map(|it| it.targets.into_values());
    let named = targets.flat_map(|it| {
        let lemmas = (it.hints.as_ref()).map(|file| Path::new(file).with_extension("v"));
        let files = [it.patches, it.crashes]
            .concat()
            .into_iter()
            .chain(it.hints);
        files.map(PathBuf::from).chain(lemmas)
    });
    let emptied = named.filter(|path| path.starts_with("out") || path.starts_with("work"));
    let paths = emptied.map(|path| out.join(path));
    Ok(paths
        .filter_map(|path| Some((path.clone(), fs::read(path).ok()?)))
        .collect())
}

/// A plain `make install` would otherwise put code for our target among the system's libraries.
fn writable(out: &Path) -> Result<Vec<PathBuf>> {
    let user_cache = crashproof_cache::default_root().with_file_name("zig");
    let zig_cache = std::env::var_os("ZIG_GLOBAL_CACHE_DIR").map_or(user_cache, PathBuf::from);
    let folders = vec![
        out.to_owned(),
        std::env::temp_dir(),
        crashproof_cache::entries(),
        zig_cache,
        "/dev".into(),
    ];
    for folder in &folders {
        fs::create_dir_all(folder).at(folder)?;
    }
    Ok(folders)
}
