//! What is special to x86-64: its ways of passing arguments, and the instructions of a build.

mod support;

use crashproof_binary::Architecture::X86_64;
use crashproof_build::Level;
use iced_x86::{CpuidFeature, Decoder, DecoderOptions, Instruction, Mnemonic};
use object::{Object, ObjectSection};

use support::{compile_on, run_cases};

const CASES: &str = include_str!("x86.c");

#[test]
fn each_case_crashes_exactly_if_its_name_says_so() {
    run_cases(X86_64, "harness.c", CASES);
}

/// A quick test for the kinds of instruction that the model lacks.
fn is_plain(instruction: &Instruction) -> bool {
    use CpuidFeature::{FPU, FPU287, FPU387, SSE, SSE2};
    use Mnemonic::{Movaps, Movd, Movq, Movsd, Movups, Ud1, Xorps};
    let needs = |all: &[_]| (instruction.cpuid_features().iter()).any(|it| all.contains(it));
    let moves = [Movaps, Movd, Movq, Movsd, Movups, Xorps].contains(&instruction.mnemonic());
    !(instruction.is_string_instruction()
        || instruction.has_lock_prefix()
        || instruction.mnemonic() == Ud1
        || needs(&[FPU, FPU287, FPU387])
        || needs(&[SSE, SSE2]) && !moves)
}

#[test]
fn start_up_and_the_library_have_plain_instructions() {
    let source = r#"#include <stdatomic.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <time.h>
        atomic_int count;
        struct large { long words[20]; };
        __attribute__((weak)) long first(struct large value) { return value.words[0]; }
        int LLVMFuzzerTestOneInput(const char *data, size_t size) {
          long sums[32] = {0};
          for (size_t i = 0; i < size; i++) sums[i / 2] += data[i] / count++;
          sscanf(data, "%ld", sums);
          return fprintf(fopen(data, "w"), "%ld %f %s", first(*(struct large *)sums), atof(data), ctime(sums));
        }"#;
    let built = compile_on(X86_64, &[("harness.c", source)], Level::O2);
    let file = object::File::parse(&*built.debug).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let code = Decoder::with_ip(
        64,
        text.data().unwrap(),
        text.address(),
        DecoderOptions::NONE,
    );
    let others = code.into_iter().filter(|it| !is_plain(it));
    let others = Vec::from_iter(others.map(|it| (it.ip(), it.mnemonic())));
    assert!(text.size() > 10_000 && others.is_empty(), "{others:x?}");
}
