//! The search for a crash, from its start to short inputs that QEMU has confirmed.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crashproof_bundle::report::Crash;
use crashproof_process::Qemu;

use crate::replay::{Error, Executable, LONGEST_RUN, Trial};
use crate::{Find, Means, Method, Options, Search, minimise};

const LONGEST_SHORTENING: Duration = Duration::from_secs(20);
/// A crash that is found at the last moment still gets this long to show itself.
const SHORTEST_RUN: Duration = Duration::from_secs(10);

pub struct Hunt<'c> {
    search: Option<Search>,
    program: &'c Executable,
    qemu: Qemu,
    deadline: Option<Instant>,
    /// The first input that has crashed the native build alone, with the kind of that crash.
    pub native_crash: Option<(Vec<u8>, String)>,
}

pub fn start_search(program: &Executable, options: Options) -> Result<Search, Error> {
    Search::start(Arc::clone(&program.code), options).map_err(Error::NoThread)
}

/// How long a step may take: at most `most`, and no longer than until the deadline.
pub fn time_left(deadline: Option<Instant>, most: Duration) -> Duration {
    deadline.map_or(most, |end| {
        most.min(end.saturating_duration_since(Instant::now()))
    })
}

/// A crash on which QEMU and the emulator agree.
pub struct Confirmed {
    pub input: Vec<u8>,
    pub crash: Crash,
}

impl<'c> Hunt<'c> {
    pub fn start(
        program: &'c Executable,
        options: Options,
        means: &Means,
        deadline: Option<Instant>,
    ) -> Result<Self, Error> {
        let search = Search::start_with(
            Arc::clone(&program.code),
            options,
            means,
            Some(program.qemu()?),
        );
        Ok(Self {
            search: Some(search.map_err(Error::NoThread)?),
            qemu: program.qemu()?,
            program,
            deadline,
            native_crash: None,
        })
    }

    /// Says at which addresses the prover has left checks open.
    pub fn aim(&self, open: impl IntoIterator<Item = u64>) {
        if let Some(search) = &self.search {
            search.aim(open);
        }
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

    fn confirm(&self, trial: Trial, method: &str) -> Result<Option<Confirmed>, Error> {
        let limit = time_left(self.deadline, LONGEST_RUN).max(SHORTEST_RUN);
        let crash = self.program.confirm(&self.qemu, trial, limit)?;
        Ok(crash.map(|crash| Confirmed {
            input: trial.input.to_vec(),
            crash: Crash {
                found_by: Some(method.to_owned()),
                ..crash
            },
        }))
    }

    pub fn poll(&mut self) -> Result<Option<Confirmed>, Error> {
        let (input, method, failing) =
            match self.search.as_ref().and_then(|it| it.finds.try_recv().ok()) {
                None => return Ok(None),
                Some(Find::Emulated(finding, failing)) => (finding.input, finding.method, failing),
                Some(Find::UnderQemu(input, method)) => (input, method, None),
                Some(Find::Native(input, kind)) => {
                    self.native_crash.get_or_insert((input, kind));
                    return Ok(None);
                }
            };
        let method = match method {
            Method::Seed => "seed",
            Method::Fuzzing => "fuzzing",
            Method::Solver => "solver",
            Method::Pumping => "pumping",
        };
        self.confirm(
            Trial {
                input: &input,
                failing,
            },
            method,
        )
    }

    /// Gives the shortest input that it finds for the same crash, in a share of the usual time.
    pub fn shorten(&self, found: Confirmed, shares: u32) -> Result<Confirmed, Error> {
        let until =
            Instant::now() + time_left(self.deadline, 2 * LONGEST_SHORTENING) / (2 * shares);
        let failing = found.crash.failed_allocation.as_ref().map(|it| it.number);
        let mut machine = self.program.machine();
        machine.fail_allocation(failing);
        let shorter = minimise(&mut machine, &found.input, until);
        if shorter == found.input {
            return Ok(found);
        }
        let method = found.crash.found_by.as_deref().unwrap_or_default();
        let again = self.confirm(
            Trial {
                input: &shorter,
                failing,
            },
            method,
        )?;
        Ok(again
            .filter(|it| it.crash.signature() == found.crash.signature())
            .unwrap_or(found))
    }
}
