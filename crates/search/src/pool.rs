//! What the threads of a search share.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use crashproof_emulator::{Code, Fault};

use crate::turns::{Turns, locked};
use crate::{Find, Method};

/// The engine gets no longer input.
pub(crate) const LONGEST_FUZZED: usize = 1 << 14;
/// Even a search that rests first looks this long for a shallow bug.
const FIRST_LOOK: Duration = Duration::from_millis(30);
/// So many long runs may wait, besides the seeds.
const MOST_LONG_RUNS: usize = 16;

const MOST_CONTEXTS: usize = 64;

pub(crate) struct Pool {
    code: Option<Arc<Code>>,
    /// Whether the program runs on this machine's processor, so that any code here is only its twin's.
    pub is_native: bool,
    pub stop: Arc<AtomicBool>,
    /// The checks that the prover has left open, once it has ended.
    pub open: OnceLock<BTreeSet<u64>>,
    pub turns: Turns,
    /// How many runs have been too long or too large for every way to run them.
    pub given_up: AtomicUsize,
    corpus: Mutex<Vec<Arc<[u8]>>>,
    /// Inputs for the engine.
    suggestions: Mutex<Vec<Vec<u8>>>,

    /// Inputs on which a method's emulator has given up.
    long_runs: Mutex<VecDeque<(Vec<u8>, Method)>>,
    covered: Vec<AtomicBool>,
    /// The identities of the faults that have been found, each with the contexts in which it was.
    known: Mutex<BTreeMap<Option<u64>, BTreeSet<Vec<u64>>>>,
    finds: Sender<Find>,
    rest: Range<Instant>,
}

impl Pool {
    pub fn new(
        (code, is_native): (Option<Arc<Code>>, bool),
        finds: Sender<Find>,
        cores: usize,
        rest: Duration,
    ) -> Self {
        let now = Instant::now();
        Self {
            rest: now + FIRST_LOOK..now + rest,
            covered: (0..code.as_ref().map_or(0, |it| it.edges()))
                .map(|_| AtomicBool::default())
                .collect(),
            code,
            is_native,
            stop: Arc::default(),
            open: OnceLock::new(),
            turns: Turns::new(cores),
            given_up: AtomicUsize::new(0),
            corpus: Mutex::default(),
            suggestions: Mutex::default(),

            long_runs: Mutex::default(),
            known: Mutex::default(),
            finds,
        }
    }

    pub fn has_code(&self) -> bool {
        self.code.is_some()
    }

    pub fn code(&self) -> &Arc<Code> {
        (self.code.as_ref()).expect("no method that emulates starts without code")
    }

    pub fn must_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Whether the cores are still left to a quick proof.
    pub fn is_resting(&self) -> bool {
        self.rest.contains(&Instant::now()) && self.open.get().is_none() && !self.must_stop()
    }

    pub fn corpus(&self) -> MutexGuard<'_, Vec<Arc<[u8]>>> {
        locked(&self.corpus)
    }

    pub fn suggestions(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        locked(&self.suggestions)
    }

    pub fn postpone(&self, input: &[u8], method: Method) {
        let mut waiting = locked(&self.long_runs);
        if method == Method::Seed {
            waiting.push_front((input.to_vec(), method));
        } else if waiting.len() < MOST_LONG_RUNS {
            waiting.push_back((input.to_vec(), method));
        }
    }

    pub fn next_long_run(&self) -> Option<(Vec<u8>, Method)> {
        locked(&self.long_runs).pop_front()
    }

    pub fn is_covered(&self, edge: usize) -> bool {
        self.covered[edge].load(Ordering::Relaxed)
    }

    /// Gives whether any of the edges is new.
    pub fn cover(&self, edges: impl Iterator<Item = usize>) -> bool {
        let is_new = |edge: &usize| !self.covered[*edge].swap(true, Ordering::Relaxed);
        edges.filter(is_new).count() > 0
    }

    /// Gives whether the fault is new. One in the C library may have several causes, so the calls that
    /// led to it count too.
    pub fn note(&self, fault: Fault, context: Vec<u64>) -> bool {
        let mut known = locked(&self.known);
        let contexts = known.entry(fault.identity()).or_default();
        contexts.len() < MOST_CONTEXTS && contexts.insert(context)
    }

    pub fn report(&self, find: Find) {
        // Nobody listens once the search is over.
        let _ = self.finds.send(find);
    }
}
