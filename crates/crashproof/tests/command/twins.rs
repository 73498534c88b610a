//! Each twin is safe as written and buggy with `-DBUG`. No buggy one may ever be proved.

use super::*;

/// The twins whose proofs need more than inference.
const TOO_DEEP: &[&str] = &["list", "round_trip"];

fn names() -> Vec<String> {
    let files = fs::read_dir(twins_folder()).unwrap();
    let name = |path: PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let names: Vec<_> = files.map(|file| name(file.unwrap().path())).collect();
    assert!(names.len() > TOO_DEEP.len());
    names
}

/// The twin, with its known crashing input in the file `known`.
fn project(name: &str) -> Project {
    let source = twin(name);
    let expression = source
        .lines()
        .find_map(|line| line.strip_prefix("// crash: "))
        .unwrap();
    let script = format!("import sys; sys.stdout.buffer.write({expression})");
    let python = Command::new("python3")
        .args(["-c", &script])
        .output()
        .unwrap();
    assert!(python.status.success(), "the known input of {name}");
    let project = Project::new(&source);
    project.write("known", python.stdout);
    project
}

#[test]
fn safe_twins_are_proved() {
    for name in names().iter().filter(|n| !TOO_DEEP.contains(&n.as_str())) {
        let project = project(name);
        project.prove("--no-search").expect(PROVED, &[]);
        assert!(project.replay("known").success(), "{name}");
    }
}

#[test]
fn buggy_twins_are_not_proved_and_do_crash() {
    for name in &names() {
        let project = project(name);
        let report = project
            .prove("-DBUG --no-search --timeout 20 --json")
            .json();
        assert_eq!(report["verdict"], "undecided", "{name}");
        assert_ne!(report["cause"], "prover_fault", "{name}: {report:#}");
        assert!(project.crashes_on("known"), "{name}");
    }
}
