#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = [0; 256];
    black_box(cobs::decode(data, &mut bytes).is_ok());
});
