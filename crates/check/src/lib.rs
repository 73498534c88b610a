//! Has the Rocq kernel judge a certificate. This crate knows nothing of how certificates are found.
//!
//! The modules that open with "Trusted" are the path from a bundle's bytes to the word "proved".
//! The others compile the theories, which the executable carries, and run Rocq.

mod assumptions;
mod claim;
mod diagnose;
mod lemmas;
mod library;
mod packed;
mod rocq;
mod specification;
mod statement;
mod theorem;
mod theories;
mod warm;

use crashproof_cache::FileError;

pub use assumptions::PRIMITIVES;
pub use claim::{Claim, Limits};
pub use diagnose::Failure;
pub use lemmas::{LemmaFile, Lemmas, Refusal};
pub use library::{Library, Progress};
pub use packed::packed;
pub use rocq::{Coqchk, Rocq, Run};
#[doc(hidden)]
pub use specification::{Exchange, Flaw, Specification};
#[doc(hidden)]
pub use statement::CONFORMS;
pub use statement::{CHECKER, THEOREMS};
pub use theorem::{Proved, Verdict};
pub use theories::modules;
pub use warm::Kernel;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot run Rocq's compiler `{0}`")]
    NoRocq(String),
    #[error("cannot run `{0}`, which comes with Rocq")]
    NoCoqchk(String),
    #[error("the theories have no module `{0}`")]
    NoModule(String),
    #[error("module `{0}` depends on itself")]
    Cycle(String),
    #[error("Rocq failed on `{module}`\n{output}")]
    Rocq { module: String, output: String },
    #[error("the {0} has more than {1} MiB, which is the most that the kernel is given")]
    TooLarge(&'static str, usize),
    #[error("Rocq did not finish in time")]
    TimedOut,
    #[error("Rocq ran out of memory")]
    OutOfMemory,
}

impl Error {
    /// The next step, where the message does not imply it.
    pub fn help(&self) -> Option<String> {
        match self {
            Error::NoRocq(_) => Some(
                "run scripts/setup, or `apt-get install coq`, \
                 or name the executable in CRASHPROOF_COQC"
                    .to_owned(),
            ),
            Error::NoCoqchk(_) => Some("put it in the folder of Rocq's compiler".to_owned()),
            Error::Rocq { .. } => Some(format!(
                "if Rocq was changed or the cache was damaged, remove {}",
                crashproof_cache::entries().display()
            )),
            _ => None,
        }
    }
}
