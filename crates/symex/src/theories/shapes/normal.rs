//! The normal form of a path's heap, in which like structures have the same resources in the same slots.

use crashproof_binary::RegisterSet;
use crashproof_logic::{Reshape, Resource, Slot, Step, Term, Var};
use crashproof_spec::shapes::{Link, Measure, Role, ShapeId, Up};

use super::fields::{begin_shape, is_linked, node_shape, peek, shape_for};
use super::fold::Folder;
use super::heap::{
    Block, Held, Instance, all_held, fold_null, held_around, held_at, held_in, is_null, words,
};
use super::owners::gather;
use super::reach::reachable;
use super::segments::settle;
use crate::state::{Path, Split};

/// The resources of structures have the slots from here on, below those of loans.
const FIRST_SLOT: u32 = 1 << 13;
const SLOTS: std::ops::Range<u32> = FIRST_SLOT..2 * FIRST_SLOT;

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

/// Where a block may begin a shape, the variables of the new ones begin at the given one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Join,
    /// The path has come round a loop.
    Round(Var),
    /// It calls a recursive function, so the structures at the roots' `others` are folded whole.
    Call,
    /// It leaves one, so all are.
    Return(Var),
}

fn values(path: &Path, roots: Roots) -> Vec<Term> {
    let held = roots.registers.iter().filter_map(|it| path.register(it));
    held.chain(roots.others).cloned().collect()
}

/// The objects that are there whether or not anything points to them.
fn lasting(path: &Path) -> Vec<Slot> {
    let blocks = Vec::from_iter(all_held(path).map(|it| it.slot()));
    let objects = path.objects().map(|(slot, _)| slot);
    let mut slots =
        Vec::from_iter(objects.filter(|it| !blocks.contains(it) || path.borrowed.contains(it)));
    slots.sort();
    slots
}

fn pointers_in(path: &Path, slot: Slot) -> Vec<Term> {
    words(path.object(slot))
        .into_iter()
        .map(|it| it.1)
        .collect()
}

/// What the roots and the lasting objects point to.
fn direct(path: &Path, roots: Roots) -> Vec<Term> {
    let stored = lasting(path)
        .into_iter()
        .flat_map(|slot| pointers_in(path, slot));
    stored.chain(values(path, roots)).collect()
}

/// What stays apart: all that the program reaches without following a link between nodes. The owner
/// of such a node stays too, if the node points back to it.
fn pinned(path: &Path, roots: Roots) -> Vec<Held> {
    let mut pending = Vec::from_iter(direct(path, roots).into_iter().map(|it| (it, true)));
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
            let inner = pointers_in(path, block.object).into_iter();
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

fn owner_of(path: &Path, held: &Held) -> Option<Term> {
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

fn learn(path: &Path, roots: Roots, occasion: Occasion) {
    let (since, measure, held) = match occasion {
        Occasion::Join | Occasion::Call => return,
        Occasion::Round(since) => (since, Measure::None, direct(path, roots)),
        Occasion::Return(since) => (since, Measure::Depth, Vec::new()),
    };
    let held = Vec::from_iter(
        held.iter()
            .filter_map(|it| Some(held_around(path, it)?.slot())),
    );
    let may_fold = |it: &Block| !held.contains(&it.object) && !path.borrowed.contains(&it.object);
    for (slot, _) in reachable(path, &lasting(path), &values(path, roots)) {
        if let Some(Held::Block(parent)) = held_in(path, slot) {
            begin_shape(path, (&parent, since), measure, may_fold);
        }
    }
}

/// Folds what a node that stays apart leads to.
fn close_below(folder: &mut Folder, block: &Block) -> Result<(), Split> {
    let owner = owner_of(folder.path, &Held::Block(block.clone()));
    for pointer in pointers_in(folder.path, block.object) {
        let held = held_at(folder.path, &pointer).filter(|_| Some(&pointer) != owner.as_ref());
        let shape = held.and_then(|held| match &held {
            Held::Block(child) => node_shape(folder.path, child),
            _ => Some(shape_for(folder.path, &held)),
        });
        if let Some(shape) = shape {
            folder.close(&pointer, shape, None)?;
        }
    }
    Ok(())
}

/// The shape of a node that is not under construction.
fn finished_shape(path: &Path, block: &Block) -> Option<ShapeId> {
    let (id, shapes) = (node_shape(path, block)?, path.shapes.borrow());
    shapes
        .shape(id)
        .links()
        .all(|it| is_linked(path, block, it.0))
        .then_some(id)
}

pub fn normalise(path: &mut Path, roots: Roots, occasion: Occasion) -> Result<(), Split> {
    learn(path, roots, occasion);
    if path.shapes.borrow().is_empty() {
        return Ok(());
    }
    for slot in Vec::from_iter(path.objects().map(|it| it.0)) {
        settle(path, slot);
    }
    let apart = pinned(path, roots);
    let mut folder = Folder::new(path, apart.iter().map(Held::pointer).collect());
    let held = direct(folder.path, roots);
    for pointer in apart.iter().map(Held::pointer) {
        match held_at(folder.path, &pointer) {
            Some(Held::Wand(wand)) => _ = folder.close_wand(wand)?,
            Some(Held::Block(block)) if node_shape(folder.path, &block).is_some() => {
                close_below(&mut folder, &block)?;
            }
            _ => {}
        }
    }
    let taken = match occasion {
        Occasion::Call => roots.others.to_vec(),
        Occasion::Return(_) => apart.iter().rev().map(Held::pointer).collect(),
        Occasion::Join | Occasion::Round(_) => Vec::new(),
    };
    for pointer in taken {
        if let Some(Held::Block(block)) = held_at(folder.path, &pointer)
            && let Some(shape) = finished_shape(folder.path, &block)
        {
            let others = held
                .iter()
                .filter_map(|it| Some(held_around(folder.path, it)?.pointer()));
            let others = others.filter(|it| *it != pointer).collect();
            Folder::new(folder.path, others).close(&pointer, shape, None)?;
        }
    }
    gather(&mut folder, matches!(occasion, Occasion::Round(_)))?;
    renumber(path, roots);
    Ok(())
}

/// Gives each null link of a node its empty structure, so that the node is like one with a child.
/// Gives the slots of the children in the order of their fields.
fn pad(path: &mut Path, block: &Block) -> Vec<Slot> {
    let Some(shape) = node_shape(path, block).map(|id| path.shapes.borrow().shape(id).clone())
    else {
        return Vec::new();
    };
    let child = |(offset, link): (u32, &Link)| {
        let root = peek(path, block, offset, 8)?;
        if let Some(held) = held_at(path, &root) {
            return Some(held.slot());
        }
        let measure = match &link.up {
            Up::At(shift) => block.pointer() + shift,
            _ => Term::ZERO,
        };
        is_null(path, &root).then_some(())?;
        fold_null(
            path,
            &Instance {
                shape: link.shape,
                root,
                measure,
            },
        )
    };
    shape.links().filter_map(child).collect()
}

/// Numbers the resources of structures in the order in which they are reached, and forgets the others.
fn renumber(path: &mut Path, roots: Roots) {
    let is_inferred = |path: &Path, slot| matches!(path.state.resource(slot), Some(Resource::Predicate(id, _)) if Role::of(*id).is_some());
    let (mut order, mut moves) = (Vec::new(), Vec::new());
    for (slot, from) in reachable(path, &lasting(path), &values(path, roots)) {
        let block = match held_in(path, slot) {
            Some(Held::Block(block)) => Some(block),
            _ => None,
        };
        let is_node = block
            .as_ref()
            .is_some_and(|it| node_shape(path, it).is_some());
        let is_heap =
            block.is_some() || matches!(path.state.resource(slot), Some(Resource::Block(..)));
        let is_below = is_heap && from.is_some_and(|from: usize| moves[from]);
        let is_moved = is_node || is_below || is_inferred(path, slot) || SLOTS.contains(&slot.0);
        moves.push(is_moved && !path.borrowed.contains(&slot));
        if moves[moves.len() - 1] {
            order.push(slot);
            order.extend(block.iter().map(|it| it.right));
            order.extend(block.map(|it| pad(path, &it)).unwrap_or_default());
        }
    }
    let mut takes: Vec<Slot> = Vec::new();
    for slot in order {
        if !takes.contains(&slot) && !path.borrowed.contains(&slot) {
            takes.push(slot);
        }
    }
    let free = SLOTS.map(Slot).filter(|it| !path.borrowed.contains(it));
    let puts = Vec::from_iter(free.take(takes.len()));
    let slots = path.state.memory.iter().map(|it| it.0);
    let others = slots.filter(|it| !takes.contains(it) && !path.borrowed.contains(it));
    let lost = Vec::from_iter(others.filter(|it| is_inferred(path, *it) || SLOTS.contains(&it.0)));
    takes.extend(lost);
    if takes != puts {
        let _ = path.attempt(Step::UseReshape(Reshape::Reslot, takes, puts));
    }
}
