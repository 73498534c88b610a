//! `crashproof agent`, against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::json;

use super::*;

const KEY: &str = "key-of-the-test";
const LIBRARY: &str = "static int sum(const uint8_t *data, size_t size) {\n  int total = 0;\n  if (size == 0) return -1;\n\
    if (data[0] > size) return -2;\n  for (size_t i = 1; i <= data[0]; i++) total += data[i];\n  return total;\n}\n";

/// A status with any further headers, and a body.
type Response = (&'static str, Value);

struct Server {
    url: String,
    /// The head and the body of each request.
    requests: Receiver<(String, Value)>,
}

impl Server {
    fn new(script: Vec<Response>) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for (status, body) in script {
                let mut stream = BufReader::new(listener.accept().unwrap().0);
                let mut head = String::new();
                while stream.read_line(&mut head).unwrap() > "\r\n".len() {}
                let head = head.to_lowercase();
                let length = head
                    .lines()
                    .find_map(|line| line.strip_prefix("content-length: "));
                let mut request = vec![0; length.unwrap().parse().unwrap()];
                stream.read_exact(&mut request).unwrap();
                sender
                    .send((head, serde_json::from_slice(&request).unwrap()))
                    .unwrap();
                if !status.is_empty() {
                    let body = body.to_string();
                    let head = format!(
                        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}",
                        body.len()
                    );
                    write!(stream.get_mut(), "{head}\r\n\r\n{body}").unwrap();
                }
            }
        });
        Server { url, requests }
    }

    fn run(&self, project: &Project, options: &str) -> Answer {
        let line = format!(
            "agent harness.c --work work --model scripted --json --base-url {} {options}",
            self.url
        );
        Answer::of(project.command(&line).env("ANTHROPIC_API_KEY", KEY))
    }

    /// The last block of each request so far.
    fn heard(&self) -> Vec<Value> {
        let last = |all: &Value| all.as_array().unwrap().last().unwrap().clone();
        let block = |(_, request): (_, Value)| last(&last(&request["messages"])["content"]);
        self.requests.try_iter().map(block).collect()
    }
}

fn message(block: Value, stop: &str) -> Response {
    let usage = json!({ "input_tokens": 9000, "output_tokens": 1000 });
    (
        "200 OK",
        json!({ "content": [block], "stop_reason": stop, "usage": usage }),
    )
}

fn calls(tool: &str, input: Value) -> Response {
    message(
        json!({ "type": "tool_use", "id": tool, "name": tool, "input": input }),
        "tool_use",
    )
}

fn fails(status: &'static str, kind: &str) -> Response {
    (
        status,
        json!({ "type": "error", "error": { "type": kind, "message": "so it goes" } }),
    )
}

/// It stays undecided, and is quick to say so.
fn stubborn() -> Project {
    harness("asm volatile(\"csrr t0, cycle\" ::: \"t0\");")
}

#[track_caller]
fn says(block: &Value, phrase: &str) {
    assert!(
        block.to_string().contains(phrase),
        "no {phrase:?} in {block}"
    );
}

#[test]
fn it_writes_hints_and_resumes_when_its_budget_is_raised() {
    let project = Project::new(twin("round_trip"));
    add_hints(&project, "round_trip");
    let hints = String::from_utf8(project.read("h.hints")).unwrap();
    let server = Server::new(vec![
        calls("explain", json!({})),
        calls("shell", json!({ "command": "true" })),
        calls("set_hints", json!({ "hints": hints })),
        calls("prove", json!({})),
    ]);
    let ending = server
        .run(&project, "--search-time 0.1 --budget 29000")
        .expect(UNDECIDED, &[])
        .json();
    assert_eq!(
        (&ending["stop"], &ending["tokens"]),
        (&json!("budget_spent"), &json!(20000))
    );
    let (head, first) = server.requests.recv().unwrap();
    for line in ["post /v1/messages ", "anthropic-version: 2023-06-01", KEY] {
        assert!(head.contains(line), "{head}");
    }
    assert_eq!(
        (&first["model"], first["tools"].as_array().unwrap().len()),
        (&json!("scripted"), 12)
    );
    says(&first["messages"][0], "open check");
    says(
        &server.heard()[0],
        "missing: that no input reaches this line",
    );

    let ending = server
        .run(&project, "--search-time 0.1")
        .expect(PROVED, &[])
        .json();
    assert_eq!(
        (&ending["stop"], &ending["tokens"]),
        (&json!("proved"), &json!(40000))
    );
    says(
        &server.requests.recv().unwrap().1["messages"][4],
        "there is no such tool",
    );
    let has_key = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(KEY);
    assert!(!project.snapshot().values().any(has_key));
}

#[test]
fn it_keeps_only_a_patch_that_passes_the_audit() {
    let project = harness("sink = sum(data, size);");
    let source = String::from_utf8(project.read("harness.c")).unwrap();
    let source = source.replace("volatile int", "#include \"sum.h\"\nvolatile int");
    project.write("harness.c", &source);
    project.write("sum.h", LIBRARY);
    project.write("seeds/good", b"\x02ab");
    let patch = |file: &str, text: &str, old: &str, new: &str| {
        let (line, number) = text
            .lines()
            .zip(1..)
            .find(|(line, _)| line.contains(old))
            .unwrap();
        let hunk = format!(
            "@@ -{number} +{number} @@\n-{line}\n+{}\n",
            line.replace(old, new)
        );
        calls(
            "propose_patch",
            json!({ "diff": format!("--- a/{file}\n+++ b/{file}\n{hunk}") }),
        )
    };
    let server = Server::new(vec![
        patch("harness.c", &source, "sum(data, size)", "0"),
        patch("sum.h", LIBRARY, "size == 0", "1"),
        patch(
            "sum.h",
            LIBRARY,
            "  return total;",
            "#include \"seeds/good\"",
        ),
        patch("sum.h", LIBRARY, "> size", ">= size"),
        calls("prove", json!({})),
    ]);
    server
        .run(&project, "--corpus seeds --audit-time 0.2")
        .expect(PROVED, &[]);
    let phrases = [
        "heap-buffer-overflow",
        "harness",
        "not kept",
        "standard headers",
        "is kept",
    ];
    let heard = server.heard();
    assert_eq!(heard.len(), phrases.len());
    heard
        .iter()
        .zip(phrases)
        .for_each(|(block, phrase)| says(block, phrase));
    assert_eq!(project.read("sum.h"), LIBRARY.as_bytes());
    let report: Value = serde_json::from_slice(&project.read("work/bundle/report.json")).unwrap();
    assert_eq!(report["patches"].as_array().unwrap().len(), 1);
}

#[test]
fn it_retries_what_may_pass_and_stops_at_what_cannot() {
    let server = Server::new(vec![
        fails("529 Overloaded", "overloaded_error"),
        ("", Value::Null),
        fails(
            "429 Too Many Requests\r\nretry-after: 1",
            "rate_limit_error",
        ),
        fails(
            "401 Unauthorized\r\nrequest-id: req_7",
            "authentication_error",
        ),
    ]);
    let phrases = ["authentication_error", "req_7", "ANTHROPIC_API_KEY"];
    server
        .run(&stubborn(), "--search-time 0")
        .expect(ERROR, &phrases);
    let heard = server.heard();
    assert!(heard.len() == 4 && heard.iter().all(|block| *block == heard[0]));
}

#[test]
fn it_ends_when_the_model_does() {
    let talk = |stop| message(json!({ "type": "text", "text": "I see no way." }), stop);
    for (script, stop) in [
        (vec![talk("end_turn"); 3], "gave_up"),
        (vec![talk("refusal")], "refused"),
    ] {
        let answer = Server::new(script).run(&stubborn(), "--search-time 0");
        assert_eq!(answer.expect(UNDECIDED, &[]).json()["stop"], stop);
    }
}

#[test]
fn its_own_crash_justifies_a_patch() {
    let project = harness("sink = sum(data, size);");
    let source = String::from_utf8(project.read("harness.c")).unwrap();
    project.write(
        "harness.c",
        source.replace("volatile int", "#include \"sum.h\"\nvolatile int"),
    );
    project.write("sum.h", LIBRARY);
    project.write("seeds/good", b"\x02ab");
    let input = |count| json!({ "parts": [{ "pieces": [{ "hex": "05" }] }, { "pieces": [{ "text": "a" }], "repeat": count }] });
    let diff = "--- a/sum.h\n+++ b/sum.h\n@@ -4 +4 @@\n-if (data[0] > size) return -2;\n+if (data[0] >= size) return -2;\n";
    let server = Server::new(vec![
        calls("try_input", input(5)),
        calls("propose_patch", json!({ "diff": diff })),
        calls("try_input", input(4)),
        calls("propose_patch", json!({ "diff": diff })),
        calls("try_input", input(4)),
        calls("prove", json!({})),
    ]);
    server
        .run(&project, "--search-time 0 --corpus seeds --audit-time 0.2")
        .expect(PROVED, &[]);
    let phrases = [
        "open check",
        "no crash",
        "only a crash",
        "heap-buffer-overflow",
        "is kept",
        "no crash",
    ];
    let heard = server.heard();
    assert_eq!(heard.len(), phrases.len());
    heard
        .iter()
        .zip(phrases)
        .for_each(|(block, phrase)| says(block, phrase));
}

#[test]
fn it_outlives_cut_thoughts_long_prompts_and_refusals() {
    let (project, set) = (
        stubborn(),
        calls("set_hints", json!({ "hints": "version 1;" })),
    );
    let mut refusal = set.clone();
    refusal.1["stop_reason"] = "refusal".into();
    refusal.1["stop_details"] = json!({ "explanation": "not today" });
    let too_long = json!({ "error": { "type": "invalid_request_error", "message": "prompt is too long: 9 > 8" } });
    let server = Server::new(vec![
        message(
            json!({ "type": "thinking", "thinking": "Let me" }),
            "max_tokens",
        ),
        message(
            json!({ "type": "text", "text": "The cycle counter." }),
            "end_turn",
        ),
        ("400 Bad Request", too_long),
        refusal.clone(),
        refusal,
    ]);
    for _ in 0..2 {
        server
            .run(&project, "--search-time 0")
            .expect(UNDECIDED, &["not today"]);
    }
    assert!(!project.path("work/target.hints").exists());
    let requests = Vec::from_iter(
        server
            .requests
            .try_iter()
            .map(|(_, request)| request["messages"].clone()),
    );
    assert!(!requests[1].to_string().contains("Let me"));
    says(&requests[1], r#""ttl":"1h""#);
    assert_eq!(requests[3].as_array().unwrap().len(), 1);
    says(&requests[3], "The cycle counter.");
    says(&requests[4], "not run");
}

#[test]
fn it_works_through_a_manifest() {
    let project = stubborn();
    project.write("easy.c", twin("records"));
    project.write("crashproof.toml", "version = 1\n[target.easy]\nfiles = [\"easy.c\"]\ntimeout = 500\n[target.hard]\nfiles = [\"harness.c\"]\n");
    let server = Server::new(vec![message(
        json!({ "type": "text", "text": "No." }),
        "refusal",
    )]);
    let run = |options| {
        let line = format!(
            "agent --model m --json --search-time 0 --base-url {} {options}",
            server.url
        );
        Answer::of(project.command(&line).env("ANTHROPIC_API_KEY", KEY))
    };
    let all = run("--work work").expect(UNDECIDED, &[]).json();
    assert_eq!(
        [
            &all["targets"]["easy"]["stop"],
            &all["targets"]["hard"]["stop"]
        ],
        ["proved", "refused"]
    );
    project.run("check work/easy/bundle").expect(ACCEPTED, &[]);
    run("--work one --target easy").expect(PROVED, &[]);
    run("--work none --target other").expect(ERROR, &["the targets are easy, hard"]);
}

#[test]
#[ignore = "slow"]
fn it_saves_its_hints_in_the_manifest() {
    let project = Project::new(twin("round_trip"));
    add_hints(&project, "round_trip");
    let hints = String::from_utf8(project.read("h.hints")).unwrap();
    let manifest = "version = 1\n# Ours.\n[target.codec]\nfiles = [\"harness.c\"]\n";
    project.write("crashproof.toml", manifest);
    let server = Server::new(vec![
        calls("set_hints", json!({ "hints": hints })),
        calls("prove", json!({})),
    ]);
    let line = format!(
        "agent --model m --search-time 0 --work work --target codec --save --base-url {}",
        server.url
    );
    Answer::of(project.command(&line).env("ANTHROPIC_API_KEY", KEY)).expect(PROVED, &[]);
    let saved = String::from_utf8(project.read("crashproof.toml")).unwrap();
    assert_eq!(saved, format!("{manifest}hints = \"work/target.hints\"\n"));
    project.run("prove --search-time 0").expect(PROVED, &[]);
}

#[test]
fn it_needs_a_key_and_a_folder_of_its_own() {
    let (project, server) = (stubborn(), Server::new(Vec::new()));
    let mut keyless = project.command(&format!(
        "agent harness.c --work work --model m --base-url {}",
        server.url
    ));
    Answer::of(keyless.env_remove("ANTHROPIC_API_KEY"))
        .expect(ERROR, &["ANTHROPIC_API_KEY is not set"]);
    project.write("work/notes", "mine");
    server
        .run(&project, "")
        .expect(ERROR, &["holds other files"]);
    assert_eq!(project.read("work/notes"), b"mine");
}

#[test]
fn it_goes_on_from_a_transcript_of_the_first_release() {
    let project = stored::stored();
    project.write("harness.c", project.read("records.c"));
    let server = Server::new(vec![message(
        json!({ "type": "text", "text": "No." }),
        "refusal",
    )]);
    let answer = server.run(&project, "-DBUG --search-time 0");
    assert_eq!(answer.expect(UNDECIDED, &[]).json()["tokens"], 20000);
    says(&server.requests.recv().unwrap().1["messages"][2], "known:");
}
