//! Runs Frama-C's Eva on a harness, and counts its alarms about what crashproof proves.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use crashproof_build::Request;
use crashproof_cache::{scratch, write};

use serde::{Deserialize, Serialize};

use super::bench::Bench;
use super::machine::FRAMA_C;
use super::table::table;
use crate::measure::measure;
use crate::metadata::Group;
use crate::target::{self, Target};

const DRIVER: &str = include_str!("eva.c");

/// The same assumptions as a proof's: `malloc` succeeds, and what does not crash is no alarm.
pub const OPTIONS: &[&str] = &[
    "-machdep=gcc_x86_64",
    "-main=any_input",
    "-eva",
    "-eva-no-print",
    "-eva-no-show-progress",
    "-eva-no-alloc-returns-null",
    "-no-warn-signed-overflow",
    "-no-warn-left-shift-negative",
    "-no-warn-pointer-downcast",
    "-eva-warn-undefined-pointer-comparison=none",
];

/// Without these, Eva would neither check nor follow such copies.
const BUILTINS: &str = "-D__builtin_memcpy=memcpy -D__builtin_memmove=memmove";

#[derive(Serialize, Deserialize)]
pub enum Analysis {
    Finished {
        seconds: f64,
        alarms: Alarms,
    },
    TimedOut,
    /// It could not parse the sources, or gave up.
    Failed,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alarms {
    /// A proof says nothing against these.
    pub uninitialised: usize,
    pub other: usize,
}

pub fn section(bench: &Bench) -> Result<String> {
    let mut lines = Vec::new();
    for target in Target::of(&[Group::Stateful, Group::Fresh])? {
        let request = target.request()?;
        let what = format!("Eva {} {:?}", target::digest(&request, &[]), bench.limit);
        let [time, alarms] = match bench.once(&what, || analyse(&request, bench.limit))? {
            Analysis::Finished { seconds, alarms } => [
                format!("{seconds:.1}"),
                format!("{} (+{})", alarms.other, alarms.uninitialised),
            ],
            Analysis::TimedOut => ["timed out", "-"].map(String::from),
            Analysis::Failed => ["failed", "-"].map(String::from),
        };
        lines.push(vec![target.name, time, alarms]);
    }
    let (origin, table) = (
        bench.origin("eva"),
        table("Target | Eva, s | Eva's alarms", lines),
    );
    Ok(format!("## Eva's alarms\n\n{origin}\n\n{table}"))
}

pub fn analyse(request: &Request, limit: Duration) -> Result<Analysis> {
    let folder = scratch()?;
    let driver = folder.path().join("any_input.c");
    write(&driver, DRIVER)?;
    // Frama-C hands its preprocessor's options to a shell; in a file they stay as they are.
    let quoted = request.preprocessor_options().into_iter();
    let quoted: String = quoted.map(|option| format!("{option:?}\n")).collect();
    let file = folder.path().join("options");
    write(&file, quoted + BUILTINS)?;

    let mut eva = Command::new(FRAMA_C);
    eva.arg(format!("-cpp-extra-args=@'{}'", file.display()));
    eva.args(OPTIONS);
    let measured = measure(eva.arg(driver).args(&request.files), limit)?;
    Ok(match measured.status {
        None => Analysis::TimedOut,
        Some(status) if !status.success() => Analysis::Failed,
        Some(_) => Analysis::Finished {
            seconds: measured.seconds,
            alarms: alarms(&measured.output),
        },
    })
}

/// Each distinct message of the class `eva:alarm` counts once, unless it is about our driver.
fn alarms(log: &str) -> Alarms {
    let messages = log.split("\n[").filter(|m| m.starts_with("eva:alarm]"));
    let messages = messages.filter(|message| !message.contains("any_input.c:"));
    let messages: BTreeSet<Vec<&str>> = messages.map(|m| m.split_whitespace().collect()).collect();
    let is_uninitialised = |words: &&Vec<&str>| {
        let mut words = words.iter();
        words.any(|word| *word == "uninitialized" || word.starts_with("'initialization"))
    };
    let uninitialised = messages.iter().filter(is_uninitialised).count();
    Alarms {
        uninitialised,
        other: messages.len() - uninitialised,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alarms_are_counted_once_and_by_kind() {
        let log = r"[eva] Initial state computed
[eva:alarm] /tmp/any_input.c:12: Warning:
  function Frama_C_make_unknown: precondition 'valid_p' got status unknown.
[eva:alarm] a.c:2: Warning:
  accessing uninitialized left-value. assert \initialized(p);
[eva:alarm] a.c:2: Warning: out of bounds read. assert \valid_read(p);
[eva:alarm] a.c:2: Warning:
  out of bounds read. assert \valid_read(p);
[eva:alarm] a.c:3: Warning:
  function memcpy: precondition 'valid_dest' got status unknown.
[eva] done for function any_input";
        let (uninitialised, other) = (1, 2);
        assert_eq!(
            alarms(log),
            Alarms {
                uninitialised,
                other
            }
        );
    }
}
