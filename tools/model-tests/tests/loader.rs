//! What the model's loader accepts, what it refuses, and what it puts into memory.

use crashproof_model_tests::rocq;
use crashproof_model_tests::tiny::{self, BASE, DATA, Segment};

fn with(segments: &[Segment]) -> Vec<u8> {
    tiny::elf(&[0x13], segments)
}

fn patched(offset: usize, byte: u8) -> Vec<u8> {
    let mut file = with(&[]);
    file[offset] = byte;
    file
}

fn assert_loading(files: &[(&str, Vec<u8>)], loads: bool) {
    let term = |file| format!("if load_elf {} then [1] else [0]", rocq::bytes(file));
    let terms: Vec<String> = files.iter().map(|(_, file)| term(file)).collect();
    for ((name, _), answer) in files.iter().zip(rocq::evaluate("", &terms).unwrap()) {
        assert_eq!(answer, [u64::from(loads)], "{name}");
    }
}

#[test]
fn accepts_static_executables() {
    let files = [
        ("code alone", with(&[])),
        ("x86-64", patched(18, 62)),
        ("code and data", with(&[DATA])),
        (
            "read-only data",
            with(&[Segment {
                flags: 4,
                file_size: 16,
                ..DATA
            }]),
        ),
        ("a note", with(&[Segment { kind: 4, ..DATA }])),
        (
            "data up to 4 GiB",
            with(&[Segment {
                size: (1 << 32) - DATA.address,
                ..DATA
            }]),
        ),
    ];
    assert_loading(&files, true);
}

#[test]
fn refuses_everything_else() {
    let files = [
        ("an empty file", Vec::new()),
        ("a cut header", with(&[])[..63].to_vec()),
        ("a cut segment", with(&[]).split_last().unwrap().1.to_vec()),
        ("no magic number", patched(1, b'e')),
        ("32 bits", patched(4, 1)),
        ("big-endian", patched(5, 2)),
        ("position-independent", patched(16, 3)),
        ("AArch64", patched(18, 183)),
        ("32-bit x86", patched(18, 3)),
        ("a machine of two bytes", patched(19, 1)),
        ("headers past the end", patched(39, 1)),
        ("another size of header", patched(54, 64)),
        ("code on page zero", patched(64 + 18, 0)),
        ("writable code", with(&[Segment { flags: 7, ..DATA }])),
        ("an interpreter", with(&[Segment { kind: 3, ..DATA }])),
        ("a dynamic section", with(&[Segment { kind: 2, ..DATA }])),
        ("overlap", with(&[DATA, DATA])),
        (
            "a shared page",
            with(&[Segment {
                address: BASE + 0x120,
                offset: 0x120,
                ..DATA
            }]),
        ),
        (
            "no overlap, one page",
            with(&[
                DATA,
                Segment {
                    address: 0x11020,
                    offset: 32,
                    ..DATA
                },
            ]),
        ),
        (
            "descending",
            with(&[
                Segment {
                    address: BASE + 0x2000,
                    ..DATA
                },
                DATA,
            ]),
        ),
        (
            "an offset out of step",
            with(&[Segment { offset: 8, ..DATA }]),
        ),
        (
            "more in the file than in memory",
            with(&[Segment {
                file_size: 17,
                ..DATA
            }]),
        ),
        ("read-only zeros", with(&[Segment { flags: 4, ..DATA }])),
        (
            "a size that wraps",
            with(&[Segment {
                size: u64::MAX,
                ..DATA
            }]),
        ),
    ];
    assert_loading(&files, false);
}

#[test]
fn fills_a_segment_from_the_file_and_then_with_zeros() {
    let file = rocq::bytes(&with(&[Segment {
        file_size: 3,
        ..DATA
    }]));
    let term = format!(
        "match load_elf {file} with
         | Some e => let other := Memory [] empty_table (fun _ => 9) in
                     map (fun i => memory_byte (map_segments e other) ({} + i)) [-1; 0; 2; 3; 15; 16]
         | None => [] end",
        DATA.address
    );
    assert_eq!(
        rocq::evaluate("", &[term]).unwrap(),
        [[9, 0x7f, u64::from(b'L'), 0, 0, 9]]
    );
}

#[test]
fn bytes_reach_rocq_unchanged() {
    let bytes = |length: usize| (0..length).map(|i| (255 + i * 7 + i / 256) as u8).collect();
    let files: [Vec<u8>; 7] = [0, 1, 7, 111, 112, 113, 200_000].map(bytes);
    // A long answer would overflow Rocq's stack, so a hash stands for the bytes.
    let hash = "fold_left (fun h byte => unsigned 32 (257 * h + byte + 1))";
    let terms = files
        .each_ref()
        .map(|file| format!("[{hash} {} 0]", rocq::bytes(file)));
    for (file, answer) in files.iter().zip(rocq::evaluate("", &terms).unwrap()) {
        let hash = file
            .iter()
            .fold(0, |h, &byte| (257 * h + u64::from(byte) + 1) & 0xffff_ffff);
        assert_eq!(answer, [hash], "{} bytes", file.len());
    }
}
