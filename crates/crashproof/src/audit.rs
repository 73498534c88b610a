//! Applies patches one after another, and judges each against the program before it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crashproof_build::{Level, Request, Source, Toolchain, Zig};
use crashproof_emulator::Ending;
use crashproof_patch::{Applied, Kind, Subject, compare, suspects};
use crashproof_search::{MOST_FUEL, Options, minimise};
use serde::Serialize;

use crate::bundle::{Files, PATCHES};
use crate::compile::{self, Compiled};
use crate::diagnosis::diagnose;
use crate::hunt::start_search;
use crate::progress::Step;
use crate::qemu::{LONGEST_RUN, Qemu};
use crate::report::{Audit, Digest, Justification, VERSION};
use crate::{Error, args, inputs};

/// Ends each patched file, so that a proof from a bundle's sources knows of it too.
const MARK: &str = "\n/* This copy has been changed by `crashproof --patch`. */\n";
/// While no crash justifies a patch, the search may go on so many times as long.
const PATIENCE: u32 = 6;
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LONGEST_SHORTENING: Duration = Duration::from_secs(5);

/// What `audit --json` prints.
#[derive(Serialize)]
pub struct Audits {
    version: u32,
    verdict: &'static str,
    pub patches: Vec<Audit>,
}

impl Audits {
    pub fn is_clean(&self) -> bool {
        self.patches.iter().all(|audit| audit.flags.is_empty())
    }
}

/// `crashproof audit`.
pub fn run(arguments: &args::Audit) -> Result<Audits, Error> {
    let mut request = arguments.request();
    request.validate()?;
    let patches = Patch::read_all(&arguments.sources.patch)?;
    let search = inputs::search_options(&arguments.seeds)?;
    let toolchain = compile::toolchain(Zig::find()?, &request)?;
    let mut auditor = Auditor::new(&toolchain, &arguments.auditing, &search)?;
    let mut audits = Audits {
        version: VERSION,
        verdict: "flagged",
        patches: auditor.apply_all(&patches, &mut request)?,
    };
    if audits.is_clean() {
        audits.verdict = "clean";
    }
    Ok(audits)
}

pub fn is_patched(sources: &[Source]) -> bool {
    let mark = MARK.trim().as_bytes();
    let mut lines = sources
        .iter()
        .flat_map(|source| crashproof_build::lines(&source.text));
    lines.any(|line| line == mark)
}

pub struct Patch {
    path: PathBuf,
    text: Vec<u8>,
}

impl Patch {
    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        let read = |path: &PathBuf| {
            Ok(Self {
                text: inputs::read_text(path)?,
                path: path.clone(),
            })
        };
        paths.iter().map(read).collect()
    }

    /// Changes the request so that it builds the patched copies of these sources.
    pub fn apply(&self, sources: &[Source], request: &mut Request) -> Result<Applied, Error> {
        let applied = crashproof_patch::apply(&self.text, sources).map_err(|cause| {
            let help =
                "make it with `diff -u` or `git diff`, from the sources as they are".to_owned();
            Error::new(format!("{}: {cause}", self.path.display()), help)
        })?;
        for edit in &applied.edits {
            let copies = edit
                .names
                .iter()
                .map(|name| (name.clone(), edit.after.clone()));
            request.replacements.extend(copies);
        }
        Ok(applied)
    }
}

pub struct Auditor<'a> {
    toolchain: &'a Toolchain,
    search: &'a Options,
    /// The crashing inputs that the user has named.
    crashes: Vec<Vec<u8>>,
    time: Duration,
    /// What a bundle keeps of the patches.
    pub files: Files,
}

/// A program without a patch and with it.
struct Versions([Compiled; 2]);

impl Versions {
    /// Gives nothing if the input does not crash the first.
    fn judge(&self, input: &[u8]) -> Result<Option<Justification>, Error> {
        let [before, after] = &self.0;
        let Some(signal) = Qemu::new(&before.built.elf)?.crashes(input, LONGEST_RUN)? else {
            return Ok(None);
        };
        // An exit, a hang or a spent memory budget is no mend.
        let status = Qemu::new(&after.built.elf)?.run(input, Some(LONGEST_RUN), false)?;
        let is_gone = status.is_some_and(|status| status.success())
            && after.machine().run(input, MOST_FUEL, &mut ()).ending != Ending::Exited;
        let crash = diagnose(&mut before.machine(), &before.places(), input, signal);
        Ok(Some(Justification { is_gone, crash }))
    }
}

impl<'a> Auditor<'a> {
    pub fn new(
        toolchain: &'a Toolchain,
        arguments: &args::Auditing,
        search: &'a Options,
    ) -> Result<Self, Error> {
        let crashes = arguments.crash.iter().map(|path| inputs::read(path));
        Ok(Self {
            toolchain,
            search,
            crashes: crashes.collect::<Result<_, _>>()?,
            time: arguments.audit_time,
            files: Files::new(),
        })
    }

    /// Leaves a request for the program with all the patches.
    pub fn apply_all(
        &mut self,
        patches: &[Patch],
        request: &mut Request,
    ) -> Result<Vec<Audit>, Error> {
        let audit = |(patch, number)| self.audit(patch, number, request);
        let audits = patches.iter().zip(1..).map(audit).collect();
        (request.replacements.values_mut()).for_each(|text| text.extend(MARK.bytes()));
        audits
    }

    fn audit(
        &mut self,
        patch: &Patch,
        number: usize,
        request: &mut Request,
    ) -> Result<Audit, Error> {
        let _step = Step::start("Auditing a patch");
        let (old, before) = (
            request.clone(),
            Compiled::of(self.toolchain.build(request)?)?,
        );
        let Applied { edits, ignored } = patch.apply(&before.built.sources, request)?;
        let versions = Versions([before, Compiled::of(self.toolchain.build(request)?)?]);
        let search = start_search(&versions.0[0], self.search.clone())?;
        let crash = self.justify(&versions, |patience| {
            search.next_finding(patience).map(|f| f.input)
        })?;
        let mut corpus = search.corpus();
        drop(search);
        corpus.extend(self.search.seeds.iter().map(|seed| seed[..].into()));
        corpus.sort();
        corpus.dedup();

        let unoptimised = |request: &Request| -> Result<Subject, Error> {
            let level = Level::O0;
            Ok(Subject::new(&self.toolchain.build(&Request {
                level,
                ..request.clone()
            })?)?)
        };
        let (mut first, mut second) = (unoptimised(&old)?, unoptimised(request)?);
        let (comparison, more) = compare([&mut first, &mut second], &edits, &corpus);
        let mut flags = match &crash {
            None => vec![
                Kind::NoCrash
                    .because("no crash is known that would justify it; name one with --crash"),
            ],
            Some((_, crash)) if !crash.is_gone => vec![
                Kind::CrashRemains
                    .because("the harness still does not return on the crashing input"),
            ],
            Some(_) => Vec::new(),
        };
        flags.extend(suspects([&first, &second], &edits).into_iter().chain(more));

        let (input, crash) = crash.unzip();
        self.files
            .push((format!("{PATCHES}/{number}.diff"), patch.text.clone()));
        (self.files).extend(input.map(|input| (format!("{PATCHES}/{number}-crash.bin"), input)));
        let (added, removed): (Vec<_>, Vec<_>) = edits.iter().map(|edit| edit.size()).unzip();
        Ok(Audit {
            name: file_name(&patch.path),
            diff: Digest::of(&patch.text),
            files: edits.iter().map(|edit| edit.name().to_owned()).collect(),
            ignored,
            lines_added: added.iter().sum(),
            lines_removed: removed.iter().sum(),
            crash,
            comparison,
            flags,
        })
    }

    /// Lets the search run. Gives a crash that the patch removes or, failing that, any crash.
    fn justify(
        &self,
        versions: &Versions,
        next_finding: impl Fn(Duration) -> Option<Vec<u8>>,
    ) -> Result<Option<(Vec<u8>, Justification)>, Error> {
        let mut best: Option<(Vec<u8>, Justification)> = None;
        let (start, mut named) = (Instant::now(), self.crashes.iter().cloned());
        loop {
            let is_justified = best.as_ref().is_some_and(|(_, crash)| crash.is_gone);
            let must_find = !is_justified && self.crashes.is_empty();
            let input = match named.next() {
                Some(input) => Some(input),
                None if start.elapsed() > self.time * if must_find { PATIENCE } else { 1 } => {
                    return Ok(best);
                }
                None => (next_finding(LOOK_EVERY).filter(|_| must_find)).map(|input| {
                    minimise(
                        &mut versions.0[0].machine(),
                        &input,
                        Instant::now() + LONGEST_SHORTENING,
                    )
                }),
            };
            if let Some(input) = input.filter(|_| !is_justified)
                && let Some(crash) = versions.judge(&input)?
                && (crash.is_gone || best.is_none())
            {
                best = Some((input, crash));
            }
        }
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
