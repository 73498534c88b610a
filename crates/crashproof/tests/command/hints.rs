//! `--hints` and `crashproof explain`. The twins and the guide have further proofs with hints.

use serde_json::json;

use super::*;

fn hinted(name: &str) -> Project {
    let project = Project::new(twin(name));
    assert!(add_hints(&project, name));
    project
}

impl Project {
    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.read(name)).unwrap();
        assert!(text.contains(old), "no {old:?} in {name}");
        self.write(name, text.replacen(old, new, 1));
    }

    fn try_hints(&self, options: &str) -> Answer {
        self.prove(&format!("--quick --hints h.hints {options}"))
    }
}

#[test]
fn hints_outlive_a_comment_a_call_and_a_variable() {
    let project = hinted("round_trip");
    let helper = "// A comment.\n\nstatic size_t twice(size_t n) { return 2 * n; }\n\n#ifdef BUG";
    project.edit("harness.c", "#ifdef BUG", helper);
    let variable = "size_t o = 0;\n  volatile size_t most = twice(n);";
    project.edit("harness.c", "size_t o = 0;", variable);
    let report = project.try_hints("--json").expect(PROVED, &[]).json();
    assert_eq!(report["hints"]["problems"], json!([]));
    assert_eq!(report["level"], "0");
    project.run("check out").expect(ACCEPTED, &[]);
}

#[test]
fn only_the_hinted_functions_need_be_unoptimised() {
    // The optimiser would inline the function, drop its first parameter, and fold the global.
    let source = "#include <stddef.h>
        static int limit = 16;
        static inline __attribute__((always_inline)) int low(int unused, int n) { int rest = n % limit; return rest; }
        static int twice(int n) { return 2 * n; }
        int LLVMFuzzerTestOneInput(unsigned char *p, size_t n) {
          volatile char table[31] = {0};
          return table[twice(low(7, n))] + table[OFFSET + twice(low(7, n / 2))];
        }";
    let project = Project::new(source);
    let hints = "optimize s except hinted;
        function low { requires unused == 7 && limit == 16; before \"return rest\" assert 0 <= rest < 16; }";
    project.write("h.hints", hints);
    let words = ["built with -Os", "but for `low`"];
    project.try_hints("-DOFFSET=0").expect(PROVED, &words);
    (project.run("check out --rebuild")).expect(ACCEPTED, &["compiled again"]);

    let report = project.try_hints("-DOFFSET=1 --json");
    let report = report.expect(UNDECIDED, &[]).json();
    assert_eq!(report["hints"]["unoptimised"], json!(["low"]));
    assert_eq!(report["open"][0]["stack"][0]["line"], 7);

    project.write("h.hints", "optimize 2 except low;");
    (project.try_hints("-DOFFSET=0")).expect(ERROR, &["`hinted`"]);
}

#[test]
fn each_faulty_hint_is_reported_at_its_line() {
    let project = Project::new(twin("list"));
    let lines = [
        "version 1; optimize 0;",
        "",
        "function absent {}",
        "function LLVMFuzzerTestOneInput {",
        "  loop 9 invariant size > 0;",
        "  before \"no such text\" assert size > 0;",
        "  on entry assert count > 0;",
        "  loop 1 invariant i < size;",
        "}",
    ];
    project.write("h.hints", lines.join("\r\n"));
    let report = project.try_hints("--json").expect(UNDECIDED, &[]).json();
    let problems = report["hints"]["problems"].as_array().unwrap();
    let phrases = ["no function", "none of the loops", "no line", "`count`"];
    assert_eq!(problems.len(), phrases.len(), "{problems:#?}");
    for ((problem, phrase), line) in problems.iter().zip(phrases).zip([3, 5, 6, 7]) {
        assert!(
            problem["message"].as_str().unwrap().contains(phrase),
            "{problem}"
        );
        assert_eq!(problem["line"], line, "{problem}");
    }
    let mut open = report["open"].as_array().unwrap().iter();
    let what = "this hint may not hold when the loop is entered";
    let wrong = open.find(|check| check["what"] == what);
    assert_eq!(wrong.unwrap()["hint"][0]["line"], 8);
}

#[test]
fn a_hint_of_no_use_is_reported() {
    let project = harness("if (size > 1u << 27) sink = 1;");
    let hints = "version 1; optimize 0;\nfunction LLVMFuzzerTestOneInput {\nbefore \"sink = 1\" assert size == 0;\n}\npredicate idle() = 1;";
    project.write("h.hints", hints);
    project.try_hints("").expect(
        PROVED,
        &[
            "h.hints:5:11",
            "no hint uses `idle`",
            "h.hints:3:1",
            "no path of the proof comes to this hint",
        ],
    );
}

#[test]
fn a_file_that_does_not_parse_is_an_error() {
    let project = harness("");
    let nested = format!("version 1; predicate p() = {}", "(".repeat(100_000));
    for (text, phrase) in [
        ("version 1;\nfunction f { loop }", "h.hints:2:19"),
        ("version 2;", "version"),
        ("version 1; /*", "no end"),
        (&nested, "100"),
        (&" ".repeat(2 << 20), "bytes"),
    ] {
        project.write("h.hints", text);
        project.try_hints("").expect(ERROR, &[phrase]);
        assert!(!project.path("out").exists());
    }
}

#[test]
fn only_what_a_changed_hint_bears_on_is_analysed_again() {
    let project = hinted("balanced_tree");
    // A binary that no other test has, with one open check, so that the kernel is not asked.
    let unique = format!("sink = {}u / size;\n  return 0;", std::process::id());
    project.edit("harness.c", "return 0;", &unique);
    let units = |options: &str| {
        let report = project.try_hints(options).expect(UNDECIDED, &[]).json();
        json!([report["hints"]["analysed"], report["hints"]["reused"]])
    };
    let all = json!(["the program", "insert", "walk"]);
    assert_eq!(units("--json"), json!([all, []]));
    project.edit("h.hints", "version 1;", "// A comment.\nversion 1;");
    assert_eq!(units("--json"), json!([[], all]));
    project.edit("h.hints", "paths 8;", "paths 9;");
    assert_eq!(
        units("--json"),
        json!([["insert"], ["the program", "walk"]])
    );
    project.edit("h.hints", "keeps", "requires n >= 0; keeps");
    assert_eq!(
        units("--json"),
        json!([["the program", "walk"], ["insert"]])
    );
    assert_eq!(units("--json --fresh"), json!([all, []]));
}

#[test]
fn explain_names_the_call_whose_contract_says_too_little() {
    let project = harness("volatile char table[16];\nsink = table[low(size)];");
    project.edit(
        "harness.c",
        "volatile int sink;",
        "volatile int sink; static int low(int n) { return n & 15; }",
    );
    project.write(
        "h.hints",
        "version 1; optimize 0; modular function low { ensures 0 <= \\result <= 16; }",
    );
    project
        .try_hints("")
        .expect(UNDECIDED, &["crashproof explain"]);
    let json = project.run("explain out 1 --json").expect(0, &[]).json();
    let lost = &json["open"][0]["explanation"]["lost"][0];
    assert_eq!(
        (&lost["at"], &lost["stack"][0]["line"]),
        (&json!("call"), &json!(8))
    );
    project
        .run("explain out 9")
        .expect(ERROR, &["no open check 9"]);
}

#[test]
fn the_library_has_sums_counts_and_strings() {
    let project = harness("sink = size;");
    let hints = r"version 1; optimize 0;
        function LLVMFuzzerTestOneInput {
          ghost integer counts[];
          on entry {
            use \sum_grows(data, 0, size);
            use \sum_first(data, 0, size + 1);
            use \sum_same(data, data, 0, size);
            use \count_grows(data, size);
            use \count_same(data, data, size);
            use \strnlen_same(data, data, size);
            ghost counts[0] = \count(data, size, 0);
            use \histogram(counts, data, size, 0, 1);
            assert size > 0 ==> \sum(data, 0, size - 1) <= \sum(data, 0, size);
            assert \strnlen(data, size) > 0 ==> data[0] != 0;
          }
        }";
    project.write("h.hints", hints);
    let report = project.try_hints("--json").expect(PROVED, &[]).json();
    assert_eq!(report["hints"]["problems"], json!([]));
}

#[test]
fn a_lemma_may_speak_of_predicates() {
    let project = hinted("list");
    let lemma = "lemma same(struct node *p, struct node *q) { requires list(p) && p == q; ensures list(q); }\nfunction";
    project.edit("h.hints", "function", lemma);
    project.edit(
        "h.hints",
        "invariant list(head);",
        "{ invariant list(head); use same(head, head); }",
    );
    let wanted = [
        "h.v does not give what this declares",
        "Lemma same :",
        "is_list",
    ];
    project.try_hints("").expect(UNDECIDED, &wanted);
    let proof = "From Coq Require Import ZArith List. Import ListNotations.
        From Crashproof Require Import Logic.Separation.
        From Hints Require Import Predicates.
        Lemma same F p q h : p = q -> star_all [is_list F p] h -> star_all [is_list F q] h.
        Proof. now intros ->. Qed.";
    project.write("h.v", proof);
    project.try_hints("").expect(PROVED, &[]);
}

#[test]
fn strtod_needs_no_hints() {
    let body = "char text[64], *end;\nif (size > 63) return 0;\nmemcpy(text, data, size);\ntext[size] = 0;\n\
        sink = strtod(text, &end) > 1;\nsink = *end;";
    harness(body).prove("--no-search").expect(PROVED, &[]);
}

#[test]
fn strtod_needs_a_terminator() {
    let project = harness("sink = strtod((const char *)data, NULL) > 1;");
    project
        .prove("--quick")
        .expect(UNDECIDED, &["may pass the end of a heap block"]);
}

#[test]
fn a_contract_may_own_the_input_but_not_write_to_it() {
    let source = "#include <stddef.h>
        int last(unsigned char *p, size_t n) { return p[n - 1]; }
        int outer(unsigned char *p, size_t n) { return last(p, n); }
        int LLVMFuzzerTestOneInput(unsigned char *p, size_t n) { return n ? outer(p, n) : 0; }";
    let project = Project::new(source);
    let contract = "{ keeps 0 < n < 1 << 26 && \\valid(p, n); }";
    let functions = ["last", "outer"].map(|name| format!("modular function {name} {contract}\n"));
    project.write(
        "h.hints",
        format!("version 1; optimize 0;\n{}", functions.concat()),
    );
    project.try_hints("").expect(PROVED, &[]);
    project.edit("harness.c", "return p[n - 1]", "return p[n - 1] = 0");
    (project.try_hints("")).expect(UNDECIDED, &["may write to the input"]);
}

#[test]
fn a_failed_invariant_tells_its_moment_its_path_and_its_values() {
    let project = harness(
        "int total = 0;\nfor (int i = 0; i < 9; i++) {\nif (i < size)\ntotal += 2;\nelse\ntotal += 1;\nsink = total;\n}",
    );
    let fails = |invariant: &str| {
        let hints = format!(
            "optimize 0; function LLVMFuzzerTestOneInput {{ paths 2; loop 1 invariant {invariant}; }}"
        );
        project.write("h.hints", hints);
        let report = project.try_hints("--json").expect(UNDECIDED, &[]).json();
        assert_eq!(report["open"].as_array().unwrap().len(), 1, "{report}");
        ["what", "missing"].map(|key| report["open"][0][key].as_str().unwrap().to_owned())
    };
    let [what, missing] = fails("size > 0");
    assert!(what.ends_with("when the loop is entered"), "{what}");
    assert!(missing.ends_with("where size == 0"), "{missing}");
    let [what, missing] = fails("0 <= i <= 9 && total == 2 * i");
    assert!(what.ends_with("after a round of the loop"), "{what}");
    assert!(missing.contains("lines 8-9, 12-14\n"), "{missing}");
    assert!(
        missing.contains("i == ") && missing.contains("total == "),
        "{missing}"
    );
}

#[test]
fn both_failures_of_one_invariant_are_shown() {
    let project = harness("for (int i = 0; i < 99; i++) sink = i;");
    let hints = "optimize 0; function LLVMFuzzerTestOneInput { loop 1 invariant i < size; }";
    project.write("h.hints", hints);
    let moments = ["when the loop is entered", "after a round of the loop"];
    project.try_hints("").expect(UNDECIDED, &moments);
}

#[test]
fn explain_gives_true_values_at_a_function_s_entry_and_return() {
    let project = harness("sink = next(1, size > 3);");
    let next = "volatile int sink; static int next(int one, int flag) { return one + 4; }";
    project.edit("harness.c", "volatile int sink;", next);
    let known = |clause: &str| {
        project.write(
            "h.hints",
            format!("optimize 0; function next {{ {clause} }}"),
        );
        project.try_hints("").expect(UNDECIDED, &[]);
        let mut json = project.run("explain out 1 --json").expect(0, &[]).json();
        assert_eq!(json["open"][0]["stack"][1]["line"], 7, "{json}");
        json["open"][0]["explanation"]["known"].take()
    };
    assert_eq!(known("on entry assert one == 2;")[0], "one == 1");
    let at_return = known("ensures \\result == one;");
    assert_eq!(
        [&at_return[0], &at_return[1]],
        ["one == 1", "\\result == 5"]
    );
}
