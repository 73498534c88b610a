//! Follows every path of the program, and builds the certificate on the way.
//!
//! Calls are followed in context. Within a function, paths wait at blocks and go on in weak
//! topological order, so all that meet at a block have arrived before they are joined.

mod block;
mod guide;
mod loops;
mod merge;
mod quantifiers;
mod recursion;
mod tree;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use crashproof_logic::Name;

use crate::flow::{Flow, Function, INSTRUCTION_SIZE, Position, Registers};
use crate::modes::{Clues, Modes};
use crate::path::{Gap, Path, Subject};
use crate::{OpenCheck, Options};
use guide::Guide;
use recursion::Recursion;
use tree::Leaf;
pub(crate) use tree::Tree;

/// How often jumps that the flow graph lacks, such as `longjmp`, may lead backwards.
const MOST_RESTARTS: u32 = 8;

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
    pub modes: Modes,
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
    guide: Option<Box<dyn Guide<'a>>>,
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
            guide: None,
            loop_depth: 0,
            last_name: 0,
            executed: 0,
        }
    }

    pub fn explore(&mut self, subject: Subject<'a>) -> Result<(), Timeout> {
        let Some(path) = Path::start(subject) else {
            return Ok(());
        };
        loop {
            let root = self.tree.leaf(None, path.clone());
            for leaf in self.call(root, None, Registers::NONE)? {
                self.give_up(leaf, Gap::unknown_target());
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
        self.dispatch(leaf, Frame { entry, site }, relevant_after)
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
        waiting.add(first.expect("an entry starts a block"), leaf);
        self.frames.push(frame);
        let result = self.run_range(&function, Position::FIRST..function.end(), &mut waiting);
        self.frames.pop();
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

    /// Turns the gaps of a path into open checks at `pc`.
    fn report(&self, path: &mut Path, pc: Option<u64>) {
        for Gap { what, missing } in std::mem::take(&mut path.gaps) {
            let sites = self.frames.iter().rev().filter_map(|frame| frame.site);
            path.trace.open.push(OpenCheck {
                stack: pc.into_iter().chain(sites).collect(),
                what,
                missing,
            });
        }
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
