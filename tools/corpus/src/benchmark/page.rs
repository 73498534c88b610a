//! Writes the results as Markdown. A figure that sums up several runs says if one of them failed.

use super::eva::{self, Analysis};
use super::table::{NONE, RUN_COLUMNS, megabytes, run_cells, table};
use super::{GENERATED_PATIENCE, OTHER_BUILDS, Results, Row, SHORT_SEARCH, SIZES, sections};
use crate::measure::SAMPLE_EVERY;
use crate::metadata::Group;
use crate::tool::Run;

const METHOD: &str = "## Method\n";

pub(super) fn render(mut results: Results) -> String {
    let own = sections::all(&results);
    (results.rows).retain(|row| !sections::has_own(row.target.metadata.group));
    let results = &results;
    let sections = [
        Some(opening(results)),
        Some(summary(&results.rows)),
        Some(targets(&results.rows)),
        beside_eva(&results.rows),
        other_builds(&results.rows),
        growth(results),
    ];
    let sections: Vec<_> = sections
        .into_iter()
        .flatten()
        .chain(own)
        .chain([method(results)])
        .collect();
    sections.join("\n")
}

/// An earlier page, in which these sections take the place of those with their headings.
pub(super) fn with_sections(page: &str, sections: &[String]) -> String {
    sections.iter().fold(page.to_owned(), |page, section| {
        let heading = section.split_inclusive('\n').next().unwrap_or_default();
        let place = match page.find(heading) {
            Some(start) => {
                start
                    ..page[start..]
                        .find("\n## ")
                        .map_or(page.len(), |at| start + at + 1)
            }
            None => page
                .find(METHOD)
                .map_or(page.len()..page.len(), |at| at..at),
        };
        format!("{}{section}\n{}", &page[..place.start], &page[place.end..])
    })
}

fn opening(results: &Results) -> String {
    let command = format!("corpus/benchmark {}", results.arguments.join(" "));
    format!(
        "# Benchmarks\n\n\
         `{}` wrote this page, in {:.0} s. It needs Debian's `frama-c-base`.\n\n\
         - Hardware: {}; load average {} at the start.\n- Software: {}.\n",
        command.trim(),
        results.duration.as_secs_f64(),
        results.machine.hardware,
        results.machine.load,
        results.machine.software,
    )
}

fn summary(rows: &[Row]) -> String {
    let groups = rows.chunk_by(|a, b| a.target.metadata.group == b.target.metadata.group);
    let lines = groups.map(|rows| {
        let proved = rows.iter().filter(|row| row.run.is_proved()).count();

        let seconds: Vec<_> = rows.iter().map(|row| row.run.measured.seconds).collect();
        let memory = rows.iter().map(|row| row.run.measured.peak_bytes).max();
        vec![
            format!("`{}`", rows[0].target.metadata.group),
            format!("{proved} of {}", rows.len()),
            format!("{:.1}", median(&seconds)),
            format!("{:.1}", seconds.iter().copied().fold(0.0, f64::max)),
            megabytes(memory.unwrap_or(0)),
        ]
    });
    let header = "Group | Proved |  Median time, s | Longest time, s | Most memory, MB";
    format!(
        "## Summary\n\n{}\nTimes are for build, proof and kernel check together, and include the \
         targets that are not proved.\n{}",
        table(header, lines),
        first_try(rows).unwrap_or_default()
    )
}

fn first_try(rows: &[Row]) -> Option<String> {
    let manifests = rows.iter().map(|row| &row.target.metadata);
    let fresh = manifests.filter(|manifest| manifest.group == Group::Fresh);
    let tries: Vec<_> = fresh
        .map(|m| m.proved_at_first_try)
        .collect::<Option<_>>()?;
    let (proved, all) = (tries.iter().filter(|&&it| it).count(), tries.len());
    (all > 0).then(|| {
        format!(
            "\nThe targets of `fresh` were chosen before the prover saw them, and it proved \
             {proved} of {all} at the first try.\nThat figure is recorded in their manifests. It \
             is the better guide to a new library, since the prover\nhas been improved on them.\n"
        )
    })
}

/// Its time and its alarms.
fn eva_cells(analysis: Option<&Analysis>) -> [String; 2] {
    let word = match analysis {
        Some(Analysis::Finished { seconds, alarms }) => {
            let alarms = format!("{} (+{})", alarms.other, alarms.uninitialised);
            return [format!("{seconds:.1}"), alarms];
        }
        Some(Analysis::TimedOut) => "timed out",
        Some(Analysis::Failed) => "failed",
        None => NONE,
    };
    [word.to_owned(), NONE.to_owned()]
}

fn targets(rows: &[Row]) -> String {
    let lines = rows.iter().map(|row| {
        let group = format!("`{}`", row.target.metadata.group);
        let mut cells = vec![row.target.name.clone(), group];
        cells.extend(run_cells(&row.run));
        cells.extend(eva_cells(row.eva.as_ref()));
        cells
    });
    let header = format!("Target | Group | {RUN_COLUMNS} | Eva, s | Eva's alarms");
    format!("## Targets\n\n{}", table(&header, lines))
}

/// There is one only if both tools came to an end.
fn ratio(run: &Run, analysis: Option<&Analysis>) -> Option<f64> {
    match analysis? {
        Analysis::Finished { seconds, .. } if run.is_proved() => {
            Some(run.measured.seconds / seconds)
        }
        _ => None,
    }
}

fn beside_eva(rows: &[Row]) -> Option<String> {
    let headline = |row: &&Row| row.target.metadata.headline && row.eva.is_some();
    let rows: Vec<_> = rows.iter().filter(headline).collect();
    let mut lines = Vec::new();
    let mut ratios = [Vec::new(), Vec::new()];
    for row in &rows {
        let seconds = format!("{:.1}", row.run.measured.seconds);
        let mut cells = vec![row.target.name.clone(), row.run.verdict(), seconds];
        for (analysis, ratios) in [&row.eva, &row.precise_eva].into_iter().zip(&mut ratios) {
            let ratio = ratio(&row.run, analysis.as_ref());
            cells.extend(eva_cells(analysis.as_ref()));
            cells.push(ratio.map_or(NONE.to_owned(), |ratio| format!("{ratio:.2}")));
            ratios.extend(ratio);
        }
        lines.push(cells);
    }
    let [default, precise] = ratios.map(|ratios| match ratios.len() {
        0 => "not measured".to_owned(),
        n if n == rows.len() => format!("**{:.2}**", geometric_mean(&ratios)),
        n => format!("{:.2} (on only {n} targets)", geometric_mean(&ratios)),
    });
    let header = "Target | Verdict | Total, s | Eva, s | Alarms | Ratio \
                  | Precise Eva, s | Alarms | Ratio";
    let text = format!(
        "## Time beside Eva\n\n\
         A ratio is crashproof's time divided by Eva's. Precise Eva adds `{}`.\n\n{}\n\
         The geometric mean of the ratios is {default} against Eva at its default precision,\n\
         and {precise} against precise Eva.\n",
        eva::PRECISE,
        table(header, lines)
    );
    (!rows.is_empty()).then_some(text)
}

fn other_builds(rows: &[Row]) -> Option<String> {
    let rows: Vec<_> = rows.iter().filter(|r| !r.other_builds.is_empty()).collect();
    let mut proved = [0; OTHER_BUILDS.len() + 1];
    let mut lines = Vec::new();
    for row in &rows {
        let mut cells = vec![row.target.name.clone()];
        let runs = std::iter::once(&row.run).chain(&row.other_builds);
        for (run, count) in runs.zip(&mut proved) {
            cells.push(run.verdict());
            *count += usize::from(run.is_proved());
        }
        lines.push(cells);
    }
    let counts = proved.map(|count| format!("{count} of {}", rows.len()));
    lines.push([&["Proved".to_owned()], &counts[..]].concat());
    let header = format!(
        "Target | `-O2` (default) | `{}`",
        OTHER_BUILDS.join("` | `")
    );
    let text = format!(
        "## Other builds of `linear`\n\n\
         These runs share the machine, one to a core, and have `{SHORT_SEARCH}`, so only their\nverdicts are given.\n\n{}",
        table(&header, lines)
    );
    (!rows.is_empty()).then_some(text)
}

fn growth(results: &Results) -> Option<String> {
    let [small, large] = &results.generated[..] else {
        return None;
    };
    let line = |(size, run): (usize, &Run)| [vec![size.to_string()], run_cells(run)].concat();
    let lines = SIZES.into_iter().zip([small, large]).map(line);
    let factor = |figure: fn(&Run) -> f64| figure(large) / figure(small);
    let conclusion = if small.is_proved() && large.is_proved() {
        format!(
            "With {:.1} times the instructions, time grows **{:.1}-fold** and memory \
             **{:.1}-fold**.\nThe total includes fixed costs; the prover's time alone grows \
             {:.1}-fold, and the kernel's {:.1}-fold.",
            factor(|run| (run.report.coverage.as_ref()).map_or(0.0, |c| c.instructions as f64)),
            factor(|run| run.measured.seconds),
            factor(|run| run.measured.peak_bytes as f64),
            factor(|run| run.report.seconds.prove),
            factor(|run| run.report.seconds.kernel),
        )
    } else {
        "Growth is not measured, since the two are not both proved.".to_owned()
    };
    Some(format!(
        "## Growth with size\n\n\
         A generated harness runs many small decoders on its input, one after the other. They are \
         of four\nkinds, each with loops and with constants of its own. The limit is {} s.\n\n\
         {}\n{conclusion}\n",
        (results.limit * GENERATED_PATIENCE).as_secs(),
        table(&format!("Decoders | {RUN_COLUMNS}"), lines)
    ))
}

fn method(results: &Results) -> String {
    let lines = eva::OPTIONS.chunks(3).map(|options| options.join(" "));
    let lines: Vec<_> = lines.map(|line| format!("    {line}")).collect();
    include_str!("method.md")
        .replace("{limit}", &results.limit.as_secs().to_string())
        .replace("{sample}", &SAMPLE_EVERY.as_millis().to_string())
        .replace("{options}", &lines.join("\n"))
}

pub(super) fn median(numbers: &[f64]) -> f64 {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

fn geometric_mean(numbers: &[f64]) -> f64 {
    (numbers.iter().map(|n| n.ln()).sum::<f64>() / numbers.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_replaces_its_own_or_goes_before_the_method() {
        let page = "# Page\n\n## A\n\nold\n\n## Method\n\ntext\n";
        let new = ["## A\n\nnew\n", "## B\n\nmore\n"].map(String::from);
        assert_eq!(
            with_sections(page, &new),
            "# Page\n\n## A\n\nnew\n\n## B\n\nmore\n\n## Method\n\ntext\n"
        );
    }

    #[test]
    fn averages() {
        assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
        assert!((geometric_mean(&[0.5, 8.0]) - 2.0).abs() < 1e-9);
    }
}
