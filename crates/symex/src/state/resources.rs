//! The objects and other resources of a path, by their slots.

use crashproof_logic::{Note, Object, Reshape, Slot, Slots, Step, Term};

use super::path::Path;

/// The slot of the stack in the checker's initial state.
pub const STACK: Slot = Slot(1);

pub fn is_based_on(term: &Term, object: &Object) -> bool {
    let base = object.start.coefficients();
    !base.is_empty() && base.iter().all(|part| term.coefficients().contains(part))
}

/// The object of the stack or the heap whose address is part of a term, and the offset in it.
pub fn anchor(memory: &Slots, term: &Term) -> Option<(Slot, Term)> {
    if term.as_constant().is_some() {
        return None;
    }
    let objects = (memory.iter()).filter_map(|(slot, r)| Some((*slot, r.as_object()?)));
    // Of the pieces of one object, the one with the longest base and then the nearest start.
    objects
        .filter(|(_, object)| is_based_on(term, object))
        .map(|(slot, object)| (slot, term - &object.start))
        .min_by_key(|(slot, offset)| {
            let distance = offset.offset();
            (
                offset.coefficients().len(),
                distance.is_negative(),
                distance.abs(),
                *slot,
            )
        })
}

impl Path<'_> {
    pub fn object(&self, slot: Slot) -> &Object {
        self.state.object(slot).expect("the slot holds an object")
    }

    pub fn objects(&self) -> impl Iterator<Item = (Slot, &Object)> {
        let memory = self.state.memory.iter();
        memory.filter_map(|(slot, resource)| Some((*slot, resource.as_object()?)))
    }

    /// The lowest slots that hold nothing, so that paths which allocate alike have one shape.
    pub fn free_slots(&self, count: usize) -> Vec<Slot> {
        let is_free = |slot: &Slot| self.state.resource(*slot).is_none();
        (1..).map(Slot).filter(is_free).take(count).collect()
    }

    pub fn forget_values(&mut self, slot: Slot, is_dead: impl Fn(&Note) -> bool) {
        let notes = self.object(slot).notes.iter().enumerate();
        let dead = notes.filter(|(_, note)| !note.is_addressable() && is_dead(note));
        let positions: Vec<usize> = dead.map(|(index, _)| index).collect();
        if !positions.is_empty() {
            self.reshape(Reshape::DropNotes(positions), slot);
        }
    }

    pub fn forget_resource(&mut self, slot: Slot) {
        let _ = self.attempt(Step::UseReshape(Reshape::Reslot, vec![slot], Vec::new()));
    }
}
