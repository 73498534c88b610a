//! Builds programs, with an event for each step that takes time.

use crashproof_build::{Built, Request, Toolchain, Zig, rust};
use crashproof_emulator::target;
use crashproof_patch::audit::{executable, for_emulator};
use crashproof_search::replay::Executable;

use crate::{Error, Events, Notice, Step};

/// Finds the mistakes that need no compiler.
pub fn validate(request: &Request) -> Result<(), Error> {
    request.validate()?;
    let (own, only) = (request.architecture(), target::ARCHITECTURE);
    let what = match own == only {
        false if request.is_answering() => "`--spec`",
        false if request.is_rust() => "a Rust target",
        _ => return Ok(()),
    };
    Err(Error::new(
        format!("{what} is not supported on {own}"),
        format!("prove it for {only}, with --arch {}", only.name()),
    ))
}

/// Does the first-time set-up that a request needs.
pub fn toolchain(zig: Zig, request: &Request, events: Events) -> Result<Toolchain, Error> {
    let mut step = None;
    let zig = zig.on(request.architecture());
    let toolchain = Toolchain::prepare(zig, || step = Some(events.start(Step::SetUpRuntime)))?;
    drop(step.take());
    if request.has_cxx() {
        toolchain.prepare_cxx(|| step = Some(events.start(Step::SetUpCxx)))?;
    }
    if request.is_rust() {
        rust::prepare(request, || step = Some(events.start(Step::SetUpRust)))?;
    }
    Ok(toolchain)
}

/// For what works on C and C++ alone.
pub fn refuse_rust(request: &Request, what: &str, help: &str) -> Result<(), Error> {
    match request.is_rust() {
        true => Err(Error::new(
            format!("{what} does not take a Rust target"),
            help.to_owned(),
        )),
        false => Ok(()),
    }
}

/// A build, and what has been read from it.
pub struct Compiled {
    pub built: Built,
    pub program: Executable,
}

impl Compiled {
    pub fn of(built: Built) -> Result<Self, Error> {
        let program = executable(&built)?;
        Ok(Self { built, program })
    }

    /// Gives the search a build that the emulator can run, if this is none and the sources allow it.
    pub fn add_twin(&mut self, request: &Request, events: Events) -> Result<(), Error> {
        if !self.program.is_native() || self.program.replayer().is_err() {
            return Ok(());
        }
        let request = for_emulator(request);
        let toolchain = toolchain(Zig::find()?, &request, events)?;
        let step = events.start(Step::CompileTwin);
        let built = toolchain.build(&request);
        drop(step);
        match built {
            Ok(built) => self.program.set_twin(executable(&built)?),
            Err(error @ crashproof_build::Error::File(_)) => return Err(error.into()),
            Err(_) => events.notice(Notice::NoTwin),
        }
        Ok(())
    }
}
