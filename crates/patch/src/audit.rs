//! Applies patches one after another, and judges each against the program before it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crashproof_build::{Built, Difference, Level, Request, Source, Toolchain};
use crashproof_bundle::Files;
use crashproof_bundle::names::PATCHES;
use crashproof_bundle::report::{Audit, Digest, Justification};
use crashproof_emulator::{Ending, target};
use crashproof_search::hunt::{candidates, start_search};
use crashproof_search::replay::{self, Executable, LONGEST_RUN};
use crashproof_search::{Finding, MOST_FUEL, Options};

use crate::{Applied, Kind, Subject, compare, diff, suspects};

/// Ends each patched file, so that a proof from a bundle's sources knows of it too.
const MARK: &str = "\n/* This copy has been changed by `crashproof --patch`. */\n";
/// While no crash justifies a patch, the search may go on so many times as long.
const PATIENCE: u32 = 6;
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LONGEST_SHORTENING: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Build(#[from] crashproof_build::Error),
    #[error(transparent)]
    Replay(#[from] replay::Error),
    #[error("{}: {cause}", .path.display())]
    Diff { path: PathBuf, cause: diff::Error },
    #[error(
        "the audit of a patch needs a {} build of the sources too, and {cause}",
        target::ARCHITECTURE
    )]
    NoTwin { cause: crashproof_build::Error },
}

/// What can be run of a build.
pub fn executable(built: &Built) -> Result<Executable, replay::Error> {
    let own_files = built.sources.iter().flat_map(|source| source.parts.keys());
    Executable::new(&built.elf, &built.debug, own_files.cloned().collect())
}

/// The same sources, for the processor that the emulator has.
pub fn for_emulator(request: &Request) -> Request {
    request.clone().on(target::ARCHITECTURE)
}

/// A line at which one of these builds may have other code than the same sources have elsewhere.
fn fork(builds: &[&Built]) -> Option<String> {
    let mut caveats = builds.iter().flat_map(|built| built.caveats());
    let found = caveats.find(|it| it.difference == Difference::Architecture)?;
    let file = crashproof_bundle::plain(&found.file);
    Some(format!("{file}:{} tests `{}`", found.line, found.name))
}

pub fn is_patched(sources: &[Source]) -> bool {
    let mark = MARK.trim().as_bytes();
    let mut lines = sources
        .iter()
        .flat_map(|source| crashproof_build::lines(&source.text));
    lines.any(|line| line == mark)
}

pub struct Patch {
    pub path: PathBuf,
    pub text: Vec<u8>,
}

impl Patch {
    /// Changes the request so that it builds the patched copies of these sources.
    pub fn apply(&self, sources: &[Source], request: &mut Request) -> Result<Applied, Error> {
        let applied = diff::apply(&self.text, sources).map_err(|cause| Error::Diff {
            path: self.path.clone(),
            cause,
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
    pub toolchain: &'a Toolchain,
    pub search: &'a Options,
    /// The crashing inputs that the user has named.
    pub crashes: Vec<Vec<u8>>,
    pub time: Duration,
    /// What a bundle keeps of the patches.
    pub files: Files,
}

/// A program without a patch and with it.
struct Versions([Executable; 2]);

impl Versions {
    /// A short input for what the search has found in the first.
    fn shortest(&self, finding: &Finding) -> Result<Vec<u8>, replay::Error> {
        let (program, replayer) = (&self.0[0], self.0[0].replayer()?);
        let crashes = |input: &Vec<u8>| {
            let status = replayer.run(input, LONGEST_RUN);
            status.is_ok_and(|status| status.is_some_and(|it| it.code().is_none()))
        };
        let enough = candidates(program, finding).find(|it| !program.is_native() || crashes(it));
        let input = enough.as_ref().unwrap_or(&finding.input);
        Ok(replayer.shorten(input[..].into(), Instant::now() + LONGEST_SHORTENING))
    }

    /// Gives nothing if the input does not crash the first.
    fn judge(&self, input: &[u8]) -> Result<Option<Justification>, replay::Error> {
        let [before, after] = &self.0;
        let Some(crash) = before.replayer()?.confirm(input.into(), LONGEST_RUN)? else {
            return Ok(None);
        };
        // An exit, a hang or a spent memory budget is no mend.
        let status = after.replayer()?.run(input, LONGEST_RUN)?;
        let is_gone = status.is_some_and(|status| status.success())
            && after
                .machine()
                .is_none_or(|mut it| it.run(input, MOST_FUEL, &mut ()).ending != Ending::Exited);
        Ok(Some(Justification { is_gone, crash }))
    }
}

impl Auditor<'_> {
    /// Leaves a request for the program with all the patches. `announce` is called before each
    /// audit, and what it gives lasts as long as that.
    pub fn apply_all<T>(
        &mut self,
        patches: &[Patch],
        request: &mut Request,
        announce: impl Fn() -> T,
    ) -> Result<Vec<Audit>, Error> {
        let audit = |(patch, number)| {
            let _announced = announce();
            self.audit(patch, number, request)
        };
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
        let (old, before) = (request.clone(), self.toolchain.build(request)?);
        let Applied { edits, ignored } = patch.apply(&before.sources, request)?;
        let after = self.toolchain.build(request)?;
        let versions = Versions([
            self.runnable(&before, &old)?,
            self.runnable(&after, request)?,
        ]);
        let search = start_search(&versions.0[0], self.search.clone())?;
        let crash = self.justify(&versions, |patience| search.next_finding(patience))?;
        let mut corpus = search.corpus();
        drop(search);
        corpus.extend(self.search.seeds.iter().map(|seed| seed[..].into()));
        corpus.sort();
        corpus.dedup();

        let unoptimised = |request: &Request| {
            self.toolchain.build(&Request {
                level: Level::O0,
                ..for_emulator(request)
            })
        };
        let plain = [unoptimised(&old)?, unoptimised(request)?];
        let subject = |built| Subject::new(built).map_err(replay::Error::from);
        let (mut first, mut second) = (subject(&plain[0])?, subject(&plain[1])?);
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
        if versions.0[0].is_native()
            && let Some(fork) = fork(&[&plain[0], &plain[1], &before, &after])
        {
            flags.push(Kind::ChangesInputs.because(format!(
                "it may change inputs unseen: they were compared on a {} build, and {fork}",
                target::ARCHITECTURE
            )));
        }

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

    /// With a twin, if the emulator cannot run the build itself.
    fn runnable(&self, built: &Built, request: &Request) -> Result<Executable, Error> {
        let mut program = executable(built)?;
        if program.is_native() {
            let twin = self.toolchain.build(&for_emulator(request));
            program.set_twin(executable(&twin.map_err(|cause| Error::NoTwin { cause })?)?);
        }
        Ok(program)
    }

    /// Lets the search run. Gives a crash that the patch removes or, failing that, any crash.
    fn justify(
        &self,
        versions: &Versions,
        next_finding: impl Fn(Duration) -> Option<Finding>,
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
                None => match next_finding(LOOK_EVERY).filter(|_| must_find) {
                    Some(finding) => Some(versions.shortest(&finding)?),
                    None => None,
                },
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
