//! The format of `corpus/NAME.toml`.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    version: u32,
    pub group: Group,
    /// A file in `corpus/harness/`; none if the library's own harness is among `files`.
    pub harness: Option<String>,
    /// The library's folder in the archive, which is also searched for headers.
    #[serde(default)]
    pub folder: PathBuf,
    /// The library's sources, from `folder`.
    #[serde(default)]
    pub files: Vec<PathBuf>,
    /// More folders of headers, from `folder`.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    #[serde(default)]
    pub definitions: Vec<String>,
    /// More options for `crashproof prove`.
    #[serde(default)]
    pub options: Vec<String>,
    /// The bytes of a crashing input.
    pub crash: Option<Vec<u8>>,
    /// For a bug: why the search is not expected to find it.
    pub missed: Option<String>,
    /// Well-formed inputs, from which the mutation test derives others.
    #[serde(default)]
    pub samples: Vec<String>,
    /// The target counts in the benchmark's ratio to Eva's time.
    #[serde(default)]
    pub headline: bool,
    /// For a fresh target: whether the prover closed it before anyone had looked at why not.
    pub proved_at_first_try: Option<bool>,
    /// None for a harness that is whole in itself.
    pub source: Option<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// Safe by linear relations among cursors and sizes.
    Linear,
    /// Safe by facts about state, contents or products.
    Stateful,
    /// Chosen from their sources, before the prover was tried on them.
    Fresh,
    /// Proved with the hints in `corpus/hints/`.
    Deep,
    /// Real bugs.
    Bugs,
    /// A worked case whose download is large, so it runs only by name.
    Lean,
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// An archive in a package registry, pinned by its hash.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub registry: Registry,
    pub package: String,
    /// A version; for Debian, a suite.
    pub release: String,
    pub archive: String,
    pub sha256: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Registry {
    Crates,
    Pypi,
    Debian,
    Npm,
    /// conda-forge. Only the package's `include` folder is kept.
    Conda,
}

impl Manifest {
    /// Any other target must be proved.
    pub fn has_bug(&self) -> bool {
        self.group == Group::Bugs || self.crash.is_some()
    }

    pub fn read(path: &Path) -> Result<Manifest> {
        let place = || path.display().to_string();
        let text = fs::read_to_string(path).with_context(place)?;
        let manifest: Manifest = toml::from_str(&text).with_context(place)?;
        ensure!(
            manifest.version == VERSION,
            "{}: `version` must be {VERSION}",
            place()
        );
        Ok(manifest)
    }
}
