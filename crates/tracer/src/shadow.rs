//! Reads which bytes are addressable, from the shadow that `runtime/x86/core.S` keeps.

use std::ops::Range;

use crashproof_binary::{Budget, STACK_SIZE};

use crate::{Register, Tracee};

/// The stack and the heap. The shadow follows them.
const WINDOW: u64 = STACK_SIZE + Budget::CURRENT.all_blocks;
/// Where a program's image may lie.
const IMAGE: Range<u64> = 1 << 16..1 << 30;
const GRANULE: u64 = 8;

/// The first of these bytes that is not addressable.
pub fn first_unaddressable(tracee: &Tracee, address: u64, size: u64) -> Option<u64> {
    let (region, end) = (
        tracee.register(Register::REGION),
        address.saturating_add(size),
    );
    // A word of the shadow serves eight granules in a row.
    let mut held = (u64::MAX, 0);
    let mut open = |granule: u64| {
        let (offset, is_open_at_first) = match granule.wrapping_sub(region) {
            offset @ ..WINDOW => (offset, offset < STACK_SIZE),
            _ if IMAGE.contains(&granule) => (WINDOW + granule, true),
            _ => return None,
        };
        let place = region.wrapping_add(WINDOW + offset / GRANULE);
        if held.0 != place & !7 {
            held = (place & !7, tracee.word(place & !7)?);
        }
        let byte = u64::from(held.1.to_le_bytes()[(place & 7) as usize]);
        Some(if is_open_at_first {
            byte ^ GRANULE
        } else {
            byte
        })
    };
    let mut at = address;
    while at < end {
        let granule = at / GRANULE * GRANULE;
        let stop = granule + open(granule).unwrap_or(0);
        if stop < end && stop - granule < GRANULE {
            return Some(stop.max(at));
        }
        at = granule + GRANULE;
    }
    None
}
