//! Runs a program under QEMU's user mode, with a file as its standard input.

use std::fs::{self, File};
use std::io;
use std::io::ErrorKind::{ConnectionRefused, NotFound};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crashproof_cache::{At, FileError};

use crate::child::{finish, start, wait};
use crate::debugger::{Debugger, Refusal};
use crate::stage::{PROGRAM, Stage};

const SOCKET: &str = "debugger";
const LONGEST_START: Duration = Duration::from_secs(10);

/// QEMU, with a program to run on one input at a time.
pub struct Qemu {
    executable: &'static str,
    stage: Stage,
}

pub struct Ended {
    pub status: ExitStatus,
    /// At the last signal, in the order that GDB has for the machine.
    pub registers: Option<Vec<u64>>,
}

impl Qemu {
    /// `executable` is the QEMU for the program's machine.
    pub fn new(executable: &'static str, elf: &[u8]) -> Result<Qemu, FileError> {
        let stage = Stage::new(elf)?;
        Ok(Qemu { executable, stage })
    }

    /// For [`wait`] to run. `options` are QEMU's own, and the output is dropped.
    pub fn command(&self, options: &[&str], input: &[u8]) -> Result<Command, FileError> {
        let mut command = Command::new(self.executable);
        command.args(options).arg(PROGRAM);
        self.stage.feed(command, input)
    }

    /// Gives no status if the time ran out.
    pub fn run(&self, input: &[u8], limit: Duration) -> Result<Option<ExitStatus>, FileError> {
        wait(&mut self.command(&[], input)?, Some(limit))
    }

    /// What the program writes to standard output, if it exits with 0 in time.
    #[doc(hidden)]
    pub fn output(&self, input: &[u8], limit: Duration) -> Result<Option<Vec<u8>>, FileError> {
        let path = self.stage.folder().join("output");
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
        let socket = self.stage.folder().join(SOCKET);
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
