//! `crashproof mcp`, with the protocol's official Python client.

use super::*;

#[test]
fn the_official_client_goes_from_undecided_to_proved() {
    let project = Project::new(twin("list"));
    add_hints(&project, "list");
    let client = crashproof_cache::root().join("mcp-client");
    assert!(client.exists(), "run scripts/setup --tests");
    let mut python = Command::new("python3");
    python.arg(twins_folder().join("../mcp_client.py"));
    python.arg(env!("CARGO_BIN_EXE_crashproof"));
    python
        .current_dir(project.0.path())
        .env("PYTHONPATH", client);
    Answer::of(&mut python).expect(0, &[]);
    project.run("check work/bundle").expect(ACCEPTED, &[]);
}
