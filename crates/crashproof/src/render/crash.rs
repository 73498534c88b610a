//! Crashes, in the words of AddressSanitizer.

use std::path::Path;

use annotate_snippets::Level;
use crashproof_binary::Architecture;
use crashproof_build::Source;
use crashproof_bundle::names::{CRASH, PROGRAM};
use crashproof_bundle::report::{Crash, Native, Object, Region, Unsupported};
use crashproof_driver::fuzz::{self, Campaign};
use crashproof_driver::run::{self, Replay};
use crashproof_emulator::target::{self, QEMU};

use super::snippets::{diagnostic, stack};
use super::words::{count, quoted};

pub fn verdict(
    crash: &Crash,
    architecture: Architecture,
    sources: &[Source],
    bundle: &Path,
) -> String {
    let others = crash.others.iter().map(|it| (it.file.as_str(), &it.crash));
    let each = [(CRASH, crash)]
        .into_iter()
        .chain(others)
        .map(|(file, crash)| {
            let [program, input] = [PROGRAM, file].map(|name| quoted(&bundle.join(name)));
            let rest = match &crash.failed_allocation {
                Some(failed) => format!(" --fail-allocation {}", failed.number),
                None if architecture == target::ARCHITECTURE => {
                    format!("\n          or: {QEMU} {program} < {input}")
                }
                None => format!("\n          or: {program} < {input}"),
            };
            format!(
                "{}\n\nTo replay it: crashproof run {} {input}{rest}",
                told(crash, sources) + &format!("\n  binary   built for {architecture}"),
                quoted(bundle)
            )
        });
    let text = Vec::from_iter(each).join("\n\n");
    match crash.others.len() {
        0 => text,
        more => format!("{text}\n\ncrash: {} distinct crashes in all", more + 1),
    }
}

pub fn replay(replay: &Replay, sources: &[Source]) -> String {
    match &replay.outcome {
        run::Outcome::Returned => "no crash: the run ends normally".to_owned(),
        run::Outcome::BudgetSpent => {
            "no crash: the run is stopped for allocating too much memory".to_owned()
        }
        run::Outcome::TimedOut => "undecided: the run has not ended in time".to_owned(),
        run::Outcome::Unsupported(what) => {
            let notes = [
                ("stack", stack(&what.stack, 0)),
                ("help", Unsupported::HELP.into()),
            ];
            let shown = diagnostic(
                Level::WARNING,
                &what.to_string(),
                (sources, &what.stack),
                notes,
            );
            shown + "\n\nundecided: the run needs something that crashproof does not support"
        }
        run::Outcome::Crash(crash) => told(crash, sources),
    }
}

pub fn campaign(campaign: &Campaign) -> String {
    let runs = campaign
        .runs
        .map_or("its runs".to_owned(), |runs| count(runs, "run"));
    let corpus = count(campaign.corpus, "input");
    match &campaign.outcome {
        fuzz::Outcome::Clean if campaign.valgrind => format!(
            "clean: libFuzzer found nothing in {runs}, nor Valgrind in the corpus of {corpus}"
        ),
        fuzz::Outcome::Clean => {
            format!("clean: libFuzzer found nothing in {runs}; the corpus has {corpus}")
        }
        fuzz::Outcome::Finding {
            kind,
            input: None,
            log,
        } => format!("{log}\n\nfinding: {kind}"),
        fuzz::Outcome::Finding {
            kind,
            input: Some(input),
            log,
        } => format!(
            "{log}\n\nfinding: {kind}, with the input {}",
            input.display()
        ),
    }
}

fn told(crash: &Crash, sources: &[Source]) -> String {
    let what = crash.access.as_ref().map_or(crash.what.clone(), |access| {
        let verb = if access.writes { "write" } else { "read" };
        let place = crash
            .object
            .is_none()
            .then(|| format!(" at {:#x}", access.address));
        format!(
            "{verb} of {}{}",
            count(access.bytes, "byte"),
            place.unwrap_or_default()
        )
    });
    let of_object =
        |tell: fn(&Object) -> String| crash.object.as_ref().map(tell).unwrap_or_default();
    let notes = [
        ("stack", stack(&crash.stack, crash.more_calls)),
        (
            "failed",
            crash
                .failed_allocation
                .as_ref()
                .map_or(String::new(), |it| stack(&it.stack, 0)),
        ),
        ("object", of_object(object)),
        ("allocated", of_object(|object| stack(&object.allocated, 0))),
        ("freed", of_object(|object| stack(&object.freed, 0))),
    ];
    let title = format!("{}: {what}", crash.kind);
    let mut text = format!(
        "{}\n\ncrash: an input of {} kills the program with {}\n\n  input    {}",
        diagnostic(Level::ERROR, &title, (sources, &crash.stack), notes),
        count(crash.input.bytes, "byte"),
        crash.signal,
        crash.description,
    );
    if let Some(failed) = &crash.failed_allocation {
        text += &format!(
            "\n  needs    that allocation number {} fails",
            failed.number
        );
    }
    text += match crash.found_by.as_deref() {
        Some("seed") => "\n  found    among the seeds",
        Some("solver") => "\n  found    by the solver",
        Some("pumping") => "\n  found    by pumping a short input",
        Some(_) => "\n  found    by fuzzing",
        None => "",
    };
    text + &match &crash.native {
        Some(Native::Crashes { kind, plainly }) => {
            let how = match plainly {
                Some(true) => "crashes too, with plain -fsanitize=address",
                Some(false) => {
                    "survives with plain -fsanitize=address, and crashes only with our further checks"
                }
                None => "crashes too, with our checks",
            };
            format!("\n  native   a build for this machine {how}: {kind}")
        }
        Some(Native::Survives) => {
            "\n  native   a build for this machine does not crash on it".to_owned()
        }
        Some(Native::Unknown { why }) => format!("\n  native   not known: {why}"),
        None => String::new(),
    }
}

fn object(object: &Object) -> String {
    let name = object.name.as_deref().unwrap_or_default();
    let thing = match object.region {
        Region::Input => "the input".to_owned(),
        Region::Heap if object.is_freed => "a freed heap block".to_owned(),
        Region::Heap => "a heap block".to_owned(),
        Region::Stack => format!("the local variable `{name}`"),
        Region::Global => format!("the global `{name}`"),
    };
    let (distance, side) = match u64::try_from(object.offset) {
        Err(_) => (object.offset.unsigned_abs(), "before"),
        Ok(offset) if offset < object.bytes => (offset, "into"),
        Ok(offset) => (offset - object.bytes, "after"),
    };
    format!(
        "the address is {} {side} {thing} of {}",
        count(distance, "byte"),
        count(object.bytes, "byte")
    )
}
