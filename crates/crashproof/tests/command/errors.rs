//! Each mistake gets a clear error, and changes no file.

use super::*;

#[track_caller]
fn refuses(project: &Project, command: &mut Command, phrases: &[&str]) {
    let before = project.snapshot();
    Answer::of(command).expect(ERROR, phrases);
    assert!(project.snapshot() == before, "files changed");
}

#[track_caller]
fn refuses_to_prove(project: &Project, phrases: &[&str]) {
    refuses(
        project,
        &mut project.command("prove harness.c --out out"),
        phrases,
    );
}

/// A project with an earlier bundle in `out`.
fn with_bundle() -> Project {
    let project = Project::new(twin("records"));
    project.prove("-DBUG").expect(CRASH, &[]);
    project
}

#[test]
fn a_compile_error_is_shown_at_its_line() {
    let project = with_bundle();
    project.write("harness.c", "#include <stddef.h>\nint x = undeclared;\n");
    refuses_to_prove(
        &project,
        &["harness.c does not compile", "harness.c:2:9", "undeclared"],
    );
}

#[test]
fn a_missing_header_is_named() {
    let project = Project::new("#include \"absent.h\"\n");
    refuses_to_prove(&project, &["harness.c:1", "absent.h"]);
    assert!(!project.path("out").exists());
}

#[test]
fn a_missing_harness_function_is_named() {
    let project = Project::new("int library(void) { return 0; }\n");
    refuses_to_prove(
        &project,
        &["no file defines `LLVMFuzzerTestOneInput`", "help:"],
    );
}

#[test]
fn a_missing_library_function_is_named() {
    let project =
        Project::new("int parse(void);\nint LLVMFuzzerTestOneInput(void) { return parse(); }");
    refuses_to_prove(&project, &["undefined symbol: parse", "every source file"]);
}

#[test]
fn a_missing_tool_is_named() {
    let project = Project::new(twin("records"));
    for (variable, tool) in [
        ("CRASHPROOF_ZIG", "zig 0.14.1"),
        ("CRASHPROOF_COQC", "Rocq"),
    ] {
        let mut command = project.command("prove harness.c --out out");
        refuses(
            &project,
            command.env(variable, "absent"),
            &[tool, "scripts/setup"],
        );
    }
}

#[test]
fn another_version_of_zig_is_refused() {
    let project = Project::new(twin("records"));
    // `echo version` prints something that is not the version.
    let mut command = project.command("prove harness.c --out out");
    refuses(
        &project,
        command.env("CRASHPROOF_ZIG", "/bin/echo"),
        &["/bin/echo is version"],
    );
}

#[test]
fn a_folder_with_other_files_is_left_alone() {
    for name in ["notes.txt", "program.elf", "report.json"] {
        let project = Project::new(twin("records"));
        project.write(format!("out/{name}"), "{\"version\": 1}");
        refuses_to_prove(&project, &[name, "not part of a bundle", "help:"]);
    }
}

#[test]
fn a_bundle_with_an_added_file_is_left_alone() {
    let project = with_bundle();
    project.write("out/sources/mine.c", "int mine;");
    refuses_to_prove(&project, &["sources/mine.c", "not part of a bundle"]);
}

#[test]
fn bad_arguments_are_explained() {
    let project = Project::new(twin("records"));
    project.write("harness.go", "");
    for (line, phrase) in [
        ("prove harness.c", "--out"),
        ("prove absent.c --out out", "absent.c: No such file"),
        ("prove harness.go --out out", "not a C source file"),
        ("prove . --out out", "not a file"),
        (
            "prove harness.c --out harness.c",
            "harness.c is not a folder",
        ),
        ("prove harness.c --out out -O9", "the levels are"),
        (
            "prove harness.c --out out --timeout -1",
            "number of seconds",
        ),
        (
            "prove harness.c --out out --hints harness.c",
            "expected `function`",
        ),
        ("check absent", "absent is not a bundle"),
    ] {
        refuses(&project, &mut project.command(line), &[phrase]);
    }
}

#[test]
fn an_error_is_also_json() {
    let json = Project::new("")
        .run("check absent --json")
        .expect(ERROR, &[])
        .json();
    assert_eq!(
        (&json["version"], &json["verdict"]),
        (&1.into(), &"error".into())
    );
}
