//! Runs the `crashproof` beside this executable on the targets of `corpus/`, and checks each
//! verdict. `corpus/run` builds both and calls this.

mod fetch;
mod manifest;

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use manifest::Manifest;

const CORPUS: &str = "corpus";
const BUNDLES: &str = "target/corpus";
const SECONDS_FOR_EACH: &str = "300";

fn main() -> Result<ExitCode> {
    let known = targets().context("run this from the top of the repository")?;
    let named: Vec<String> = std::env::args().skip(1).collect();
    if let Some(name) = named.iter().find(|name| !known.contains(name)) {
        bail!(
            "no target is named `{name}`; there are {}",
            known.join(", ")
        );
    }
    let mut table = Vec::new();
    let mut status = ExitCode::SUCCESS;
    for name in if named.is_empty() { known } else { named } {
        eprintln!("\n== {name}");
        let result = run(&name).unwrap_or_else(|error| {
            status = ExitCode::FAILURE;
            format!("FAILED: {error:#}")
        });
        table.push(format!("{name:22}{result}"));
    }
    println!("\n{}", table.join("\n"));
    Ok(status)
}

fn targets() -> Result<Vec<String>> {
    let files = fs::read_dir(CORPUS)?
        .flatten()
        .map(|entry| entry.file_name());
    let name = |file: std::ffi::OsString| Some(file.to_str()?.strip_suffix(".toml")?.to_owned());
    let mut names: Vec<_> = files.filter_map(name).collect();
    names.sort();
    Ok(names)
}

/// Gives the target's line of the table, if its verdict is the expected one.
fn run(name: &str) -> Result<String> {
    let manifest = Manifest::read(&Path::new(CORPUS).join(format!("{name}.toml")))?;
    let library = fetch::unpacked(&manifest.source)?.join(&manifest.folder);
    let bundle = Path::new(BUNDLES).join(name);

    let mut prove = Command::new(crashproof()?);
    prove
        .arg("prove")
        .arg(Path::new(CORPUS).join("harness").join(manifest.harness.as_deref().unwrap_or_default()));
    prove
        .args(manifest.files.iter().map(|file| library.join(file)))
        .arg("-I")
        .arg(&library);
    prove.args(
        manifest
            .definitions
            .iter()
            .map(|definition| format!("-D{definition}")),
    );
    let status = prove
        .args(["--timeout", SECONDS_FOR_EACH, "--out"])
        .arg(&bundle)
        .status()?;

    match (&manifest.crash, status.code()) {
        (None, Some(0)) => {
            let mut check = Command::new(crashproof()?);
            let checked = check
                .arg("check")
                .arg(&bundle)
                .stdout(Stdio::null())
                .status()?;
            ensure!(
                checked.success(),
                "`crashproof check` does not accept the proof"
            );
        }
        (Some(input), Some(1 | 3)) => {
            ensure!(
                crashes(&bundle, input)?,
                "the known input does not crash the program"
            );
        }
        (Some(_), Some(0)) => bail!("a program with a known crash was proved"),
        _ => bail!("`crashproof prove` ended with {status}"),
    }
    summary(&bundle)
}

fn crashproof() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("crashproof"))
}

fn crashes(bundle: &Path, input: &[u8]) -> Result<bool> {
    let folder = crashproof_cache::scratch()?;
    let path = folder.path().join("input");
    fs::write(&path, input)?;
    let mut qemu = Command::new("sh");
    qemu.args(["-c", "ulimit -c 0; exec qemu-riscv64 program.elf"])
        .current_dir(bundle);
    Ok(qemu
        .stdin(File::open(path)?)
        .output()?
        .status
        .signal()
        .is_some())
}

fn summary(bundle: &Path) -> Result<String> {
    let report: serde_json::Value = serde_json::from_slice(&fs::read(bundle.join("report.json"))?)?;
    let [build, prove, kernel] = ["build", "prove", "kernel"]
        .map(|phase| report["seconds"][phase].as_f64().unwrap_or_default());
    let verdict = report["verdict"].as_str().unwrap_or_default();
    let detail = match report["coverage"]["instructions"].as_u64() {
        Some(count) => format!(
            "{count} instructions, certificate of {} bytes",
            report["certificate"]["bytes"]
        ),
        None => "its known input crashes it".to_owned(),
    };
    Ok(format!(
        "{verdict:10} build {build:.1} s, prove {prove:.1} s, kernel {kernel:.1} s; {detail}"
    ))
}
