//! The tools that give the manual and the sources.

use std::collections::BTreeSet;

use crashproof_build::files_of;
use regex_lite::RegexBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use super::step::{Reply, Step, refused, said};
use crate::{Error, Workspace};

pub const MANUAL: &str = include_str!("../manual.md");
const GUIDE: &str = include_str!("../guide.md");
const CONFORMANCE: &str = include_str!("../conformance.md");
const LIBRARY: &str = concat!(
    include_str!("../sums.hints"),
    "\n",
    include_str!("../strings.hints"),
    "\n",
    include_str!("../replies.hints")
);

const MOST_LINES: u32 = 400;
const MOST_MATCHES: usize = 100;
const LONGEST_MATCH: usize = 240;
/// Of a compiled pattern.
const LARGEST_PATTERN: usize = 1 << 16;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Page {
    Hints,
    Guide,
    Library,
    Conformance,
    Specification,
}

/// Gives the manual of the hint language. Read it before writing hints.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manual {
    /// `hints` by default. `guide` works through an example, and `library` states the lemmas that every file may use. For a target with a specification, `conformance` says what to prove, and `specification` is its text.
    page: Option<Page>,
}

impl Step for Manual {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        said(match self.page {
            Some(Page::Specification) => {
                return match workspace.specification()? {
                    Some(text) => said(String::from_utf8_lossy(&text)),
                    None => refused("this target has no specification"),
                };
            }
            Some(Page::Conformance) => CONFORMANCE,
            None | Some(Page::Hints) => MANUAL,
            Some(Page::Guide) => GUIDE,
            Some(Page::Library) => LIBRARY,
        })
    }
}

/// Gives numbered lines of a source file as it was last compiled, or lists the files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadSource {
    /// A name from the list, or its end. Left out, the files are listed.
    file: Option<String>,
    /// From 1.
    first_line: Option<u32>,
    /// At most 400 lines are given at a time.
    last_line: Option<u32>,
}

impl Step for ReadSource {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let sources = workspace.sources()?;
        let files = BTreeSet::from_iter(
            sources
                .iter()
                .flat_map(|source| source.parts.keys().map(String::as_str)),
        );
        let listing = Vec::from_iter(files.iter().copied()).join("\n");
        let Some(wanted) = self.file else {
            return said(listing);
        };
        let ending = Vec::from_iter(
            files
                .iter()
                .filter(|file| file.ends_with(&format!("/{wanted}"))),
        );
        let Some(file) = files
            .get(wanted.as_str())
            .or(ending.first().copied().filter(|_| ending.len() == 1))
        else {
            return refused(format!("that names no one file of these:\n{listing}"));
        };
        let first = self.first_line.unwrap_or(1).max(1);
        let last = self
            .last_line
            .unwrap_or(u32::MAX)
            .min(first.saturating_add(MOST_LINES - 1));
        let lines = files_of(&sources).remove(file.trim_start_matches("./"));
        let wanted = lines
            .into_iter()
            .flatten()
            .filter(|(n, _)| (first..=last).contains(n));
        let numbered = wanted.map(|(n, line)| format!("{n} {}\n", String::from_utf8_lossy(line)));
        match String::from_iter(numbered) {
            text if text.is_empty() => refused("the file has no such lines"),
            text => said(text),
        }
    }
}

/// Gives the lines of the sources that match a regular expression, each with its file and number.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchSource {
    pattern: String,
    /// Only in the files whose names end so.
    file: Option<String>,
}

impl Step for SearchSource {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let pattern = match RegexBuilder::new(&self.pattern)
            .size_limit(LARGEST_PATTERN)
            .build()
        {
            Ok(pattern) => pattern,
            Err(cause) => return refused(format!("the pattern is wrong: {cause}")),
        };
        let (sources, mut found) = (workspace.sources()?, Vec::new());
        let files = files_of(&sources).into_iter();
        for (name, lines) in
            files.filter(|(name, _)| name.ends_with(self.file.as_deref().unwrap_or_default()))
        {
            let lines = lines
                .into_iter()
                .map(|(number, line)| (number, String::from_utf8_lossy(line)));
            let matching = lines.filter(|(_, line)| pattern.is_match(line));
            found.extend(matching.map(|(number, line)| {
                format!("{name}:{number}: {:.LONGEST_MATCH$}\n", line.trim())
            }));
        }
        said(match found.len() {
            0 => "no line matches".to_owned(),
            1..=MOST_MATCHES => found.concat(),
            all => format!(
                "{}and {} more",
                found[..MOST_MATCHES].concat(),
                all - MOST_MATCHES
            ),
        })
    }
}
