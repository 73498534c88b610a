//! cargo-fuzz targets. Each twin in `tests/rust` has a bug with the feature `bug`, at a marked line.

use super::*;

/// Commands run in the crate itself, so that cargo compiles its dependencies once.
fn in_crate(project: &Project, line: &str) -> Answer {
    let mut command = project.command(line);
    command.current_dir(twins_folder().with_file_name("rust"));
    Answer::of(command.arg("--out").arg(project.path("out")))
}

fn stored(project: &Project, name: &str) -> String {
    String::from_utf8(project.read(&format!("out/{name}"))).unwrap()
}

#[test]
fn each_bug_is_a_crash_at_its_line() {
    let library = fs::read_to_string(twins_folder().join("../rust/src/lib.rs")).unwrap();
    for (name, kind, words) in [
        ("index", "panic", "an index is out of bounds"),
        ("overflow", "panic", "arithmetic overflows"),
        ("overrun", "heap-buffer-overflow", "outside"),
        ("dangling", "heap-use-after-free", "outside"),
    ] {
        let project = Project::new("");
        let line = format!("prove --cargo . --target {name} --features bug --json");
        let report = in_crate(&project, &line).expect(CRASH, &[words]).json();
        assert_eq!(report["kind"], kind);
        let mut frames = report["stack"].as_array().unwrap().iter();
        let own = frames.find(|frame| frame["own"] == true).unwrap();
        let marked = library
            .lines()
            .position(|it| it.ends_with(&format!("// {name}")));
        assert_eq!(own["file"], "src/lib.rs");
        assert_eq!(own["line"], marked.unwrap() + 1, "{name}");
        let quoted = format!("// {name}");
        project
            .run("run out out/crash.bin")
            .expect(CRASH, &[&quoted]);
    }
}

#[test]
fn each_safe_twin_is_proved() {
    let project = Project::new("");
    in_crate(&project, "prove --cargo . --no-search").expect(PROVED, &["5 of 5 targets proved"]);
    project.run("check out/overrun").expect(ACCEPTED, &[]);
    project
        .run("check out/overrun --rebuild")
        .expect(ERROR, &["Cargo.lock"]);
    assert!(stored(&project, "overrun/sources/Cargo.lock").contains("libfuzzer-sys"));
    assert!(stored(&project, "overrun/flags.json").contains("\"rustc 1."));
}

#[test]
fn an_open_check_names_its_panic() {
    let project = Project::new("");
    let line = "prove fuzz/fuzz_targets/overflow.rs --features bug --quick";
    in_crate(&project, line).expect(
        UNDECIDED,
        &["may panic: arithmetic overflows", "length + 1"],
    );
}

#[test]
fn what_is_wrong_is_named() {
    let project = Project::new("");
    project.write("fix.diff", "");
    let patch = format!(
        "--cargo . --target index --patch {}",
        project.path("fix.diff").display()
    );
    for (options, phrase) in [
        (
            "--cargo . --target other",
            "the targets are constructor, dangling",
        ),
        ("--cargo src", "depends on libfuzzer-sys"),
        ("--cargo . --features bug", "for one target"),
        ("--cargo . --target index --features none", "none"),
        ("src/lib.rs", "not the main file of a cargo-fuzz target"),
        (&patch, "does not take a Rust target"),
    ] {
        in_crate(&project, &format!("prove {options}")).expect(ERROR, &[phrase]);
    }
}

#[test]
fn init_lists_the_fuzz_targets() {
    let project = Project::new("");
    for file in ["Cargo.toml", "src/lib.rs", "fuzz/Cargo.toml"] {
        project.write(
            file,
            fs::read(twins_folder().join("../rust").join(file)).unwrap(),
        );
    }
    project.write("fuzz/corpus/index/seed", "a");
    project
        .run("init")
        .expect(0, &["dangling, index, overflow, overrun"]);
    let text = String::from_utf8(project.read("crashproof.toml")).unwrap();
    assert!(
        text.contains("cargo = \"fuzz\"") && text.contains("fuzz/corpus/index"),
        "{text}"
    );
}
