//! The runtime: what must work does, and what must crash does.

mod support;

use crashproof_binary::Architecture::{RiscV64, X86_64};
use crashproof_build::Level;

use support::{Program, compile, compile_on, run_cases};

#[test]
fn each_case_crashes_exactly_if_its_name_says_so() {
    run_cases(RiscV64, "harness.c", include_str!("runtime.c"));
}

#[test]
fn and_so_it_does_on_x86_64() {
    run_cases(X86_64, "harness.c", include_str!("runtime.c"));
}

#[test]
fn the_harness_gets_the_whole_input_below_the_limit() {
    // An input states its own size in its last four bytes.
    let source = "#include <assert.h>
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
          assert(data[0] == 'x' && *(unsigned *)(data + size - 4) == size);
          return 0;
        }";
    let program = Program::new(source, Level::O2);
    let input = |size: u32| [&vec![b'x'; size as usize - 4][..], &size.to_le_bytes()].concat();
    for size in [5, 65_534, 65_535, 65_536, (1 << 26) - 1] {
        assert_eq!(program.run(&input(size)).code(), Some(0), "{size} bytes");
    }
    assert_eq!(program.run(&input(1 << 26)).code(), Some(71));
}

#[test]
fn the_program_does_not_depend_on_the_folder_of_its_source() {
    let source = "char table[3];\nint LLVMFuzzerTestOneInput(const char *d) { return table[*d]; }";
    let elf = || compile(source, Level::O2).elf;
    assert_eq!(elf(), elf());
}

#[test]
fn tests_of_other_architectures_are_found_at_their_lines() {
    let source = "#include <stdint.h>
        // __aarch64__ in a comment
        #if defined(FAST) || \\
            defined(__x86_64__)
        #include <immintrin.h>
        #endif
        #ifdef __SSE2__
        #endif
        int LLVMFuzzerTestOneInput(void) { return 0; }";
    let built = compile(source, Level::O2);
    let tests = built.sources[0].architecture_tests();
    let found: Vec<_> = tests.iter().map(|test| (test.line, test.name)).collect();
    assert_eq!(found, [(4, "__x86_64__"), (7, "__SSE2__")]);
}

#[test]
fn on_x86_64_only_tests_of_what_that_build_lacks_are_caveats() {
    let source = "#if defined(__x86_64__) || defined(_M_X64)
        int LLVMFuzzerTestOneInput(void) { return 0; }
        #endif
        #if defined(__SSE2__) && defined(__AVX2__)
        #elif defined(__riscv)
        #endif";
    let caveats = compile_on(X86_64, &[("harness.c", source)], Level::O0).caveats();
    let found: Vec<_> = caveats.iter().map(|it| (it.line, it.name)).collect();
    assert_eq!(found, [(4, "__AVX2__"), (5, "__riscv")]);
}
