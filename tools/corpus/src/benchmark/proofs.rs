//! The sections on proofs: one run of each target that has no known bug, and of each of `upstream`.

use std::collections::BTreeMap;

use anyhow::Result;

use super::bench::Bench;
use super::table::{NONE, RUN_COLUMNS, run_cells, table};
use super::totals::{self, Row};
use crate::metadata::Group;
use crate::target::Target;

pub fn sections(bench: &Bench) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for target in Target::all()? {
        if !matches!(
            target.metadata.group,
            Group::Bugs | Group::Reports | Group::Conforms | Group::Lean
        ) {
            let run = bench.prove_target(&target)?;
            rows.push(Row { target, run });
        }
    }
    let (upstream, others): (Vec<_>, Vec<_>) = rows
        .iter()
        .partition(|it| it.target.metadata.group == Group::Upstream);
    let (hinted, plain): (Vec<_>, Vec<_>) = others
        .into_iter()
        .partition(|it| it.run.report.hints.is_some());
    Ok(vec![
        totals::section(bench, &rows),
        without_hints(&plain),
        with_hints(&hinted),
        own_harnesses(&upstream),
    ])
}

fn without_hints(rows: &[&Row]) -> String {
    let line = |row: &&Row| {
        let names = vec![
            row.target.name.clone(),
            format!("`{}`", row.target.metadata.group),
        ];
        [names, run_cells(&row.run), vec![main_cause(row)]].concat()
    };
    let header = format!("Target | Group | {RUN_COLUMNS} | Main cause");
    format!(
        "## Proofs with no hints\n\n{}",
        table(&header, rows.iter().map(line))
    )
}

fn with_hints(rows: &[&Row]) -> String {
    let line = |row: &&Row| {
        let hints = row.run.report.hints.iter();
        let lines = hints.flat_map(|it| [it.lines, it.lemma_lines].map(|count| count.to_string()));
        [
            vec![row.target.name.clone()],
            lines.collect(),
            run_cells(&row.run),
        ]
        .concat()
    };
    let header = format!("Target | Lines of hints | Lines of lemmas | {RUN_COLUMNS}");
    format!(
        "## Proofs with hints\n\n\
         The hints are model-written, and lie in `corpus/hints/`. Empty lines and `//` comments are not \
         counted,\nnor is the library that comes with crashproof.\n\n{}",
        table(&header, rows.iter().map(line)),
    )
}

/// The commonest kind of its open checks, and the function that took the prover's time if that ran out.
fn main_cause(row: &Row) -> String {
    let (report, mut kinds) = (&row.run.report, BTreeMap::new());
    for check in &report.open {
        *kinds.entry(&check.kind).or_insert(0) += 1;
    }
    let commonest = kinds.into_iter().max_by_key(|(_, count)| *count);
    let open = commonest
        .map(|(kind, count)| format!("{count} of {} open checks are `{kind}`", report.open.len()));
    let function = report
        .stopped
        .as_ref()
        .and_then(|it| it.function.as_deref());
    let name = function.and_then(|it| it.split(['(', '<', '|']).find(|part| !part.is_empty()));
    let parts = Vec::from_iter(
        open.into_iter()
            .chain(name.map(|it| format!("most steps in `{it}`"))),
    );
    if parts.is_empty() {
        NONE.to_owned()
    } else {
        parts.join("; ")
    }
}

fn own_harnesses(rows: &[&Row]) -> String {
    let line = |row: &&Row| {
        [
            vec![row.target.name.clone()],
            run_cells(&row.run),
            vec![main_cause(row)],
        ]
        .concat()
    };
    let count = |is_counted: fn(&Row) -> bool| rows.iter().filter(|row| is_counted(row)).count();
    format!(
        "## The group `upstream`\n\n\
         These are libraries' own harnesses, which were not chosen for being easy.\n\
         Of {}, with no hints, **{} are proved** and **{} get a crash**. {} are known to have a bug.\n\
         The comments in `corpus/crashproof.toml` say what each proof would take; they are model-written.\n\n{}",
        rows.len(),
        count(|row| row.run.is_proved()),
        count(|row| row.run.has_crashed()),
        count(|row| row.target.metadata.has_bug()),
        table(
            &format!("Target | {RUN_COLUMNS} | Main cause"),
            rows.iter().map(line)
        ),
    )
}
