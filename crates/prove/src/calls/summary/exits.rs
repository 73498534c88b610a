//! The exits of a contract: invariants over the paths that leave its body, in terms of its entry.
//!
//! A result tells by its sign whether the call failed, and a failure often leaves memory in another
//! state. So results of different signs get different exits, and stay apart on their way there.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{Ending, Int, Name, Sketch, Term};
use crashproof_symex::state::{Guard, Heuristic, Path};

use crate::cfg::{Block, leads_out};
use crate::domain::{Invariant, Store, Widening, edit, remainders};
use crate::engine::{Engine, Leaf};

const MOST_EXITS: usize = 8;
const MOST_VERDICTS: usize = 4;

pub struct Exit<'a> {
    name: Name,
    relevant: RegisterSet,
    /// Of the result, if that matters and is known.
    sign: Option<Ordering>,
    /// The first path that left this way.
    example: Path<'a>,
    widening: Widening,
    invariant: Option<Invariant>,
}

fn sign(path: &Path, register: Register) -> Option<Ordering> {
    let range = path.range(path.register(register)?);
    match (
        range.low.map(|low| low.signum()),
        range.high.map(|high| high.signum()),
    ) {
        (Some(low), _) if low.is_positive() => Some(Ordering::Greater),
        (_, Some(high)) if high.is_negative() => Some(Ordering::Less),
        (low, high) => (low == Some(Int::ZERO) && low == high).then_some(Ordering::Equal),
    }
}

impl<'a> Exit<'a> {
    pub fn jump(&self, start: &Path, path: &mut Path) -> Option<Ending> {
        let arrival = self.invariant.as_ref()?.admit(start, path)?;
        Some(Ending::Goto(self.name, arrival.arguments, arrival.proofs))
    }

    /// The checker reads an exit against the `scope` that defines the contract, where the invariant
    /// speaks of the `start` of its body.
    pub fn sketch(&self, scope: &Path, start: &Path) -> Option<(Name, Sketch)> {
        let assertion = start.state.expand(&self.invariant.as_ref()?.sketch);
        let owned = assertion.owned.into_iter();
        let sketch = Sketch {
            parameters: assertion.count,
            pc: assertion.location,
            kept_registers: Vec::new(),
            changed_registers: assertion.values,
            edits: owned
                .map(|(slot, what)| edit(slot, scope.state.resource(slot), what))
                .collect(),
            facts: assertion.stated,
        };
        Some((self.name, sketch))
    }

    /// Makes it the exact join of all paths that leave this way.
    pub fn cover(
        &mut self,
        engine: &Engine,
        start: &Path<'a>,
        paths: &[&Path<'a>],
        limits: &[Term],
    ) {
        let limits = [&remainders(start), limits].concat();
        let invariant =
            Invariant::covering(start, engine.config.joins, paths, (self.relevant, &limits));
        tracing::debug!(sign = ?self.sign, %invariant, "exit");
        self.invariant = Some(invariant);
    }

    pub fn widen(&mut self, start: &Path<'a>, later: &[&Path<'a>], guards: &[&Guard]) {
        let previous = self.invariant.as_ref();
        let covered = previous.map(|invariant| invariant.enter(start, &[]));
        let paths = (&Vec::from_iter(&covered)[..], later);
        let invariant = (self.widening).next(start, previous, paths, guards, self.relevant);
        tracing::debug!(sign = ?self.sign, %invariant, "exit");
        self.invariant = Some(invariant);
    }

    /// Gives whether the paths that leave this way allow a tighter invariant.
    pub fn narrow(&mut self, start: &Path<'a>, paths: &[&Path<'a>]) -> bool {
        let current = self.invariant.as_ref().filter(|_| !paths.is_empty());
        let tighter = current.and_then(|current| self.widening.narrowed(start, current, paths));
        tighter
            .map(|tighter| self.invariant = Some(tighter))
            .is_some()
    }
}

/// The index of the exit for a path, which is a new one if the path is unlike all.
pub fn exit_for<'a>(
    engine: &mut Engine<'a>,
    exits: &mut Vec<Exit<'a>>,
    leaf: &Leaf<'a>,
    relevant: RegisterSet,
) -> usize {
    // An exception leaves by exits of its own, with the return address for the unwinder.
    let throws = engine.exceptions.is_unwinding(&leaf.path);
    let passed = RegisterSet::of(&[engine.abi().core_link, Register::FIRST_ARGUMENT]);
    let relevant = if throws { relevant | passed } else { relevant };
    let result = engine.abi().result_among(relevant).filter(|_| !throws);
    let sign = result.and_then(|result| sign(&leaf.path, result));
    let store = Store::of(&leaf.path, relevant);
    let leaves_alike = |exit: &Exit| exit.example.state.pc == leaf.path.state.pc;
    let has_sign = |exit: &Exit| leaves_alike(exit) && exit.sign == sign;
    let is_like =
        |exit: &Exit| has_sign(exit) && Store::of(&exit.example, relevant).is_like(&store);
    if let Some(index) = exits.iter().position(is_like) {
        return index;
    }
    let nearest = (exits.iter().rposition(has_sign)).or(exits.iter().rposition(leaves_alike));
    if let Some(index) = nearest.filter(|_| exits.len() >= MOST_EXITS) {
        return index;
    }
    exits.push(Exit {
        name: engine.fresh_name(),
        relevant,
        sign,
        example: leaf.path.clone(),
        widening: Widening::new(engine.config.joins),
        invariant: None,
    });
    exits.len() - 1
}

/// Sorts the paths at a block into groups that are not to be joined. In the body of a
/// contract, those are the paths that differ in the sign of what may become a result. `innermost` has
/// the number of frames outside the body, and whether it is recursive, which makes it so in its callees too.
pub fn by_verdict<'a>(
    engine: &Engine<'a>,
    innermost: Option<(usize, bool)>,
    block: &Block,
    leaves: Vec<Leaf<'a>>,
) -> Vec<Vec<Leaf<'a>>> {
    let Some((outside, is_recursive)) =
        innermost.filter(|_| leaves.len() > 1 && engine.config.symex.uses(Heuristic::ResultSigns))
    else {
        return vec![leaves];
    };
    // The exits join these soon, and relate them to arguments that no register holds any more.
    let last = block.last().1.micro.as_ref();
    let is_own = engine.frames.len() == outside + 1;
    if is_own && last.is_some_and(leads_out) {
        return leaves.into_iter().map(|leaf| vec![leaf]).collect();
    }
    if !is_recursive && !is_own {
        return vec![leaves];
    }
    let is_failure = |leaf: &Leaf, register| {
        let constant = leaf.path.register(register).and_then(|t| t.as_constant());
        constant.is_some_and(|constant| !constant.is_positive())
    };
    let mut verdicts = vec![Vec::new(); leaves.len()];
    let mut candidates: Vec<Register> = block.relevant.iter().collect();
    candidates.sort_by_key(|register| engine.abi().whole(*register) != engine.abi().result);
    for register in candidates {
        if leaves.iter().any(|leaf| is_failure(leaf, register)) {
            let mut finer = verdicts.clone();
            for (verdict, leaf) in finer.iter_mut().zip(&leaves) {
                verdict.push(sign(&leaf.path, register));
            }
            if BTreeSet::from_iter(&finer).len() <= MOST_VERDICTS {
                verdicts = finer;
            }
        }
    }
    let mut groups: BTreeMap<_, Vec<Leaf>> = BTreeMap::new();
    for (verdict, leaf) in verdicts.into_iter().zip(leaves) {
        groups.entry(verdict).or_default().push(leaf);
    }
    groups.into_values().collect()
}
