//! Runs a program that may crash or never end.

use std::fs::{self, File};
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use crashproof_cache::{At, FileError, scratch};
use rustix::process::{Resource, Rlimit};
use wait_timeout::ChildExt;

use crate::spawn;

/// Gives no status if the time ran out.
pub fn wait(
    command: &mut Command,
    limit: Option<Duration>,
) -> Result<Option<ExitStatus>, FileError> {
    let child = start(command)?;
    finish(child, limit).at(command.get_program())
}

/// Starts a program that leaves no core file.
pub fn start(command: &mut Command) -> Result<Child, FileError> {
    let name = command.get_program().to_owned();
    // A core file would hold the program's gigabytes of address space. Children inherit this.
    let no_core = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    rustix::process::setrlimit(Resource::Core, no_core)
        .map_err(Into::into)
        .at(&name)?;
    spawn(command).at(&name)
}

pub(crate) fn finish(mut child: Child, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(limit) = limit else {
        return child.wait().map(Some);
    };
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill().and_then(|()| child.wait())?;
    }
    Ok(status)
}

/// As [`wait`], with what it wrote to standard error.
pub fn logged(
    command: &mut Command,
    limit: Duration,
) -> Result<(Option<ExitStatus>, String), FileError> {
    let folder = scratch()?;
    let log = folder.path().join("log");
    command.stdin(Stdio::null()).stdout(Stdio::null());
    let status = wait(command.stderr(File::create(&log).at(&log)?), Some(limit))?;
    Ok((
        status,
        String::from_utf8_lossy(&fs::read(&log).at(&log)?).into_owned(),
    ))
}
