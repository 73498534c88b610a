//! Memory, as objects with notes on parts of them. This layer knows single values, fills and the
//! program's image.

mod alarms;
mod locate;
mod marks;
mod notes;
mod stack;
mod tables;
mod window;

pub use alarms::{not_addressable, outside_note, outside_object};
pub use locate::{address_of, addressable, locate, locate_or_alarm, unsigned};
pub use marks::{cut_marks, is_heap_block};
pub use notes::{Read, as_array, concatenate, covering, keep_constant_part, load_noted, shift_to};
pub use stack::{forget_slots, stack_moved};
pub use tables::{MOST_TRANSITIONS, note_entry, stored_entry, uniform_note};
pub use window::reach;
