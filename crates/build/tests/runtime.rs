//! The runtime under QEMU: what must work does, and what must crash does.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use crashproof_build::{Built, Level, Request, build};
use crashproof_cache::{Scratch, scratch};

fn compile(folder: &Path, source: &str, level: Level) -> Built {
    let file = folder.join("harness.c");
    fs::write(&file, source).unwrap();
    build(&Request {
        files: vec![file],
        level,
        ..Request::default()
    })
    .unwrap()
}

struct Program(Scratch);

impl Program {
    fn new(source: &str, level: Level) -> Program {
        let folder = scratch().unwrap();
        let path = folder.path().join("program");
        fs::write(&path, compile(folder.path(), source, level).elf).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        Program(folder)
    }

    /// The input comes through a pipe, so reads are short.
    fn run(&self, input: &[u8]) -> ExitStatus {
        let mut command = Command::new("sh");
        command
            .args(["-c", "ulimit -c 0; exec qemu-riscv64 program"])
            .current_dir(self.0.path());
        let mut child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait().unwrap()
    }
}

#[test]
fn each_case_crashes_exactly_if_its_name_says_so() {
    let source = include_str!("runtime.c");
    let cases = source
        .lines()
        .filter_map(|line| line.strip_prefix("CASE(")?.split_once(')'));
    let names: Vec<_> = cases.map(|(name, _)| name).collect();
    assert!(names.len() > 20);
    for level in [Level::O0, Level::O2] {
        let program = Program::new(source, level);
        for name in &names {
            let status = program.run(name.as_bytes());
            let right = if name.starts_with("crash_") {
                status.signal().is_some()
            } else {
                status.success()
            };
            assert!(right, "{name} at {level}: {status}");
        }
    }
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
    let elf = || compile(scratch().unwrap().path(), source, Level::O2).elf;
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
    let built = compile(scratch().unwrap().path(), source, Level::O2);
    let tests = built.sources[0].architecture_tests();
    let found: Vec<_> = tests.iter().map(|test| (test.line, test.name)).collect();
    assert_eq!(found, [(4, "__x86_64__"), (7, "__SSE2__")]);
}
