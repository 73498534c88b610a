//! Gives the heap blocks of a path the slots that those of another have. After `realloc`, or a call by
//! contract, like blocks may have got other slots.

use std::collections::BTreeMap;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Reshape, Slot, Step};
use crashproof_symex::state::{Heuristic, Location, Path};

use super::store::{Kind, Store};

/// For the slot of each heap object, that of the right to free it.
fn blocks(store: &Store) -> BTreeMap<Slot, Slot> {
    let rights = store.layout.iter().filter(|it| *it.1 == Kind::Block);
    let object = |right: Slot| store.values[&Location::Argument(right, 0)].anchor;
    BTreeMap::from_iter(rights.filter_map(|(right, _)| Some((object(*right)?, *right))))
}

/// Pairs the blocks to which the same locations point, if that pairs them all.
fn matching(store: &Store, model: &Store) -> Option<Vec<(Slot, Slot)>> {
    let (own, theirs) = (blocks(store), blocks(model));
    let (mut pairs, mut known) = (BTreeMap::new(), usize::MAX);
    while known != pairs.len() {
        known = pairs.len();
        for (location, value) in &store.values {
            let Some(block) = value.anchor.filter(|it| own.contains_key(it)) else {
                continue;
            };
            let mut there = location.clone();
            match &mut there {
                Location::Cell(cell) if own.contains_key(&cell.slot) => match pairs.get(&cell.slot)
                {
                    Some(slot) => cell.slot = *slot,
                    None => continue,
                },
                Location::Register(_) | Location::Cell(_) => {}
                _ => continue,
            }
            let other = model.values.get(&there).and_then(|it| it.anchor);
            if let Some(other) = other.filter(|it| theirs.contains_key(it))
                && *pairs.entry(block).or_insert(other) != other
            {
                return None;
            }
        }
    }
    // No pointer that the two share leads to the others, as to the input.
    for block in own.keys().filter(|it| theirs.contains_key(it)) {
        pairs.entry(*block).or_insert(*block);
    }
    let mut targets = Vec::from_iter(pairs.values());
    targets.sort();
    let moves = pairs
        .iter()
        .flat_map(|(from, to)| [(*from, *to), (own[from], theirs[to])]);
    (pairs.len() == own.len() && targets.into_iter().eq(theirs.keys()))
        .then(|| moves.filter(|(from, to)| from != to).collect())
}

/// The step that makes these moves, if there are any and they are possible.
fn step(path: &Path, moves: Vec<(Slot, Slot)>) -> Option<Step> {
    let (takes, puts): (Vec<Slot>, Vec<Slot>) = moves.into_iter().unzip();
    // A leak may still hold a slot, and callers expect what they have lent in its own.
    let is_taken = |slot: &Slot| !takes.contains(slot) && path.state.resource(*slot).is_some();
    let is_possible =
        !puts.iter().any(is_taken) && !takes.iter().any(|it| path.borrowed.contains(it));
    (is_possible && !takes.is_empty()).then_some(Step::UseReshape(Reshape::Reslot, takes, puts))
}

/// Whether paths have other blocks, and nothing else orders those.
fn may_differ<'p, 'a: 'p>(mut paths: impl Iterator<Item = &'p Path<'a>>) -> bool {
    let starts = |path: &'p Path| path.objects().map(|(slot, it)| (slot, &it.start));
    paths.next().is_some_and(|first| {
        first.uses(Heuristic::AlignedBlocks)
            && !first.context.precision.formats
            && first.shapes.borrow().is_empty()
            && paths.any(|it| starts(it).any(|own| !starts(first).any(|other| other == own)))
    })
}

/// Aligns each path with the first of the models, or of the paths before it, that has like blocks.
pub fn align<'a>(models: &[&Path<'a>], mut paths: Vec<&mut Path<'a>>, relevant: RegisterSet) {
    if !may_differ(models.iter().copied().chain(paths.iter().map(|it| &**it))) {
        return;
    }
    paths.sort_by_cached_key(|path| {
        let is_lost = |slot: &&Slot| path.state.resource(**slot).is_none();
        path.borrowed.iter().filter(is_lost).count()
    });
    let mut known = Vec::from_iter(models.iter().map(|it| Store::of_variables(it, relevant)));
    let mut steps = Vec::new();
    for path in &paths {
        let store = Store::of_variables(path, relevant);
        let mut alike = known
            .iter()
            .filter(|it| it.layout.len() == store.layout.len());
        let moves = alike.find_map(|it| matching(&store, it));
        known.extend(moves.is_none().then_some(store));
        steps.push(moves.and_then(|it| step(path, it)));
    }
    for (path, step) in paths.into_iter().zip(steps) {
        let _ = step.map(|it| path.attempt(it));
    }
}
