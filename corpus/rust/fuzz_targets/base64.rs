#![no_main]

use std::hint::black_box;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = [0; 256];
    black_box(STANDARD.decode_slice(data, &mut bytes).is_ok());
});
