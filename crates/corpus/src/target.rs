//! A target of the corpus: how names select it, and what there is to compile.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use crashproof_build::Request;

use crate::fetch;
use crate::manifest::{Group, Manifest};

const CORPUS: &str = "corpus";

pub struct Target {
    pub name: String,
    pub manifest: Manifest,
}

impl Target {
    /// The targets that these words name, each a target or a group; if there is no word, all but `lean`.
    pub fn select(words: &[String]) -> Result<Vec<Target>> {
        let mut targets = Target::all()?;
        let unknown = |word: &&String| !targets.iter().any(|target| target.answers_to(word));
        if let Some(word) = words.iter().find(unknown) {
            let names: Vec<_> = targets.iter().map(|target| &*target.name).collect();
            bail!(
                "no target or group is named `{word}`; the targets are {}",
                names.join(", ")
            );
        }
        targets.retain(|target| match words {
            [] => target.manifest.group != Group::Lean,
            _ => words.iter().any(|word| target.answers_to(word)),
        });
        Ok(targets)
    }

    fn all() -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for entry in fs::read_dir(CORPUS).context("run this from the top of the repository")? {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".toml") {
                targets.push(Target {
                    name: name.to_owned(),
                    manifest: Manifest::read(&entry.path())?,
                });
            }
        }
        targets.sort_by_key(|target| (target.manifest.group, target.name.clone()));
        Ok(targets)
    }

    fn answers_to(&self, word: &str) -> bool {
        self.name == word || self.manifest.group.to_string() == word
    }

    /// Downloads the library, unless the cache has it.
    pub fn request(&self) -> Result<Request> {
        let manifest = &self.manifest;
        let corpus = Path::new(CORPUS);
        let library = manifest.source.as_ref().map(fetch::unpacked).transpose()?;
        let library = library.unwrap_or(corpus.to_owned()).join(&manifest.folder);
        let harness = manifest.harness.iter();
        let harness = harness.map(|name| corpus.join("harness").join(name));
        let files = manifest.files.iter().map(|file| library.join(file));

        let mut include_folders = vec![library.clone()];
        include_folders.extend(manifest.include.iter().map(|folder| library.join(folder)));
        include_folders.push(corpus.join("include"));
        Ok(Request {
            files: harness.chain(files).collect(),
            include_folders,
            definitions: manifest.definitions.clone(),
            ..Request::default()
        })
    }
}

/// The `-I` and `-D` options of a request.
pub fn preprocessor_options(request: &Request) -> Vec<OsString> {
    let folders = request.include_folders.iter();
    let folders = folders.map(|folder| ["-I".as_ref(), folder.as_os_str()].into_iter().collect());
    let definitions = request.definitions.iter();
    folders
        .chain(definitions.map(|definition| format!("-D{definition}").into()))
        .collect()
}
