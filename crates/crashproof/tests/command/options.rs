//! The options that change what counts as a crash.

use super::*;

#[test]
fn undefined_behaviour_counts_only_with_its_sanitizer() {
    let project = harness("if (size) sink = data[0] << 24;");
    project.prove("").expect(PROVED, &["AddressSanitizer"]);
    project
        .prove("--sanitize address,undefined")
        .expect(CRASH, &["undefined behaviour", "harness.c:7"]);
    harness("if (size) sink = data[0] << 23;")
        .prove("--sanitize undefined")
        .expect(PROVED, &["any report of UndefinedBehaviorSanitizer"]);
}

#[test]
fn without_a_sanitizer_an_overread_is_still_not_proved() {
    let project = Project::new(twin("records"));
    project
        .prove("--sanitize none")
        .expect(PROVED, &["no sanitizer"]);
    project
        .prove("--sanitize none -DBUG --search-time 1")
        .expect(UNDECIDED, &["harness.c:17"]);
}

#[test]
fn an_unknown_sanitizer_is_an_error() {
    for list in ["memory", "address,none", "address,"] {
        harness("")
            .prove(&format!("--sanitize {list}"))
            .expect(ERROR, &["give address, undefined"]);
    }
}

#[test]
fn each_allocation_may_fail_on_request() {
    let calls = ["malloc(4)", "calloc(1, 4)", "realloc(malloc(1), 4)"];
    for call in calls {
        harness(&format!("volatile char *p = {call}; *p = 1;"))
            .prove("--malloc-may-fail --no-search")
            .expect(UNDECIDED, &["may be null"]);
    }
    let careful = "char *p = malloc(4); if (!p) return 0;\n\
                   char *q = realloc(p, size + 8); if (q) p = q; sink = p[3]; free(p);\n\
                   if (malloc(-1 - size) || calloc(-1, 2)) abort();";
    let report = harness(careful)
        .prove("--malloc-may-fail --json")
        .expect(PROVED, &[])
        .json();
    assert_eq!(report["checks"]["malloc_may_fail"], true);
}

#[test]
fn exit_is_safe_on_request_and_abort_never() {
    let project = harness("if (size > 1) exit(3);");
    project.prove("").expect(CRASH, &["calls `exit`"]);
    project
        .prove("--allow-exit --malloc-may-fail")
        .expect(PROVED, &["--allow-exit", "--malloc-may-fail"]);
    project.write("input", "ab");
    assert!(project.replay("input").success());
    harness("if (size > 1) abort();")
        .prove("--allow-exit")
        .expect(CRASH, &["calls `abort`"]);
}

#[test]
fn a_harness_that_is_never_reached_is_not_proved() {
    // The prover sees the first exit coming. It does not know the result of the loop.
    for condition in ["1", "steps(27) == 111"] {
        let project = Project::new(format!(
            "#include <stdlib.h>\n\
             static int steps(volatile unsigned n) {{ int k = 0; for (; n != 1; k++) n = n % 2 ? 3 * n + 1 : n / 2; return k; }}\n\
             int LLVMFuzzerInitialize(void) {{ if ({condition}) exit(1); return 0; }}\n\
             int LLVMFuzzerTestOneInput(void) {{ return 0; }}\n"
        ));
        let phrases = ["the harness is never reached", "harness.c:4"];
        project.prove("--allow-exit").expect(UNDECIDED, &phrases);
    }
}

#[test]
fn statistics_count_the_work_of_each_function_and_loop() {
    let project = harness("for (size_t i = 0; i <= size; i++)\n  sink = data[i];");
    let options = "-O0 --quick --statistics";
    project
        .prove(options)
        .expect(UNDECIDED, &["steps in 1 attempt", "solves", "harness.c:"]);
    let report = project.prove(&format!("{options} --json")).json();
    assert_eq!(report["open"][0]["kind"], "out-of-bounds");
    let functions = report["statistics"]["functions"].as_array().unwrap();
    let steps = functions.iter().map(|it| it["steps"].as_u64().unwrap());
    assert_eq!(report["statistics"]["steps"], steps.sum::<u64>());
    let own = functions
        .iter()
        .find(|it| it["name"] == "LLVMFuzzerTestOneInput")
        .unwrap();
    assert!(own["steps"].as_u64() > own["kept"].as_u64(), "{own:#}");
    assert_eq!(own["loops"][0]["solves"], 1);
    assert_eq!(own["joins"]["count"], own["loops"][0]["rounds"]);
    assert!(
        project
            .prove("--quick --json")
            .json()
            .get("statistics")
            .is_none()
    );
}

#[test]
fn a_heuristic_is_turned_off_by_its_name() {
    let project = harness(
        "static const uint8_t back[40] = {1, 2, 3};\nif (size > 3) sink = data[back[data[0] & 31]];",
    );
    project.prove("--no-search").expect(PROVED, &[]);
    project
        .prove("--no-search --without table-bounds,unrolling")
        .expect(UNDECIDED, &["may pass the end"]);
    project
        .prove("--without table-bound")
        .expect(ERROR, &["table-bounds"]);
}
