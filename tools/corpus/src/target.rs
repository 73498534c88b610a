//! A target of the corpus: how names select it, and what there is to compile.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use crashproof_build::Request;
use crashproof_cache::sha256;
use crashproof_project::{FILE_NAME, Manifest};

use crate::metadata::{Group, Metadata};

const CORPUS: &str = "corpus";

pub struct Target {
    pub name: String,
    pub metadata: Metadata,
    project: Arc<Manifest>,
}

fn manifest() -> Result<Manifest> {
    Manifest::read(&Path::new(CORPUS).join(FILE_NAME))
        .context("run this from the top of the repository")
}

pub fn source(name: &str) -> Result<PathBuf> {
    manifest()?.path(Path::new(CORPUS), &format!("${name}"))
}

/// Changes with a run's options, and with the files that they and the request name.
pub fn digest(request: &Request, options: &[String]) -> String {
    let named = options
        .iter()
        .filter_map(|it| Some(Path::new(it.split_once('=')?.1)));
    let files = request.files.iter().map(PathBuf::as_path).chain(named);
    let contents = Vec::from_iter(files.filter_map(|it| Some(sha256(&std::fs::read(it).ok()?))));
    sha256(format!("{request:?} {options:?} {contents:?}").as_bytes())
}

impl Target {
    /// The targets that these words name, each a target or a group; if there is no word, all that are
    /// expected to get a verdict, but for `lean`.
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
            [] => {
                target.metadata.group != Group::Lean
                    && !target.metadata.undecided
                    && target.metadata.missed.is_none()
            }
            _ => words.iter().any(|word| target.answers_to(word)),
        });
        Ok(targets)
    }

    pub fn of(groups: &[Group]) -> Result<Vec<Target>> {
        let all = Target::all()?.into_iter();
        Ok(all
            .filter(|it| groups.contains(&it.metadata.group))
            .collect())
    }

    /// Ours lie in the corpus, and a harness is its target's first file.
    pub fn has_own_harness(&self) -> bool {
        self.request()
            .is_ok_and(|it| !it.files[0].starts_with(CORPUS))
    }

    pub fn all() -> Result<Vec<Target>> {
        let project = Arc::new(manifest()?);
        let mut targets = Vec::new();
        for (name, target) in &project.targets {
            let metadata = target.metadata.clone().unwrap_or_default().try_into();
            targets.push(Target {
                name: name.clone(),
                metadata: metadata.with_context(|| format!("the metadata of `{name}`"))?,
                project: Arc::clone(&project),
            });
        }
        targets.sort_by_key(|target| (target.metadata.group, target.name.clone()));
        Ok(targets)
    }

    fn answers_to(&self, word: &str) -> bool {
        self.name == word || self.metadata.group.to_string() == word
    }

    /// Downloads the library, unless the cache has it.
    pub fn request(&self) -> Result<Request> {
        Ok(self.resolved()?.0)
    }

    pub fn hints(&self) -> Result<Option<PathBuf>> {
        self.file("--hints=")
    }

    /// The file that an option names.
    pub fn file(&self, option: &str) -> Result<Option<PathBuf>> {
        let options = self.options()?;
        let file = options.iter().find_map(|it| it.strip_prefix(option));
        Ok(file.map(PathBuf::from))
    }

    /// The option that plants its fault.
    pub fn fault(&self) -> Option<String> {
        let fault = self.metadata.fault.as_ref()?;
        Some(match fault.ends_with(".diff") {
            true => format!("--patch={CORPUS}/{fault}"),
            false => format!("--features={fault}"),
        })
    }

    /// The further options of `crashproof prove`.
    pub fn options(&self) -> Result<Vec<String>> {
        Ok(self
            .resolved()?
            .1
            .iter()
            .map(|option| option.to_string_lossy().into_owned())
            .collect())
    }

    fn resolved(&self) -> Result<(Request, Vec<OsString>)> {
        self.project
            .resolve(Path::new(CORPUS), &self.project.targets[&self.name])
    }
}
