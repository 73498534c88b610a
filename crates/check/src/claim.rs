//! What the kernel is asked, within which limits, and the folders in which Rocq works on it.

use std::path::Path;
use std::time::{Duration, Instant};

use crashproof_cache::{Scratch, scratch, write};

use crate::rocq::{Confinement, Job};
use crate::statement::BYTES;
use crate::{Error, Lemmas, Library, Run, Specification, theories};

/// Of a program or a certificate. The checker needs about 300 times their size in memory.
const LARGEST_FILE: usize = 16 << 20;
/// How many times a lemma file's time the checker's run gets, if it has no other deadline.
const PATIENCE: u32 = 12;

/// That `certificate` shows that the program `elf` cannot crash.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub elf: &'a [u8],
    pub certificate: &'a [u8],
    pub lemmas: Option<&'a Lemmas>,
}

impl<'a> Claim<'a> {
    pub fn new(elf: &'a [u8], certificate: &'a [u8]) -> Claim<'a> {
        Claim {
            elf,
            certificate,
            lemmas: None,
        }
    }

    /// Refuses what is too large for the kernel.
    pub fn validate(&self) -> Result<(), Error> {
        let files = [("program", self.elf), ("certificate", self.certificate)];
        match files.iter().find(|(_, bytes)| bytes.len() > LARGEST_FILE) {
            Some((name, _)) => Err(Error::TooLarge(name, LARGEST_FILE >> 20)),
            None => Ok(()),
        }
    }

    /// The modules that a library must hold to run `main` on this claim.
    pub fn modules(&self, main: &'a str) -> Vec<&'a str> {
        let mut modules = theories::modules();
        modules.retain(|module| self.lemmas.is_some() && module.starts_with("Library."));
        modules.extend([BYTES, main]);
        modules
    }
}

/// What Rocq may spend on one claim.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub deadline: Option<Instant>,
    /// In bytes, for each process.
    pub memory: u64,
}

impl Limits {
    /// Several times what the largest files take.
    pub const TIME: Duration = Duration::from_secs(3600);
    pub const MEMORY: u64 = 16 << 30;

    pub(crate) fn until(deadline: Option<Instant>) -> Limits {
        let memory = Limits::MEMORY;
        Limits { deadline, memory }
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits::until(None)
    }
}

/// A claim before the compiler, with fresh folders for our text and for its lemma files.
pub(crate) struct Hearing<'a> {
    pub library: &'a Library,
    pub claim: &'a Claim<'a>,
    /// With one, the claim is that the program conforms to it.
    pub specification: Option<&'a Specification>,
    pub limits: Limits,
    pub own: Scratch,
    pub theirs: Scratch,
}

impl<'a> Hearing<'a> {
    pub fn new(library: &'a Library, claim: &'a Claim, limits: Limits) -> Result<Self, Error> {
        Ok(Hearing {
            library,
            claim,
            specification: None,
            limits,
            own: scratch()?,
            theirs: scratch()?,
        })
    }

    /// Compiles a text about the claim, as the module `Claim`.
    pub fn compile(&self, text: &str) -> Result<Run, Error> {
        let file = Path::new("Claim.v");
        write(&self.own.path().join(file), text)?;
        let patience = (self.claim.lemmas).map(|lemmas| Instant::now() + lemmas.time * PATIENCE);
        self.library.rocq.compile(Job {
            deadline: self.limits.deadline.or(patience),
            ..self.job(file)
        })
    }

    pub fn job<'b>(&'b self, file: &'b Path) -> Job<'b> {
        let confinement = Confinement {
            lemmas: self.claim.lemmas.map(|_| self.theirs.path()),
            specification: self.specification.map(Specification::folder),
            memory: self.limits.memory,
        };
        Job {
            deadline: self.limits.deadline,
            confinement: Some(confinement),
            ..Job::new(self.library.folder(), self.own.path(), file)
        }
    }
}
