//! The methods of the search, each on a bug that only it finds, and what goes on after a first crash.

use super::crashes::found;
use super::*;

fn grammar(name: &str) -> Project {
    let file = twins_folder().join("../search").join(name);
    Project::new(fs::read(file.with_extension("c")).unwrap())
}

#[test]
#[ignore = "slow"]
fn a_piece_may_name_the_next() {
    let report = found(&grammar("macros"), "--no-native");
    assert_eq!(report["kind"], "stack-overflow");
}

#[test]
fn pieces_are_stretched_by_counts_of_their_own() {
    let report = found(&grammar("shared_table"), "--no-native");
    assert_eq!(report["kind"], "heap-buffer-overflow");
}

#[test]
fn decimal_numbers_go_to_their_limits_together() {
    let report = found(&grammar("exponent"), "--no-native");
    assert!(report["description"].as_str().unwrap().contains("214748"));
}

#[test]
fn the_length_may_be_the_last_below_the_limit() {
    let report = found(
        &harness("if (size + 1 >= 64 << 20) abort();"),
        "--no-native",
    );
    assert_eq!(report["input"]["bytes"], (1 << 26) - 1);
}

#[test]
#[ignore = "slow"]
fn a_seed_that_fills_gigabytes_is_reported_with_its_stack() {
    let project = harness(
        "if (size != 3 || memcmp(data, \"big\", 3)) return 0; size_t room = 5UL << 28;\n\
         char *volatile p = malloc(room); for (size_t i = 0; i <= room; i += 4096) p[i] = 1;",
    );
    project.write("seeds/big", "big");
    let report = found(&project, "--corpus seeds --no-native");
    assert_eq!(
        (&report["kind"], &report["stack"][0]["line"]),
        (&"heap-buffer-overflow".into(), &8.into())
    );
}

#[test]
#[ignore = "slow"]
fn a_crash_of_the_native_build_alone_is_shown() {
    // The open check keeps the search going.
    let project = harness(
        "static volatile int zero; if (size == 9 && sink) sink = 1 / zero;\n\
         #ifndef __riscv\nif (size > 1 && data[0] == 'x') sink = data[size];\n#endif\n\
         unsigned hash = 1; for (size_t i = 0; i < size; i++) hash = hash * hash * 3 + 2 * data[i]; if (hash % 2 == 0) abort();",
    );
    let report = project
        .prove("--search-time 20 --json")
        .expect(UNDECIDED, &[])
        .json();
    assert_eq!(report["open"][0]["kind"], "native-crash");
    assert!(
        report["open"][0]["what"]
            .as_str()
            .unwrap()
            .contains("heap-buffer-overflow")
    );
    assert_eq!(project.read("out/native-crash.bin")[0], b'x');
    assert!(!project.crashes_on("out/native-crash.bin"));
}

#[test]
fn the_allocation_whose_failure_crashes_is_found_and_replayed() {
    let project = harness(
        "for (int i = 0; i < 5; i++) { char *volatile p = malloc(4); if (!p) return 0; free(p); }\n\
         if (size && data[0] == 'q') { char *volatile p = calloc(1, 8);\np[1] = 1; }",
    );
    let answer = project.prove("--malloc-may-fail --timeout 600");
    answer.expect(
        CRASH,
        &[
            "harness.c:9",
            "allocation number 6 fails",
            "--fail-allocation 6",
        ],
    );
    let report = project
        .run("run out out/crash.bin --fail-allocation 6 --json")
        .expect(CRASH, &[])
        .json();
    let stack = report["failed_allocation"]["stack"].as_array().unwrap();
    assert!(
        stack
            .iter()
            .any(|frame| frame["own"] == true && frame["line"] == 8)
    );
    for other in ["", "--fail-allocation 5", "--fail-allocation 7"] {
        project
            .run(&format!("run out out/crash.bin {other}"))
            .expect(0, &["no crash"]);
    }
    project.prove("--no-search");
    project
        .run("run out harness.c --fail-allocation 1")
        .expect(ERROR, &["--malloc-may-fail"]);
}

#[test]
fn each_distinct_crash_is_reported_once() {
    let project = harness(
        "char *volatile p = (char *)data; if (size != 1) return 0;\n\
         if (data[0] % 4 == 1) sink = strlen(p);\n\
         if (data[0] % 4 == 2) sink = strlen(p) * 3;\n\
         if (data[0] % 4 == 3) abort();",
    );
    let options = "--keep-going --search-time 5 --no-native --if-changed";
    let first = project
        .prove(&format!("{options} --json"))
        .expect(CRASH, &[])
        .json();
    let others = first["others"].as_array().unwrap();
    let line = |crash: &Value| {
        let mut frames = crash["stack"].as_array().unwrap().iter();
        frames.find(|frame| frame["own"] == true).unwrap()["line"]
            .as_u64()
            .unwrap()
    };
    let mut lines = Vec::from_iter(others.iter().chain([&first]).map(line));
    lines.sort_unstable();
    assert_eq!(lines, [8, 9, 10]);
    project
        .prove(options)
        .expect(CRASH, &["3 distinct crashes", "out/crashes/3.bin"]);
    assert!(
        ["crash", "crashes/2", "crashes/3"]
            .iter()
            .all(|name| project.crashes_on(&format!("out/{name}.bin")))
    );
    project.run("report out --sarif log").expect(0, &[]);
    let log: Value = serde_json::from_slice(&project.read("log")).unwrap();
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 3);
    project.prove("").expect(CRASH, &[]);
    assert!(!project.path("out/crashes/2.bin").exists());
}
