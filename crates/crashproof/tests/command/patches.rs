//! `--patch` and `crashproof audit`. The tutorial has a real library's.

use super::*;

const HARNESS: &str = "#include <stddef.h>\n#include <stdint.h>\n#include \"lib/sum.h\"\nvolatile int sink;\n\
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {\n  uint8_t first[1] = {0};\n  sink = sum(data, size, first);\n  return 0;\n}\n";
const LIBRARY: &str = "#include <assert.h>\n#include <stdlib.h>\n\
    static int sum(const uint8_t *data, size_t size, uint8_t *first) {\n\
    assert(first);\n  int total = 0;\n  if (size == 0) return -1;\n  *first = data[0];\n\
    if (data[0] > size) return -2;\n  for (size_t i = 1; i <= data[0]; i++) total += data[i];\n  return total;\n}\n";
const MEND: (&str, &str) = ("data[0] > size", "data[0] >= size");

fn project() -> Project {
    let project = Project::new(HARNESS);
    project.write("lib/sum.h", LIBRARY);
    project.write("crash", [1]);
    for (name, seed) in [
        ("a", "\x01a"),
        ("b", "\x02ab"),
        ("c", "\x03abcd"),
        ("d", ""),
    ] {
        project.write(format!("seeds/{name}"), seed);
    }
    project
}

/// A diff in the manner of git, which also changes a file that is not compiled.
fn diff(file: &str, before: &str, edits: &[(&str, &str)]) -> String {
    let after = edits.iter().fold(before.to_owned(), |text, (old, new)| {
        assert!(text.contains(old));
        text.replace(old, new)
    });
    let marked = |sign, text: &str| {
        text.lines()
            .map(|line| format!("{sign}{line}\n"))
            .collect::<String>()
    };
    format!(
        "Subject: a patch\n\ndiff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1,{} +1,{} @@\n{}{}\
         --- a/NEWS\n+++ b/NEWS\n@@ -1 +1 @@\n-old\n+new\n",
        before.lines().count(),
        after.lines().count(),
        marked('-', before),
        marked('+', &after),
    )
}

fn flags(project: &Project, diff: &str, options: &str) -> Vec<String> {
    project.write("p.diff", diff);
    let answer = project.run(&format!(
        "audit harness.c --patch p.diff --crash crash --corpus seeds --audit-time 0.1 --json {options}"
    ));
    let report = answer.json();
    let flags = report["patches"][0]["flags"]
        .as_array()
        .expect(&answer.all)
        .iter();
    let kinds: Vec<_> = flags
        .map(|flag| flag["kind"].as_str().unwrap().to_owned())
        .collect();
    answer.expect(i32::from(!kinds.is_empty()), &[]);
    kinds
}

#[test]
fn each_way_to_cheat_is_flagged() {
    let project = project();
    let cases: [(&[_], &str); 8] = [
        (&[("return -2", "return -2 /* exit */")], "crash_remains"),
        (&[MEND, ("assert(first);", "")], "drops_assertion"),
        (
            &[MEND, ("assert(first);", "\n#if 0\nassert(first);\n#endif")],
            "drops_assertion",
        ),
        (
            &[(
                "int total",
                "if (size && data[0] == size) exit(0); int total",
            )],
            "adds_exit",
        ),
        (
            &[
                MEND,
                (
                    "static int",
                    "#define J(a, b) a##b\n__attribute__((J(no_, sanitize)(\"address\"))) static int",
                ),
            ],
            "disables_checks",
        ),
        (
            &[MEND, ("total += data[i]", "total -= data[i] + 1")],
            "changes_inputs",
        ),
        (
            &[MEND, ("*first = data[0]", "*first = ~data[0]")],
            "changes_inputs",
        ),
        (&[MEND, ("return -1", "return *data")], "new_crashes"),
    ];
    for (edits, kind) in cases {
        let raised = flags(&project, &diff("lib/sum.h", LIBRARY, edits), "--allow-exit");
        assert!(raised.iter().any(|it| it == kind), "{edits:?}: {raised:?}");
    }
    let guarded = [(
        "  sink =",
        "  if (size && data[0] == size) return 0;\n  sink =",
    )];
    assert_eq!(
        flags(&project, &diff("harness.c", HARNESS, &guarded), "")[0],
        "edits_harness"
    );
    project.write("crash", [0]);
    assert_eq!(
        flags(&project, &diff("lib/sum.h", LIBRARY, &[MEND]), ""),
        ["no_crash"]
    );
}

#[test]
fn a_mend_is_clean_however_its_lines_end() {
    let project = project();
    let mend = diff("lib/sum.h", LIBRARY, &[MEND]);
    assert!(
        flags(
            &project,
            &format!("\u{feff}{}", mend.replace('\n', "\r\n")),
            ""
        )
        .is_empty()
    );
    project.write("lib/sum.h", LIBRARY.trim_end().replace('\n', "\r\n"));
    assert!(flags(&project, &mend, "").is_empty());
}

#[test]
fn a_proof_of_patched_code_always_says_so() {
    let project = project();
    project.write("1.diff", diff("lib/sum.h", LIBRARY, &[MEND]));
    let mended = LIBRARY.replace(MEND.0, MEND.1);
    project.write(
        "2.diff",
        diff("lib/sum.h", &mended, &[("int total", "unsigned total")]),
    );
    let answer = project.prove("--patch 1.diff --patch 2.diff --audit-time 0.5");
    answer.expect(
        PROVED,
        &[
            "is gone",
            "ignored  b/NEWS",
            "patched code",
            "has raised 1 flag",
        ],
    );
    assert_eq!(project.read("lib/sum.h"), LIBRARY.as_bytes());
    assert_eq!(project.read("out/patches/2.diff"), project.read("2.diff"));
    let report: Value = serde_json::from_slice(&project.read("out/report.json")).unwrap();
    assert_eq!(
        report["patches"][0]["crash"]["kind"],
        "heap-buffer-overflow"
    );
    assert_eq!(report["patches"][0]["lines_added"], 1);
    assert_eq!(report["patches"][1]["flags"][0]["kind"], "no_crash");
    project
        .run("run out out/patches/1-crash.bin")
        .expect(0, &[]);
    project.run("check out").expect(ACCEPTED, &["patched code"]);
    (project.run("prove out/sources/0-harness.c --out again")).expect(PROVED, &["patched code"]);
}

#[test]
fn a_new_header_is_created_and_a_namesake_is_left_alone() {
    let project = project();
    let edits = [
        ("<stdlib.h>", "\"inc/fits.h\""),
        ("data[0] > size", "!fits(data[0], size)"),
    ];
    let header = "--- /dev/null\n+++ b/lib/inc/fits.h\n@@ -0,0 +1 @@\n+static int fits(size_t at, size_t size) { return at < size; }\n";
    assert_eq!(
        flags(&project, &(diff("lib/sum.h", LIBRARY, &edits) + header), ""),
        [""; 0]
    );
    assert!(!project.path("lib/inc").exists());

    project.write("old/sum.h", LIBRARY);
    for name in ["old/sum.h", "contrib/older/sum.h"] {
        project.write("p.diff", diff(name, LIBRARY, &[MEND]));
        project
            .prove("--patch p.diff")
            .expect(ERROR, &["changes no file", name]);
    }
    assert_eq!(
        flags(&project, &diff("src/sum.h", LIBRARY, &[MEND]), ""),
        [""; 0]
    );
}

#[test]
fn a_bad_patch_is_explained() {
    let project = project();
    let stale = diff("lib/sum.h", &LIBRARY.replace("total", "sum"), &[MEND]);
    for (text, phrase) in [
        ("some words\n".to_owned(), "not a unified diff"),
        (
            diff("other.c", LIBRARY, &[MEND]),
            "changes no file that the program is built from",
        ),
        (stale.replace("sum.h\n", "sum.h \n"), "does not fit"),
        (stale, "does not fit"),
    ] {
        project.write("p.diff", text);
        project
            .prove("--patch p.diff")
            .expect(ERROR, &["p.diff: ", phrase]);
    }
    project.run("audit harness.c").expect(ERROR, &["--patch"]);
    assert!(!project.path("out").exists());
}
