//! The runtime's core: the linked bytes are the proved ones, and under QEMU it is a sanitizer.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crashproof_build::{ANSWERING, Built, Request, build};
use crashproof_cache::scratch;
use object::{Object, ObjectSegment, ObjectSymbol};

const CASES: &str = include_str!("core.c");
const PROVED: &str = include_str!("../../../theories/Runtime/Code.v");
const EXCHANGE: &str = include_str!("../../../theories/Exchange/Code.v");

fn build_cases() -> Built {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let request = Request {
        files: vec![package.join("tests/core.c")],
        include_folders: vec![package.join("../../runtime")],
        ..Request::default()
    };
    build(&request).unwrap()
}

/// What lies between the first `start` and the next `end`.
fn between(text: &'static str, start: &str, end: char) -> &'static str {
    let (_, rest) = text.split_once(start).expect(start);
    rest.split_once(end).expect(start).0
}

#[test]
fn the_linked_core_is_the_proved_one() {
    let built = build_cases();
    let elf = object::File::parse(&*built.debug).unwrap();
    let offset = |name: &str| address(&elf, name) - elf.entry();

    let size = offset("core_end");
    assert_eq!(between(PROVED, "core_size : Z := ", '.'), size.to_string());
    for service in [
        "Check", "Mark", "Allocate", "Release", "Measure", "Move", "Copy", "Fill",
    ] {
        let proved = between(PROVED, &format!("{service} => Some "), '\n');
        let linked = offset(&service.to_lowercase()).to_string();
        assert_eq!(proved, linked, "offset of {service}");
    }

    let proved = between(PROVED, "assembled : list Z := [", ']');
    assert_words(&elf, elf.entry()..elf.entry() + size, proved);
}

#[test]
fn the_linked_exchange_is_the_proved_one() {
    let request = Request {
        files: vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/hex.c")],
        definitions: vec![ANSWERING.to_owned()],
        ..Request::default()
    };
    let built = build(&request).unwrap();
    let elf = object::File::parse(&*built.debug).unwrap();
    let start = address(&elf, "core_end");
    for (name, symbol) in [
        ("refuse_offset", "refuse"),
        ("accept_offset", "accept"),
        ("exchange_size", "hand_over"),
    ] {
        let proved = between(EXCHANGE, &format!("{name} : Z := "), '.');
        assert_eq!(proved, (address(&elf, symbol) - start).to_string());
    }
    let proved = between(EXCHANGE, "exchange_words : list Z := [", ']');
    assert_words(&elf, start + 4..address(&elf, "hand_over"), proved);
}

fn address(elf: &object::File, name: &str) -> u64 {
    let symbol = elf.symbol_by_name(&format!("__crashproof_{name}"));
    symbol.expect(name).address()
}

fn assert_words(elf: &object::File, range: Range<u64>, proved: &str) {
    let mut segments = elf.segments();
    let code = segments.find_map(|it| it.data_range(range.start, range.end - range.start).unwrap());
    let words = code.unwrap().chunks(4);
    let linked: Vec<_> = words
        .map(|word| format!("{:#010x}", u32::from_le_bytes(word.try_into().unwrap())))
        .collect();
    assert!(
        proved.split(';').map(str::trim).eq(&linked),
        "the assembly and Code.v differ; the assembler gives\n{}",
        linked.join("; ")
    );
}

#[test]
fn each_case_ends_as_it_says() {
    run_cases(false);
}

#[test]
#[ignore = "slow, and takes 5 GB"]
fn the_whole_budget_can_be_used() {
    run_cases(true);
}

fn run_cases(are_slow: bool) {
    const SIGTRAP: i32 = 5;
    const SIGSEGV: i32 = 11;

    let folder = scratch().unwrap();
    let (program, input) = (folder.path().join("program"), folder.path().join("input"));
    fs::write(&program, build_cases().elf).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();

    let cases: Vec<_> = CASES
        .lines()
        .filter_map(|line| line.strip_prefix("  CASE(")?.split_once(')'))
        .map(|(arguments, _)| arguments.split_once(", ").unwrap())
        .collect();
    assert!(cases.len() > 40);
    for (ending, name) in cases
        .into_iter()
        .filter(|case| case.1.starts_with("slow_") == are_slow)
    {
        fs::write(&input, name).unwrap();
        let status = Command::new("sh")
            .args(["-c", "ulimit -c 0; exec qemu-riscv64 program"])
            .current_dir(folder.path())
            .stdin(File::open(&input).unwrap())
            .stderr(Stdio::null())
            .status()
            .unwrap();
        let expected = match ending {
            "Returns" => (Some(0), None),
            "Spends" => (Some(70), None),
            "Traps" => (None, Some(SIGTRAP)),
            "Faults" => (None, Some(SIGSEGV)),
            _ => panic!("{name} has the unknown ending {ending}"),
        };
        assert_eq!((status.code(), status.signal()), expected, "{name}");
    }
}
