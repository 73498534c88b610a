//! Builds programs, with a word on each step that takes time.

use std::sync::Arc;

use crashproof_binary::{DebugInfo, Program};
use crashproof_build::{Built, Request, Toolchain, Zig};
use crashproof_emulator::{Code, Machine};

use crate::Error;
use crate::places::Places;
use crate::progress::Step;

/// Does the first-time set-up that a request needs.
pub fn toolchain(zig: Zig, request: &Request) -> Result<Toolchain, Error> {
    let mut step = None;
    let announce = || step = Some(Step::start("Compiling the runtime and the C library, once"));
    let toolchain = Toolchain::prepare(zig, announce)?;
    drop(step.take());
    if request.has_cxx() {
        toolchain.prepare_cxx(|| step = Some(Step::start("Compiling the C++ library, once")))?;
    }
    Ok(toolchain)
}

/// A program, and what has been read from it.
pub struct Compiled {
    pub built: Built,
    pub debug: Arc<DebugInfo>,
    pub code: Arc<Code>,
}

impl Compiled {
    pub fn of(built: Built) -> Result<Self, Error> {
        let debug = DebugInfo::parse(&built.debug)?;
        let code = Code::new(&Program::parse(&built.elf)?, &debug);
        Ok(Self {
            code: Arc::new(code.ok_or(crashproof_build::Error::NoHarness)?),
            debug: Arc::new(debug),
            built,
        })
    }

    pub fn places(&self) -> Places<'_> {
        Places::new(&self.debug, &self.built.sources)
    }

    pub fn machine(&self) -> Machine {
        Machine::new(Arc::clone(&self.code), Arc::default())
    }
}
