//! The fuzz targets of a package, as cargo lists them.

use std::path::{Path, PathBuf};
use std::process::Command;

use crashproof_cache::At;
use serde::Deserialize;

use super::rustc::missing;
use crate::Error;
use crate::command::run;

const MANIFEST: &str = "Cargo.toml";
pub(super) const ENGINE: &str = "libfuzzer-sys";

/// An executable of a package that depends on libfuzzer-sys.
pub struct FuzzTarget {
    pub name: String,
    /// Below the folder that it was looked for in, and spelt from there.
    pub file: PathBuf,
    pub(super) manifest: PathBuf,
    pub(super) workspace: PathBuf,
    /// Those without which cargo would not build it.
    pub(super) features: Vec<String>,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Crate>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    features: Vec<String>,
}

/// Of the package in just this folder.
fn listed(folder: &Path) -> Result<Vec<FuzzTarget>, Error> {
    let whole = folder.join(".").canonicalize().at(folder)?;
    let (manifest, mut cargo) = (whole.join(MANIFEST), Command::new("cargo"));
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let unreadable = |output| Error::Compile {
        what: folder.join(MANIFEST).display().to_string(),
        output,
    };
    let answer = run(cargo.current_dir(&whole), unreadable).map_err(|error| match error {
        Error::File(_) => missing(),
        other => other,
    })?;
    let metadata: Metadata =
        serde_json::from_slice(&answer).map_err(|cause| unreadable(cause.to_string()))?;
    let fuzzes = |it: &Package| {
        it.manifest_path == manifest && it.dependencies.iter().any(|it| it.name == ENGINE)
    };
    let crates = (metadata.packages.into_iter().filter(fuzzes)).flat_map(|it| it.targets);
    let targets = crates.filter(|it| it.kind == ["bin"]).map(|it| FuzzTarget {
        name: it.name,
        file: folder.join(it.src_path.strip_prefix(&whole).unwrap_or(&it.src_path)),
        manifest: manifest.clone(),
        workspace: metadata.workspace_root.clone(),
        features: it.features,
    });
    Ok(targets.collect())
}

/// Those of the package in `folder`, or else in its folder `fuzz`. Also gives which that is.
pub fn fuzz_targets(folder: &Path) -> Result<(PathBuf, Vec<FuzzTarget>), Error> {
    for folder in [folder.to_owned(), folder.join("fuzz")] {
        if folder.join(MANIFEST).is_file() {
            let targets = listed(&folder)?;
            if !targets.is_empty() {
                return Ok((folder, targets));
            }
        }
    }
    Err(Error::NotSource {
        path: folder.to_owned(),
        why: "neither it nor its folder `fuzz` has a package with an executable that depends on libfuzzer-sys",
    })
}

impl FuzzTarget {
    /// The one whose main file this is.
    pub(super) fn of(file: &Path) -> Result<FuzzTarget, Error> {
        let whole = file.canonicalize().at(file)?;
        let package = whole.ancestors().find(|it| it.join(MANIFEST).is_file());
        let mut targets = package.map(listed).transpose()?.into_iter().flatten();
        let is_meant = |it: &FuzzTarget| it.file.canonicalize().is_ok_and(|it| it == whole);
        targets.find(is_meant).ok_or_else(|| Error::NotSource {
            path: file.to_owned(),
            why: "not the main file of a cargo-fuzz target",
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.manifest.parent().expect("it is absolute")
    }
}
