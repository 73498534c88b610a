//! `crashproof agent` and `crashproof mcp`.

use std::collections::BTreeMap;
use std::path::Path;

use crashproof_agent::{Api, Event, KEY_VARIABLE, Stop, Workspace, converse_aloud};
use crashproof_bundle::VERSION;
use crashproof_bundle::report::Verdict;
use crashproof_driver::targets::{Described, Targets};
use crashproof_driver::{Error, Events, Notice};
use crashproof_project::Additions;
use serde::Serialize;

use crate::args;
use crate::render::count;
use crate::terminal::remark;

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

pub fn ending(ending: &Ending) -> String {
    let why = match ending.stop {
        Stop::Proved => "the target is proved",
        Stop::BudgetSpent => "the budget is spent; a higher --budget goes on from here",
        Stop::GaveUp => "the model calls no more tools; the same command asks it again",
        Stop::Refused => "the model declines to go on",
        Stop::ContextFull => "even a new conversation is too long for this model",
    };
    let tokens = count(ending.tokens, "token");
    format!(
        "{}\nThe agent stops after {tokens}: {why}.\nThe transcript is {}",
        ending.text, ending.transcript
    )
}

fn show(event: Event) {
    remark(&match event {
        Event::Trying => "Trying the target as it stands".to_owned(),
        Event::Calls(tool) => format!("The model calls {}", tool.escape_debug()),
        Event::BeginsAnew => "The conversation is too long, so a new one begins".to_owned(),
        Event::Declines(why) => format!("The model declines: {}", why.escape_debug()),
        Event::Retrying { why, wait } => {
            format!("{why}; trying again in {:.1} s", wait.as_secs_f64())
        }
    });
}

fn failed(error: crashproof_agent::Error) -> Error {
    Error::new(error, None)
}

/// What `agent --json` prints for several targets.
#[derive(Serialize)]
pub struct Endings {
    version: u32,
    verdict: &'static str,
    targets: BTreeMap<String, Ending>,
}

pub enum Finished {
    One(Ending),
    All(Endings),
}

impl Endings {
    pub fn status(&self) -> u8 {
        let worst = self.targets.values().find(|it| it.verdict == self.verdict);
        worst.map_or(0, |it| it.status)
    }

    pub fn text(&self) -> String {
        let each = self.targets.iter().map(|(name, it)| {
            format!(
                "{name}: {} after {}; see {}",
                it.verdict,
                count(it.tokens, "token"),
                it.bundle
            )
        });
        Vec::from_iter(each).join("\n")
    }
}

fn workspace_of(work: &args::Work, target: Described, folder: &Path) -> Result<Workspace, Error> {
    let mut build = target.building;
    // The workspace adds its own patches, which --save may have put into the manifest.
    let own = folder.canonicalize().ok();
    build.retain(|word| {
        let word = word.to_string_lossy();
        let file = word
            .strip_prefix("--patch=")
            .and_then(|it| Path::new(it).canonicalize().ok());
        !file
            .zip(own.as_ref())
            .is_some_and(|(file, own)| file.starts_with(own))
    });
    build.insert(
        0,
        format!("--audit-time={}", work.audit_time.as_secs_f64()).into(),
    );
    if let Some(architecture) = work.sources.arch {
        build.insert(0, format!("--arch={}", architecture.name()).into());
    }
    let hints = work.hints.as_deref().or(target.hints.as_deref());
    Workspace::open(folder, build, hints, work.timeout.as_secs()).map_err(failed)
}

/// That of the files, or of the one target that is named.
fn workspace(work: &args::Work, events: Events) -> Result<Workspace, Error> {
    if let Some(name) = &work.target {
        let target = Targets::read(work.manifest.as_deref())?.describe(name, events)?;
        return workspace_of(work, target, &work.work);
    }
    if work.sources.files.is_empty() {
        return Err(Error::new(
            "no target is named",
            "give its files, or --target".to_owned(),
        ));
    }
    work.sources.request().validate()?;
    let seconds = work.timeout.as_secs();
    Workspace::open(&work.work, work.options(), work.hints.as_deref(), seconds).map_err(failed)
}

pub fn serve(work: &args::Work, events: Events) -> Result<(), Error> {
    crashproof_agent::serve(workspace(work, events)?).map_err(failed)
}

pub fn run(arguments: &args::Agent, events: Events) -> Result<Finished, Error> {
    let key = std::env::var(KEY_VARIABLE).map(|key| key.trim().to_owned());
    let Some(key) = key.ok().filter(|key| !key.is_empty()) else {
        let help = "put a key for the Anthropic API in that variable".to_owned();
        return Err(Error::new(format!("{KEY_VARIABLE} is not set"), help));
    };
    let api = Api::new(&arguments.base_url, key, arguments.model.clone()).map_err(failed)?;
    let work = &arguments.work;
    if work.target.is_some() || !work.sources.files.is_empty() {
        let name = work.target.as_deref();
        return converse(&workspace(work, events)?, name, &api, arguments).map(Finished::One);
    }
    let (all, mut targets) = (Targets::read(work.manifest.as_deref())?, BTreeMap::new());
    for name in all.names() {
        events.0(crashproof_driver::Event::Notice(Notice::TargetStarted(
            name,
        )));
        let workspace = workspace_of(work, all.describe(name, events)?, &work.work.join(name))?;
        targets.insert(
            name.clone(),
            converse(&workspace, Some(name), &api, arguments)?,
        );
    }
    let has = |verdict: &&str| targets.values().any(|it| it.verdict == *verdict);
    let verdict = ["crash", "differs", "undecided"]
        .into_iter()
        .find(has)
        .unwrap_or("proved");
    Ok(Finished::All(Endings {
        version: VERSION,
        verdict,
        targets,
    }))
}

/// Lets `prove` find what the model has written.
fn save(workspace: &Workspace, name: &str, work: &args::Work) -> Result<(), Error> {
    let (hints, patches) = workspace.written();
    let (patches, crashes) = patches
        .into_iter()
        .map(|[diff, crash]| (diff, crash))
        .unzip();
    let additions = Additions {
        hints,
        patches,
        crashes,
    };
    Targets::read(work.manifest.as_deref())?.save(name, &additions)
}

fn converse(
    workspace: &Workspace,
    name: Option<&str>,
    api: &Api,
    arguments: &args::Agent,
) -> Result<Ending, Error> {
    let ending = converse_aloud(
        workspace,
        api,
        arguments.budget,
        arguments.search_time.as_secs(),
        &show,
    )
    .map_err(failed)?;
    if let Some(name) = name.filter(|_| arguments.save && ending.status == 0) {
        save(workspace, name, &arguments.work)?;
    }
    let report = crashproof_bundle::report(&workspace.bundle());
    let differs = report.is_ok_and(|it| matches!(it.verdict, Verdict::Differs(_)));
    let (verdict, status) = match ending.status {
        0 => ("proved", 0),
        1 if differs => ("differs", 1),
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
