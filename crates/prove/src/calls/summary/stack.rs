//! The stack in the body of a contract.
//!
//! The caller cuts its stack at `sp`, and hands over the free part. The callee cuts off what lies
//! deeper than it is sure to have, so that it sees a stack of constant size, as the program's
//! start does.

use crashproof_logic::{Reshape, Slot, Step, Term};
use crashproof_symex::state::{Path, Refusal, STACK};

pub fn reshape(
    path: &mut Path,
    rule: Reshape,
    takes: &[Slot],
    puts: &[Slot],
) -> Result<(), Refusal> {
    let step = Step::UseReshape(rule, takes.to_vec(), puts.to_vec());
    path.attempt(step)
}

/// How a contract's body divides the free stack.
#[derive(Clone)]
pub struct StackSplit {
    /// The slot of the part below `point`.
    pub deep: Slot,
    pub point: Term,
}

impl StackSplit {
    pub fn open(&self, path: &mut Path) -> Result<(), Refusal> {
        let rule = Reshape::SplitAt(self.point.clone());
        reshape(path, rule, &[STACK], &[self.deep, STACK])
    }

    pub fn close(&self, path: &mut Path) -> Result<(), Refusal> {
        reshape(path, Reshape::Merge, &[self.deep, STACK], &[STACK])
    }
}

/// Forgets what the caller cannot get back: new resources, whose slots it may use itself, and all
/// notes on the free stack but that the whole of it is addressable.
pub fn tidy(path: &mut Path, is_returned: impl Fn(Slot) -> bool) -> Result<(), Refusal> {
    let slots = path.state.memory.iter().map(|(slot, _)| *slot);
    let new: Vec<Slot> = slots.filter(|slot| !is_returned(*slot)).collect();
    if !new.is_empty() {
        reshape(path, Reshape::Reslot, &new, &[])?;
    }
    let stack = path.object(STACK);
    let notes = stack.notes.iter().enumerate();
    let partial: Vec<usize> = notes
        .filter(|(_, n)| !(n.is_addressable() && n.from == stack.start && n.until == stack.stop))
        .map(|(index, _)| index)
        .collect();
    if partial.is_empty() {
        return Ok(());
    }
    reshape(path, Reshape::DropNotes(partial), &[STACK], &[STACK])
}
