//! Forks of a path, and the closing of the sides that are impossible.

use crashproof_logic::{Condition, Ending, Fact, Proof, Term};
use crashproof_symex::state::Path;
use crashproof_symex::step;

use super::state::Engine;
use super::tree::Leaf;

/// The leaves or the scripts of a fork in two.
pub fn pair<T>(sides: Vec<T>) -> [T; 2] {
    (sides.try_into().ok()).expect("a fork in two has two sides")
}

impl<'a> Engine<'a> {
    /// Splits a path on an arithmetic fact. Gives the cases that are possible.
    pub fn cases(&mut self, leaf: Leaf<'a>, fact: Fact) -> Vec<Leaf<'a>> {
        let leaves = self.suppose(leaf, fact);
        self.possible(leaves.into())
    }

    pub fn branch(
        &mut self,
        leaf: Leaf<'a>,
        hints: Vec<Term>,
        proofs: Vec<Proof>,
        condition: &Condition,
    ) -> Vec<Leaf<'a>> {
        let side = |taken| -> Path<'a> {
            let state = leaf.path.state.branch(condition, taken);
            leaf.path
                .continued(state.expect("the condition is in scope"))
        };
        let sides = vec![side(true), side(false)];
        let leaves = self.tree.fork(leaf, sides, |scripts| {
            let [yes, no] = pair(scripts);
            Ending::Branch(hints, proofs, yes, no)
        });
        self.possible(leaves)
    }

    /// Closes the leaves whose newest fact contradicts the others.
    fn possible(&mut self, leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        let mut possible = Vec::new();
        for mut leaf in leaves {
            let newest = leaf
                .path
                .state
                .known
                .iter()
                .next_back()
                .map(|(_, f)| f.clone());
            if let Some(fact) = &newest {
                step::learn(&mut leaf.path, fact);
            }
            self.seeks_terminator |= leaf.path.trace.seeks_terminator;
            leaf.path.last_test = newest;
            match leaf.path.solver.refute() {
                Some(refutation) => self.tree.finish(leaf, Ending::Absurd(refutation)),
                None => possible.push(leaf),
            }
        }
        possible
    }

    /// Gives the path on which a fact holds, and the one on which it fails. For a `Never`, the
    /// next variables of the second are the counterexample.
    pub fn suppose(&mut self, leaf: Leaf<'a>, fact: Fact) -> [Leaf<'a>; 2] {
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
    pub fn refute(&mut self, leaf: Leaf<'a>, values: &[Term]) -> Option<Leaf<'a>> {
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
