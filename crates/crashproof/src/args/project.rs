//! The options of `prove` that choose among many targets, and where to prove them.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
pub enum Engine {
    Slurm,
}

#[derive(Args)]
#[command(next_help_heading = "With no FILE")]
#[group(conflicts_with = "files")]
pub struct Project {
    /// Read the targets here [default: crashproof.toml]
    #[arg(long, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// Take the cargo-fuzz targets of the Rust crate in DIR; with one --target, the options of a FILE apply
    #[arg(long, value_name = "DIR", conflicts_with_all = ["manifest", "save"])]
    pub cargo: Option<PathBuf>,
    /// Prove only this target; may be given several times
    #[arg(long, value_name = "NAME")]
    pub target: Vec<String>,
    /// Write --hints, --patch and --crash into the manifest, for the one target
    #[arg(long)]
    pub save: bool,
    /// Prove this many at once, or with --on check this many again [default: half the cores, and at least 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Prove only the I-th of N shares of the targets, counted from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Fail only for a target that is worse than in this earlier summary.json; may be given several times
    #[arg(long, value_name = "FILE")]
    pub baseline: Vec<PathBuf>,
    /// Prove each target as a task on a cluster, whose nodes share this file system
    #[arg(long, value_name = "ENGINE")]
    pub on: Option<Engine>,
    /// Give sbatch this option, as in --slurm-option=--partition=long; may be given several times
    #[arg(
        long,
        value_name = "OPTION",
        requires = "on",
        allow_hyphen_values = true
    )]
    pub slurm_option: Vec<String>,
    /// Believe the cluster's proofs, and do not check them again on this machine
    #[arg(long, requires = "on")]
    pub no_recheck: bool,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let numbers = numbers.filter(|(index, count)| (1..=*count).contains(index));
    numbers.ok_or("give I/N with I from 1 to N, such as 1/4")
}
