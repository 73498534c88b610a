//! Whole runs: the model loads a built program and runs it to its end, and so does QEMU or
//! this machine. They must agree on the ending, on the address of every instruction on the way, and
//! on the output.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use crashproof_binary::Architecture;
use crashproof_build::Request;
use fastrand::Rng;

use crate::child::Finished;
use crate::native::Tracer;
use crate::qemu::{Options, Processor};
use crate::{Ending, freestanding, in_crate, rocq};

const LARGEST_INPUT: usize = 1024;

#[derive(Debug, PartialEq)]
pub struct Run {
    pub ending: Ending,
    pub steps: u64,
    /// A hash of the addresses of the steps, in order.
    pub path: u64,
    pub output: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct Comparison {
    architecture: Architecture,
    pub programs: usize,
    /// What the processor did.
    pub runs: Vec<Run>,
    pub differences: Vec<String>,
}

impl Comparison {
    pub fn on(architecture: Architecture) -> Comparison {
        Comparison {
            architecture,
            ..Comparison::default()
        }
    }

    /// Runs both builds of a twin on no input, on `random` seeded ones, and on the input that
    /// crashes its buggy build, if that is small. A run on x86-64 has five times the steps, so
    /// there only the last of these is used.
    pub fn add_twin(&mut self, twin: &Path, seed: u64, random: usize) -> Result<()> {
        let mut rng = Rng::with_seed(seed);
        let mut inputs = vec![Vec::new()];
        inputs.extend((0..random).map(|_| (0..rng.usize(1..48)).map(|_| rng.u8(..)).collect()));
        inputs.extend(Some(crashing_input(twin)?).filter(|input| input.len() <= LARGEST_INPUT));
        if self.architecture == Architecture::X86_64 {
            inputs.drain(..inputs.len() - 1);
        }
        self.add(
            &twin.display().to_string(),
            &build(self.architecture, twin, &[])?,
            &inputs,
        )?;
        self.add(
            &format!("{} -DBUG", twin.display()),
            &build(self.architecture, twin, &["BUG"])?,
            &inputs,
        )
    }

    /// Runs a program that makes the system calls that the twins do not.
    pub fn add_system_calls(&mut self) -> Result<()> {
        match self.architecture {
            Architecture::RiscV64 => {
                let elf = build(
                    self.architecture,
                    &in_crate("fixtures/riscv/printing.c"),
                    &[],
                )?;
                self.add("printing.c", &elf, &[b"abc".to_vec()])
            }
            Architecture::X86_64 => {
                let elf = freestanding::build(self.architecture, "x86/calls.S")?;
                self.add(
                    "calls.S",
                    &elf,
                    &[b"exit", b"quit", b"load", b"save"].map(Vec::from),
                )
            }
        }
    }

    fn traced(&self, elf: &[u8], inputs: &[Vec<u8>]) -> Result<Vec<Finished>> {
        let inputs = inputs.iter();
        match self.architecture {
            Architecture::RiscV64 => {
                let qemu = Processor::find()?;
                let options = Options {
                    compressed: false,
                    trace: true,
                };
                inputs.map(|input| qemu.run(elf, input, options)).collect()
            }
            Architecture::X86_64 => {
                let tracer = Tracer::build()?;
                inputs.map(|input| tracer.run(elf, input)).collect()
            }
        }
    }

    pub fn add(&mut self, name: &str, elf: &[u8], inputs: &[Vec<u8>]) -> Result<()> {
        self.programs += 1;
        let modelled = in_model(elf, inputs).with_context(|| name.to_owned())?;
        let real = self.traced(elf, inputs)?.into_iter().map(summary);
        for (input, (real, modelled)) in inputs.iter().zip(real.zip(modelled)) {
            if real != modelled {
                let input = input.escape_ascii();
                let text =
                    format!("{name} on \"{input}\"\n  real:  {real:?}\n  model: {modelled:?}");
                self.differences.push(text);
            }
            self.runs.push(real);
        }
        Ok(())
    }
}

const TWINS: &str = "../../tests/twins";

pub fn twin(name: &str) -> PathBuf {
    in_crate(TWINS).join(name).with_extension("c")
}

pub fn twins() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(in_crate(TWINS))?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|e| e == "c"));
    files.sort();
    Ok(files)
}

pub fn build(architecture: Architecture, file: &Path, definitions: &[&str]) -> Result<Vec<u8>> {
    let definitions = definitions.iter().map(|&d| d.to_owned()).collect();
    let request = Request {
        files: vec![file.to_owned()],
        definitions,
        ..Request::default()
    };
    Ok(crashproof_build::build(&request.on(architecture))?.elf)
}

/// A twin gives it as a Python expression.
pub fn crashing_input(twin: &Path) -> Result<Vec<u8>> {
    let source = fs::read_to_string(twin)?;
    let expression = source
        .lines()
        .find_map(|line| line.strip_prefix("// crash: "));
    let expression = expression.with_context(|| format!("{}: no `// crash:`", twin.display()))?;
    let script = format!("import sys; sys.stdout.buffer.write({expression})");
    let output = Command::new("python3")
        .args(["-c", &script])
        .output()
        .context("no python3")?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

fn summary(done: Finished) -> Run {
    // The same hash as in `Trace.v`, whose integers have 63 bits.
    let hash = done
        .path
        .iter()
        .fold(0u64, |h, &pc| h.wrapping_mul(1_000_003).wrapping_add(pc));
    let (steps, path) = (done.path.len() as u64, hash & u64::MAX >> 1);
    Run {
        ending: done.ending,
        steps,
        path,
        output: done.output,
    }
}

fn in_model(elf: &[u8], inputs: &[Vec<u8>]) -> Result<Vec<Run>> {
    let trace = include_str!("../fixtures/Trace.v");
    let definitions = format!("{trace}Definition loaded := load_elf {}.", rocq::bytes(elf));
    let term = |input: &Vec<u8>| format!("whole_run loaded {}", rocq::bytes(input));
    let terms: Vec<String> = inputs.iter().map(term).collect();
    let read = |numbers: &Vec<u64>| {
        ensure!(!numbers.is_empty(), "the model's loader refuses the file");
        let (ending, rest) = Ending::read(numbers)?;
        let (&[steps, path], output) = rest.split_first_chunk().context("a cut answer")?;
        Ok(Run {
            ending,
            steps,
            path,
            output: output.iter().map(|&byte| byte as u8).collect(),
        })
    };
    rocq::evaluate(&definitions, &terms)?
        .iter()
        .map(read)
        .collect()
}
