//! The runtime's core: the linked bytes are the proved ones, and when it runs it is a sanitizer.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crashproof_binary::Architecture::{self, RiscV64, X86_64};
use crashproof_build::{ANSWERING, Built, Request, build};
use crashproof_cache::scratch;
use object::{Object, ObjectSegment, ObjectSymbol};

const CASES: &str = include_str!("core.c");
const PROVED: &str = include_str!("../../../theories/Runtime/Code.v");
const PROVED_X86_64: &str = include_str!("../../../theories/Runtime/X86/Code.v");
const EXCHANGE: &str = include_str!("../../../theories/Exchange/Code.v");

fn build_cases(architecture: Architecture) -> Built {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let request = Request {
        files: vec![package.join("tests/core.c")],
        include_folders: vec![package.join("../../runtime")],
        ..Request::default()
    };
    build(&request.on(architecture)).unwrap()
}

/// What lies between the first `start` and the next `end`.
fn between(text: &'static str, start: &str, end: char) -> &'static str {
    let (_, rest) = text.split_once(start).expect(start);
    rest.split_once(end).expect(start).0
}

#[test]
fn the_linked_core_is_the_proved_one() {
    assert_core(RiscV64, PROVED, "");
}

#[test]
fn the_linked_core_is_the_proved_one_on_x86_64() {
    assert_core(X86_64, PROVED_X86_64, "core_");
}

/// The symbol of each service has `prefix` before its name.
fn assert_core(architecture: Architecture, theory: &'static str, prefix: &str) {
    let built = build_cases(architecture);
    let elf = object::File::parse(&*built.debug).unwrap();
    let offset = |name: &str| address(&elf, name) - elf.entry();

    let size = offset("core_end");
    assert_eq!(between(theory, "core_size : Z := ", '.'), size.to_string());
    for service in [
        "Check", "Mark", "Allocate", "Release", "Measure", "Move", "Copy", "Fill",
    ] {
        let proved = between(theory, &format!("{service} => Some "), '\n');
        let linked = offset(&format!("{prefix}{}", service.to_lowercase()));
        assert_eq!(proved, linked.to_string(), "offset of {service}");
    }

    let proved = between(theory, "assembled : list Z := [", ']');
    // On x86-64 the theory leaves out the padding that nothing reads.
    let listed = if architecture == X86_64 {
        4 * proved.split(';').count() as u64
    } else {
        size
    };
    assert_words(&elf, elf.entry()..elf.entry() + listed, proved);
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
    run_cases(RiscV64, false);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_case_ends_as_it_says_on_x86_64() {
    run_cases(X86_64, false);
}

#[test]
#[ignore = "slow, and takes 5 GB"]
fn the_whole_budget_can_be_used() {
    run_cases(RiscV64, true);
}

fn run_cases(architecture: Architecture, are_slow: bool) {
    const SIGILL: i32 = 4;
    const SIGTRAP: i32 = 5;
    const SIGSEGV: i32 = 11;

    let (run, trap) = if architecture == X86_64 {
        ("./program", SIGILL)
    } else {
        ("qemu-riscv64 program", SIGTRAP)
    };
    let folder = scratch().unwrap();
    let (program, input) = (folder.path().join("program"), folder.path().join("input"));
    fs::write(&program, build_cases(architecture).elf).unwrap();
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
            .args(["-c", &format!("ulimit -c 0; exec {run}")])
            .current_dir(folder.path())
            .stdin(File::open(&input).unwrap())
            .stderr(Stdio::null())
            .status()
            .unwrap();
        let expected = match ending {
            "Returns" => (Some(0), None),
            "Spends" => (Some(70), None),
            "Traps" => (None, Some(trap)),
            "Faults" => (None, Some(SIGSEGV)),
            _ => panic!("{name} has the unknown ending {ending}"),
        };
        assert_eq!((status.code(), status.signal()), expected, "{name}");
    }
}
