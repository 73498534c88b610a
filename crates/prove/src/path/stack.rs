//! Keeps the stack in pieces within which addresses can be compared by their spelling.
//!
//! A frame of fixed size lies a constant distance from its caller's. A realigned frame or a
//! variable-length array does not, and a write there would erase every note above it. So the stack
//! is split where the pointer moves by an amount that varies, and merged when it comes back.

use crashproof_binary::Register;
use crashproof_logic::{Note, Reshape, Slot, Step, Term};

use super::{Path, STACK};

impl Path<'_> {
    /// Follows a change of the stack pointer from `old`. The free stack stays in its first slot.
    /// A frame that is `realigned` keeps only its saved registers where they were.
    pub(super) fn stack_moved(&mut self, old: Option<&Term>, realigned: bool) {
        let (Some(new), Some(_)) = (self.register(Register::STACK), self.state.object(STACK))
        else {
            return;
        };
        let new = new.clone();
        if !self.merge_stack(&new)
            && let Some(old) = old.filter(|old| old.gap(&new).is_none())
            && self.object(STACK).stop.gap(&new).is_none()
        {
            let slots = vec![STACK, self.free_slots(1)[0]];
            let values = self
                .object(STACK)
                .notes
                .iter()
                .filter(|note| !note.is_addressable());
            let saved = values.filter_map(|note| old.gap(&note.from)).min();
            let split = Reshape::SplitAt(old + saved.filter(|_| realigned).unwrap_or_default());
            let _ = self.attempt(Step::UseReshape(split, vec![STACK], slots));
        }
        self.forget_values(STACK, |note| note.until.at_most(&new));
    }

    /// Forgets the slots at these distances above the stack pointer.
    pub fn forget_slots(&mut self, distances: &[i128]) {
        if let (Some(pointer), Some(_)) = (self.register(Register::STACK), self.state.object(STACK))
        {
            let pointer = pointer.clone();
            let distance = |note: &Note| pointer.gap(&note.from)?.to_i128();
            self.forget_values(STACK, |note| {
                distance(note).is_some_and(|d| distances.contains(&d))
            });
        }
    }

    pub(super) fn forget_values(&mut self, slot: Slot, is_dead: impl Fn(&Note) -> bool) {
        let notes = self.object(slot).notes.iter().enumerate();
        let dead = notes.filter(|(_, note)| !note.is_addressable() && is_dead(note));
        let positions: Vec<usize> = dead.map(|(index, _)| index).collect();
        if !positions.is_empty() {
            self.reshape(Reshape::DropNotes(positions), slot);
        }
    }

    /// Takes back the pieces above the free stack, up to the one that `pointer` has returned to.
    fn merge_stack(&mut self, pointer: &Term) -> bool {
        let mut pieces: Vec<Slot> = Vec::new();
        let mut stop = &self.object(STACK).stop;
        let mut wanted = 0;
        while let Some((slot, piece)) = (self.objects())
            .find(|(slot, piece)| piece.start == *stop && *slot != STACK && !pieces.contains(slot))
        {
            pieces.push(slot);
            if piece.start.gap(pointer).is_some() {
                wanted = pieces.len();
            }
            stop = &piece.stop;
        }
        for &slot in &pieces[..wanted] {
            let _ = self.attempt(Step::UseReshape(
                Reshape::Merge,
                vec![STACK, slot],
                vec![STACK],
            ));
        }
        wanted > 0
    }
}
