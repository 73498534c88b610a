//! Verdicts and errors as text for people, in the manner of rustc.

use std::io::{self, IsTerminal};
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::Error;
use crate::bundle::{CRASH, PROGRAM, REPORT};
use crate::check::{Decision, Review};
use crate::replay::QEMU;
use crate::report::{
    Cause, Checks, Crash, Digest, Frame, Proof, Report, Theorem, Undecided, Verdict, Warning,
};

/// The report has the rest.
const MOST_WARNINGS: usize = 3;
const MOST_OPEN_CHECKS: usize = 20;
const MOST_FRAMES: usize = 16;

fn renderer(stream: impl IsTerminal) -> Renderer {
    let plain =
        !stream.is_terminal() || std::env::var_os("NO_COLOR").is_some_and(|v| !v.is_empty());
    if plain {
        Renderer::plain()
    } else {
        Renderer::styled()
    }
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

pub fn warnings(warnings: &[Warning]) -> String {
    let shown = &warnings[..warnings.len().min(MOST_WARNINGS)];
    let mut text = String::new();
    for (index, warning) in shown.iter().enumerate() {
        let mut group = Group::with_title(Level::WARNING.primary_title(&warning.message));
        group = with_source(group, &warning.file, warning.line, None);
        if index + 1 == shown.len() {
            let mut note =
                "the verdict says nothing about code that only other architectures compile"
                    .to_owned();
            if warnings.len() > shown.len() {
                note += &format!("; {REPORT} lists {} such tests", warnings.len());
            }
            group = group.element(Level::NOTE.message(note));
        }
        text += &(renderer(io::stderr()).render(&[group]) + "\n\n");
    }
    text
}

pub fn report(report: &Report, bundle: &Path) -> String {
    match &report.verdict {
        Verdict::Proved(proof) => proved(proof, report, bundle),
        Verdict::Crash(found) => crash(found, bundle),
        Verdict::Undecided(state) => undecided(state, bundle),
    }
}

pub fn review(review: &Review, bundle: &Path) -> String {
    match &review.decision {
        Decision::Accepted { theorem } => format!(
            "accepted: {}\n\nThe theorem is about this binary, not about the sources beside it.",
            statement(theorem, &review.program, ANY_BUILD, bundle)
        ),
        Decision::Rejected { reasons } => {
            let program = bundle.join(PROGRAM);
            let mut text = format!(
                "rejected: this bundle does not show that {} is safe\n\n",
                program.display()
            );
            text += &format!("  binary   sha256 {}", review.program.sha256);
            reasons
                .iter()
                .fold(text, |text, reason| text + "\n  because  " + reason)
        }
    }
}

/// What a crash is, for a binary of which nothing else is believed.
const ANY_BUILD: &str = "a fault, a stack overflow, or the trap of any check that the binary holds";

/// What a crash is, for a binary that was built with these options.
fn meaning(checks: &Checks) -> String {
    let sanitizers = checks.sanitize.iter().map(|name| match name.as_str() {
        "address" => "AddressSanitizer",
        _ => "UndefinedBehaviorSanitizer",
    });
    let mut text = "a fault, a trap, a stack overflow, a failed assertion".to_owned();
    text += if checks.allow_exit {
        " or abort, but not exit (--allow-exit)"
    } else {
        ", abort or exit"
    };
    text += &match sanitizers.collect::<Vec<_>>().join(" or ").as_str() {
        "" => ";\n           no sanitizer watches (--sanitize none)".to_owned(),
        names => format!(";\n           any report of {names}"),
    };
    if checks.malloc_may_fail {
        text += "\n  malloc   may return NULL at any time (--malloc-may-fail)";
    }
    text
}

fn statement(theorem: &Theorem, program: &Digest, crash: &str, bundle: &Path) -> String {
    let limits = &theorem.limits;
    format!(
        "no input below {input} MiB crashes {path}

  binary   sha256 {hash} (RISC-V)
  crash    {crash}
  limits   one call of the harness, with {stack} MiB of stack; it may run for ever, or be stopped
           for allocating more than {one} GiB at once or {all} GiB in all
  kernel   Rocq {rocq} accepted `no_crash`, assuming only its primitive integers",
        input = limits.input_below >> 20,
        path = bundle.join(PROGRAM).display(),
        hash = program.sha256,
        stack = limits.stack >> 20,
        one = limits.one_block >> 30,
        all = limits.all_blocks >> 30,
        rocq = theorem.rocq,
    )
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path as one word for a shell.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let plain = text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if plain {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn proved(proof: &Proof, report: &Report, bundle: &Path) -> String {
    format!(
        "proved: {}\n  reaches  {}, {} and {}, start-up and C library included\n\n\
         Anyone can repeat the kernel's check: crashproof check {}",
        statement(
            &proof.theorem,
            &report.program,
            &meaning(&report.checks),
            bundle
        ),
        count(proof.coverage.functions, "function"),
        count(proof.coverage.instructions, "instruction"),
        count(proof.coverage.checks, "check"),
        quoted(bundle),
    )
}

fn crash(crash: &Crash, bundle: &Path) -> String {
    format!(
        "{}\n\ncrash: an input of {} kills the program with {}\n\nTo replay it: {QEMU} {} < {}",
        diagnostic(Level::ERROR, &crash.what, None, &crash.stack),
        count(crash.input.bytes, "byte"),
        crash.signal,
        quoted(&bundle.join(PROGRAM)),
        quoted(&bundle.join(CRASH)),
    )
}

fn undecided(undecided: &Undecided, bundle: &Path) -> String {
    let mut text = String::new();
    for check in undecided.open.iter().take(MOST_OPEN_CHECKS) {
        let level = Level::WARNING.with_name("open check");
        text += &(diagnostic(level, &check.what, Some(&check.missing), &check.stack) + "\n\n");
    }
    let open = count(undecided.open.len(), "open check");
    text += &match undecided.cause {
        Cause::OpenChecks => format!(
            "undecided: {open}\n\nAn open check is a bug in the program, or a fact that the prover did not find."
        ),
        Cause::TimedOut => format!("undecided: time ran out, with {open} so far\n\nTry a longer --timeout."),
        Cause::OutOfMemory => format!(
            "undecided: memory ran short, with {open} so far\n\nTry a higher --memory-limit, or a larger machine."
        ),
        Cause::ProverFault => {
            "undecided: the prover failed\n\nThis is a bug in crashproof, and says nothing about the program.".to_owned()
        }
    };
    text + &format!("\nThe full report is {}", bundle.join(REPORT).display())
}

/// Shows the innermost line of the user's that led here, and the whole call stack.
fn diagnostic(level: Level, title: &str, missing: Option<&str>, stack: &[Frame]) -> String {
    let mut group = Group::with_title(level.primary_title(title));
    let place = stack.iter().find(|frame| frame.own && frame.line.is_some());
    if let Some(Frame {
        file: Some(file),
        line: Some(line),
        column,
        ..
    }) = place
    {
        group = with_source(group, file, *line, *column);
    }
    if let Some(fact) = missing {
        group = group.element(Level::NOTE.with_name("missing").message(fact));
    }
    let mut lines: Vec<_> = stack.iter().filter_map(frame).collect();
    if lines.len() > MOST_FRAMES {
        let more = lines.split_off(MOST_FRAMES).len();
        lines.push(format!("and {}", count(more, "more frame")));
    }
    if !lines.is_empty() {
        group = group.element(Level::NOTE.with_name("stack").message(lines.join("\n")));
    }
    renderer(io::stdout()).render(&[group])
}

/// Gives nothing for the core's routines, which have no names.
fn frame(frame: &Frame) -> Option<String> {
    let function = frame.function.as_ref()?;
    Some(match (&frame.file, frame.line) {
        (Some(file), Some(line)) if frame.own => format!("{function} at {file}:{line}"),
        (Some(file), None) if frame.own => format!("{function} in {file}"),
        _ => format!("{function} in the runtime"),
    })
}

/// Quotes the line, or only names it if the file cannot be read.
fn with_source<'a>(group: Group<'a>, file: &'a str, line: u32, column: Option<u32>) -> Group<'a> {
    let line = line as usize;
    let Some((text, span)) = source_line(file, line, column) else {
        return group.element(Origin::path(file).line(line));
    };
    let snippet = Snippet::source(text).path(file).line_start(line);
    group.element(snippet.annotation(AnnotationKind::Primary.span(span)))
}

/// The text of a line, and the word at `column` in it; without a column, all of it.
fn source_line(file: &str, line: usize, column: Option<u32>) -> Option<(String, Range<usize>)> {
    let bytes = std::fs::read(file).ok()?;
    let bytes = crashproof_build::lines(&bytes).nth(line.checked_sub(1)?)?;
    let text = String::from_utf8_lossy(bytes).trim_end().to_owned();
    let before = column.and_then(|column| bytes.get(..column as usize - 1));
    let start = before.map(|before| String::from_utf8_lossy(before).len());
    let span = match start.and_then(|start| Some((start, text.get(start..)?))) {
        Some((start, rest)) => {
            let word = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            start..start + word.max(rest.chars().next().map_or(0, char::len_utf8))
        }
        None => text.len() - text.trim_start().len()..text.len(),
    };
    Some((text, span))
}
