//! Where a verdict covers less than it may seem to: code that only other builds compile or check,
//! and code that the harness never runs, which is proved for free.

use crashproof_binary::Architecture;
use crashproof_build::{Caveat, Difference, Request};
use crashproof_bundle::report::Warning;
use crashproof_bundle::{Places, plain};
use crashproof_prove::Outcome;

use crate::compile::Compiled;

pub const OPTIMISED_AWAY: &str = "a call whose result is not used may be optimised away; store the result in a `volatile` variable";

/// One warning for each line at which another build may differ, in groups that share a note.
pub fn of_build(compiled: &Compiled) -> Vec<(Vec<Warning>, &'static str)> {
    let warning = |caveat: &Caveat| Warning {
        message: message(caveat, compiled.program.architecture),
        file: plain(&caveat.file),
        line: caveat.line,
    };
    let caveats = compiled.built.caveats();
    let groups = caveats.chunk_by(|a, b| a.difference == b.difference);
    let groups = groups.map(|all| (all.iter().map(warning).collect(), note(all[0].difference)));
    groups.collect()
}

fn message(caveat: &Caveat, target: Architecture) -> String {
    let name = caveat.name;
    match caveat.difference {
        Difference::Architecture => {
            format!("this tests `{name}`, which the {target} build does not define")
        }
        Difference::RustTarget => {
            format!("this tests `{name}`, and the build is for {target} with musl")
        }
        Difference::RustFuzzing => format!("this tests `{name}`, which this build sets"),
        Difference::Glibc => format!("this tests `{name}`, which musl does not define"),
        Difference::FuzzingMode => format!("this tests `{name}`, which this build defines"),
        Difference::SanitizerTest => format!("this tests for a sanitizer, with `{name}`"),
        Difference::Exemption => format!("`{name}` may turn off the sanitizer's checks"),
        Difference::Vector => format!("the alignment of a vector (`{name}`) is not checked"),
        Difference::Poisoning => format!("poisoning by `{name}` is ignored"),
    }
}

fn note(difference: Difference) -> &'static str {
    match difference {
        Difference::Architecture | Difference::RustTarget => {
            "the verdict says nothing about code that only other architectures compile"
        }
        Difference::Glibc => "the verdict says nothing about code that is compiled only with glibc",
        Difference::FuzzingMode | Difference::SanitizerTest | Difference::RustFuzzing => {
            "the build that you ship may compile other code here, of which the verdict says nothing"
        }
        Difference::Exemption => "an overflow in a function with this attribute may be no crash",
        Difference::Vector => {
            "other processors fault on a vector at an address that its type does not allow"
        }
        Difference::Poisoning => "an access to memory that the program has poisoned is no crash",
    }
}

/// For a finished proof.
pub fn of_reach(places: &Places, request: &Request, outcome: &Outcome) -> Option<Warning> {
    let (file, line) = places.harness()?;
    let reached = places.lines(outcome.reached.iter().copied());
    // The byte before a return address lies in the call.
    let calls = outcome.checks.iter().map(|back| back - 1);
    let has_library = request.files.len() > 1 || request.is_rust();
    let message = if has_library && reached.iter().all(|place| place.0 == file) {
        "the proof reaches no code of yours outside this file"
    } else if request.checks.sanitizers.address
        && !request.is_rust()
        && places.lines(calls).is_empty()
    {
        "the proof reaches no checked access of memory in your code"
    } else {
        return None;
    };
    Some(Warning {
        message: message.into(),
        file,
        line,
    })
}
