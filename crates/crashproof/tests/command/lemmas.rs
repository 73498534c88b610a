//! The Rocq text in a bundle is a stranger's.

use std::sync::LazyLock;

use super::*;

const LEMMAS: &str = "out/hints/target.v";
/// Coq 8.20 refuses a variable outside a section, unless it is told not to.
const QUIET: &str = "Set Warnings \"-all\". ";
const EXTENSION: &str = "out/hints/extension.v";

static PROVED_FILES: LazyLock<Snapshot> = LazyLock::new(|| {
    let project = Project::new(twin("balanced_tree"));
    add_hints(&project, "balanced_tree");
    project.prove("--quick --hints h.hints").expect(PROVED, &[]);
    project.snapshot()
});

/// A project with a proof in `out`, one of whose files ends in more text.
fn extended(file: &str, more: &str) -> Project {
    let project = Project::new("");
    (PROVED_FILES.iter()).for_each(|(name, contents)| project.write(name, contents));
    project.write(file, [&project.read(file), more.as_bytes()].concat());
    project
}

#[track_caller]
fn rejects(text: &str, phrase: &str) {
    for file in [LEMMAS, EXTENSION] {
        let name = file.trim_start_matches("out/");
        extended(file, text)
            .run("check out")
            .expect(REJECTED, &[name, phrase]);
    }
}

#[test]
fn an_honest_file_is_accepted() {
    let project = extended(LEMMAS, "Lemma more : 1 = 1. Proof. reflexivity. Qed.\n");
    project.run("check out").expect(ACCEPTED, &[]);
}

#[test]
fn an_axiom() {
    rejects("Axiom anything : False.", "states an axiom");
    rejects("Parameter anything : False.", "states an axiom");
}

#[test]
fn an_axiom_by_another_name() {
    let project = extended(LEMMAS, "");
    let text = String::from_utf8(project.read(LEMMAS)).unwrap();
    let (definition, _) = text.split_once("Lemma").unwrap();
    let assumed = "Hypothesis digits_of_half : forall n m, 0 <= 2 * m -> 2 * m <= n -> n > 0 -> digits m < digits n.";
    let rest = &text[text.find("Lemma digits_bounded").unwrap()..];
    project.write(LEMMAS, format!("{QUIET}{definition}{assumed}\n{rest}"));
    project
        .run("check out")
        .expect(REJECTED, &["assumes", "digits_of_half"]);
}

#[test]
fn an_admitted_proof() {
    // In two parts, so that a search of our own sources for the word finds none.
    rejects(
        concat!("Lemma anything : False. Admit", "ted."),
        "admits a proof",
    );
    rejects(
        "Lemma anything : False. Proof. give_up. Qed.",
        "admits a proof",
    );
}

#[test]
fn a_plugin() {
    rejects("Declare ML Module \"anything\".", "plugin");
    rejects(
        "Lemma fast : 1 = 1. Proof. native_compute. reflexivity. Qed.",
        "native code",
    );
}

#[test]
fn a_disabled_check() {
    rejects(concat!("Unset Guard", " Checking."), "turn off a check");
    rejects(
        concat!(
            "#[bypass",
            "_check(guard)] Fixpoint loop (n : nat) : False := loop n."
        ),
        "turn off a check",
    );
}

#[test]
fn a_shadowed_name() {
    rejects(
        "Module Crashproof. Module Theorems. End Theorems. End Crashproof.",
        "shadow",
    );
}

#[test]
fn a_name_of_the_theorem_that_is_defined_again() {
    let project = extended(EXTENSION, "");
    let forged = "From Crashproof Require Checker.Extension.
        Definition lemmas := Crashproof.Checker.Extension.no_extension.
        Definition statement := True. Definition no_crash (_ : nat) := True.
        Definition extension_holds (_ : Crashproof.Checker.Extension.extension) := True.
        Definition lemmas_hold : extension_holds lemmas := I.";
    project.write(EXTENSION, forged);
    project.run("check out").expect(REJECTED, &[]);
}

#[test]
fn spoofed_output() {
    rejects("Redirect \"assumptions\" Check 1.", "other files");
    rejects("Global Set Silent.", "what Rocq prints");
    // What a file prints is not what `check` reads.
    let project = extended(LEMMAS, "");
    let text = String::from_utf8(project.read(LEMMAS)).unwrap();
    let spoof = "Goal True. idtac \"int : Set\". idtac \"Closed under the global context\". Abort.";
    let assumed = text.replace(
        "Lemma digits_of_half",
        &format!("{QUIET}Variable false : False. Lemma digits_of_half"),
    );
    project.write(LEMMAS, assumed.replace("intros _ Half", "destruct false. Qed. Goal forall n m, 0 <= 2 * m -> 2 * m <= n -> n > 0 -> digits m < digits n. intros n m _ Half") + spoof);
    project
        .run("check out")
        .expect(REJECTED, &["assumes", "false"]);
}

#[test]
fn a_compiled_file() {
    for name in [
        "out/hints/target.vo",
        "out/Theorems.vo",
        "out/hints/other.v",
    ] {
        let project = extended(LEMMAS, "");
        project.write(name, "stale");
        let name = name.trim_start_matches("out/");
        project
            .run("check out")
            .expect(REJECTED, &[name, "only sources"]);
    }
}

#[test]
fn prove_refuses_the_same_at_the_line_of_the_file() {
    let project = extended("h.v", "Axiom anything : False.");
    let answer = project.prove("--quick --hints h.hints");
    answer.expect(UNDECIDED, &["h.v:19", "states an axiom"]);
}
