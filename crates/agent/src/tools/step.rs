//! What a tool is, and what it answers.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::workspace::Answer;
use crate::{Error, Workspace};

/// Of any text that a model writes.
pub const LARGEST_TEXT: usize = 1 << 20;

pub(crate) struct Reply {
    pub text: String,
    pub is_error: bool,
    /// The exit status of `prove`, if that has run.
    pub verdict: Option<i32>,
}

pub trait Step: DeserializeOwned + JsonSchema {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error>;
}

pub fn said(text: impl Into<String>) -> Result<Reply, Error> {
    Ok(Reply {
        text: text.into(),
        is_error: false,
        verdict: None,
    })
}

pub fn refused(text: impl Into<String>) -> Result<Reply, Error> {
    said(text).map(|reply| Reply {
        is_error: true,
        ..reply
    })
}

impl From<Answer> for Reply {
    fn from(
        Answer {
            status,
            text,
            warnings,
        }: Answer,
    ) -> Self {
        Self {
            text: warnings + &text,
            is_error: false,
            verdict: Some(status),
        }
    }
}
