//! The seam through which knowledge from outside enters the search.
//!
//! A guide sees each path between two instructions. It may take steps that run no instruction, such
//! as a lemma; split the path; or define a label and jump to it. Inference does all the rest. A
//! guide has no other means than inference has, so a wrong one can fail a proof, never forge one.

#[cfg(test)]
mod tests;

use super::{Explorer, Leaf};

pub(crate) trait Guide<'a> {
    /// Takes a path that has just run the instruction at `pc`. Gives the paths that go on in its
    /// place, all at the address where it stands. The path may belong to a round of a loop that is
    /// undone later.
    fn after(&mut self, explorer: &mut Explorer<'a, '_>, pc: u64, leaf: Leaf<'a>) -> Vec<Leaf<'a>>;
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn guided(&mut self, pc: u64, leaf: Leaf<'a>) -> Vec<Leaf<'a>> {
        let Some(mut guide) = self.guide.take() else {
            return vec![leaf];
        };
        let leaves = guide.after(self, pc, leaf);
        self.guide = Some(guide);
        leaves
    }
}
