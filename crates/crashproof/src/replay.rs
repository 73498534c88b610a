//! Runs the program under QEMU. This is no fuzzer: it tries a few trivial inputs, so that a shallow
//! bug gets its crashing input at once.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crashproof_cache::{At, FileError, Scratch, scratch, write};
use rustix::process::{Resource, Rlimit, Signal};
use wait_timeout::ChildExt;

use crate::bundle::PROGRAM;

pub const QEMU: &str = "qemu-riscv64";
/// A harness need not terminate.
const LONGEST_RUN: Duration = Duration::from_secs(2);
const CRASHES: [(Signal, &str); 5] = [
    (Signal::SEGV, "SIGSEGV"),
    (Signal::BUS, "SIGBUS"),
    (Signal::ILL, "SIGILL"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::ABORT, "SIGABRT"),
];

/// The empty input, then runs of one byte, shortest first.
pub fn trivial_inputs() -> impl Iterator<Item = Vec<u8>> {
    let runs = |length| [0x00, 0x01, b'a', 0xff].map(|byte| vec![byte; length]);
    std::iter::once(Vec::new()).chain([1, 2, 8, 300].into_iter().flat_map(runs))
}

/// QEMU, with a program to run.
pub struct Qemu(Scratch);

impl Qemu {
    /// Gives nothing if QEMU is not installed.
    pub fn find(elf: &[u8]) -> Result<Option<Qemu>, FileError> {
        if Command::new(QEMU).arg("-version").output().is_err() {
            return Ok(None);
        }
        // A core file would hold the program's gigabytes of address space. Children inherit this.
        let no_core = Rlimit {
            current: Some(0),
            maximum: Some(0),
        };
        rustix::process::setrlimit(Resource::Core, no_core)
            .map_err(Into::into)
            .at(QEMU)?;

        let folder = scratch()?;
        let program = folder.path().join(PROGRAM);
        write(&program, elf)?;
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).at(&program)?;
        Ok(Some(Qemu(folder)))
    }

    /// The name of the signal, if `input` crashes the program.
    pub fn crash_signal(
        &self,
        input: &[u8],
        deadline: Option<Instant>,
    ) -> Result<Option<&'static str>, FileError> {
        let left = deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let status = self.run(&[], input, left.unwrap_or(LONGEST_RUN).min(LONGEST_RUN))?;
        let signal = status.and_then(|status| status.signal());
        Ok(CRASHES
            .iter()
            .find(|(crash, _)| Some(crash.as_raw()) == signal)
            .map(|&(_, name)| name))
    }

    /// The address of each block of instructions that the run enters; none if it takes too long.
    pub fn blocks(&self, input: &[u8]) -> Result<Vec<u64>, FileError> {
        let log = self.0.path().join("log");
        if self
            .run(&["-d", "exec,nochain", "-D", "log"], input, LONGEST_RUN)?
            .is_none()
        {
            return Ok(Vec::new());
        }
        // Such as `Trace 0: 0x7f2c1 [00000000/0000000001001250/00207600/00000200]`.
        let address = |line: String| u64::from_str_radix(line.split('/').nth(1)?, 16).ok();
        let lines = BufReader::new(File::open(&log).at(&log)?).lines();
        Ok(lines.map_while(Result::ok).filter_map(address).collect())
    }

    fn run(
        &self,
        options: &[&str],
        input: &[u8],
        limit: Duration,
    ) -> Result<Option<ExitStatus>, FileError> {
        let path = self.0.path().join("input");
        write(&path, input)?;
        let mut command = Command::new(QEMU);
        command
            .current_dir(self.0.path())
            .args(options)
            .arg(PROGRAM);
        command
            .stdin(File::open(&path).at(&path)?)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = crashproof_process::spawn(&mut command).at(QEMU)?;
        let status = child.wait_timeout(limit).at(QEMU)?;
        if status.is_none() {
            child.kill().and_then(|()| child.wait()).at(QEMU)?;
        }
        Ok(status)
    }
}
