//! The theories of memory: what is known of bytes beyond single values. What lasts of each lies in
//! the notes and resources of the path. Its own state lasts for one instruction.

mod all;
mod arrays;
pub mod elements;
mod predicates;
mod rereads;
pub mod shapes;
mod strings;
mod theory;
mod values;

pub use all::Theories;
pub use arrays::{array_around, array_at, extent_of};
pub use predicates::{
    ASSERTED, begin_global_ghosts, begin_local_ghosts, has_loans, holder_of, observe,
    prove_assertion, set_ghost, set_ghost_element, use_assertion, use_lemma, value_at,
};
pub use rereads::{note_byte_read, settle_length};
pub use strings::{bytes, furthest, is_zero, respell_strings, runs, variable_at, wide_zero, zeros};
pub use theory::{Theory, Write};
pub use values::note_for;
