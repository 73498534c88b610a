//! What goes to standard error: steps, warnings and errors.

use std::io;

use annotate_snippets::{Group, Level};
use crashproof_build::Source;
use crashproof_bundle::names::REPORT;
use crashproof_bundle::report::Warning;
use crashproof_driver::{Error, Notice, Step};
use crashproof_emulator::target::{self, QEMU};

use super::open::{hint_problems, hint_snippet};
use super::snippets::{renderer, with_source};
use super::words::count;

/// The report has the rest.
const MOST_WARNINGS: usize = 3;
const MOST_NAMED: usize = 10;

pub fn step(step: Step) -> &'static str {
    match step {
        Step::SetUpRuntime => "Compiling the runtime and the C library, once",
        Step::SetUpCxx => "Compiling the C++ library, once",
        Step::SetUpRust => "Compiling Rust's standard library, once",
        Step::SetUpTheories => "Compiling the Rocq theories, once",
        Step::Discover => "Compiling each source, to see what the harnesses need",
        Step::Audit => "Auditing a patch",
        Step::Compile => "Compiling the harness",
        Step::CompileTwin => "Compiling the harness for the search's emulator",
        Step::CompileNatively => "Compiling the harness for this machine",
        Step::Rebuild => "Compiling the bundle's sources",
        Step::Prove => "Searching for a proof",
        Step::ProveAndSearch => "Searching for a proof and for a crash",
        Step::Shorten => "Shortening the crashing input",
        Step::ReplayNatively => "Trying the input on a native build",
        Step::Kernel => "Checking the proof in the Rocq kernel",
        Step::KernelAndCoqchk => {
            "Checking the proof in the Rocq kernel, and then all of it in coqchk"
        }
        Step::Fuzz => "Fuzzing",
        Step::Valgrind => "Running the corpus under Valgrind",
    }
}

/// In whole lines.
pub fn notice(notice: Notice) -> String {
    match notice {
        Notice::Warnings {
            warnings: all,
            note,
            sources,
        } => warnings(all, sources, note),
        Notice::HintProblems { problems, hints } => hint_problems(problems, hints),
        Notice::NoQemu => format!("note: {QEMU} is not installed, so no input is tried\n"),
        Notice::CannotRun(why) => format!("note: {why}, so no input is tried\n"),
        Notice::NoTwin => format!("note: the sources do not build for {}, so the search has only libFuzzer and the seeds\n", target::ARCHITECTURE),
        Notice::NoSolver => "note: z3 is not installed, so the search has no solver\n".into(),
        Notice::NoNativeBuild => "note: the harness does not build with clang, so the search had no libFuzzer; `crashproof fuzz` shows why\n".into(),
        Notice::RunsGivenUp(runs) => format!("note: the search gave up on {} that took too long\n", count(runs, "run")),
        Notice::NotCompiled(files) => {
            let names = files
                .iter()
                .take(MOST_NAMED)
                .map(|file| format!("{file:?}"));
            format!(
                "warning: {} of the sources did not compile, such as {}\n\
                 help: if a harness needs one, add it with its `define` and `include`, or use `crashproof build`\n",
                files.len(),
                Vec::from_iter(names).join(", ")
            )
        }
        Notice::Fetching(origin) => format!("Fetching {}\n", origin.escape_debug()),
        Notice::Submitted { job, targets } => format!("Job {} has {}\n", job.escape_debug(), count(targets, "target")),
        Notice::Task { target, news } => format!("{target}: {}\n", news.escape_debug()),
        Notice::NotLinked(files) => format!(
            "warning: these harnesses do not link as they are: {files:?}\n\
             help: configure the tree and run `init` again, add what they need, or use `crashproof build`\n"
        ),
        Notice::TargetStarted(name) => format!("Proving {name}\n"),
        Notice::TargetFinished(row) => {
            let line = format!("{}: {} {}", row.name, row.verdict, row.detail);
            line.trim_end().to_owned() + "\n"
        }
    }
}

/// Puts the faulty line of hints, if there is one, into the message.
pub fn with_quotation(mut error: Error) -> Error {
    if let Some(hint) = error.hint.take() {
        error.message += &format!("\n{}", hint_snippet(&hint.0, &hint.1));
    }
    error
}

/// An error without its heading.
pub fn failure(error: &Error) -> String {
    let help = error.help.as_ref().map(|help| format!("\nhelp: {help}"));
    error.message.trim_end().to_owned() + &help.unwrap_or_default()
}

pub fn error(error: &Error) -> String {
    let (title, output) = error
        .message
        .split_once('\n')
        .unwrap_or((&error.message, ""));
    let title =
        renderer(io::stderr()).render(&[Group::with_title(Level::ERROR.primary_title(title))]);
    let help = error.help.as_ref().map(|help| format!("help: {help}"));
    let lines = [title.as_str()]
        .into_iter()
        .chain(output.lines())
        .chain(help.as_deref());
    lines.collect::<Vec<_>>().join("\n")
}

fn warnings(warnings: &[Warning], sources: &[Source], note: &str) -> String {
    let shown = &warnings[..warnings.len().min(MOST_WARNINGS)];
    let mut text = String::new();
    for (index, warning) in shown.iter().enumerate() {
        let mut group = Group::with_title(Level::WARNING.primary_title(&warning.message));
        group = with_source(group, sources, &warning.file, warning.line, None);
        if index + 1 == shown.len() {
            let mut note = note.to_owned();
            if warnings.len() > shown.len() {
                note += &format!("; {REPORT} lists {} such lines", warnings.len());
            }
            group = group.element(Level::NOTE.message(note));
        }
        text += &(renderer(io::stderr()).render(&[group]) + "\n\n");
    }
    text
}
