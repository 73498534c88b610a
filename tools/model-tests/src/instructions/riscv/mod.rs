//! The same word runs from the same state in the model and under QEMU. They
//! must agree on the signal, or on the next pc, every register and the memory around the address.

mod case;
mod listing;

use anyhow::Result;
use crashproof_binary::Architecture;

use super::effect::{CASES_PER_FILE, CASES_PER_TERM, Comparison, Effect};
use crate::qemu::{Options, Processor};
use crate::{Ending, SIGILL, freestanding, rocq, words};
pub use case::Plan;
use case::{Case, DATA_WORDS};

/// The name under which words that are not RV64IMA instructions are counted.
pub const RESERVED: &str = "reserved";

pub fn compare(plan: Plan) -> Result<Comparison> {
    let probe = freestanding::build(Architecture::RiscV64, "riscv/probe.c")?;
    let (qemu, encodings) = (Processor::find()?, listing::encodings());
    let mut comparison = Comparison::default();
    let is_vector = |case: &Case| listing::is_whole_vector_transfer(case.word);
    let (vectors, cases): (Vec<_>, Vec<_>) = plan.cases().into_iter().partition(is_vector);
    comparison.model_only = vectors.len();
    for (case, modelled) in vectors.iter().zip(in_model(&vectors)?) {
        if modelled.ending != (Ending::Killed { signal: SIGILL }) {
            comparison
                .differences
                .push(format!("vector {case:x?}\n  model: {modelled:x?}"));
        }
    }

    let (jumps, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(Case::may_jump);
    for cases in jumps
        .chunks(CASES_PER_FILE)
        .chain(others.chunks(CASES_PER_FILE))
    {
        let effects = in_qemu(&qemu, &probe, cases)?
            .into_iter()
            .zip(in_model(cases)?);
        for (case, (real, modelled)) in cases.iter().zip(effects) {
            let encoding = encodings.iter().find(|e| case.word & e.mask == e.bits);
            let name = encoding.map_or(RESERVED, |e| e.name);
            comparison.add(name, case, &real, &modelled);
        }
    }
    Ok(comparison)
}

/// The cases must all be jumps, or none.
fn in_qemu(qemu: &Processor, probe: &[u8], cases: &[Case]) -> Result<Vec<Effect>> {
    let input: Vec<u8> = cases.iter().flat_map(Case::bytes).collect();
    let options = Options {
        compressed: cases[0].may_jump(),
        trace: false,
    };
    let done = qemu.run(probe, &input, options)?;
    let numbers = words(&done.output);
    let results = numbers.as_chunks().0;
    if let Some(case) = cases.get(results.len()) {
        anyhow::bail!(
            "the probe ended with {:?} at {case:x?}\n{}",
            done.ending,
            done.errors
        );
    }
    Ok(cases
        .iter()
        .zip(results)
        .map(|(case, result)| effect_in_qemu(case, result))
        .collect())
}

/// A signal from anywhere but the case's own words means that it ran, and went there.
fn effect_in_qemu(case: &Case, result: &[u64; 37]) -> Effect {
    let [signal, pc, ref values @ ..] = *result;
    if pc == case.pc || (case.before != 0 && pc == case.pc - 4) {
        return Effect {
            ending: Ending::Killed { signal },
            changes: Default::default(),
        };
    }
    let registers = (1..32).map(|r| (u64::from(r), case.register(r)));
    let places = registers.chain(DATA_WORDS.into_iter().zip(case.data));
    let changed = places.zip(values).filter(|((_, old), new)| old != *new);
    let changes = changed.map(|((place, _), &new)| (place, new)).collect();
    Effect {
        ending: Ending::Running { pc },
        changes,
    }
}

fn in_model(cases: &[Case]) -> Result<Vec<Effect>> {
    let term = |cases: &[Case]| {
        let bytes: Vec<u8> = cases.iter().flat_map(Case::bytes).collect();
        format!("probe_all {} {}", cases.len(), rocq::bytes(&bytes))
    };
    let terms: Vec<String> = cases.chunks(CASES_PER_TERM).map(term).collect();
    let numbers = rocq::evaluate(include_str!("../../../fixtures/riscv/Probe.v"), &terms)?;
    Effect::read_all(&numbers.concat(), cases.len())
}
