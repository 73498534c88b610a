//! Takes a path through one block, and sends what comes out to the next.

use std::sync::atomic::Ordering;

use crashproof_binary::{Micro, Register};
use crashproof_logic::{Condition, Ending, Fact, Proof, Term};

use super::{Explorer, Leaf, Timeout, Waiting, following};
use crate::flow::{Block, Function, Instruction, Registers};
use crate::path::{Path, Progress};

/// The leaves or the scripts of a fork in two.
pub(super) fn pair<T>(sides: Vec<T>) -> [T; 2] {
    (sides.try_into().ok()).expect("a fork in two has two sides")
}

pub(super) fn returns(micro: &Micro) -> bool {
    matches!(micro, Micro::Jump { link, target, .. }
        if *link != Register::LINK && Registers::read_by(target).contains(Register::LINK))
}

impl<'a> Explorer<'a, '_> {
    pub(super) fn run_block(
        &mut self,
        function: &Function,
        block: &Block,
        leaf: Leaf<'a>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        if self.limits.options.must_stop()
            || self.executed > self.limits.budget.load(Ordering::Relaxed)
        {
            return Err(Timeout);
        }
        if self.recursion.must_restart {
            return Ok(());
        }
        let (mut inside, mut outgoing) = (self.arrive(leaf, block.start), Vec::new());
        while let Some(mut leaf) = inside.pop() {
            let pc = leaf
                .path
                .state
                .address()
                .expect("a block has constant addresses");
            let instruction = block.instruction(pc).expect("the path is in its block");
            let micro = instruction.micro.as_ref();
            let progress = leaf.path.execute(micro, instruction.relevant_after);
            if matches!(progress, Progress::Stuck) && leaf.path.is_impossible_but_for_gaps() {
                self.close_impossible(leaf, Some(pc));
                continue;
            }
            self.report(&mut leaf.path, Some(pc));
            self.executed += 1;
            leaf.path.trace.executed.push(pc);
            match progress {
                Progress::Onward if block.instruction(following(pc)).is_some() => {
                    inside.extend(self.arrive(leaf, following(pc)));
                }
                Progress::Onward => outgoing.push(leaf),
                Progress::Cases(fact) => inside.extend(self.cases(leaf, fact)),
                Progress::Branch(hints, proofs, condition) => {
                    outgoing.extend(self.branch(leaf, hints, proofs, &condition));
                }
                Progress::Finish => self.tree.finish(leaf, Ending::Finish),
                Progress::Stuck => self.tree.abandon(leaf),
            }
        }
        let (pc, last) = block.last();
        let passed = match last.micro {
            Some(Micro::Jump { .. }) => Registers::ARGUMENTS | Registers::one(Register::LINK),
            _ => Registers::NONE,
        };
        for leaf in self.thin_out(outgoing, last.relevant_after | passed) {
            self.leave(function, pc, last, leaf, waiting)?;
        }
        Ok(())
    }

    /// Splits a path on an arithmetic fact. Gives the cases that are possible.
    pub fn cases(&mut self, leaf: Leaf<'a>, fact: Fact) -> Vec<Leaf<'a>> {
        let leaves = self.suppose(leaf, fact);
        self.possible(leaves.into())
    }

    fn branch(
        &mut self,
        leaf: Leaf<'a>,
        hints: Vec<Term>,
        proofs: Vec<Proof>,
        condition: &Condition,
    ) -> Vec<Leaf<'a>> {
        let side = |taken| -> Path<'a> {
            let state = leaf.path.state.branch(condition, taken);
            leaf.path
                .continued(state.expect("the condition is in scope"))
        };
        let sides = vec![side(true), side(false)];
        let leaves = self.tree.fork(leaf, sides, |scripts| {
            let [yes, no] = pair(scripts);
            Ending::Branch(hints, proofs, yes, no)
        });
        self.possible(leaves)
    }

    /// Closes the leaves whose newest fact contradicts the others.
    fn possible(&mut self, leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        let mut possible = Vec::new();
        for mut leaf in leaves {
            let newest = leaf
                .path
                .state
                .known
                .iter()
                .next_back()
                .map(|(_, f)| f.clone());
            if let Some(fact) = &newest {
                leaf.path.sharpen(fact);
                leaf.path.reconsider(fact);
            }
            leaf.path.last_test = newest;
            match leaf.path.solver.refute() {
                Some(refutation) => self.tree.finish(leaf, Ending::Absurd(refutation)),
                None => possible.push(leaf),
            }
        }
        possible
    }

    /// Sends on a path that has executed the last instruction of a block, at `pc`.
    fn leave(
        &mut self,
        function: &Function,
        pc: u64,
        instruction: &Instruction,
        leaf: Leaf<'a>,
        waiting: &mut Waiting<'a>,
    ) -> Result<(), Timeout> {
        let place = |leaf: &Leaf| function.position(leaf.path.state.address()?);
        match &instruction.micro {
            Some(Micro::Jump { link, .. }) if *link == Register::LINK => {
                // A callee may also come back by `longjmp`, to this function or to a caller.
                for leaf in self.call(leaf, Some(pc), instruction.relevant_after)? {
                    match place(&leaf) {
                        Some(position) => waiting.add(position, leaf),
                        None => waiting.returned.push(leaf),
                    }
                }
            }
            None => waiting.returned.push(leaf),
            Some(micro) if returns(micro) => waiting.returned.push(leaf),
            Some(_) => match place(&leaf) {
                Some(position) => waiting.add(position, leaf),
                None => {
                    let site = leaf.path.state.address().is_none().then_some(pc);
                    let returned = self.call(leaf, site, instruction.relevant_after)?;
                    waiting.returned.extend(returned);
                }
            },
        }
        Ok(())
    }
}
