//! The tools that read and write the hints and the lemmas.

use crashproof_cache::replace;
use schemars::JsonSchema;
use serde::Deserialize;

use super::step::{LARGEST_TEXT, Reply, Step, refused, said};
use crate::workspace::read_if_there;
use crate::{Error, Workspace};

pub fn present(workspace: &Workspace) -> Result<String, Error> {
    let [hints, lemmas] = [workspace.hints(), workspace.lemmas()].map(|path| read_if_there(&path));
    let [hints, lemmas] = [hints?, lemmas?].map(|text| text.unwrap_or(b"(none)".into()));
    Ok(format!(
        "Hints:\n{}\n\nLemmas:\n{}",
        String::from_utf8_lossy(&hints),
        String::from_utf8_lossy(&lemmas)
    ))
}

/// Gives the present hints and lemmas.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadHints {}

impl Step for ReadHints {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        said(present(workspace)?)
    }
}

/// Replaces the whole file of hints, the whole file of Rocq lemmas, or both. Call `prove` next.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetHints {
    hints: Option<String>,
    lemmas: Option<String>,
}

impl Step for SetHints {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let texts = [
            (workspace.lemmas(), &self.lemmas),
            (workspace.hints(), &self.hints),
        ];
        let texts = Vec::from_iter(
            texts
                .into_iter()
                .filter_map(|(path, text)| Some((path, text.as_ref()?))),
        );
        if texts.is_empty() || texts.iter().any(|(_, text)| text.len() > LARGEST_TEXT) {
            return refused(format!(
                "give `hints`, `lemmas` or both, each of at most {LARGEST_TEXT} bytes"
            ));
        }
        if let Some(Err((spot, problem))) = self
            .hints
            .as_ref()
            .map(|h| crashproof_hints::File::parse(h.as_bytes()))
        {
            let help = problem
                .help
                .map_or(String::new(), |help| format!("; {help}"));
            return refused(format!(
                "nothing is changed: line {}, column {}: {}{help}",
                spot.line, spot.column, problem.message
            ));
        }
        texts
            .iter()
            .try_for_each(|(path, text)| replace(path, text.as_bytes()))?;
        said("saved")
    }
}

/// Replaces one piece of the hints, or adds to their end. Call `prove` next.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditHints {
    /// Text that stands exactly once in the file. Left out, `new` is added at the end.
    old: Option<String>,
    new: String,
    /// Edits the lemma file instead.
    #[serde(default)]
    in_lemmas: bool,
}

impl Step for EditHints {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let path = if self.in_lemmas {
            workspace.lemmas()
        } else {
            workspace.hints()
        };
        let text = String::from_utf8_lossy(&read_if_there(&path)?.unwrap_or_default())
            .replace("\r\n", "\n");
        let edited = match self.old.filter(|old| !old.is_empty()) {
            None => format!("{}\n{}\n", text.trim_end(), self.new)
                .trim_start()
                .to_owned(),
            Some(old) => match text.matches(&old).count() {
                1 => text.replace(&old, &self.new),
                count => {
                    return refused(format!(
                        "nothing is changed: `old` stands {count} times in the file, and must stand once"
                    ));
                }
            },
        };
        let (hints, lemmas) = if self.in_lemmas {
            (None, Some(edited))
        } else {
            (Some(edited), None)
        };
        SetHints { hints, lemmas }.take(workspace)
    }
}
