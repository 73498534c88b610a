//! Each specification against a Rust crate or Python's parser, and never against the code that is proved.

use std::process::Command;

use crashproof_spec_tests::{bytes, compare, text};
use data_encoding::{BASE64, Encoding, HEXUPPER};
use miniz_oxide::deflate::core::{CompressionStrategy, CompressorOxide};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use sha2::{Digest, Sha256};

fn code_points(text: &str) -> Vec<u8> {
    Vec::from_iter(text.chars().flat_map(|c| u32::from(c).to_be_bytes()))
}

#[test]
fn adler32() {
    let other = |input: &[u8]| Some(adler2::adler32_slice(input).to_be_bytes().into());
    compare("adler32", |random| bytes(random, 600), other);
}

#[test]
fn crc32() {
    let other = |input: &[u8]| Some(crc32fast::hash(input).to_be_bytes().into());
    compare("crc32", |random| bytes(random, 60), other);
}

#[test]
fn sha256() {
    let other = |input: &[u8]| Some(Sha256::digest(input).to_vec());
    compare("sha256", |random| bytes(random, 70), other);
}

fn compare_digits(name: &str, encoding: &Encoding) {
    // The crate takes padding in the middle for the end of one text, and the start of another.
    let is_one = |input: &[u8]| input.windows(2).all(|it| it[0] != b'=' || it[1] == b'=');
    let other = |input: &[u8]| encoding.decode(input).ok().filter(|_| is_one(input));
    compare(
        name,
        |random| encoding.encode(&bytes(random, 20)).into(),
        other,
    );
}

#[test]
fn base16() {
    compare_digits("base16", &HEXUPPER);
}

#[test]
fn base64() {
    compare_digits("base64", &BASE64);
}

#[test]
fn utf8() {
    let other = |input: &[u8]| str::from_utf8(input).ok().map(code_points);
    compare("utf8", |random| text(random, 6).into(), other);
}

#[test]
fn punycode() {
    let other = |input: &[u8]| {
        let (words, []) = input.as_chunks() else {
            return None;
        };
        let text: Option<String> = words
            .iter()
            .map(|it| char::from_u32(u32::from_be_bytes(*it)))
            .collect();
        punycode::encode(&text?).ok().map(String::into_bytes)
    };
    compare("punycode", |random| code_points(&text(random, 12)), other);
}

#[test]
fn zlib() {
    let valid = |random: &mut fastrand::Rng| {
        use CompressionStrategy::{Default, Fixed, HuffmanOnly, RLE};
        let strategy = random
            .choice([Default, Default, Fixed, HuffmanOnly, RLE])
            .unwrap();
        let mut deflater =
            CompressorOxide::with_params(DataFormat::Zlib, random.u8(..4), strategy, 15);
        let mut stream = vec![0; 1000];
        let mut written = 0;
        for flush in [MZFlush::Sync, MZFlush::Finish]
            .into_iter()
            .skip(random.usize(..2))
        {
            let step = miniz_oxide::deflate::stream::deflate(
                &mut deflater,
                &bytes(random, 150),
                &mut stream[written..],
                flush,
            );
            written += step.bytes_written;
        }
        stream[..written].to_vec()
    };
    let other = |input: &[u8]| {
        let mut data = vec![0; 1 << 16];
        let step = inflate(
            &mut InflateState::new_boxed(DataFormat::Zlib),
            input,
            &mut data,
            MZFlush::Finish,
        );
        let is_whole = step.status == Ok(MZStatus::StreamEnd) && step.bytes_consumed == input.len();
        is_whole.then(|| data[..step.bytes_written].to_vec())
    };
    compare("zlib", valid, other);
}

#[test]
fn calculator() {
    fn sum(random: &mut fastrand::Rng, levels: u32) -> String {
        let mut text = String::new();
        for index in 0..random.usize(1..4) {
            text.extend(random.choice(['+', '-', '*', '/']).filter(|_| index > 0));
            text += &match random.u8(..3) {
                0 if levels > 0 => format!("({})", sum(random, levels - 1)),
                1 => random.char('a'..='c').into(),
                _ => random.u8(..12).to_string(),
            };
        }
        text
    }
    let other = |input: &[u8]| {
        let python = Command::new("python3")
            .args(["-IS", "-c", include_str!("calculator.py")])
            .arg(HEXUPPER.encode(input))
            .output();
        Some(python.unwrap())
            .filter(|it| it.status.success())
            .map(|it| it.stdout)
    };
    let valid = |random: &mut fastrand::Rng| loop {
        let assignments = (0..random.usize(..3))
            .map(|_| format!("{}={};", random.char('a'..='c'), sum(random, 1)));
        let text = String::from_iter(assignments) + &sum(random, 2);
        if other(text.as_bytes()).is_some() {
            break text.into_bytes();
        }
    };
    compare("calculator", valid, other);
}
