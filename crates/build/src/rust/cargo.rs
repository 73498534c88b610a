//! Has cargo compile a fuzz target and the crates that it depends on.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crashproof_cache::{At, Key};
use serde::Deserialize;

use super::package::{ENGINE, FuzzTarget};
use super::rustc::{FLAGS, Rustc, TARGET};
use super::standard::NO_ENGINE;
use crate::Error;
use crate::command::run;

/// What `cargo fuzz` turns on.
const CHECKS: &[&str] = &[
    "--cfg=fuzzing",
    "-Cdebug-assertions=yes",
    "-Coverflow-checks=yes",
    "-Cdebuginfo=full",
];

pub struct Built {
    /// The files of the IR.
    pub modules: Vec<PathBuf>,
    /// The folders of the user's crates and of those that they depend on.
    pub packages: Vec<PathBuf>,
    /// Until it is dropped, no other build writes those files.
    pub lock: File,
}

/// A line of cargo's on a crate that it has compiled, or has found compiled.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    target: Named,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// As with `cargo fuzz`, the user's `$RUSTFLAGS` count too. Ours come last, and so prevail.
pub fn flags() -> Vec<String> {
    let users = std::env::var("RUSTFLAGS").unwrap_or_default();
    let all = users.split_whitespace().chain([FLAGS, CHECKS].concat());
    all.map(String::from).collect()
}

fn failure(target: &FuzzTarget) -> impl FnOnce(String) -> Error {
    let what = format!("the fuzz target `{}`", target.name);
    |output| Error::Compile { what, output }
}

pub fn fetch(rustc: &Rustc, target: &FuzzTarget) -> Result<(), Error> {
    // Build scripts have crates of their own.
    let mut cargo = rustc.cargo("fetch", &target.manifest, &[]);
    cargo.args(["--quiet", "--target", "host-tuple"]);
    run(cargo.current_dir(target.folder()), failure(target)).map(drop)
}

/// Each workspace has a folder of cargo's in the cache, so that its crates are compiled once.
pub fn build(
    rustc: &Rustc,
    sysroot: &Path,
    target: &FuzzTarget,
    features: &[String],
) -> Result<Built, Error> {
    let parts = [sysroot, &target.workspace].map(|it| it.as_os_str().as_encoded_bytes());
    let key = String::from_utf8_lossy(Key::of(parts).as_ref()).into_owned();
    let folder = crashproof_cache::entries().join("cargo").join(key);
    fs::create_dir_all(&folder).at(&folder)?;
    let lock = File::open(&folder).at(&folder)?;
    lock.lock().at(&folder)?;

    let flags = [flags(), vec![format!("--sysroot={}", sysroot.display())]].concat();
    let mut cargo = rustc.cargo("rustc", &target.manifest, &flags);
    cargo.args(["--quiet", "--release", "--bin", &target.name]);
    cargo.arg("--message-format=json-render-diagnostics");
    let features = features.iter().chain(&target.features);
    cargo.args(features.map(|name| format!("--features={name}")));
    cargo.arg("--target-dir").arg(&folder);

    cargo.env("CUSTOM_LIBFUZZER_PATH", sysroot.join(NO_ENGINE));
    cargo.env("CUSTOM_LIBFUZZER_STD_CXX", "none");
    // No executable is left, so cargo compiles the target's own crate each time.
    let made = folder.join(TARGET).join("release/deps");
    for stale in executables(&made) {
        fs::remove_file(&stale).at(&stale)?;
    }
    let answer = run(cargo.current_dir(target.folder()), failure(target))?;
    let [main] = <[PathBuf; 1]>::try_from(executables(&made))
        .map_err(|_| failure(target)("cargo has left no IR of it".to_owned()))?;

    let (mut modules, mut packages) = (Vec::new(), vec![target.folder().to_owned()]);
    let lines = answer.split(|byte| *byte == b'\n');
    for artifact in lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok()) {
        // Build scripts and their crates lie elsewhere. cargo may name a copy of a library.
        let ours = artifact
            .filenames
            .iter()
            .filter(|it| it.starts_with(folder.join(TARGET)));
        let mut files = ours.filter_map(|it| module_of(&made.join(it.file_name()?)));
        let Some(module) = files.find(|it| it.exists()) else {
            continue;
        };
        modules.push(module);
        if artifact.target.name.replace('_', "-") != ENGINE {
            packages.extend(artifact.manifest_path.parent().map(Path::to_owned));
        }
    }
    modules.sort();
    modules.insert(0, main);
    Ok(Built {
        modules,
        packages,
        lock,
    })
}

/// The files of IR in a folder that belong to no library.
fn executables(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = Vec::from_iter(files.map(|entry| entry.path()));
    let libraries = Vec::from_iter(files.iter().filter_map(|file| module_of(file)));
    let is_meant =
        |file: &PathBuf| file.extension().is_some_and(|it| it == "ll") && !libraries.contains(file);
    files.into_iter().filter(is_meant).collect()
}

/// `NAME-HASH.ll` lies beside `libNAME-HASH.rlib`, and any `libNAME-HASH.rmeta`.
fn module_of(file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?.strip_prefix("lib")?;
    let stem = name.strip_suffix(".rlib").or(name.strip_suffix(".rmeta"))?;
    Some(file.with_file_name(format!("{stem}.ll")))
}
