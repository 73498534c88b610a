//! What the program points to, and so is not folded into another structure.

use crashproof_binary::RegisterSet;
use crashproof_logic::{Slot, Term};
use crashproof_spec::shapes::Measure;

use super::fields::{node_shape, peek};
use super::heap::{Held, all_held, held_around, words};
use crate::state::Path;

/// The pointers outside memory.
#[derive(Clone, Copy)]
pub struct Roots<'r> {
    pub registers: RegisterSet,
    pub others: &'r [Term],
}

impl From<RegisterSet> for Roots<'_> {
    fn from(registers: RegisterSet) -> Self {
        Self {
            registers,
            others: &[],
        }
    }
}

pub fn values(path: &Path, roots: Roots) -> Vec<Term> {
    let held = roots.registers.iter().filter_map(|it| path.register(it));
    held.chain(roots.others).cloned().collect()
}

/// The objects that are there whether or not anything points to them.
pub fn lasting(path: &Path) -> Vec<Slot> {
    let blocks = Vec::from_iter(all_held(path).map(|it| it.slot()));
    let objects = path.objects().map(|(slot, _)| slot);
    let mut slots =
        Vec::from_iter(objects.filter(|it| !blocks.contains(it) || path.borrowed.contains(it)));
    slots.sort();
    slots
}

/// But for those at the `skipped` addresses.
pub fn pointers_in(path: &Path, slot: Slot, skipped: &[Term]) -> Vec<Term> {
    let object = path.object(slot);
    let is_kept = |it: &(Term, Term)| skipped.iter().all(|at| *at != &object.start + &it.0);
    Vec::from_iter(words(object).into_iter().filter(is_kept).map(|it| it.1))
}

/// What the roots and the lasting objects point to.
pub fn direct(path: &Path, roots: Roots, skipped: &[Term]) -> Vec<Term> {
    let stored = lasting(path)
        .into_iter()
        .flat_map(|slot| pointers_in(path, slot, skipped));
    stored.chain(values(path, roots)).collect()
}

/// What stays apart: all that the program reaches without following a link between nodes. The owner
/// of such a node stays too, if the node points back to it.
pub fn pinned(path: &Path, roots: Roots, skipped: &[Term]) -> Vec<Held> {
    let mut pending = Vec::from_iter(
        direct(path, roots, skipped)
            .into_iter()
            .map(|it| (it, true)),
    );
    let (mut found, mut done) = (Vec::<Held>::new(), 0);
    while let Some((value, is_direct)) = pending.get(done).cloned() {
        done += 1;
        let Some(held) = held_around(path, &value) else {
            continue;
        };
        pending.extend(
            owner_of(path, &held)
                .filter(|_| is_direct)
                .map(|it| (it, false)),
        );
        if found.iter().any(|it| it.slot() == held.slot()) {
            continue;
        }
        if let Held::Block(block) = &held {
            let is_plain = |it: &Term| matches!(held_around(path, it), Some(Held::Block(it)) if node_shape(path, &it).is_none());
            let is_node = node_shape(path, block).is_some();
            let inner = pointers_in(path, block.object, skipped).into_iter();
            pending.extend(
                inner
                    .filter(|it| !is_node || is_plain(it))
                    .map(|it| (it, true)),
            );
        }
        found.push(held);
    }
    found
}

pub fn owner_of(path: &Path, held: &Held) -> Option<Term> {
    let back = |shape| match path.shapes.borrow().shape(shape).measure {
        Measure::Back(offset) => Some(offset),
        _ => None,
    };
    match held {
        Held::Block(block) => peek(path, block, back(node_shape(path, block)?)?, 8),
        Held::Folded(_, instance) => back(instance.shape).map(|_| instance.measure.clone()),
        Held::Wand(_) => None,
    }
}
