//! The calls that are open where a program has stopped.

use std::collections::HashMap;

use crate::{Image, Register, Tracee};

/// In code that does not describe its frame, a return address is looked for in so many words.
const LOOK_BACK: u64 = 128;

/// Their return addresses, the innermost first, of those that lie below `top` on the stack.
pub fn returns(image: &Image, tracee: &Tracee, top: u64) -> Vec<u64> {
    let (mut pc, mut found) = (tracee.pc(), Vec::new());
    let [mut stack, mut frame] = [Register::STACK, Register::FRAME].map(|it| tracee.register(it));
    if image.is_in_core(pc) {
        let back = tracee.register(Register::SERVICE_RETURN);
        found.push(back);
        pc = back.wrapping_sub(1);
    }
    // A deep recursion has few shapes, and each takes a search.
    let mut shapes = HashMap::new();
    loop {
        let slot = match *shapes.entry(pc).or_insert_with(|| image.shape(pc)) {
            Some(shape) => {
                let base = if shape.has_frame_pointer {
                    frame
                } else {
                    stack
                };
                let above = base.wrapping_add_signed(shape.offset);
                let saved = |offset| tracee.word(above.wrapping_add_signed(offset));
                frame = shape.saved_frame_pointer.and_then(saved).unwrap_or(frame);
                Some(above.wrapping_sub(8))
            }
            None => (0..LOOK_BACK)
                .map(|index| stack.wrapping_add(8 * index))
                .find(|at| {
                    tracee
                        .word(*at)
                        .and_then(|it| image.call_before(it))
                        .is_some()
                }),
        };
        let slot = slot.filter(|slot| (stack..top).contains(slot));
        let Some((slot, back)) = slot.and_then(|slot| Some((slot, tracee.word(slot)?))) else {
            return found;
        };
        found.push(back);
        (pc, stack) = (back.wrapping_sub(1), slot + 8);
    }
}
