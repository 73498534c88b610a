//! A loop that is a state machine gets a label for each of its states.
//!
//! Such a loop has far too many labels to run them all in each round, and its inner loops have states
//! too. So all their labels form one flat group, and a work list runs only those that have changed.
//! A last pass over all of them is the proof.

mod body;
mod labels;
mod layout;
mod solve;
mod switch;

pub use solve::solve;
pub use switch::{is_machine, look_for_switch};
