//! `crashproof agent` and `crashproof mcp`.

use crashproof_agent::{Api, KEY_VARIABLE, Stop, Workspace, converse};
use serde::Serialize;

use crate::report::VERSION;
use crate::{Error, args};

/// What `agent --json` prints.
#[derive(Serialize)]
pub struct Ending {
    version: u32,
    verdict: &'static str,
    pub stop: Stop,
    pub tokens: u64,
    pub bundle: String,
    pub transcript: String,
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub status: u8,
}

impl From<crashproof_agent::Error> for Error {
    fn from(error: crashproof_agent::Error) -> Error {
        Error::new(error, None)
    }
}

fn workspace(work: &args::Work) -> Result<Workspace, Error> {
    work.sources.request().validate()?;
    let seconds = work.timeout.as_secs();
    Ok(Workspace::open(
        &work.work,
        work.options(),
        work.hints.as_deref(),
        seconds,
    )?)
}

pub fn serve(work: &args::Work) -> Result<(), Error> {
    Ok(crashproof_agent::serve(workspace(work)?)?)
}

pub fn run(arguments: &args::Agent) -> Result<Ending, Error> {
    let key = std::env::var(KEY_VARIABLE).map(|key| key.trim().to_owned());
    let Some(key) = key.ok().filter(|key| !key.is_empty()) else {
        let help = "put a key for the Anthropic API in that variable".to_owned();
        return Err(Error::new(format!("{KEY_VARIABLE} is not set"), help));
    };
    let api = Api::new(&arguments.base_url, key, arguments.model.clone())?;
    let workspace = workspace(&arguments.work)?;
    let ending = converse(
        &workspace,
        &api,
        arguments.budget,
        arguments.search_time.as_secs(),
    )?;
    let (verdict, status) = match ending.status {
        0 => ("proved", 0),
        1 => ("crash", 1),
        _ => ("undecided", 3),
    };
    Ok(Ending {
        version: VERSION,
        verdict,
        stop: ending.stop,
        tokens: ending.tokens,
        bundle: workspace.bundle().to_string_lossy().into_owned(),
        transcript: workspace.transcript().to_string_lossy().into_owned(),
        text: ending.verdict,
        status,
    })
}
