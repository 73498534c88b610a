//! Runs the commands of `docs/tutorial.md`. What a `text` block shows must be in the output of the
//! `sh` block before it, and a block without one must succeed.

use super::*;

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

#[test]
fn the_tutorial_goes_from_a_crash_to_a_proof() {
    let project = Project(scratch().unwrap());
    let tools = Path::new(env!("CARGO_BIN_EXE_crashproof"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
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
    assert_eq!(compared, TUTORIAL.matches("```text").count());
    assert!(project.path("proof/patches/1.diff").exists());
}
