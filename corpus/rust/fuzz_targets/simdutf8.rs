#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    black_box(simdutf8::compat::from_utf8(data).is_ok());
});
