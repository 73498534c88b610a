//! The C library: it answers as musl does, and checks what it is given.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use crashproof_binary::Architecture::{self, RiscV64, X86_64};
use crashproof_build::{Request, Zig, build};
use crashproof_cache::scratch;
use crashproof_process::{Qemu, crash_signal};
use rayon::prelude::*;

fn source(name: &str) -> PathBuf {
    (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/libc")).join(name)
}

/// With its symbols, so that QEMU can name the functions that it runs.
fn with_our_library(architecture: Architecture, name: &str) -> Vec<u8> {
    let request = Request {
        files: vec![source(name)],
        ..Request::default()
    };
    build(&request.on(architecture)).unwrap().debug
}

fn with_plain_musl(architecture: Architecture, name: &str) -> Vec<u8> {
    let folder = scratch().unwrap();
    let program = folder.path().join("program");
    let mut command = Zig::find()
        .unwrap()
        .on(architecture)
        .plain_compiler(false, folder.path());
    command.args(["-DREFERENCE", "-o"]).arg(&program);
    assert!(command.arg(source(name)).status().unwrap().success());
    fs::read(program).unwrap()
}

/// Runs in a folder of its own, in which the program is `program.elf`.
fn run(elf: &[u8], options: &[&str], input: &[u8]) -> Output {
    let qemu = match Architecture::of(elf).unwrap() {
        RiscV64 => "qemu-riscv64",
        X86_64 => "qemu-x86_64",
    };
    let qemu = Qemu::new(qemu, elf).unwrap();
    let mut command = qemu.command(options, input).unwrap();
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.output().unwrap();
    let made = command.get_current_dir().unwrap().join("made");
    assert!(!made.exists(), "a file has reached the host");
    output
}

/// Makes so many hundred calls in each group of `calls.c`.
fn agree(architecture: Architecture, seed: u8, hundreds: u8) {
    let programs = [
        with_our_library(architecture, "calls.c"),
        with_plain_musl(architecture, "calls.c"),
    ];
    let differences = |group: &u8| {
        let [ours, musl] = programs.each_ref().map(|elf| {
            let output = run(elf, &[], &[*group, seed, hundreds]);
            assert!(
                output.status.success(),
                "{}: {}",
                *group as char,
                output.status
            );
            String::from_utf8(output.stdout).unwrap()
        });
        let count = 100 * usize::from(hundreds);
        assert_eq!([ours.lines().count(), musl.lines().count()], [count; 2]);
        let unlike = ours.lines().zip(musl.lines()).filter(|(a, b)| a != b);
        Vec::from_iter(unlike.take(5).map(|(a, b)| format!("ours {a}\nmusl {b}\n")))
    };
    let all: String = b"prsqcdfm".par_iter().flat_map(differences).collect();
    assert!(all.is_empty(), "{all}");
}

#[test]
fn generated_calls_give_what_musl_gives() {
    agree(RiscV64, 1, 20);
}

#[test]
#[ignore = "slow"]
fn many_more_calls_do() {
    agree(RiscV64, 2, 250);
}

#[test]
#[ignore = "slow"]
fn and_so_they_do_on_x86_64() {
    agree(X86_64, 3, 100);
}

#[test]
fn each_case_ends_as_its_name_says() {
    run_cases(RiscV64);
}

#[test]
#[ignore = "slow"]
fn and_so_it_does_on_x86_64() {
    run_cases(X86_64);
}

fn run_cases(architecture: Architecture) {
    let elf = with_our_library(architecture, "cases.c");
    let lines = include_str!("cases.c").lines();
    let cases = lines.filter_map(|line| line.strip_prefix("  CASE(")?.split_once(')'));
    let names = Vec::from_iter(cases.map(|(name, _)| name));
    assert!(names.len() > 30);
    let is_wrong = |name: &&str| {
        let Output { status, stderr, .. } = run(&elf, &["-d", "in_asm"], name.as_bytes());
        let is_unsupported = String::from_utf8_lossy(&stderr).contains("__crashproof_unsupported");
        let ends_right = match name.split('_').next() {
            Some("crash" | "unsupported") => crash_signal(status).is_some(),
            _ => status.success(),
        };
        !ends_right || is_unsupported != name.starts_with("unsupported_")
    };
    let wrong: Vec<_> = names.into_par_iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}
