//! The normal form of a path's heap, in which like structures have the same resources in the same slots.

use crashproof_logic::{Reshape, Resource, Slot, Step, Term, Var};
use crashproof_spec::shapes::{Link, Measure, Role, ShapeId, Up};

use super::fields::{begin_shape, is_linked, node_shape, peek, shape_for};
use super::fold::Folder;
use super::heap::{Block, Held, Instance, fold_null, held_around, held_at, held_in, is_null};
use super::members::{pack_members, pad_buffers};
use super::owners::gather;
use super::pools::{adopt, close_pools};
use super::reach::reachable;
use super::roots::{Roots, direct, lasting, owner_of, pinned, pointers_in, values};
use super::segments::settle;
use crate::state::{Path, Split};

/// The resources of structures have the slots from here on, below those of loans.
const FIRST_SLOT: u32 = 1 << 13;
const SLOTS: std::ops::Range<u32> = FIRST_SLOT..2 * FIRST_SLOT;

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

fn learn(path: &Path, roots: Roots, occasion: Occasion) {
    let (since, measure, held) = match occasion {
        Occasion::Join | Occasion::Call => return,
        Occasion::Round(since) => (since, Measure::None, direct(path, roots, &[])),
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
    for pointer in pointers_in(folder.path, block.object, &[]) {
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
    if let Occasion::Return(_) = occasion {
        adopt(path);
    }
    if let Occasion::Call | Occasion::Return(_) = occasion {
        close_pools(path)?;
    }
    learn(path, roots, occasion);
    if path.shapes.borrow().is_empty() {
        return Ok(());
    }
    for slot in Vec::from_iter(path.objects().map(|it| it.0)) {
        settle(path, slot);
    }
    pack_members(path, roots);
    let apart = pinned(path, roots, &[]);
    let mut folder = Folder::new(path, apart.iter().map(Held::pointer).collect());
    let held = direct(folder.path, roots, &[]);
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
    let is_inferred = |path: &Path, slot| matches!(path.state.resource(slot), Some(Resource::Predicate(id, _)) if Role::of(*id).is_some_and(|it| !matches!(it, Role::Pool(_))));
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
        order.extend(pad_buffers(path, slot));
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
