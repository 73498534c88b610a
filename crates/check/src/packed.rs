//! Trusted: writes bytes as a Rocq term of the type `packed` of `theories/Spec/Bytes.v`.
//! Whatever the bytes are, the text holds only numbers and constructors.

const BYTES_IN_WORD: usize = 7;
const BYTES_IN_CHUNK: usize = 16 * BYTES_IN_WORD;
/// A long list overflows the stack of Rocq's parser.
const BYTES_IN_LIST: usize = 256 * BYTES_IN_CHUNK;

/// The term needs `ZArith`, `Uint63`, `ListNotations` and `Spec.Bytes` imported.
pub fn packed(bytes: &[u8]) -> String {
    let lists = list(bytes.chunks(BYTES_IN_LIST), |part| {
        list(part.chunks(BYTES_IN_CHUNK), chunk)
    });
    format!("(Packed {}%Z {lists}%list)", bytes.len())
}

fn list<T>(items: impl Iterator<Item = T>, show: impl Fn(T) -> String) -> String {
    format!("[{}]", items.map(show).collect::<Vec<_>>().join(";\n"))
}

fn chunk(bytes: &[u8]) -> String {
    let mut padded = [0; BYTES_IN_CHUNK];
    padded[..bytes.len()].copy_from_slice(bytes);
    let word = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    let words = padded
        .chunks(BYTES_IN_WORD)
        .map(|bytes| format!(" {:#x}", word(bytes)));
    format!("Chunk{}", words.collect::<String>())
}
