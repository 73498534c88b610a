//! Takes the measurements of `docs/benchmarks.md`. Whatever is timed runs alone.

mod eva;
mod generated;
mod libfuzzer;
mod machine;
mod page;
mod sections;
pub mod speed;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use crashproof_build::Request;
use crashproof_cache::write;
use rayon::prelude::*;

use crate::metadata::Group;
use crate::target::Target;
use crate::tool::{self, Run};
use eva::Analysis;
use machine::Machine;

const PAGE: &str = "docs/benchmarks.md";
/// Bundles and generated programs stay here, for a closer look.
const FOLDER: &str = "target/benchmark";
/// The options of the builds of `linear` besides the default one.
const OTHER_BUILDS: [&str; 3] = ["-O0", "-Os", "--sanitize address,undefined"];
/// Those builds share the machine.
const SHORT_SEARCH: &str = "--search-time 10";
/// The decoders in two generated programs whose instructions, with the runtime's, are as 1 to 10.
const SIZES: [usize; 2] = [12, 168];
/// A generated program has this many times the limit.
const GENERATED_PATIENCE: u32 = 5;
/// And a target with hints this many.
const DEEP_PATIENCE: u32 = 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// Targets and groups; all, if none is named
    names: Vec<String>,
    /// Leave these parts out
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    skip: Vec<Part>,
    /// Seconds for each run of crashproof or Eva
    #[arg(long, default_value_t = 60)]
    timeout: u32,
    /// Where the page goes [default: docs/benchmarks.md; standard output for a subset]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Every run of Eva
    Eva,
    /// Eva at a higher precision
    Precise,
    /// Other optimisation levels and sanitizers
    Builds,
    /// The generated programs
    Growth,
    /// libFuzzer alone on `bugs` and `reports`
    Libfuzzer,
}

struct Row {
    target: Target,
    run: Run,
    eva: Option<Analysis>,
    precise_eva: Option<Analysis>,
    /// One for each of `OTHER_BUILDS`, or none.
    other_builds: Vec<Run>,
    /// If libFuzzer has run, how long it took to find a crash.
    libfuzzer: Option<Option<f64>>,
}

struct Results {
    machine: Machine,
    /// The command's own arguments.
    arguments: Vec<String>,
    limit: Duration,
    rows: Vec<Row>,
    /// One for each of `SIZES`, or none.
    generated: Vec<Run>,
    duration: Duration,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let mut targets = Target::select(&arguments.names)?;
    if arguments.names.is_empty() {
        targets.extend(Target::select(&[Group::Upstream.to_string()])?);
    }
    let machine = Machine::describe(arguments.wants(Part::Eva))?;
    let requests: Vec<_> = targets.iter().map(Target::request).collect::<Result<_>>()?;
    eprintln!("Warming the caches");
    prove_generated(0, Duration::from_secs(300))?;

    let mut deep = targets.iter().zip(&requests);
    if let Some((target, request)) = deep.find(|(target, _)| target.metadata.group == Group::Deep) {
        prove(
            &target.name,
            request,
            &target.options()?.join(" "),
            Duration::from_secs(300),
        )?;
    }

    let start = Instant::now();
    let rows = targets.into_iter().zip(&requests);
    let rows = rows.map(|(target, request)| arguments.measure(target, request));
    let mut rows: Vec<_> = rows.collect::<Result<_>>()?;
    let mut generated = Vec::new();
    if arguments.wants(Part::Growth) {
        for size in SIZES {
            let limit = arguments.limit() * GENERATED_PATIENCE;
            generated.push(prove_generated(size, limit)?);
        }
    }
    if arguments.wants(Part::Builds) {
        let rows = rows.par_iter_mut().zip(&requests).with_max_len(1);
        rows.filter(|(row, _)| row.target.metadata.group == Group::Linear)
            .try_for_each(|(row, request)| arguments.add_other_builds(row, request))?;
    }

    let results = Results {
        machine,
        arguments: std::env::args().skip(2).collect(),
        limit: arguments.limit(),
        rows,
        generated,
        duration: start.elapsed(),
    };
    let is_update = arguments.is_update();
    let page = match is_update {
        true => page::with_sections(&std::fs::read_to_string(PAGE)?, &sections::all(&results)),
        false => page::render(results),
    };
    let whole = is_update || arguments.names.is_empty() && arguments.skip.is_empty();
    match (arguments.out.as_deref()).or(whole.then_some(Path::new(PAGE))) {
        Some(path) => {
            write(path, page)?;
            eprintln!("Wrote {}", path.display());
        }
        None => print!("{page}"),
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn wants(&self, part: Part) -> bool {
        !self.skip.contains(&part) && (part == Part::Libfuzzer || !self.is_update())
    }

    /// Whether only the section of the named groups is to be rewritten.
    fn is_update(&self) -> bool {
        let is_named = |groups: &[Group]| {
            groups
                .iter()
                .map(Group::to_string)
                .eq(self.names.iter().cloned())
        };
        sections::GROUPS.into_iter().any(is_named) && self.out.is_none()
    }

    fn limit(&self) -> Duration {
        Duration::from_secs(self.timeout.into())
    }

    fn measure(&self, target: Target, request: &Request) -> Result<Row> {
        let (options, is_deep) = (
            target.options()?.join(" "),
            target.metadata.group == Group::Deep,
        );
        let run = match is_deep {
            true => prove(
                &target.name,
                request,
                &format!("{options} --fresh"),
                self.limit() * DEEP_PATIENCE,
            )?,
            false => prove(&target.name, request, &options, self.limit())?,
        };
        let has_bug = target.metadata.has_bug();
        let libfuzzer =
            (has_bug && target.metadata.group != Group::Upstream && self.wants(Part::Libfuzzer))
                .then(|| libfuzzer::time_to_crash(request, self.limit()));
        let eva = |wanted: bool, options| {
            let wanted = wanted && self.wants(Part::Eva);
            let analysis = wanted.then(|| eva::analyse(request, options, self.limit()));
            analysis.transpose()
        };
        let precise = target.metadata.headline && self.wants(Part::Precise);
        Ok(Row {
            libfuzzer: libfuzzer.transpose()?,
            eva: eva(!sections::has_own(target.metadata.group) && !has_bug, &[])?,
            precise_eva: eva(precise, &[eva::PRECISE])?,
            target,
            run,
            other_builds: Vec::new(),
        })
    }

    fn add_other_builds(&self, row: &mut Row, request: &Request) -> Result<()> {
        let runs = OTHER_BUILDS.par_iter();
        let runs = runs.map(|options| {
            prove(
                &row.target.name,
                request,
                &format!("{options} {SHORT_SEARCH}"),
                self.limit(),
            )
        });
        row.other_builds = runs.collect::<Result<_>>()?;
        Ok(())
    }
}

fn prove(name: &str, request: &Request, options: &str, limit: Duration) -> Result<Run> {
    let name = format!("{name}{}", options.replace([' ', ',', '/'], "-"));
    let options: Vec<_> = options.split_whitespace().collect();
    let bundle = Path::new(FOLDER).join(&name);
    let run = tool::prove(request, &options, &bundle, limit)?;
    eprintln!("{name:46}{:6.1} s  {}", run.measured.seconds, run.verdict());
    if run.report.verdict == "error" {
        eprint!("{}", run.measured.output);
    }
    Ok(run)
}

fn prove_generated(decoders: usize, limit: Duration) -> Result<Run> {
    let name = format!("generated-{decoders}");
    let file = Path::new(FOLDER).join(&name).with_extension("c");
    write(&file, generated::program(decoders))?;
    let request = Request {
        files: vec![file],
        ..Request::default()
    };
    prove(&name, &request, "", limit)
}
