//! What a report says of a crash.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, Frame};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Crash {
    pub input: Digest,
    /// The input, in words.
    pub description: String,
    pub found_by: Option<String>,
    pub signal: String,
    pub kind: String,
    pub what: String,
    pub stack: Vec<Frame>,
    /// How many outer calls the stack leaves out.
    pub more_calls: usize,
    pub access: Option<Access>,
    pub object: Option<Object>,
    /// Nothing if it was not tried.
    pub native: Option<Native>,
    /// If the crash needs one.
    pub failed_allocation: Option<FailedAllocation>,
    /// Those that the search went on to find.
    pub others: Vec<OtherCrash>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FailedAllocation {
    /// Counted from 1 at the program's start.
    pub number: u64,
    pub stack: Vec<Frame>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OtherCrash {
    /// Of its input, in the bundle.
    pub file: String,
    #[serde(flatten)]
    pub crash: Crash,
}

impl Crash {
    /// The same for two crashes that are one bug, as far as can be told. A stack may run out in any
    /// function of a recursion.
    pub fn signature(&self) -> impl Eq + '_ {
        let mut own = self.stack.iter().filter(|frame| frame.own);
        let place = match self.kind.as_str() {
            "stack-overflow" => {
                let is_repeated = |frame: &&Frame| {
                    self.stack
                        .iter()
                        .filter(|it| it.function == frame.function)
                        .count()
                        > 1
                };
                own.filter(is_repeated)
                    .map(|frame| (frame.function.as_deref(), None))
                    .min()
            }
            _ => own.next().map(|frame| (frame.file.as_deref(), frame.line)),
        };
        (&self.kind, place)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Access {
    pub writes: bool,
    pub bytes: u64,
    /// Of the first byte that is refused.
    pub address: u64,
}

/// What a bad address lies in, or is nearest to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Object {
    pub region: Region,
    pub name: Option<String>,
    pub bytes: u64,
    /// Of the address, from the object's start.
    pub offset: i64,
    pub is_freed: bool,
    pub allocated: Vec<Frame>,
    pub freed: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    Input,
    Heap,
    Stack,
    Global,
}

/// What the input does to a build for this machine.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Native {
    Crashes {
        kind: String,
        /// Whether `-fsanitize=address` alone shows it, without our further checks. Nothing if
        /// that is not known.
        #[serde(default)]
        plainly: Option<bool>,
    },
    Survives,
    Unknown {
        why: String,
    },
}

/// Something that a program has asked for, and that the runtime does not have.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unsupported {
    /// The function that the user's code has called.
    pub function: Option<String>,
    pub system_call: Option<String>,
    pub stack: Vec<Frame>,
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.function, &self.system_call) {
            (Some(function), Some(call)) => write!(
                f,
                "`{function}` makes the system call `{call}`, which is not supported"
            ),
            (Some(function), None) => write!(f, "`{function}` is not supported"),
            (None, Some(call)) => write!(f, "the system call `{call}` is not supported"),
            (None, None) => write!(f, "a function of the C library is not supported"),
        }
    }
}

impl Unsupported {
    pub const HELP: &str =
        "keep the harness from this call, or define the function yourself, in the harness's file";
}
