//! A program in a folder of its own, to be run with a file as its standard input.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crashproof_cache::{At, FileError, Scratch, scratch, write};
use rustix::process::Signal;

pub(crate) const PROGRAM: &str = "program.elf";
const CRASHES: [(Signal, &str); 6] = [
    (Signal::SEGV, "SIGSEGV"),
    (Signal::BUS, "SIGBUS"),
    (Signal::ILL, "SIGILL"),
    (Signal::FPE, "SIGFPE"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::ABORT, "SIGABRT"),
];

/// The name of the signal, if a run has crashed.
pub fn crash_signal(status: ExitStatus) -> Option<&'static str> {
    let mut crashes = CRASHES.iter();
    (crashes.find(|(crash, _)| Some(crash.as_raw()) == status.signal())).map(|&(_, name)| name)
}

/// It holds one input at a time.
pub struct Stage(Scratch);

impl Stage {
    pub fn new(elf: &[u8]) -> Result<Stage, FileError> {
        let folder = scratch()?;
        let program = folder.path().join(PROGRAM);
        write(&program, elf)?;
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).at(&program)?;
        Ok(Stage(folder))
    }

    /// Runs the program on this machine's processor. The output is dropped.
    pub fn command(&self, input: &[u8]) -> Result<Command, FileError> {
        let program = self.folder().join(PROGRAM);
        let program = std::path::absolute(&program).at(&program)?;
        self.feed(Command::new(program), input)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn feed(&self, mut command: Command, input: &[u8]) -> Result<Command, FileError> {
        let path = self.folder().join("input");
        write(&path, input)?;
        command.current_dir(self.folder());
        command.stdin(File::open(&path).at(&path)?);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}
