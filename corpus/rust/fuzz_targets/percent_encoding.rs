#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for byte in percent_encoding::percent_decode(data) {
        black_box(byte);
    }
});
