//! The prover and the search for a crash run side by side, and the first to succeed ends the other.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crashproof_build::Request;
use crashproof_bundle::report::{Cause, Difference};
use crashproof_check::Specification;
use crashproof_process::MemoryWatch;
use crashproof_prove::{Analysis, Options, Precedent, Tuning};
use crashproof_search::replay::Executable;

use super::comparing::Comparing;
use super::hunting::{Hunting, Searching};
use crate::hints::Placed;
use crate::{Error, Events, Step};

/// How long past its deadline the prover may take to hand over its open checks.
const GRACE: Duration = Duration::from_secs(5);

const LOOK_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub struct Race {
    /// Its deadline is that of the whole race.
    pub prover: Options,
    pub tuning: Tuning,
    pub precedent: Option<Precedent>,
    pub search: Option<Searching>,
    /// In bytes.
    pub memory_limit: Option<u64>,
}

pub enum Finish<'p> {
    /// The prover has a certificate.
    Certificate(Vec<u8>, Analysis, Option<Box<Precedent>>),
    Crash(Box<Hunting<'p>>),
    /// An input whose reply the specification does not allow.
    Difference(Vec<u8>, Difference),
    /// The prover needs this file in place of the hints that it had.
    Amended(crashproof_hints::File),
    Neither(Cause, Analysis),
}

/// An input that crashes the native build alone, and the kind of that crash.
pub type NativeCrash = (Vec<u8>, String);

impl Race {
    pub fn run<'p>(
        self,
        (program, request): (&'p Executable, &Request),
        (hints, specification): (&Arc<Placed>, Option<&Specification>),
        events: Events,
    ) -> Result<(Finish<'p>, Option<NativeCrash>), Error> {
        let _step = events.start(match self.search {
            Some(_) => Step::ProveAndSearch,
            None => Step::Prove,
        });
        let deadline = self.prover.deadline;
        let watch = MemoryWatch::start(self.memory_limit).map_err(Error::no_thread)?;
        let options = Options {
            stop: watch.flag(),
            ..self.prover
        };
        let prover = start_prover(program, hints, options, (self.tuning, self.precedent))?;
        let hunting = self
            .search
            .map(|it| it.start((program, request), deadline, events));
        let mut hunting = hunting.transpose()?.flatten();
        let native_crash = |hunting: Option<Hunting>| hunting.and_then(|it| it.hunt.native_crash);

        let mut comparing = specification.and_then(|it| Comparing::new(it, program, deadline));

        let mut answer = Err(RecvTimeoutError::Timeout);
        loop {
            let is_awaited = |answer: &_| matches!(answer, Err(RecvTimeoutError::Timeout));
            if is_awaited(&answer) {
                answer = prover.recv_timeout(LOOK_EVERY);
            } else {
                std::thread::sleep(LOOK_EVERY);
            }
            let has_crashed = hunting.as_ref().is_some_and(|it| !it.crashes.is_empty());
            if has_crashed {
                watch.flag().store(true, Ordering::Relaxed);
            } else if let Ok((analysis, precedent)) = &mut answer {
                if let Some(certificate) = analysis.outcome.certificate.take() {
                    let (analysis, precedent) = (std::mem::take(analysis), precedent.take());
                    let finish =
                        Finish::Certificate(certificate, analysis, precedent.map(Box::new));
                    return Ok((finish, native_crash(hunting)));
                }
                let claims = analysis.claims_of_input();
                if let Some(file) = hints.written.file.with_read_only(&claims) {
                    return Ok((Finish::Amended(file), None));
                }
                if let Some(hunting) = &hunting {
                    // A check in the runtime is known to the search by the call of it.
                    let sites = analysis
                        .outcome
                        .open
                        .iter()
                        .flat_map(|check| check.stack.iter().take(2));
                    hunting.hunt.aim(sites.copied());
                }
            }
            if let (Some(comparing), Some(hunting)) = (&mut comparing, &hunting)
                && hunting.hunt.is_running()
                && !has_crashed
                && (comparing.is_due() || !is_awaited(&answer))
                && let Some((input, difference)) = comparing.compare(hunting.hunt.corpus())?
            {
                watch.flag().store(true, Ordering::Relaxed);
                return Ok((Finish::Difference(input, difference), None));
            }
            if let Some(hunting) = &mut hunting {
                // After a crash, the watch's flag only says that the prover is to stop.
                hunting.poll(watch.ran_short() && !has_crashed, events)?;
            }
            let is_searching = hunting.as_ref().is_some_and(|it| it.hunt.is_running());
            if let Some(hunting) = hunting.take_if(|it| !is_searching && !it.crashes.is_empty()) {
                watch.flag().store(true, Ordering::Relaxed);
                return Ok((Finish::Crash(hunting.into()), None));
            }
            let is_late = deadline.is_some_and(|end| Instant::now() > end + GRACE);
            if !is_searching && (is_late || !is_awaited(&answer)) {
                break;
            }
        }
        let stopped = match watch.ran_short() {
            true => Cause::OutOfMemory,
            false => Cause::TimedOut,
        };
        let finish = match answer {
            Ok((analysis, _)) if analysis.outcome.timed_out => Finish::Neither(stopped, analysis),
            Ok((analysis, _)) => Finish::Neither(Cause::OpenChecks, analysis),
            Err(RecvTimeoutError::Timeout) => Finish::Neither(stopped, Analysis::default()),
            Err(RecvTimeoutError::Disconnected) => {
                Finish::Neither(Cause::ProverFault, Analysis::default())
            }
        };
        Ok((finish, native_crash(hunting)))
    }
}

/// Nothing waits for the thread, so a prover that hangs or panics cannot hold up the verdict.
fn start_prover(
    program: &Executable,
    placed: &Arc<Placed>,
    options: Options,
    (tuning, precedent): (Tuning, Option<Precedent>),
) -> Result<Receiver<(Analysis, Option<Precedent>)>, Error> {
    let (binary, debug) = (Arc::clone(&program.program), Arc::clone(&program.debug));
    let placed = Arc::clone(placed);
    let (sender, receiver) = mpsc::channel();
    let prove = move || {
        let hints = (&placed.written.file, &placed.hints);
        let start = (tuning, precedent.as_ref());
        let answer = crashproof_prove::analyse_again(&binary, &debug, hints, &options, start);
        // The race may be over.
        sender.send(answer).ok();
    };
    let thread = std::thread::Builder::new().name("prover".to_owned());
    thread.spawn(prove).map_err(Error::no_thread)?;
    Ok(receiver)
}
