//! What an instruction did, and the tally of a comparison.

use std::collections::BTreeMap;
use std::fmt::Debug;

use anyhow::{Context, Result, ensure};

use crate::Ending;

/// Lists must stay short enough for Rocq's stack, and files small enough for its memory.
pub const CASES_PER_TERM: usize = 100;
pub const CASES_PER_FILE: usize = 10_000;

#[derive(Debug, PartialEq)]
pub struct Effect {
    pub ending: Ending,
    /// The new value of each register that changed, by its number, and of each word, by its address.
    pub changes: BTreeMap<u64, u64>,
}

impl Effect {
    /// Reads the effects of `count` cases. Each is its length, an ending, and places with their values.
    pub fn read_all(mut numbers: &[u64], count: usize) -> Result<Vec<Effect>> {
        let mut effects = Vec::new();
        while let Some((&length, tail)) = numbers.split_first() {
            let (result, later) = tail
                .split_at_checked(length as usize)
                .context("a cut answer")?;
            let (ending, changes) = Ending::read(result)?;
            let changes = changes.chunks(2).map(|pair| (pair[0], pair[1])).collect();
            effects.push(Effect { ending, changes });
            numbers = later;
        }
        ensure!(
            effects.len() == count,
            "{} answers to {count} cases",
            effects.len()
        );
        Ok(effects)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    pub ran: usize,
    pub crashed: usize,
}

#[derive(Debug, Default)]
pub struct Comparison {
    /// What the processor did, by the name of the instruction.
    pub counts: BTreeMap<String, Count>,
    /// The cases that QEMU is known to get wrong. The model must still call them illegal.
    pub model_only: usize,
    /// The cases that the processor runs and the model, on purpose, does not.
    pub harsher: usize,
    pub differences: Vec<String>,
}

impl Comparison {
    pub(super) fn count(&mut self, name: &str, real: &Effect) {
        let count = self.counts.entry(name.to_owned()).or_default();
        match real.ending {
            Ending::Running { .. } => count.ran += 1,
            _ => count.crashed += 1,
        }
    }

    pub(super) fn add(&mut self, name: &str, case: &impl Debug, real: &Effect, modelled: &Effect) {
        self.count(name, real);
        if real != modelled {
            let text = format!("{name} {case:x?}\n  real:  {real:x?}\n  model: {modelled:x?}");
            self.differences.push(text);
        }
    }

    pub fn total(&self) -> Count {
        let counts = self.counts.values();
        Count {
            ran: counts.clone().map(|count| count.ran).sum(),
            crashed: counts.map(|count| count.crashed).sum(),
        }
    }
}
