//! Applies a unified diff to copies of the sources, and looks for signs that it hides a crash
//! rather than mends it.

mod compare;
mod diff;
mod edit;
mod observe;
mod suspects;

use serde::{Deserialize, Serialize};

pub use compare::{Comparison, compare};
pub use diff::{Applied, Error, apply};
pub use edit::Edit;
pub use observe::Subject;
pub use suspects::suspects;

/// A reason to doubt a patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    pub kind: Kind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NoCrash,
    CrashRemains,
    NewCrashes,
    ChangesInputs,
    CapsSize,
    EditsHarness,
    DropsAssertion,
    AddsExit,
    DisablesChecks,
}

impl Kind {
    pub fn because(self, message: impl Into<String>) -> Flag {
        Flag {
            kind: self,
            message: message.into(),
        }
    }
}
