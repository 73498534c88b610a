//! The targets of a manifest, for the commands that work on one at a time.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crashproof_project::{Additions, FILE_NAME, Manifest, Target, cargo};

use crate::{Error, Events, Notice};

/// The limits of a run are the caller's to choose.
const LIMITS: [&str; 3] = ["--timeout=", "--search-time=", "--memory-limit="];
const HINTS: &str = "--hints=";

pub struct Targets {
    pub(crate) manifest: Manifest,
    pub(crate) path: PathBuf,
}

pub struct Described {
    /// The options that `prove` and `audit` share, `--`, and the files.
    pub building: Vec<OsString>,
    pub hints: Option<PathBuf>,
}

impl Targets {
    /// By default, of the manifest in the current folder.
    pub fn read(named: Option<&Path>) -> Result<Self, Error> {
        let path = named.unwrap_or(Path::new(FILE_NAME));
        if named.is_none() && !path.exists() {
            let help = "name the files to prove and --out, or run `crashproof init`".to_owned();
            return Err(Error::new(format!("there is no {FILE_NAME} here"), help));
        }
        Ok(Self {
            manifest: Manifest::read(path)?,
            path: path.to_owned(),
        })
    }

    /// The fuzz targets of a Rust crate.
    pub fn of_crate(folder: &Path) -> Result<Self, Error> {
        Ok(Self {
            manifest: cargo::manifest(folder)?,
            path: FILE_NAME.into(),
        })
    }

    /// For this run alone.
    pub(crate) fn add(&mut self, names: &[String], additions: &Additions) -> Result<(), Error> {
        let [name] = names else {
            let help = "name it with --target".to_owned();
            return Err(Error::new("hints and patches are for one target", help));
        };
        let target = self
            .manifest
            .targets
            .get_mut(name)
            .expect("it has been chosen");
        Ok(additions.add_to(target, &self.path.with_file_name(""))?)
    }

    /// Writes them into the manifest.
    pub fn save(&self, name: &str, additions: &Additions) -> Result<(), Error> {
        Ok(additions.save(&self.path, name)?)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.manifest.targets.keys()
    }

    pub(crate) fn find(&self, name: &str) -> Result<&Target, Error> {
        self.manifest.targets.get(name).ok_or_else(|| {
            let help = format!(
                "the targets are {}",
                Vec::from_iter(self.names().cloned()).join(", ")
            );
            Error::new(format!("there is no target `{name}`"), help)
        })
    }

    /// Downloads its libraries, unless the cache has them.
    pub fn describe(&self, name: &str, events: Events) -> Result<Described, Error> {
        let (target, folder) = (
            self.find(name)?,
            self.path.parent().unwrap_or(Path::new("")),
        );
        self.manifest.fetch(folder, target, &|origin| {
            events.notice(Notice::Fetching(origin))
        })?;
        let (request, mut building) = self.manifest.resolve(folder, target)?;
        let hints = building
            .iter()
            .rev()
            .find_map(|word| word.as_bytes().strip_prefix(HINTS.as_bytes()));
        let hints = hints.map(|path| PathBuf::from(OsStr::from_bytes(path)));
        building.retain(|word| {
            !LIMITS
                .iter()
                .chain([&HINTS])
                .any(|it| word.as_bytes().starts_with(it.as_bytes()))
        });
        building.extend(request.preprocessor_options());
        building.push("--".into());
        building.extend(request.files.into_iter().map(OsString::from));
        Ok(Described { building, hints })
    }
}
