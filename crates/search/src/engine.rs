//! Coverage-guided fuzzing by LibAFL, with the emulator as its executor.

use libafl::corpus::{Corpus, InMemoryCorpus};
use libafl::events::NopEventManager;
use libafl::executors::{Executor, ExitKind, HasObservers};
use libafl::feedbacks::{ConstFeedback, MaxMapFeedback};
use libafl::inputs::BytesInput;
use libafl::mutators::{
    HavocScheduledMutator, I2SRandReplace, Tokens, havoc_mutations, tokens_mutations,
};
use libafl::observers::{
    CanTrack, CmpValues, CmpValuesMetadata, ExplicitTracking, HitcountsMapObserver, StdMapObserver,
};
use libafl::schedulers::{IndexesLenTimeMinimizerScheduler, QueueScheduler};
use libafl::stages::StdMutationalStage;
use libafl::state::{HasCorpus, HasExecutions, HasMaxSize, StdState};
use libafl::{Error, Evaluator, Fuzzer, HasMetadata, StdFuzzer};
use libafl_bolts::rands::StdRand;
use libafl_bolts::tuples::{Merge, RefIndexable, tuple_list};

use crashproof_emulator::{Ending, Observer};

use crate::pool::{LONGEST_FUZZED, Pool};
use crate::runner::{Runner, USUAL_FUEL as FUEL};
use crate::tally::Tally;
use crate::{MOST_FUEL, Method, Options};

/// The operands of comparisons are looked at in one of so many runs.
const COMPARISONS_EVERY: u64 = 64;
/// Inputs start this short, and may grow by an eighth whenever so many runs have found nothing.
const FIRST_LIMIT: usize = 32;
const RUNS_PER_LIMIT: u64 = 10_000;
/// Stacks of up to two to this power of mutations.
const STACKING: usize = 3;

type Edges = HitcountsMapObserver<StdMapObserver<'static, u8, false>>;
type Observers = (ExplicitTracking<Edges, true, false>, ());

struct Emulated<'p> {
    runner: Runner<'p>,
    observers: Observers,
}

struct Counter<'m>(&'m mut [u8]);

impl Observer for Counter<'_> {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }

    #[inline(always)]
    fn branch(&mut self, edge: usize, _: u64, _: u64) {
        self.0[edge] = self.0[edge].saturating_add(1);
    }
}

impl HasObservers for Emulated<'_> {
    type Observers = Observers;

    fn observers(&self) -> RefIndexable<&Observers, Observers> {
        RefIndexable::from(&self.observers)
    }

    fn observers_mut(&mut self) -> RefIndexable<&mut Observers, Observers> {
        RefIndexable::from(&mut self.observers)
    }
}

impl<M, S: HasExecutions + HasMetadata, Z> Executor<M, BytesInput, S, Z> for Emulated<'_> {
    fn run_target(
        &mut self,
        _: &mut Z,
        state: &mut S,
        _: &mut M,
        input: &BytesInput,
    ) -> Result<ExitKind, Error> {
        *state.executions_mut() += 1;
        let input: &Vec<u8> = input.as_ref();
        if state.executions().is_multiple_of(COMPARISONS_EVERY) {
            let tally = self.tally(input);
            let operands = tally.edges().map(|edge| tally.operands[edge / 2]);
            let list = operands.filter_map(narrowest).collect();
            state.add_metadata(CmpValuesMetadata { list });
        }
        let counts: &mut [u8] = self.observers.0.as_mut();
        let run = (self.runner).run(input, FUEL, Method::Fuzzing, &mut Counter(counts));
        // The pool has taken any crash, so the engine need only forget the input.
        if !matches!(run.ending, Ending::Returned | Ending::Exited) {
            counts.fill(0);
        }
        Ok(ExitKind::Ok)
    }
}

impl Emulated<'_> {
    fn tally(&mut self, input: &[u8]) -> Tally {
        let mut tally = Tally::new(self.runner.pool.code());
        self.runner.run(input, FUEL, Method::Fuzzing, &mut tally);
        tally
    }
}

/// Two operands as the bytes that they may have in the input, unless they are equal or addresses.
fn narrowest([a, b]: [u64; 2]) -> Option<CmpValues> {
    let fit = |bits: u32| {
        [a, b]
            .iter()
            .all(|n| n >> bits == 0 || !n >> (bits - 1) == 0)
    };
    let is_address = |n: u64| n >> 32 == crashproof_emulator::STACK.start >> 32;
    (a != b && !is_address(a) && !is_address(b)).then_some(())?;
    Some(match [8, 16, 32].into_iter().find(|bits| fit(*bits)) {
        Some(8) => CmpValues::U8((a as u8, b as u8, false)),
        Some(16) => CmpValues::U16((a as u16, b as u16, false)),
        Some(_) => CmpValues::U32((a as u32, b as u32, false)),
        None => CmpValues::U64((a, b, false)),
    })
}

pub(crate) fn run(pool: &Pool, options: Options) -> Result<(), Error> {
    let map = StdMapObserver::owned("edges", vec![0; pool.code().edges().max(2)]);
    let edges = HitcountsMapObserver::new(map).track_indices();
    let (mut feedback, mut objective) = (MaxMapFeedback::new(&edges), ConstFeedback::False);
    let (corpus, solutions) = (InMemoryCorpus::new(), InMemoryCorpus::new());
    let random = StdRand::with_seed(0);
    let mut state = StdState::new(random, corpus, solutions, &mut feedback, &mut objective)?;
    state.add_metadata(Tokens::from(options.dictionary.iter()));
    let scheduler = IndexesLenTimeMinimizerScheduler::new(&edges, QueueScheduler::new());
    let mut fuzzer = StdFuzzer::new(scheduler, feedback, objective);
    let mut manager = NopEventManager::new();
    let mut executor = Emulated {
        runner: Runner::new(pool, 1.0),
        observers: tuple_list!(edges),
    };
    let mutations = havoc_mutations().merge(tokens_mutations());
    let replacement = tuple_list!(I2SRandReplace::new());
    let mut stages = tuple_list!(
        StdMutationalStage::new(HavocScheduledMutator::with_max_stack_pow(
            mutations, STACKING
        )),
        StdMutationalStage::new(HavocScheduledMutator::with_max_stack_pow(replacement, 1)),
    );

    let longest_seed = options.seeds.iter().map(Vec::len).max().unwrap_or(0);
    for mut seed in options.seeds {
        let run = executor.runner.run(&seed, MOST_FUEL, Method::Seed, &mut ());
        if run.ending == Ending::CutShort {
            pool.postpone(&seed, Method::Seed);
        }
        seed.truncate(LONGEST_FUZZED);
        pool.suggestions().push(seed);
    }
    // The engine needs something to start from, even if that crashes.
    fuzzer.add_input(&mut state, &mut executor, &mut manager, Vec::new().into())?;
    pool.suggestions().push(vec![0; FIRST_LIMIT / 2]);

    let (mut shared, mut limit, mut idle_since) =
        (0, longest_seed.clamp(FIRST_LIMIT, LONGEST_FUZZED), 0);
    while !pool.must_stop() {
        let suggestions = std::mem::take(&mut *pool.suggestions());
        for input in suggestions {
            fuzzer.evaluate_input(&mut state, &mut executor, &mut manager, &input.into())?;
        }
        state.set_max_size(limit);
        fuzzer.fuzz_one(&mut stages, &mut executor, &mut state, &mut manager)?;
        while shared < state.corpus().count() {
            let input = state
                .corpus()
                .cloned_input_for_id(shared.into())?
                .into_inner();
            let tally = executor.tally(&input);
            executor.runner.cover(tally.edges());
            pool.corpus().push(input.into());
            (shared, idle_since) = (shared + 1, *state.executions());
        }

        if state.executions() - idle_since > RUNS_PER_LIMIT {
            (limit, idle_since) = (LONGEST_FUZZED.min(limit + limit / 8), *state.executions());
        }
    }
    tracing::info!(
        runs = state.executions(),
        kept = shared,
        limit,
        "the engine stops"
    );
    Ok(())
}
