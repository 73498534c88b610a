//! `crashproof prove`: build, look for a certificate and for a crash, ask the kernel, save.

mod comparing;
mod decide;
mod hunting;
mod memo;
mod open;
mod precedent;
mod race;
mod reuse;
mod statistics;
mod warnings;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use crashproof_build::{Built, RECIPE, Request, ZIG_VERSION, Zig};
use crashproof_bundle::names::{DEBUG, FLAGS, PRECEDENT, PROGRAM, SPECIFICATION};
use crashproof_bundle::report::{
    Checks, Digest, Header, HintProblem, Hints, Report, Seconds, Verdict, Warning,
};
use crashproof_bundle::{self as bundle, Files, VERSION, to_json};
use crashproof_check::{Kernel, Rocq};
use crashproof_patch::audit::is_patched;
use crashproof_process::uninterrupted;
use crashproof_prove::{Outcome, Precedent, Tuning};

use crate::compile::{self, Compiled};
use crate::hints::{Written, count_lines};
use crate::specification::Specified;
use crate::{Auditing, Effort, Error, Event, Events, Notice, Step, Target, Texts, audit, inputs};
use decide::{Attempt, Decision};
use hunting::Searching;
use race::Race;

/// Under a smaller limit, in MB, the 200 that a waiting Rocq holds would be missed.
const ROOM_FOR_ROCQ: u32 = 2000;

/// And under a smaller one than this, a libFuzzer might take the prover's memory.
const ROOM_FOR_LIBFUZZER: u32 = 3000;

pub struct Options<'a> {
    pub target: Target,
    pub auditing: Auditing,
    pub hints: Option<&'a Path>,
    /// The target's request must then be an answering one.
    pub specification: Option<&'a Path>,
    pub effort: Effort,
    /// The bundle's folder.
    pub out: &'a Path,
    /// Keep the verdict of the bundle there, if it still stands.
    pub if_changed: bool,
    /// Use nothing of earlier runs.
    pub fresh: bool,
}

impl Options<'_> {
    /// What is measured must really be done.
    fn is_fresh(&self) -> bool {
        self.fresh || self.effort.statistics || !self.effort.without.is_empty()
    }
}

pub fn run(options: &Options, events: Events) -> Result<(Report, Texts), Error> {
    let written = Written::read(options.hints)?;
    let mut request = options.target.request.clone();
    if let Some(level) = written.level() {
        request.optimise(level, &written.file.unoptimised());
    }
    compile::validate(&request)?;
    bundle::ensure_free(options.out)?;
    let patches = audit::read_patches(&options.target.patches)?;
    let mut search = inputs::search_options(&options.target.seeds)?;
    let (zig, rocq) = (Zig::find()?, Rocq::find()?);
    let mut kernel = kernel(&rocq, options);
    let specified = (options.specification).map(|path| Specified::read(&rocq, path, events));
    let specified = specified.transpose()?;
    let examples = specified.iter().flat_map(|it| it.compiled.examples());
    search
        .seeds
        .extend(examples.map(|(input, _)| input.clone()));

    let toolchain = compile::toolchain(zig, &request, events)?;
    let tools = (&toolchain, &search);
    let (patches, patch_files) =
        audit::apply(&patches, &mut request, tools, &options.auditing, events)?;
    let (step, start) = (events.start(Step::Compile), Instant::now());
    let built = toolchain.build_with_progress(&request, &|it| events.emit(Event::Building(it)))?;
    let build_time = start.elapsed();
    drop(step);
    kernel.load(&built.elf);

    let mut compiled = Compiled::of(built)?;
    let placed = Arc::new(written.place_with_macros(&toolchain, &compiled)?);
    let warn = |warnings: &[Warning], note, built: &Built| {
        let sources = &built.sources;
        events.notice(Notice::Warnings {
            warnings,
            note,
            sources,
        });
    };
    let complain = |problems: &[HintProblem]| {
        let hints = &placed.written.text;
        events.notice(Notice::HintProblems { problems, hints });
    };
    let mut warnings = Vec::new();
    for (alike, note) in warnings::of_build(&compiled) {
        warn(&alike, note, &compiled.built);
        warnings.extend(alike);
    }
    let early = placed.problems(&[]);
    complain(&early);

    let mut files = [
        files_of(&compiled.built),
        patch_files,
        placed.written.files(),
    ]
    .concat();
    files.extend(
        specified
            .iter()
            .map(|it| (SPECIFICATION.to_owned(), it.text.clone())),
    );
    let effort = reuse::effort(&options.effort.arguments(), &search);
    let may_reuse = options.if_changed && !options.is_fresh();
    let earlier = may_reuse
        .then(|| reuse::earlier(options.out, &files, (&effort, options.effort.keep_going)))
        .flatten();
    let unchanged = earlier.is_some();
    let precedent = precedent::stored(options.out);
    let decision = match earlier {
        Some((report, files)) => {
            warnings = report.warnings;
            Decision {
                files,
                ..Decision::of(report.verdict)
            }
        }
        None => {
            if options.effort.search_time().is_some() {
                compiled.add_twin(&request, events)?;
            }
            let race = race(options, &compiled, search, precedent.clone())?;
            let attempt = Attempt {
                request: &request,
                compiled: &compiled,
                placed: &placed,
                specification: specified.as_ref().map(|it| &it.compiled),
                rocq: &rocq,
                build_time,
                events,
            };
            let mut decision = attempt.decide(race, kernel)?;
            if let (Some(function), Verdict::Undecided(undecided)) =
                (&options.effort.function, &mut decision.verdict)
            {
                open::keep_only(undecided, function);
            }
            if let Verdict::Proved(_) = decision.verdict {
                let places = compiled.program.places();
                let little = warnings::of_reach(&places, &request, &decision.outcome);
                warn(little.as_slice(), warnings::OPTIMISED_AWAY, &compiled.built);
                warnings.extend(little);
            }
            decision
        }
    };
    let problems = placed.problems(&decision.outcome.unreached);
    complain(&problems[early.len()..]);

    for file in decision.files {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    // It outlasts a version that has a bug.
    let has_none = files.iter().all(|(name, _)| name != PRECEDENT);
    if has_none && (unchanged || !matches!(decision.verdict, Verdict::Proved(_))) {
        files.extend(precedent.as_ref().map(precedent::file));
    }
    let built = &compiled.built;
    let report = Report {
        header: Header {
            version: VERSION,
            crashproof: env!("CARGO_PKG_VERSION").to_owned(),
            files: files.iter().map(|(name, _)| name.clone()).collect(),
        },
        program: Digest::of(&built.elf),
        arch: compiled.program.architecture,
        checks: checks_of(&request),
        patched: !patches.is_empty() || is_patched(&built.sources),
        patches,
        level: request
            .level
            .to_string()
            .strip_prefix("-O")
            .map(String::from),
        hints: hints_of(&placed.written, problems, &decision.outcome),
        specification: specified.as_ref().map(Specified::for_report),
        verdict: decision.verdict,
        warnings,
        folder: crate::repository::current_folder(),
        effort,
        unchanged,
        seconds: Seconds {
            build: Seconds::of(build_time),
            prove: Seconds::of(decision.race_time),
            kernel: Seconds::of(decision.kernel_time),
        },
        statistics: (options.effort.statistics)
            .then(|| statistics::by_function(decision.statistics, &compiled.program.places())),
    };
    uninterrupted(|| bundle::save(options.out, &files, &report))?;
    let (sources, hints) = (compiled.built.sources, placed.written.text.clone());
    Ok((report, Texts { sources, hints }))
}

/// Rocq starts at once, unless it is likely to wait in vain or to take the memory of others.
fn kernel(rocq: &Rocq, options: &Options) -> Kernel {
    let is_tight = (options.effort.memory_limit).is_some_and(|limit| limit < ROOM_FOR_ROCQ);
    if is_tight || options.hints.or(options.specification).is_some() || options.if_changed {
        return Kernel::default();
    }
    Kernel::warm(rocq)
}

/// The deadline counts from now.
fn race(
    options: &Options,
    compiled: &Compiled,
    search: crashproof_search::Options,
    precedent: Option<Precedent>,
) -> Result<Race, Error> {
    let effort = &options.effort;
    let is_kept = options.hints.is_some() && !options.is_fresh();
    Ok(Race {
        prover: crashproof_prove::Options {
            deadline: effort.timeout.map(|timeout| Instant::now() + timeout),
            memo: is_kept.then(|| memo::of(compiled)).transpose()?,
            quick: effort.quick,
            ..Default::default()
        },
        tuning: Tuning {
            without: effort.without,
            invariants: effort.statistics,
            only: effort
                .function
                .as_ref()
                .and_then(|name| compiled.program.debug.address_of(name)),
            ..Tuning::default()
        },
        precedent: precedent.filter(|_| !options.is_fresh()),
        search: effort.search_time().map(|time| Searching {
            options: search,
            time,
            keeps_going: effort.keep_going,
            is_native_too: !effort.no_native
                && effort
                    .memory_limit
                    .is_none_or(|mb| mb >= ROOM_FOR_LIBFUZZER),
        }),
        memory_limit: effort.memory_limit.map(|mb| u64::from(mb) * 1_000_000),
    })
}

/// The files that a bundle holds whatever the verdict.
fn files_of(built: &Built) -> Files {
    let flags = serde_json::json!({
        "version": VERSION, "zig": ZIG_VERSION, "recipe": RECIPE, "flags": built.flags
    });
    let mut files = vec![
        (PROGRAM.to_owned(), built.elf.clone()),
        (DEBUG.to_owned(), built.debug.clone()),
        (FLAGS.to_owned(), (to_json(&flags) + "\n").into_bytes()),
    ];
    let sources = built.sources.iter();
    files.extend(sources.map(|source| (source.name.clone(), source.text.clone())));
    files
}

fn checks_of(request: &Request) -> Checks {
    let checks = request.checks;
    Checks {
        allocator_may_return_null: request.may_return_null(),
        sanitize: Vec::from_iter(checks.sanitizers.names().into_iter().map(String::from)),
        malloc_may_fail: checks.malloc_may_fail,
        allow_exit: checks.allow_exit,
    }
}

fn hints_of(written: &Written, problems: Vec<HintProblem>, outcome: &Outcome) -> Option<Hints> {
    let units = |were_reused: bool| {
        let own = outcome.units.iter().filter(|unit| unit.1 == were_reused);
        own.map(|(name, _)| name.clone().unwrap_or("the program".into()))
            .collect()
    };
    Some(Hints {
        file: written.path.as_ref()?.to_string_lossy().into_owned(),
        lines: count_lines(&written.text),
        lemma_lines: written.lemmas.as_deref().map_or(0, count_lines),
        unoptimised: Vec::from_iter(written.file.unoptimised().into_iter().map(String::from)),
        problems,
        analysed: units(false),
        reused: units(true),
    })
}
