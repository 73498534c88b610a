//! `crashproof prove`: build, look for a certificate and for a crash, ask the kernel, save.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crashproof_binary::{DebugInfo, Program};
use crashproof_build::{Built, Request, Toolchain, ZIG_VERSION, Zig};
use crashproof_check::{self as kernel, Claim, Rocq};
use crashproof_process::{MemoryWatch, uninterrupted};
use crashproof_prove::{Options, Outcome};

use crate::bundle::{self, Files};
use crate::places::{self, Places};
use crate::progress::{self, Step};
use crate::replay::{self, Qemu};
use crate::report::{
    Cause, Coverage, Crash, Digest, Header, LIMITS, OpenCheck, Proof, Report, Seconds, Theorem,
    Undecided, VERSION, Verdict,
};
use crate::{Error, args, render, to_json, trace};

/// How long past its deadline the prover may take to hand over its open checks.
const GRACE: Duration = Duration::from_secs(5);

pub fn run(arguments: &args::Prove) -> Result<Report, Error> {
    if arguments.hints.is_some() {
        let help = "leave out --hints; every proof is found automatically".to_owned();
        return Err(Error::new("this release has no hint language", help));
    }
    let request = arguments.request();
    request.validate()?;
    bundle::ensure_free(&arguments.out)?;
    let zig = Zig::find()?;
    let rocq = Rocq::find()?;

    let mut seconds = Seconds::default();
    let built = build(zig, &request, &mut seconds)?;
    let warnings = places::architecture_warnings(&built.sources);
    eprint!("{}", render::warnings(&warnings));

    let mut attempt = Attempt {
        program: Arc::new(Program::parse(&built.elf)?),
        debug: Arc::new(DebugInfo::parse(&built.debug)?),
        built: &built,
        deadline: arguments.timeout.map(|timeout| Instant::now() + timeout),
        memory_limit: arguments.memory_limit.map(|mb| u64::from(mb) * 1_000_000),
        files: files_of(&built),
        seconds,
    };
    let verdict = attempt.decide(&rocq, !arguments.no_search)?;

    let header = Header {
        version: VERSION,
        crashproof: env!("CARGO_PKG_VERSION").to_owned(),
        files: attempt.files.iter().map(|(name, _)| name.clone()).collect(),
    };
    let program = Digest::of(&built.elf);
    let report = Report {
        header,
        program,
        checks: request.checks.into(),
        verdict,
        warnings,
        seconds: attempt.seconds,
    };
    uninterrupted(|| bundle::save(&arguments.out, &attempt.files, &to_json(&report)))?;
    Ok(report)
}

fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
}

fn build(zig: Zig, request: &Request, seconds: &mut Seconds) -> Result<Built, Error> {
    let mut step = None;
    let announce = || step = Some(Step::start("Compiling the runtime and the C library, once"));
    let toolchain = Toolchain::prepare(zig, announce)?;
    drop(step);

    let _step = Step::start("Compiling the harness");
    let start = Instant::now();
    let built = toolchain.build(request)?;
    seconds.build = seconds_since(start);
    Ok(built)
}

/// The files that a bundle holds whatever the verdict.
fn files_of(built: &Built) -> Files {
    let flags = serde_json::json!({ "version": VERSION, "zig": ZIG_VERSION, "flags": built.flags });
    let mut files = vec![
        (bundle::PROGRAM.to_owned(), built.elf.clone()),
        (bundle::DEBUG.to_owned(), built.debug.clone()),
        (
            bundle::FLAGS.to_owned(),
            (to_json(&flags) + "\n").into_bytes(),
        ),
    ];
    files.extend(
        built
            .sources
            .iter()
            .map(|source| (source.name.clone(), source.text.clone())),
    );
    files
}

struct Attempt<'a> {
    built: &'a Built,
    program: Arc<Program>,
    debug: Arc<DebugInfo>,
    deadline: Option<Instant>,
    /// In bytes.
    memory_limit: Option<u64>,
    files: Files,
    seconds: Seconds,
}

fn undecided(cause: Cause, open: Vec<OpenCheck>) -> Verdict {
    Verdict::Undecided(Undecided { cause, open })
}

impl Attempt<'_> {
    fn decide(&mut self, rocq: &Rocq, search: bool) -> Result<Verdict, Error> {
        let qemu = if search {
            Qemu::find(&self.built.elf)?
        } else {
            None
        };
        if search && qemu.is_none() {
            eprintln!(
                "note: {} is not installed, so no input is tried",
                replay::QEMU
            );
        }
        let step = Step::start("Searching for a proof");
        let start = Instant::now();
        let watch = self.watch_memory()?;
        let prover = self.start_prover(&watch)?;

        // The inputs are tried meanwhile, until a certificate makes that pointless.
        let mut early = None;
        if let Some(qemu) = qemu {
            for input in replay::trivial_inputs() {
                early = early.or_else(|| prover.try_recv().ok());
                if matches!(early, Some(Outcome::Certified { .. })) {
                    break;
                }
                if let Some(signal) = qemu.crash_signal(&input, self.deadline)? {
                    self.seconds.prove = seconds_since(start);
                    return self.crash(&qemu, input, signal);
                }
            }
        }
        let patience = self
            .deadline
            .map(|end| (end + GRACE).saturating_duration_since(Instant::now()));
        let outcome = early.map_or_else(
            || prover.recv_timeout(patience.unwrap_or(Duration::MAX)),
            Ok,
        );
        self.seconds.prove = seconds_since(start);
        let stopped = if watch.ran_short() {
            Cause::OutOfMemory
        } else {
            Cause::TimedOut
        };
        drop((step, watch));

        match outcome {
            Ok(Outcome::Certified {
                certificate,
                coverage,
            }) => {
                let coverage = Coverage {
                    functions: coverage.functions,
                    instructions: coverage.instructions,
                    checks: coverage.checks,
                };
                self.ask_kernel(rocq, certificate, coverage)
            }
            Ok(Outcome::Undecided { open, timed_out }) => {
                let cause = if timed_out {
                    stopped
                } else {
                    Cause::OpenChecks
                };
                Ok(undecided(cause, self.locate(open)))
            }
            Err(RecvTimeoutError::Timeout) => Ok(undecided(stopped, Vec::new())),
            Err(RecvTimeoutError::Disconnected) => Ok(undecided(Cause::ProverFault, Vec::new())),
        }
    }

    fn watch_memory(&self) -> Result<MemoryWatch, Error> {
        MemoryWatch::start(self.memory_limit)
            .map_err(|cause| Error::new(format!("cannot start a thread: {cause}"), None))
    }

    /// Nothing waits for the thread, so a prover that hangs or panics cannot hold up the verdict.
    fn start_prover(&self, watch: &MemoryWatch) -> Result<Receiver<Outcome>, Error> {
        let (program, debug) = (self.program.clone(), self.debug.clone());
        let options = Options {
            deadline: self.deadline,
            stop: watch.flag(),
        };
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .name("prover".to_owned())
            .spawn(move || {
                sender
                    .send(crashproof_prove::prove(&program, &debug, &options))
                    .is_ok()
            })
            .map_err(|cause| Error::new(format!("cannot start the prover: {cause}"), None))?;
        Ok(receiver)
    }

    fn places(&self) -> Places<'_> {
        Places::new(&self.debug, &self.built.sources)
    }

    fn locate(&self, open: Vec<crashproof_prove::OpenCheck>) -> Vec<OpenCheck> {
        let places = self.places();
        let located = open.into_iter().map(|check| OpenCheck {
            stack: places.stack(&check.stack),
            what: check.what,
            missing: check.missing,
        });
        located.collect()
    }

    fn crash(&mut self, qemu: &Qemu, input: Vec<u8>, signal: &str) -> Result<Verdict, Error> {
        let addresses = trace::call_stack(&self.program, &self.debug, &qemu.blocks(&input)?);
        let crash = Crash {
            input: Digest::of(&input),
            signal: signal.to_owned(),
            what: trace::explain(&self.debug, addresses.first().copied(), signal).to_owned(),
            stack: self.places().stack(&addresses),
        };
        self.files.push((bundle::CRASH.to_owned(), input));
        Ok(Verdict::Crash(crash))
    }

    fn ask_kernel(
        &mut self,
        rocq: &Rocq,
        certificate: Vec<u8>,
        coverage: Coverage,
    ) -> Result<Verdict, Error> {
        let set_up = Instant::now();
        let claim = Claim::new(&self.built.elf, &certificate);
        let library = progress::theories(rocq, &claim)?;
        let deadline = self.deadline.map(|end| end + set_up.elapsed());

        let _step = Step::start("Checking the proof in the Rocq kernel");
        let start = Instant::now();
        let watch = self.watch_memory()?;
        let answer = library.check(&claim, deadline);
        self.seconds.kernel = seconds_since(start);

        let (at, missing) = match answer {
            Ok(kernel::Verdict::Accepted { assumptions }) => {
                let theorem = Theorem {
                    rocq: rocq.version().to_owned(),
                    assumptions,
                    limits: LIMITS,
                };
                let proof = Proof {
                    certificate: Digest::of(&certificate),
                    theorem,
                    coverage,
                };
                self.files
                    .push((bundle::CERTIFICATE.to_owned(), certificate));
                return Ok(Verdict::Proved(proof));
            }
            _ if watch.ran_short() || matches!(answer, Err(kernel::Error::OutOfMemory)) => {
                return Ok(undecided(Cause::OutOfMemory, Vec::new()));
            }
            Ok(kernel::Verdict::Rejected(failure)) => (failure.at, failure.to_string()),
            Ok(kernel::Verdict::Assumes(axiom)) => (None, format!("a proof of {axiom}")),
            Err(kernel::Error::TimedOut) => return Ok(undecided(Cause::TimedOut, Vec::new())),
            Err(error) => return Err(error.into()),
        };
        let what = "the kernel rejected the prover's certificate".to_owned();
        let stack = self.places().stack(at.as_slice());
        Ok(undecided(
            Cause::ProverFault,
            vec![OpenCheck {
                what,
                missing,
                stack,
            }],
        ))
    }
}
