//! The members of a struct that are empty on some paths and own something on others: optional buffers,
//! and queues. Each would double the kinds of path, so where there are many, each is *packed* into one
//! predicate that covers all its forms.

use std::collections::BTreeMap;

use crashproof_logic::{Int, Slot, Term};
use crashproof_spec::shapes::{Member, Queue, ShapeId};

use super::fields::{buffer_shape, is_linked, list_shape, node_shape, word_at};
use super::fold::Folder;
use super::heap::{
    Block, Held, Instance, fold_null, held_around, held_at, held_in, is_null, words,
};
use super::queues::{self, heads_in};
use super::reach::{successors, target};
use super::roots::{Roots, pinned};
use crate::state::Path;

/// Fewer members are left as they are, since a path then knows which of them are empty together.
const FEWEST_PACKED: usize = 4;

/// Whether an object may have such members. A node has its shape instead.
fn is_holder(path: &Path, slot: Slot) -> bool {
    let is_node =
        || matches!(held_in(path, slot), Some(Held::Block(it)) if node_shape(path, &it).is_some());
    path.object(slot).mutable && !path.borrowed.contains(&slot) && !is_node()
}

fn holders(path: &Path) -> Vec<Slot> {
    let slots = path.objects().map(|it| it.0);
    slots.filter(|it| is_holder(path, *it)).collect()
}

/// The block at a pointer, if it points to nothing itself.
fn buffer_at(path: &Path, pointer: &Term) -> Option<Block> {
    let Held::Block(block) = held_at(path, pointer)? else {
        return None;
    };
    let (own, values) = successors(path, block.object);
    let is_leaf = own == [block.right] && values.iter().all(|it| target(path, it).is_none());
    (is_leaf && node_shape(path, &block).is_none()).then_some(block)
}

/// What a member holds on a path where it is not empty.
enum Example {
    Buffer(Block),
    /// The distance from the head to the second pointer, the first node, and the offset of its link.
    Queue(Int, Block, u32),
}

/// Compares a word of an object with that on a path where it is null.
fn example(
    full: &Path,
    empty: &Path,
    slot: Slot,
    (offset, value): (&Term, &Term),
) -> Option<Example> {
    let (here, there) = (full.object(slot), empty.state.object(slot)?);
    let head = &there.start + offset;
    word_at(empty, slot, &head).filter(Term::is_zero)?;
    let Held::Block(first) = held_at(full, value)? else {
        return None;
    };
    let Some((second, _)) = words(there).into_iter().find(|it| it.1 == head) else {
        return buffer_at(full, value).map(Example::Buffer);
    };
    let end = word_at(full, slot, &(&here.start + &second))?;
    let Held::Block(last) = held_around(full, &end)? else {
        return None;
    };
    let link = last.pointer().gap(&end)?.to_u32()?;
    let distance = offset.gap(&second)?;
    is_linked(full, &last, last.lead + link).then_some(Example::Queue(distance, first, link))
}

/// Finds the members to pack, among the paths that meet in a loop.
pub fn learn_members(paths: &[&Path]) {
    let mut found = BTreeMap::new();
    for &full in paths {
        for slot in holders(full) {
            let object = full.object(slot);
            for (offset, value) in words(object) {
                if let Some(size) = object.start.gap(&object.stop)
                    && let Some(fixed) = offset.as_constant().cloned()
                    && let member = (Member {
                        size,
                        offset: fixed,
                    })
                    && !full.shapes.borrow().packs(&member)
                    && held_at(full, &value).is_some()
                    && let Some(example) =
                        (paths.iter()).find_map(|it| example(full, it, slot, (&offset, &value)))
                {
                    let head = &object.start + &offset;
                    found.entry(member).or_insert((full, head, example));
                }
            }
        }
    }
    let known = paths.first().map_or(0, |it| it.shapes.borrow().packed());
    if known + found.len() < FEWEST_PACKED {
        return;
    }
    for (member, (path, head, example)) in found {
        tracing::debug!(?member, "packed");
        match example {
            Example::Buffer(block) => {
                let shape = buffer_shape(path, &block);
                path.shapes.borrow_mut().add_buffer(member, shape);
            }
            Example::Queue(distance, first, link) => {
                let shape = list_shape(path, &first, link, &head);
                path.shapes.borrow_mut().add_queue(Queue {
                    head: member,
                    distance,
                    shape,
                    link,
                });
            }
        }
    }
}

/// The address of each optional buffer of an object, with its shape.
fn buffers_in(path: &Path, slot: Slot) -> Vec<(Term, ShapeId)> {
    let (shapes, object) = (path.shapes.borrow(), path.object(slot));
    let size = object.start.gap(&object.stop);
    let own = shapes
        .buffers()
        .filter(|it| Some(&it.0.size) == size.as_ref());
    Vec::from_iter(own.map(|(member, shape)| (&object.start + &member.offset, shape)))
}

/// Packs the members to whose blocks nothing else points.
pub fn pack_members(path: &mut Path, roots: Roots) {
    if path.shapes.borrow().packed() == 0 {
        return;
    }
    let (mut heads, mut buffers) = (Vec::new(), Vec::new());
    for slot in holders(path) {
        heads.extend(heads_in(path, slot));
        for (address, shape) in buffers_in(path, slot) {
            buffers.extend(word_at(path, slot, &address).map(|it| (address, it, shape)));
        }
    }
    let cells = heads.iter().flat_map(|it| it.cells());
    let cells = Vec::from_iter(cells.chain(buffers.iter().map(|it| it.0.clone())));
    let pinned = Vec::from_iter(pinned(path, roots, &cells).iter().map(Held::pointer));
    for head in heads {
        if path.state.object(head.object).is_some() {
            queues::pack(path, &head, &pinned);
        }
    }
    for (_, pointer, shape) in buffers {
        if buffer_at(path, &pointer).is_some() {
            let _ = Folder::new(path, pinned.clone()).close(&pointer, shape, None);
        }
    }
}

/// Gives each null buffer of an object its empty structure. Gives the slots of all its buffers.
pub fn pad_buffers(path: &mut Path, slot: Slot) -> Vec<Slot> {
    let buffers = path.state.object(slot).map(|_| buffers_in(path, slot));
    let buffers = buffers.filter(|it| !it.is_empty() && is_holder(path, slot));
    let padded = |(address, shape)| {
        let root = word_at(path, slot, &address)?;
        match held_at(path, &root) {
            Some(Held::Folded(slot, _)) => Some(slot),
            None if is_null(path, &root) => {
                let measure = Term::ZERO;
                fold_null(
                    path,
                    &Instance {
                        shape,
                        root,
                        measure,
                    },
                )
            }
            _ => None,
        }
    };
    buffers.into_iter().flatten().filter_map(padded).collect()
}
