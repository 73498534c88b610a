//! The tools that run the prover, and tell what it knows.

use crashproof_build::files_of;
use crashproof_bundle::report::{LoopWork, Report};
use schemars::JsonSchema;
use serde::Deserialize;

use super::step::{Reply, Step, refused, said};
use crate::workspace::Round;
use crate::{Error, Workspace};

const LONGEST_SEARCH: u64 = 600;

/// Builds the target with the present hints and patches, and tries to prove it. Gives the verdict,
/// the open checks, and any hint that is faulty or of no use.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prove {
    /// Only the open checks in this function and those that it calls. A modular one is proved alone.
    function: Option<String>,
    /// A limit of time, if it is to be below the workspace's own.
    seconds: Option<u64>,
    /// True by default: answers after the first attempt. With false, it goes on to more precise ones, which
    /// may close further checks and may take ten times as long.
    quick: Option<bool>,
}

impl Step for Prove {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let round = Round {
            function: self.function,
            seconds: self.seconds,
            is_quick: self.quick != Some(false),
            search_seconds: None,
        };
        workspace.prove(&round).map(Reply::from)
    }
}

/// Does as `prove` does with all its attempts, and also searches for an input that crashes the target.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// How long to search if checks stay open; 60 by default, and at most 600.
    seconds: Option<u64>,
}

impl Step for Search {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let round = Round::searching(self.seconds.unwrap_or(60).min(LONGEST_SEARCH));
        workspace.prove(&round).map(Reply::from)
    }
}

/// Shows what is known at the open checks of the last run, what is needed, and where it was lost.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// One open check, counted from 1; all by default.
    number: Option<u32>,
}

impl Step for Explain {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        if !workspace.bundle().exists() {
            return refused("nothing has been tried yet; call `prove` first");
        }
        let arguments = ["explain".into(), "--".into(), workspace.bundle().into()].into_iter();
        said(
            workspace
                .run(arguments.chain(self.number.map(|n| n.to_string().into())))?
                .text,
        )
    }
}

/// Lists the loops of a function with the invariants that inference finds at its first attempt, as hints
/// that you can edit. Many variables and functions are gone unless the hints have `optimize 0;`, or else
/// `optimize 2 except hinted;` and an entry for the function, which may be empty.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Loops {
    function: String,
}

/// What all labels of a loop say, but for remarks that are no expressions.
fn invariant(work: &LoopWork) -> Vec<&str> {
    let first = work.invariants.iter().take(1).flatten();
    let common = first.filter(|fact| work.invariants.iter().all(|label| label.contains(fact)));
    common
        .map(String::as_str)
        .filter(|fact| fact.contains(['<', '=']))
        .collect()
}

impl Step for Loops {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let (report, sources): (Report, _) = workspace.survey(&self.function)?;
        let functions = report.statistics.map(|it| it.functions).unwrap_or_default();
        let Some(function) = functions.iter().find(|it| it.name == self.function) else {
            return refused(
                "the prover has not come to a function of that name; it may be inlined, or lie behind an open check",
            );
        };
        let files = files_of(&sources);
        let hint = |work: &LoopWork| {
            let (file, line) = work.file.as_deref().zip(work.line)?;
            let text =
                String::from_utf8_lossy(files.get(file.trim_start_matches("./"))?.get(&line)?);
            // The longest stretch that needs no escape.
            let text = text.split(['"', '\\']).max_by_key(|it| it.len())?.trim();
            let facts = Some(invariant(work).join("\n    && ")).filter(|it| !it.is_empty());
            Some(format!(
                "  // line {line}\n  loop \"{text}\" invariant {};\n",
                facts.as_deref().unwrap_or("1")
            ))
        };
        match String::from_iter(function.loops.iter().filter_map(hint)) {
            none if none.is_empty() => said("it has no loop that needs an invariant"),
            loops => said(format!("function {} {{\n{loops}}}", self.function)),
        }
    }
}
