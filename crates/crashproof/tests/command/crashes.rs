//! What the search finds, and what the report says of it.

use super::*;

pub fn found(project: &Project, options: &str) -> Value {
    let report = project
        .prove(&format!("{options} --json --timeout 300"))
        .expect(CRASH, &[])
        .json();
    assert!(project.crashes_on("out/crash.bin"));
    report
}

#[test]
fn no_time_for_a_search_means_no_search() {
    let answer = harness("sink = data[size];").prove("--search-time 0");
    let answer = answer.expect(UNDECIDED, &[]);
    assert!(answer.all.contains("Searching for a proof"));
    assert!(!answer.all.contains("and for a crash"));
}

#[test]
fn each_kind_has_the_sanitizers_name() {
    name_each_kind("");
}

pub fn name_each_kind(options: &str) {
    let prelude =
        "static char *volatile p; static char global[5]; char local[7]; (void)global, (void)local;";
    let project = harness(&format!(
        "{prelude} if (size != 1) return 0; switch (data[0]) {{\n\
         case 0: p = malloc(3); p[3] = 1; break;\n\
         case 1: p = malloc(3); free(p); sink = p[1]; break;\n\
         case 2: p = malloc(3); free(p); free(p); break;\n\
         case 3: p = malloc(3); free(p + 1); break;\n\
         case 4: p = local; sink = p[-1]; break;\n\
         case 5: {{ char inner[2]; p = inner; }} p[0] = 1; break;\n\
         case 6: p = global; p[6] = 1; break;\n\
         case 7: p = malloc(-2); break;\n\
         case 8: p = local; memcpy(p, p + 1, size + 2); break;\n\
         case 9: p = __builtin_alloca(size); p[1] = 1; break;\n\
         case 10: p = 0; *p = 1; break;\n\
         case 11: sink = 1 / sink; break;\n\
         case 12: assert(sink); break;\n\
         case 13: free((void *)data); break;\n\
         case 14: p = (char *)data; *p = 0; break;\n\
         case 15: p = (char *)data; memset(p, 0, size); break;\n\
         case 16: p = (char *)data; sink = p[3000]; break;\n\
         case 17: p = malloc(3UL << 30); p[3UL << 30] = 1; break; }}"
    ));
    project
        .prove(&format!("--no-search --timeout 0 {options}"))
        .expect(UNDECIDED, &[]);
    let expected: [&[&str]; 18] = [
        &[
            "heap-buffer-overflow: write of 1 byte",
            "0 bytes after a heap block of 3 bytes",
            "allocated: ",
        ],
        &[
            "heap-use-after-free: read of 1 byte",
            "1 byte into a freed heap block",
            "freed: ",
        ],
        &["double-free", "freed: "],
        &["bad-free", "1 byte into a heap block"],
        &[
            "stack-buffer-overflow: read",
            "1 byte before the local variable `local` of 7 bytes",
        ],
        &["stack-use-after-scope", "`inner`"],
        &[
            "global-buffer-overflow",
            "1 byte after the global `LLVMFuzzerTestOneInput.global` of 5 bytes",
        ],
        &["allocation-size-too-big"],
        &["memcpy-param-overlap"],
        &["dynamic-stack-buffer-overflow"],
        &["SEGV: write of 1 byte at 0x0"],
        &["undefined-behavior", "1 / sink"],
        &["assertion-failure", "assert(sink)"],
        &["bad-free", "the input"],
        &["overwrites-const-input: write of 1 byte", "the input"],
        &["overwrites-const-input"],
        &["heap-buffer-overflow", "2999 bytes after the input"],
        &["heap-buffer-overflow", "0 bytes after a heap block"],
    ];
    // The lines are quoted from the bundle.
    fs::remove_file(project.path("harness.c")).unwrap();
    for (phrases, case) in expected.iter().zip(0..) {
        project.write("input", [case]);
        project.run("run out input").expect(CRASH, phrases);
    }
    project.write("input", "harmless");
    let report = project.run("run out input --json").expect(0, &[]).json();
    assert_eq!(report["verdict"], "returned");
}

#[test]
fn a_run_may_spend_its_memory_or_its_time() {
    let project =
        harness("static void *volatile p; while (size == 1) sink++; p = malloc(10UL << 30);");
    project
        .prove("--no-search --timeout 0")
        .expect(UNDECIDED, &[]);
    project
        .run("run out harness.c")
        .expect(0, &["too much memory"]);
    project.write("input", "a");
    project
        .run("run out input --timeout 0.1")
        .expect(UNDECIDED, &["has not ended"]);
    project
        .run("run out /dev/zero")
        .expect(ERROR, &["below 64 MiB"]);
}

#[test]
fn the_solver_inverts_a_product() {
    let report = found(&Project::new(twin("magic_assert")), "-DBUG --no-native");
    assert_eq!(report["found_by"], "solver");
    assert_eq!(report["input"]["bytes"], 8);
}

#[test]
fn deep_nesting_is_pumped_and_described() {
    let report = found(&Project::new(twin("nesting")), "-DBUG");
    assert_eq!(report["kind"], "stack-overflow");
    assert!(report["description"].as_str().unwrap().contains(" times"));
    assert!(report["more_calls"].as_u64().unwrap() > 100_000);
}

#[test]
fn a_sum_is_pumped_until_it_wraps() {
    let report = found(&Project::new(twin("run_length_wrap")), "-DBUG");
    let description = report["description"].as_str().unwrap();
    assert!(
        description.starts_with(r"`\xff` 16,843,00"),
        "{description}"
    );
}

#[test]
#[ignore = "slow"]
fn pieces_may_count() {
    let project = harness(
        "static char names[500][12]; size_t count = 0, length = 0; char name[12] = {0};\n\
         for (size_t i = 0; i < size; i++) {\n\
           if (data[i] != ';') { if (length == 11 || data[i] < '0') return 0; name[length++] = data[i]; continue; }\n\
           for (size_t k = 0; k < count; k++) if (!strcmp(names[k], name)) return 0;\n\
           strcpy(names[count++], name); memset(name, length = 0, 12); }",
    );
    found(&project, "");
    assert_eq!(
        project
            .read("out/crash.bin")
            .iter()
            .filter(|byte| **byte == b';')
            .count(),
        501
    );
}

/// Neither coverage nor a solver can see through this, and the word is nowhere in the program.
const HASHED: &str = "static const volatile uint8_t table[256] = {['o'] = 3, ['p'] = 5, ['e'] = 7, ['n'] = 11};\n\
    uint64_t hash = 0; for (size_t i = 0; i < size && i < 12; i++) hash = hash * 16 + table[data[i]];\n\
    if (hash == 0x357b357b357b) abort();";

#[test]
fn seeds_and_dictionaries_help() {
    let project = harness(HASHED);
    project.write("seeds/deeper/a", "openopenopen, and more");
    let report = found(&project, "--corpus seeds");
    assert_eq!(
        (&report["found_by"], &report["input"]["bytes"]),
        (&"seed".into(), &12.into())
    );
    project.write("words", "# greetings\r\nkey=\"openopenope\\x6e\"\r\n");
    assert_eq!(
        found(&project, "--dict words")["description"],
        "`openopenopen`"
    );
    project.write("words", "\"a\"\nopen\n");
    project
        .prove("--dict words")
        .expect(ERROR, &["words:2:", "quotes"]);
    project
        .prove("--corpus words")
        .expect(ERROR, &["words is not a folder"]);
}

#[test]
fn the_report_says_what_a_native_build_does() {
    let project = harness("#ifdef __riscv\nif (size) abort();\n#endif");
    assert_eq!(found(&project, "")["native"]["outcome"], "survives");
    let project = Project::new(twin("records"));
    let native = found(&project, "-DBUG")["native"].take();
    assert_eq!(native["kind"], "heap-buffer-overflow");
    assert_eq!(native["plainly"], true);
    harness("static struct { char a[4], b[4]; } s; sink = s.a[size % 8];")
        .prove("")
        .expect(CRASH, &["survives with plain -fsanitize=address"]);
    let mut command = project.command("prove harness.c -DBUG --out out --json");
    let answer = Answer::of(command.env("CRASHPROOF_CLANG", "absent"));
    assert_eq!(answer.expect(CRASH, &[]).json()["native"], Value::Null);
}

#[test]
fn a_crash_before_the_harness_needs_no_input() {
    let project = Project::new(
        "#include <stdlib.h>\nint LLVMFuzzerInitialize(void) { abort(); }\n\
         int LLVMFuzzerTestOneInput(void) { return 0; }",
    );
    let report = found(&project, "");
    assert_eq!(
        (&report["kind"], &report["description"]),
        (&"abort".into(), &"empty".into())
    );
}

#[test]
fn cxx_has_exceptions_and_the_data_provider() {
    let project = Project::new("");
    project.write("harness.cc", include_str!("exceptions.cc"));
    let answer = project.run("prove harness.cc --out out --timeout 600");
    answer.expect(
        CRASH,
        &[
            "heap-buffer-overflow",
            "table.data()[index]",
            "0 bytes after a heap block of 40 bytes",
        ],
    );
    // The exception leaves a frame with redzones, which the next call must not run into.
    project.write("input", "text\x01");
    project.run("run out input").expect(0, &["no crash"]);
}

#[test]
fn cxx_crashes_have_the_names_and_the_places_of_their_causes() {
    name_each_cxx_kind("");
}

pub fn name_each_cxx_kind(options: &str) {
    let project = Project::new("");
    project.write("harness.cc", include_str!("cxx_kinds.cc"));
    project.run(&format!(
        "prove harness.cc --out out --quick --no-search {options}"
    ));
    let cases: [(&str, &[&str]); 7] = [
        (
            "t",
            &[
                "uncaught-exception",
                "`std::domain_error`",
                "throw std::domain_error",
            ],
        ),
        ("n", &["uncaught-exception", "throw std::domain_error"]),
        (
            "f",
            &[
                "alloc-dealloc-mismatch",
                "0 bytes into a heap block of 12 bytes",
            ],
        ),
        ("d", &["alloc-dealloc-mismatch", "delete hide(new int[3])"]),
        ("b", &["new-delete-type-mismatch", "delete hide<Base>"]),
        ("2", &["double-free", "a freed heap block of 4 bytes"]),
        (
            "c",
            &[
                "container-overflow",
                "4 bytes into a heap block of 20 bytes",
            ],
        ),
    ];
    for (input, words) in cases {
        project.write("input", input);
        project.run("run out input").expect(CRASH, words);
    }
}

#[test]
fn the_search_reports_a_write_to_the_input_only_if_it_changes_it() {
    tell_writes_to_the_input_apart("");
}

pub fn tell_writes_to_the_input_apart(options: &str) {
    let write = |value| harness(&format!("if (size) *(volatile uint8_t *)data = {value};"));
    write("1")
        .prove(options)
        .expect(CRASH, &["overwrites-const-input"]);
    (write("data[0]").prove(&format!("--search-time 1 {options}")))
        .expect(UNDECIDED, &["may write to the input"]);
}
