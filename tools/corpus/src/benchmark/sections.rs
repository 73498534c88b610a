//! The sections of the page that can be measured and rewritten on their own.

use std::collections::BTreeMap;

use super::table::{NONE, RUN_COLUMNS, run_cells, table};
use super::{DEEP_PATIENCE, Results, Row};
use crate::metadata::Group;

/// The groups of each section.
pub const GROUPS: [&[Group]; 3] = [
    &[Group::Upstream],
    &[Group::Bugs, Group::Reports],
    &[Group::Deep],
];

pub fn has_own(group: Group) -> bool {
    GROUPS.concat().contains(&group)
}

pub(super) fn all(results: &Results) -> Vec<String> {
    let writers: [fn(&Results, &[&Row]) -> String; 3] = [upstream, crashes, hints];
    let each = GROUPS
        .into_iter()
        .zip(writers)
        .filter_map(|(groups, write)| {
            let rows = Vec::from_iter(
                results
                    .rows
                    .iter()
                    .filter(|row| groups.contains(&row.target.metadata.group)),
            );
            (!rows.is_empty()).then(|| write(results, &rows))
        });
    each.collect()
}

fn origin(results: &Results, names: &str) -> String {
    format!(
        "`corpus/benchmark {names} --timeout {}` rewrites this section alone. These figures are from {},\nwith {}.",
        results.limit.as_secs(),
        results.machine.hardware,
        results.machine.software,
    )
}

fn hints(results: &Results, rows: &[&Row]) -> String {
    let line = |row: &&Row| {
        let lines = row
            .run
            .report
            .hints
            .as_ref()
            .map(|h| [h.lines, h.lemma_lines].map(|n| n.to_string()));
        let lines = lines.unwrap_or([NONE; 2].map(String::from));
        [
            vec![row.target.name.clone()],
            lines.into(),
            run_cells(&row.run),
        ]
        .concat()
    };
    let header = format!("Target | Lines of hints | Lines of lemmas | {RUN_COLUMNS}");
    format!(
        "## Proofs with hints\n\n{}\n\n{}\n\
         The hints are model-written, and lie in `corpus/hints/`. Empty lines and `//` comments are not \
         counted,\nnor is the library that comes with crashproof. No result of an earlier run is reused, \
         and the limit is {} s.\n",
        origin(results, "deep"),
        table(&header, rows.iter().map(line)),
        (results.limit * DEEP_PATIENCE).as_secs(),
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

fn upstream(results: &Results, rows: &[&Row]) -> String {
    let lines = rows.iter().map(|row| {
        [
            vec![row.target.name.clone()],
            run_cells(&row.run),
            vec![main_cause(row)],
        ]
        .concat()
    });
    let count = |is_counted: fn(&Row) -> bool| rows.iter().filter(|row| is_counted(row)).count();
    format!(
        "## Libraries' own harnesses\n\n{}\n\n\
         Of {} unmodified harnesses, with no hints, **{} are proved** and **{} get a crash**. {} are known to have a bug.\n\
         The comments in `corpus/crashproof.toml` say what each proof would take; they are model-written.\n\n{}",
        origin(results, "upstream"),
        rows.len(),
        count(|row| row.run.is_proved()),
        count(|row| row.run.has_crashed()),
        count(|row| row.target.metadata.has_bug()),
        table(&format!("Target | {RUN_COLUMNS} | Main cause"), lines),
    )
}

fn crashes(results: &Results, rows: &[&Row]) -> String {
    let seconds = |time: Option<f64>| time.map_or(NONE.to_owned(), |time| format!("{time:.1}"));
    let own = |row: &Row| {
        row.run
            .has_crashed()
            .then_some(row.run.report.seconds.prove)
    };
    let lines = rows.iter().map(|row| {
        let report = &row.run.report;
        vec![
            row.target.name.clone(),
            format!("`{}`", row.target.metadata.group),
            seconds(own(row)),
            report.kind.clone().unwrap_or(NONE.to_owned()),
            report.found_by.clone().unwrap_or(NONE.to_owned()),
            (report.input.as_ref()).map_or(NONE.to_owned(), |input| input.bytes.to_string()),
            row.libfuzzer.map_or("not run".to_owned(), seconds),
        ]
    });
    let missed = rows.iter().filter(|row| !row.run.has_crashed());
    let excuses = missed.filter_map(|Row { target, .. }| {
        Some(format!(
            "- {}: {}.\n",
            target.name,
            target.metadata.missed.as_ref()?
        ))
    });
    let theirs = || {
        rows.iter()
            .filter_map(|row| Some((own(row), row.libfuzzer??)))
    };
    format!(
        "## Crashes beside libFuzzer\n\n{}\n\n\
         Each tool has that time, every core, and no seeds or dictionary. crashproof's prover runs too. libFuzzer runs a native build with\n\
         AddressSanitizer and the same traps, with `-fork` and otherwise its defaults. Times are until the\n\
         first crash, without the build. A library may have several bugs, and any of them counts.\n\n{}\n\
         crashproof finds **{} of {}**, and libFuzzer **{}**. Of those, crashproof finds {} within twice libFuzzer's time plus 10 s.\n\
         Why some are missed:\n\n{}",
        origin(results, "bugs reports"),
        table(
            "Target | Group | crashproof, s | Kind | Found by | Shortened input, bytes | libFuzzer, s",
            lines
        ),
        rows.iter().filter(|row| row.run.has_crashed()).count(),
        rows.len(),
        theirs().count(),
        theirs()
            .filter(|(own, time)| own.is_some_and(|own| own <= 2.0 * time + 10.0))
            .count(),
        excuses.collect::<String>(),
    )
}
