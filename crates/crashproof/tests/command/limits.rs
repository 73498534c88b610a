//! A file past a limit of size or nesting is refused, with little memory and processor time.

use super::*;

/// Each process may take 1 GB and 60 s of a processor, or else it dies and the test fails.
fn capped(project: &Project, line: &str) -> Answer {
    let script = format!("ulimit -d 1000000; ulimit -t 60; exec \"$0\" {line}");
    Answer::of(&mut project.shell(&script))
}

fn write_zeros(project: &Project, name: &str, size: u64) {
    project.write(name, "");
    let file = fs::File::options().write(true).open(project.path(name));
    file.unwrap().set_len(size).unwrap();
}

#[test]
fn a_bundle_s_files_have_limits() {
    let project = Project::new("");
    for (name, size, phrase) in [
        (
            "out/certificate",
            17 << 20,
            "the certificate has more than 16 MiB",
        ),
        (
            "out/program.elf",
            17 << 20,
            "the program has more than 16 MiB",
        ),
        ("out/certificate", 1 << 36, "at most 256 MiB"),
        ("out/program.elf", 1 << 36, "at most 256 MiB"),
    ] {
        project.write("out/program.elf", "");
        project.write("out/certificate", "");
        write_zeros(&project, name, size);
        capped(&project, "check out").expect(ERROR, &[phrase]);
    }
}

#[test]
fn hints_diffs_and_manifests_have_limits() {
    let project = Project::new(twin("records"));
    write_zeros(&project, "huge", 1 << 36);
    project.write("long", " ".repeat(2 << 20));
    let predicate = |body: String| format!("predicate p(integer x) = {body};");
    project.write("parentheses", predicate("(".repeat(100_000)));
    project.write("signs", predicate("-".repeat(100_000) + "x"));
    project.write("sum", predicate("x+".repeat(100_000) + "x"));
    project.write(
        "tables",
        format!("version = 1\nx = {}", "{a=".repeat(100_000)),
    );
    for (option, file, phrase) in [
        ("--hints", "huge", "below 64 MiB"),
        ("--hints", "/dev/zero", "below 64 MiB"),
        ("--hints", "long", "at most"),
        ("--hints", "parentheses", "nested"),
        ("--hints", "signs", "nested"),
        ("--hints", "sum", "nested"),
        ("--patch", "huge", "below 64 MiB"),
    ] {
        let answer = capped(
            &project,
            &format!("prove harness.c --out out {option} {file}"),
        );
        assert!(answer.expect(ERROR, &[phrase]).all.len() < 2000, "{file}");
    }
    for (file, phrase) in [("huge", "at most"), ("tables", "recurs")] {
        let answer = capped(&project, &format!("prove --manifest {file}"));
        assert!(answer.expect(ERROR, &[phrase]).all.len() < 2000, "{file}");
    }
}
