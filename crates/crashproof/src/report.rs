//! The contents of `report.json`, which is also what `prove --json` prints.

use std::path::Path;

use crashproof_hints::Spot;
use crashproof_patch::{Comparison, Flag};
use serde::{Deserialize, Serialize};

/// The version of every JSON document that the command writes, and of the bundle's layout.
pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub header: Header,
    pub program: Digest,
    #[serde(default)]
    pub checks: Checks,
    /// The sources are not the library's own. If they came from another bundle, that has the log.
    #[serde(default)]
    pub patched: bool,
    #[serde(default)]
    pub patches: Vec<Audit>,
    /// As after `-O`. Hints may have chosen it.
    #[serde(default)]
    pub level: Option<String>,
    #[serde(default)]
    pub hints: Option<Hints>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
    /// A hash of the limits and the seeds.
    #[serde(default)]
    pub effort: String,
    /// The verdict is an earlier run's.
    #[serde(default)]
    pub unchanged: bool,
    pub seconds: Seconds,
}

/// What every version of the report has, and by which a folder is known to be a bundle.
#[derive(Debug, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    /// The release that wrote the report.
    pub crashproof: String,
    /// The bundle's other files.
    pub files: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hints {
    pub file: String,
    /// Without empty lines and `//` comments.
    pub lines: usize,
    pub lemma_lines: usize,
    pub problems: Vec<HintProblem>,
    /// The units of the proof, as `the program` or a modular function's name.
    pub analysed: Vec<String>,
    pub reused: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HintPlace {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub text: String,
}

impl HintPlace {
    pub fn new(file: &Path, Spot { line, column, text }: Spot) -> Self {
        let file = file.to_string_lossy().into_owned();
        Self {
            file,
            line,
            column,
            text,
        }
    }
}

/// A hint that is left out, or is of no use.
#[derive(Debug, Serialize, Deserialize)]
pub struct HintProblem {
    #[serde(flatten)]
    pub place: HintPlace,
    pub message: String,
    pub help: Option<String>,
}

/// The options that changed what counts as a crash.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checks {
    pub sanitize: Vec<String>,
    pub malloc_may_fail: bool,
    pub allow_exit: bool,
}

impl From<crashproof_build::Checks> for Checks {
    fn from(checks: crashproof_build::Checks) -> Self {
        Self {
            sanitize: checks
                .sanitizers
                .names()
                .into_iter()
                .map(String::from)
                .collect(),
            malloc_may_fail: checks.malloc_may_fail,
            allow_exit: checks.allow_exit,
        }
    }
}

impl Default for Checks {
    fn default() -> Self {
        crashproof_build::Checks::default().into()
    }
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    pub sha256: String,
    pub bytes: usize,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest {
            sha256: crashproof_cache::sha256(bytes),
            bytes: bytes.len(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Proved(Proof),
    Crash(Box<Crash>),
    Undecided(Undecided),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Proof {
    pub certificate: Digest,
    pub theorem: Theorem,
    pub coverage: Coverage,
}

/// What the kernel accepted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Theorem {
    pub rocq: String,
    /// The names that `Print Assumptions` lists.
    pub assumptions: Vec<String>,
    pub limits: Limits,
}

/// In bytes. The input's limit is part of the statement; the others are the runtime's.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub input_below: u64,
    pub stack: u64,
    pub one_block: u64,
    pub all_blocks: u64,
}

pub const LIMITS: Limits = Limits {
    input_below: 1 << 26,
    stack: 1 << 23,
    one_block: 1 << 31,
    all_blocks: 1 << 33,
};

/// What the proof reaches, as the prover counted it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Coverage {
    pub functions: usize,
    pub instructions: usize,
    pub checks: usize,
}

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
    Crashes { kind: String },
    Survives,
    Unknown { why: String },
}

/// One entry of the log of patches.
#[derive(Debug, Serialize, Deserialize)]
pub struct Audit {
    pub name: String,
    pub diff: Digest,
    pub files: Vec<String>,
    /// The files of the diff that the program is not built from.
    pub ignored: Vec<String>,
    pub lines_added: usize,
    pub lines_removed: usize,
    pub crash: Option<Justification>,
    #[serde(flatten)]
    pub comparison: Comparison,
    pub flags: Vec<Flag>,
}

/// A crash of the program without the patch.
#[derive(Debug, Serialize, Deserialize)]
pub struct Justification {
    pub is_gone: bool,
    #[serde(flatten)]
    pub crash: Crash,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Undecided {
    pub cause: Cause,
    pub open: Vec<OpenCheck>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    OpenChecks,
    TimedOut,
    OutOfMemory,
    /// The prover broke down, or the kernel rejected its certificate.
    ProverFault,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenCheck {
    pub what: String,
    pub missing: String,
    pub stack: Vec<Frame>,
    /// If it is a hint that fails: the part that does, and then any use of the predicate that holds it.
    #[serde(default)]
    pub hint: Vec<HintPlace>,
    #[serde(default)]
    pub explanation: Explanation,
}

/// In the variables of one function on the stack.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    pub function: Option<String>,
    pub known: Vec<String>,
    pub needed: Option<String>,
    pub lost: Vec<Lost>,
}

/// Where the knowledge of a value that the check depends on ends.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lost {
    pub at: String,
    pub stack: Vec<Frame>,
}

/// Stacks list the innermost frame first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub address: u64,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// The code is the user's, not the runtime's or the C library's.
    pub own: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    pub file: String,
    pub line: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Seconds {
    pub build: f64,
    pub prove: f64,
    pub kernel: f64,
}
