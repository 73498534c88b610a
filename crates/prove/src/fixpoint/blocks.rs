//! Takes the paths of a function through its blocks, in order.

use std::ops::Range;

use crashproof_binary::{Micro, Register, RegisterSet};
use crashproof_logic::Ending;
use crashproof_symex::quantifiers;
use crashproof_symex::state::Alarm;
use crashproof_symex::step::{self, Progress, Relevant};

use super::calls::Calls;
use super::waiting::Waiting;
use super::{hints, merge};
use crate::cfg::{Block, Function, Instruction, Position, returns};
use crate::engine::{Engine, Leaf, Stop};

/// How often jumps that the flow graph lacks, such as `longjmp`, may lead backwards.
const MOST_RESTARTS: u32 = 8;

pub struct Fixpoint<'a, 'r> {
    pub engine: &'r mut Engine<'a>,
    pub calls: &'r mut dyn Calls<'a>,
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
                    for group in self
                        .calls
                        .partition(self.engine, block, waiting.take(cursor))
                    {
                        for leaf in merge::merge_at(self.engine, block, group) {
                            self.run_block(function, block, leaf, waiting)?;
                        }
                    }
                }
            }
            cursor = after(cursor);
        }
        Ok(())
    }

    pub fn run_block(
        &mut self,
        function: &Function,
        block: &Block,
        mut leaf: Leaf<'a>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Stop> {
        if self.engine.must_stop() {
            return Err(Stop::OutOfTime);
        }
        if self.engine.shapes.borrow().is_void() {
            return Err(Stop::Revised);
        }
        if self.calls.is_void() {
            return Ok(());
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
                element: self.engine.config.element_stores.contains(&pc),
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
                    inside.extend(self.engine.cases(leaf, fact).into_iter().map(at(index)));
                }
                Progress::Branch(hints, proofs, condition) => {
                    outgoing.extend(self.engine.branch(leaf, hints, proofs, &condition));
                }
                Progress::Finish => self.engine.tree.finish(leaf, Ending::Finish),
                Progress::Stuck => self.engine.tree.abandon(leaf),
            }
        }
        let (pc, last) = block.last();
        let passed = match last.micro {
            Some(Micro::Jump { .. }) => {
                abi.arguments | RegisterSet::of(&[Register::LINK, abi.core_link])
            }
            _ => RegisterSet::NONE,
        };
        let relevant = last.relevant.registers | passed;
        for leaf in merge::thin_out(self.engine, function, outgoing, relevant) {
            self.leave(function, pc, last, leaf, waiting)?;
        }
        Ok(())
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
                // A callee may also come back by `longjmp`, to this function or to a caller.
                for leaf in self.calls.call(self.engine, leaf, Some(pc), relevant)? {
                    match place(&leaf) {
                        Some(position) => waiting.add(position, leaf),
                        None => waiting.returned.push(leaf),
                    }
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
