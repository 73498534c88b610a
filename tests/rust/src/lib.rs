//! Readers of records, each of which is a length and then so many bytes.

/// How far the test of a record's length is off.
const SLACK: usize = cfg!(feature = "bug") as usize;

/// The last byte of each record.
pub fn last_bytes(mut data: &[u8]) -> Vec<u8> {
    let mut all = Vec::new();
    while let [length, rest @ ..] = data {
        let length = usize::from(*length);
        if length == 0 || length > rest.len() + SLACK {
            break;
        }
        all.push(rest[length - 1]); // index
        data = &rest[length..];
    }
    all
}

/// The size of the first record with its length byte, if a byte can hold that.
pub fn first_size(data: &[u8]) -> Option<u8> {
    let length = *data.first()?;
    if usize::from(length) >= 255 + SLACK {
        return None;
    }
    Some(length + 1) // overflow
}

/// Touches the last byte of the first record. An optimiser would delete a read whose result is not used.
pub fn touch(data: &[u8]) {
    if let [length, rest @ ..] = data
        && usize::from(*length) < rest.len() + SLACK
    {
        // SAFETY: the test above keeps the place inside `rest`.
        let _byte = unsafe { rest.as_ptr().add(usize::from(*length)).read() }; // overrun
    }
}

/// The first byte of a copy of the input.
pub fn first_of_copy(data: &[u8]) -> Option<u8> {
    data.first()?;
    let mut copy = data.to_vec();
    let start = copy.as_ptr();
    if SLACK > 0 {
        copy = Vec::new();
    }
    // SAFETY: `copy` is not empty, and lives until the end.
    let first = unsafe { *start }; // dangling
    drop(copy);
    Some(first)
}
