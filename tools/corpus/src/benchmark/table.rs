//! Tables in Markdown, and the columns that several have.

use crate::tool::Run;

pub const RUN_COLUMNS: &str = "Verdict | Instructions | Certificate, kB | Build, s | Prove, s | Kernel, s | Total, s | CPU, s | Memory, MB";
pub const NONE: &str = "-";

pub fn table(header: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = "|---".repeat(header.split('|').count());
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let body: String = rows.into_iter().map(line).collect();
    format!("| {header} |\n{rule}|\n{body}")
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0}", bytes as f64 / 1e6)
}

pub fn run_cells(run: &Run) -> Vec<String> {
    let (report, phases) = (&run.report, &run.report.seconds);
    let instructions = report.coverage.as_ref().map(|c| c.instructions.to_string());
    let certificate = report.certificate.as_ref();
    let certificate = certificate.map(|digest| format!("{:.1}", digest.bytes as f64 / 1e3));
    let seconds = [phases.build, phases.prove, phases.kernel];
    let seconds = seconds
        .into_iter()
        .chain([run.measured.seconds, run.measured.cpu_seconds]);

    let mut cells = vec![run.verdict()];
    cells.extend([instructions, certificate].map(|cell| cell.unwrap_or(NONE.to_owned())));
    cells.extend(seconds.map(|seconds| format!("{seconds:.1}")));
    cells.push(megabytes(run.measured.peak_bytes));
    cells
}

pub fn median(numbers: &[f64]) -> f64 {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

#[test]
fn a_median_lies_in_the_middle() {
    assert_eq!(median(&[9.0, 1.0, 2.0]), 2.0);
    assert_eq!(median(&[9.0, 1.0, 2.0, 4.0]), 3.0);
}
