//! The search for a crash, from its start to short inputs that the program itself has confirmed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crashproof_bundle::report::Crash;
use crashproof_emulator::INPUT_LIMIT;

use crate::diagnosis::UNKNOWN;
use crate::dictionary::constants;
use crate::repeats::stretched;
use crate::replay::{Error, Executable, LONGEST_RUN, Replayer, Trial};
use crate::{Find, Finding, Means, Method, Options, Search};

/// An input that fills a twin's stack is also tried with so many times its repetitions.
const STRETCHES: [usize; 2] = [2, 8];
const LONGEST_SHORTENING: Duration = Duration::from_secs(20);
/// A crash that is found at the last moment still gets this long to show itself.
const SHORTEST_RUN: Duration = Duration::from_secs(10);

pub struct Hunt<'c> {
    search: Option<Search>,
    program: &'c Executable,
    replayer: Replayer<'c>,
    deadline: Option<Instant>,
    /// The first input that has crashed the native build alone, with the kind of that crash.
    pub native_crash: Option<(Vec<u8>, String)>,
}

/// In the emulator alone.
pub fn start_search(program: &Executable, options: Options) -> Result<Search, Error> {
    Search::start_with(program.searched(), options, &Means::default(), None)
        .map_err(Error::NoThread)
}

/// The inputs to try on a program for a finding in the emulator. A twin's frames have other sizes.
pub fn candidates(program: &Executable, finding: &Finding) -> impl Iterator<Item = Vec<u8>> {
    let may_need_more = program.is_native() && finding.fault.is_stack_overflow();
    let factors = STRETCHES.into_iter().filter(move |_| may_need_more);
    let longer = factors.map(|factor| stretched(&finding.input, factor, INPUT_LIMIT - 1));
    [finding.input.clone()].into_iter().chain(longer)
}

/// How long a step may take: at most `most`, and no longer than until the deadline.
pub fn time_left(deadline: Option<Instant>, most: Duration) -> Duration {
    deadline.map_or(most, |end| {
        most.min(end.saturating_duration_since(Instant::now()))
    })
}

/// A crash of the program itself.
pub struct Confirmed {
    pub input: Vec<u8>,
    pub crash: Crash,
}

impl<'c> Hunt<'c> {
    pub fn start(
        program: &'c Executable,
        mut options: Options,
        means: &Means,
        deadline: Option<Instant>,
    ) -> Result<Self, Error> {
        if program.is_native() {
            options.dictionary.extend(constants(&program.program));
        }
        let launcher = program.replayer()?.into_launcher();
        let search = Search::start_with(program.searched(), options, means, Some(launcher));
        Ok(Self {
            search: Some(search.map_err(Error::NoThread)?),
            replayer: program.replayer()?,
            program,
            deadline,
            native_crash: None,
        })
    }

    /// Says at which addresses the prover has left checks open.
    pub fn aim(&self, open: impl IntoIterator<Item = u64>) {
        let Some(search) = self
            .search
            .as_ref()
            .filter(|it| it.pool.open.get().is_none())
        else {
            return;
        };
        let Some(twin) = self.program.twin() else {
            return search.aim(open);
        };
        // The two builds share only their source.
        let place = |program: &Executable, pc| program.debug.frames(pc).into_iter().next();
        let places = BTreeSet::from_iter(open.into_iter().filter_map(|pc| place(self.program, pc)));
        let all = search.pool.code().instructions().map(|(pc, _)| pc);
        search.aim(all.filter(|pc| place(twin, *pc).is_some_and(|it| places.contains(&it))));
    }

    /// The inputs that have added coverage, while it runs.
    pub fn corpus(&self) -> Vec<Arc<[u8]>> {
        self.search.as_ref().map_or(Vec::new(), Search::corpus)
    }

    pub fn is_running(&self) -> bool {
        self.search.is_some()
    }

    /// Gives how many runs have been too long or too large to finish.
    pub fn stop(&mut self) -> usize {
        self.search
            .take()
            .map_or(0, |it| it.pool.given_up.load(Ordering::Relaxed))
    }

    fn confirm(&self, trial: Trial, method: Option<&str>) -> Result<Option<Confirmed>, Error> {
        let limit = time_left(self.deadline, LONGEST_RUN).max(SHORTEST_RUN);
        let crash = self.replayer.confirm(trial, limit)?;
        Ok(crash.map(|crash| Confirmed {
            input: trial.input.to_vec(),
            crash: Crash {
                found_by: method.map(String::from),
                ..crash
            },
        }))
    }

    pub fn poll(&mut self) -> Result<Option<Confirmed>, Error> {
        match self.search.as_ref().and_then(|it| it.finds.try_recv().ok()) {
            None => Ok(None),
            Some(Find::Emulated(finding, failing)) => {
                let confirm = |input: Vec<u8>| {
                    let trial = Trial {
                        input: &input,
                        failing,
                    };
                    self.confirm(trial, Some(name(finding.method))).transpose()
                };
                candidates(self.program, &finding)
                    .find_map(confirm)
                    .transpose()
            }
            Some(Find::Run(input, method)) => {
                let found = self.confirm(input[..].into(), Some(name(method)))?;
                // A kept input may be one whose bytes the harness puts back, which is no bug.
                let may_be_harmless = |it: &Confirmed| {
                    self.program.is_native() && it.crash.kind == "overwrites-const-input"
                };
                Ok(found.filter(|it| !may_be_harmless(it)))
            }
            Some(Find::Native(input, kind)) => {
                let found = match self.program.is_native() {
                    true => self.confirm(input[..].into(), Some(name(Method::Fuzzing)))?,
                    false => None,
                };
                if found.is_none() {
                    self.native_crash.get_or_insert((input, kind));
                }
                Ok(found)
            }
        }
    }

    /// Gives the shortest input that it finds for the same crash, in a share of the usual time.
    pub fn shorten(&self, found: Confirmed, shares: u32) -> Result<Confirmed, Error> {
        let until =
            Instant::now() + time_left(self.deadline, 2 * LONGEST_SHORTENING) / (2 * shares);
        let failing = found.crash.failed_allocation.as_ref().map(|it| it.number);
        let trial = Trial {
            input: &found.input,
            failing,
        };
        let shorter = self.replayer.shorten(trial, until);
        if shorter == found.input {
            return Ok(found);
        }
        let method = found.crash.found_by.as_deref();
        let again = self.confirm(
            Trial {
                input: &shorter,
                failing,
            },
            method,
        )?;
        // A long run may have had no kind, which the short one has.
        let is_same = |it: &Confirmed| {
            it.crash.signature() == found.crash.signature() || found.crash.kind == UNKNOWN
        };
        Ok(again.filter(is_same).unwrap_or(found))
    }
}

fn name(method: Method) -> &'static str {
    match method {
        Method::Seed => "seed",
        Method::Fuzzing => "fuzzing",
        Method::Solver => "solver",
        Method::Pumping => "pumping",
    }
}
