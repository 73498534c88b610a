//! What `runtime/cxx/` keeps in the heap: the objects of `new`, behind a header, and exceptions.

use std::ops::Range;

use crashproof_binary::DebugInfo;
use crashproof_emulator::Block;

use super::wreck::Wreck;

const SINGLE_HEADER: u64 = 16;
const ARRAY_HEADER: u64 = 32;
const LEAST_ALIGNED_HEADER: u64 = 48;

/// Whether `pc` is in one of these functions. They have several names each.
fn is_in(debug: &DebugInfo, pc: u64, names: &[&str]) -> bool {
    let start = debug.function_at(pc).map(|function| function.start);
    start.is_some() && names.iter().any(|name| debug.address_of(name) == start)
}

/// The bytes of a block that are the program's, if `new` allocated it through the calls at `sites`.
pub fn made_by_new(
    debug: &DebugInfo,
    wreck: &dyn Wreck,
    block: Block,
    sites: &[u64],
) -> Option<Range<u64>> {
    // The first may be in `malloc`.
    let by = |name| {
        sites
            .iter()
            .take(2)
            .any(|&site| is_in(debug, site, &[name]))
    };
    let sized = |start: u64, size_at| Some(start..start.checked_add(wreck.word(size_at)?)?);
    if by("__crashproof_new") {
        sized(block.start + SINGLE_HEADER, block.start)
    } else if by("__crashproof_new_array") {
        Some(block.start + ARRAY_HEADER..block.range().end)
    } else if by("__crashproof_new_at_alignment") {
        let mut starts = (block.start + LEAST_ALIGNED_HEADER..block.range().end).step_by(16);
        let start = starts.find(|start| wreck.word(start - 32) == Some(block.start))?;
        sized(start, start - 24)
    } else {
        None
    }
}

/// How far before its argument the function at `pc` expects a block to start.
pub fn header_for(debug: &DebugInfo, pc: u64) -> u64 {
    if is_in(debug, pc, &["__crashproof_delete", "_ZdlPvm"]) {
        SINGLE_HEADER
    } else if is_in(debug, pc, &["__crashproof_delete_array", "_ZdaPvm"]) {
        ARRAY_HEADER
    } else {
        0
    }
}

/// The type of the exception whose block starts at `exception`.
pub fn thrown_type(debug: &DebugInfo, wreck: &dyn Wreck, exception: u64) -> Option<String> {
    debug.type_described_at(wreck.word(exception)?)
}
