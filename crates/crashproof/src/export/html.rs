//! One page that needs no other file, and has no script.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{DebugInfo, Program};
use crashproof_bundle::names::DEBUG;
use crashproof_bundle::report::Verdict;
use crashproof_bundle::{self as bundle, Places, reached};
use crashproof_driver::{Error, stored_sources};
use html_escape::encode_text;

use super::{Finding, Kind, Target};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Crashing,
    Open,
    Proved,
    /// Reached, in a target that is not proved.
    Quiet,
    Unreached,
}

impl State {
    /// Its class, and its name.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            State::Crashing => ("crash", "crashing"),
            State::Open => ("open", "open"),
            State::Proved => ("proved", "proved"),
            State::Quiet => ("quiet", "no open check"),
            State::Unreached => ("unreached", "not reached"),
        }
    }
}

type States = BTreeMap<(String, u32), State>;

fn states(target: &Target, places: &Places, findings: &[Finding]) -> Result<States, Error> {
    let program = Program::parse(&bundle::required(&target.folder, DEBUG)?)?;
    let (mut all, reached) = (States::new(), reached::stored(&target.folder, &program)?);
    // A prover that was stopped has not seen all that can be reached.
    let state = match &target.report.verdict {
        Verdict::Proved(_) if !reached.is_empty() && target.damage.is_none() => {
            all.extend(
                places
                    .debug
                    .lines_with_code()?
                    .into_iter()
                    .map(|place| (place, State::Unreached)),
            );
            State::Proved
        }
        _ => State::Quiet,
    };
    all.extend(
        places
            .lines(reached)
            .into_iter()
            .map(|place| (place, state)),
    );
    for finding in findings
        .iter()
        .filter(|finding| finding.kind != Kind::Warning)
    {
        let state = if finding.kind <= Kind::Difference {
            State::Crashing
        } else {
            State::Open
        };
        all.extend(
            finding
                .place
                .map(|(file, line)| ((file.to_owned(), line), state)),
        );
    }
    Ok(all)
}

/// `id` names the file within the page.
fn listing(
    id: &str,
    (file, lines): (&str, &BTreeMap<u32, &[u8]>),
    states: &States,
    findings: &[Finding],
) -> String {
    let (mut rows, mut counts, mut is_open) = (String::new(), BTreeMap::new(), false);
    for (number, text) in lines {
        let state = states.get(&(file.to_owned(), *number));
        let (class, name) = state.map_or((String::new(), ""), |state| {
            *counts.entry(*state).or_insert(0) += 1;
            (format!(" class={}", state.words().0), state.words().1)
        });
        let text = String::from_utf8_lossy(text);
        rows += &format!(
            "<tr id={id}-{number}{class}><td>{number}<td>{name}<td>{}\n",
            encode_text(&text)
        );
        let here = findings
            .iter()
            .filter(|finding| finding.place == Some((file, *number)));
        for (text, is_crash) in BTreeSet::from_iter(
            here.map(|finding| (&finding.text, finding.kind <= Kind::Difference)),
        ) {
            let class = if is_crash { "crash" } else { "open" };
            // A browser opens the page at the first such row.
            rows += &format!(
                "<tr class='why {class}' tabindex=-1 autofocus><td><td><td>{}\n",
                encode_text(text)
            );
            is_open = true;
        }
    }
    if counts.is_empty() && !is_open {
        return String::new();
    }
    let badge = |(state, count): (State, u32)| {
        format!(
            " <span class={}>{count} {}</span>",
            state.words().0,
            state.words().1
        )
    };
    format!(
        "<details{}><summary><code>{}</code>{}</summary><div><table>\n{rows}</table></div></details>\n",
        if is_open { " open" } else { "" },
        encode_text(file),
        String::from_iter(counts.into_iter().map(badge)),
    )
}

fn section(index: usize, target: &Target) -> Result<String, Error> {
    let (sources, findings) = (stored_sources(&target.folder)?, target.findings());
    let debug = DebugInfo::parse(&bundle::required(&target.folder, DEBUG)?)?;
    let files = crashproof_build::files_of(&sources);
    let own_files = sources.iter().flat_map(|source| source.parts.keys());
    let states = states(target, &Places::new(&debug, own_files), &findings)?;
    let id = |file: &str| {
        Some(format!(
            "t{index}-{}",
            files.keys().position(|other| other == file)?
        ))
    };
    let meaning = match target.report.verdict {
        _ if target.damage.is_some() => {
            "The report's verdict does not count. Prove the target again."
        }
        Verdict::Proved(_) if target.report.specification.is_some() => {
            "No input below 64 MiB crashes this binary, and its specification allows every reply that it gives. Nothing is claimed of lines that the harness does not reach."
        }
        Verdict::Differs(_) => {
            "The specification does not allow this binary's reply to the bundle's difference.bin."
        }
        Verdict::Proved(_) => {
            "No input below 64 MiB crashes this binary. Nothing is claimed of lines that the harness does not reach."
        }
        Verdict::Crash(_) => "The bundle's crash.bin kills this binary.",
        Verdict::Undecided(_) => {
            "Nothing is proved until every check is closed. Paths past an open check may not have been followed."
        }
    };
    let patched = if target.report.patched {
        " The sources are patched."
    } else {
        ""
    };
    let (verdict, hash) = (
        target.verdict().0,
        encode_text(&target.report.program.sha256),
    );
    let mut text = format!(
        "<h2 id=t{index}>{} <span class={verdict}>{verdict}</span></h2>\n<p>{meaning}{patched}<br><small>sha256 {hash}</small>\n<ul>",
        encode_text(&target.name),
    );
    for finding in &findings {
        let link = |(file, line)| {
            Some(format!(
                "<a href=#{}-{line}>{}:{line}</a> ",
                id(file)?,
                encode_text(file)
            ))
        };
        text += &format!(
            "<li>{}{}\n",
            finding.place.and_then(link).unwrap_or_default(),
            encode_text(&finding.text)
        );
    }
    text += "</ul>\n";
    for (file, lines) in &files {
        text += &listing(
            &id(file).unwrap_or_default(),
            (file, lines),
            &states,
            &findings,
        );
    }
    Ok(text)
}

pub(super) fn page(targets: &[Target]) -> Result<String, Error> {
    let (mut rows, mut sections) = (String::new(), String::new());
    for (index, target) in targets.iter().enumerate() {
        let (verdict, detail) = target.verdict();
        let (name, detail) = (encode_text(&target.name), encode_text(&detail));
        rows += &format!(
            "<tr><td><a href=#t{index}>{name}</a><td><span class={verdict}>{verdict}</span><td>{detail}\n"
        );
        sections += &section(index, target)?;
    }
    Ok(format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content='width=device-width, initial-scale=1'>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>crashproof</title>\n<style>\n{}</style>\n<h1>crashproof</h1>\n\
         <p>These are the verdicts that the bundles state. <code>crashproof check</code> confirms a proof.\n\
         <table>\n<tr><th>Target<th>Verdict<th>\n{rows}</table>\n{sections}",
        include_str!("page.css"),
    ))
}
