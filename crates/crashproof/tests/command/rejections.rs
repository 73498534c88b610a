//! `check` accepts an intact bundle, and says why it rejects any other.

use std::sync::LazyLock;

use super::*;

static PROVED_FILES: LazyLock<Snapshot> = LazyLock::new(|| {
    let project = Project::new(twin("records"));
    project.prove("").expect(PROVED, &[]);
    project.snapshot()
});

/// A project with a proof in `out`.
fn proved() -> Project {
    let project = Project::new("");
    PROVED_FILES
        .iter()
        .for_each(|(name, contents)| project.write(name, contents));
    project
}

impl Project {
    fn edit_report(&self, edit: impl FnOnce(&mut Value)) {
        let mut report = serde_json::from_slice(&self.read("out/report.json")).unwrap();
        edit(&mut report);
        self.write("out/report.json", report.to_string());
    }

    /// Replaces a file as a careful forger would, with its digest in the report.
    fn forge(&self, name: &str, field: &str, contents: &[u8]) {
        self.write(name, contents);
        self.edit_report(|report| {
            report[field]["sha256"] = crashproof_cache::sha256(contents).into();
            report[field]["bytes"] = contents.len().into();
        });
    }
}

#[test]
fn an_intact_bundle_is_accepted_with_rocq_alone() {
    let project = proved();
    let hash = crashproof_cache::sha256(&project.read("out/program.elf"));
    let answer = Answer::of(project.command("check out").env("CRASHPROOF_ZIG", "absent"));
    answer.expect(ACCEPTED, &["accepted", &hash, "about this binary"]);
}

#[test]
#[ignore = "slow"]
fn coqchk_accepts_a_proof_with_lemmas() {
    let project = Project::new(twin("balanced_tree"));
    add_hints(&project, "balanced_tree");
    project
        .prove("--hints h.hints --no-search")
        .expect(PROVED, &[]);
    project
        .run("check out --paranoid")
        .expect(ACCEPTED, &["coqchk   accepted it too"]);
}

#[test]
fn paranoid_needs_coqchk_and_its_consent() {
    let project = proved();
    let coqc = std::env::var("CRASHPROOF_COQC").unwrap_or("coqc".into());
    project.write_script("bin/coqc", &format!("exec '{coqc}' \"$@\""));
    let check = || {
        let mut command = project.command("check out --paranoid");
        Answer::of(command.env("CRASHPROOF_COQC", "bin/coqc"))
    };
    check().expect(ERROR, &["bin/coqchk"]);
    project.write_script(
        "bin/coqchk",
        "[ $1 = -where ] || { echo Type error; exit 1; }",
    );
    check().expect(REJECTED, &["coqchk rejects the proof: Type error"]);
}

#[test]
fn the_theorem_needs_no_report_and_assumes_only_primitive_integers() {
    let project = proved();
    fs::remove_file(project.path("out/report.json")).unwrap();
    let json = project.run("check out --json").expect(ACCEPTED, &[]).json();
    assert_eq!(
        json["theorem"]["assumptions"],
        serde_json::json!(["eqb", "int", "land", "lsr"])
    );
}

#[test]
fn the_buggy_twin_in_place_of_the_binary() {
    let project = proved();
    project
        .run("prove harness.c -DBUG --out buggy")
        .expect(CRASH, &[]);
    project.forge(
        "out/program.elf",
        "program",
        &project.read("buggy/program.elf"),
    );
    project
        .run("check out")
        .expect(REJECTED, &["the kernel rejects the proof: at address 0x"]);
}

#[test]
fn a_truncated_certificate() {
    let project = proved();
    let certificate = project.read("out/certificate");
    project.forge(
        "out/certificate",
        "certificate",
        &certificate[..certificate.len() - 1],
    );
    project.run("check out").expect(REJECTED, &["cut short"]);
}

#[test]
fn a_corrupted_certificate() {
    let project = proved();
    let mut certificate = project.read("out/certificate");
    let middle = certificate.len() / 2;
    certificate[middle..middle + 16]
        .iter_mut()
        .for_each(|byte| *byte ^= 1);
    project.write("out/certificate", certificate);
    project.run("check out").expect(
        REJECTED,
        &["the kernel rejects the proof", "report.json describes"],
    );
}

#[test]
fn a_report_that_calls_a_crash_proved() {
    let project = proved();
    let report = project.read("out/report.json");
    project.prove("-DBUG").expect(CRASH, &[]);
    project.write("out/report.json", report);
    project
        .run("check out")
        .expect(REJECTED, &["holds no proof", "describes another binary"]);
}

#[test]
fn a_report_that_claims_more_than_the_theorem() {
    let project = proved();
    project.edit_report(|report| report["theorem"]["limits"]["input_below"] = (1_u64 << 40).into());
    let json = project
        .run("check out --json")
        .expect(REJECTED, &["other limits"])
        .json();
    assert_eq!(json["verdict"], "rejected");
}

#[test]
fn a_later_format_is_an_error() {
    let project = proved();
    project.edit_report(|report| report["version"] = 2.into());
    project.run("check out").expect(ERROR, &["format 2"]);
}

#[test]
fn sources_that_give_another_binary() {
    let project = proved();
    let source = "out/sources/0-harness.c";
    let text = String::from_utf8(project.read(source)).unwrap();
    project.write(source, text.replace("sink +=", "sink -="));
    project
        .run("check out --rebuild")
        .expect(REJECTED, &["another binary"]);
}
