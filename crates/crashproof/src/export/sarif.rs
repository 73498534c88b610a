//! SARIF 2.1.0. All targets are one run, as code scanning expects of one tool.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_driver::repository;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Kind, Target, place_of};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

struct Rule {
    id: &'static str,
    level: &'static str,
    summary: &'static str,
    meaning: &'static str,
    help: &'static str,
}

fn rule(kind: Kind) -> Rule {
    match kind {
        Kind::Crash => Rule {
            id: "crash",
            level: "error",
            summary: "An input crashes the harness.",
            meaning: "The input has killed the sanitized program. The target's bundle holds it as crash.bin.",
            help: "Replay it with `crashproof run BUNDLE BUNDLE/crash.bin`, mend the cause, and prove the target again.",
        },
        Kind::Difference => Rule {
            id: "difference",
            level: "error",
            summary: "The harness gives a reply that its specification does not allow.",
            meaning: "The program has given that reply under QEMU. The target's bundle holds the input as difference.bin.",
            help: "Mend the library, or name a tolerance in the specification, and prove the target again.",
        },
        Kind::Open => Rule {
            id: "open-check",
            level: "warning",
            summary: "A check is not proved. It is a bug, or needs a hint.",
            meaning: "The prover has not ruled out a crash here, and the search has found no input that causes one.",
            help: "`crashproof explain BUNDLE` shows what is known here, and what a hint must add.",
        },
        Kind::Warning => Rule {
            id: "limited-verdict",
            level: "note",
            summary: "The verdict covers less than it may seem to.",
            meaning: "A verdict is about one binary, and about the code in it that the harness reaches.",
            help: "See whether the code that the message names matters to you, and fuzz that natively with `crashproof fuzz`.",
        },
    }
}

fn in_repository(target: &Target, (file, line): (&str, u32)) -> (String, u32) {
    let path = repository::path_of(target.report.folder.as_deref(), file);
    (path.to_string_lossy().into_owned(), line)
}

fn location((file, line): (String, u32)) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&file, ESCAPED));
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.max(1) } } })
}

/// In a message, brackets would begin a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

/// For all the findings of one rule at one place. It tells of the first.
fn result(group: &[(&Target, Finding)]) -> Value {
    let (target, finding) = &group[0];
    let Rule { id, level, .. } = rule(finding.kind);
    let locate = |place| location(in_repository(target, place));
    let places = finding.stack.iter().filter_map(place_of);
    let frames = Vec::from_iter(places.map(|place| json!({ "location": locate(place) })));
    let calls = Vec::from_iter(frames.iter().rev());
    let if_any = |value| Vec::from_iter((!frames.is_empty()).then_some(value));
    let targets = BTreeSet::from_iter(group.iter().map(|(target, _)| &target.name));
    let mut properties = json!({ "target": target.name, "targets": targets });
    if let Some(kind) = finding.detail {
        properties["kind"] = kind.into();
    }
    let more = match group.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more at this line)"),
    };
    json!({
        "ruleId": id,
        "level": level,
        "message": message(&format!("{}: {}{more}", target.name, finding.text)),
        "locations": Vec::from_iter(finding.place.map(locate)),
        "stacks": if_any(json!({ "frames": frames })),
        "codeFlows": if_any(json!({ "threadFlows": [{ "locations": calls }] })),
        "properties": properties,
    })
}

pub(super) fn log(targets: &[Target]) -> Value {
    let rules = [Kind::Crash, Kind::Open, Kind::Warning, Kind::Difference]
        .map(rule)
        .map(|rule| {
            json!({
                "id": rule.id,
                "shortDescription": { "text": rule.summary },
                "fullDescription": { "text": rule.meaning },
                "help": { "text": rule.help },
                "defaultConfiguration": { "level": rule.level },
            })
        });
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for target in targets {
        for finding in target.findings() {
            let place = finding.place.map(|place| in_repository(target, place));
            let warning = (finding.kind == Kind::Warning).then(|| finding.text.clone());
            groups
                .entry((finding.kind, place, warning))
                .or_default()
                .push((target, finding));
        }
    }
    let results = groups.values().map(|group| result(group));
    let verdicts = targets
        .iter()
        .map(|target| json!({ "name": target.name, "verdict": target.verdict().0 }));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "crashproof", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": Vec::from_iter(results),
            "properties": { "targets": Vec::from_iter(verdicts) },
        }],
    })
}
