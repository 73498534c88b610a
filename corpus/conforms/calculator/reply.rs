#![no_main]

unsafe extern "C" {
    fn crashproof_accept(data: *const u8, size: usize) -> !;
    safe fn crashproof_refuse() -> !;
}

fn reply(text: &[u8]) {
    let Some(value) = calculator::evaluate(text) else {
        crashproof_refuse()
    };
    // Hints cannot speak of an array of 16 bytes or fewer.
    let (mut data, mut rest) = ([0; 32], value as i64);
    data[3] = rest as u8;
    rest >>= 8;
    data[2] = rest as u8;
    rest >>= 8;
    data[1] = rest as u8;
    rest >>= 8;
    data[0] = rest as u8;
    unsafe { crashproof_accept(data.as_ptr(), 4) }
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| reply(text));
