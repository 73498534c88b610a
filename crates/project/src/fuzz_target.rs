//! The files of one cargo-fuzz target.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use crashproof_build::rust::fuzz_targets;

/// `folder` is the crate's, or that of its fuzz targets.
pub fn main_file(folder: &Path, name: &str) -> Result<PathBuf> {
    let (_, targets) = fuzz_targets(folder)?;
    let found = targets.iter().find(|target| target.name == name);
    found.map(|target| target.file.clone()).with_context(|| {
        let names = Vec::from_iter(targets.iter().map(|target| &*target.name));
        format!(
            "there is no fuzz target `{name}`; the targets are {}",
            names.join(", ")
        )
    })
}

/// The inputs that `cargo fuzz` has kept for a target.
pub fn corpus(folder: &Path, name: &str) -> Option<PathBuf> {
    let places = ["fuzz/corpus", "corpus"].map(|it| folder.join(it).join(name));
    places.into_iter().find(|it| it.is_dir())
}
