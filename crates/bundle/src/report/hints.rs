//! What a report says of the hints.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Hints {
    pub file: String,
    /// Without empty lines and `//` comments.
    pub lines: usize,
    pub lemma_lines: usize,
    /// The functions that were not optimised, though the rest was.
    #[serde(default)]
    pub unoptimised: Vec<String>,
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

/// A hint that is left out, or is of no use.
#[derive(Debug, Serialize, Deserialize)]
pub struct HintProblem {
    #[serde(flatten)]
    pub place: HintPlace,
    pub message: String,
    pub help: Option<String>,
}
