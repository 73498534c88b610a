//! Finds and runs Rocq's compiler, and its stand-alone checker.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crashproof_cache::{At, Key};
use wait_timeout::ChildExt;

use crate::Error;

/// As Rocq, OCaml 4 and OCaml 5 say it.
const OUT_OF_MEMORY: [&str; 3] = ["out of memory", "allocation failure", "not enough heap"];

#[derive(Clone, Debug)]
pub struct Rocq {
    program: OsString,
    version: String,
    /// Differs between installations that cannot read each other's compiled files.
    pub(crate) key: Key,
}

/// Rocq's stand-alone checker.
#[derive(Clone, Debug)]
pub struct Coqchk(PathBuf);

/// One run of either.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    /// The folder of the modules below `Crashproof`.
    pub library: &'a Path,
    pub folder: &'a Path,
    /// A path from `folder`.
    pub file: &'a Path,
    pub deadline: Option<Instant>,
    pub confinement: Option<Confinement<'a>>,
}

/// For a run that reads a stranger's text, and may write only where it runs.
#[derive(Clone, Copy)]
pub(crate) struct Confinement<'a> {
    /// The folder of the modules below `Hints`.
    pub lemmas: &'a Path,
    /// In bytes.
    pub memory: u64,
}

/// How Rocq ended on one file.
#[derive(Debug)]
pub struct Run {
    pub accepted: bool,
    /// Its standard output and error.
    pub output: String,
}

impl Run {
    /// The output, if Rocq accepted `module`.
    pub fn expect_accepted(self, module: &str) -> Result<String, Error> {
        let Run { accepted, output } = self;
        let module = module.to_owned();
        if accepted {
            Ok(output)
        } else {
            Err(Error::Rocq { module, output })
        }
    }
}

impl Rocq {
    /// `$CRASHPROOF_COQC`, or else `coqc` on `PATH`.
    pub fn find() -> Result<Rocq, Error> {
        let named = std::env::var_os("CRASHPROOF_COQC").and_then(|p| std::path::absolute(p).ok());
        let program = named.map_or("coqc".into(), OsString::from);
        let ask = |question| {
            let output = Command::new(&program).arg(question).output().ok();
            let answer = output.filter(|o| o.status.success()).map(|o| o.stdout);
            let answer = answer.and_then(|bytes| String::from_utf8(bytes).ok());
            answer.ok_or_else(|| Error::NoRocq(program.to_string_lossy().into_owned()))
        };
        let versions = ask("-print-version")?;
        let prelude = Path::new(ask("-where")?.trim_end()).join("theories/Init/Prelude.vo");
        Ok(Rocq {
            key: Key::of([versions.as_bytes(), &fs::read(prelude).unwrap_or_default()]),
            version: versions
                .split_whitespace()
                .next()
                .unwrap_or_default()
                .to_owned(),
            program,
        })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// The `coqchk` that lies beside the compiler.
    pub fn coqchk(&self) -> Result<Coqchk, Error> {
        let program = Path::new(&self.program).with_file_name("coqchk");
        match Command::new(&program).arg("-where").output() {
            Ok(output) if output.status.success() => Ok(Coqchk(program)),
            _ => Err(Error::NoCoqchk(program.display().to_string())),
        }
    }

    pub(crate) fn compile(&self, job: Job) -> Result<Run, Error> {
        job.run(Command::new(&self.program).args(["-q", "-noglob"]))
    }
}

impl Coqchk {
    /// Checks a compiled file and all that it requires, and lists what they take for granted.
    pub(crate) fn check(&self, job: Job) -> Result<Run, Error> {
        let options = ["-silent", "-o", "-bytecode-compiler", "no"];
        job.run(Command::new(&self.0).args(options))
    }
}

impl<'a> Job<'a> {
    pub fn new(library: &'a Path, folder: &'a Path, file: &'a Path) -> Self {
        Job {
            library,
            folder,
            file,
            deadline: None,
            confinement: None,
        }
    }

    fn run(self, command: &mut Command) -> Result<Run, Error> {
        let Job {
            library,
            folder,
            file,
            deadline,
            confinement,
        } = self;
        let program = command.get_program().to_owned();
        // A file, unlike a pipe, cannot fill up while we wait.
        let log_path = folder.join(file).with_extension("log");
        let log = File::create(&log_path).at(&log_path)?;
        command
            .current_dir(folder)
            .arg("-Q")
            .arg(library)
            .arg("Crashproof");
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().at(&log_path)?)
            .stderr(log);
        let child = match confinement {
            Some(Confinement { lemmas, memory }) => {
                command.arg("-Q").arg(lemmas).arg("Hints").arg(file);
                crashproof_process::spawn_confined(command, folder, memory)
            }
            None => crashproof_process::spawn(command.arg(file)),
        };
        let mut child = child.at(&program)?;

        let status = match deadline {
            Some(end) => child.wait_timeout(end.saturating_duration_since(Instant::now())),
            None => child.wait().map(Some),
        };
        let Some(status) = status.at(&program)? else {
            child.kill().and_then(|()| child.wait()).at(&program)?;
            return Err(Error::TimedOut);
        };
        let mut output = String::from_utf8_lossy(&fs::read(&log_path).at(&log_path)?).into_owned();
        let said = output.to_lowercase();
        if !status.success() && OUT_OF_MEMORY.iter().any(|words| said.contains(words)) {
            return Err(Error::OutOfMemory);
        }
        if status.code().is_none() {
            output += &format!("Rocq was ended by {status}");
        }
        Ok(Run {
            accepted: status.success(),
            output,
        })
    }
}
