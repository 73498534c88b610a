//! Builds programs, with an event for each step that takes time.

use crashproof_build::{Built, Request, Toolchain, Zig, rust};
use crashproof_search::replay::Executable;

use crate::{Error, Events, Step};

/// Does the first-time set-up that a request needs.
pub fn toolchain(zig: Zig, request: &Request, events: Events) -> Result<Toolchain, Error> {
    let mut step = None;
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
        let program = crashproof_patch::audit::executable(&built)?;
        Ok(Self { built, program })
    }
}
