//! `crashproof prove` with a manifest.

use serde_json::json;

use super::*;

const MANIFEST: &str = "version = 1\n[defaults]\nfiles = ['harness.c']\n\
    [target.safe]\n[target.buggy]\ndefine = ['BUG']\n[target.unsure]\ndefine = ['BUG']\nsearch_time = 0\nsanitize = 'none'\n";

fn project() -> Project {
    let project = Project::new(twin("records"));
    project.write("crashproof.toml", MANIFEST);
    project
}

/// One field of each target.
fn column(summary: &Value, field: &str) -> Value {
    let rows = summary["targets"].as_array().unwrap().iter();
    rows.map(|row| (row["name"].as_str().unwrap(), row[field].clone()))
        .collect()
}

#[test]
fn it_proves_what_has_changed_and_fails_for_what_is_worse() {
    let project = project();
    let shard = project
        .run("prove --shard 2/2 --json")
        .expect(PROVED, &[])
        .json();
    assert_eq!(column(&shard, "verdict"), json!({ "safe": "proved" }));
    let table = [
        "buggy   crash",
        "heap-buffer-overflow at harness.c:17",
        "safe    proved     unchanged",
        "1 of 3 targets proved",
    ];
    project.run("prove").expect(CRASH, &table);
    project.write("before.json", project.read("crashproof-out/summary.json"));
    let again = project
        .run("prove --baseline before.json --json")
        .expect(0, &[])
        .json();
    assert_eq!(
        column(&again, "unchanged"),
        json!({ "safe": true, "buggy": true, "unsure": true })
    );

    // A comment leaves the binary as it is, and the bundle gets the new source.
    project.write(
        "harness.c",
        format!("// A new comment.\n{}", twin("records")),
    );
    project
        .run("prove --target safe")
        .expect(PROVED, &["unchanged"]);
    let stored = project.read("crashproof-out/safe/sources/0-harness.c");
    assert!(String::from_utf8(stored).unwrap().contains("A new comment"));
    project
        .run("check crashproof-out/safe --rebuild")
        .expect(ACCEPTED, &["compiled again"]);

    project.write("harness.c", format!("#define BUG\n{}", twin("records")));
    let phrases = ["WORSE, was proved", "1 worse than the baseline"];
    project
        .run("prove --target safe --baseline before.json")
        .expect(CRASH, &phrases);
}

#[test]
fn a_faulty_target_does_not_stop_the_others() {
    let project = project();
    project.write(
        "crashproof.toml",
        format!("{MANIFEST}[target.broken]\nfiles = ['absent.c']\n"),
    );
    let summary = project
        .run("prove --target broken --target unsure --json")
        .expect(ERROR, &["absent.c"])
        .json();
    assert_eq!(
        column(&summary, "verdict"),
        json!({ "broken": "error", "unsure": "undecided" })
    );
    for (options, phrase) in [
        ("--target other", "the targets are broken, buggy"),
        ("--shard 3/2", "from 1 to N"),
        ("--baseline harness.c", "is no summary"),
        (
            "--manifest harness.c",
            "harness.c: TOML parse error at line 1",
        ),
        ("-DBUG", "<FILE|--cargo"),
        ("harness.c --out out --shard 1/2", "cannot be used with"),
    ] {
        project
            .run(&format!("prove {options}"))
            .expect(ERROR, &[phrase]);
    }
    harness("").run("prove").expect(ERROR, &["crashproof init"]);
}

#[test]
fn sources_come_from_a_commit_or_an_archive() {
    let project = harness("sink = data[ONE + OTHER];");
    project.write(
        "library/one.h",
        format!("#define ONE {}\n", std::process::id()),
    );
    project.write(
        "packed/other.h",
        format!("#define OTHER {}\n", std::process::id()),
    );
    let script = "tar czf packed.tar.gz packed && rm -r packed && cd library && git init -q && git add . && \
        git -c user.name=test -c user.email= commit -qm first && git rev-parse HEAD && rm one.h";
    let answer = Answer::of(
        Command::new("sh")
            .current_dir(project.0.path())
            .args(["-c", script]),
    );
    let (commit, hash) = (
        answer.expect(0, &[]).out.trim(),
        crashproof_cache::sha256(&project.read("packed.tar.gz")),
    );
    project.write(
        "harness.c",
        [
            b"#include <one.h>\n#include <other.h>\n".into(),
            project.read("harness.c"),
        ]
        .concat(),
    );
    let manifest = |archive: &str, hash: &str| {
        let text = format!(
            "version = 1\n[source.a]\ngit = 'library'\ncommit = '{commit}'\n[source.b]\narchive = '{archive}'\n\
             sha256 = '{hash}'\n[target.t]\nfiles = ['*.c']\ninclude = ['$a', '$b']\n"
        );
        project.write("crashproof.toml", text);
    };
    manifest("packed.tar.gz", &"0".repeat(64));
    project
        .run("prove")
        .expect(ERROR, &[&hash, "not the pinned one"]);
    manifest(
        &format!("file://{}", project.path("packed.tar.gz").display()),
        &hash,
    );
    project
        .run("prove --quick")
        .expect(UNDECIDED, &["1 open at harness.c:9"]);
}

#[test]
fn the_binary_is_the_same_from_any_folder() {
    let project = harness("assert(size != 7);");
    let file = project.path("ein Ordner/目录/harness.c");
    write(&file, project.read("harness.c")).unwrap();
    project.prove("--quick").expect(UNDECIDED, &[]);
    Answer::of(project.command("prove --quick --out other").arg(file)).expect(UNDECIDED, &[]);
    assert!(project.read("out/program.elf") == project.read("other/program.elf"));
}

#[test]
fn the_summary_keeps_the_targets_of_other_runs() {
    let project = project();
    let stored = || serde_json::from_slice(&project.read("crashproof-out/summary.json")).unwrap();
    project.run("prove --shard 4/4").expect(0, &[]);
    project
        .run("report crashproof-out --sarif log.sarif")
        .expect(0, &["0 targets"]);
    for name in ["buggy", "unsure"] {
        project
            .run(&format!("prove --quick --target {name}"))
            .expect(UNDECIDED, &[]);
    }
    let both = json!({ "buggy": "undecided", "unsure": "undecided" });
    assert_eq!(column(&stored(), "verdict"), both);
    project.write("crashproof.toml", MANIFEST.replace("buggy", "renamed"));
    project
        .run("prove --quick --target unsure")
        .expect(UNDECIDED, &[]);
    assert_eq!(
        column(&stored(), "verdict"),
        json!({ "unsure": "undecided" })
    );
}
