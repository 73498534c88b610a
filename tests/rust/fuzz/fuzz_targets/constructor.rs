#![no_main]

use std::sync::atomic::{AtomicBool, Ordering};

static IS_SET_UP: AtomicBool = AtomicBool::new(false);

extern "C" fn set_up() {
    IS_SET_UP.store(true, Ordering::Relaxed);
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = set_up;

libfuzzer_sys::fuzz_target!(|_data: &[u8]| {
    assert!(IS_SET_UP.load(Ordering::Relaxed));
});
