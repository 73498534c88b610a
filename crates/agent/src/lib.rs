//! Lets a model work towards a proof: the tools that it gets, a server that offers them to any
//! agent, and a loop of our own over the Anthropic Messages API.
//!
//! Each tool runs the public command, as a worker of the driver. So a model can do nothing that a
//! user could not, and nothing here can make a proof count.

mod api;
mod conversation;
mod mcp;
mod stream;
mod tools;
mod transcript;
mod workspace;

use crashproof_cache::FileError;

pub use api::Api;
#[doc(hidden)]
pub use conversation::converse_aloud;
pub use conversation::{Ending, Stop, converse};
pub use mcp::serve;
pub use workspace::Workspace;

pub const KEY_VARIABLE: &str = "ANTHROPIC_API_KEY";

/// What the loop tells while it works.
#[doc(hidden)]
pub enum Event<'a> {
    /// The target is tried as it stands.
    Trying,
    /// The model calls the tool of this name.
    Calls(&'a str),
    /// The conversation has become too long, so a new one begins.
    BeginsAnew,
    /// The model declines, for this reason.
    Declines(&'a str),
    /// A request has failed, and is sent again after the wait.
    Retrying {
        why: &'a str,
        wait: std::time::Duration,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    /// What the command printed when it gave no verdict.
    #[error("{0}")]
    Command(String),
    #[error("{0}")]
    Folder(String),
    #[error("{0}")]
    Api(String),
    #[error("the MCP connection failed: {0}")]
    Mcp(String),
}
