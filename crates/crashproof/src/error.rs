//! Whatever keeps the command from giving a verdict.

use serde::Serialize;

use crate::report::VERSION;

#[derive(Debug, Serialize)]
pub struct Error {
    version: u32,
    verdict: &'static str,
    /// One line, which a tool's output may follow.
    pub message: String,
    /// The next step.
    pub help: Option<String>,
}

impl Error {
    pub fn new(message: impl ToString, help: impl Into<Option<String>>) -> Error {
        Error {
            version: VERSION,
            verdict: "error",
            message: message.to_string(),
            help: help.into(),
        }
    }
}

impl From<crashproof_build::Error> for Error {
    fn from(error: crashproof_build::Error) -> Error {
        Error::new(&error, error.help())
    }
}

impl From<crashproof_check::Error> for Error {
    fn from(error: crashproof_check::Error) -> Error {
        Error::new(&error, error.help())
    }
}

impl From<crashproof_cache::FileError> for Error {
    fn from(error: crashproof_cache::FileError) -> Error {
        Error::new(error, None)
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::new(format!("{error:#}").trim_end(), None)
    }
}

impl From<crashproof_binary::Error> for Error {
    fn from(error: crashproof_binary::Error) -> Error {
        Error::new(
            format!("the compiled program is not supported: {error}"),
            None,
        )
    }
}
