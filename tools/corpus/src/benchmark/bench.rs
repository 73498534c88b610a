//! Makes the runs of a benchmark, and keeps each result, so that one that was stopped can go on.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use crashproof_build::Request;
use crashproof_cache::{replace, sha256};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::generated;
use super::machine::Machine;
use crate::target::{self, Target};
use crate::tool::{self, Run};

/// Bundles and generated programs stay here, for a closer look.
pub const FOLDER: &str = "target/benchmark";
/// The limit of a run that is expected to end in a proof.
pub const PATIENCE: Duration = Duration::from_secs(600);

pub struct Bench {
    machine: Machine,
    /// For any other run.
    pub limit: Duration,
    /// Holds the results of this build of crashproof.
    results: PathBuf,
    resumes: bool,
}

impl Bench {
    pub fn new(limit: Duration, resumes: bool, with_eva: bool) -> Result<Bench> {
        let build = sha256(&fs::read(tool::command()?.get_program())?);
        let bench = Bench {
            machine: Machine::describe(with_eva)?,
            limit,
            results: Path::new(FOLDER).join(format!(".results-{build:.16}")),
            resumes,
        };
        eprintln!("Warming the caches");
        let program = generated::save(Path::new(FOLDER), "empty", &generated::wide(0))?;
        tool::prove(&program, &[], &Path::new(FOLDER).join("empty"), PATIENCE)?;
        Ok(bench)
    }

    /// The paragraph with which a section begins.
    pub fn origin(&self, section: &str) -> String {
        let Machine { hardware, software } = &self.machine;
        let limit = self.limit.as_secs();
        format!(
            "`corpus/benchmark {section} --timeout {limit}` rewrites this section. These figures are from {hardware},\nwith {software}."
        )
    }

    /// `what` must name all that the result depends on, but for the build of crashproof.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        what: &str,
        measure: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let file = self.results.join(sha256(what.as_bytes()));
        let stored = fs::read(&file).ok().filter(|_| self.resumes);
        if let Some(result) = stored.and_then(|it| serde_json::from_slice(&it).ok()) {
            return Ok(result);
        }
        let result = measure()?;
        replace(&file, &serde_json::to_vec(&result)?)?;
        Ok(result)
    }

    /// `name` is that of the bundle.
    pub fn prove(
        &self,
        name: &str,
        request: &Request,
        options: &[String],
        limit: Duration,
    ) -> Result<Run> {
        let inputs = target::digest(request, options);
        self.once(&format!("{name} {inputs} {limit:?}"), || {
            let options = Vec::from_iter(options.iter().map(String::as_str).chain(["--fresh"]));
            let run = tool::prove(request, &options, &Path::new(FOLDER).join(name), limit)?;
            eprintln!("{name:46}{:6.1} s  {}", run.measured.seconds, run.verdict());
            anyhow::ensure!(run.report.verdict != "error", "{}", run.measured.output);
            Ok(run)
        })
    }

    pub fn prove_target(&self, target: &Target) -> Result<Run> {
        let is_proved = !target.metadata.has_bug() && !target.metadata.undecided;
        let limit = if is_proved { PATIENCE } else { self.limit };
        self.prove(&target.name, &target.request()?, &target.options()?, limit)
    }

    pub fn prove_text(&self, name: &str, text: &str) -> Result<Run> {
        self.prove(
            name,
            &generated::save(Path::new(FOLDER), name, text)?,
            &[],
            PATIENCE,
        )
    }
}
