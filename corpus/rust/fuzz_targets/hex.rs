#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = [0; 32];
    black_box(hex::decode_to_slice(data, &mut bytes).is_ok());
});
