//! The command, run as a user runs it.

mod agent;
mod cluster;
mod conformance;
mod crashes;
mod errors;
mod fuzzing;
mod gaps;
mod hinted;
mod hints;
mod lemmas;
mod limits;
mod mcp;
mod mishaps;
mod options;
mod patches;
mod projects;
mod rejections;
mod reports;
mod rust;
mod search;
mod setup;
mod stopping;
mod stored;
mod tutorial;
mod twins;
mod unsupported;
mod verdicts;
mod x86_64;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crashproof_cache::{Scratch, scratch, write};
use serde_json::Value;

const PROVED: i32 = 0;
const CRASH: i32 = 1;
const ERROR: i32 = 2;
const UNDECIDED: i32 = 3;
const ACCEPTED: i32 = 0;
const REJECTED: i32 = 1;

fn twins_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/twins")
}

fn twin(name: &str) -> String {
    fs::read_to_string(twins_folder().join(name).with_extension("c")).unwrap()
}

/// Gives a project the hints of a twin as `h.hints`, and any lemmas as `h.v`.
fn add_hints(project: &Project, twin: &str) -> bool {
    let [hints, lemmas] = ["hints", "v"].map(|extension| {
        let file = twins_folder().join(format!("../../corpus/hints/{twin}.{extension}"));
        let text = fs::read(file).map(|text| project.write(format!("h.{extension}"), text));
        text.is_ok()
    });
    hints || lemmas
}

/// A project whose harness has this body, from line 7 on.
fn harness(body: &str) -> Project {
    let includes =
        ["assert", "stdint", "stdlib", "string"].map(|name| format!("#include <{name}.h>\n"));
    Project::new(format!(
        "{}volatile int sink;\n\
         int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{\n{body}\nreturn 0;\n}}\n",
        includes.concat()
    ))
}

/// A fresh folder in which commands run, with a harness in `harness.c`.
struct Project(Scratch);

type Snapshot = BTreeMap<PathBuf, Vec<u8>>;

impl Project {
    fn new(harness: impl AsRef<[u8]>) -> Project {
        let project = Project(scratch().unwrap());
        project.write("harness.c", harness);
        project
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        write(&self.path(name), contents).unwrap();
    }

    fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn snapshot(&self) -> Snapshot {
        let (mut files, mut folders) = (Snapshot::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.path(&folder)).unwrap() {
                let name = folder.join(entry.unwrap().file_name());
                match fs::read(self.path(&name)) {
                    Ok(contents) => drop(files.insert(name, contents)),
                    Err(_) => folders.push(name),
                }
            }
        }
        files
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crashproof"));
        command
            .current_dir(self.0.path())
            .args(line.split_whitespace());
        command
    }

    /// A script in which `$0` is the command.
    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell
            .current_dir(self.0.path())
            .args(["-c", script, env!("CARGO_BIN_EXE_crashproof")]);
        shell
    }

    fn run(&self, line: &str) -> Answer {
        Answer::of(&mut self.command(line))
    }

    /// Proves the harness into the folder `out`.
    fn prove(&self, options: &str) -> Answer {
        self.run(&format!("prove harness.c --out out {options}"))
    }

    /// Runs the program of the bundle `out` on a file.
    fn replay(&self, input: &str) -> ExitStatus {
        let script = format!("ulimit -c 0; exec qemu-riscv64 out/program.elf < {input}");
        self.shell(&script).output().unwrap().status
    }

    fn crashes_on(&self, input: &str) -> bool {
        self.replay(input).signal().is_some()
    }
}

struct Answer {
    status: Option<i32>,
    out: String,
    /// Standard output, then standard error.
    all: String,
}

impl Answer {
    fn of(command: &mut Command) -> Answer {
        let output = command.output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let all = out.clone() + &String::from_utf8_lossy(&output.stderr);
        Answer {
            status: output.status.code(),
            out,
            all,
        }
    }

    #[track_caller]
    fn expect(&self, status: i32, phrases: &[&str]) -> &Answer {
        assert_eq!(self.status, Some(status), "{}", self.all);
        for phrase in phrases {
            assert!(self.all.contains(phrase), "no {phrase:?} in:\n{}", self.all);
        }
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
