//! Whatever keeps the command from giving a verdict.

use crashproof_bundle::VERSION;
use crashproof_bundle::report::HintPlace;
use crashproof_patch::audit;
use crashproof_search::replay;
use crashproof_tracer::FEATURE_HELP;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Error {
    version: u32,
    verdict: &'static str,
    /// One line, which a tool's output may follow.
    pub message: String,
    /// The next step.
    pub help: Option<String>,
    /// The place in a file of hints that is at fault, and that file's text.
    #[serde(skip)]
    pub hint: Option<Box<(HintPlace, Vec<u8>)>>,
}

impl Error {
    pub fn new(message: impl ToString, help: impl Into<Option<String>>) -> Error {
        Error {
            version: VERSION,
            verdict: "error",
            message: message.to_string(),
            help: help.into(),
            hint: None,
        }
    }

    pub(crate) fn no_thread(cause: impl std::fmt::Display) -> Error {
        Error::new(format!("cannot start a thread: {cause}"), None)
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

impl From<crashproof_bundle::Error> for Error {
    fn from(error: crashproof_bundle::Error) -> Error {
        Error::new(&error, error.help())
    }
}

impl From<crashproof_binary::Error> for Error {
    fn from(error: crashproof_binary::Error) -> Error {
        replay::Error::from(error).into()
    }
}

impl From<replay::Error> for Error {
    fn from(error: replay::Error) -> Error {
        match error {
            replay::Error::NoHarness => crashproof_build::Error::NoHarness.into(),
            replay::Error::NoQemu => {
                Error::new(error, "run scripts/setup, or install qemu-user".to_owned())
            }
            replay::Error::CannotRun(..) => {
                Error::new(error, format!("{FEATURE_HELP}, which allows ptrace"))
            }
            _ => Error::new(error, None),
        }
    }
}

impl From<audit::Error> for Error {
    fn from(error: audit::Error) -> Error {
        match error {
            audit::Error::Build(error) => error.into(),
            audit::Error::Replay(error) => error.into(),
            audit::Error::NoTwin { .. } => Error::new(
                error,
                "apply the patch to the sources yourself, and leave out --patch".to_owned(),
            ),
            audit::Error::Diff { .. } => {
                let help = "make it with `diff -u` or `git diff`, from the sources as they are";
                Error::new(error, help.to_owned())
            }
        }
    }
}
