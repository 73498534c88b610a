#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut data = data;
    while let Ok((number, rest)) = unsigned_varint::decode::u64(data) {
        black_box(number);
        data = rest;
    }
});
