#![no_main]

use std::hash::Hasher;
use std::hint::black_box;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(data);
    black_box(hasher.finish());
});
