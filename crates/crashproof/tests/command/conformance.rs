//! `--spec`: a proof of conformance, a difference, and what must not pass for either.

use std::fs;
use std::path::Path;

use crashproof_cache::sha256;

use crate::{ACCEPTED, CRASH, ERROR, PROVED, Project, REJECTED, UNDECIDED};

const OPTIONS: &str = "--spec base16.v --hints hex.hints";

fn text(path: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(path),
    )
    .unwrap()
}

fn hex() -> Project {
    let project = Project::new(text("tests/conformance/hex.c"));
    project.write("hex.hints", text("tests/conformance/hex.hints"));
    project.write("hex.v", text("tests/conformance/hex.v"));
    project.write("base16.v", text("specs/base16.v"));
    project
}

#[track_caller]
fn edit(project: &Project, file: &str, old: &str, new: &str) {
    let text = String::from_utf8(project.read(file)).unwrap();
    assert!(text.contains(old), "{old}");
    project.write(file, text.replace(old, new));
}

#[test]
fn a_proof_is_of_one_specification_and_of_no_other() {
    let project = hex();
    let manifest = "version = 1\n[target.hex]\nfiles = ['harness.c']\nspec = 'base16.v'\nhints = 'hex.hints'\n";
    project.write("crashproof.toml", manifest);
    (project.run("prove --out all")).expect(PROVED, &["conforms to base16.v"]);
    fs::rename(project.path("all/hex"), project.path("out")).unwrap();
    let hash = sha256(&project.read("base16.v"));
    (project.run("check out")).expect(ACCEPTED, &["accepted `conforms`", &hash]);
    let replies =
        "printf 4A7f | qemu-riscv64 out/program.elf; printf 4A7F | qemu-riscv64 out/program.elf";
    assert_eq!(
        project.shell(replies).output().unwrap().stdout,
        b"\x01\x00\x4a\x7f"
    );

    edit(&project, "out/specification.v", "16 * high", "17 * high");
    edit(
        &project,
        "out/specification.v",
        "Accept [102; 111]",
        "Accept [108; 117]",
    );
    let reasons = ["hints/target.v", "does not name the specification"];
    project.run("check out").expect(REJECTED, &reasons);
    fs::remove_file(project.path("out/specification.v")).unwrap();
    project.run("check out").expect(REJECTED, &reasons[1..]);
}

#[test]
fn a_wrong_reply_is_a_difference() {
    let project = hex();
    let answer = project.prove(&format!("{OPTIONS} -DBUG --json"));
    let report = answer.expect(CRASH, &[]).json();
    assert_eq!(report["verdict"], "differs");
    assert_eq!(report["expected"]["reply"], "refuse");
    assert_eq!(report["replied"]["bytes"], 1);
    assert!(project.read("out/difference.bin").contains(&b'G'));
    project.run("report out --sarif found.sarif").expect(0, &[]);
    assert!(
        String::from_utf8_lossy(&project.read("found.sarif"))
            .contains("the specification refuses it")
    );
}

#[test]
fn a_reply_that_no_hint_justifies_is_an_open_check() {
    for (old, new, phrase) in [
        (
            "accept(data, count)",
            "accept(data, count / 2)",
            "may not allow these data",
        ),
        ("high < 0 ||", "high < 1 ||", "may not allow a refusal"),
        (
            "  crashproof_accept",
            "  if (size == 90) return 0;\n  crashproof_accept",
            "without a reply",
        ),
    ] {
        let project = hex();
        edit(&project, "harness.c", old, new);
        edit(&project, "hex.hints", "if (high < 0", "if (high <");
        (project.prove(&format!("{OPTIONS} --quick"))).expect(UNDECIDED, &[phrase]);
    }
}

#[test]
fn a_specification_that_allows_all_needs_a_program_that_gives_its_examples() {
    let project = Project::new(
        "#include <crashproof.h>\nint LLVMFuzzerTestOneInput(const uint8_t *text, size_t size) {\n  crashproof_refuse();\n}\n",
    );
    project.write(
        "base16.v",
        text("specs/base16.v").replace("tolerances := []", "tolerances := [fun _ _ => true]"),
    );
    project.write(
        "hex.hints",
        "optimize 0;\nlemma any(integer a[], integer n) { ensures \\refuses(a, n) == 1; }\n\
         function LLVMFuzzerTestOneInput { on entry use any(text, size); }\n",
    );
    project.write(
        "hex.v",
        "From Crashproof Require Import Library.Replies.\nFrom Trusted Require Import Specification.\n\
         Lemma any a n : refuses specification a n = BinInt.Z.one.\n\
         Proof. apply refuses_allowed, Bool.orb_true_r. Qed.\n",
    );
    let answer = project.prove(&format!("{OPTIONS} --no-search"));
    answer.expect(UNDECIDED, &["one of the specification's examples"]);
}

#[test]
fn a_faulty_specification_is_refused_before_the_build() {
    for (old, new, phrase) in [
        (
            "Definition specification",
            "Lemma t : True. exact I. Qed.\nDefinition specification",
            "base16.v:26 is refused as a specification: `Lemma`",
        ),
        (
            "Definition digit",
            "Axiom a : False.\nDefinition digit",
            "`Axiom` states an axiom",
        ),
        (
            "c - 55",
            "c - e",
            "base16.v:11 is refused as a specification: Rocq says",
        ),
        (
            "Definition specification",
            "Definition other",
            "does not define `specification`",
        ),
        (
            "[102; 111]",
            "[102]",
            "example 1 has a reply that the specification does not allow",
        ),
        (
            "[54; 71]",
            "[54; 256]",
            "example 2 holds a number that is no byte",
        ),
        (
            "70], Accept [102; 111]",
            "99], Refuse",
            "no example of an input that is accepted",
        ),
    ] {
        let project = hex();
        edit(&project, "base16.v", old, new);
        project.prove(OPTIONS).expect(ERROR, &[phrase]);
    }
    hex().prove("").expect(ERROR, &["name it with --spec"]);
}

#[test]
fn the_guide_quotes_its_files() {
    let files = ["c", "hints", "v"].map(|it| text(&format!("tests/conformance/hex.{it}")));
    let all = files.concat() + &text("specs/base16.v");
    let guide = text("docs/conformance-guide.md");
    let listings = guide.split("```").skip(1).step_by(2);
    let quoted = Vec::from_iter(listings.flat_map(|listing| listing.lines().skip(1)));
    assert!(!quoted.is_empty());
    for line in quoted {
        assert!(all.contains(line), "{line}");
    }
}
