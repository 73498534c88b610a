//! Safe programs of any size, for measuring growth. They run many decoders on the input. Those are of
//! four kinds, and each has constants of its own.

use std::path::Path;

use anyhow::Result;
use crashproof_build::Request;
use fastrand::Rng;

/// `NAME`, `ROOM`, `MARK` and `STEP` stand for what differs between two decoders of one kind.
const KINDS: [&str; 4] = [
    include_str!("kinds/records.c.in"),
    include_str!("kinds/runs.c.in"),
    include_str!("kinds/escapes.c.in"),
    include_str!("kinds/brackets.c.in"),
];

const FUNCTION: &str = "__attribute__((noinline)) static ";
const PARAMETERS: &str = "(const uint8_t *data, size_t size)";
/// In a deep program, one function in so many calls the next in a loop.
const LOOP_EVERY: usize = 10;

fn decoders(count: usize) -> String {
    let mut rng = Rng::with_seed(1);
    let mut text = "#include <stddef.h>\n#include <stdint.h>\n#include <stdlib.h>\n\
                    #include <string.h>\n\nvolatile uint64_t sink;\n\n"
        .to_owned();
    for (index, kind) in KINDS.iter().cycle().take(count).enumerate() {
        text += FUNCTION;
        text += &kind
            .replace("NAME", &format!("decode{index}"))
            .replace("ROOM", &rng.u32(300..1000).to_string())
            .replace("MARK", &rng.u32(32..120).to_string())
            .replace("STEP", &rng.u32(2..9).to_string());
    }
    text
}

fn harness(body: &str) -> String {
    format!("int LLVMFuzzerTestOneInput{PARAMETERS} {{\n{body}  return 0;\n}}\n")
}

/// The harness calls one decoder after the other.
pub fn wide(count: usize) -> String {
    let calls = (0..count).map(|index| format!("  decode{index}(data, size);\n"));
    decoders(count) + &harness(&String::from_iter(calls))
}

/// Each decoder lies one call deeper than the one before.
pub fn deep(count: usize) -> String {
    let (mut text, mut inner) = (decoders(count), String::new());
    for index in (0..count).rev() {
        text += &format!(
            "{FUNCTION}void level{index}{PARAMETERS} {{\n  decode{index}(data, size);\n{inner}}}\n"
        );
        inner = match index % LOOP_EVERY {
            0 => format!(
                "  for (size_t at = 0; at < size; at += 1 + data[at]) level{index}(data + at, size - at);\n"
            ),
            _ => format!("  level{index}(data, size);\n"),
        };
    }
    text + &harness(&inner)
}

pub fn save(folder: &Path, name: &str, text: &str) -> Result<Request> {
    let file = folder.join(name).with_extension("c");
    crashproof_cache::write(&file, text)?;
    Ok(Request {
        files: vec![file],
        ..Request::default()
    })
}
