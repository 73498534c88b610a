//! `crashproof fuzz` finds what lies outside the theorem.

use super::*;

fn finding(body: &str, options: &str) -> Value {
    let project = harness(body);
    let answer = project.run(&format!("fuzz harness.c --out out --json {options}"));
    let report = answer.expect(CRASH, &[]).json();
    assert!(project.path(report["input"].as_str().unwrap()).is_file());
    report
}

#[test]
fn it_finds_leaks_and_undefined_behaviour() {
    let leak = "static void *volatile p; if (size) p = malloc(size); p = 0;";
    assert_eq!(finding(leak, "")["kind"], "memory-leak");
    let report = finding("if (size) sink = data[0] << 24;", "");
    assert_eq!(report["kind"], "undefined-behavior");
    assert!(report["log"].as_str().unwrap().contains("harness.c:7"));
}

#[test]
fn valgrind_finds_an_uninitialised_read() {
    let body = "volatile char *p = malloc(4); if (size > 1 && *p) sink = 1; free((void *)p);";
    assert_eq!(
        finding(body, "--time 1 --valgrind")["kind"],
        "uninitialised-value"
    );
}

#[test]
fn a_proved_harness_is_clean_and_keeps_its_corpus() {
    let project = Project::new(twin("records"));
    project.write("seeds/a", "\x01a");
    project.write("words", "\"\\x02ab\"");
    let answer =
        project.run("fuzz harness.c --out out --time 1 --valgrind --corpus seeds --dict words");
    answer.expect(0, &["clean: ", "nor Valgrind"]);
    assert!(fs::read_dir(project.path("out/corpus")).unwrap().count() > 0);
    assert_eq!(fs::read_dir(project.path("seeds")).unwrap().count(), 1);
    let mut command = project.command("fuzz harness.c --out out");
    Answer::of(command.env("CRASHPROOF_CLANG", "absent"))
        .expect(ERROR, &["cannot find clang", "scripts/setup"]);
}
