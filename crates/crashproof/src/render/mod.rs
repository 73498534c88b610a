//! Verdicts and errors as text for people, in the manner of rustc.

mod conformance;
mod crash;
mod notices;
mod open;
mod patches;
mod project;
mod snippets;
mod statistics;
mod undecided;
mod words;

use std::path::Path;

use crashproof_binary::Architecture;
use crashproof_bundle::names::PROGRAM;
use crashproof_bundle::report::{Checks, Digest, Proof, Report, Specification, Theorem, Verdict};
use crashproof_driver::Texts;
use crashproof_driver::check::{Decision, Review};

pub use crash::{campaign, replay};
pub use notices::{error, failure, notice, step, with_quotation};
pub use open::explained;
pub use patches::audits;
pub use project::{findings, summary, written};
pub use words::count;
use words::quoted;

pub fn report(report: &Report, texts: &Texts, bundle: &Path) -> String {
    let audits = report.patches.iter().map(|it| patches::audit(it) + "\n\n");
    let statistics = report.statistics.iter().map(statistics::statistics);
    audits.chain(statistics).collect::<String>()
        + &match &report.verdict {
            Verdict::Proved(proof) => proved(proof, report, bundle),
            Verdict::Crash(found) => crash::verdict(found, report.arch, &texts.sources, bundle),
            Verdict::Differs(found) => {
                conformance::differs(found, report.specification.as_ref(), bundle)
            }
            Verdict::Undecided(state) => undecided::undecided(state, texts, bundle),
        }
}

pub fn review(review: &Review, bundle: &Path) -> String {
    match &review.decision {
        Decision::Accepted {
            theorem,
            rebuilt,
            paranoid,
        } => format!(
            "accepted: {}{}{}\n\nThe theorem is about this binary, {} the sources beside it.",
            statement(
                (theorem, review.specification.as_ref()),
                (&review.program, review.arch),
                ANY_BUILD,
                bundle
            ),
            if *paranoid { COQCHK } else { "" },
            if review.patched { PATCHED } else { "" },
            if *rebuilt {
                "which has just been compiled again from"
            } else {
                "not about"
            },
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

const COQCHK: &str =
    "\n  coqchk   accepted it too, and every file that it rests on, without the VM";
const PATCHED: &str =
    "\n  patched  the proof is of patched code, not of the library as it was given";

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
    } else if checks.allocator_may_return_null {
        text += "\n  malloc   returns NULL for more than 1 TiB (--allocator-may-return-null)";
    }
    text
}

fn statement(
    (theorem, specification): (&Theorem, Option<&Specification>),
    (program, machine): (&Digest, Architecture),
    crash: &str,
    bundle: &Path,
) -> String {
    let limits = &theorem.limits;
    format!(
        "no input below {input} MiB crashes {path}{conforming}

  binary   sha256 {hash} ({machine})
  crash    {crash}
  limits   one call of the harness, with {stack} MiB of stack; it may run for ever, or be stopped
           for allocating more than {one} GiB at once or {all} GiB in all{replies}
  kernel   Rocq {rocq} accepted `{name}`, assuming only its primitive integers",
        conforming = specification.map_or(String::new(), |it| format!(
            ", and it conforms to {}",
            it.name.escape_debug()
        )),
        replies = specification.map_or(String::new(), conformance::replies),
        name = specification.map_or("no_crash", |_| "conforms"),
        input = limits.input_below >> 20,
        path = bundle.join(PROGRAM).display(),
        hash = program.sha256,
        stack = limits.stack >> 20,
        one = limits.one_block >> 30,
        all = limits.all_blocks >> 30,
        rocq = theorem.rocq,
    )
}

fn proved(proof: &Proof, report: &Report, bundle: &Path) -> String {
    let patched = match report
        .patches
        .iter()
        .map(|it| it.flags.len())
        .sum::<usize>()
    {
        _ if !report.patched => String::new(),
        0 => PATCHED.to_owned(),
        flags => format!(
            "{PATCHED};\n           the audit has raised {}",
            count(flags, "flag")
        ),
    };
    let hints = report.hints.as_ref().map_or(String::new(), |hints| {
        let level = report
            .level
            .as_ref()
            .map_or(String::new(), |level| format!("; built with -O{level}"));
        let exceptions = match &hints.unoptimised[..] {
            [] => String::new(),
            names => format!(",\n           but for `{}`", names.join("`, `")),
        };
        format!(
            "\n  hints    {}, and {} of lemmas{level}{exceptions}",
            count(hints.lines, "line"),
            hints.lemma_lines
        )
    });
    format!(
        "proved: {}{patched}{hints}\n  reaches  {}, {} and {}, start-up and C library included\n\n\
         Anyone can repeat the kernel's check: crashproof check {}",
        statement(
            (&proof.theorem, report.specification.as_ref()),
            (&report.program, report.arch),
            &meaning(&report.checks),
            bundle
        ),
        count(proof.coverage.functions, "function"),
        count(proof.coverage.instructions, "instruction"),
        count(proof.coverage.checks, "check"),
        quoted(bundle),
    )
}
