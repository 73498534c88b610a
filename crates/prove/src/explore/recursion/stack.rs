//! The stack around a call by contract.
//!
//! The caller cuts its stack at `sp`, and hands over the free part. The callee cuts off what lies
//! deeper than it is sure to have, so that it sees a stack of constant size, as the program's
//! start does.
//!
//! A variable of the caller to which an argument points is *lent*: it goes along as an object of its
//! own, in a slot that belongs to that argument.

use crashproof_binary::Register;
use crashproof_logic::{Reshape, Slot, Step, Term};

use crate::flow::Registers;
use crate::path::{Path, STACK};

/// The slots of lent variables follow this one, beyond those of any program's heap blocks.
const LOANS: u32 = 1 << 14;

fn reshape(path: &mut Path, rule: Reshape, takes: &[Slot], puts: &[Slot]) -> Option<()> {
    let step = Step::UseReshape(rule, takes.to_vec(), puts.to_vec());
    path.attempt(step).ok()
}

/// How a contract's body divides the free stack.
#[derive(Clone)]
pub(in crate::explore) struct Seam {
    /// The slot of the part below `point`.
    pub deep: Slot,
    pub point: Term,
}

impl Seam {
    pub fn open(&self, path: &mut Path) -> Option<()> {
        let rule = Reshape::SplitAt(self.point.clone());
        reshape(path, rule, &[STACK], &[self.deep, STACK])
    }

    pub fn close(&self, path: &mut Path) -> Option<()> {
        reshape(path, Reshape::Merge, &[self.deep, STACK], &[STACK])
    }
}

pub(super) fn loan_slot(register: Register) -> Slot {
    Slot(LOANS + u32::from(register.0))
}

/// The ends of the variable in an object to which a register points.
fn variable(path: &Path, slot: Slot, register: Register) -> Option<(Term, Term)> {
    let pointer = path.register(register)?;
    let mut marks = (path.object(slot).notes.iter()).filter(|note| note.is_addressable());
    let mark = marks.find(|n| n.from.at_most(pointer) && (pointer + 1).at_most(&n.until))?;
    Some((mark.from.clone(), mark.until.clone()))
}

struct Loan {
    slot: Slot,
    /// Of the stack above the variable, and of what `slot` held before.
    above: Slot,
    displaced: Option<Slot>,
}

/// The pieces of a stack, while only its free part is in [`STACK`].
pub(in crate::explore) struct Cut {
    /// The piece that begins at `sp`.
    frames: Slot,
    /// From the highest down.
    loans: Vec<Loan>,
    /// The arguments that point to the caller's variables, lent or not.
    pub local: Registers,
}

impl Cut {
    pub fn make(path: &mut Path, lent: Registers) -> Option<Self> {
        let (frames, pointer) = (path.free_slots(1)[0], path.register(Register::STACK)?);
        let pointer = pointer.clone();
        reshape(
            path,
            Reshape::SplitAt(pointer.clone()),
            &[STACK],
            &[STACK, frames],
        )?;
        let arguments = Registers::ARGUMENTS.iter();
        let mut local: Vec<Register> = arguments
            .filter(|register| variable(path, frames, *register).is_some())
            .collect();
        local.sort_by_key(|register| path.register(*register).and_then(|p| p.gap(&pointer)));
        let mut cut = Self {
            frames,
            loans: Vec::new(),
            local: Registers::NONE,
        };
        for register in local {
            cut.local = cut.local | Registers::one(register);
            // Of two arguments that point to one variable, the first takes it.
            if let Some(ends) = variable(path, frames, register).filter(|_| lent.contains(register))
            {
                cut.lend(path, loan_slot(register), ends)?;
            }
        }
        Some(cut)
    }

    fn lend(&mut self, path: &mut Path, slot: Slot, (from, until): (Term, Term)) -> Option<()> {
        let (frames, free) = (self.frames, path.free_slots(2));
        let (above, displaced) = (free[0], path.state.resource(slot).map(|_| free[1]));
        if let Some(displaced) = displaced {
            reshape(path, Reshape::Reslot, &[slot], &[displaced])?;
        }
        reshape(path, Reshape::SplitAt(until), &[frames], &[frames, above])?;
        reshape(path, Reshape::SplitAt(from), &[frames], &[frames, slot])?;
        self.loans.push(Loan {
            slot,
            above,
            displaced,
        });
        Some(())
    }

    pub fn mend(&self, path: &mut Path) -> Option<()> {
        let append =
            |path: &mut Path, piece| reshape(path, Reshape::Merge, &[STACK, piece], &[STACK]);
        append(path, self.frames)?;
        for loan in self.loans.iter().rev() {
            append(path, loan.slot)?;
            append(path, loan.above)?;
            if let Some(displaced) = loan.displaced {
                reshape(path, Reshape::Reslot, &[displaced], &[loan.slot])?;
            }
        }
        Some(())
    }
}

/// Forgets what the caller cannot get back: new resources, whose slots it may use itself, and all
/// notes on the free stack but that the whole of it is addressable.
pub(in crate::explore) fn tidy(path: &mut Path, is_returned: impl Fn(Slot) -> bool) -> Option<()> {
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
    (partial.is_empty() || path.reshape(Reshape::DropNotes(partial), STACK)).then_some(())
}
