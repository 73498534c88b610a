//! Generated programs end alike with our runtime and with clang's own AddressSanitizer,
//! but for the differences that docs/trust.md lists.

mod case;
mod planted;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use crashproof_binary::Architecture::{self, RiscV64, X86_64};
use crashproof_build::{Clang, Level, Request, Sanitizers, build};
use crashproof_cache::scratch;
use fastrand::Rng;
use rayon::prelude::*;

use case::Case;
use support::Program;

/// The result of a case, or none after a crash.
type Ending = Option<Vec<u8>>;

fn ending(command: &mut Command) -> Ending {
    let output = command.output().unwrap();
    output.status.success().then_some(output.stdout)
}

/// How two endings compare, unless they differ in a way that is not listed.
fn judge(case: &Case, level: Level, ours: &Ending, stock: &Ending) -> Option<&'static str> {
    let is = |start| case.operation.starts_with(start);
    Some(match (ours, stock) {
        (None, None) => "both crash",
        (Some(_), Some(_)) if ours == stock => "both give the same result",
        (None, Some(_)) if case.size == 0 => "ours alone crashes: malloc(0)",
        (None, Some(_)) if is("*(volatile") && case.offset % 16 != 0 => {
            "ours alone crashes: a misaligned access"
        }
        (None, Some(_))
            if level != Level::O0
                && case.offset == case.other
                && case.operation.contains("cpy(p, q") =>
        {
            "ours alone crashes: stock's optimiser deletes a copy onto itself"
        }
        _ => return None,
    })
}

/// How each function ends with us and with the stock sanitizer, each at its level.
fn endings(
    architecture: Architecture,
    functions: &[String],
    level: Level,
    stock_level: Level,
) -> Vec<(Ending, Ending)> {
    let folder = scratch().unwrap();
    let source = folder.path().join("cases.c");
    fs::write(&source, case::program(functions)).unwrap();
    let mut request = Request {
        files: vec![source],
        level,
        ..Request::default()
    };
    let program = Program::of(&build(&request.clone().on(architecture)).unwrap());
    request.level = stock_level;
    let native = Clang::find()
        .unwrap()
        .build(&request, Sanitizers::default())
        .unwrap();

    let run = |index: usize| {
        let input = index.to_string();
        fs::write(folder.path().join(&input), (index as u16).to_le_bytes()).unwrap();
        let file = fs::File::open(folder.path().join(&input)).unwrap();
        let ours = ending(program.command().stdin(file));
        let mut command = Command::new(native.path());
        command
            .args(["-detect_leaks=0", &input])
            .current_dir(&folder);
        let stock = ending(command.env("ASAN_OPTIONS", "symbolize=0:detect_leaks=0"));
        (ours, stock)
    };
    (0..functions.len()).into_par_iter().map(run).collect()
}

fn compare(
    architecture: Architecture,
    seed: u64,
    count: usize,
    level: Level,
    tally: &mut BTreeMap<&str, usize>,
) {
    let mut rng = Rng::with_seed(seed);
    let cases: Vec<_> = (0..count).map(|index| Case::new(&mut rng, index)).collect();
    let functions = Vec::from_iter((0..count).map(|index| cases[index].function(index)));
    for (case, (ours, stock)) in cases
        .iter()
        .zip(endings(architecture, &functions, level, level))
    {
        let kind = judge(case, level, &ours, &stock).unwrap_or_else(|| {
            println!("ours {ours:?}, stock {stock:?}, at {level}: {}", case.body);
            "UNLISTED"
        });
        *tally.entry(kind).or_default() += 1;
    }
}

/// Stock has every bug of the source at -O0. Our default build must have them too, and no others.
fn planted_bugs_agree(architecture: Architecture, seed: u64, count: usize) {
    let mut rng = Rng::with_seed(seed);
    let functions = Vec::from_iter((0..count).map(|index| planted::function(&mut rng, index)));
    let endings = endings(architecture, &functions, Level::default(), Level::O0);
    let differing = (functions.iter().zip(&endings)).filter(|(_, (ours, stock))| ours != stock);
    let differing = differing.map(|(text, ends)| format!("ours, stock: {ends:?}\n{text}"));
    let differing = String::from_iter(differing);
    assert!(differing.is_empty(), "{differing}");
    let crashes = endings.iter().filter(|(ours, _)| ours.is_none()).count();
    println!("{crashes} of {count} crash in both, and the others give the same result");
    assert!((count / 4..count * 3 / 4).contains(&crashes));
}

fn agree(architecture: Architecture, seeds: std::ops::Range<u64>, count: usize) {
    let mut tally = BTreeMap::new();
    for (seed, &level) in seeds.zip([Level::O0, Level::O2].iter().cycle()) {
        compare(architecture, seed, count, level, &mut tally);
    }
    println!("{tally:#?}");
    assert!(!tally.contains_key("UNLISTED"));
    assert!(tally["both crash"] > count / 5 && tally["both give the same result"] > count / 5);
}

#[test]
fn a_few_cases_agree() {
    agree(RiscV64, 0..1, 64);
}

#[test]
#[ignore = "slow"]
fn thousands_of_cases_agree() {
    agree(RiscV64, 1..3, 1280);
}

#[test]
fn a_few_planted_bugs_agree() {
    planted_bugs_agree(RiscV64, 0, 40);
}

#[test]
#[ignore = "slow"]
fn hundreds_of_planted_bugs_agree() {
    planted_bugs_agree(RiscV64, 1, 600);
}

#[test]
#[ignore = "slow"]
fn cases_and_planted_bugs_agree_on_x86_64() {
    agree(X86_64, 3..5, 256);
    planted_bugs_agree(X86_64, 2, 200);
}
