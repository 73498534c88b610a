//! Runs a program under QEMU's user mode, with a file as its standard input.

use std::fs::{self, File};
use std::io;
use std::io::ErrorKind::{ConnectionRefused, NotFound};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crashproof_cache::{At, FileError, Scratch, scratch, write};
use rustix::process::Signal;

use crate::child::{finish, start, wait};
use crate::debugger::{Debugger, Refusal};

const PROGRAM: &str = "program.elf";
const SOCKET: &str = "debugger";
const LONGEST_START: Duration = Duration::from_secs(10);
const CRASHES: [(Signal, &str); 5] = [
    (Signal::SEGV, "SIGSEGV"),
    (Signal::BUS, "SIGBUS"),
    (Signal::ILL, "SIGILL"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::ABORT, "SIGABRT"),
];

/// QEMU, with a program to run on one input at a time.
pub struct Qemu {
    executable: &'static str,
    folder: Scratch,
}

pub struct Ended {
    pub status: ExitStatus,
    /// At the last signal, in the order that GDB has for the machine.
    pub registers: Option<Vec<u64>>,
}

/// The name of the signal, if a run has crashed.
pub fn crash_signal(status: ExitStatus) -> Option<&'static str> {
    let mut crashes = CRASHES.iter();
    (crashes.find(|(crash, _)| Some(crash.as_raw()) == status.signal())).map(|&(_, name)| name)
}

impl Qemu {
    /// `executable` is the QEMU for the program's machine.
    pub fn new(executable: &'static str, elf: &[u8]) -> Result<Qemu, FileError> {
        let folder = scratch()?;
        let program = folder.path().join(PROGRAM);
        write(&program, elf)?;
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).at(&program)?;
        Ok(Qemu { executable, folder })
    }

    /// For [`wait`] to run. `options` are QEMU's own, and the output is dropped.
    pub fn command(&self, options: &[&str], input: &[u8]) -> Result<Command, FileError> {
        let path = self.folder.path().join("input");
        write(&path, input)?;
        let mut command = Command::new(self.executable);
        command.current_dir(self.folder.path());
        command.args(options).arg(PROGRAM);
        command.stdin(File::open(&path).at(&path)?);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }

    /// Gives no status if the time ran out.
    pub fn run(&self, input: &[u8], limit: Duration) -> Result<Option<ExitStatus>, FileError> {
        wait(&mut self.command(&[], input)?, Some(limit))
    }

    /// What the program writes to standard output, if it exits with 0 in time.
    #[doc(hidden)]
    pub fn output(&self, input: &[u8], limit: Duration) -> Result<Option<Vec<u8>>, FileError> {
        let path = self.folder.path().join("output");
        let mut command = self.command(&[], input)?;
        let status = wait(command.stdout(File::create(&path).at(&path)?), Some(limit))?;
        let succeeds = status.is_some_and(|status| status.success());
        succeeds.then(|| fs::read(&path).at(&path)).transpose()
    }

    /// As [`Self::run`], with where the program ended. If it is `heard`, all its output goes to standard
    /// error.
    pub fn watch(
        &self,
        (input, refusal): (&[u8], Option<&Refusal>),
        limit: Option<Duration>,
        heard: bool,
    ) -> Result<Option<Ended>, FileError> {
        let command = |options| {
            let mut command = self.command(options, input)?;
            if heard {
                command.stdout(io::stderr()).stderr(io::stderr());
            }
            Ok::<_, FileError>(command)
        };
        let deadline = limit.map(|limit| Instant::now() + limit);
        let socket = self.folder.path().join(SOCKET);
        fs::remove_file(&socket).ok();
        let mut child = start(&mut command(&["-g", SOCKET])?)?;
        let registers = match connect(&socket, &mut child) {
            Some(stream) => Debugger::new(stream, deadline).registers_at_last_signal(refusal),
            // The program has not begun. It runs unwatched where no socket can be had.
            None => {
                finish(child, Some(Duration::ZERO)).at(self.executable)?;
                child = start(&mut command(&[])?)?;
                None
            }
        };
        let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let status = finish(child, left).at(self.executable)?;
        Ok(status.map(|status| Ended { status, registers }))
    }
}

/// Waits until QEMU listens.
fn connect(socket: &Path, qemu: &mut Child) -> Option<UnixStream> {
    let start = Instant::now();
    while start.elapsed() < LONGEST_START && matches!(qemu.try_wait(), Ok(None)) {
        match UnixStream::connect(socket) {
            Err(cause) if matches!(cause.kind(), NotFound | ConnectionRefused) => {
                std::thread::sleep(Duration::from_millis(1));
            }
            other => return other.ok(),
        }
    }
    None
}
