//! Trusted: a kernel that starts before there is anything to judge.
//!
//! Rocq takes longer to load the theories than to check a small proof. So `coqtop` loads them while
//! the harness compiles, and the program while the prover runs. It reads the stages of the same text
//! that the compiler would get. Each stage is a file, and the pipe carries only the command to load
//! it, so no write waits for Rocq. Lemma files never come here.

use std::io::Write;
use std::path::Path;
use std::process::ChildStdin;

use crashproof_cache::{Scratch, scratch, write};

use crate::claim::Hearing;
use crate::rocq::{Confinement, Job, Running};
use crate::statement::{self, BYTES, PRELUDE, THEOREMS, THEORY, Walk};
use crate::{Claim, Error, Library, Limits, Proved, Rocq, Run, Verdict, theorem};

/// Of larger programs, a proof seldom reaches all, and the certificate may come before it is done.
const READ_AHEAD: &str = "Eval vm_compute in Crashproof.Checker.Check.read_ahead loaded 2048.\n";
/// Beyond this size a certificate is worth a look at its beginning first, and the head start nothing.
const LARGEST_FILE: usize = theorem::LARGE;

/// Judges one claim. Dropping it ends Rocq.
#[doc(hidden)]
#[derive(Default)]
pub struct Kernel(Option<Session>);

struct Session {
    // Rocq ends before its folder goes.
    rocq: Running,
    pipe: ChildStdin,
    folder: Scratch,
    library: Library,
    elf: Option<Vec<u8>>,
}

impl Kernel {
    /// Returns at once. The kernel stays cold if the theories are not compiled yet, or if no
    /// `coqtop` lies beside the compiler.
    pub fn warm(rocq: &Rocq) -> Kernel {
        let library = Library::cached(rocq, &[BYTES, THEOREMS]);
        Kernel(library.and_then(|library| Session::start(library).ok()))
    }

    /// Has Rocq read the program of the claim to come. Returns at once.
    pub fn load(&mut self, elf: &[u8]) {
        let session = self.0.take();
        let session = session.filter(|s| s.elf.is_none() && elf.len() <= LARGEST_FILE);
        self.0 = session.and_then(|mut session| {
            let text = statement::program(elf) + READ_AHEAD;
            session.elf = Some(elf.to_owned());
            session.send("Program", &text).ok().map(|()| session)
        });
    }

    /// Whether a Rocq is waiting that can judge `claim`. If not, `check` starts another.
    pub fn is_ready_for(&mut self, library: &Library, claim: &Claim, limits: Limits) -> bool {
        self.0.as_mut().is_some_and(|session| {
            session.library.folder() == library.folder()
                && session.elf.as_deref() == Some(claim.elf)
                && claim.lemmas.is_none()
                && claim.certificate.len() <= LARGEST_FILE
                && limits.memory >= Limits::MEMORY
                && !session.rocq.has_ended()
        })
    }

    /// The theorem, or a verdict other than `Accepted`.
    pub fn check(
        mut self,
        library: &Library,
        claim: &Claim,
        limits: Limits,
    ) -> Result<Result<Proved, Verdict>, Error> {
        let is_ready = self.is_ready_for(library, claim, limits);
        match self.0.filter(|_| is_ready) {
            Some(session) => {
                let (run, folder) = session.finish(claim, limits)?;
                theorem::conclude(library, claim, limits, run, folder.path())
            }
            None => theorem::judge(Hearing::new(library, claim, limits)?, None),
        }
    }
}

impl Session {
    fn start(library: Library) -> Result<Session, Error> {
        let folder = scratch()?;
        let confinement = Confinement {
            lemmas: None,
            specification: None,
            memory: Limits::MEMORY,
        };
        let job = Job {
            confinement: Some(confinement),
            ..Job::new(library.folder(), folder.path(), Path::new("Claim.v"))
        };
        let mut rocq = job.converse(&mut library.rocq.toplevel()?)?;
        let mut session = Session {
            pipe: rocq.pipe(),
            rocq,
            folder,
            library,
            elf: None,
        };
        // Without this, `coqtop` goes on after an error, and ends with status 0.
        session.say(&format!("Set Coqtop Exit On Error.\n{PRELUDE}{THEORY}"));
        Ok(session)
    }

    /// A broken pipe means that Rocq has ended. Its status and its log then say why.
    fn say(&mut self, commands: &str) {
        self.pipe.write_all(commands.as_bytes()).ok();
    }

    fn send(&mut self, stage: &str, text: &str) -> Result<(), Error> {
        write(&self.folder.path().join(stage).with_extension("v"), text)?;
        self.say(&format!("Load \"./{stage}.v\".\n"));
        Ok(())
    }

    fn finish(mut self, claim: &Claim, limits: Limits) -> Result<(Run, Scratch), Error> {
        let text = statement::proof(claim.elf, claim.certificate, false, Walk::None);
        self.send("Proof", &text)?;
        drop(self.pipe);
        Ok((self.rocq.wait(limits.deadline)?, self.folder))
    }
}

#[cfg(test)]
mod tests;
