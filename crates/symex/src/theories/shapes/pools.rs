//! Pools: the blocks that a recursion allocates and lists in an array, for its caller to free.
//!
//! A contract has one entry, so it needs one resource for an array that may be null, short or long.
//! A pool is folded at each recursive call and return, and unfolded when the program accesses its root.

use std::collections::BTreeMap;

use crashproof_binary::HIGHEST_ADDRESS;
use crashproof_logic::{
    Fact, Int, Reshape, Resource, Saying, Slot, Step, Term, equal, noted_value,
};
use crashproof_spec::shapes::{Array, ArrayId, Bound, Measure, Pool, Quantity, Role, Shape, Use};

use super::fold::{Closed, Folder};
use super::heap::{Block, Held, apply, held_at, held_in, is_null, make, words};
use super::owners::gather;
use super::segments::{holds_owners, named, segments, segments_of, settle};
use crate::state::{Heuristic, Path, Split};
use crate::theories::theory::Write;

/// Each pool has a slot of its own from here on, which is the same in every caller.
const FIRST_SLOT: u32 = 5 << 13;

fn slot_of(ArrayId(index): ArrayId) -> Slot {
    Slot(FIRST_SLOT + index)
}

fn pools(path: &Path) -> Vec<(ArrayId, Pool)> {
    path.shapes.borrow().pools().to_vec()
}

fn word_at(path: &Path, address: &Term) -> Option<Term> {
    let last = address + 8;
    let notes = path.objects().flat_map(|(_, object)| object.notes.iter());
    let mut around = notes.filter(|it| it.from.at_most(address) && last.at_most(&it.until));
    around.find_map(|note| noted_value(path.context.program, &note.says, address, 8))
}

/// Follows the store of a pointer at `pc`. If it fills a new block, to which memory of a caller
/// points, that may be the beginning of a pool.
pub fn propose(path: &Path, write: &Write, pc: u64) -> Option<()> {
    if path.borrowed.is_empty() || !path.uses(Heuristic::Pools) {
        return None;
    }
    let Held::Block(array) = held_in(path, write.slot)? else {
        return None;
    };
    if array.start != write.first || array.end != Term::constant(8) {
        return None;
    }
    let Held::Block(block) = held_at(path, &word_at(path, &write.first)?)? else {
        return None;
    };
    let lent = path.borrowed.iter().filter_map(|it| path.state.object(*it));
    let mut found = lent.filter_map(|object| {
        let address_of = |pointer: &Term| {
            let word = words(object).into_iter().find(|it| it.1 == *pointer)?;
            Some(&object.start + word.0)
        };
        Some(Pool {
            root: address_of(&array.start)?,
            newest: address_of(&block.start),
            store: pc,
            block_size: block.end.as_constant().cloned(),
        })
    });
    let pool = found.next().filter(|_| block.lead == 0)?;
    path.shapes.borrow_mut().propose_pool(pool);
    Some(())
}

/// What the program keeps in a pool's blocks differs from one to the next, so only their size is known.
fn plain_shape(size: Option<&Int>) -> Shape {
    let (least, most) = match size {
        Some(size) => (size.clone(), size.clone()),
        None => (Int::ZERO, Int::from(HIGHEST_ADDRESS - 1)),
    };
    let bound = |sign, most| (vec![(Quantity::End, sign)], Bound { most, growths: 0 });
    Shape {
        lead: 0,
        first_end: None,
        is_whole: true,
        is_nullable: false,
        is_terminated: false,
        measure: Measure::None,
        fields: BTreeMap::new(),
        zeros: Vec::new(),
        bounds: BTreeMap::from([bound(1, most), bound(-1, -least)]),
    }
}

/// Makes pools of the proposed ones that outlive the recursive call which a path is leaving.
pub fn adopt(path: &Path) {
    let mut shapes = path.shapes.borrow_mut();
    for pool in shapes.take_proposed_pools() {
        let is_new = shapes.arrays().all(|(_, it)| it.store != pool.store);
        if is_new && word_at(path, &pool.root).is_some() {
            tracing::debug!(%pool.root, pool.store, "new pool");
            let shape = shapes.next_shape();
            shapes.put_shape(shape, plain_shape(pool.block_size.as_ref()));
            let array = shapes.add_array(Array {
                stride: 8,
                field: 0,
                shape: Some(shape),
                store: pool.store,
            });
            shapes.add_pool(array, pool);
        }
    }
}

fn folded<'p>(path: &'p Path, array: ArrayId) -> Option<&'p [Term]> {
    match path.state.resource(slot_of(array))? {
        Resource::Predicate(_, arguments) => Some(arguments),
        _ => None,
    }
}

/// Unfolds the pool to whose root an access goes, in a case for a null pointer and one for a block.
pub fn open_pool(path: &mut Path, bytes: &Write) -> Result<(), Split> {
    for (array, pool) in pools(path) {
        let is_meant = pool.root == bytes.first || pool.newest.as_ref() == Some(&bytes.first);
        let Some(arguments) = folded(path, array).filter(|_| is_meant).map(Vec::from) else {
            continue;
        };
        let start = arguments[0].clone();
        let is_empty = is_null(path, &start);
        if !is_empty && !path.holds(&Fact::Ne(start.clone())) {
            return Err(Split(Fact::Eq(start)));
        }
        let unfold = Use::Unfold(Role::Pool(array), is_empty);
        apply(path, unfold, arguments, &[slot_of(array)]);
        // If its facts contradict the path, any split closes that.
        if path.solver.refute().is_some() {
            return Err(Split(Fact::Eq(start)));
        }
    }
    Ok(())
}

/// Folds each pool whose root the path knows.
pub fn close_pools(path: &mut Path) -> Result<(), Split> {
    for (array, pool) in pools(path) {
        let newest = (pool.newest.as_ref()).map_or(Some(Term::ZERO), |it| word_at(path, it));
        let Some((start, newest)) = word_at(path, &pool.root).zip(newest) else {
            continue;
        };
        if let Some(arguments) = folded(path, array) {
            if path.holds(&equal(&arguments[0], &start)) {
                continue;
            }
            path.forget_resource(slot_of(array));
        }
        let made = match held_at(path, &start) {
            Some(Held::Block(block)) => fold(path, (array, &pool), &block, &newest)?,
            _ => {
                let arguments = vec![start, newest, Term::ZERO];
                make(path, Use::Fold(Role::Pool(array), true), arguments, &[])
            }
        };
        if let Some(slot) = made {
            let reslot = Step::UseReshape(Reshape::Reslot, vec![slot], vec![slot_of(array)]);
            let _ = path.attempt(reslot);
        } else {
            tracing::debug!(%pool.root, "pool not folded");
        }
    }
    Ok(())
}

/// Forgets the pointers into a block that is folded, which would only burden the joins.
fn forget_pointers(path: &mut Path, block: &Term, kept: Option<&Term>) {
    for slot in Vec::from_iter(path.objects().map(|it| it.0)) {
        path.forget_values(slot, |note| {
            Some(&note.from) != kept
                && matches!(&note.says, Saying::Contents(value, _)
                    if block.vars().any(|var| !value.coefficient(var).is_zero()))
        });
    }
}

fn fold(
    path: &mut Path,
    (array, pool): (ArrayId, &Pool),
    block: &Block,
    newest: &Term,
) -> Result<Option<Slot>, Split> {
    settle(path, block.object);
    let notes = path.object(block.object).notes.clone();
    let note = notes.iter().find(|it| holds_owners(path, it));
    let Some(((contents, _), note)) = note.and_then(named).zip(note) else {
        return Ok(None);
    };
    let aliases = segments(path).into_iter().filter(|it| it.is_alias);
    let (own, others): (Vec<_>, Vec<_>) = aliases.partition(|it| it.contents == *contents);
    let pinned = others.into_iter().map(|it| it.measure);
    let pinned = pinned.chain([newest.clone()]).collect();
    gather(&mut Folder::new(path, pinned), false)?;
    let mut apart = Vec::new();
    if pool.newest.is_some() {
        let shape = path.shapes.borrow().array(array).shape;
        let shape = shape.expect("a pool begins with its shape");
        let alias = segments_of(path, note).into_iter().find(|it| it.is_alias);
        let closed = Folder::new(path, Vec::new()).close(newest, shape, None)?;
        let (Some(alias), Closed::Whole(owned, _)) = (alias, closed) else {
            return Ok(None);
        };
        apart = vec![alias.slot, owned];
    }
    for alias in own {
        forget_pointers(path, &alias.measure, pool.newest.as_ref());
    }
    let Some(count) = block.end.divide(&8.into()) else {
        return Ok(None);
    };
    let older = segments_of(path, note).into_iter().find(|it| !it.is_alias);
    let older = older.map(|it| it.slot).or_else(|| {
        let none = vec![contents.clone(), Term::ZERO, Term::ZERO, Term::ZERO];
        make(path, Use::Fold(Role::Owners(array), true), none, &[])
    });
    let arguments = vec![block.start.clone(), newest.clone(), count, contents.clone()];
    Ok(older.and_then(|older| {
        let takes = [vec![block.object, block.right, older], apart].concat();
        make(path, Use::Fold(Role::Pool(array), false), arguments, &takes)
    }))
}
