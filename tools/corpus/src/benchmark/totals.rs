//! How many entry points of how many libraries are proved, and at what cost.

use std::collections::BTreeSet;

use super::bench::Bench;
use super::table::{median, table};
use crate::metadata::Group;
use crate::target::Target;
use crate::tool::Run;

/// The start of the warning for a proof that the optimiser has left nothing of the library.
const NO_LIBRARY: &str = "the proof reaches no code of yours";

pub struct Row {
    pub target: Target,
    pub run: Run,
}

impl Row {
    fn counts(&self) -> bool {
        let mut warnings = self.run.report.warnings.iter();
        self.run.is_proved()
            && self.target.metadata.library.is_some()
            && !warnings.any(|it| it.message.starts_with(NO_LIBRARY))
    }
}

fn line(name: &str, rows: &[&Row]) -> Vec<String> {
    let libraries = BTreeSet::from_iter(rows.iter().map(|row| &row.target.metadata.library));
    let seconds = Vec::from_iter(rows.iter().map(|row| row.run.measured.cpu_seconds));
    let most = seconds.iter().copied().fold(0.0, f64::max);
    vec![
        name.to_owned(),
        rows.len().to_string(),
        libraries.len().to_string(),
        format!("{:.0}", seconds.iter().sum::<f64>()),
        format!("{:.1}", median(&seconds)),
        format!("{most:.1}"),
    ]
}

fn first_try(rows: &[Row], group: Group) -> (usize, usize) {
    let own = rows
        .iter()
        .map(|row| &row.target.metadata)
        .filter(|it| it.group == group);
    let tries = Vec::from_iter(own.filter_map(|it| it.proved_at_first_try));
    (tries.iter().filter(|it| **it).count(), tries.len())
}

pub fn section(bench: &Bench, rows: &[Row]) -> String {
    type Test = fn(&Row) -> bool;
    let kinds: [(&str, Test); 8] = [
        ("**All**", |_| true),
        ("With the library's own harness, unmodified", |row| {
            row.target.has_own_harness()
        }),
        ("With our harness", |row| !row.target.has_own_harness()),
        ("With no hints", |row| row.run.report.hints.is_none()),
        ("With hints", |row| row.run.report.hints.is_some()),
        ("C and C++", |row| row.target.metadata.group != Group::Rust),
        ("Rust", |row| row.target.metadata.group == Group::Rust),
        ("After a patch of a real crash", |row| {
            row.run.report.patched
        }),
    ];
    let lines = kinds.into_iter().filter_map(|(name, is_of_kind)| {
        let own = Vec::from_iter(rows.iter().filter(|row| row.counts() && is_of_kind(row)));
        (!own.is_empty()).then(|| line(name, &own))
    });
    let header = "Proved | Entry points | Libraries | CPU time, s | Median, s | Most, s";
    let ((own, tried), (fresh, chosen)) =
        (first_try(rows, Group::Own), first_try(rows, Group::Fresh));
    format!(
        "## Totals\n\n{}\nThe same run rewrites the next three sections, which have its rows.\n\n{}\n\
         A proof counts only if it reaches code of its library. Most of these entry points are small, and were chosen\n\
         because they looked within reach, so [the group `upstream`](#the-group-upstream) is the better guide to a large harness.\n\
         Before the prover was improved on them, it proved {own} of the {tried} targets of `own`, in 12 s each, and {fresh} of the {chosen} of `fresh`.\n",
        bench.origin("proofs"),
        table(header, lines),
    )
}
