//! What the driver tells while it works.

use std::path::PathBuf;

use crashproof_build::{Progress, Source};
use crashproof_bundle::report::{HintProblem, Warning};
use crashproof_bundle::summary::Row;
use serde::{Deserialize, Serialize};

/// A part of the work that takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    SetUpRuntime,
    SetUpCxx,
    SetUpRust,
    SetUpTheories,
    Discover,
    Audit,
    Compile,
    CompileTwin,
    CompileNatively,
    Rebuild,
    Prove,
    ProveAndSearch,
    Shorten,
    ReplayNatively,
    Kernel,
    KernelAndCoqchk,
    Fuzz,
    Valgrind,
}

pub enum Event<'a> {
    Started(Step),
    /// The present step has done so many of its files.
    Advanced {
        done: usize,
        total: usize,
    },
    /// The build has begun one more file.
    Building(Progress<'a>),
    Finished(Step),
    Notice(Notice<'a>),
}

/// What stays worth knowing after its step has ended.
pub enum Notice<'a> {
    /// Warnings of one kind, with a note on them all.
    Warnings {
        warnings: &'a [Warning],
        note: &'a str,
        sources: &'a [Source],
    },
    HintProblems {
        problems: &'a [HintProblem],
        hints: &'a [u8],
    },
    /// No crash could be confirmed, so none is searched for.
    NoQemu,
    /// The same, for this reason.
    CannotRun(&'a str),
    /// The sources do not build for the emulator, so the search has only libFuzzer and the seeds.
    NoTwin,
    NoSolver,
    /// The search has had no libFuzzer, though clang is installed.
    NoNativeBuild,
    /// So many inputs have taken too long or too much memory to run to their end.
    RunsGivenUp(usize),
    /// `init` has left these sources out.
    NotCompiled(&'a [PathBuf]),
    /// A library is being downloaded from here.
    Fetching(&'a str),
    /// So many targets are now the tasks of this job.
    Submitted {
        job: &'a str,
        targets: usize,
    },
    /// What has happened to a target's task, or why it waits.
    Task {
        target: &'a str,
        news: &'a str,
    },
    /// These harnesses lack something that `init` has not found.
    NotLinked(&'a [PathBuf]),
    TargetStarted(&'a str),
    TargetFinished(&'a Row),
}

/// Who hears the events. Any thread may call it.
#[derive(Clone, Copy)]
pub struct Events<'a>(pub &'a (dyn Fn(Event) + Sync));

/// A step lasts until this is dropped.
pub(crate) struct Running<'a>(Step, Events<'a>);

impl<'a> Events<'a> {
    pub(crate) fn emit(self, event: Event) {
        self.0(event);
    }

    pub(crate) fn notice(self, notice: Notice) {
        self.emit(Event::Notice(notice));
    }

    #[must_use]
    pub(crate) fn start(self, step: Step) -> Running<'a> {
        self.emit(Event::Started(step));
        Running(step, self)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.1.emit(Event::Finished(self.0));
    }
}
