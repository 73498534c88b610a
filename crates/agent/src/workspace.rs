//! One target, and the folder that holds what a model has written for it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crashproof_build::Source;
use crashproof_bundle::report::Report;
use crashproof_bundle::summary::Outcome;
use crashproof_cache::{At, FileError, replace};
use crashproof_driver::{stored_sources, worker};

use crate::{Error, KEY_VARIABLE};

/// Marks a folder as ours, and gives the version of its layout.
const MARK: &str = "crashproof-work";
const LAYOUT: &str = "1\n";

pub struct Workspace {
    /// What to build, and how to search: the options that `prove` and `audit` share, `--`, and the files.
    build: Vec<OsString>,
    /// For each run of `prove`.
    seconds: u64,
    folder: PathBuf,
    /// Two agents in one folder would undo each other's work.
    _lock: File,
}

/// How one run of the prover goes.
#[derive(Default)]
pub(crate) struct Round {
    pub function: Option<String>,
    pub seconds: Option<u64>,
    pub is_quick: bool,
    /// Without these, there is no search for a crash.
    pub search_seconds: Option<u64>,
}

impl Round {
    pub fn searching(seconds: u64) -> Self {
        Self {
            search_seconds: Some(seconds),
            ..Self::default()
        }
    }
}

pub(crate) struct Answer {
    pub status: i32,
    pub text: String,
    /// Warnings, without the progress.
    pub warnings: String,
}

pub(crate) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).at(path),
    }
}

impl Workspace {
    /// `folder` is new, empty, or that of an earlier run. `hints` are copied if it has none yet.
    pub fn open(
        folder: &Path,
        build: Vec<OsString>,
        hints: Option<&Path>,
        seconds: u64,
    ) -> Result<Self, Error> {
        fs::create_dir_all(folder).at(folder)?;
        let lock = File::open(folder).at(folder)?;
        let refuse = |why: &str| Err(Error::Folder(format!("{} {why}", folder.display())));
        if lock.try_lock().is_err() {
            return refuse("is in use by another run");
        }
        match read_if_there(&folder.join(MARK))? {
            Some(layout) if layout == LAYOUT.as_bytes() => {}
            Some(_) => return refuse("was written by a later release"),
            None if fs::read_dir(folder).at(folder)?.next().is_some() => {
                return refuse("holds other files; give --work a new or empty folder");
            }
            None => crashproof_cache::write(&folder.join(MARK), LAYOUT)?,
        }
        let workspace = Self {
            build,
            seconds,
            folder: folder.to_owned(),
            _lock: lock,
        };
        if let Some(hints) = hints.filter(|_| !workspace.hints().exists()) {
            if let Some(lemmas) = read_if_there(&hints.with_extension("v"))? {
                replace(&workspace.lemmas(), &lemmas)?;
            }
            replace(&workspace.hints(), &fs::read(hints).at(hints)?)?;
        }
        Ok(workspace)
    }

    pub fn bundle(&self) -> PathBuf {
        self.folder.join("bundle")
    }

    pub(crate) fn hints(&self) -> PathBuf {
        self.folder.join("target.hints")
    }

    pub(crate) fn lemmas(&self) -> PathBuf {
        self.folder.join("target.v")
    }

    /// The text of the target's specification.
    pub(crate) fn specification(&self) -> Result<Option<Vec<u8>>, Error> {
        let options = self.build.iter().take_while(|word| *word != "--");
        let path = options
            .filter_map(|word| word.as_bytes().strip_prefix(b"--spec="))
            .last();
        let path = path.map(|path| Path::new(OsStr::from_bytes(path)));
        Ok(path.map(|path| fs::read(path).at(path)).transpose()?)
    }

    pub fn transcript(&self) -> PathBuf {
        self.folder.join("transcript.jsonl")
    }

    /// The last input of a model's own that has crashed, until a patch is kept.
    pub(crate) fn tried_crash(&self) -> PathBuf {
        self.folder.join("tried-crash.bin")
    }

    /// The diff and the crash of a patch, counted from 1.
    pub(crate) fn patch(&self, number: usize) -> [PathBuf; 2] {
        [".diff", "-crash.bin"].map(|end| self.folder.join(format!("patches/{number}{end}")))
    }

    /// The hints, and the diff and the crash of each patch.
    #[doc(hidden)]
    pub fn written(&self) -> (Option<PathBuf>, Vec<[PathBuf; 2]>) {
        let patches = (1..=self.patch_count()).map(|number| self.patch(number));
        (
            Some(self.hints()).filter(|it| it.exists()),
            patches.collect(),
        )
    }

    pub(crate) fn patch_count(&self) -> usize {
        (1..)
            .take_while(|number| self.patch(*number)[0].exists())
            .count()
    }

    pub(crate) fn run(
        &self,
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Result<Answer, Error> {
        let finished = worker::run(worker::command()?.args(arguments).env_remove(KEY_VARIABLE))?;
        let (text, warnings) = (finished.answer, finished.diagnostics);
        match finished.status.code() {
            Some(status) if status != i32::from(Outcome::Error.status()) => Ok(Answer {
                status,
                text,
                warnings,
            }),
            _ => {
                let silent = || format!("the command ended with {}", finished.status);
                Err(Error::Command(
                    warnings + &finished.failure.unwrap_or_else(silent),
                ))
            }
        }
    }

    /// A command that builds the target with the patches so far, and with `more`.
    pub(crate) fn building(&self, command: &str, more: Option<[PathBuf; 2]>) -> Vec<OsString> {
        let patches = (1..=self.patch_count())
            .map(|number| self.patch(number))
            .chain(more);
        let patches = patches.flat_map(|[diff, crash]| {
            [
                "--patch".into(),
                diff.into(),
                "--crash".into(),
                crash.into(),
            ]
        });
        // The user's own patches come first.
        let (options, files) = self
            .build
            .split_at(self.build.iter().position(|word| word == "--").unwrap_or(0));
        [command.into()]
            .into_iter()
            .chain(options.to_vec())
            .chain(patches)
            .chain(files.to_vec())
            .collect()
    }

    /// `prove` with the present hints and patches, and these options.
    fn run_prover(
        &self,
        mut options: Vec<OsString>,
        out: PathBuf,
        round: &Round,
    ) -> Result<Answer, Error> {
        let seconds = round
            .seconds
            .map_or(self.seconds, |it| it.min(self.seconds));
        options.extend([
            "--out".into(),
            out.into(),
            format!("--timeout={seconds}").into(),
        ]);
        options.push(round.search_seconds.map_or("--no-search".into(), |s| {
            format!("--search-time={s}").into()
        }));
        options.extend(round.is_quick.then(|| "--quick".into()));
        options.extend(
            round
                .function
                .as_ref()
                .map(|name| format!("--function={name}").into()),
        );
        if self.hints().exists() {
            options.extend(["--hints".into(), self.hints().into()]);
        }
        let mut arguments = self.building("prove", None);
        arguments.splice(1..1, options);
        self.run(arguments)
    }

    pub(crate) fn prove(&self, round: &Round) -> Result<Answer, Error> {
        self.run_prover(Vec::new(), self.bundle(), round)
    }

    /// The report of a first attempt with its statistics, and its sources. The bundle stays as it is.
    pub(crate) fn survey(&self, function: &str) -> Result<(Report, Vec<Source>), Error> {
        let (scratch, function) = (crashproof_cache::scratch()?, Some(function.to_owned()));
        let round = Round {
            function,
            is_quick: true,
            ..Round::default()
        };
        self.run_prover(
            vec!["--statistics".into()],
            scratch.path().to_owned(),
            &round,
        )?;
        let report = crashproof_bundle::report(scratch.path())
            .map_err(|cause| Error::Command(cause.to_string()))?;
        Ok((report, stored_sources(scratch.path())?))
    }

    /// Makes sure that there is a bundle, and that it has all the patches.
    pub(crate) fn build(&self) -> Result<(), Error> {
        let given = self.build.iter().take_while(|word| *word != "--");
        let patches = self.patch_count()
            + given
                .filter(|word| word.as_encoded_bytes().starts_with(b"--patch"))
                .count();
        if !crashproof_bundle::report(&self.bundle())
            .is_ok_and(|report| report.patches.len() >= patches)
        {
            self.prove(&Round {
                is_quick: true,
                ..Round::default()
            })?;
        }
        Ok(())
    }

    /// With the patches so far.
    pub(crate) fn sources(&self) -> Result<Vec<Source>, Error> {
        self.build()?;
        Ok(stored_sources(&self.bundle())?)
    }
}
