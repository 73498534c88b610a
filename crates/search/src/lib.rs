//! Looks for an input that crashes a harness, in the emulator.
//!
//! Several methods share a corpus and take turns at the cores: LibAFL, the learning of syntax, Z3 and
//! pumping, and libFuzzer on a native build. QEMU confirms a finding, and further runs in the emulator
//! explain it.
//!
//! The emulator cannot run a program for this machine's processor. It then runs a *twin*: the same
//! sources, built for the emulator. The program itself confirms and explains a finding, under ptrace.

mod analysis;
mod chances;
mod child;
#[doc(hidden)]
pub mod diagnosis;
mod dictionary;
mod engine;
mod failures;
#[doc(hidden)]
pub mod hunt;
#[doc(hidden)]
pub mod libfuzzer;
mod long_runs;
mod minimise;
mod pool;
mod pump;
mod repeats;
#[doc(hidden)]
pub mod replay;
#[doc(hidden)]
pub mod replies;
mod runner;
mod shape;
mod solver;
mod syntax;
mod tally;
mod traced;
mod trial;
mod turns;

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crashproof_emulator::{Code, Fault};

#[doc(hidden)]
pub use dictionary::spelled;
pub use dictionary::{DictionaryError, parse_dictionary};
use libfuzzer::{Campaign, Harness};
pub use minimise::minimise;
use pool::Pool;
pub use repeats::describe;
use replay::Launcher;
pub use solver::Z3;

/// A run of any input may take so many instructions.
pub const MOST_FUEL: u64 = 1 << 33;

/// Where cores are short, the search gets about a third of the time, and the prover the rest.
const NICENESS: i32 = 3;
/// The methods but libFuzzer can use so many cores, and each further one gets a libFuzzer.
const OWN_CORES: usize = 3;
const MOST_LIBFUZZERS: usize = 8;

#[derive(Clone, Default)]
pub struct Options {
    pub seeds: Vec<Vec<u8>>,
    pub dictionary: Vec<Vec<u8>>,
    pub solver: Option<Z3>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Seed,
    Fuzzing,
    Solver,
    Pumping,
}

/// The first input that was seen to cause a fault.
pub struct Finding {
    pub input: Vec<u8>,
    pub fault: Fault,
    pub method: Method,
}

enum Find {
    /// With the number of the allocation that must fail.
    Emulated(Finding, Option<u64>),
    /// The program has crashed outside the emulator.
    Run(Vec<u8>, Method),
    /// The native build has a crash of this kind, and the emulator none or only a twin to try it on.
    Native(Vec<u8>, String),
}

/// What a search may have besides its [`Options`].
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Means {
    /// But for a first look, it leaves the processor to others for this long.
    pub rest: Duration,
    pub native: Option<Arc<Harness>>,
    pub malloc_may_fail: bool,
}

/// Goes on until it is dropped.
pub struct Search {
    pool: Arc<Pool>,
    finds: Receiver<Find>,
    threads: Vec<JoinHandle<()>>,
}

impl Search {
    pub fn start(code: Arc<Code>, options: Options) -> io::Result<Self> {
        Self::start_with((Some(code), false), options, &Means::default(), None)
    }

    /// The runs that are too long for the emulator go to `launcher`. If the program `is_native`, the code
    /// is its twin's.
    fn start_with(
        (code, is_native): (Option<Arc<Code>>, bool),
        mut options: Options,
        means: &Means,
        launcher: Option<Launcher>,
    ) -> io::Result<Self> {
        let (sender, finds) = mpsc::channel();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        options.dictionary.extend(
            code.iter()
                .flat_map(|it| dictionary::constants(&it.program)),
        );
        let pool = Arc::new(Pool::new((code, is_native), sender, cores, means.rest));
        let mut search = Self {
            pool,
            finds,
            threads: Vec::new(),
        };

        let (solver, may_fail, words) = (
            options.solver.clone(),
            means.malloc_may_fail,
            options.dictionary.clone(),
        );
        if let Some(harness) = &means.native {
            let campaign = Arc::new(Campaign::new(&words).map_err(io::Error::other)?);
            for _ in 0..cores.saturating_sub(OWN_CORES).clamp(1, MOST_LIBFUZZERS) {
                let (harness, campaign) = (Arc::clone(harness), Arc::clone(&campaign));
                search.spawn("libfuzzer", move |pool| {
                    libfuzzer::fuzz(pool, &harness, &campaign)
                })?;
            }
        }
        if let Some(launcher) = launcher {
            for seed in options.seeds.iter().rev().filter(|_| is_native) {
                search.pool.postpone(seed, Method::Seed);
            }
            let native = means.native.clone();
            search.spawn("long runs", move |pool| {
                long_runs::run(pool, &launcher, native.as_deref())
            })?;
        }
        if !search.pool.has_code() {
            let seeds = options.seeds.into_iter().map(Arc::from);
            search.pool.corpus().extend(seeds);
            return Ok(search);
        }
        search.spawn("analysis", move |pool| {
            analysis::run(pool, solver, may_fail)
        })?;
        search.spawn("syntax", move |pool| syntax::run(pool, words))?;
        search.spawn("engine", move |pool| {
            engine::run(pool, options).expect("the engine keeps all in memory");
        })?;
        Ok(search)
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&Pool) + Send + 'static) -> io::Result<()> {
        let pool = Arc::clone(&self.pool);
        let thread = thread::Builder::new().name(name.to_owned());
        self.threads.push(thread.spawn(move || {
            // On Linux this is the thread's own. A refusal costs only time.
            let _ = rustix::process::nice(NICENESS);
            work(&pool);
        })?);
        Ok(())
    }

    /// Says at which addresses the prover has left checks open.
    pub fn aim(&self, open: impl IntoIterator<Item = u64>) {
        self.pool.open.get_or_init(|| open.into_iter().collect());
    }

    pub fn next_finding(&self, patience: Duration) -> Option<Finding> {
        let start = Instant::now();
        loop {
            let left = patience.saturating_sub(start.elapsed());
            if let Find::Emulated(finding, None) = self.finds.recv_timeout(left).ok()? {
                return Some(finding);
            }
        }
    }

    /// The inputs that have added coverage, and do not crash.
    pub fn corpus(&self) -> Vec<Arc<[u8]>> {
        self.pool.corpus().clone()
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.pool.stop.store(true, Ordering::Relaxed);
        // A thread that has panicked has said so, and has only found less.
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
