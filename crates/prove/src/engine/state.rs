//! An exploration, and how it ends a path that cannot be proved.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;

use crashproof_binary::{Abi, Register};
use crashproof_logic::{Ending, Name, Term};
use crashproof_spec::shapes::Shapes;
use crashproof_symex::state::{Alarm, Context, Heuristic, Path, Premises, Raised};
use crashproof_symex::step;

use super::exceptions::Exceptions;
use super::solutions::Solutions;
use super::tree::{Leaf, Tree};
use crate::cfg::Cfgs;
use crate::config::Config;
use crate::options::Options;
use crate::partition::Candidates;
use crate::statistics::Statistics;

/// In steps.
const SHORT_ATTEMPT: u64 = 20_000;

/// When an attempt ends early.
#[derive(Clone, Copy)]
pub struct Limits<'f> {
    pub options: &'f Options,
    /// How many instructions it may execute. A rival that succeeds lowers this.
    pub budget: &'f AtomicU64,
}

/// Why an exploration has ended before its paths did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The prover must stop, or the attempt has spent its budget.
    OutOfTime,
    /// It has come to a function with hints, and its configuration follows none.
    NeedsHints,
    /// It has run off a string in search of its terminator, and its configuration follows none.
    NeedsStrings,
    /// It has come to a state machine, with this head, that is too large to be solved as a plain loop.
    NeedsMachine(u64),
    /// It has learnt something of the heap that it should have known from the start.
    Revised,
    /// It has come to the function that it was to reach.
    AtGoal,
}

/// A call that has not returned.
#[derive(Clone, Copy)]
pub struct Frame {
    pub entry: u64,
    /// The address of the call instruction.
    pub site: Option<u64>,
}

pub struct Engine<'a> {
    pub context: Context<'a>,
    pub cfgs: Cfgs<'a>,
    pub config: Config,
    pub limits: Limits<'a>,
    pub candidates: Candidates,
    pub exceptions: Exceptions,
    pub solutions: Solutions,
    pub shapes: Rc<RefCell<Shapes>>,
    /// Where alarms have been raised, in rounds that were undone too.
    pub alarmed: BTreeSet<Vec<u64>>,
    /// Whether any path has run off a string in search of its terminator, in rounds that were undone too.
    pub seeks_terminator: bool,
    pub tree: Tree<'a>,
    /// The calls that have not returned, each with the registers that it began with.
    pub frames: Vec<(Frame, crashproof_logic::Registers)>,
    /// How many loops enclose the current block, in this function and its callers.
    pub loop_depth: u32,
    /// That number in the innermost machine, if one is being solved.
    pub machine_depth: Option<u32>,
    last_name: u32,
    /// How many instructions have been executed, in rounds that were undone too.
    pub executed: u64,
    pub statistics: Statistics,
    /// For the head of each loop, what was known at its labels when it was last solved.
    pub invariants: BTreeMap<u64, Vec<Premises>>,
    /// Of the last round of a loop that raised any. A stop may come when that round is undone.
    pub last_alarms: Vec<crashproof_symex::state::Raised>,
}

impl<'a> Engine<'a> {
    pub fn new(context: Context<'a>, cfgs: Cfgs<'a>, config: Config, limits: Limits<'a>) -> Self {
        Self {
            context: Context {
                precision: config.symex,
                ..context
            },
            cfgs,
            config,
            limits,
            candidates: Candidates::default(),
            exceptions: Exceptions::new(context.debug),
            solutions: Solutions::default(),
            shapes: Rc::default(),
            alarmed: BTreeSet::new(),
            seeks_terminator: false,
            tree: Tree::default(),
            frames: Vec::new(),
            loop_depth: 0,
            machine_depth: None,
            last_alarms: Vec::new(),
            last_name: 0,
            executed: 0,
            statistics: Statistics::default(),
            invariants: BTreeMap::new(),
        }
    }

    pub fn abi(&self) -> &'static Abi {
        self.context.program.abi()
    }

    pub fn must_stop(&self) -> bool {
        self.limits.options.must_stop()
            || self.executed
                > self
                    .limits
                    .budget
                    .load(std::sync::atomic::Ordering::Relaxed)
    }

    /// The functions that have not returned, each with its first stack pointer.
    pub fn open_calls(&self) -> Vec<(u64, Option<Term>)> {
        let frames = self.frames.iter();
        Vec::from_iter(frames.map(|(it, regs)| (it.entry, regs.get(Register::STACK).cloned())))
    }

    /// A short attempt goes on to its end, since the round that has missed a terminator may be undone.
    pub fn lacks_strings(&self) -> bool {
        let precision = self.context.precision;
        self.seeks_terminator
            && self.executed > SHORT_ATTEMPT
            && !precision.strings
            && precision.uses(Heuristic::Strings)
    }

    pub fn fresh_name(&mut self) -> Name {
        self.last_name += 1;
        Name(self.last_name)
    }

    /// Turns the alarms of a path into open checks at `pc`, and those of its deferred obligations into checks that may be.
    pub fn report(&mut self, path: &mut Path, pc: Option<u64>) {
        for alarm in std::mem::take(&mut path.alarms) {
            let raised = self.exceptions.blame(path);
            let raised = raised.unwrap_or_else(|| self.raise(alarm, path, pc));
            self.alarmed.insert(raised.place().to_vec());
            path.trace.open.push(raised);
        }
        for index in (0..path.trace.deferred.len()).rev() {
            let Some(alarm) = path.trace.deferred[index].alarm.take() else {
                break;
            };
            path.trace.deferred[index].raised = Some(self.raise(alarm, path, pc));
        }
    }

    /// Notes a call at `site`, if it throws an exception.
    pub fn note_call(&mut self, path: &Path, site: Option<u64>) {
        if let Some(alarm) = self.exceptions.if_uncaught(path) {
            let raised = self.raise(alarm, path, site);
            self.exceptions.note_throw(path, raised);
        }
    }

    fn raise(&self, mut alarm: Alarm, path: &Path, pc: Option<u64>) -> Raised {
        // A path that should not have got here should have gone the other way at its last branch.
        let test = path.last_test.as_ref().filter(|_| step::is_at_trap(path));
        let wanted = test.and_then(|test| test.opposite());
        let kept = alarm.alarm_state.take();
        let mut state = kept.map_or_else(|| path.alarm_state(wanted.as_ref()), |state| *state);
        let calls = || {
            self.frames
                .iter()
                .rev()
                .filter_map(|(frame, registers)| Some((frame.site?, registers)))
        };
        state.callers = calls().map(|(_, registers)| registers.clone()).collect();
        state.entry = (self.frames.last()).map(|(frame, all)| (frame.entry, all.clone()));
        Raised {
            stack: pc
                .into_iter()
                .chain(calls().map(|(site, _)| site))
                .map(|pc| self.abi().instruction(pc))
                .collect(),
            alarm,
            state: Rc::new(state),
        }
    }

    /// Ends a path that has been found impossible, whatever it was stuck on.
    pub fn close_impossible(&mut self, mut leaf: Leaf<'a>, pc: Option<u64>) {
        leaf.path.alarms.clear();
        self.report(&mut leaf.path, pc);
        let refutation = leaf.path.solver.refute().expect("a false fact is known");
        self.tree.finish(leaf, Ending::Absurd(refutation));
    }

    pub fn give_up(&mut self, leaf: Leaf<'a>, alarm: Alarm) {
        let pc = leaf.path.state.address();
        self.give_up_at(leaf, pc, alarm);
    }

    pub fn give_up_at(&mut self, mut leaf: Leaf<'a>, pc: Option<u64>, alarm: Alarm) {
        leaf.path.alarms.push(alarm);
        self.report(&mut leaf.path, pc);
        self.tree.abandon(leaf);
    }
}
