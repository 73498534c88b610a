//! The `crashproof` command. Verdicts go to standard output; progress, warnings and errors go to
//! standard error.

mod args;
mod bundle;
mod check;
mod error;
mod places;
mod progress;
mod prove;
mod render;
mod replay;
mod report;
mod trace;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use crashproof_process::{end_cleanly_on_signals, uninterrupted};
use serde::Serialize;

use args::{Arguments, Command};
use error::Error;
use report::Verdict;

const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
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
    match command {
        Command::Prove(arguments) => {
            let report = prove::run(arguments)?;
            print(&if json {
                to_json(&report)
            } else {
                render::report(&report, &arguments.out)
            });
            Ok(match report.verdict {
                Verdict::Proved(_) => 0,
                Verdict::Crash(_) => 1,
                Verdict::Undecided(_) => 3,
            })
        }
        Command::Check { bundle } => {
            let review = check::run(bundle)?;
            print(&if json {
                to_json(&review)
            } else {
                render::review(&review, bundle)
            });
            Ok(match review.decision {
                check::Decision::Accepted { .. } => 0,
                check::Decision::Rejected { .. } => 1,
            })
        }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports are plain data")
}

/// A reader that has gone away does not change the exit status.
fn print(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
