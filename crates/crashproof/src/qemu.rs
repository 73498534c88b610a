//! Runs the program under QEMU, which has the last word on whether an input crashes it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crashproof_cache::{At, FileError, Scratch, scratch, write};
use rustix::process::Signal;

use crate::bundle::PROGRAM;
use crate::{Error, child};

pub const QEMU: &str = "qemu-riscv64";
/// A harness need not terminate.
pub const LONGEST_RUN: Duration = Duration::from_secs(120);
const CRASHES: [(Signal, &str); 5] = [
    (Signal::SEGV, "SIGSEGV"),
    (Signal::BUS, "SIGBUS"),
    (Signal::ILL, "SIGILL"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::ABORT, "SIGABRT"),
];

/// QEMU, with a program to run.
pub struct Qemu(Scratch);

/// The name of the signal, if a run has crashed.
pub fn crash_signal(status: ExitStatus) -> Option<&'static str> {
    let mut crashes = CRASHES.iter();
    (crashes.find(|(crash, _)| Some(crash.as_raw()) == status.signal())).map(|&(_, name)| name)
}

impl Qemu {
    pub fn is_installed() -> bool {
        Command::new(QEMU).arg("-version").output().is_ok()
    }

    pub fn new(elf: &[u8]) -> Result<Qemu, Error> {
        if !Qemu::is_installed() {
            let help = "run scripts/setup, or install qemu-user".to_owned();
            return Err(Error::new(format!("cannot find {QEMU}"), help));
        }
        let folder = scratch()?;
        let program = folder.path().join(PROGRAM);
        write(&program, elf)?;
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).at(&program)?;
        Ok(Qemu(folder))
    }

    /// The name of the signal, if `input` crashes the program within the limit.
    pub fn crashes(
        &self,
        input: &[u8],
        limit: Duration,
    ) -> Result<Option<&'static str>, FileError> {
        Ok(self.run(input, Some(limit), false)?.and_then(crash_signal))
    }

    /// Gives no status if the time ran out. If the program is `heard`, all its output goes to
    /// standard error.
    pub fn run(
        &self,
        input: &[u8],
        limit: Option<Duration>,
        heard: bool,
    ) -> Result<Option<ExitStatus>, FileError> {
        let path = self.0.path().join("input");
        write(&path, input)?;
        let output = || {
            if heard {
                io::stderr().into()
            } else {
                Stdio::null()
            }
        };
        let mut command = Command::new(QEMU);
        command.current_dir(self.0.path()).arg(PROGRAM);
        command.stdin(File::open(&path).at(&path)?);
        child::wait(command.stdout(output()).stderr(output()), limit)
    }
}
