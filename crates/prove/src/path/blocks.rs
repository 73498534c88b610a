//! Live heap blocks lie a gap apart, which decides a test such as `dict + dict_size == dest`.

use crashproof_logic::{Reshape, Resource, Slot, Step, Term};

use super::{Path, anchor};

impl Path<'_> {
    /// Learns that two pointers differ, if each provably lies in, or just past, a block of its own.
    pub(super) fn tell_apart(&mut self, x: &Term, y: &Term) {
        if let Some(one) = self.block_of(x)
            && let Some(other) = self.block_of(y)
            && one != other
        {
            let rule = Reshape::Unequal(x.clone(), y.clone());
            // A pointer that may have left its block may equal any other.
            let _ = self.attempt(Step::UseReshape(rule, vec![one, other], Vec::new()));
        }
    }

    /// The slot of the right to free the object in which a pointer is anchored.
    fn block_of(&self, pointer: &Term) -> Option<Slot> {
        let (object, _) = anchor(&self.state.memory, pointer)?;
        let start = &self.object(object).start;
        let frees_it = |r: &Resource| matches!(r, Resource::Block(first, _) if first == start);
        let found = self.state.memory.iter().find(|(_, r)| frees_it(r));
        found.map(|(slot, _)| *slot)
    }
}
