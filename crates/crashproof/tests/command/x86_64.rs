//! `--arch x86_64`. Its programs run on the processor, so only the errors are tested on other hosts.

use super::*;

const ARCH: &str = "--arch x86_64";

#[test]
fn what_is_for_risc_v_alone_is_refused() {
    let project = harness("");
    project.write("main.rs", "");
    let help = "--arch riscv64";
    (project.prove(&format!("{ARCH} --spec none.v")))
        .expect(ERROR, &["`--spec` is not supported on x86-64", help]);
    (project.run(&format!("prove main.rs --out out {ARCH}")))
        .expect(ERROR, &["a Rust target is not supported on x86-64", help]);
    (project.prove("--arch arm")).expect(ERROR, &["riscv64, x86_64"]);
}

#[cfg(target_arch = "x86_64")]
mod natively {
    use super::*;

    fn is_killed_by(project: &Project, input: &str) -> bool {
        let script = format!("ulimit -c 0; exec out/program.elf < {input}");
        let status = project.shell(&script).output().unwrap().status;
        status.signal().is_some()
    }

    #[test]
    fn a_manifests_target_is_proved_and_checked() {
        let project = harness("for (size_t i = 0; i < size; i++) sink += data[i];");
        let manifest = "version = 1\n[target.sum]\nfiles = ['harness.c']\narch = 'x86_64'";
        project.write("crashproof.toml", manifest);
        project
            .run("prove --out all --no-search")
            .expect(PROVED, &[]);
        (project.run("check all/sum --rebuild")).expect(ACCEPTED, &["(x86-64)", "compiled again"]);

        let mut report: Value =
            serde_json::from_slice(&project.read("all/sum/report.json")).unwrap();
        assert_eq!(report["arch"].take(), "x86_64");
        report["arch"] = "riscv64".into();
        project.write("all/sum/report.json", report.to_string());
        (project.run("check all/sum")).expect(REJECTED, &["names another processor"]);
    }

    #[test]
    fn one_hint_owns_errno_on_both_processors() {
        let project = harness("");
        let source = "#include <errno.h>\n\
            void refuse(void) { errno = EINVAL; }\n\
            int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { refuse(); return 0; }";
        project.write("harness.c", source);
        let hints =
            "version 1;\noptimize 2 except hinted;\nmodular function refuse { keeps \\errno(); }";
        project.write("harness.hints", hints);
        for arch in [ARCH, ""] {
            (project.prove(&format!("{arch} --hints harness.hints --no-search")))
                .expect(PROVED, &[]);
        }
    }

    #[test]
    fn a_crash_in_code_for_this_processor_alone_is_found() {
        let project = harness(
            "#ifdef __x86_64__\nif (size > 1 && data[0] == 'x') sink = data[size];\n#endif",
        );
        let answer = project.prove(&format!("{ARCH} --json"));
        let report = answer.expect(CRASH, &[]).json();
        assert_eq!(report["kind"], "heap-buffer-overflow");
        assert_eq!(report["stack"][0]["line"], 8);
        assert_eq!(report["input"]["bytes"], 2);
        assert!(is_killed_by(&project, "out/crash.bin"));
        (project.prove("--no-search")).expect(PROVED, &["(RISC-V)", "`__x86_64__`"]);
    }

    #[test]
    fn a_crash_of_the_twin_alone_is_none() {
        // No proof is found of the second line, so the search has its time.
        let project = harness(
            "#ifdef __riscv\nif (size) abort();\n#endif\n\
             unsigned h = 1; for (size_t i = 0; i < size; i++) h = h * h * 3 + 2 * data[i]; if (h % 2 == 0) abort();",
        );
        project.write("seeds/one", "a");
        let options = format!("{ARCH} --corpus seeds --search-time 1 --no-native");
        project.prove(&options).expect(UNDECIDED, &[]);
    }

    #[test]
    fn each_kind_has_the_sanitizers_name() {
        crashes::name_each_kind(ARCH);
    }

    #[test]
    #[ignore = "slow"]
    fn each_kind_of_cxx_has_its_name() {
        crashes::name_each_cxx_kind(ARCH);
    }

    #[test]
    #[ignore = "slow"]
    fn a_write_to_the_input_is_reported_only_if_it_changes_it() {
        crashes::tell_writes_to_the_input_apart(ARCH);
    }

    const BUGS: &str = r#"#include <stdint.h>
#include <stdlib.h>
volatile int sink;
__attribute__((noinline)) int deep(int n) { return n ? deep(n + 1) + sink : 0; }
__attribute__((noinline)) void drop(char *p) { free(p); }
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *volatile block = malloc(10);
  switch (size ? data[0] : 0) {
  case 'a': drop(block); sink = block[3]; break;
  case 'b': drop(block); drop(block); break;
  case 'c': sink = deep(1); break;
  case 'd': abort();
  case 'e': *block = 1;
  }
  return 0;
}
"#;

    #[test]
    fn a_crash_has_its_stacks() {
        let project = Project::new(BUGS);
        let options = format!("{ARCH} --quick --malloc-may-fail");
        project.prove(&options).expect(UNDECIDED, &[]);
        let run = |input: &str, options: &str| {
            project.write("input", input);
            let answer = project.run(&format!("run out input --json {options}"));
            answer.expect(CRASH, &[]).json()
        };
        let lines = |stack: &Value| {
            let own = stack
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["own"] == true);
            Vec::from_iter(own.take(2).map(|it| it["line"].as_u64().unwrap()))
        };
        for (input, kind, stack) in [
            ("a", "heap-use-after-free", &[9][..]),
            ("b", "double-free", &[5, 10]),
            ("c", "stack-overflow", &[4, 4]),
            ("d", "abort", &[12]),
        ] {
            let crash = run(input, "");
            assert_eq!(crash["kind"], kind, "{crash}");
            assert_eq!(lines(&crash["stack"]), stack, "{crash}");
        }
        let object = &run("a", "")["object"];
        assert_eq!([&object["bytes"], &object["offset"]], [10, 3]);
        assert_eq!(lines(&object["allocated"]), [7]);
        assert_eq!(lines(&object["freed"]), [5, 9]);
        let crash = run("e", "--fail-allocation 1");
        assert_eq!(crash["kind"], "SEGV");
        assert_eq!(lines(&crash["failed_allocation"]["stack"]), [7]);
    }

    #[test]
    #[ignore = "slow"]
    fn an_audit_says_what_it_has_not_compared() {
        let project = harness("#include \"body.h\"");
        project.write("crash", "x");
        let diff = "--- body.h\n+++ body.h\n@@ -1 +1 @@\n-if (size) sink = data[size];\n+if (size) sink = data[size - 1];\n";
        project.write("p.diff", diff);
        let audit = |rest: &str| {
            project.write("body.h", format!("if (size) sink = data[size];\n{rest}"));
            let options = "--patch p.diff --crash crash --audit-time 0.1";
            project.run(&format!("audit harness.c {ARCH} {options}"))
        };
        audit("").expect(0, &[]);
        audit("#ifdef __x86_64__\n#endif\n").expect(1, &["body.h:2 tests `__x86_64__`"]);
        audit("#ifndef __x86_64__\n#error\n#endif\n").expect(ERROR, &["needs a RISC-V build"]);
    }
}
