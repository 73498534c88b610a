//! Compares the Rocq model with QEMU for RISC-V, and with this machine for x86-64. The model
//! itself runs, under `vm_compute`; Rust only makes cases, and holds the two answers side by side.

pub mod child;
pub mod freestanding;
pub mod instructions;
pub mod native;
pub mod qemu;
pub mod rocq;
pub mod runs;
pub mod tiny;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub const SIGILL: u64 = 4;
pub const SIGTRAP: u64 = 5;
pub const SIGSEGV: u64 = 11;

/// Where a step or a run left the process. Each kind of crash in the model stands for a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Running { pc: u64 },
    Exited { status: u64 },
    Killed { signal: u64 },
}

impl Ending {
    /// Splits what `ending` in `Report.v` wrote from the numbers after it.
    fn read(numbers: &[u64]) -> Result<(Ending, &[u64])> {
        Ok(match *numbers {
            [0, pc, ref rest @ ..] => (Ending::Running { pc }, rest),
            [1, status, ref rest @ ..] => (Ending::Exited { status }, rest),
            [2, signal, ref rest @ ..] => (Ending::Killed { signal }, rest),
            _ => bail!("the model's answer {numbers:?} does not start with an ending"),
        })
    }
}

/// The little-endian numbers that a probe wrote.
fn words(bytes: &[u8]) -> Vec<u64> {
    let words = bytes.as_chunks().0.iter();
    words.copied().map(u64::from_le_bytes).collect()
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
