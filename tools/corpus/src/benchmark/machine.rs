//! The hardware and the software that the figures belong to.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crashproof_process::{bytes_of, field};

pub const FRAMA_C: &str = "frama-c";

pub struct Machine {
    pub hardware: String,
    pub software: String,
}

impl Machine {
    pub fn describe(with_eva: bool) -> Result<Machine> {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let processors = read("/proc/cpuinfo");
        let hardware = format!(
            "{} cores of {}, {:.0} GiB of memory",
            std::thread::available_parallelism()?,
            field(&processors, "model name").unwrap_or(std::env::consts::ARCH),
            bytes_of(&read("/proc/meminfo"), "MemTotal").unwrap_or(0) as f64 / f64::from(1 << 30),
        );

        let profile = if cfg!(debug_assertions) {
            "debug"
        } else {
            "release"
        };
        let commit = first_line("git", &["describe", "--always", "--dirty"]);
        let mut software = format!(
            "crashproof at commit {} ({profile} build), Rocq {}, zig {}",
            commit.as_deref().unwrap_or("unknown"),
            crashproof_check::Rocq::find()?.version(),
            crashproof_build::ZIG_VERSION,
        );
        if with_eva {
            let version = first_line(FRAMA_C, &["-version"]).context(
                "cannot run frama-c; run `apt-get install frama-c-base`, or name sections that do not need it",
            )?;
            software += &format!(", Frama-C {version}");
        }
        Ok(Machine { hardware, software })
    }
}

fn first_line(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    text.lines().next().map(str::to_owned)
}
