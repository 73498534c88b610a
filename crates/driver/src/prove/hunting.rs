//! The search's side of the race: how it starts, when it ends, and what it has found.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crashproof_build::Request;
use crashproof_search::Means;
use crashproof_search::hunt::{Confirmed, Hunt};
use crashproof_search::libfuzzer::Harness;
use crashproof_search::replay::{self, Executable};

use crate::{Error, Events, Notice, Step, native};

/// Most proofs of small programs take less.
const HEAD_START: Duration = Duration::from_secs(2);
/// Enough for the prover, for Rocq as it starts, and for two threads of the search.
const ENOUGH_CORES: usize = 4;
/// While the search goes on, a crash gets this fraction of the usual time to be shortened.
const SHORTENING_SHARES: u32 = 8;

#[derive(Clone)]
pub struct Searching {
    pub options: crashproof_search::Options,
    pub time: Duration,
    pub keeps_going: bool,
    /// Whether libFuzzer takes part.
    pub is_native_too: bool,
}

pub struct Hunting<'p> {
    pub hunt: Hunt<'p>,
    /// Each of another bug.
    pub crashes: Vec<Confirmed>,
    end: Instant,
    keeps_going: bool,
    native: Option<Arc<Harness>>,
}

impl Searching {
    /// How long it leaves the cores to a quick proof.
    fn rest(&self) -> Duration {
        match std::thread::available_parallelism().map_or(1, usize::from) {
            ENOUGH_CORES.. => Duration::ZERO,
            _ => HEAD_START.min(self.time / 20),
        }
    }

    /// Gives nothing if no crash could be confirmed.
    pub fn start<'p>(
        self,
        (program, request): (&'p Executable, &Request),
        deadline: Option<Instant>,
        events: Events,
    ) -> Result<Option<Hunting<'p>>, Error> {
        let native = self
            .is_native_too
            .then(|| native::for_search(request))
            .transpose()?;
        let means = Means {
            rest: self.rest(),
            native: native.flatten().map(Arc::new),
            malloc_may_fail: request.checks.malloc_may_fail,
        };
        let (has_solver, end) = (self.options.solver.is_some(), Instant::now() + self.time);
        let hunt = match Hunt::start(program, self.options, &means, deadline) {
            Err(replay::Error::NoQemu) => {
                events.notice(Notice::NoQemu);
                return Ok(None);
            }
            Err(error @ replay::Error::CannotRun(..)) => {
                events.notice(Notice::CannotRun(&error.to_string()));
                return Ok(None);
            }
            hunt => hunt?,
        };
        if !has_solver {
            events.notice(Notice::NoSolver);
        }
        Ok(Some(Hunting {
            hunt,
            crashes: Vec::new(),
            end: deadline.map_or(end, |deadline| deadline.min(end)),
            keeps_going: self.keeps_going,
            native: means.native,
        }))
    }
}

impl Hunting<'_> {
    /// Takes a find, and ends the search if it is time.
    pub fn poll(&mut self, must_end: bool, events: Events) -> Result<(), Error> {
        let is_new = |found: &Confirmed| {
            self.crashes
                .iter()
                .all(|it| it.crash.signature() != found.crash.signature())
        };
        if let Some(found) = self.hunt.poll()?.filter(is_new) {
            if !self.keeps_going {
                self.hunt.stop();
                self.crashes.push(found);
                return Ok(());
            }
            self.crashes
                .push(self.hunt.shorten(found, SHORTENING_SHARES)?);
        }
        if self.hunt.is_running() && (must_end || Instant::now() >= self.end) {
            if self.native.as_ref().is_some_and(|it| it.has_failed()) {
                events.notice(Notice::NoNativeBuild);
            }
            if let runs @ 1.. = self.hunt.stop() {
                events.notice(Notice::RunsGivenUp(runs));
            }
        }
        Ok(())
    }

    /// The crashes, with their shortest inputs.
    pub fn conclude(self, events: Events) -> Result<Vec<Confirmed>, Error> {
        if self.keeps_going {
            return Ok(self.crashes);
        }
        let _step = events.start(Step::Shorten);
        let shortened = self
            .crashes
            .into_iter()
            .map(|found| self.hunt.shorten(found, 1));
        Ok(shortened.collect::<Result<_, _>>()?)
    }
}
