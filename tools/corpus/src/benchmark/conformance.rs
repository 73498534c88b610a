//! The section on specifications: the proof of each target of `conforms`.

use std::fs;

use anyhow::{Context, Result};

use super::bench::{Bench, PATIENCE};
use super::table::{RUN_COLUMNS, run_cells, table};
use crate::metadata::Group;
use crate::target::Target;

fn line(bench: &Bench, target: &Target) -> Result<Vec<String>> {
    let run = bench.prove_target(target)?;
    let path = target.file("--spec=")?.context("it has no specification")?;
    let specification = fs::read_to_string(path)?;
    let lines = specification.lines().filter(|it| !it.trim().is_empty());
    let hints = run.report.hints.as_ref().context("it has no hints")?;
    let counts = [lines.count() as u64, hints.lines, hints.lemma_lines];
    let names = [
        target.name.clone(),
        target.metadata.library.clone().unwrap_or_default(),
    ];
    Ok([
        &names[..],
        &counts.map(|it| it.to_string()),
        &run_cells(&run),
    ]
    .concat())
}

pub fn section(bench: &Bench) -> Result<String> {
    let lines = Target::of(&[Group::Conforms])?
        .into_iter()
        .map(|target| line(bench, &target));
    let header = format!(
        "Target | Library | Lines of specification | Lines of hints | Lines of lemmas | {RUN_COLUMNS}"
    );
    Ok(format!(
        "## Conformance\n\n{}\n\n\
         The specifications in `specs/` are model-written, as are the harnesses, hints and lemmas in `corpus/conforms/`.\n\
         Empty lines are not counted. The kernel's time includes the lemmas and the runs on the examples. The limit is {} s.\n\n{}",
        bench.origin("conformance"),
        PATIENCE.as_secs(),
        table(&header, lines.collect::<Result<Vec<_>>>()?.into_iter()),
    ))
}
