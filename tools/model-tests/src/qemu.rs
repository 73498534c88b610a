//! Runs a program under QEMU, on a processor that has RV64IMA and nothing else.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use crashproof_emulator::target::QEMU;
use crashproof_process::Qemu;

use crate::child::{Finished, finish};

/// From version 9 on, QEMU has a bare processor to add to. Before, extensions must be taken away.
const BARE: &str = "rv64i,m=true,a=true";
const STRIPPED: &str = "rv64,h=false,f=false,d=false,zba=false,zbb=false,zbc=false,zbs=false,\
    Zicsr=false,Zifencei=false";

pub struct Processor {
    model: &'static str,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Adds the C extension, without which QEMU gives up on a jump to a misaligned address.
    pub compressed: bool,
    pub trace: bool,
}

impl Processor {
    pub fn find() -> Result<Processor> {
        let help = Command::new(QEMU).args(["-cpu", "help"]).output();
        let help = help.context("cannot run QEMU; install qemu-user")?;
        let has_bare = String::from_utf8_lossy(&help.stdout)
            .split_whitespace()
            .any(|n| n == "rv64i");
        Ok(Processor {
            model: if has_bare { BARE } else { STRIPPED },
        })
    }

    pub fn run(&self, elf: &[u8], input: &[u8], options: Options) -> Result<Finished> {
        let folder = crashproof_cache::scratch()?;
        let log = folder.path().join("log");
        let processor = format!("{},c={}", self.model, options.compressed);
        let qemu = Qemu::new(QEMU, elf)?;
        let mut command = qemu.command(&["-cpu", &processor], input)?;
        if options.trace {
            // The option was renamed. QEMU ignores the variable that it does not know.
            command.envs([("QEMU_SINGLESTEP", "1"), ("QEMU_ONE_INSN_PER_TB", "1")]);
            command.env("QEMU_LOG", "exec,nochain");
            command.env("QEMU_LOG_FILENAME", &log);
        }
        let mut done = finish(command)?;
        if options.trace {
            let log = fs::read_to_string(log);
            done.path =
                addresses(&log.with_context(|| format!("QEMU wrote no log: {}", done.errors))?)?;
        }
        Ok(done)
    }
}

/// Reads lines of the form `Trace 0: HOST [BASE/PC/FLAGS/FLAGS]`.
fn addresses(log: &str) -> Result<Vec<u64>> {
    let address = |line: &str| u64::from_str_radix(line.split('/').nth(1)?, 16).ok();
    log.lines()
        .filter(|line| line.starts_with("Trace"))
        .map(|line| address(line).with_context(|| format!("QEMU logged `{line}`")))
        .collect()
}
