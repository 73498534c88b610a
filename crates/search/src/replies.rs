//! The replies of a program that has a specification, and inputs on which to compare the two.
//!
//! Coverage does not tell one entry of a table from another, so the inputs of the search are varied.

use std::collections::BTreeSet;
use std::sync::Arc;

use crashproof_binary::Service;
use crashproof_emulator::{Ending, Machine, Observer, State};

use crate::runner::USUAL_FUEL;

/// A specification is slow, so no longer input or reply is compared with it.
const LONGEST: usize = 1 << 14;
/// A batch has at most so many trials, and about so many bytes.
const MOST_TRIALS: usize = 400;
const MOST_BYTES: usize = 1 << 15;
/// An input is shortened by dropping each of so many parts, of each size.
const PARTS: usize = 16;

/// An input, and what the program writes for it.
type Trial = (Vec<u8>, Vec<u8>);

struct Listener(Vec<u8>);

impl Observer for Listener {
    fn service(&mut self, service: Service, state: &State) {
        if let (Service::Write, [1, start, size]) = (service, state.arguments()) {
            self.0
                .extend(state.memory.read(start, size).unwrap_or_default());
        }
    }
}

pub struct Replies {
    machine: Machine,
    random: fastrand::Rng,
    /// The inputs of the search that have been in a batch.
    tried: BTreeSet<Arc<[u8]>>,
}

impl Replies {
    pub fn new(machine: Machine) -> Self {
        Self {
            machine,
            random: fastrand::Rng::with_seed(0),
            tried: BTreeSet::new(),
        }
    }

    /// Those of the inputs that get a reply, the shortest first.
    fn trials(&mut self, inputs: BTreeSet<Vec<u8>>) -> Vec<Trial> {
        let trial = |input: Vec<u8>| {
            let mut listener = Listener(Vec::new());
            let ending = self.machine.run(&input, USUAL_FUEL, &mut listener).ending;
            (ending == Ending::Returned && listener.0.len() <= LONGEST)
                .then_some((input, listener.0))
        };
        let mut trials = Vec::from_iter(inputs.into_iter().filter_map(trial));
        trials.sort_by_key(|(input, _)| input.len());
        let mut total = 0;
        trials.retain(|(input, output)| {
            let fits = total < MOST_BYTES;
            total += input.len() + output.len();
            fits
        });
        trials
    }

    fn varied(&mut self, input: &[u8]) -> Vec<u8> {
        let (random, mut input) = (&mut self.random, input.to_vec());
        for _ in 0..1 << random.u32(..3) {
            let place = random.usize(..=input.len());
            match (random.u8(..4), input.get_mut(place)) {
                (0, Some(byte)) => *byte ^= 1 << random.u32(..8),
                (1, Some(byte)) => *byte = random.u8(..),
                (2, Some(_)) => _ = input.remove(place),
                _ => {
                    let count = 1 << random.u32(..5);
                    input.splice(place..place, (0..count).map(|_| random.u8(..)));
                }
            }
        }
        input
    }

    /// Inputs of the corpus that no batch has had, and else variations.
    pub fn batch(&mut self, corpus: &[Arc<[u8]>]) -> Vec<Trial> {
        let corpus = Vec::from_iter(corpus.iter().filter(|it| it.len() <= LONGEST));
        let fresh = corpus.iter().filter(|it| !self.tried.contains(**it));
        let mut inputs = BTreeSet::from_iter(fresh.take(MOST_TRIALS / 2).map(|it| it.to_vec()));
        for _ in inputs.len()..MOST_TRIALS {
            let original = self.random.choice(&corpus).map_or(&[][..], |it| it);
            inputs.insert(self.varied(original));
        }
        let trials = self.trials(inputs);
        let own = corpus
            .into_iter()
            .filter(|it| trials.iter().any(|(input, _)| input[..] == it[..]));
        self.tried.extend(own.cloned());
        trials
    }

    /// The input with a part left out, in many ways.
    pub fn shorter(&mut self, input: &[u8]) -> Vec<Trial> {
        let sizes = std::iter::successors(Some(input.len()), |size| Some(size / 2));
        let without = |size: usize| {
            let starts = (0..=input.len() - size).step_by(size.max(input.len() / PARTS));
            let starts = starts.chain([input.len() - size]);
            starts.map(move |start| [&input[..start], &input[start + size..]].concat())
        };
        self.trials(
            sizes
                .take_while(|size| *size > 0)
                .flat_map(without)
                .collect(),
        )
    }
}
