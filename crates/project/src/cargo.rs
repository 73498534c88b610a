//! The fuzz targets of a Rust crate, as the targets of a manifest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use crashproof_build::rust::fuzz_targets;

use crate::fuzz_target::corpus;
use crate::manifest::{self, Manifest, Target, spelled};

/// Paths are from `root`. Each target starts from the corpus that `cargo fuzz` has left for it.
pub(crate) fn targets(root: &Path, folder: &Path) -> Result<BTreeMap<String, Target>> {
    let (package, found) = fuzz_targets(&root.join(folder))?;
    let package = package.strip_prefix(root).unwrap_or(&package);
    let target = |name: String| {
        let mut target = Target::default();
        target.cargo = Some(spelled(package));
        let seeds = corpus(&root.join(package), &name);
        target
            .seeds
            .extend(seeds.map(|it| spelled(it.strip_prefix(root).unwrap_or(&it))));
        (name, target)
    };
    Ok(found.into_iter().map(|it| target(it.name)).collect())
}

/// The manifest that `init` would write for this crate, with paths from the current folder.
pub fn manifest(folder: &Path) -> Result<Manifest> {
    Manifest::parse(manifest::text("", &targets(Path::new(""), folder)?)?.as_bytes())
}
