//! Tries a crashing input on a build for this machine, with clang's own AddressSanitizer.

use std::process::Command;
use std::time::{Duration, Instant};

use crashproof_build::{Clang, Request};
use crashproof_bundle::report::Native;
use crashproof_cache::{scratch, write};
use crashproof_process::logged;
use crashproof_search::hunt::time_left;
use crashproof_search::libfuzzer::{Harness, kind};

use crate::{Error, Events, Step};

const LONGEST_RUN: Duration = Duration::from_secs(60);
/// A native build takes up to so many times as long as ours.
const BUILD_FACTOR: u32 = 2;

/// A Rust target has no native build, nor has a harness that gives a reply.
fn clang_for(request: &Request) -> Option<Clang> {
    Clang::find()
        .ok()
        .filter(|_| !request.is_rust() && !request.is_answering())
}

/// Gives nothing if clang is not installed. `build` is how long our own build took.
pub fn replay(
    request: &Request,
    input: &[u8],
    build: Duration,
    deadline: Option<Instant>,
    events: Events,
) -> Result<Option<Native>, Error> {
    let Some(clang) = clang_for(request) else {
        return Ok(None);
    };
    let has_time = || time_left(deadline, Duration::MAX) >= BUILD_FACTOR * build;
    if !has_time() {
        return Ok(Some(unknown("time ran out")));
    }
    let _step = events.start(Step::ReplayNatively);
    let try_on = |built: Result<_, _>| match built {
        Ok(program) => run(&program, request, input, deadline),
        Err(_) => Ok(unknown(
            "it does not build with clang; `crashproof fuzz` shows why",
        )),
    };
    // A maintainer's own fuzzer is most likely this one.
    let plain = try_on(clang.build_plainly(request))?;
    let plainly = match plain {
        Native::Crashes { kind, .. } => {
            return Ok(Some(Native::Crashes {
                kind,
                plainly: Some(true),
            }));
        }
        Native::Unknown { .. } => return Ok(Some(plain)),
        Native::Survives if !has_time() => {
            return Ok(Some(unknown(
                "plain -fsanitize=address survives, and time ran out",
            )));
        }
        Native::Survives => Some(false),
    };
    Ok(Some(match try_on(clang.build_like_ours(request))? {
        Native::Crashes { kind, .. } => Native::Crashes { kind, plainly },
        other => other,
    }))
}

/// The build for the search's libFuzzer. There is none without clang.
pub fn for_search(request: &Request) -> Result<Option<Harness>, Error> {
    let Some(clang) = clang_for(request) else {
        return Ok(None);
    };
    let (native, steps) = clang.plan(request)?;
    Ok(Some(Harness::new(
        native.into_parts(),
        steps,
        request.may_return_null(),
        request.checks.allow_exit,
    )))
}

fn unknown(why: &str) -> Native {
    Native::Unknown {
        why: why.to_owned(),
    }
}

fn run(
    program: &crashproof_build::Native,
    request: &Request,
    input: &[u8],
    deadline: Option<Instant>,
) -> Result<Native, Error> {
    let folder = scratch()?;
    write(&folder.path().join("input"), input)?;
    let mut command = Command::new(program.path());
    command.current_dir(folder.path());
    command.args(["-rss_limit_mb=0", "input"]);
    let may_fail = u8::from(request.may_return_null());
    let options = format!("detect_leaks=0:symbolize=0:allocator_may_return_null={may_fail}");
    let (status, log) = logged(
        command.env("ASAN_OPTIONS", options),
        time_left(deadline, LONGEST_RUN),
    )?;
    let crashes = |kind| Native::Crashes {
        kind,
        plainly: None,
    };
    Ok(match (status, kind(&log)) {
        (None, _) => unknown("time ran out"),
        (Some(status), _) if status.success() => Native::Survives,
        (_, Some(kind)) if request.checks.allow_exit && kind.ends_with("exited") => {
            Native::Survives
        }
        (_, Some(kind)) => crashes(kind),
        (_, None) if log.contains("Running: ") => crashes("deadly-signal".to_owned()),
        (_, None) => unknown("the native build does not start"),
    })
}
