//! How much code lies behind the edges that no run has taken. An input is worth more, the more of that its
//! own branches could lead to (She, Shah and Jana, "Effective seed scheduling for fuzzing with graph
//! centrality analysis", 2022).

use std::collections::HashSet;
use std::sync::Arc;

use crashproof_binary::Register;
use crashproof_emulator::{Code, Instruction, Op};

use super::progress::Progress;

/// No more instructions are counted behind one edge.
const HORIZON: usize = 1024;
const LONGEST_BLOCK: usize = 64;
const STEP: u64 = 4;

pub(super) struct Frontier {
    code: Arc<Code>,
    instructions: Vec<Instruction>,
}

impl Frontier {
    pub fn new(code: Arc<Code>) -> Self {
        let instructions = code.instructions().map(|(_, it)| *it).collect();
        Self { code, instructions }
    }

    fn at(&self, pc: u64) -> Option<&Instruction> {
        self.instructions.get(self.code.index(pc))
    }

    /// Where it may go next, and the function whose address it begins to load.
    fn successors(&self, pc: u64, instruction: &Instruction) -> [Option<u64>; 2] {
        let (next, is_constant) = (pc + STEP, instruction.first == Register(0));
        match instruction.op {
            Op::Trap | Op::Service => [None; 2],
            Op::Jump => [
                instruction.is_call().then_some(next),
                is_constant.then_some(instruction.constant),
            ],
            Op::Add if is_constant => {
                let low = self
                    .at(next)
                    .filter(|it| it.op == Op::Add && it.first == instruction.result);
                [
                    Some(next),
                    low.map(|it| instruction.constant.wrapping_add(it.constant)),
                ]
            }
            op => [Some(next), op.decide(0, 0).map(|_| instruction.constant)],
        }
    }

    /// The instructions to which an edge leads, short of the branches that some run has come to.
    fn behind(&self, edge: usize, progress: &Progress) -> usize {
        let branch = self.code.branch_of(edge);
        let first = self
            .at(branch)
            .and_then(|it| self.successors(branch, it)[edge % 2]);
        let (mut pending, mut seen) = (Vec::from_iter(first), HashSet::new());
        while let Some(pc) = pending.pop().filter(|_| seen.len() < HORIZON) {
            let is_known = |it: &Instruction| {
                it.op.decide(0, 0).is_some()
                    && [0, 1]
                        .iter()
                        .any(|side| progress.is_reached(it.edge as usize + side))
            };
            if let Some(instruction) = self.at(pc).filter(|it| !is_known(it) && seen.insert(pc)) {
                pending.extend(self.successors(pc, instruction).into_iter().flatten());
            }
        }
        seen.len()
    }

    /// Of an input that takes these edges. Such an edge counts itself if much lies behind it, as when it
    /// chooses the function of a next state.
    pub fn worth(&self, edges: &[usize], progress: &Progress) -> u64 {
        let behind = |edge: usize| self.behind(edge, progress);
        let others = edges
            .iter()
            .map(|edge| edge ^ 1)
            .filter(|it| !progress.is_reached(*it));
        let own = edges
            .iter()
            .map(|edge| behind(*edge))
            .filter(|it| *it > LONGEST_BLOCK);
        others
            .map(behind)
            .chain(own)
            .sum::<usize>()
            .min(4 * HORIZON) as u64
    }
}
