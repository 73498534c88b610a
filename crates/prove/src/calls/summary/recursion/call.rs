//! The calls of a group from its own bodies.

use std::collections::BTreeMap;
use std::rc::Rc;

use crashproof_binary::{Register, RegisterSet};
use crashproof_symex::state::Path;
use crashproof_symex::theories::shapes::{Occasion, Roots};

use crate::calls::summary::alarms::{no_contract, unbounded};
use crate::calls::summary::contract::Contract;
use crate::calls::summary::invoke::{Depth, invoke};
use crate::calls::summary::lending::{block_at, hand_over, loan_slot};
use crate::calls::summary::stack::StackSplit;
use crate::engine::{Engine, Frame, Interface, Leaf, Reentry};
use crate::fixpoint;

/// The contracts of one round, by the entries of their functions.
pub struct Group<'a> {
    /// The function of the outermost call.
    pub root: u64,
    /// That call, with only the resources that the contracts may take.
    pub scope: Path<'a>,
    pub depth: Depth,
    /// Whether a loop makes that call, so that each of its rounds infers the contracts anew.
    pub is_in_loop: bool,
    pub interfaces: BTreeMap<u64, Interface>,
    /// A function has none before its first call is seen.
    pub contracts: BTreeMap<u64, Contract>,
}

impl Group<'_> {
    pub fn has(&self, function: u64) -> bool {
        self.interfaces.contains_key(&function)
    }
}

/// The body of a contract, while it runs.
#[derive(Clone)]
pub struct Body<'a> {
    pub group: Rc<Group<'a>>,
    pub function: u64,
    pub split: StackSplit,
    /// The number of frames outside it.
    pub outside: usize,
}

/// Folds the structures that a recursive call may take.
pub fn fold_arguments<'a>(engine: &mut Engine<'a>, leaf: Leaf<'a>, entry: u64) -> Vec<Leaf<'a>> {
    let abi = engine.abi();
    let inputs = engine
        .cfgs
        .function(entry, abi.results | abi.saved)
        .inputs()
        & abi.arguments;
    let arguments = Vec::from_iter(
        inputs
            .iter()
            .filter_map(|it| leaf.path.register(it).cloned()),
    );
    let roots = Roots {
        registers: abi.saved,
        others: &arguments,
    };
    fixpoint::normalise(engine, vec![leaf], roots, Occasion::Call)
}

pub fn reenter<'a>(
    engine: &mut Engine<'a>,
    body: &Body<'a>,
    mut leaf: Leaf<'a>,
    Frame { entry, site }: Frame,
    relevant_after: RegisterSet,
) -> Vec<Leaf<'a>> {
    let (Body { group, split, .. }, path) = (body, &mut leaf.path);
    let lent = group.interfaces[&entry].lent;
    let is_own = |register: &Register| {
        block_at(path, *register).is_some_and(|slot| {
            slot == loan_slot(*register) || group.scope.state.resource(slot).is_none()
        })
    };
    let own = path
        .abi()
        .arguments
        .iter()
        .filter(is_own)
        .map(RegisterSet::one);
    let own = own.fold(RegisterSet::NONE, |all, one| all | one);
    let Ok(caller_frame) = split.close(path).and_then(|()| hand_over(path, lent)) else {
        engine.give_up_at(leaf, site, no_contract());
        return Vec::new();
    };
    let contract = group.contracts.get(&entry);
    let arguments = contract.and_then(|contract| contract.admit(&group.scope, path));
    let reentry = Reentry {
        root: group.root,
        caller: body.function,
        callee: entry,
        arguments: arguments.clone(),
        wants: Interface {
            results: relevant_after & engine.abi().results,
            lent: caller_frame.local | own,
        },
    };
    let mut leaf = engine.tree.record(leaf, reentry);
    // The entry will be widened, and this round undone.
    let Some((contract, arguments)) = contract.zip(arguments) else {
        return Vec::new();
    };
    if group.depth == Depth::Unbounded {
        leaf.path.alarms.push(unbounded());
        engine.report(&mut leaf.path, site);
    }
    invoke(
        engine,
        (contract, group.depth),
        leaf,
        arguments,
        site,
        |path| {
            caller_frame.mend(path)?;
            split.open(path)
        },
    )
}
