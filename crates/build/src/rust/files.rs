//! The files of a Rust program that a bundle keeps, so that reports can quote them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::package::FuzzTarget;
use crate::Source;
use crate::ir::{Module, from_rustc};

/// The files of these packages that the module has code of. From now on it names those below the
/// current folder from there, as it would a C file's.
pub fn named_in(module: &mut Module, packages: &[PathBuf]) -> Vec<Source> {
    let (here, mut own) = (std::env::current_dir().unwrap_or_default(), BTreeSet::new());
    from_rustc::rename_files(module, |path| {
        let is_own = packages.iter().any(|package| path.starts_with(package));
        let Some(whole) = is_own.then(|| path.canonicalize().ok()).flatten() else {
            return path.to_owned();
        };
        let name = whole.strip_prefix(&here).unwrap_or(&whole).to_owned();
        own.insert(name.clone());
        name
    });
    let source = |(index, file): (usize, PathBuf)| {
        let contents = fs::read(&file).ok()?;
        Some(Source::of_plain_file(index, &file, contents))
    };
    own.into_iter().enumerate().filter_map(source).collect()
}

/// It names the version and the hash of every crate.
pub fn lock(target: &FuzzTarget) -> Option<Source> {
    let name = Path::new("Cargo.lock");
    Some(Source {
        name: format!("sources/{}", name.display()),
        text: fs::read(target.workspace.join(name)).ok()?,
        parts: Default::default(),
    })
}
