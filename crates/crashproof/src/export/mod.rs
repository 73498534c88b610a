//! `crashproof report`: the verdicts of bundles, for a browser or for code scanning.

mod html;
mod sarif;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crashproof_binary::DebugInfo;
use crashproof_bundle::names::{
    CERTIFICATE, CRASH, DEBUG, DIFFERENCE, PROGRAM, REPORT, SPECIFICATION,
};
use crashproof_bundle::report::{Digest, Frame, Report, Verdict};
use crashproof_bundle::summary::{self, Outcome, described};
use crashproof_bundle::{self as bundle, Places, to_json};
use crashproof_cache::{At, replace};
use crashproof_driver::Error;
use crashproof_driver::setup::Written;

use crate::args;

struct Target {
    name: String,
    folder: PathBuf,
    report: Report,
    /// It stands for any finding that has no line of its own.
    harness: Option<(String, u32)>,
    /// Why the verdict cannot be believed, if the files contradict it.
    damage: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Crash,
    Difference,
    Open,
    Warning,
}

struct Finding<'a> {
    kind: Kind,
    /// The kind of the crash or of the open check.
    detail: Option<&'a str>,
    text: String,
    /// A file and a line of the user's.
    place: Option<(&'a str, u32)>,
    stack: &'a [Frame],
}

fn place_of(frame: &Frame) -> Option<(&str, u32)> {
    frame.file.as_deref().zip(frame.line).filter(|_| frame.own)
}

impl Target {
    /// As [`described`] has it, unless the bundle is damaged.
    fn verdict(&self) -> (Outcome, String) {
        let damaged = self.damage.clone().map(|damage| (Outcome::Error, damage));
        damaged.unwrap_or_else(|| described(&self.report))
    }

    fn findings(&self) -> Vec<Finding<'_>> {
        let harness = self
            .harness
            .as_ref()
            .map(|(file, line)| (file.as_str(), *line));
        let at = |kind, text, stack| {
            let stack: &[Frame] = stack;
            Finding {
                kind,
                detail: None,
                text,
                place: stack.iter().find_map(place_of).or(harness),
                stack,
            }
        };
        let mut all = match &self.report.verdict {
            Verdict::Proved(_) => Vec::new(),
            Verdict::Crash(first) => {
                let all = [&**first]
                    .into_iter()
                    .chain(first.others.iter().map(|it| &it.crash));
                let each = all.map(|crash| {
                    let failed = crash
                        .failed_allocation
                        .as_ref()
                        .map(|it| format!(", and allocation number {} fails", it.number));
                    let text = format!(
                        "{}: {}. The input is {}{}",
                        crash.kind,
                        crash.what,
                        crash.description,
                        failed.unwrap_or_default()
                    );
                    Finding {
                        detail: Some(&crash.kind),
                        ..at(Kind::Crash, text, &crash.stack)
                    }
                });
                each.collect()
            }
            Verdict::Differs(it) => {
                let text = format!(
                    "The input is {}. The program {}, but the specification {}.",
                    it.description, it.replied, it.expected
                );
                vec![at(Kind::Difference, text, &[])]
            }
            Verdict::Undecided(undecided) if undecided.open.is_empty() => {
                vec![at(Kind::Open, described(&self.report).1, &[])]
            }
            Verdict::Undecided(undecided) => (undecided.open.iter())
                .map(|check| {
                    let text = format!("{}; missing: {}", check.what, check.missing);
                    Finding {
                        detail: check.kind.as_deref(),
                        ..at(Kind::Open, text, &check.stack)
                    }
                })
                .collect(),
        };
        all.extend(
            self.damage
                .clone()
                .map(|damage| at(Kind::Warning, damage, &[])),
        );
        all.extend(self.report.warnings.iter().map(|warning| Finding {
            place: Some((&warning.file, warning.line)),
            ..at(Kind::Warning, warning.message.clone(), &[])
        }));
        let mut seen = BTreeSet::new();
        all.retain(|finding| seen.insert((finding.place, finding.text.clone())));
        all
    }
}

fn harness(folder: &Path) -> Option<(String, u32)> {
    let debug = DebugInfo::parse(&bundle::required(folder, DEBUG).ok()?).ok()?;
    Places::new(&debug, []).harness()
}

fn damage(folder: &Path, report: &Report) -> Option<String> {
    let evidence = match &report.verdict {
        Verdict::Proved(proof) => Some((CERTIFICATE, &proof.certificate)),
        Verdict::Crash(crash) => Some((CRASH, &crash.input)),
        Verdict::Differs(difference) => Some((DIFFERENCE, &difference.input)),
        Verdict::Undecided(_) => None,
    };
    let is_there = |(name, digest): &(&str, &Digest)| {
        bundle::required(folder, name).is_ok_and(|bytes| Digest::of(&bytes) == **digest)
    };
    let specification = report
        .specification
        .iter()
        .map(|it| (SPECIFICATION, &it.text));
    let mut files = [(PROGRAM, &report.program)]
        .into_iter()
        .chain(specification)
        .chain(evidence);
    let (name, _) = files.find(|file| !is_there(file))?;
    Some(format!(
        "the bundle is damaged: its {name} is missing, or is not the one in its report"
    ))
}

/// The folder itself, or else those in it.
fn targets_in(folder: &Path) -> Result<Vec<Target>, Error> {
    let mut folders = vec![folder.to_owned()];
    if !folder.join(REPORT).exists() {
        folders = fs::read_dir(folder)
            .at(folder)?
            .flatten()
            .map(|entry| entry.path())
            .collect();
        folders.retain(|inner| inner.join(REPORT).exists());
        folders.sort();
    }
    // A shard may have no target.
    if folders.is_empty() && !folder.join(summary::FILE_NAME).exists() {
        let help = "name the folder that `crashproof prove` has written".to_owned();
        return Err(Error::new(
            format!("{} holds no bundle", folder.display()),
            help,
        ));
    }
    let target = |folder: PathBuf| {
        let name = folder
            .canonicalize()
            .at(&folder)?
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let report = bundle::report(&folder)?;
        Ok(Target {
            name,
            harness: harness(&folder),
            damage: damage(&folder, &report),
            report,
            folder,
        })
    };
    folders.into_iter().map(target).collect()
}

pub fn run(arguments: &args::Report) -> Result<Written, Error> {
    let mut targets = Vec::new();
    for folder in &arguments.folders {
        targets.extend(targets_in(folder)?);
    }
    if let Some(path) = &arguments.html {
        replace(path, html::page(&targets)?.as_bytes())?;
    }
    if let Some(path) = &arguments.sarif {
        replace(path, to_json(&sarif::log(&targets)).as_bytes())?;
    }
    let files = Vec::from_iter(arguments.html.iter().chain(&arguments.sarif));
    Ok(Written::new(
        &files,
        targets.into_iter().map(|target| target.name).collect(),
    ))
}
