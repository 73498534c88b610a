//! `crashproof init` and `crashproof build`, which write a manifest.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crashproof_build::{Request, Zig};
use crashproof_cache::At;
use crashproof_project::{FILE_NAME, Manifest, Script, discover};
use serde::Serialize;

use crate::progress::Step;
use crate::report::VERSION;
use crate::{Error, args, compile};

const MOST_NAMED: usize = 10;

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

pub fn init(folder: &Path) -> Result<Written, Error> {
    let path = folder.join(FILE_NAME);
    if path.exists() {
        let help = "edit it, or move it away first".to_owned();
        return Err(Error::new(
            format!("{} exists already", path.display()),
            help,
        ));
    }
    let zig = Zig::find()?;
    let step = Step::start("Compiling each source, to see what the harnesses need");
    let (text, faulty) = discover(folder, &zig)?;
    drop(step);
    if !faulty.is_empty() {
        let names = Vec::from_iter(
            faulty
                .iter()
                .take(MOST_NAMED)
                .map(|file| format!("{file:?}")),
        );
        eprintln!(
            "warning: {} of the sources did not compile, such as {}\n\
             help: if a harness needs one, add it with its `define` and `include`, or use `crashproof build`",
            faulty.len(),
            names.join(", ")
        );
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

pub fn build(arguments: &args::Build) -> Result<Written, Error> {
    compile::toolchain(Zig::find()?, &Request::default())?;
    let script = Script {
        file: &arguments.script,
        sources: &arguments.sources,
        out: &arguments.out,
    };
    Ok(Written::new(
        &[&arguments.out.join(FILE_NAME)],
        script.run()?,
    ))
}
