//! The tool by which a model runs an input that it describes.

use crashproof_bundle::summary::Outcome;
use crashproof_cache::{At, replace};
use schemars::JsonSchema;
use serde::Deserialize;

use super::step::{Reply, Step, refused, said};
use crate::{Error, Workspace};

/// Inputs are shorter than this.
const INPUT_LIMIT: usize = 1 << 26;
const LONGEST_RUN: u64 = 120;
const WIDEST_COUNTER: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Spelling {
    Decimal,
    LittleEndian,
    BigEndian,
}

/// `start` in the first round of its part, and `step` more in each later one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Counter {
    spelling: Spelling,
    /// Its bytes, or in decimal its least count of digits; at most 16.
    width: usize,
    #[serde(default)]
    start: i64,
    /// 1 by default.
    step: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Piece {
    /// Two digits for each byte. Spaces do not count.
    Hex(String),
    Text(String),
    Counter(Counter),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Part {
    pieces: Vec<Piece>,
    /// How often all its pieces stand in a row; 1 by default.
    repeat: Option<u32>,
}

/// Runs the target, with the present patches, on an input of your own. If that crashes, it justifies a patch.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TryInput {
    /// One after the other, below 64 MiB in all.
    parts: Vec<Part>,
}

impl Piece {
    fn bytes(&self, round: u32) -> Result<Vec<u8>, String> {
        let Counter {
            spelling,
            width,
            start,
            step,
        } = match self {
            Self::Text(text) => return Ok(text.clone().into()),
            Self::Hex(digits) => {
                return hex::decode(String::from_iter(digits.split_whitespace()))
                    .map_err(|cause| format!("`hex` is wrong: {cause}"));
            }
            Self::Counter(counter) if (1..=WIDEST_COUNTER).contains(&counter.width) => counter,
            Self::Counter(_) => {
                return Err(format!("a counter's width is from 1 to {WIDEST_COUNTER}"));
            }
        };
        let value = i128::from(*start) + i128::from(step.unwrap_or(1)) * i128::from(round);
        Ok(match spelling {
            Spelling::Decimal => format!("{value:0width$}").into(),
            Spelling::LittleEndian => value.to_le_bytes()[..*width].to_vec(),
            Spelling::BigEndian => value.to_be_bytes()[WIDEST_COUNTER - width..].to_vec(),
        })
    }
}

impl TryInput {
    fn bytes(&self) -> Result<Vec<u8>, String> {
        let mut input = Vec::new();
        for Part { pieces, repeat } in &self.parts {
            let first = pieces
                .iter()
                .map(|it| Ok((it, it.bytes(0)?)))
                .collect::<Result<Vec<_>, String>>()?;
            let pieces = Vec::from_iter(first.iter().filter(|(_, bytes)| !bytes.is_empty()));
            for round in (0..repeat.unwrap_or(1)).take_while(|_| !pieces.is_empty()) {
                for (piece, first) in &pieces {
                    match piece {
                        Piece::Counter(_) => input.extend(piece.bytes(round)?),
                        _ => input.extend(first),
                    }
                }
                if input.len() >= INPUT_LIMIT {
                    return Err("an input must be below 64 MiB".to_owned());
                }
            }
        }
        Ok(input)
    }
}

impl Step for TryInput {
    fn take(self, workspace: &Workspace) -> Result<Reply, Error> {
        let input = match self.bytes() {
            Ok(input) => input,
            Err(why) => return refused(why),
        };
        workspace.build()?;
        let file = workspace.tried_crash().with_file_name("tried.bin");
        replace(&file, &input)?;
        let options = [
            "run".into(),
            format!("--timeout={LONGEST_RUN}").into(),
            "--".into(),
        ];
        let answer = workspace.run(
            options
                .into_iter()
                .chain([workspace.bundle().into(), file.clone().into()]),
        )?;
        if answer.status == i32::from(Outcome::Crash.status()) {
            std::fs::rename(&file, workspace.tried_crash()).at(&file)?;
        }
        said(answer.text)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn bytes(parts: Value) -> Result<Vec<u8>, String> {
        serde_json::from_value::<TryInput>(json!({ "parts": parts }))
            .unwrap()
            .bytes()
    }

    #[test]
    fn parts_repeat_and_count() {
        let counter = |spelling, start, step| json!({ "counter": { "spelling": spelling, "width": 2, "start": start, "step": step } });
        let pieces = [
            json!({ "text": "e" }),
            counter("decimal", 9, 1),
            counter("big_endian", 256, -1),
            counter("little_endian", -1, 0),
        ];
        let parts = json!([{ "pieces": [{ "hex": "00 Ff" }] }, { "pieces": pieces, "repeat": 2 }]);
        assert_eq!(
            bytes(parts).unwrap(),
            b"\0\xffe09\x01\0\xff\xffe10\0\xff\xff\xff"
        );
    }

    #[test]
    fn a_bad_description_is_refused_at_once() {
        let part = |piece| json!([{ "pieces": [piece], "repeat": u32::MAX }]);
        assert_eq!(bytes(part(json!({ "text": "" }))).unwrap(), b"");
        assert!(
            bytes(part(json!({ "text": "a".repeat(4096) })))
                .unwrap_err()
                .contains("64 MiB")
        );
        assert!(
            bytes(part(json!({ "hex": "abc" })))
                .unwrap_err()
                .contains("`hex`")
        );
    }
}
