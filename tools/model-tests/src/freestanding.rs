//! Builds a fixture that needs no C library.

use std::fs;

use anyhow::{Result, ensure};
use crashproof_binary::Architecture;
use crashproof_build::Zig;

use crate::in_crate;

const FLAGS: [&str; 5] = [
    "-O2",
    "-ffreestanding",
    "-nostdlib",
    "-static",
    "-fno-stack-protector",
];

pub fn build(architecture: Architecture, fixture: &str) -> Result<Vec<u8>> {
    let target: &[&str] = match architecture {
        Architecture::RiscV64 => &["riscv64-linux-none", "-mcpu=generic_rv64+m+a", "-mno-relax"],
        Architecture::X86_64 => &["x86_64-linux-none", "-mcpu=x86_64+fsgsbase"],
    };
    let folder = crashproof_cache::scratch()?;
    let program = folder.path().join("program");
    let mut command = Zig::find()?.cc(folder.path());
    command.arg("-target").args(target).args(FLAGS);
    command
        .arg("-o")
        .arg(&program)
        .arg(in_crate("fixtures").join(fixture));
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{fixture}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(fs::read(program)?)
}
