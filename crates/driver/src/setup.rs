//! `crashproof init` and `crashproof build`, which write a manifest.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crashproof_binary::Architecture;
use crashproof_build::{Request, Zig};
use crashproof_bundle::VERSION;
use crashproof_cache::At;
use crashproof_project::{Discovery, FILE_NAME, Manifest, Script, survey};
use serde::Serialize;

use crate::{Error, Events, Notice, Step, compile};

/// What `--json` prints for a command that writes files.
#[derive(Serialize)]
pub struct Written {
    version: u32,
    verdict: &'static str,
    pub files: Vec<String>,
    pub targets: Vec<String>,
    /// A manifest to prove.
    #[serde(skip)]
    pub next: Option<PathBuf>,
}

impl Written {
    pub fn new(files: &[&PathBuf], targets: Vec<String>) -> Self {
        Self {
            version: VERSION,
            verdict: "written",
            files: files
                .iter()
                .map(|file| file.to_string_lossy().into_owned())
                .collect(),
            targets,
            next: files
                .first()
                .filter(|file| file.ends_with(FILE_NAME))
                .map(|&file| file.clone()),
        }
    }
}

pub fn init(folder: &Path, events: Events) -> Result<Written, Error> {
    let path = folder.join(FILE_NAME);
    if path.exists() {
        let help = "edit it, or move it away first".to_owned();
        return Err(Error::new(
            format!("{} exists already", path.display()),
            help,
        ));
    }
    let zig = Zig::find()?;
    let step = events.start(Step::Discover);
    let Discovery {
        text,
        not_compiled,
        not_linked,
    } = survey(folder, &zig)?;
    drop(step);
    if !not_compiled.is_empty() {
        events.notice(Notice::NotCompiled(&not_compiled));
    }
    if !not_linked.is_empty() {
        events.notice(Notice::NotLinked(&not_linked));
    }
    let targets = Manifest::parse(text.as_bytes())?
        .targets
        .into_keys()
        .collect();
    File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .at(&path)?;
    Ok(Written::new(&[&path], targets))
}

pub fn build(
    script: &Script,
    start: Option<&Path>,
    architecture: Architecture,
    events: Events,
) -> Result<Written, Error> {
    compile::toolchain(Zig::find()?, &Request::default().on(architecture), events)?;
    Ok(Written::new(
        &[&script.out.join(FILE_NAME)],
        script.run_in(start, architecture)?,
    ))
}
