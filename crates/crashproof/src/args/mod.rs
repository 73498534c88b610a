//! The command line.

mod options;
mod project;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use crashproof_binary::Architecture;
use crashproof_build::{Level, Sanitizers};
use crashproof_driver::Heuristic;

use project::Project;

const EXAMPLES: &str = "Examples:
  crashproof doctor                   see what is missing on this machine
  crashproof init && crashproof prove prove every harness in this folder
  crashproof report crashproof-out --html report.html";

const PROVE_EXAMPLES: &str = "Examples:
  crashproof prove fuzz.c parser.c -I include --out proof
  crashproof prove fuzz.c parser.c --hints fuzz.hints --quick --out proof
  crashproof prove reply.c adler32.c --spec adler32.v --hints reply.hints --out proof
  crashproof prove --cargo . --target parse
  crashproof prove --on slurm --timeout 600
  crashproof prove --shard 1/4 --baseline baseline.json

Exit status: 0 proved, 1 crash or difference, 2 error, 3 undecided";

/// These mean nothing for the targets of a manifest.
const FOR_FILES: [&str; 14] = [
    "include_folders",
    "definitions",
    "level",
    "patch",
    "sanitize",
    "malloc_may_fail",
    "allocator_may_return_null",
    "features",
    "allow_exit",
    "spec",
    "hints",
    "corpus",
    "dict",
    "if_changed",
];

#[derive(Parser)]
#[command(version, about, args_override_self = true, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a harness with its library, and prove that no input crashes it
    ///
    /// With no FILE, prove every target of crashproof.toml.
    #[command(after_help = PROVE_EXAMPLES)]
    Prove(Box<Prove>),
    /// Have the Rocq kernel check the proof in a bundle again
    #[command(after_help = "Exit status: 0 accepted, 1 rejected, 2 error")]
    Check(Check),
    /// Write crashproof.toml for the harnesses in a folder
    Init {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Write crashproof.toml by running a build script of OSS-Fuzz
    #[command(
        after_help = "Example:\n  crashproof build zlib/build.sh zlib --out built\n  crashproof prove --manifest built/crashproof.toml"
    )]
    Build(Build),
    /// Write the verdicts of bundles as a web page or as SARIF
    #[command(
        after_help = "Example:\n  crashproof report crashproof-out --html report.html --sarif report.sarif"
    )]
    Report(Report),
    /// Say which tools are missing, and how to get them
    #[command(after_help = "Exit status: 0 ready, 1 a tool that proofs need is missing")]
    Doctor,
    /// Print a script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(crashproof completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Show what is known and what is needed at the open checks of a bundle
    #[command(after_help = "Exit status: 0 explained, 2 error")]
    Explain(Explain),
    /// Run the program of a bundle on one input, and explain any crash
    #[command(after_help = "Exit status: 0 no crash, 1 crash, 2 error, 3 out of time")]
    Run(Run),
    /// Judge whether patches mend a crash, or only hide it
    #[command(after_help = "Exit status: 0 clean, 1 flagged, 2 error")]
    Audit(Audit),
    /// Fuzz a build for this machine with libFuzzer, AddressSanitizer and UBSan
    #[command(after_help = "Exit status: 0 nothing found, 1 finding, 2 error")]
    Fuzz(Fuzz),
    /// Have a model write hints and patches until the harness is proved
    #[command(
        after_help = "The key is read from ANTHROPIC_API_KEY.\nExit status: 0 proved, 1 crash, 2 error, 3 undecided"
    )]
    Agent(Agent),
    /// Offer the same steps to any agent, as an MCP server on standard input and output
    Mcp(Work),
}

#[derive(Args)]
pub struct Sources {
    /// The C or C++ files of the harness and of the library, or the main file of a cargo-fuzz target
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Look for headers in DIR
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = NonEmptyStringValueParser::new())]
    definitions: Vec<String>,
    /// Turn on these features of a Rust target's package
    #[arg(long, value_name = "LIST", value_parser = NonEmptyStringValueParser::new())]
    features: Vec<String>,
    /// Build for this processor [default: the first, or what the manifest says]
    #[arg(long, value_name = "NAME", value_parser = architecture())]
    pub arch: Option<Architecture>,
    /// Optimise at this level: 0, 1, 2, 3, s or z
    #[arg(short = 'O', default_value = "2")]
    level: Level,
    /// Apply this unified diff to a copy of the sources; may be given several times
    #[arg(long, value_name = "FILE")]
    pub patch: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Checking {
    /// The checks to compile in: address, undefined, address,undefined or none
    #[arg(long, value_name = "LIST", default_value_t)]
    sanitize: Sanitizers,
    /// Let any allocation return NULL
    #[arg(long)]
    malloc_may_fail: bool,
    /// Answer a request for more than 1 TiB with NULL, as OSS-Fuzz does, and not with a crash
    #[arg(long)]
    allocator_may_return_null: bool,
    /// Do not count a call of `exit` as a crash
    #[arg(long)]
    allow_exit: bool,
    /// Also prove that every reply of the harness is one that this specification allows
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

#[derive(Args)]
pub struct Seeds {
    /// Start from the inputs in DIR, one in each file
    #[arg(long, value_name = "DIR")]
    pub corpus: Vec<PathBuf>,
    /// Try the words of this libFuzzer dictionary
    #[arg(long, value_name = "FILE")]
    pub dict: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Auditing {
    /// The crashing input that a patch mends [default: search for one]
    #[arg(long, value_name = "FILE", requires = "patch")]
    pub crash: Vec<PathBuf>,
    /// Fuzz this long for the inputs on which a patch is judged
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    pub audit_time: Duration,
}

#[derive(Args)]
pub struct Build {
    /// The script, such as build.sh
    #[arg(value_name = "SCRIPT")]
    pub script: PathBuf,
    /// Folders and files to copy into $SRC; the script starts in the first
    #[arg(value_name = "PATH", required = true)]
    pub sources: Vec<PathBuf>,
    /// Build here: a new or empty folder, outside the sources
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Start the script in this folder of $SRC; `.` is $SRC itself
    #[arg(long, value_name = "DIR")]
    pub workdir: Option<PathBuf>,
    /// Build for this processor
    #[arg(long, value_name = "NAME", value_parser = architecture(), default_value = Architecture::default().name())]
    pub arch: Architecture,
}

#[derive(Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("formats").args(["html", "sarif"]).multiple(true).required(true))]
pub struct Report {
    /// Bundles, or folders of bundles
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    /// Write one page that shows each line of the sources as proved, open, crashing or not reached
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write SARIF 2.1.0, for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
}

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false).requires("out")))]
#[command(group = clap::ArgGroup::new("sources").args(["files", "cargo"]).multiple(true))]
#[command(mut_args(|arg| if FOR_FILES.contains(&arg.get_id().as_str()) && !["hints", "patch"].contains(&arg.get_id().as_str()) { arg.requires("sources") } else { arg }))]
pub struct Prove {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    checking: Checking,
    /// Write the bundle here: a new or empty folder, or an earlier bundle
    /// [default with no FILE: crashproof-out, which gets a bundle for each target]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Keep the verdict of the bundle in --out, if its binary and hints are unchanged
    #[arg(long)]
    pub if_changed: bool,
    /// Answer "undecided" after this long; set-up and compilation do not count
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Answer "undecided" before using this much memory [default: what the system allows]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory_limit: Option<u32>,
    /// Use these hints, and the lemmas in the file of the same name that ends in .v
    #[arg(long, value_name = "FILE")]
    pub hints: Option<PathBuf>,
    /// Use nothing that earlier runs have found
    #[arg(long)]
    pub fresh: bool,
    /// For work on hints: make one attempt at a proof, and do not look for a crash
    #[arg(long)]
    pub quick: bool,
    /// For work on hints: show only the open checks in this function and its callees, and if it is modular, prove it alone
    #[arg(long, value_name = "NAME", requires = "sources")]
    pub function: Option<String>,
    /// Show where the prover's work goes, function by function
    #[arg(long)]
    pub statistics: bool,
    /// Turn off these heuristics of the prover; docs/inference.md lists them
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = heuristic(), hide_possible_values = true)]
    pub without: Vec<Heuristic>,
    /// Do not look for a crashing input
    #[arg(long)]
    pub no_search: bool,
    /// Look for one this long, and with 0 not at all [default: until --timeout, or else 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub search_time: Option<Duration>,
    /// Search for all that time, and report each distinct crash
    #[arg(long, conflicts_with_all = ["no_search", "quick"])]
    pub keep_going: bool,
    /// Do not run libFuzzer on a build for this machine beside the search
    #[arg(long)]
    pub no_native: bool,
    #[command(flatten)]
    pub seeds: Seeds,
    #[command(flatten)]
    pub auditing: Auditing,
    #[command(flatten)]
    pub project: Project,
}

#[derive(Args)]
pub struct Check {
    /// A folder that `crashproof prove` wrote
    #[arg(value_name = "DIR")]
    pub bundle: PathBuf,
    /// Also confirm that the bundle's sources compile to its binary
    #[arg(long)]
    pub rebuild: bool,
    /// Also have coqchk check the proof and all that it rests on, without Rocq's VM; this takes minutes
    #[arg(long)]
    pub paranoid: bool,
    /// Give up when Rocq has taken this long [default: 3600, and no limit with --paranoid]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Give up when Rocq needs more memory than this [default: 16 GiB]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory_limit: Option<u32>,
}

#[derive(Args)]
pub struct Explain {
    /// A folder that `crashproof prove` wrote
    #[arg(value_name = "DIR")]
    pub bundle: PathBuf,
    /// Only this open check, counted from 1
    #[arg(value_name = "NUMBER")]
    pub number: Option<std::num::NonZeroUsize>,
}

#[derive(Args)]
pub struct Run {
    /// A folder that `crashproof prove` wrote
    #[arg(value_name = "DIR")]
    pub bundle: PathBuf,
    /// The input
    #[arg(value_name = "FILE")]
    pub input: PathBuf,
    /// Have the allocation with this number fail, in a program built with --malloc-may-fail
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u64).range(1..))]
    pub fail_allocation: Option<u64>,
    /// Stop the program after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
}

#[derive(Args)]
#[command(mut_arg("patch", |patch| patch.required(true)))]
pub struct Audit {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    pub auditing: Auditing,
    #[command(flatten)]
    pub seeds: Seeds,
}

#[derive(Args)]
pub struct Fuzz {
    #[command(flatten)]
    pub sources: Sources,
    /// Keep the corpus and any finding here; a later run goes on from that corpus
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Fuzz this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    pub time: Duration,
    /// Then run the corpus under Valgrind, which sees reads of uninitialised memory
    #[arg(long)]
    pub valgrind: bool,
    #[command(flatten)]
    pub seeds: Seeds,
}

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false)))]
#[command(mut_args(|arg| if FOR_FILES.contains(&arg.get_id().as_str()) && arg.get_id() != "hints" { arg.requires("files") } else { arg }))]
pub struct Work {
    /// In place of files, this target of the manifest; with neither, `agent` takes each target in turn
    #[arg(long, value_name = "NAME", conflicts_with = "files")]
    pub target: Option<String>,
    /// The manifest [default: crashproof.toml]
    #[arg(long, value_name = "FILE", conflicts_with = "files")]
    pub manifest: Option<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    checking: Checking,
    /// Keep hints, patches and the bundle here; a later run goes on from them
    #[arg(long, value_name = "DIR")]
    pub work: PathBuf,
    /// Begin with a copy of these hints
    #[arg(long, value_name = "FILE")]
    pub hints: Option<PathBuf>,
    /// Allow each attempt at a proof this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "900")]
    pub timeout: Duration,
    #[command(flatten)]
    seeds: Seeds,
    /// Fuzz this long for the inputs on which a patch is judged
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    pub audit_time: Duration,
}

#[derive(Args)]
pub struct Agent {
    #[command(flatten)]
    pub work: Work,
    /// The model's name, as the API has it
    #[arg(long, value_name = "NAME", env = "ANTHROPIC_MODEL")]
    pub model: String,
    /// Where the Messages API is
    #[arg(
        long,
        value_name = "URL",
        env = "ANTHROPIC_BASE_URL",
        default_value = "https://api.anthropic.com"
    )]
    pub base_url: String,
    /// Stop before the transcript has read and written more tokens than this
    #[arg(long, value_name = "TOKENS", default_value_t = 2_000_000)]
    pub budget: u64,
    /// Write the model's hints and patches into the manifest, for each target that ends proved
    #[arg(long, conflicts_with = "files")]
    pub save: bool,
    /// Look for a crash this long before the model is asked
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    pub search_time: Duration,
}

fn architecture() -> impl TypedValueParser<Value = Architecture> {
    PossibleValuesParser::new(Architecture::ALL.map(Architecture::name))
        .map(|name| Architecture::named(&name).expect("it is one of the names"))
}

fn heuristic() -> impl TypedValueParser<Value = Heuristic> {
    PossibleValuesParser::new(Heuristic::names()).try_map(|name| name.parse::<Heuristic>())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.parse().ok().filter(|n| (0.0..=1e9).contains(n));
    number
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds, such as 300")
}
