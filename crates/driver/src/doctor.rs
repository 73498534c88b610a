//! `crashproof doctor`.

use std::path::Path;
use std::process::{Command, Stdio};

use crashproof_build::rust::Rustc;
use crashproof_build::{Clang, ZIG_VERSION, Zig};
use crashproof_bundle::VERSION;
use crashproof_check::Rocq;
use crashproof_emulator::target::QEMU;
use crashproof_tracer::{ARCHITECTURE, FEATURE, FEATURE_HELP, obstacle};
use serde::Serialize;

/// Each with what it is for, and its Debian package.
const OPTIONAL: [(&str, &str, &str); 7] = [
    ("sbatch", "`prove --on slurm`", "slurm-client"),
    ("z3", "crashes that fuzzing misses", "z3"),
    ("valgrind", "`fuzz --valgrind`", "valgrind"),
    ("git", "sources from a commit", "git"),
    ("curl", "sources from a URL", "curl"),
    ("bash", "`build`", "bash"),
    ("unzip", "the seeds that `build` finds", "unzip"),
];

#[derive(Serialize)]
pub struct Findings {
    version: u32,
    verdict: &'static str,
    pub tools: Vec<Tool>,
}

#[derive(Serialize)]
pub struct Tool {
    pub name: &'static str,
    /// Its version, or its place.
    pub found: Option<String>,
    pub is_required: bool,
    pub purpose: &'static str,
    pub help: String,
}

impl Findings {
    pub fn is_ready(&self) -> bool {
        self.verdict == "ready"
    }
}

fn version_of(program: &str) -> Option<String> {
    let question = if program == "unzip" {
        "-v"
    } else {
        "--version"
    };
    let output = Command::new(program)
        .arg(question)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut words = text.split([' ', '-', '\n']);
    words
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .map(String::from)
}

fn writable_cache() -> Option<String> {
    let folder = crashproof_cache::entries();
    std::fs::create_dir_all(&folder).ok()?;
    crashproof_cache::Scratch::with_prefix_in("draft-", &folder).ok()?;
    Some(crashproof_cache::root().to_string_lossy().into_owned())
}

pub fn run() -> Findings {
    let tool = |is_required, name, found, purpose, help| Tool {
        name,
        found,
        is_required,
        purpose,
        help,
    };
    let apt = |package| format!("apt install {package}");
    let pip =
        format!("pip install ziglang=={ZIG_VERSION}, or name its executable in CRASHPROOF_ZIG");
    let rocq = Rocq::find().ok().map(|rocq| rocq.version().to_owned());
    let mut tools = vec![
        tool(
            true,
            "zig",
            Zig::find().ok().map(|_| ZIG_VERSION.into()),
            "every build",
            pip,
        ),
        tool(true, "Rocq", rocq, "every proof", apt("coq")),
        tool(
            true,
            QEMU,
            version_of(QEMU),
            "confirming a crash",
            apt("qemu-user"),
        ),
        tool(
            true,
            "cache",
            writable_cache(),
            "what is compiled once",
            "name a writable folder in CRASHPROOF_CACHE".into(),
        ),
        tool(
            false,
            "clang",
            Clang::find().ok().map(|_| "with libFuzzer".into()),
            "`fuzz`, and native replays",
            apt("clang libclang-rt-dev"),
        ),
        tool(
            false,
            FEATURE,
            obstacle()
                .is_none()
                .then(|| format!("programs for {ARCHITECTURE} run here")),
            "running programs natively, and finding their crashes",
            FEATURE_HELP.to_owned(),
        ),
    ];
    let rustc = Rustc::find(Path::new(".")).ok();
    let sources = rustc.as_ref().and_then(Rustc::library_sources);
    let install = || "install Rust with rustup, and its component rust-src".to_owned();
    tools.push(tool(
        false,
        "rust-src",
        sources.map(|folder| folder.to_string_lossy().into_owned()),
        "Rust targets",
        rustc
            .as_ref()
            .map_or_else(install, Rustc::how_to_get_sources),
    ));
    tools.extend(OPTIONAL.map(|(name, purpose, package)| {
        tool(false, name, version_of(name), purpose, apt(package))
    }));
    let is_ready = tools
        .iter()
        .all(|tool| tool.found.is_some() || !tool.is_required);
    Findings {
        version: VERSION,
        verdict: if is_ready { "ready" } else { "not_ready" },
        tools,
    }
}
