//! `reached.json`: the instructions that some path of the proof comes to.

use std::collections::BTreeSet;
use std::iter::successors;
use std::path::Path;

use crashproof_binary::Program;
use crashproof_cache::FileError;
use serde::{Deserialize, Serialize};

use crate::VERSION;
use crate::folder::read;
use crate::names::REACHED;

/// Of a bundle, which may be a stranger's.
const MOST_INSTRUCTIONS: usize = 1 << 24;

#[derive(Default, Serialize, Deserialize)]
struct Reached {
    version: u32,
    /// The first address of each run of instructions, and the address after it.
    ranges: Vec<(u64, u64)>,
}

pub fn file(program: &Program, addresses: &BTreeSet<u64>) -> (String, Vec<u8>) {
    let all = Vec::from_iter(addresses.iter().copied());
    let runs = all.chunk_by(|a, b| program.following(*a) == *b);
    let ranges = runs
        .map(|run| (run[0], program.following(run[run.len() - 1])))
        .collect();
    let text = serde_json::to_vec(&Reached {
        version: VERSION,
        ranges,
    });
    (REACHED.to_owned(), text.expect("it is plain data"))
}

/// Empty if the bundle does not say.
pub fn stored(folder: &Path, program: &Program) -> Result<Vec<u64>, FileError> {
    let text = read(folder, REACHED)?.unwrap_or_default();
    let ranges = serde_json::from_slice::<Reached>(&text)
        .unwrap_or_default()
        .ranges;
    let is_loaded = |pc: &u64| program.regions().iter().any(|it| it.contains(*pc));
    let addresses = ranges.into_iter().flat_map(|(first, end)| {
        let next = |pc: &u64| Some(program.following(*pc)).filter(is_loaded);
        successors(Some(first).filter(is_loaded), next).take_while(move |pc| *pc < end)
    });
    Ok(addresses.take(MOST_INSTRUCTIONS).collect())
}
