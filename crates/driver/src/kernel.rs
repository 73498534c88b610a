//! The one way to ask the Rocq kernel.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crashproof_bundle::report::{self, Theorem};
use crashproof_cache::At;
use crashproof_check::{
    CONFORMS, Claim, Coqchk, Error, Failure, Kernel, Lemmas, Library, Limits, Refusal, Rocq,
    Specification, THEOREMS, Verdict,
};
use crashproof_process::MemoryWatch;

use crate::{Event, Events, Step};

/// The time of the first set-up does not count towards a deadline. Memory is in bytes.
#[expect(clippy::large_enum_variant, reason = "a run makes one")]
pub enum Mode {
    /// For `prove`. The memory is that of all our processes together.
    Watched {
        kernel: Kernel,
        deadline: Option<Instant>,
        memory: Option<u64>,
    },
    Once(Limits),
    /// `coqchk` must agree.
    Twice(Limits, Coqchk),
}

pub enum Rejection {
    Certificate(Failure),
    Lemmas(Refusal),
    /// In the words of `coqchk`.
    Disputed(String),
    Assumes(String),
}

pub struct Answer {
    pub theorem: Result<Result<Theorem, Rejection>, Error>,
    pub time: Duration,
}

/// The compiled theories, with a step if they must be compiled first.
fn theories(rocq: &Rocq, modules: &[&str], events: Events) -> Result<Library, Error> {
    let step = OnceLock::new();
    let progress = |done, total| {
        step.get_or_init(|| events.start(Step::SetUpTheories));
        events.emit(Event::Advanced { done, total });
    };
    Library::prepare(rocq, modules, &progress)
}

/// Compiles the theories for claims with lemmas and without.
pub fn prepare_all(rocq: &Rocq, events: Events) -> Result<(), Error> {
    let (files, time) = (Vec::new(), Duration::ZERO);
    let (plain, lemmas) = (Claim::new(&[], &[]), Lemmas { files, time });
    let hinted = Claim {
        lemmas: Some(&lemmas),
        ..plain
    };
    [plain, hinted]
        .iter()
        .try_for_each(|claim| theories(rocq, &claim.modules(THEOREMS), events).map(drop))
}

/// With a specification, the claim is that the program conforms to it. Fails at once only if the
/// kernel cannot be set up.
pub fn ask_kernel(
    rocq: &Rocq,
    (claim, specification): (&Claim, Option<&Specification>),
    mode: Mode,
    events: Events,
) -> Result<Answer, Error> {
    let set_up = Instant::now();
    let main = specification.map_or(THEOREMS, |_| CONFORMS);
    let library = theories(rocq, &claim.modules(main), events)?;
    let start = Instant::now();
    let _step = events.start(match mode {
        Mode::Twice(..) => Step::KernelAndCoqchk,
        _ => Step::Kernel,
    });
    let later = |limits: Limits| Limits {
        deadline: limits.deadline.map(|end| end + (start - set_up)),
        ..limits
    };
    let check = |kernel: Kernel, coqchk: Option<&Coqchk>, limits| match (specification, coqchk) {
        (Some(it), _) => library.check_conformance((claim, it), coqchk, later(limits)),
        (None, Some(coqchk)) => library.check_paranoid(claim, coqchk, later(limits)),
        (None, None) => kernel.check(&library, claim, later(limits)),
    };
    let judged = match mode {
        Mode::Watched {
            kernel,
            deadline,
            memory,
        } => {
            let watch = MemoryWatch::start(memory).at("a thread")?;
            let limits = Limits {
                deadline,
                ..Limits::default()
            };
            match check(kernel, None, limits) {
                Ok(Ok(proved)) => Ok(Ok(proved)),
                // The watch has killed Rocq, so its last words mean nothing.
                _ if watch.ran_short() => Err(Error::OutOfMemory),
                other => other,
            }
        }
        Mode::Once(limits) => check(Kernel::default(), None, limits),
        Mode::Twice(limits, coqchk) => check(Kernel::default(), Some(&coqchk), limits),
    };
    let theorem = judged.map(|judged| match judged {
        Ok(proved) => Ok(Theorem {
            rocq: proved.rocq().to_owned(),
            assumptions: proved.assumptions().to_owned(),
            limits: report::Limits::of(claim.elf),
        }),
        Err(Verdict::Rejected(failure)) => Err(Rejection::Certificate(failure)),
        Err(Verdict::Refused(refusal)) => Err(Rejection::Lemmas(refusal)),
        Err(Verdict::Disputed(words)) => Err(Rejection::Disputed(words)),
        Err(Verdict::Assumes(axiom)) => Err(Rejection::Assumes(axiom)),
        Err(Verdict::Accepted { .. }) => unreachable!("a theorem comes as `Proved`"),
    });
    Ok(Answer {
        theorem,
        time: start.elapsed(),
    })
}
