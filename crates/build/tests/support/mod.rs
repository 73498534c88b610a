//! Builds small programs, and runs them.
#![allow(dead_code, reason = "each test uses a part")]

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crashproof_binary::Architecture;
use crashproof_build::{Built, Level, Request, build};
use crashproof_cache::{Scratch, scratch};

/// Each file is its name and its text.
pub fn request(folder: &Path, files: &[(&str, &str)], level: Level) -> Request {
    let save = |&(name, text): &(&str, &str)| {
        fs::write(folder.join(name), text).unwrap();
        folder.join(name)
    };
    Request {
        files: files.iter().map(save).collect(),
        level,
        ..Request::default()
    }
}

pub fn compile_on(architecture: Architecture, files: &[(&str, &str)], level: Level) -> Built {
    let folder = scratch().unwrap();
    let request = request(folder.path(), files, level).on(architecture);
    build(&request).unwrap_or_else(|error| panic!("{error}"))
}

pub fn compile_all(files: &[(&str, &str)], level: Level) -> Built {
    compile_on(Architecture::RiscV64, files, level)
}

pub fn compile(source: &str, level: Level) -> Built {
    compile_all(&[("harness.c", source)], level)
}

/// It runs natively if this machine has its processor, and else under QEMU.
pub struct Program(Scratch, Architecture);

impl Program {
    pub fn new(source: &str, level: Level) -> Program {
        Program::of(&compile(source, level))
    }

    pub fn of(built: &Built) -> Program {
        let folder = scratch().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, &built.elf).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        Program(folder, Architecture::of(&built.elf).unwrap())
    }

    pub fn command(&self) -> Command {
        let script = match self.1.name() {
            std::env::consts::ARCH => "ulimit -c 0; exec ./program".to_owned(),
            name => format!("ulimit -c 0; exec qemu-{name} program"),
        };
        let mut command = Command::new("sh");
        command.args(["-c", &script]).current_dir(self.0.path());
        command
    }

    /// The input comes through a pipe, so reads are short.
    pub fn run(&self, input: &[u8]) -> ExitStatus {
        let mut child = self
            .command()
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait().unwrap()
    }
}

/// Runs each `CASE(name)` of a file, at -O0 and -O2. It must crash exactly if its name says so.
pub fn run_cases(architecture: Architecture, name: &str, source: &str) {
    let cases = source
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("CASE(")?.split_once(')'));
    let names: Vec<_> = cases.map(|(name, _)| name).collect();
    assert!(!names.is_empty());
    let mut wrong = Vec::new();
    for level in [Level::O0, Level::O2] {
        let program = Program::of(&compile_on(architecture, &[(name, source)], level));
        for name in &names {
            let status = program.run(name.as_bytes());
            let right = if name.starts_with("crash_") {
                status.signal().is_some()
            } else {
                status.success()
            };
            wrong.extend((!right).then(|| format!("{name} at {level}: {status}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
