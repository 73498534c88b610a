//! The run of `prove` for one target, wherever it is made.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crashproof_binary::Architecture;
use crashproof_build::Request;
use crashproof_bundle::report::Report;
use crashproof_project::Manifest;

use crate::{Effort, Error, Events, Notice, worker};

/// What every target of a run gets.
pub struct Settings {
    /// In place of the manifest's.
    pub architecture: Option<Architecture>,
    pub effort: Effort,
    pub audit_time: Duration,
    pub fresh: bool,
}

pub struct Task {
    pub name: String,
    pub request: Request,
    pub bundle: PathBuf,
    /// For this executable.
    pub arguments: Vec<OsString>,
    pub timeout: Option<Duration>,
    /// In megabytes.
    pub memory_limit: Option<u32>,
}

impl Task {
    /// Downloads the target's sources, unless the cache has them. The current folder is the
    /// manifest's, so that reports name files as the project does.
    pub fn of(
        manifest: &Manifest,
        name: &str,
        settings: &Settings,
        out: &Path,
        events: Events,
    ) -> Result<Task, Error> {
        let (folder, target, bundle) = (Path::new(""), &manifest.targets[name], out.join(name));
        manifest.fetch(folder, target, &|origin| {
            events.notice(Notice::Fetching(origin))
        })?;
        let (mut request, own) = manifest.resolve(folder, target)?;
        if let Some(architecture) = settings.architecture {
            request = request.on(architecture);
        }
        let mut arguments = ["prove", "--json", "--if-changed", "--out"]
            .map(OsString::from)
            .to_vec();
        arguments.push(bundle.clone().into());
        arguments.extend(request.preprocessor_options().into_iter().chain(own));
        arguments.extend(settings.effort.arguments().into_iter().map(OsString::from));
        arguments.push(format!("--audit-time={}", settings.audit_time.as_secs_f64()).into());
        arguments.extend(settings.fresh.then(|| "--fresh".into()));
        arguments.push("--".into());
        arguments.extend(request.files.iter().map(OsString::from));
        let (seconds, megabytes) = target.limits();
        let timeout = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
        Ok(Task {
            name: name.to_owned(),
            request,
            bundle,
            arguments,
            timeout: settings.effort.timeout.or(timeout),
            memory_limit: settings.effort.memory_limit.or(megabytes),
        })
    }

    pub fn run_here(&self) -> Result<Report, Error> {
        let finished = worker::run(worker::command()?.args(&self.arguments))?;
        serde_json::from_str(&finished.answer).map_err(|_| {
            let silent = || format!("it ended with {}", finished.status);
            Error::new(finished.failure.unwrap_or_else(silent), None)
        })
    }
}
