//! The `crashproof` command. Verdicts go to standard output; progress, warnings and errors go to
//! standard error.

mod agent;
mod args;
mod audit;
mod bundle;
mod check;
mod child;
mod compile;
mod diagnosis;
mod doctor;
mod error;
mod explain;
mod export;
mod fuzz;
mod hints;
mod hunt;
mod inputs;
mod native;
mod places;
mod progress;
mod project;
mod prove;
mod qemu;
mod reach;
mod rebuild;
mod render;
mod report;
mod reuse;
mod run;
mod setup;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use crashproof_process::{end_cleanly_on_signals, uninterrupted};
use serde::Serialize;

use args::{Arguments, Command};
use error::Error;
use report::Verdict;

const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
    if let Some(status) = crashproof_project::stand_in() {
        return status;
    }
    let Arguments { command, json } = Arguments::parse();
    ExitCode::from(run(&command, json).unwrap_or_else(|error| {
        // The failure of a tool that Ctrl-C has just ended is no news.
        uninterrupted(|| {
            if json {
                print(&to_json(&error));
            }
            eprintln!("{}", render::error(&error));
        });
        ERROR_STATUS
    }))
}

fn run(command: &Command, json: bool) -> Result<u8, Error> {
    end_cleanly_on_signals()
        .map_err(|cause| Error::new(format!("cannot listen for Ctrl-C: {cause}"), None))?;
    let (text, status) = match command {
        Command::Prove(arguments) if arguments.sources.files.is_empty() => {
            let summary = project::run(arguments)?;
            (shown(json, &summary, render::summary), summary.status())
        }
        Command::Init { folder } => (shown(json, &setup::init(folder)?, render::written), 0),
        Command::Build(arguments) => (shown(json, &setup::build(arguments)?, render::written), 0),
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
            let (report, texts) = prove::run(arguments)?;
            let status = match report.verdict {
                Verdict::Proved(_) => 0,
                Verdict::Crash(_) => 1,
                Verdict::Undecided(_) => 3,
            };
            (
                shown(json, &report, |it| {
                    render::report(it, &texts, arguments.out())
                }),
                status,
            )
        }
        Command::Check(arguments) => {
            let review = check::run(arguments)?;
            let is_rejected = matches!(review.decision, check::Decision::Rejected { .. });
            (
                shown(json, &review, |it| render::review(it, &arguments.bundle)),
                is_rejected.into(),
            )
        }
        Command::Explain(arguments) => {
            let (explained, texts) = explain::run(arguments)?;
            (
                shown(json, &explained, |it| render::explained(it, &texts)),
                0,
            )
        }
        Command::Run(arguments) => {
            let (replay, sources) = run::run(arguments)?;
            let status = match replay.outcome {
                run::Outcome::Returned | run::Outcome::BudgetSpent => 0,
                run::Outcome::Crash(_) => 1,
                run::Outcome::TimedOut => 3,
            };
            (
                shown(json, &replay, |it| render::replay(it, &sources)),
                status,
            )
        }
        Command::Audit(arguments) => {
            let audits = audit::run(arguments)?;
            (
                shown(json, &audits, render::audits),
                (!audits.is_clean()).into(),
            )
        }
        Command::Agent(arguments) => {
            let ending = agent::run(arguments)?;
            (shown(json, &ending, render::ending), ending.status)
        }
        Command::Mcp(work) => return agent::serve(work).map(|()| 0),
        Command::Fuzz(arguments) => {
            let campaign = fuzz::run(arguments)?;
            let has_found = matches!(campaign.outcome, fuzz::Outcome::Finding { .. });
            (shown(json, &campaign, render::campaign), has_found.into())
        }
    };
    print(&text);
    Ok(status)
}

fn shown<T: Serialize>(json: bool, answer: &T, as_text: impl FnOnce(&T) -> String) -> String {
    if json {
        to_json(answer)
    } else {
        as_text(answer)
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports are plain data")
}

/// A reader that has gone away does not change the exit status.
fn print(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
