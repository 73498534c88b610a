//! `crashproof prove`: build, look for a certificate and for a crash, ask the kernel, save.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crashproof_build::{Built, Request, ZIG_VERSION, Zig};
use crashproof_check::{self as kernel, Claim, Rocq};
use crashproof_process::{MemoryWatch, uninterrupted};
use crashproof_prove::{Memo, Options, Outcome};

use crate::audit::{self, Auditor, Patch};
use crate::bundle::{self, Files};
use crate::compile::{self, Compiled};
use crate::hints::{self, Placed, Written};
use crate::hunt::Hunt;
use crate::progress::{self, Step};
use crate::render::Texts;
use crate::report::{
    Cause, Coverage, Digest, Header, Hints, LIMITS, OpenCheck, Proof, Report, Seconds, Theorem,
    Undecided, VERSION, Verdict,
};
use crate::{Error, args, explain, inputs, native, places, reach, render, reuse, to_json};

/// How long past its deadline the prover may take to hand over its open checks.
const GRACE: Duration = Duration::from_secs(5);
/// How long the search for a crash goes on, where no option says.
const SEARCH_TIME: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_millis(10);

pub fn run(arguments: &args::Prove) -> Result<(Report, Texts), Error> {
    let written = Written::read(arguments.hints.as_deref())?;
    let mut request = arguments.request();
    request.level = written.level().unwrap_or(request.level);
    request.validate()?;
    bundle::ensure_free(arguments.out())?;
    let patches = Patch::read_all(&arguments.sources.patch)?;
    let search = inputs::search_options(&arguments.seeds)?;
    let zig = Zig::find()?;
    let rocq = Rocq::find()?;

    let toolchain = compile::toolchain(zig, &request)?;
    let mut auditor = Auditor::new(&toolchain, &arguments.auditing, &search)?;
    let patches = auditor.apply_all(&patches, &mut request)?;
    let (step, start) = (Step::start("Compiling the harness"), Instant::now());
    let built = toolchain.build(&request)?;
    let seconds = Seconds {
        build: seconds_since(start),
        ..Seconds::default()
    };
    drop(step);
    let mut warnings = places::architecture_warnings(&built.sources);
    eprint!(
        "{}",
        render::warnings(&warnings, &built.sources, places::OTHER_ARCHITECTURES)
    );

    let compiled = Compiled::of(built)?;
    let placed = Arc::new(written.place(&compiled));
    let early = placed.problems(&[]);
    eprint!("{}", render::hint_problems(&early, &placed.written.text));
    let is_kept = arguments.hints.is_some() && !arguments.fresh;
    let mut attempt = Attempt {
        placed: &placed,
        memo: is_kept.then(|| hints::memo(&compiled)).transpose()?,
        quick: arguments.quick,
        outcome: Outcome::default(),
        request: &request,
        compiled: &compiled,
        deadline: arguments.timeout.map(|timeout| Instant::now() + timeout),
        memory_limit: arguments.memory_limit.map(|mb| u64::from(mb) * 1_000_000),
        files: [
            files_of(&compiled.built),
            auditor.files,
            placed.written.files(),
        ]
        .concat(),
        seconds,
    };
    let search_time = (arguments.search_time.or(arguments.timeout)).unwrap_or(SEARCH_TIME);
    let effort = reuse::effort(&arguments.effort(), &search);
    let may_search = !arguments.no_search && !arguments.quick && !search_time.is_zero();
    let search = may_search.then_some((search, search_time));
    let may_reuse = arguments.if_changed && !arguments.fresh;
    let earlier = may_reuse
        .then(|| reuse::earlier(arguments.out(), &attempt.files, &effort))
        .flatten();
    let (unchanged, known) = (earlier.is_some(), warnings.len());
    let verdict = match earlier {
        Some((report, files)) => {
            attempt.files.extend(files);
            warnings = report.warnings;
            report.verdict
        }
        None => {
            let verdict = attempt.decide(&rocq, search)?;
            attempt.files.push(reach::file(&attempt.outcome.reached));
            if let Verdict::Proved(_) = verdict {
                warnings.extend(reach::warning(
                    &compiled.places(),
                    &request,
                    &attempt.outcome,
                ));
                eprint!(
                    "{}",
                    render::warnings(&warnings[known..], &compiled.built.sources, reach::NOTE)
                );
            }
            verdict
        }
    };

    let Attempt {
        files,
        seconds,
        outcome,
        ..
    } = attempt;
    let (problems, written) = (placed.problems(&outcome.unreached), &placed.written);
    eprint!(
        "{}",
        render::hint_problems(&problems[early.len()..], &written.text)
    );
    let units = |were_reused: bool| {
        let own = outcome.units.iter().filter(|unit| unit.1 == were_reused);
        own.map(|(name, _)| name.clone().unwrap_or("the program".into()))
            .collect()
    };
    let hints = written.path.as_ref().map(|path| Hints {
        file: path.to_string_lossy().into_owned(),
        lines: hints::count_lines(&written.text),
        lemma_lines: written.lemmas.as_deref().map_or(0, hints::count_lines),
        problems,
        analysed: units(false),
        reused: units(true),
    });
    let header = Header {
        version: VERSION,
        crashproof: env!("CARGO_PKG_VERSION").to_owned(),
        files: files.iter().map(|(name, _)| name.clone()).collect(),
    };
    let report = Report {
        header,
        program: Digest::of(&compiled.built.elf),
        checks: request.checks.into(),
        patched: !patches.is_empty() || audit::is_patched(&compiled.built.sources),
        patches,
        level: request
            .level
            .to_string()
            .strip_prefix("-O")
            .map(String::from),
        hints,
        verdict,
        warnings,
        effort,
        unchanged,
        seconds,
    };
    uninterrupted(|| bundle::save(arguments.out(), &files, &to_json(&report)))?;
    let (sources, hints) = (compiled.built.sources, written.text.clone());
    Ok((report, Texts { sources, hints }))
}

fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_millis() as f64 / 1000.0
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
    request: &'a Request,
    compiled: &'a Compiled,
    placed: &'a Arc<Placed>,
    memo: Option<Arc<dyn Memo>>,
    quick: bool,
    /// What is left of the prover's answer.
    outcome: Outcome,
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
    /// The prover and the search run side by side, and the first to succeed ends the other.
    fn decide(
        &mut self,
        rocq: &Rocq,
        search: Option<(crashproof_search::Options, Duration)>,
    ) -> Result<Verdict, Error> {
        let step = Step::start(match search {
            Some(_) => "Searching for a proof and for a crash",
            None => "Searching for a proof",
        });
        let start = Instant::now();
        let watch = self.watch_memory()?;
        let prover = self.start_prover(&watch)?;
        let (mut hunt, mut hunt_end) = (None, start);
        if let Some((options, time)) = search {
            hunt = Hunt::start(self.compiled, options, self.deadline)?;
            hunt_end = self
                .deadline
                .map_or(start + time, |end| end.min(start + time));
        }

        let mut outcome = Err(RecvTimeoutError::Timeout);
        loop {
            let mut is_proving = matches!(outcome, Err(RecvTimeoutError::Timeout));
            if is_proving {
                outcome = prover.recv_timeout(LOOK_EVERY);
                let is_late = self
                    .deadline
                    .is_some_and(|end| Instant::now() > end + GRACE);
                is_proving = matches!(outcome, Err(RecvTimeoutError::Timeout)) && !is_late;
            } else {
                std::thread::sleep(LOOK_EVERY);
            }
            match (&outcome, &hunt) {
                (
                    Ok(Outcome {
                        certificate: Some(_),
                        ..
                    }),
                    _,
                ) => break,
                (Ok(Outcome { open, .. }), Some(hunt)) => {
                    // A check in the runtime is known to the search by the call of it.
                    (hunt.search).aim(
                        open.iter()
                            .flat_map(|check| check.stack.iter().take(2).copied()),
                    );
                }
                _ => {}
            }
            if let Some(found) = hunt.as_ref().map(Hunt::poll).transpose()?.flatten()
                && let Some(hunt) = hunt.take()
            {
                watch.flag().store(true, Ordering::Relaxed);
                self.seconds.prove = seconds_since(start);
                drop((step, watch));
                let (input, mut crash) = hunt.conclude(found)?;
                let build = Duration::from_secs_f64(self.seconds.build);
                crash.native = native::replay(self.request, &input, build, self.deadline)?;
                self.files.push((bundle::CRASH.to_owned(), input));
                return Ok(Verdict::Crash(crash.into()));
            }
            hunt.take_if(|_| Instant::now() >= hunt_end || watch.ran_short());
            if hunt.is_none() && !is_proving {
                break;
            }
        }
        drop(hunt);
        self.seconds.prove = seconds_since(start);
        let stopped = if watch.ran_short() {
            Cause::OutOfMemory
        } else {
            Cause::TimedOut
        };
        drop((step, watch));

        match outcome {
            Ok(mut outcome) => {
                let (certificate, open) = (
                    outcome.certificate.take(),
                    std::mem::take(&mut outcome.open),
                );
                let cause = if outcome.timed_out {
                    stopped
                } else {
                    Cause::OpenChecks
                };
                self.outcome = outcome;
                match certificate {
                    Some(certificate) => self.ask_kernel(rocq, certificate),
                    None => Ok(undecided(cause, self.locate(open))),
                }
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
        let (code, debug) = (self.compiled.code.clone(), self.compiled.debug.clone());
        let options = Options {
            deadline: self.deadline,
            stop: watch.flag(),
            memo: self.memo.clone(),
            quick: self.quick,
        };
        let placed = Arc::clone(self.placed);
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .name("prover".to_owned())
            .spawn(move || {
                let hints = (&placed.written.file, &placed.hints);
                sender
                    .send(crashproof_prove::prove(
                        &code.program,
                        &debug,
                        hints,
                        &options,
                    ))
                    .is_ok()
            })
            .map_err(|cause| Error::new(format!("cannot start the prover: {cause}"), None))?;
        Ok(receiver)
    }

    fn locate(&self, open: Vec<crashproof_prove::OpenCheck>) -> Vec<OpenCheck> {
        let places = self.compiled.places();
        let located = open.into_iter().map(|check| OpenCheck {
            stack: places.stack(&check.stack),
            what: check.what,
            missing: check.missing,
            hint: check
                .hint
                .map_or(Vec::new(), |origin| self.placed.places_of(origin)),
            explanation: explain::located(check.explanation, &places),
        });
        located.collect()
    }

    fn ask_kernel(&mut self, rocq: &Rocq, certificate: Vec<u8>) -> Result<Verdict, Error> {
        let set_up = Instant::now();
        let placed = self.placed;
        let (lemmas, explain_refusal) = placed.lemmas();
        if let Some(refusal) = lemmas.refusal() {
            return Ok(undecided(Cause::OpenChecks, vec![explain_refusal(refusal)]));
        }
        let claim = Claim {
            lemmas: self.outcome.uses_lemmas.then_some(&lemmas),
            ..Claim::new(&self.compiled.built.elf, &certificate)
        };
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
                let crashproof_prove::Coverage {
                    functions,
                    instructions,
                    checks,
                } = self.outcome.coverage;
                let coverage = Coverage {
                    functions,
                    instructions,
                    checks,
                };
                for (file, text) in claim.lemmas.iter().flat_map(|lemmas| &lemmas.files) {
                    let entry = (hints::name_in_bundle(*file).to_owned(), text.clone());
                    self.files
                        .extend(Some(entry).filter(|entry| !self.files.contains(entry)));
                }
                let proof = Proof {
                    certificate: Digest::of(&certificate),
                    theorem,
                    coverage,
                };
                self.files
                    .push((bundle::CERTIFICATE.to_owned(), certificate));
                return Ok(Verdict::Proved(proof));
            }
            _ if watch.ran_short()
                || matches!(
                    answer,
                    Err(kernel::Error::OutOfMemory | kernel::Error::TooLarge(..))
                ) =>
            {
                return Ok(undecided(Cause::OutOfMemory, Vec::new()));
            }
            Ok(kernel::Verdict::Rejected(failure)) => (failure.at, failure.to_string()),
            Ok(kernel::Verdict::Refused(refusal)) => {
                return Ok(undecided(Cause::OpenChecks, vec![explain_refusal(refusal)]));
            }
            Ok(kernel::Verdict::Disputed(_)) => unreachable!("coqchk was not asked"),
            Ok(kernel::Verdict::Assumes(axiom)) => {
                let what = "the lemma file rests on an assumption".to_owned();
                let check = OpenCheck {
                    what,
                    missing: format!("a proof of {axiom}"),
                    ..OpenCheck::default()
                };
                return Ok(undecided(Cause::OpenChecks, vec![check]));
            }
            Err(kernel::Error::TimedOut) => return Ok(undecided(Cause::TimedOut, Vec::new())),
            Err(error) => return Err(error.into()),
        };
        let what = "the kernel rejected the prover's certificate".to_owned();
        let stack = self.compiled.places().stack(at.as_slice());
        Ok(undecided(
            Cause::ProverFault,
            vec![OpenCheck {
                what,
                missing,
                stack,
                ..OpenCheck::default()
            }],
        ))
    }
}
