//! Decides which of the paths that meet at a block become one, and gives those a label.

use std::collections::BTreeMap;

use crashproof_binary::RegisterSet;
use crashproof_logic::{Ending, Name, Term};
use crashproof_symex::memory::{self, MOST_TRANSITIONS};
use crashproof_symex::state::{Alarm, Heuristic, Moment, Path};
use crashproof_symex::theories::ASSERTED;
use crashproof_symex::theories::shapes::Occasion;

use super::results::by_result;
use super::{formats, hints, shapes};
use crate::cfg::{Block, Function};
use crate::config::Partition;
use crate::domain::{Arrival, Invariant, Store, align, await_tags, spent_cursors};
use crate::engine::{Engine, Leaf};

/// At most so many paths go on from one block, however unlike they are.
pub const MOST_DISJUNCTS: usize = 8;
/// And so many where a `switch`, the target of a jump or a literal tells them apart.
const MOST_CASES: usize = 160;
/// And so many where heap structures do, each of which may be empty, short or long.
const MOST_SHAPES: usize = 48;
/// And so many where some have read a terminator, and others a delimiter.
const MOST_CURSORS: usize = 2 * MOST_DISJUNCTS;
/// And so many where a join would lose what a hint has said.
const MOST_HINTED: usize = 32;
/// So many paths may come of one in a single block, and go on as they are.
const MOST_OUTGOING: usize = 64;

pub fn most_disjuncts(partitions: &[Partition], store: &Store) -> usize {
    if partitions.iter().any(Partition::is_switch)
        || store.holds_target()
        || store.path.context.precision.literals
        || store.path.context.precision.machines
        || store.path.context.precision.formats
    {
        MOST_CASES
    } else if store.path.context.precision.shapes {
        MOST_SHAPES
    } else {
        MOST_DISJUNCTS
    }
}

/// For each item, the number of its group. The first of a group speaks for it.
fn group_by<T>(items: &[T], belongs: impl Fn(&T, &T) -> bool) -> Vec<usize> {
    let mut groups: Vec<Vec<&T>> = Vec::new();
    let mut assign = |item| {
        let fits = |group: &Vec<&T>| group.iter().all(|member| belongs(member, item));
        let index = groups.iter().position(fits).unwrap_or_else(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(item);
        index
    };
    items.iter().map(&mut assign).collect()
}

/// Prepares paths that have reached a block for a join.
pub fn forget_dead<'a>(block: &Block, mut leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
    for leaf in leaves
        .iter_mut()
        .filter(|leaf| leaf.path.uses(Heuristic::DeadSlots))
    {
        memory::forget_slots(&mut leaf.path, &block.dead_slots);
    }
    for leaf in &mut leaves {
        formats::forget_spent_bytes(&mut leaf.path, block);
    }
    leaves
}

/// Whether the function of a block keeps its paths apart, for itself or for its caller.
pub fn is_path_sensitive(engine: &Engine, block: &Block) -> bool {
    let chosen = &engine.config.path_sensitive;
    let is_chosen =
        |pc| (engine.context.debug.function_at(pc)).is_some_and(|it| chosen.contains(&it.start));
    let cheap_call =
        (engine.frames.last()).filter(|(frame, _)| !engine.cfgs.is_costly(frame.entry));
    !chosen.is_empty()
        && (is_chosen(block.start)
            || cheap_call
                .and_then(|call| call.0.site)
                .is_some_and(is_chosen))
}

pub fn merge_at<'a>(
    engine: &mut Engine<'a>,
    block: &Block,
    mut leaves: Vec<Leaf<'a>>,
) -> Vec<Leaf<'a>> {
    let guidance = engine.cfgs.guidance_at(block.start);
    // What a function ensures is easier to prove of each path than of their join.
    let ensures = guidance
        .is_some_and(|g| !g.is_bare && g.contract.as_ref().is_some_and(|c| c.ensures.is_some()));
    // A machine's next state may be the result of a call.
    let is_transition = engine.machine_depth == Some(engine.loop_depth);
    let apart = if block.is_late && (ensures || is_transition) {
        MOST_OUTGOING
    } else if leaves.len() > 1 && is_path_sensitive(engine, block) {
        if block.is_costly {
            MOST_DISJUNCTS
        } else {
            MOST_OUTGOING
        }
    } else if block.merges {
        1
    } else if engine.config.symex.automata {
        MOST_TRANSITIONS as usize
    } else if engine.config.symex.formats {
        MOST_CASES
    } else if engine.config.hinted_disjuncts {
        MOST_HINTED
    } else {
        MOST_DISJUNCTS
    };
    if leaves.len() > 1 && guidance.is_some_and(|g| g.invariants.contains_key(&block.start)) {
        let proved = hints::prove_invariant(engine, leaves, block.start, Moment::Join);
        let joined = merge(engine, forget_dead(block, proved), block.relevant);
        leaves = hints::assume(engine, joined);
    } else if leaves.len() > apart.max(guidance.map_or(0, |g| g.paths_at(block.start))) {
        let groups = by_result(block, forget_dead(block, leaves)).into_iter();
        leaves = Vec::from_iter(groups.flat_map(|it| merge(engine, it, block.relevant)));
    }
    for leaf in leaves.iter_mut().filter(|_| block.merges) {
        (engine.candidates).note_passage(&mut leaf.path, block.relevant);
    }
    leaves
}

/// Joins the paths at a block only if there are more than can go on.
pub fn if_too_many<'a>(
    engine: &mut Engine<'a>,
    block: &Block,
    leaves: Vec<Leaf<'a>>,
) -> Vec<Leaf<'a>> {
    let most = if block.is_costly {
        MOST_DISJUNCTS
    } else {
        MOST_OUTGOING
    };
    if leaves.len() <= most {
        return leaves;
    }
    merge(engine, forget_dead(block, leaves), block.relevant)
}

/// Joins the paths that leave one block, if a table has split it into very many.
///
/// Those that go to a join or to the head of a loop are joined there.
pub fn thin_out<'a>(
    engine: &mut Engine<'a>,
    function: &Function,
    leaves: Vec<Leaf<'a>>,
    relevant: RegisterSet,
) -> Vec<Leaf<'a>> {
    if leaves.len()
        <= if engine.config.symex.automata {
            MOST_TRANSITIONS as usize
        } else {
            MOST_OUTGOING
        }
    {
        return leaves;
    }
    let mut by_address: BTreeMap<Term, Vec<Leaf>> = BTreeMap::new();
    for leaf in leaves {
        (by_address.entry(leaf.path.state.pc.clone()).or_default()).push(leaf);
    }
    let thin = |group: Vec<Leaf<'a>>| {
        let address = group[0].path.state.address();
        let next = address.and_then(|address| function.position(address));
        let next = next.map(|position| function.block(position));
        if next.is_some_and(|block| block.merges || block.loop_end.is_some()) {
            group
        } else {
            merge(engine, group, relevant)
        }
    };
    by_address.into_values().flat_map(thin).collect()
}

/// Joins the paths that are alike. A null pointer stays apart from one into an object, and so
/// do different sets of heap blocks, unless that leaves too many.
pub fn merge<'a>(
    engine: &mut Engine<'a>,
    leaves: Vec<Leaf<'a>>,
    relevant: RegisterSet,
) -> Vec<Leaf<'a>> {
    if leaves.len() <= 1 {
        return leaves;
    }
    let mut leaves = shapes::normalise(engine, leaves, relevant.into(), Occasion::Join);
    if leaves.is_empty() {
        return leaves;
    }
    align(
        &[],
        Vec::from_iter(leaves.iter_mut().map(|it| &mut it.path)),
        relevant,
    );
    let stores = Store::of_each(&Vec::from_iter(leaves.iter().map(|it| &it.path)), relevant);
    let count = |numbers: &[usize]| numbers.iter().max().map_or(0, |last| last + 1);
    let partitions = engine
        .config
        .partitions
        .at(leaves[0].path.state.pc.offset().low_u64());
    let is_few = |numbers: &Vec<usize>| count(numbers) <= most_disjuncts(partitions, &stores[0]);
    let is_bearable =
        |numbers: &Vec<usize>| engine.config.hinted_disjuncts && count(numbers) <= MOST_HINTED;
    let mut numbers = Some(group_by(&stores, Store::is_like))
        .filter(is_few)
        .or_else(|| Some(group_by(&stores, Store::is_like_in_pointers)).filter(is_few))
        .or_else(|| Some(group_by(&stores, Store::is_like_in_nulls)).filter(is_few))
        .or_else(|| Some(group_by(&stores, Store::is_like_in_registers)).filter(is_few))
        .or_else(|| {
            Some(group_by(&stores, |a, b| a.layout == b.layout))
                .filter(|n| is_few(n) || is_bearable(n))
        })
        .unwrap_or_else(|| vec![0; leaves.len()]);
    // Only an assertion carries a fact about all elements through a label.
    if leaves[0].path.state.resource(ASSERTED).is_none() {
        let each = Vec::from_iter(numbers.iter().zip(&leaves));
        let finer = group_by(&each, |a, b| {
            a.0 == b.0 && a.1.path.quantified.is_like(&b.1.path.quantified)
        });
        numbers = Some(finer).filter(is_bearable).unwrap_or(numbers);
    }

    if engine.config.symex.cursors {
        let each = Vec::from_iter(numbers.iter().zip(stores.iter().map(spent_cursors)));
        let finer = group_by(&each, PartialEq::eq);
        if count(&finer) <= MOST_CURSORS {
            numbers = finer;
        }
    }
    if stores[0].path.refines(Heuristic::Clamps) && engine.loop_depth == 0 {
        let each = Vec::from_iter(numbers.iter().zip(&stores));
        numbers = group_by(&each, |a, b| a.0 == b.0 && !formats::is_clamp(a.1, b.1));
    }
    if !engine.config.arrays.is_empty() {
        let each = Vec::from_iter(numbers.iter().zip(&stores));
        let finer = group_by(&each, |a, b| a.0 == b.0 && !await_tags(a.1, b.1));
        numbers = Some(finer).filter(is_few).unwrap_or(numbers);
    }
    for partition in partitions {
        let classes = stores.iter().map(|store| partition.class(store));
        let finer = group_by(
            &numbers.iter().zip(classes).collect::<Vec<_>>(),
            PartialEq::eq,
        );
        if is_few(&finer) {
            numbers = finer;
        }
    }
    let mut groups: Vec<Vec<Leaf>> = Vec::new();
    for (leaf, number) in leaves.into_iter().zip(numbers) {
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(leaf);
    }
    let joined = groups
        .into_iter()
        .map(|group| join(engine, group, relevant));
    joined.collect()
}

fn join<'a>(engine: &mut Engine<'a>, mut leaves: Vec<Leaf<'a>>, relevant: RegisterSet) -> Leaf<'a> {
    if leaves.len() == 1 {
        return leaves.remove(0);
    }
    let (node, name) = (engine.tree.common_ancestor(&leaves), engine.fresh_name());
    let scope = engine.tree.scope(node);
    let paths: Vec<&Path> = leaves.iter().map(|leaf| &leaf.path).collect();
    let invariant = Invariant::covering(scope, engine.config.joins, &paths, (relevant, &[]));
    tracing::trace!(paths = paths.len(), "join {invariant}");
    engine.statistics.note_join(&invariant);
    let body = invariant.enter(scope, &[name]);
    for mut leaf in leaves {
        let arrival = invariant.admit(engine.tree.scope(node), &mut leaf.path);
        jump_to(engine, leaf, name, &invariant, arrival);
    }
    engine.tree.define(node, name, invariant.sketch, body)
}

/// Like [`Engine::goto`], and notes what the path brings to the label's varying locations.
pub fn jump_to<'a>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    name: Name,
    invariant: &Invariant,
    arrival: Option<Arrival>,
) {
    if let Some(Arrival { arguments, .. }) = &arrival {
        let calls = engine.open_calls();
        for (term, site) in invariant.keys() {
            let value = term.substitute(invariant.base(), arguments);
            engine
                .candidates
                .note_arrival(site, &leaf.path, &value, &calls);
        }
    }
    goto(engine, leaf, name, arrival);
}

pub fn goto<'a>(engine: &mut Engine<'a>, leaf: Leaf<'a>, name: Name, arrival: Option<Arrival>) {
    match arrival {
        Some(Arrival { arguments, proofs }) => {
            engine
                .tree
                .finish(leaf, Ending::Goto(name, arguments, proofs));
        }
        None => engine.give_up(leaf, Alarm::no_join()),
    }
}
