//! The section on real bugs.

use anyhow::Result;

use super::bench::Bench;
use super::libfuzzer;
use super::table::{NONE, table};
use crate::metadata::Group;
use crate::target::{self, Target};
use crate::tool::Run;

struct Row {
    target: Target,
    run: Run,
    /// How long libFuzzer took to find a crash, if it found one.
    libfuzzer: Option<f64>,
}

pub fn section(bench: &Bench) -> Result<String> {
    let mut rows = Vec::new();
    for target in Target::of(&[Group::Bugs, Group::Reports])? {
        let (run, request) = (bench.prove_target(&target)?, target.request()?);
        let what = format!(
            "libFuzzer {} {:?}",
            target::digest(&request, &[]),
            bench.limit
        );
        let libfuzzer = bench.once(&what, || libfuzzer::time_to_crash(&request, bench.limit))?;
        rows.push(Row {
            target,
            run,
            libfuzzer,
        });
    }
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
            seconds(row.libfuzzer),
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
            .filter_map(|row| Some((own(row), row.libfuzzer?)))
    };
    Ok(format!(
        "## Crashes beside libFuzzer\n\n{}\n\n\
         Each tool has that time, every core, and no seeds or dictionary. crashproof's prover runs too. libFuzzer runs a native build with\n\
         AddressSanitizer and the same traps, with `-fork` and otherwise its defaults. Times are until the\n\
         first crash, without the build. A library may have several bugs, and any of them counts.\n\n{}\n\
         crashproof finds **{} of {}**, and libFuzzer **{}**. Of those, crashproof finds {} within twice libFuzzer's time plus 10 s.\n\
         Why some are missed:\n\n{}",
        bench.origin("crashes"),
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
    ))
}
