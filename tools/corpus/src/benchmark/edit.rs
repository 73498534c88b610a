//! The section on a second run, after an edit of one function.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crashproof_build::Request;

use super::bench::{Bench, FOLDER, PATIENCE};
use super::table::{median, table};
use crate::metadata::Group;
use crate::target::{self, Target};
use crate::tool::{self, Run};

const HARNESS: &str = "LLVMFuzzerTestOneInput";
/// It moves the code and the variables that come after it.
const STATEMENT: &str = "static volatile int runs; runs = 1;";

/// The request with a copy of its harness that begins with one more statement.
fn edited(mut request: Request, name: &str) -> Result<Request> {
    for file in &mut request.files {
        let mut text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
        let body = text.rfind(HARNESS);
        let Some(body) = body.and_then(|at| Some(at + text[at..].find('{')? + 1)) else {
            continue;
        };
        text.insert_str(body, STATEMENT);
        let folder = file.parent().context("a source lies in a folder")?;
        request.include_folders.push(folder.to_owned());
        let copy = Path::new(FOLDER).join(format!("{name}-edited"));
        *file = copy.with_extension(file.extension().unwrap_or_default());
        fs::write(file, text)?;
    }
    Ok(request)
}

fn both_runs(bench: &Bench, target: &Target) -> Result<[Run; 2]> {
    let (name, request, options) = (&target.name, target.request()?, target.options()?);
    let what = format!("edit {name} {}", target::digest(&request, &options));
    bench.once(&what, || {
        let bundle = Path::new(FOLDER).join(format!("{name}-edit"));
        let options = Vec::from_iter(options.iter().map(String::as_str));
        let fresh = [&options[..], &["--fresh"]].concat();
        let first = tool::prove(&request, &fresh, &bundle, PATIENCE)?;
        let second = tool::prove(&edited(request, name)?, &options, &bundle, PATIENCE)?;
        ensure!(
            first.is_proved() && second.is_proved(),
            "{name} is not proved twice"
        );
        Ok([first, second])
    })
}

pub fn section(bench: &Bench) -> Result<String> {
    let (mut lines, mut ratios) = (Vec::new(), Vec::new());
    for target in Target::of(&[Group::Stateful])? {
        if target.metadata.undecided {
            continue;
        }
        let [first, second] = both_runs(bench, &target)?;
        let times = [&first, &second].map(|it| [it.report.seconds.prove, it.measured.seconds]);
        let times = times.as_flattened().iter().map(|it| format!("{it:.1}"));
        let ratio = second.measured.seconds / first.measured.seconds;
        let cells = [target.name].into_iter().chain(times);
        lines.push(Vec::from_iter(cells.chain([format!("{ratio:.2}")])));
        ratios.push(ratio);
    }
    let header =
        "Target | First: prove, s | First: total, s | Second: prove, s | Second: total, s | Ratio";
    Ok(format!(
        "## A second run after an edit\n\n{}\n\n\
         Each target of `stateful` is proved, and then again into the same bundle, with one more statement at the start of its\n\
         harness. The second run begins with the [precedent](inference.md#precedents) of the first.\n\n{}\n\
         The median of the ratios of the totals is **{:.2}**.\n",
        bench.origin("edit"),
        table(header, lines),
        median(&ratios)
    ))
}
