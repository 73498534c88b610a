//! Seeded operands and addresses, most of them at some edge.

use fastrand::Rng;

pub const PAGE: u64 = 4096;
/// Four pages start here: writable, read-only, executable, and without access.
pub const DATA: u64 = 0x2000_1000;

pub fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn operand(rng: &mut Rng) -> u64 {
    let edge = pick(
        &[
            0,
            0,
            1 << 7,
            1 << 15,
            1 << 31,
            1 << 32,
            1 << 63,
            !0 << 31,
            !0 << 32,
        ],
        rng,
    );
    let edge = u64::wrapping_add_signed(edge, rng.i64(-1..=1));
    match rng.u8(..8) {
        0..3 => edge,
        3 => rng.u64(..) << 32 | edge & 0xffff_ffff,
        4 => rng.i64(-65..=65) as u64,
        5 => (rng.i64(..) >> rng.u8(..64)) as u64,
        _ => rng.u64(..),
    }
}

/// An address of any alignment. A store there changes only the first or last 16 bytes of the
/// writable page, or faults.
pub fn address(rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0..2 => DATA + rng.u64(..=8),
        2..4 => DATA + PAGE - rng.u64(1..=16),
        4..7 => DATA + PAGE * rng.u64(..5) + rng.u64(..=16) - 8,
        _ => wild(rng),
    }
}

/// An address outside user space or close to null. It may differ from a valid one only at the top.
pub fn wild(rng: &mut Rng) -> u64 {
    match rng.bool() {
        true => rng.i64(-16..4096) as u64,
        false => rng.u64(1..256) << 56 | DATA,
    }
}
