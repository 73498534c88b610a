//! The same bytes run from the same state in the model and on this machine's processor. They must
//! agree on the signal, or on the next pc, the registers, the flags and the writable memory.
//!
//! The processor goes first, and the model gets the answer that would explain what it did. What the
//! manuals leave undefined is scrambled before that, since another processor may differ there.

mod case;
mod encodings;
mod model;
mod traps;
mod undefined;

use anyhow::{Context, Result};
use crashproof_binary::Architecture;
use fastrand::Rng;
use iced_x86::{DecoderOptions, FlowControl, Mnemonic};

use super::effect::{CASES_PER_FILE, Comparison, Effect};
use crate::{Ending, SIGILL, SIGSEGV, freestanding, native, words};
use case::{BASE_LIMIT, Case};
use encodings::{Bytes, decode};
pub use model::Model;
use undefined::Answer;

/// How many cases to make, and from which seed.
#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    /// Cases for each instruction, as iced-x86 tells them apart, and for each trap.
    pub each: usize,
    /// Random strings of bytes. Those that the model decodes become cases too.
    pub strings: usize,
}

struct Observed {
    case: Case,
    real: Effect,
    answer: Answer,
}

/// Cases with what the processor did, by which any model can be judged.
pub struct Trial {
    observed: Vec<Observed>,
    strings: Vec<Bytes>,
    /// The lengths that the true model gives them.
    lengths: Vec<u64>,
}

impl Trial {
    pub fn new(plan: Plan) -> Result<Trial> {
        let rng = &mut Rng::with_seed(plan.seed);
        let strings: Vec<Bytes> = (0..plan.strings).map(|_| encodings::random(rng)).collect();
        let model = Model::default();
        let lengths = model.lengths(&strings)?;

        let mut cases = Vec::new();
        for forms in encodings::by_instruction(model.forms()?)?.values() {
            cases.extend(
                (0..plan.each).filter_map(|_| Case::new(encodings::instance(forms, rng), rng)),
            );
        }
        let decoded = strings
            .iter()
            .zip(&lengths)
            .filter(|&(_, &length)| length != 0);
        cases.extend(decoded.filter_map(|(&bytes, _)| Case::new(bytes, rng)));
        for _ in 0..plan.each {
            cases.extend(traps::cases(rng));
        }

        let effects = on_processor(&cases)?;
        let observe = |(case, mut real)| {
            let answer = undefined::scramble(&case, &mut real, rng);
            Observed { case, real, answer }
        };
        let observed = cases.into_iter().zip(effects).map(observe).collect();
        Ok(Trial {
            observed,
            strings,
            lengths,
        })
    }

    /// Tries the instructions whose names are `chosen`.
    pub fn compare(&self, model: &Model, chosen: impl Fn(&str) -> bool) -> Result<Comparison> {
        let observed: Vec<&Observed> = self
            .observed
            .iter()
            .filter(|it| chosen(&it.case.name()))
            .collect();
        let mut comparison = Comparison::default();
        for part in observed.chunks(CASES_PER_FILE) {
            let cases: Vec<Vec<u8>> = part
                .iter()
                .map(|it| it.case.bytes(it.answer.into()))
                .collect();
            for (Observed { case, real, .. }, modelled) in part.iter().zip(model.effects(&cases)?) {
                if is_harsher(case, real, &modelled) {
                    comparison.harsher += 1;
                    comparison.count(&case.name(), real);
                } else if crash_alike(case, real, &modelled) {
                    comparison.count(&case.name(), real);
                } else {
                    comparison.add(&case.name(), case, real, &modelled);
                }
            }
        }
        Ok(comparison)
    }

    /// How many of the random strings the true model decodes.
    pub fn decoded(&self) -> usize {
        self.lengths.iter().filter(|&&length| length != 0).count()
    }

    /// What the model decodes must have that length for iced-x86, by Intel's rules and by AMD's.
    pub fn compare_lengths(&self, faulty: Option<&Model>) -> Result<Vec<String>> {
        let lengths = match faulty {
            Some(model) => &model.lengths(&self.strings)?,
            None => &self.lengths,
        };
        let mut differences = Vec::new();
        for (bytes, &length) in self
            .strings
            .iter()
            .zip(lengths)
            .filter(|&(_, &length)| length != 0)
        {
            let [intel, amd] =
                [DecoderOptions::NONE, DecoderOptions::AMD].map(|rules| decode(bytes, 0, rules).0);
            if intel.is_invalid() || intel.code() != amd.code() || intel.len() as u64 != length {
                let seen = [intel, amd].map(|it| (it.code(), it.len()));
                differences.push(format!(
                    "{bytes:02x?}\n  iced:  {seen:?}\n  model: {length} bytes"
                ));
            }
        }
        Ok(differences)
    }
}

fn on_processor(cases: &[Case]) -> Result<Vec<Effect>> {
    let probe = freestanding::build(Architecture::X86_64, "x86/probe.c")?;
    let input: Vec<u8> = cases.iter().flat_map(|case| case.bytes([0; 3])).collect();
    let done = native::run(&probe, &input)?;
    Effect::read_all(&words(&done.output), cases.len()).with_context(|| {
        format!(
            "the probe, which needs FSGSBASE, ended with {:?}",
            done.ending
        )
    })
}

/// The model refuses every segment base that some processor refuses.
fn is_harsher(case: &Case, real: &Effect, modelled: &Effect) -> bool {
    let instruction = case.instruction();
    matches!(
        instruction.mnemonic(),
        Mnemonic::Wrfsbase | Mnemonic::Wrgsbase
    ) && case.register(instruction.op0_register()) >= BASE_LIMIT
        && matches!(real.ending, Ending::Running { .. })
        && modelled.ending == Ending::Killed { signal: SIGSEGV }
}

/// The processor faults, and the model crashes in another way.
fn crash_alike(case: &Case, real: &Effect, modelled: &Effect) -> bool {
    let jumps = case.instruction().flow_control() != FlowControl::Next;
    real.ending == Ending::Killed { signal: SIGSEGV }
        && match modelled.ending {
            // A jump to an address that is not canonical faults at once, but in the model at the next fetch.
            Ending::Running { pc } => jumps && pc.wrapping_add(BASE_LIMIT) >= 2 * BASE_LIMIT,
            // An instruction that is too long, or cut off, is an unknown one.
            Ending::Killed { signal } => signal == SIGILL && !case.is_whole(),
            Ending::Exited { .. } => false,
        }
}
