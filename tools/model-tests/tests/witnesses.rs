//! The statement can fail: Rocq proves that these programs load, reach a crash, and so refute it.

use crashproof_binary::Architecture;
use crashproof_model_tests::qemu::{Options, Processor};
use crashproof_model_tests::{Ending, freestanding, rocq, runs, tiny};

const ECALL: u32 = 0x0000_0073;
const EBREAK: u32 = 0x0010_0073;
/// `li a0, 0; li a7, 93; ecall`
const EXIT: [u32; 3] = [0x0000_0513, 0x05d0_0893, ECALL];

/// A program that exits with 0 unless `code` crashes.
fn program(code: &[u32]) -> Vec<u8> {
    tiny::elf(&[code, &EXIT].concat(), &[tiny::DATA])
}

/// Has the kernel check the refutation, which must rest on primitive integers alone.
fn refute(elf: &[u8], input: &[u8], cause: &str) -> anyhow::Result<()> {
    let (elf, input) = (rocq::bytes(elf), rocq::bytes(input));
    let printed = rocq::compile(&format!(
        "From Crashproof Require Import Witness.RunProof.
         Definition elf := {elf}.
         Definition input := {input}.
         Theorem refuted :
           (exists e, load_elf elf = Some e /\\ can_crash (processor_of e) (bare_start e input)) /\\ ~ no_crash elf.
         Proof.
           apply (crash_on_sound elf input ({cause})). vm_cast_no_check (eq_refl (Some ({cause}))).
         Qed.
         Print Assumptions refuted."
    ))?;
    let assumed = printed
        .lines()
        .filter_map(|line| Some(line.split_once(" : ")?.0));
    let mut assumed: Vec<_> = assumed.filter_map(|name| name.rsplit('.').next()).collect();
    assumed.sort();
    assert_eq!(assumed, ["eqb", "int", "land", "lsr"], "{printed}");
    Ok(())
}

fn in_qemu(elf: &[u8], input: &[u8]) -> Ending {
    Processor::find()
        .unwrap()
        .run(elf, input, Options::default())
        .unwrap()
        .ending
}

#[test]
fn a_wild_store() {
    // lui t0, 0x40000; sd zero, 0(t0)
    let elf = program(&[0x4000_02b7, 0x0002_b023]);
    refute(&elf, b"", "BadAccess").unwrap();
    assert_eq!(in_qemu(&elf, b""), Ending::Killed { signal: 11 });
}

#[test]
fn a_store_to_code() {
    // auipc t0, 0; sw zero, 0(t0)
    let elf = program(&[0x0000_0297, 0x0002_a023]);
    refute(&elf, b"", "BadAccess").unwrap();
    assert_eq!(in_qemu(&elf, b""), Ending::Killed { signal: 11 });
}

#[test]
fn a_jump_to_data() {
    // lui t0, 0x11; jr t0
    refute(&program(&[0x0001_12b7, 0x0002_8067]), b"", "BadFetch").unwrap();
}

#[test]
fn a_jump_to_a_misaligned_address() {
    // j .+6
    refute(&program(&[0x0060_006f]), b"", "BadFetch").unwrap();
}

#[test]
fn a_trap() {
    let elf = program(&[EBREAK]);
    refute(&elf, b"", "Breakpoint").unwrap();
    assert_eq!(in_qemu(&elf, b""), Ending::Killed { signal: 5 });
}

#[test]
fn an_unknown_system_call() {
    // li a7, 172; ecall. Linux answers getpid, but the model does not know it.
    let elf = program(&[0x0ac0_0893, ECALL]);
    refute(&elf, b"", "UnknownSystemCall").unwrap();
    assert_eq!(in_qemu(&elf, b""), Ending::Exited { status: 0 });
}

#[test]
fn a_sanitizer_report() {
    let twin = runs::twin("records");
    let (elf, input) = (
        runs::build(Architecture::RiscV64, &twin, &["BUG"]).unwrap(),
        runs::crashing_input(&twin).unwrap(),
    );
    refute(&elf, &input, "Breakpoint").unwrap();
    assert_eq!(in_qemu(&elf, &input), Ending::Killed { signal: 5 });
}

#[test]
fn a_forbidden_store_on_x86_64() {
    let elf = freestanding::build(Architecture::X86_64, "x86/calls.S").unwrap();
    refute(&elf, b"save", "BadAccess").unwrap();
}

#[test]
fn a_program_that_exits_is_not_refuted() {
    // lui t0, 0x11; sd zero, 8(t0)
    let elf = program(&[0x0001_12b7, 0x0002_b423]);
    let error = refute(&elf, b"", "BadAccess").unwrap_err().to_string();
    assert!(error.contains("crash_on elf input"), "{error}");
    assert_eq!(in_qemu(&elf, b""), Ending::Exited { status: 0 });
}
