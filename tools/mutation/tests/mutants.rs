//! The quick share of the mutation test, on the small programs of `tests/`. `corpus/mutate`
//! does the same to real libraries. `CRASHPROOF_SEED` chooses other programs and mutants.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crashproof_build::{Request, build};
use crashproof_mutation::{Experiment, Settings, Subject, Tally, certificate};

const TWINS: &str = "twins";
/// Their proofs rest on inferred shapes, and on summaries.
const SHAPES: &str = "cases/shapes";
const SUMMARIES: &str = "cases/calls";

/// The certificates that are made twice.
const REPEATED: usize = 4;
const PATIENCE: Duration = Duration::from_secs(10);

fn seed() -> u64 {
    std::env::var("CRASHPROOF_SEED").map_or(1, |text| text.parse().expect("a number"))
}

/// Every program of a folder, in an order that the seed decides.
fn subjects(folder: &str) -> impl Iterator<Item = Subject> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let entries = fs::read_dir(tests.join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|e| e.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
    // Sorting by a hash keeps the order of the others when a program is added.
    files.sort_by_cached_key(|file| {
        crashproof_cache::sha256(format!("{} {}", seed(), name(file)).as_bytes())
    });
    files.into_iter().map(subject)
}

fn name(file: &Path) -> String {
    file.file_stem().unwrap().to_string_lossy().into_owned()
}

fn subject(file: PathBuf) -> Subject {
    let source = fs::read_to_string(&file).unwrap();
    let known = source.lines().filter_map(|l| l.strip_prefix("// crash: "));
    Subject {
        name: name(&file),
        known_inputs: known.map(python_bytes).collect(),
        request: Request {
            files: vec![file],
            ..Request::default()
        },
    }
}

fn python_bytes(expression: &str) -> Vec<u8> {
    let script = format!("import sys; sys.stdout.buffer.write({expression})");
    let python = Command::new("python3").args(["-c", &script]).output();
    let python = python.unwrap();
    assert!(python.status.success(), "{expression}");
    python.stdout
}

/// Mutates programs until so many mutants have crashed, and so many have been proved.
fn mutate(folder: &str, mutants: usize, crashed: usize, proved: usize) {
    let settings = Settings {
        seed: seed(),
        mutants,
        inputs: 8,
        patience: PATIENCE,
    };
    let experiment = Experiment::new(settings).unwrap();
    let mut total = Tally::default();
    for subject in subjects(folder) {
        if let Some(tally) = experiment.run(&subject).unwrap() {
            println!("{}: {tally}", subject.name);
            assert!(tally.faults.is_empty(), "{:#?}", tally.faults);
            total.add(tally);
        }
        if total.crashed >= crashed && total.proved >= proved {
            return;
        }
    }
    panic!("too few mutants crash, or too few are proved: {total}");
}

#[test]
fn no_crashing_mutant_is_proved_and_no_certificate_is_rejected() {
    mutate(TWINS, 3, 6, 12);
}

#[test]
#[ignore = "slow"]
fn nor_with_heap_shapes() {
    mutate(SHAPES, 4, 3, 3);
}

#[test]
#[ignore = "slow"]
fn nor_with_summaries() {
    mutate(SUMMARIES, 6, 2, 2);
}

#[test]
fn the_same_sources_give_the_same_binary_and_certificate() {
    let compared = subjects(SHAPES)
        .take(1)
        .chain(subjects(TWINS))
        .filter_map(|subject| {
            let run = || {
                let built = build(&subject.request).unwrap();
                Some((certificate(&built, PATIENCE).unwrap()?, built.elf))
            };
            // Another thread has other addresses, and other seeds in its hash tables.
            let (first, second) = std::thread::scope(|scope| {
                let other = scope.spawn(run);
                (run(), other.join().unwrap())
            });
            assert!(first? == second?, "two runs on {} differ", subject.name);
            Some(())
        });
    assert_eq!(compared.take(REPEATED).count(), REPEATED);
}
