//! Runs the commands of the tutorial and the guide. What a `text` block shows must be in the output of
//! the `sh` block before it, and a block without one must succeed.

use super::*;

#[test]
fn the_tutorial_goes_from_a_crash_to_a_proof() {
    let project = follow(include_str!("../../../../docs/tutorial.md"));
    assert!(project.path("proof/patches/1.diff").exists());
}

#[test]
fn the_guide_goes_from_undecided_to_proved() {
    let project = follow(include_str!("../../../../docs/guide.md"));
    assert!(project.path("proof/certificate").exists());
}

fn follow(page: &str) -> Project {
    let project = Project(scratch().unwrap());
    let tools = Path::new(env!("CARGO_BIN_EXE_crashproof"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let fenced = page.split("```").skip(1).step_by(2);
    let mut blocks = fenced
        .map(|block| block.split_once('\n').unwrap())
        .peekable();
    let mut compared = 0;
    while let Some((language, script)) = blocks.next() {
        assert_eq!(language, "sh");
        let mut shell = Command::new("sh");
        shell.current_dir(project.0.path()).env("PATH", &path);
        let answer = Answer::of(shell.args(["-c", script]));
        match blocks.next_if(|(language, _)| *language == "text") {
            None => _ = answer.expect(0, &[]),
            Some((_, shown)) => {
                answer.expect(answer.status.unwrap(), &shown.lines().collect::<Vec<_>>());
                compared += 1;
            }
        }
    }
    assert_eq!(compared, page.matches("```text").count());
    project
}
