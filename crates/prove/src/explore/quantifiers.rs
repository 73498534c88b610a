//! Proofs with `Never` facts. These branch, so they are endings of the tree and not steps.

use crashproof_logic::{Ending, Fact, Term};

use super::block::pair;
use super::{Explorer, Leaf};

impl<'a> Explorer<'a, '_> {
    /// Gives the path on which a fact holds, and the one on which it fails. For a `Never`, the
    /// next variables of the second are the counterexample.
    pub(super) fn suppose(&mut self, leaf: Leaf<'a>, fact: Fact) -> [Leaf<'a>; 2] {
        let state = &leaf.path.state;
        let states = match &fact {
            Fact::Never(arguments, count, body) => {
                (state.search(arguments, *count, body)).map(|(found, none)| (none, found))
            }
            _ => state.cases(&fact),
        };
        let (holds, fails) = states.expect("the fact has an opposite, and is in scope");
        let sides = vec![leaf.path.continued(holds), leaf.path.continued(fails)];
        pair(self.tree.fork(leaf, sides, |scripts| {
            let [holds, fails] = pair(scripts);
            match fact {
                Fact::Never(arguments, count, body) => {
                    Ending::Search(arguments, count, body, fails, holds)
                }
                _ => Ending::Cases(fact, holds, fails),
            }
        }))
    }

    /// Closes a path that is impossible by arithmetic, or because `values` satisfy the body of a
    /// known `Never`. Gives back any other.
    pub(super) fn refute(&mut self, leaf: Leaf<'a>, values: &[Term]) -> Option<Leaf<'a>> {
        let path = &leaf.path;
        let contradict = |(id, _)| {
            let goals = path.state.contradict(id, values).ok()?;
            let proofs = path.prove_all(&goals).ok()?;
            Some(Ending::Contradict(id, values.to_vec(), proofs))
        };
        let absurd = path.solver.refute().map(Ending::Absurd);
        let Some(ending) = absurd.or_else(|| path.state.known.iter().rev().find_map(contradict))
        else {
            return Some(leaf);
        };
        self.tree.finish(leaf, ending);
        None
    }
}
