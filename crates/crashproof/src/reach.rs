//! Which of the user's code a proof reaches. What the harness never runs is proved for free, and that
//! can mislead.

use std::collections::BTreeSet;
use std::path::Path;

use crashproof_build::{HARNESS, Request};
use crashproof_prove::Outcome;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::bundle::{self, REACHED};
use crate::places::Places;
use crate::report::{VERSION, Warning};

pub const NOTE: &str = "a call whose result is not used may be optimised away; store the result in a `volatile` variable";
const INSTRUCTION_SIZE: u64 = 4;
/// Of a bundle, which may be a stranger's.
const MOST_INSTRUCTIONS: usize = 1 << 24;

#[derive(Default, Serialize, Deserialize)]
struct Reached {
    version: u32,
    /// The first address of each run of instructions, and the address after it.
    ranges: Vec<(u64, u64)>,
}

pub fn file(addresses: &BTreeSet<u64>) -> (String, Vec<u8>) {
    let all = Vec::from_iter(addresses.iter().copied());
    let runs = all.chunk_by(|a, b| a + INSTRUCTION_SIZE == *b);
    let ranges = runs
        .map(|run| (run[0], run[run.len() - 1] + INSTRUCTION_SIZE))
        .collect();
    let text = serde_json::to_vec(&Reached {
        version: VERSION,
        ranges,
    });
    (REACHED.to_owned(), text.expect("it is plain data"))
}

/// Empty if the bundle does not say.
pub fn stored(folder: &Path) -> Result<Vec<u64>, Error> {
    let text = bundle::read(folder, REACHED)?.unwrap_or_default();
    let ranges = serde_json::from_slice::<Reached>(&text)
        .unwrap_or_default()
        .ranges;
    let addresses = ranges
        .into_iter()
        .flat_map(|(first, end)| (first..end).step_by(INSTRUCTION_SIZE as usize));
    Ok(addresses.take(MOST_INSTRUCTIONS).collect())
}

/// Each with its file. A line that calls an inlined function counts as that function's code does.
pub fn lines(places: &Places, addresses: impl IntoIterator<Item = u64>) -> BTreeSet<(String, u32)> {
    let frames = addresses
        .into_iter()
        .flat_map(|address| places.stack(&[address]));
    frames
        .filter(|frame| frame.own)
        .filter_map(|frame| frame.file.zip(frame.line))
        .collect()
}

/// For a finished proof.
pub fn warning(places: &Places, request: &Request, outcome: &Outcome) -> Option<Warning> {
    let harness = places.stack_near(places.debug.address_of(HARNESS)?).pop()?;
    let (file, line) = harness.file.zip(harness.line)?;
    let reached = lines(places, outcome.reached.iter().copied());
    let calls = outcome.checks.iter().map(|back| back - INSTRUCTION_SIZE);
    let message = if request.files.len() > 1 && reached.iter().all(|place| place.0 == file) {
        "the proof reaches no code of yours outside this file"
    } else if request.checks.sanitizers.address && lines(places, calls).is_empty() {
        "the proof reaches no checked access of memory in your code"
    } else {
        return None;
    };
    Some(Warning {
        message: message.into(),
        file,
        line,
    })
}
