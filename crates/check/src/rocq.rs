//! Finds and runs Rocq's compiler, its toplevel and its stand-alone checker.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Instant;

use crashproof_cache::{At, Key};
use wait_timeout::ChildExt;

use crate::Error;

/// As Rocq, OCaml 4 and OCaml 5 say it.
const OUT_OF_MEMORY: [&str; 3] = ["out of memory", "allocation failure", "not enough heap"];

/// Left alone, Rocq takes a minor heap of 256 MB, and touching it costs more than a small proof.
/// The sizes are in words.
const COLLECTOR: &str = "s=1M,o=400,h=16M";

#[derive(Clone, Debug)]
pub struct Rocq {
    pub(crate) program: OsString,
    version: String,
    /// Differs between installations that cannot read each other's compiled files.
    pub(crate) key: Key,
}

/// Rocq's stand-alone checker.
#[derive(Clone, Debug)]
pub struct Coqchk(PathBuf);

/// One run of any of them.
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

/// For a run that reads a stranger's files, and may write only where it runs.
#[derive(Clone, Copy)]
pub(crate) struct Confinement<'a> {
    /// The folder of the modules below `Hints`.
    pub lemmas: Option<&'a Path>,
    /// And of the one below `Trusted`.
    pub specification: Option<&'a Path>,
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

fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    if std::env::var_os("OCAMLRUNPARAM").is_none() {
        command.env("OCAMLRUNPARAM", COLLECTOR);
    }
    command
}

/// What a text has sent to a file with `Redirect`.
pub(crate) fn redirected(folder: &Path, name: &str) -> Result<String, Error> {
    let path = folder.join(name).with_extension("out");
    Ok(fs::read_to_string(&path).at(&path)?)
}

impl Rocq {
    /// `$CRASHPROOF_COQC`, or else `coqc` on `PATH`.
    pub fn find() -> Result<Rocq, Error> {
        let named = std::env::var_os("CRASHPROOF_COQC").and_then(|p| std::path::absolute(p).ok());
        let program = named.map_or("coqc".into(), OsString::from);
        let ask = |question| {
            let output = command(&program).arg(question).output().ok();
            let answer = output.filter(|o| o.status.success()).map(|o| o.stdout);
            let answer = answer.and_then(|bytes| String::from_utf8(bytes).ok());
            answer.ok_or_else(|| Error::NoRocq(program.to_string_lossy().into_owned()))
        };
        let (versions, home) = std::thread::scope(|scope| {
            let home = scope.spawn(|| ask("-where"));
            (
                ask("-print-version"),
                home.join().expect("asking does not panic"),
            )
        });
        let versions = versions?;
        let prelude = Path::new(home?.trim_end()).join("theories/Init/Prelude.vo");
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
        job.run(command(&self.program).args(["-q", "-noglob"]))
    }

    /// The `coqtop` beside the compiler. One of another name may be a wrapper, with other neighbours.
    pub(crate) fn toplevel(&self) -> Result<Command, Error> {
        let compiler = Path::new(&self.program);
        if !compiler.ends_with("coqc") {
            return Err(Error::NoRocq("coqtop".to_owned()));
        }
        let mut toplevel = command(compiler.with_file_name("coqtop"));
        toplevel.arg("-q");
        Ok(toplevel)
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
        self.start(self.with_paths(command).arg(self.file), Stdio::null())?
            .wait(self.deadline)
    }

    /// Starts a toplevel, which reads from a pipe.
    pub fn converse(self, command: &mut Command) -> Result<Running, Error> {
        self.start(self.with_paths(command), Stdio::piped())
    }

    fn with_paths(self, command: &mut Command) -> &mut Command {
        command.arg("-Q").arg(self.library).arg("Crashproof");
        if let Some(lemmas) = self.confinement.and_then(|confined| confined.lemmas) {
            command.arg("-Q").arg(lemmas).arg("Hints");
        }
        if let Some(folder) = self.confinement.and_then(|confined| confined.specification) {
            command.arg("-Q").arg(folder).arg("Trusted");
        }
        command
    }

    fn start(self, command: &mut Command, input: Stdio) -> Result<Running, Error> {
        let program = command.get_program().to_owned();
        // A file, unlike a pipe, cannot fill up while we wait.
        let log_path = self.folder.join(self.file).with_extension("log");
        let log = File::create(&log_path).at(&log_path)?;
        command.current_dir(self.folder).stdin(input);
        command.stdout(log.try_clone().at(&log_path)?).stderr(log);
        let child = match self.confinement {
            Some(Confinement { memory, .. }) => {
                crashproof_process::spawn_confined(command, self.folder, memory)
            }
            None => crashproof_process::spawn(command),
        };
        Ok(Running {
            child: child.at(&program)?,
            program,
            log_path,
        })
    }
}

/// Dropping it ends the process.
pub(crate) struct Running {
    child: Child,
    program: OsString,
    log_path: PathBuf,
}

impl Running {
    pub fn pipe(&mut self) -> ChildStdin {
        self.child.stdin.take().expect("it was started with a pipe")
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn wait(mut self, deadline: Option<Instant>) -> Result<Run, Error> {
        let status = match deadline {
            Some(end) => (self.child).wait_timeout(end.saturating_duration_since(Instant::now())),
            None => self.child.wait().map(Some),
        };
        let status = status.at(&self.program)?.ok_or(Error::TimedOut)?;
        let log = fs::read(&self.log_path).at(&self.log_path)?;
        let mut output = String::from_utf8_lossy(&log).into_owned();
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

impl Drop for Running {
    fn drop(&mut self) {
        // Both fail only if the process has gone.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
