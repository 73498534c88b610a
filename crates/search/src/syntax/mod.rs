//! Learns how inputs are made, from the shortest input for each edge.
//!
//! Such a *witness* ends where the parser has come to, so it is extended by each byte that matters, by the
//! endings of the others, and by the strings that the program has compared with it.
//! A piece of it that can be doubled is a *unit*.
//! Witnesses and units are then spliced at random, stretched, and tried as shapes for pumping. Inputs
//! that come nearer to a goal are kept too.

mod compare;
mod endings;
mod explorer;
mod frontier;
mod graft;
mod mutate;
mod numbers;
mod progress;
mod recursion;
mod text;
mod witness;

use std::time::Duration;

use fastrand::Rng;

use crate::chances::Chances;
use crate::pool::Pool;
use crate::runner::{Runner, wait};
use compare::Substitutions;
use endings::Endings;
use explorer::Explorer;
use graft::Compositions;
use mutate::Material;
use recursion::Recursions;
use witness::Studied;

/// The engine has the first look.
const HEAD_START: Duration = Duration::from_millis(40);
const WEIGHT: f64 = 2.0;
/// The mutants of one parent in a row.
const BROOD: usize = 48;

#[derive(Clone, Copy)]
enum Work {
    Study,
    Continue,
    Graft,
    Mutate,
    Approach,
    Numerals,
    Compose,
}

/// Each with its share of the instructions.
const SHARES: [(Work, u64); 7] = [
    (Work::Study, 8),
    (Work::Continue, 4),
    (Work::Graft, 5),
    (Work::Mutate, 4),
    (Work::Approach, 2),
    (Work::Numerals, 2),
    (Work::Compose, 2),
];

struct Learner<'p> {
    explorer: Explorer<'p>,
    material: Material,
    recursions: Recursions,
    compositions: Compositions,
    endings: Endings,
    studied: Studied,
    substitutions: Substitutions,
    /// By the edges that an input with numerals takes.
    numeric_paths: Chances<u64>,
    random: Rng,
    /// How many inputs of the pool's corpus have been seen.
    imported: usize,
}

pub(crate) fn run(pool: &Pool, words: Vec<Vec<u8>>) {
    if !wait(pool, HEAD_START) {
        return;
    }
    let explorer = Explorer::new(Runner::new(pool, WEIGHT));
    let mut learner = Learner {
        explorer,
        material: Material::new(words),
        recursions: Recursions::new(),
        compositions: Compositions::new(),
        endings: Endings::default(),
        studied: Studied::default(),
        substitutions: Substitutions::new(),
        numeric_paths: Chances::new(2),
        random: Rng::with_seed(0),
        imported: 0,
    };
    let mut clocks = SHARES.map(|it| (0, it));
    while !pool.must_stop() {
        learner.import();
        clocks.sort_by_key(|(spent, _)| *spent);
        let start = learner.explorer.spent;
        let Some(busy) = clocks
            .iter()
            .position(|(_, (work, _))| learner.work(*work).is_some())
        else {
            learner.explorer.runner.nap();
            continue;
        };
        // Work that had nothing to do saves up no time.
        let (now, (_, share)) = clocks[busy];
        clocks[..busy].iter_mut().for_each(|clock| clock.0 = now);
        clocks[busy].0 += 1 + (learner.explorer.spent - start) / share;
    }
    let Material {
        witnesses, units, ..
    } = &learner.material;
    tracing::info!(
        learner.explorer.runs,
        learner.explorer.spent,
        witnesses = witnesses.len(),
        units = units.len(),
        "syntax stops"
    );
}

impl Learner<'_> {
    fn import(&mut self) {
        let new = self.explorer.runner.pool.corpus()[self.imported..].to_vec();
        self.imported += new.len();
        for input in new {
            self.explorer.run(&input);
        }
    }

    /// Gives nothing if there was nothing to do.
    fn work(&mut self, work: Work) -> Option<()> {
        let Self {
            numeric_paths,
            recursions,
            compositions,
            endings,
            studied,
            substitutions,
            explorer,
            material,
            random,
            ..
        } = self;
        match work {
            Work::Study => {
                let witness = witness::next(explorer, studied)?;

                substitutions.try_all(explorer, &witness.bytes);
                endings.learn(
                    explorer,
                    &witness.bytes,
                    &studied.seams(&witness.bytes),
                    &material.alphabet(),
                );
                let unit = witness::unit(explorer, studied, &witness);
                let length = unit.as_ref().map(|it| it.bytes.len());
                tracing::debug!(
                    witness.worth,
                    unit = length,
                    "witness {}",
                    witness.bytes.escape_ascii()
                );
                recursions.survey(explorer, &witness, unit.as_ref());
                if let Some(nesting) = material.nesting_unit(&witness.bytes, random) {
                    compositions.try_one(
                        explorer,
                        (&witness, &studied.seams(&witness.bytes)),
                        nesting,
                        random,
                    );
                }
                material.add(witness, unit);
            }
            Work::Continue => endings.continue_next(explorer)?,
            Work::Graft => {
                let (index, first) = material.next_stock()?;
                let stock = &mut material.witnesses[index];
                let earlier = std::mem::replace(&mut stock.worth, explorer.worth(&stock.edges));
                match 2 * stock.worth > earlier {
                    true => graft::graft(
                        explorer,
                        &stock.bytes,
                        &studied.seams(&stock.bytes),
                        &material.units[first..],
                    ),
                    false => stock.grafted = first,
                }
            }
            Work::Mutate => {
                let (index, start) = (material.parent(random)?, explorer.spent);
                let parent = &material.witnesses[index].bytes;
                explorer.run_all((0..BROOD).map(|_| material.mutant(parent, random)));
                let parent = &mut material.witnesses[index];
                parent.spent += explorer.spent - start;
                parent.worth = explorer.worth(&parent.edges);
            }
            Work::Approach => {
                // A witness has only one feature, but the other methods keep inputs with several.
                let rich = random
                    .choice(&explorer.runner.pool.corpus()[..])
                    .map(|it| it.to_vec());
                let parent = rich
                    .filter(|_| random.bool())
                    .or_else(|| Some(explorer.nearest(random)?.to_vec()));
                let parent = parent.filter(|_| !material.witnesses.is_empty())?;
                explorer.run_all((0..BROOD).map(|_| material.mutant(&parent, random)));
            }
            Work::Numerals => {
                let parent = material.with_numerals(random)?;
                if explorer.run(&parent) && numeric_paths.is_due(explorer.progress.fingerprint()) {
                    explorer.run_all(
                        (0..4 * BROOD).map(|_| numbers::with_other_numerals(&parent, random)),
                    );
                }
            }
            Work::Compose => {
                let (base, unit) = material.couple(random)?;
                compositions.try_one(explorer, (base, &studied.seams(&base.bytes)), unit, random);
            }
        }
        Some(())
    }
}
