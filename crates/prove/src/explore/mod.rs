//! Follows every path of the program, and builds the certificate on the way.
//!
//! Calls are followed in context. Within a function, paths wait at blocks and go on in weak
//! topological order, so all that meet at a block have arrived before they are joined.

mod block;
mod hinted;
mod loops;
mod merge;
mod modular;
mod quantifiers;
mod recursion;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;

use crashproof_logic::{Ending, Name};

use crate::flow::{Flow, Function, INSTRUCTION_SIZE, Position, Registers};
use crate::modes::{Clues, Modes};
use crate::path::{Gap, Path, Scene, Subject};
use crate::{OpenCheck, Options};
pub(crate) use recursion::Linkage;
use recursion::{Recursion, Seam};
use tree::Leaf;
pub(crate) use tree::Tree;

/// How often jumps that the flow graph lacks, such as `longjmp`, may lead backwards.
const MOST_RESTARTS: u32 = 8;

const HARNESS: &str = "LLVMFuzzerTestOneInput";
/// In instructions, with the rounds of loops that are undone.
const LONGEST_PRELUDE: u64 = 1_000_000;

/// How much precision to pay for.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Settings {
    /// Two paths pass a merge without being joined, the first round of an outermost loop is kept
    /// apart from the others, and every invariant is tightened once.
    pub thorough: bool,
    /// Whether loops that count up to a small constant are followed to their end.
    pub unroll: bool,
    /// See [`Subject::corners`].
    pub corners: bool,
    /// Whether terminators are followed, though no path has been seen to seek one.
    pub strings: bool,
    pub modes: Modes,
    /// Whether a value matters only if an address depends on it, and not if a branch does.
    pub coarse: bool,
}

/// When an attempt ends early.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'f> {
    pub options: &'f Options,
    /// How many instructions it may execute. A rival that succeeds lowers this.
    pub budget: &'f AtomicU64,
}

/// The search must stop, or the attempt has spent its budget.
pub(crate) struct Timeout;

/// The paths that wait in one function, and those that have left it.
#[derive(Default)]
struct Waiting<'a> {
    at: BTreeMap<Position, Vec<Leaf<'a>>>,
    returned: Vec<Leaf<'a>>,
}

impl<'a> Waiting<'a> {
    fn add(&mut self, position: Position, leaf: Leaf<'a>) {
        self.at.entry(position).or_default().push(leaf);
    }

    fn take(&mut self, position: Position) -> Vec<Leaf<'a>> {
        self.at.remove(&position).unwrap_or_default()
    }

    fn first_in(&self, range: Range<Position>) -> Option<Position> {
        self.at.range(range).next().map(|(position, _)| *position)
    }

    fn absorb(&mut self, other: Self) {
        for (position, leaves) in other.at {
            self.at.entry(position).or_default().extend(leaves);
        }
        self.returned.extend(other.returned);
    }

    fn leaves(&self) -> impl Iterator<Item = &Leaf<'a>> {
        self.at.values().flatten().chain(&self.returned)
    }
}

/// A call that has not returned.
#[derive(Clone, Copy)]
struct Frame {
    entry: u64,
    /// The address of the call instruction.
    site: Option<u64>,
}

pub(crate) struct Explorer<'a, 'f> {
    flow: &'f mut Flow<'a>,
    settings: &'f Settings,
    limits: Limits<'f>,
    pub clues: Clues,
    pub tree: Tree<'a>,
    frames: Vec<Frame>,
    recursion: Recursion<'a>,
    /// The registers at the calls that the frames belong to.
    callers: Vec<crashproof_logic::Registers>,
    /// How the body of a modular function divides its stack.
    seam: Option<Seam>,
    /// The entries of the functions that have been called.
    pub met: BTreeSet<u64>,
    /// Whether it has stopped at a function with hints, for which it was not prepared.
    pub needs_hints: bool,
    /// If the search is to end at the first call of a function: its entry, and then that call.
    goal: Option<(u64, Option<Path<'a>>)>,
    /// How many loops enclose the current block, in this function and its callers.
    loop_depth: u32,
    last_name: u32,
    /// How many instructions have been executed, in attempts that were undone too.
    pub executed: u64,
}

impl<'a, 'f> Explorer<'a, 'f> {
    pub fn new(flow: &'f mut Flow<'a>, settings: &'f Settings, limits: Limits<'f>) -> Self {
        Self {
            flow,
            settings,
            limits,
            clues: Clues::default(),
            tree: Tree::default(),
            frames: Vec::new(),
            recursion: Recursion::default(),
            callers: Vec::new(),
            seam: None,
            met: BTreeSet::new(),
            needs_hints: false,
            goal: None,
            loop_depth: 0,
            last_name: 0,
            executed: 0,
        }
    }

    /// The path at the first call of the harness.
    pub fn prelude(root: &Path<'a>) -> Option<Path<'a>> {
        let (options, budget) = (&Options::default(), &AtomicU64::new(LONGEST_PRELUDE));
        let (mut flow, settings) = (Flow::new(root.subject), Settings::default());
        let mut explorer = Explorer::new(&mut flow, &settings, Limits { options, budget });
        explorer.goal = Some((root.subject.debug.address_of(HARNESS)?, None));
        explorer.explore(root.subject, None).err()?;
        explorer.goal?.1
    }

    /// Follows the program from its start, or else the modular function at an entry.
    pub fn explore(&mut self, subject: Subject<'a>, unit: Option<u64>) -> Result<(), Timeout> {
        let Some(start) = Path::start(subject) else {
            return Ok(());
        };
        loop {
            if let Some(entry) = unit {
                self.run_modular(&start, entry)?;
            } else {
                let mut root = self.tree.leaf(None, start.continued(start.state.clone()));
                root.path.begin_global_ghosts();
                for leaf in self.call(root, None, Registers::NONE)? {
                    self.give_up(leaf, Gap::unknown_target());
                }
            }
            if !std::mem::take(&mut self.recursion.must_restart) {
                return Ok(());
            }
            self.tree = Tree::default();
        }
    }

    /// Runs the function at whose entry a path stands. Gives the paths that leave it.
    fn call(
        &mut self,
        leaf: Leaf<'a>,
        site: Option<u64>,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let Some(entry) = leaf.path.state.address() else {
            self.give_up_at(leaf, site, Gap::unknown_target());
            return Ok(Vec::new());
        };
        if let Some((_, call)) = self.goal.as_mut().filter(|(goal, _)| *goal == entry) {
            *call = Some(leaf.path);
            return Err(Timeout);
        }
        self.met.insert(entry);
        if !leaf.path.subject.is_hinted && leaf.path.subject.hints.functions.contains_key(&entry) {
            self.needs_hints = true;
            return Err(Timeout);
        }
        let (
            frame,
            Subject {
                hints, signatures, ..
            },
        ) = (Frame { entry, site }, leaf.path.subject);
        let leaf = match hints.functions.get(&entry).zip(signatures.get(&entry)) {
            Some(modular) => match self.call_modular(leaf, modular, frame) {
                Ok(returned) => return Ok(returned),
                Err(leaf) => *leaf,
            },
            None => leaf,
        };
        self.dispatch(leaf, frame, relevant_after)
    }

    /// Runs a function in context, with its hints.
    fn enter(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        match leaf.path.subject.hints.functions.get(&frame.entry) {
            Some(guidance) => self.call_in_context(leaf, guidance, frame, relevant_after),
            None => self.follow(leaf, frame, relevant_after),
        }
    }

    /// Runs a function's own code.
    fn follow(
        &mut self,
        leaf: Leaf<'a>,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let function = self.flow.function(frame.entry, relevant_after);
        let mut waiting = Waiting::default();
        let first = function.position(function.entry);
        self.callers.push(leaf.path.state.regs.clone());
        waiting.add(first.expect("an entry starts a block"), leaf);
        self.frames.push(frame);
        let result = self.run_range(&function, Position::FIRST..function.end(), &mut waiting);
        self.frames.pop();
        self.callers.pop();
        result.map(|()| waiting.returned)
    }

    /// Runs until no path waits in a range of whole loops and blocks.
    fn run_range(
        &mut self,
        function: &Function,
        range: Range<Position>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        let mut cursor = range.start;
        let mut restarts = 0;
        while let Some(first) = waiting.first_in(range.clone()) {
            if first < cursor {
                restarts += 1;
                cursor = range.start;
                if restarts > MOST_RESTARTS {
                    for leaf in waiting.take(first) {
                        self.give_up(leaf, Gap::no_invariant());
                    }
                    continue;
                }
            }
            let after = |position| function.block(position).loop_end.unwrap_or(position.next());
            while after(cursor) <= first {
                cursor = after(cursor);
            }
            match function.block(cursor).loop_end {
                Some(end) => self.run_loop(function, cursor..end, waiting)?,
                None => {
                    let block = function.block(cursor);
                    for group in self.by_verdict(block, waiting.take(cursor)) {
                        for leaf in self.merge_at(block, group) {
                            self.run_block(function, block, leaf, waiting)?;
                        }
                    }
                }
            }
            cursor = after(cursor);
        }
        Ok(())
    }

    fn fresh_name(&mut self) -> Name {
        self.last_name += 1;
        Name(self.last_name)
    }

    /// Turns the gaps of a path into open checks at `pc`, and those of its debts into checks that may be.
    fn report(&self, path: &mut Path, pc: Option<u64>) {
        for gap in std::mem::take(&mut path.gaps) {
            let check = self.open_check(gap, path, pc);
            path.trace.open.push(check);
        }
        for index in (0..path.trace.debts.len()).rev() {
            let Some(gap) = path.trace.debts[index].gap.take() else {
                break;
            };
            path.trace.debts[index].check = Some(self.open_check(gap, path, pc));
        }
    }

    fn open_check(&self, gap: Gap, path: &Path, pc: Option<u64>) -> (OpenCheck, Rc<Scene>) {
        // A path that should not have got here should have gone the other way at its last branch.
        let test = path.last_test.as_ref().filter(|_| path.is_at_trap());
        let wanted = test.and_then(|test| test.opposite());
        let mut scene = gap
            .scene
            .map_or_else(|| path.scene(wanted.as_ref()), |scene| *scene);
        let callers = self.frames.iter().zip(&self.callers).rev();
        let callers = callers.filter(|(frame, _)| frame.site.is_some());
        scene.callers = callers.map(|(_, registers)| registers.clone()).collect();
        let sites = self.frames.iter().rev().filter_map(|frame| frame.site);
        let check = OpenCheck {
            stack: pc.into_iter().chain(sites).collect(),
            what: gap.what,
            missing: gap.missing,
            hint: gap.hint,
            explanation: Default::default(),
        };
        (check, Rc::new(scene))
    }

    /// Ends a path that has been found impossible, whatever it was stuck on.
    fn close_impossible(&mut self, mut leaf: Leaf<'a>, pc: Option<u64>) {
        leaf.path.gaps.clear();
        self.report(&mut leaf.path, pc);
        let refutation = leaf.path.solver.refute().expect("a false fact is known");
        self.tree.finish(leaf, Ending::Absurd(refutation));
    }

    fn give_up(&mut self, leaf: Leaf<'a>, gap: Gap) {
        let pc = leaf.path.state.address();
        self.give_up_at(leaf, pc, gap);
    }

    fn give_up_at(&mut self, mut leaf: Leaf<'a>, pc: Option<u64>, gap: Gap) {
        leaf.path.gaps.push(gap);
        self.report(&mut leaf.path, pc);
        self.tree.abandon(leaf);
    }
}

/// The address after an instruction.
fn following(pc: u64) -> u64 {
    pc + INSTRUCTION_SIZE
}
