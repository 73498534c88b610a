//! The `crashproof` command. Verdicts go to standard output; progress, warnings and errors go to
//! standard error.

mod agent;
mod args;
mod export;
mod progress;
mod render;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use crashproof_bundle::summary::{Outcome, described};
use crashproof_bundle::to_json;
use crashproof_driver::{
    Error, Events, audit, check, doctor, explain, fuzz, project, prove, run, setup,
};
use crashproof_process::{end_cleanly_on_signals, uninterrupted};
use serde::Serialize;

use args::{Arguments, Command};
use progress::Progress;

fn main() -> ExitCode {
    if let Some(status) = crashproof_project::stand_in() {
        return status;
    }
    let Arguments { mut command, json } = Arguments::parse();
    let progress = Progress::new();
    let status = run(&mut command, json, Events(&|event| progress.show(event)));
    ExitCode::from(status.unwrap_or_else(|error| {
        let error = render::with_quotation(error);
        // The failure of a tool that Ctrl-C has just ended is no news.
        uninterrupted(|| {
            if json {
                terminal::answer(&to_json(&error));
            }
            progress.fail(&error);
        });
        Outcome::Error.status()
    }))
}

fn run(command: &mut Command, json: bool, events: Events) -> Result<u8, Error> {
    end_cleanly_on_signals()
        .map_err(|cause| Error::new(format!("cannot listen for Ctrl-C: {cause}"), None))?;
    if let Command::Prove(arguments) = command {
        arguments.settle()?;
    }
    let (text, status) = match &*command {
        Command::Prove(arguments) if arguments.sources.files.is_empty() => {
            let summary = project::run(&arguments.for_project(), events)?;
            (shown(json, &summary, render::summary), summary.status())
        }
        Command::Init { folder } => (
            shown(json, &setup::init(folder, events)?, render::written),
            0,
        ),
        Command::Build(arguments) => (
            shown(
                json,
                &setup::build(
                    &arguments.script(),
                    arguments.workdir.as_deref(),
                    arguments.arch,
                    events,
                )?,
                render::written,
            ),
            0,
        ),
        Command::Report(arguments) => (shown(json, &export::run(arguments)?, render::written), 0),
        Command::Doctor => {
            let findings = doctor::run();
            (
                shown(json, &findings, render::findings),
                (!findings.is_ready()).into(),
            )
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "crashproof", &mut script);
            (String::from_utf8_lossy(&script).into_owned(), 0)
        }
        Command::Prove(arguments) => {
            let (report, texts) = prove::run(&arguments.for_files(), events)?;
            let status = described(&report).0.status();
            (
                shown(json, &report, |it| {
                    render::report(it, &texts, arguments.out())
                }),
                status,
            )
        }
        Command::Check(arguments) => {
            let review = check::run(&arguments.options(), events)?;
            let is_rejected = matches!(review.decision, check::Decision::Rejected { .. });
            (
                shown(json, &review, |it| render::review(it, &arguments.bundle)),
                is_rejected.into(),
            )
        }
        Command::Explain(arguments) => {
            let (explained, texts) = explain::run(&arguments.bundle, arguments.number)?;
            (
                shown(json, &explained, |it| render::explained(it, &texts)),
                0,
            )
        }
        Command::Run(arguments) => {
            let (replay, sources) = run::run(
                &arguments.bundle,
                (&arguments.input, arguments.fail_allocation),
                arguments.timeout,
            )?;
            let status = match replay.outcome {
                run::Outcome::Returned | run::Outcome::BudgetSpent => 0,
                run::Outcome::Crash(_) => 1,
                run::Outcome::Unsupported(_) | run::Outcome::TimedOut => 3,
            };
            (
                shown(json, &replay, |it| render::replay(it, &sources)),
                status,
            )
        }
        Command::Audit(arguments) => {
            let audits = audit::run(&arguments.target(), &arguments.auditing.options(), events)?;
            (
                shown(json, &audits, render::audits),
                (audits.verdict == audit::Verdict::Flagged).into(),
            )
        }
        Command::Agent(arguments) => match agent::run(arguments, events)? {
            agent::Finished::One(ending) => (shown(json, &ending, agent::ending), ending.status),
            agent::Finished::All(all) => (shown(json, &all, agent::Endings::text), all.status()),
        },
        Command::Mcp(work) => return agent::serve(work, events).map(|()| 0),
        Command::Fuzz(arguments) => {
            let campaign = fuzz::run(&arguments.options(), events)?;
            let has_found = matches!(campaign.outcome, fuzz::Outcome::Finding { .. });
            (shown(json, &campaign, render::campaign), has_found.into())
        }
    };
    terminal::answer(&text);
    Ok(status)
}

fn shown<T: Serialize>(json: bool, answer: &T, as_text: impl FnOnce(&T) -> String) -> String {
    if json {
        to_json(answer)
    } else {
        as_text(answer)
    }
}
