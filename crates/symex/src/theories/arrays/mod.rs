//! Arrays whose elements hints speak of. One note names the contents of the whole variable, block or member.
//! A load is then a call of `item`, and a write gives new contents, which agree with the old elsewhere.
//! The notes that inference has a use for stay beside it.

mod carry;
mod contents;
mod hooks;

pub use contents::{
    array_around, array_at, contents_of, extent_of, is_noted, note_member, read_element,
};
pub use hooks::Arrays;
