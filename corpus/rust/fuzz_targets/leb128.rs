#![no_main]

use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut rest = data;
    while let Ok(number) = leb128::read::unsigned(&mut rest) {
        black_box(number);
    }
});
