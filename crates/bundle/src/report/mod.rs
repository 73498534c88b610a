//! The contents of `report.json`, which is also what `prove --json` prints.

pub mod architecture;
mod audit;
mod conformance;
mod crash;
mod hints;
mod statistics;
mod undecided;

use std::time::Duration;

use crashproof_binary::{Architecture, Budget, Program, STACK_SIZE};
use serde::{Deserialize, Serialize};

pub use audit::{Audit, Comparison, Flag, Justification, Kind};
pub use conformance::{Difference, Reply, Specification};
pub use crash::{Access, Crash, FailedAllocation, Native, Object, OtherCrash, Region, Unsupported};
pub use hints::{HintPlace, HintProblem, Hints};
pub use statistics::{FunctionWork, Joins, LoopWork, Statistics};
pub use undecided::{Cause, Explanation, Lost, OpenCheck, Stopped, Undecided};

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub header: Header,
    pub program: Digest,
    /// The first releases had only the default, and did not name it.
    #[serde(default, with = "architecture")]
    pub arch: Architecture,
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
    /// With one, a proof is of `conforms`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub specification: Option<Specification>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub warnings: Vec<Warning>,
    /// Where relative paths begin, from the root of the repository. Nothing if at that root.
    #[serde(default)]
    pub folder: Option<String>,
    /// A hash of the limits and the seeds.
    #[serde(default)]
    pub effort: String,
    /// The verdict is an earlier run's.
    #[serde(default)]
    pub unchanged: bool,
    pub seconds: Seconds,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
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

/// The options that changed what counts as a crash.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checks {
    pub sanitize: Vec<String>,
    pub malloc_may_fail: bool,
    /// A request of an impossible size gets null.
    #[serde(default)]
    pub allocator_may_return_null: bool,
    pub allow_exit: bool,
}

/// What a report means that does not name its checks.
impl Default for Checks {
    fn default() -> Self {
        Self {
            sanitize: vec!["address".into(), "undefined".into()],
            malloc_may_fail: false,
            allocator_may_return_null: false,
            allow_exit: false,
        }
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
    /// Only under a specification.
    Differs(Box<Difference>),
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

impl Limits {
    /// Those of a binary, which depend on the release that built it.
    pub fn of(elf: &[u8]) -> Limits {
        let budget = Program::parse(elf).map_or(Budget::CURRENT, |program| program.budget());
        Limits {
            input_below: 1 << 26,
            stack: STACK_SIZE,
            one_block: budget.one_block,
            all_blocks: budget.all_blocks,
        }
    }
}

/// What the proof reaches, as the prover counted it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Coverage {
    pub functions: usize,
    pub instructions: usize,
    pub checks: usize,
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

impl Seconds {
    /// To the millisecond.
    pub fn of(time: Duration) -> f64 {
        time.as_millis() as f64 / 1000.0
    }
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
