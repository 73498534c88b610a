//! The section on how cost grows with the size of a program.

use anyhow::{Result, ensure};

use super::bench::Bench;
use super::generated;
use super::table::{RUN_COLUMNS, run_cells, table};
use crate::tool::Run;

type Generator = fn(usize) -> String;

/// Each with the two sizes at which its instructions, with the runtime's, are about as 1 to 10.
const FORMS: [(&str, Generator, [usize; 2]); 2] = [
    ("wide", generated::wide, [16, 220]),
    ("deep", generated::deep, [12, 168]),
];

pub fn section(bench: &Bench) -> Result<String> {
    let (mut lines, mut conclusions) = (Vec::new(), String::new());
    for (form, program, sizes) in FORMS {
        let runs = sizes.map(|size| bench.prove_text(&format!("{form}-{size}"), &program(size)));
        let runs: Vec<Run> = runs.into_iter().collect::<Result<_>>()?;
        ensure!(
            runs.iter().all(Run::is_proved),
            "a {form} program is not proved"
        );
        for (size, run) in sizes.iter().zip(&runs) {
            lines.push([vec![form.to_owned(), size.to_string()], run_cells(run)].concat());
        }
        let factor = |figure: fn(&Run) -> f64| figure(&runs[1]) / figure(&runs[0]);
        conclusions += &format!(
            "- A {form} program with {:.1} times the instructions takes **{:.1} times the time** and **{:.1} times the memory**.\n  \
             The prover's time alone grows {:.1}-fold, and the kernel's {:.1}-fold.\n",
            factor(|run| (run.report.coverage.as_ref()).map_or(0.0, |it| it.instructions as f64)),
            factor(|run| run.measured.seconds),
            factor(|run| run.measured.peak_bytes as f64),
            factor(|run| run.report.seconds.prove),
            factor(|run| run.report.seconds.kernel),
        );
    }
    Ok(format!(
        "## Growth with size\n\n{}\n\n\
         A generated harness runs many small decoders on its input. They are of four kinds, each with loops and with\n\
         constants of its own. A *wide* program calls them one after the other. In a *deep* one, each function runs a\n\
         decoder and calls the next function, and every tenth does that in a loop, so that calls and loops nest.\n\n{}\n{conclusions}",
        bench.origin("growth"),
        table(&format!("Form | Decoders | {RUN_COLUMNS}"), lines)
    ))
}
