//! The support for C++: case by case, and against the machine's own unwinder on generated programs.

mod generate;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use crashproof_binary::Architecture::{self, RiscV64, X86_64};
use crashproof_build::{Checks, Clang, Level, Request, Sanitizers, build};
use crashproof_cache::scratch;
use support::{Program, request, run_cases};

const UNCHECKED: Sanitizers = Sanitizers {
    address: false,
    undefined: false,
};

/// The numbers that a program says.
fn numbers(command: &mut Command) -> Vec<i64> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", output.status);
    let words = output.stdout.chunks(8);
    (words.map(|word| i64::from_le_bytes(word.try_into().unwrap()))).collect()
}

fn compare(architecture: Architecture, seed: u64, scenarios: u8, level: Level) {
    let (folder, source) = (
        scratch().unwrap(),
        generate::program(seed, scenarios.into()),
    );
    let request = request(folder.path(), &[("generated.cc", &source)], level);
    let built = build(&request.clone().on(architecture));
    let program = Program::of(&built.unwrap_or_else(|error| panic!("{error}")));
    let input = folder.path().join("input");
    fs::write(&input, [scenarios]).unwrap();
    let plain = Request {
        level: Level::O0,
        ..request
    };
    let native = Clang::find().unwrap().build(&plain, UNCHECKED).unwrap();

    let theirs = numbers(Command::new(native.path()).arg(&input));
    let ours = numbers(program.command().stdin(fs::File::open(&input).unwrap()));
    println!("seed {seed} at {level}: {} events", theirs.len());
    assert!(theirs.len() > 3 * usize::from(scenarios));
    let first = ours.iter().zip(&theirs).position(|(a, b)| a != b);
    assert!(
        ours == theirs,
        "seed {seed}, event {first:?}: {ours:?} {theirs:?}"
    );
}

#[test]
fn exceptions_and_casts_go_as_in_a_native_build() {
    compare(RiscV64, 1, 20, Level::O2);
}

#[test]
#[ignore = "slow"]
fn and_so_they_do_in_more_programs() {
    for seed in 2..10 {
        compare(RiscV64, seed, 40, [Level::O0, Level::O2][seed as usize % 2]);
    }
}

#[test]
fn each_case_crashes_if_its_name_says_so() {
    run_cases(RiscV64, "cases.cc", include_str!("cases.cc"));
}

#[test]
#[ignore = "slow"]
fn the_cases_and_generated_programs_do_the_same_on_x86_64() {
    run_cases(X86_64, "cases.cc", include_str!("cases.cc"));
    compare(X86_64, 10, 40, Level::O0);
    compare(X86_64, 11, 40, Level::O2);
}

/// Whether a harness with this body, after these declarations, runs to its end.
fn survives(architecture: Architecture, declarations: &str, body: &str, checks: Checks) -> bool {
    let folder = scratch().unwrap();
    let source = format!(
        "#include <assert.h>\n#include <stdlib.h>\n{declarations}\n\
         template <class T> T *hide(T *p) {{ T *volatile hidden = p; return hidden; }}\n\
         extern \"C\" int LLVMFuzzerTestOneInput() {{ {body} return 0; }}"
    );
    let request = Request {
        checks,
        ..request(folder.path(), &[("harness.cc", &source)], Level::O2)
    };
    let built = build(&request.on(architecture)).unwrap_or_else(|error| panic!("{error}"));
    Program::of(&built).run(b"").success()
}

#[test]
fn the_other_forms_use_a_new_and_a_delete_that_the_program_replaces() {
    let declarations = "#include <stdexcept>
        int made, freed;
        void *operator new(size_t size) { made++; return malloc(size); }
        void operator delete(void *block) noexcept { freed++; free(block); }
        struct Item { ~Item() {} };";
    let body = "delete hide(new int); delete[] hide(new char[3]); delete[] hide(new Item[2]);
        delete hide(new (std::nothrow) long); std::runtime_error(\"by libc++\").what();
        assert(made == 5 && freed == 5);";
    assert!(survives(RiscV64, declarations, body, Checks::default()));
}

#[test]
fn new_throws_if_malloc_may_fail() {
    let body = "volatile size_t huge = size_t{1} << 50;
        assert(hide(new (std::nothrow) char[huge]) == nullptr);
        try { delete[] hide(new char[huge]); abort(); } catch (std::bad_alloc &) {}";
    let may_fail = Checks {
        malloc_may_fail: true,
        ..Checks::default()
    };
    assert!(survives(RiscV64, "#include <new>", body, may_fail));
}

#[test]
fn without_the_sanitizer_the_library_marks_no_container() {
    let body = "std::string text(\"more than fits into the object itself\");
        text.reserve(200); text.resize(10); text.pop_back();
        std::string(50, 'x').swap(text); text.clear(); text.append(\"fine\").append(30, 'y');
        text.resize(2); text.data()[20] = 0; text.replace(0, 1, text.data() + 15, 10);";
    let checks = Checks {
        sanitizers: UNCHECKED,
        ..Checks::default()
    };
    assert!(survives(RiscV64, "#include <string>", body, checks));
}

#[test]
#[ignore = "slow: it compiles the rest of libc++"]
fn each_part_of_the_library_links_and_runs() {
    let headers = "algorithm charconv chrono cxxabi.h filesystem iostream random regex sstream";
    let includes = String::from_iter(headers.split(' ').map(|it| format!("#include <{it}>\n")));
    let body =
        "int numbers[] = {3, 1, 2}; std::sort(numbers, numbers + 3); assert(numbers[0] == 1);
        char digits[9] = {}; std::to_chars(digits, digits + 8, 0.5); assert(digits[2] == '5');
        std::ostringstream text; text << 12 << 'x'; assert(text.str() == \"12x\");
        std::cout << text.str() << std::endl;
        assert(std::regex_match(text.str(), std::regex(\"[0-9]+x\")));
        assert(std::filesystem::path(\"a/b.c\").extension() == \".c\");
        assert(std::string(abi::__cxa_demangle(\"i\", 0, 0, 0)) == \"int\");
        std::chrono::steady_clock::now();";
    for architecture in Architecture::ALL {
        assert!(survives(architecture, &includes, body, Checks::default()));
    }
}
