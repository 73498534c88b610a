//! Brings the heaps of paths into their normal form, before the paths are compared.

use crashproof_symex::state::{Heuristic, Split};
use crashproof_symex::theories::shapes::{self, Occasion, Roots};

use crate::engine::{Engine, Leaf};

/// Of one path.
const MOST_CASES: usize = 16;

pub fn normalise<'a>(
    engine: &mut Engine<'a>,
    mut pending: Vec<Leaf<'a>>,
    roots: Roots,
    occasion: Occasion,
) -> Vec<Leaf<'a>> {
    if !engine.config.symex.shapes {
        return pending;
    }
    if engine.loop_depth > 0 && engine.config.symex.uses(Heuristic::PackedMembers) {
        shapes::learn_members(&Vec::from_iter(pending.iter().map(|it| &it.path)));
    }
    let (mut done, mut cases) = (Vec::new(), 0..MOST_CASES * pending.len());
    pending.reverse();
    while let Some(mut leaf) = pending.pop() {
        match shapes::normalise(&mut leaf.path, roots, occasion) {
            Err(Split(fact)) if cases.next().is_some() => pending.extend(engine.cases(leaf, fact)),
            _ => done.push(leaf),
        }
    }
    done
}
