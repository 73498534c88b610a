//! The conversation on disk: a line with the version, and then one line of JSON for each message.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use crashproof_cache::At;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Error;
use crate::workspace::read_if_there;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Turn {
    pub role: String,
    pub content: Vec<Value>,
    /// These three are the model's alone, as the API gave them.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub model: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub stop_reason: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub usage: Value,
    /// The earlier messages are no part of the conversation that this one begins.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub begins: bool,
}

pub(crate) struct Transcript {
    path: PathBuf,
    file: File,
    pub turns: Vec<Turn>,
}

impl Turn {
    pub fn of_user(content: Vec<Value>) -> Self {
        Self {
            role: "user".into(),
            content,
            model: Value::Null,
            stop_reason: Value::Null,
            usage: Value::Null,
            begins: false,
        }
    }

    /// The API refuses a message that is empty, or holds only thinking.
    pub fn may_be_sent(&self) -> bool {
        self.content.iter().any(|block| {
            !matches!(
                block["type"].as_str(),
                Some("thinking" | "redacted_thinking")
            )
        })
    }

    /// All that the request read and wrote, from the cache or not.
    pub fn tokens(&self) -> u64 {
        let kinds = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
            "output_tokens",
        ];
        kinds
            .iter()
            .filter_map(|kind| self.usage[kind].as_u64())
            .fold(0, u64::saturating_add)
    }
}

impl Transcript {
    /// Drops a last line that a kill has cut short.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let text = read_if_there(path)?.unwrap_or_default();
        let whole = text
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |last| last + 1);
        let mut lines = text[..whole]
            .split_inclusive(|byte| *byte == b'\n')
            .zip(1..);
        let damaged = |why: String| Error::Folder(format!("{}: {why}", path.display()));
        if let Some((header, _)) = lines.next()
            && serde_json::from_slice::<Value>(header).unwrap_or_default()["version"] != VERSION
        {
            return Err(damaged(format!(
                "this release reads transcripts of version {VERSION}"
            )));
        }
        let turn = |(line, number): (_, u32)| {
            serde_json::from_slice(line).map_err(|cause| damaged(format!("line {number}: {cause}")))
        };
        let turns = lines.map(turn).collect::<Result<_, _>>()?;
        let file = OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .at(path)?;
        file.set_len(whole as u64).at(path)?;
        let mut transcript = Self {
            path: path.to_owned(),
            file,
            turns,
        };
        if whole == 0 {
            transcript.write(&json!({ "version": VERSION }))?;
        }
        Ok(transcript)
    }

    fn write(&mut self, line: &impl Serialize) -> Result<(), Error> {
        let line = serde_json::to_string(line).expect("it is plain data") + "\n";
        Ok(self
            .file
            .write_all(line.as_bytes())
            .and_then(|()| self.file.sync_data())
            .at(&self.path)?)
    }

    /// The messages of the present conversation.
    pub fn present(&self) -> &[Turn] {
        &self.turns[self.turns.iter().rposition(|turn| turn.begins).unwrap_or(0)..]
    }

    pub fn add(&mut self, turn: Turn) -> Result<(), Error> {
        self.write(&turn).map(|()| self.turns.push(turn))
    }

    pub fn tokens(&self) -> u64 {
        self.turns
            .iter()
            .map(Turn::tokens)
            .fold(0, u64::saturating_add)
    }
}
