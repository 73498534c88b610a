//! What the three verdicts say, and what their bundles hold.

use super::*;

fn bundle_files(project: &Project) -> Vec<String> {
    let names = project.snapshot().into_keys();
    names
        .filter_map(|name| Some(name.strip_prefix("out").ok()?.to_str()?.to_owned()))
        .collect()
}

#[test]
fn a_proof_replaces_an_earlier_crash() {
    let project = Project::new(twin("records"));
    fs::create_dir(project.path("out")).unwrap();
    let common = [
        "flags.json",
        "program.debug",
        "program.elf",
        "reached.json",
        "report.json",
        "sources/0-harness.c",
    ];

    project
        .prove("-DBUG")
        .expect(CRASH, &["harness.c:17", "sink += *p++", "SIGTRAP"]);
    assert_eq!(
        bundle_files(&project),
        [&["crash.bin"], &common[..]].concat()
    );
    assert!(project.crashes_on("out/crash.bin"));

    let answer = project.prove("");
    let hash = crashproof_cache::sha256(&project.read("out/program.elf"));
    answer.expect(
        PROVED,
        &[
            "proved: no input below 64 MiB",
            &hash,
            "functions",
            "checks",
        ],
    );
    assert_eq!(
        bundle_files(&project),
        [&["certificate"], &common[..]].concat()
    );
}

fn places(stack: &Value) -> Vec<String> {
    let own = stack
        .as_array()
        .unwrap()
        .iter()
        .filter(|frame| frame["own"] == true);
    own.map(|frame| format!("{}:{}", frame["function"].as_str().unwrap(), frame["line"]))
        .collect()
}

#[test]
fn a_crash_has_its_call_stack() {
    let report = Project::new(twin("loop_scope"))
        .prove("-DBUG --json")
        .expect(CRASH, &[])
        .json();
    assert_eq!(
        places(&report["stack"]),
        ["first:8", "LLVMFuzzerTestOneInput:19"]
    );
}

#[test]
fn frames_that_longjmp_left_are_not_on_the_stack() {
    let report = Project::new(twin("long_jump"))
        .prove("-DBUG --json")
        .expect(CRASH, &[])
        .json();
    assert_eq!(places(&report["stack"]), ["LLVMFuzzerTestOneInput:22"]);
}

#[test]
fn an_open_check_has_its_line_its_stack_and_its_missing_fact() {
    let project = Project::new(twin("global_pointer"));
    let phrases = [
        "harness.c:9",
        "table[index]",
        "missing: offset + 2 <= 24,",
        "look_up at",
        "undecided",
    ];
    project
        .prove("-DBUG --no-search")
        .expect(UNDECIDED, &phrases);
    let report: Value = serde_json::from_slice(&project.read("out/report.json")).unwrap();
    assert_eq!(
        places(&report["open"][0]["stack"]),
        ["look_up:9", "LLVMFuzzerTestOneInput:14"]
    );
    project
        .run("check out")
        .expect(REJECTED, &["holds no proof"]);
}

#[test]
fn a_test_of_another_architecture_gets_a_warning() {
    let project = Project::new(format!("#include <fast.h>\n{}", twin("records")));
    project.write(
        "include/fast.h",
        "#if defined(__x86_64__)\n#define FAST\n#endif\n",
    );
    project
        .prove("-DBUG -I include")
        .expect(CRASH, &["warning", "`__x86_64__`", "include/fast.h:1"]);
}

#[test]
fn the_sources_in_a_bundle_need_no_other_file() {
    let project = Project::new("#include \"twin.h\"\n");
    project.write("twin.h", twin("records"));
    project.prove("-DBUG").expect(CRASH, &[]);
    fs::remove_file(project.path("twin.h")).unwrap();
    project
        .run("prove out/sources/0-harness.c -DBUG --out out")
        .expect(CRASH, &["twin.h:17"]);
}

#[test]
fn odd_names_and_encodings_keep_their_places() {
    let project = Project::new("");
    for (line_end, lines) in [("\r\n", usize::MAX), ("\r", usize::MAX), ("\r\n", 10)] {
        let source = twin("records").replacen('\n', line_end, lines).into_bytes();
        project.write(
            "my 'é'.c",
            [b"\xef\xbb\xbf/* \xe9 */ ", &source[..]].concat(),
        );
        let mut command = project.command("prove -DBUG --out out");
        Answer::of(command.arg("my 'é'.c")).expect(CRASH, &["my 'é'.c:17:27", "sink += *p++"]);
    }
}

#[test]
fn a_generated_source_has_the_frames_that_its_line_directives_name() {
    let project = harness("#line 2 \"grammar.y\"\nsink = data[size];");
    project.write("grammar.y", "%%\nrule: { sink = data[size]; }\n");
    let frame = "LLVMFuzzerTestOneInput at grammar.y:2";
    project.prove("").expect(CRASH, &[frame, "rule: {"]);
    project.run("run out out/crash.bin").expect(CRASH, &[frame]);
}

#[test]
fn a_control_character_in_a_name_is_escaped() {
    let project = harness("sink = data[size];");
    fs::rename(project.path("harness.c"), project.path("a\x1b[2J.c")).unwrap();
    for (files, status) in [
        ("a\x1b[2J.c", UNDECIDED),
        ("a\x1b[2J.c absent\x1b[2J.c", ERROR),
    ] {
        let answer = project.run(&format!("prove {files} --quick --out \x1b[2J"));
        answer.expect(status, &["[2J.c"]);
        assert!(!answer.all.contains('\x1b'), "{}", answer.all);
    }
}

#[test]
fn open_checks_are_grouped_and_all_are_counted() {
    let calls = String::from_iter((0..3).map(|n| format!("if (size == {n}) peek(data + 9);\n")));
    let reads =
        String::from_iter((3..25).map(|n| format!("if (size == {n}) sink = data[{n}0];\n")));
    let project = Project::new(format!(
        "volatile int sink;\nstatic void peek(const char *p) {{ sink = *p; }}\n\
         int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {{\n{calls}{reads}return 0; }}"
    ));
    let phrases = [
        "2 more of this kind at this line",
        "more open checks, which",
        "25 open checks (25 ",
    ];
    project.prove("-O0 --quick").expect(UNDECIDED, &phrases);
}

#[test]
fn an_underflow_names_the_global_that_it_precedes() {
    let project = Project::new(
        "const char before[128] = {1}, table[128] = {2};\nvolatile int sink;\n\
         __attribute__((noinline)) int look_up(const char *t, int c) { return t[c]; }\n\
         int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {\n\
           if (size) sink = look_up(before, 0) + look_up(table, data[0] < 128 ? data[0] : -1);\n return 0; }",
    );
    project
        .prove("--quick")
        .expect(UNDECIDED, &["may begin before `table`"]);
    project
        .prove("")
        .expect(CRASH, &["1 byte before the global `table`"]);
}

#[test]
fn mathematics_is_proved_by_the_contracts_of_the_library() {
    let project = Project::new(include_str!("../../../../tests/cases/libc/mathematics.c"));
    project.prove("--no-search").expect(PROVED, &[]);
    project
        .prove("--no-search --quick -DBUG")
        .expect(UNDECIDED, &["harness.c:21"]);
}

#[test]
fn a_proof_is_the_precedent_for_the_next_version() {
    let text = include_str!("../../../../tests/cases/states/quoted_field.c");
    let project = Project::new(text);
    // One attempt is not enough, unless it has the precision that the other attempts have found.
    project.prove("--quick").expect(UNDECIDED, &[]);
    project.prove("--search-time 0").expect(PROVED, &[]);
    let moved = "__attribute__((noinline)) void greet(void) { sink = 1; }\nenum state {";
    let edited = (text.replacen("enum state {", moved, 1))
        .replace("  free(parser.text);", "  free(parser.text);\n  greet();");
    project.write("harness.c", edited);
    project.prove("--quick -DBUG").expect(UNDECIDED, &[]);
    project.prove("--quick --fresh").expect(UNDECIDED, &[]);
    project.prove("--quick").expect(PROVED, &[]);

    project.write("out/precedent.json", "{");
    project.prove("--quick").expect(UNDECIDED, &[]);
}
