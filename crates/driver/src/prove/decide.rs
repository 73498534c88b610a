//! From the race's winner to a verdict: the kernel judges a certificate, and a crash is shortened
//! and tried on a native build.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crashproof_build::Request;
use crashproof_bundle::names::{CERTIFICATE, CRASH, CRASHES, DIFFERENCE, NATIVE_CRASH};
use crashproof_bundle::report::{
    Cause, Coverage, Digest, OpenCheck, OtherCrash, Proof, Stopped, Undecided, Verdict,
};
use crashproof_bundle::{Files, reached};
use crashproof_check::{self as check, Claim, Kernel, Rocq, Specification};
use crashproof_prove::{Outcome, Statistics};
use crashproof_search::hunt::Confirmed;

use super::race::{Finish, Race};
use super::{open, precedent, statistics};
use crate::compile::Compiled;
use crate::hints::{Placed, name_in_bundle};
use crate::kernel::{Mode, Rejection, ask_kernel};
use crate::{Error, Events, native};

pub struct Attempt<'a> {
    pub request: &'a Request,
    pub compiled: &'a Compiled,
    pub placed: &'a Arc<Placed>,
    pub specification: Option<&'a Specification>,
    pub rocq: &'a Rocq,
    pub build_time: Duration,
    pub events: Events<'a>,
}

pub struct Decision {
    pub verdict: Verdict,
    /// What the bundle holds because of the verdict.
    pub files: Files,
    /// What is left of the prover's answer.
    pub outcome: Outcome,
    pub statistics: Statistics,
    pub race_time: Duration,
    pub kernel_time: Duration,
}

impl Decision {
    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            files: Files::new(),
            outcome: Outcome::default(),
            statistics: Statistics::default(),
            race_time: Duration::ZERO,
            kernel_time: Duration::ZERO,
        }
    }

    fn undecided(cause: Cause, open: Vec<OpenCheck>) -> Self {
        Self::of(Verdict::Undecided(Undecided {
            cause,
            open,
            stopped: None,
        }))
    }

    fn stopped(cause: Cause, open: Vec<OpenCheck>, stopped: Stopped) -> Self {
        let stopped = matches!(cause, Cause::TimedOut | Cause::OutOfMemory).then_some(stopped);
        Self::of(Verdict::Undecided(Undecided {
            cause,
            open,
            stopped,
        }))
    }
}

impl Attempt<'_> {
    pub fn decide(&self, race: Race, kernel: Kernel) -> Result<Decision, Error> {
        let (deadline, memory, start) = (race.prover.deadline, race.memory_limit, Instant::now());
        let (finish, native_crash) = race.clone().run(
            (&self.compiled.program, self.request),
            (self.placed, self.specification),
            self.events,
        )?;
        let race_time = start.elapsed();
        let mut decision = match finish {
            Finish::Certificate(_, analysis, _) if self.skips_harness(&analysis.outcome)? => {
                let check = open::harness_not_reached(&self.compiled.program);
                Decision {
                    outcome: analysis.outcome,
                    statistics: analysis.statistics,
                    ..Decision::undecided(Cause::OpenChecks, vec![check])
                }
            }
            // The theorem would be true, but the program that the user runs has a bug.
            Finish::Certificate(_, analysis, _) if native_crash.is_some() => Decision {
                outcome: analysis.outcome,
                statistics: analysis.statistics,
                ..Decision::undecided(Cause::OpenChecks, Vec::new())
            },
            Finish::Certificate(certificate, analysis, precedent) => {
                let mode = Mode::Watched {
                    kernel,
                    deadline,
                    memory,
                };
                let mut judged = self.judge(certificate, &analysis.outcome, mode)?;
                judged
                    .files
                    .extend(precedent.as_deref().map(precedent::file));
                Decision {
                    outcome: analysis.outcome,
                    statistics: analysis.statistics,
                    ..judged
                }
            }
            Finish::Amended(file) => {
                let placed = &Arc::new(self.placed.written.with(file).place(self.compiled));
                let decision = Attempt { placed, ..*self }.decide(race, kernel)?;
                let race_time = race_time + decision.race_time;
                return Ok(Decision {
                    race_time,
                    ..decision
                });
            }
            Finish::Crash(hunting) => {
                drop(kernel);
                self.crashed(hunting.conclude(self.events)?, deadline)?
            }
            Finish::Difference(input, difference) => Decision {
                files: vec![(DIFFERENCE.to_owned(), input)],
                ..Decision::of(Verdict::Differs(difference.into()))
            },
            Finish::Neither(cause, mut analysis) => {
                let places = self.compiled.program.places();
                let located = |check| open::located(check, &places, self.placed);
                let open = analysis
                    .kinds
                    .into_iter()
                    .zip(analysis.outcome.open.drain(..));
                let open = open.map(located).collect();
                let work = statistics::by_function(analysis.statistics.clone(), &places);
                Decision {
                    outcome: analysis.outcome,
                    statistics: analysis.statistics,
                    ..Decision::stopped(cause, open, statistics::busiest(work))
                }
            }
        };
        if let (Some((input, kind)), Verdict::Undecided(undecided)) =
            (native_crash, &mut decision.verdict)
        {
            undecided
                .open
                .insert(0, open::native_crash(&self.compiled.program, &input, &kind));
            decision.files.push((NATIVE_CRASH.to_owned(), input));
        }
        decision.files.push(reached::file(
            &self.compiled.program.program,
            &decision.outcome.reached,
        ));
        Ok(Decision {
            race_time,
            ..decision
        })
    }

    /// The first crash is the verdict's own, and is tried on a native build.
    fn crashed(
        &self,
        mut all: Vec<Confirmed>,
        deadline: Option<Instant>,
    ) -> Result<Decision, Error> {
        let Confirmed { input, mut crash } = all.remove(0);
        if crash.failed_allocation.is_none() {
            crash.native =
                native::replay(self.request, &input, self.build_time, deadline, self.events)?;
        }
        let mut files = vec![(CRASH.to_owned(), input)];
        for (number, other) in (2..).zip(all) {
            let file = format!("{CRASHES}/{number}.bin");
            files.push((file.clone(), other.input));
            crash.others.push(OtherCrash {
                file,
                crash: other.crash,
            });
        }
        Ok(Decision {
            files,
            ..Decision::of(Verdict::Crash(crash.into()))
        })
    }

    /// The theorem would then be true, and say nothing of the harness.
    fn skips_harness(&self, outcome: &Outcome) -> Result<bool, Error> {
        let program = &self.compiled.program;
        Ok(!outcome.reached.contains(&program.harness)
            || self.request.checks.allow_exit && program.exits_at_start_up()?)
    }

    fn judge(
        &self,
        certificate: Vec<u8>,
        outcome: &Outcome,
        mode: Mode,
    ) -> Result<Decision, Error> {
        let (lemmas, explain_refusal) = self.placed.lemmas();
        let open = |cause, check| Decision::undecided(cause, vec![check]);
        if let Some(refusal) = lemmas.refusal() {
            return Ok(open(Cause::OpenChecks, explain_refusal(refusal)));
        }
        let claim = Claim {
            lemmas: outcome.uses_lemmas.then_some(&lemmas),
            ..Claim::new(&self.compiled.built.elf, &certificate)
        };
        let answer = ask_kernel(self.rocq, (&claim, self.specification), mode, self.events)?;
        let decision = match answer.theorem {
            Ok(Ok(theorem)) => {
                let crashproof_prove::Coverage {
                    functions,
                    instructions,
                    checks,
                } = outcome.coverage;
                let proof = Proof {
                    certificate: Digest::of(&certificate),
                    theorem,
                    coverage: Coverage {
                        functions,
                        instructions,
                        checks,
                    },
                };
                let used = claim.lemmas.iter().flat_map(|lemmas| &lemmas.files);
                let mut files = Files::from_iter(
                    used.map(|(file, text)| (name_in_bundle(*file).to_owned(), text.clone())),
                );
                files.push((CERTIFICATE.to_owned(), certificate));
                Decision {
                    files,
                    ..Decision::of(Verdict::Proved(proof))
                }
            }
            Ok(Err(Rejection::Certificate(failure))) if failure.is_of_example() => {
                let check = OpenCheck {
                    kind: Some("example".into()),
                    what: failure.to_string(),
                    missing: "a run that ends with that reply; a shorter example takes fewer steps"
                        .to_owned(),
                    ..OpenCheck::default()
                };
                open(Cause::OpenChecks, check)
            }
            Ok(Err(Rejection::Certificate(failure))) => {
                let check = OpenCheck {
                    kind: Some("prover-fault".into()),
                    what: "the kernel rejected the prover's certificate".to_owned(),
                    missing: failure.to_string(),
                    stack: self.compiled.program.places().stack(failure.at.as_slice()),
                    ..OpenCheck::default()
                };
                open(Cause::ProverFault, check)
            }
            Ok(Err(Rejection::Lemmas(refusal))) => {
                open(Cause::OpenChecks, explain_refusal(refusal))
            }
            Ok(Err(Rejection::Disputed(_))) => unreachable!("coqchk was not asked"),
            Ok(Err(Rejection::Assumes(axiom))) => {
                let check = OpenCheck {
                    kind: Some("lemma".into()),
                    what: "the lemma file rests on an assumption".to_owned(),
                    missing: format!("a proof of {axiom}"),
                    ..OpenCheck::default()
                };
                open(Cause::OpenChecks, check)
            }
            Err(check::Error::OutOfMemory | check::Error::TooLarge(..)) => {
                Decision::stopped(Cause::OutOfMemory, Vec::new(), Stopped::Kernel)
            }
            Err(check::Error::TimedOut) => {
                Decision::stopped(Cause::TimedOut, Vec::new(), Stopped::Kernel)
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Decision {
            kernel_time: answer.time,
            ..decision
        })
    }
}
