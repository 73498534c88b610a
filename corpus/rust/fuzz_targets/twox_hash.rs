#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    black_box(twox_hash::XxHash64::oneshot(0, data));
});
