//! Takes the paths of a function through its blocks, in order.

use std::ops::Range;

use crashproof_binary::{Expr, Micro, Register, RegisterSet};
use crashproof_logic::{Ending, Fact, Term};
use crashproof_symex::quantifiers;
use crashproof_symex::state::Alarm;
use crashproof_symex::step::{self, Progress, Relevant};

use super::calls::Calls;
use super::waiting::Waiting;
use super::{hints, merge};
use crate::cfg::{Block, Function, Instruction, Position, returns};
use crate::engine::{Engine, Frame, Leaf, Stop};

/// How often jumps that the flow graph lacks, such as `longjmp`, may lead backwards.
const MOST_RESTARTS: u32 = 8;
/// An attempt ends where more paths meet. Their join would take minutes, and no deadline stops one.
const MOST_ARRIVALS: usize = 2048;

pub struct Fixpoint<'a, 'r> {
    pub engine: &'r mut Engine<'a>,
    pub calls: &'r mut dyn Calls<'a>,
}

/// A callee may also come back by `longjmp`, to this function or to a caller.
fn come_back<'a>(function: &Function, leaf: Leaf<'a>, waiting: &mut Waiting<'a>) {
    match (leaf.path.state.address()).and_then(|pc| function.position(pc)) {
        Some(position) => waiting.add(position, leaf),
        None => waiting.returned.push(leaf),
    }
}

impl<'a> Fixpoint<'a, '_> {
    /// Runs until no path waits in a range of whole loops and blocks.
    pub fn run_range(
        &mut self,
        function: &Function,
        range: Range<Position>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        let mut cursor = range.start;
        let mut restarts = 0;
        while let Some(first) = waiting.first_in(range.clone()) {
            if first < cursor {
                restarts += 1;
                cursor = range.start;
                if restarts > MOST_RESTARTS {
                    for leaf in waiting.take(first) {
                        self.engine.give_up(leaf, Alarm::no_invariant());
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
                    let arrived = waiting.take(cursor);
                    if arrived.len() > MOST_ARRIVALS {
                        return Err(Stop::OutOfTime);
                    }
                    for group in self.calls.partition(self.engine, block, arrived) {
                        let leaves = merge::merge_at(self.engine, block, group);
                        self.run_all(function, block, leaves, waiting)?;
                    }
                }
            }
            cursor = after(cursor);
        }
        Ok(())
    }

    /// Runs a function's own code, for paths at its entry. Gives those that leave it.
    pub fn run_function(
        &mut self,
        leaves: Vec<Leaf<'a>>,
        frame: Frame,
        relevant_after: RegisterSet,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        let function = self.engine.cfgs.function(frame.entry, relevant_after);
        let mut waiting = Waiting::default();
        let first = function.position(function.entry);
        let registers = leaves[0].path.state.regs.clone();
        self.engine.frames.push((frame, registers));
        for leaf in leaves {
            waiting.add(first.expect("an entry starts a block"), leaf);
        }
        let result = self.run_range(&function, Position::FIRST..function.end(), &mut waiting);
        self.engine.frames.pop();

        result.map(|()| waiting.returned)
    }

    /// Paths that stay apart for a header make a costly call together, since they can be joined as
    /// soon as the callee has parsed it.
    fn run_all(
        &mut self,
        function: &Function,
        block: &Block,
        leaves: Vec<Leaf<'a>>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        let callee = self.common_callee(block);
        let is_early = |leaf: &Leaf| callee.is_some() && leaf.path.awaited_header() > 0;
        let (early, others): (Vec<_>, Vec<_>) = leaves.into_iter().partition(is_early);
        for leaf in others {
            self.run_block(function, block, leaf, waiting)?;
        }
        let mut calling = Vec::new();
        for leaf in early {
            calling.extend(self.execute(function, block, leaf)?);
        }
        if let Some(frame) = callee.filter(|_| !calling.is_empty()) {
            let relevant = block.last().1.relevant.registers;
            for leaf in self.run_function(calling, frame, relevant)? {
                come_back(function, leaf, waiting);
            }
        }
        Ok(())
    }

    /// The costly call that ends a block, if it needs nothing but to be inlined.
    fn common_callee(&self, block: &Block) -> Option<Frame> {
        let (site, last) = block.last();
        let Some(Micro::Jump {
            target: Expr::Const(entry),
            ..
        }) = last.micro
        else {
            return None;
        };
        let (entry, site) = (u64::try_from(entry).ok()?, Some(site));
        let is_plain = block.is_costly
            && self.engine.config.symex.formats
            && !self.engine.config.symex.quantifiers
            && self.engine.frames.iter().all(|it| it.0.entry != entry);
        is_plain.then_some(Frame { entry, site })
    }

    pub fn run_block(
        &mut self,
        function: &Function,
        block: &Block,
        leaf: Leaf<'a>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        let (pc, last) = block.last();
        for leaf in self.execute(function, block, leaf)? {
            self.leave(function, pc, last, leaf, waiting)?;
        }
        Ok(())
    }

    /// Gives the paths that have executed the last instruction of a block.
    fn execute(
        &mut self,
        function: &Function,
        block: &Block,
        mut leaf: Leaf<'a>,
    ) -> Result<Vec<Leaf<'a>>, Stop> {
        if self.engine.must_stop() {
            return Err(Stop::OutOfTime);
        }
        if self.engine.shapes.borrow().is_void() {
            return Err(Stop::Revised);
        }
        if self.engine.lacks_strings() {
            return Err(Stop::NeedsStrings);
        }
        if self.calls.is_void() {
            return Ok(Vec::new());
        }
        if self.engine.cfgs.guidance_at(block.start).is_some() {
            leaf.path.note_block(block.start, block.last().0);
        }
        let at = |index: usize| move |leaf| (index, leaf);
        let arrived = hints::arrive(self.engine, leaf, block.start).into_iter();
        let (mut inside, mut outgoing) = (Vec::from_iter(arrived.map(at(0))), Vec::new());
        let abi = self.engine.abi();
        while let Some((index, mut leaf)) = inside.pop() {
            let instruction = &block.instructions[index];
            let pc = instruction.pc;
            let micro = instruction.micro.as_ref();
            let relevant = Relevant {
                reread: self.engine.config.first_reads.get(&pc).copied(),
                ..instruction.relevant
            };
            let progress = step::execute(&mut leaf.path, micro, relevant);
            if matches!(progress, Progress::Stuck)
                && quantifiers::is_impossible_but_for_alarms(&mut leaf.path)
            {
                self.engine.close_impossible(leaf, Some(pc));
                continue;
            }
            self.engine.report(&mut leaf.path, Some(pc));
            if abi.starts_instruction(pc) {
                self.engine.executed += 1;
                *self
                    .engine
                    .statistics
                    .steps
                    .entry(abi.instruction(pc))
                    .or_default() += 1;
                leaf.path.trace.executed.push(abi.instruction(pc));
            }
            match progress {
                Progress::Onward => match block.instructions.get(index + 1) {
                    Some(next) => {
                        let arrived = hints::arrive(self.engine, leaf, next.pc);
                        inside.extend(arrived.into_iter().map(at(index + 1)));
                    }
                    None => outgoing.push(leaf),
                },
                Progress::Cases(fact) => {
                    // A table that gets a case for each row is a `switch` too.
                    if let (Fact::Ge(term), Some(_)) = (&fact, self.engine.machine_depth) {
                        leaf.path.note_guard(term, &Term::ZERO);
                    }
                    inside.extend(self.engine.cases(leaf, fact).into_iter().map(at(index)));
                }
                Progress::Branch(hints, proofs, condition) => {
                    outgoing.extend(self.engine.branch(leaf, hints, proofs, &condition));
                }
                Progress::Finish => self.engine.tree.finish(leaf, Ending::Finish),
                Progress::Stuck => self.engine.tree.abandon(leaf),
            }
        }
        let (_, last) = block.last();
        let passed = match last.micro {
            Some(Micro::Jump { .. }) => {
                abi.arguments | RegisterSet::of(&[Register::LINK, abi.core_link])
            }
            _ => RegisterSet::NONE,
        };
        let relevant = last.relevant.registers | passed;
        Ok(merge::thin_out(self.engine, function, outgoing, relevant))
    }

    /// Sends on a path that has executed the last instruction of a block, at `pc`.
    fn leave(
        &mut self,
        function: &Function,
        pc: u64,
        instruction: &Instruction,
        leaf: Leaf<'a>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        let relevant = instruction.relevant.registers;
        let place = |leaf: &Leaf| function.position(leaf.path.state.address()?);
        match &instruction.micro {
            Some(Micro::Jump { link, .. }) if *link == Register::LINK => {
                for leaf in self.calls.call(self.engine, leaf, Some(pc), relevant)? {
                    come_back(function, leaf, waiting);
                }
            }
            None => waiting.returned.push(leaf),
            Some(micro) if returns(micro) => waiting.returned.push(leaf),
            _ if self.engine.exceptions.leaves_contract(&leaf.path) => waiting.returned.push(leaf),
            Some(_) => match place(&leaf) {
                Some(position) => waiting.add(position, leaf),
                None => {
                    let site = leaf.path.state.address().is_none().then_some(pc);
                    let returned = self.calls.call(self.engine, leaf, site, relevant)?;
                    waiting.returned.extend(returned);
                }
            },
        }
        Ok(())
    }
}
