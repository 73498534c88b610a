//! The control-flow graph of one function.

use std::collections::HashMap;

use crashproof_binary::{Expr, Micro, Register, RegisterSet};
use crashproof_hints::Shape;
use crashproof_symex::step::Relevant;

/// The place of a block in its function's order. Only the edges that close a loop go backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub usize);

impl Position {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct Instruction {
    pub pc: u64,
    /// `None` at an entry of the core, and where the logic knows no instruction.
    pub micro: Option<Micro>,
    pub relevant: Relevant,
}

pub struct Block {
    pub start: u64,
    pub instructions: Vec<Instruction>,
    /// The starts of the blocks that may follow.
    pub successors: Vec<u64>,
    pub relevant: RegisterSet,
    /// Where above the stack pointer the slots lie whose values do not matter.
    pub dead_slots: Vec<i128>,
    /// Whether several edges lead here, or the block is costly.
    pub merges: bool,
    /// Whether it makes a call that is costly to follow twice.
    pub is_costly: bool,
    /// Whether no loop and no costly call can follow in its function.
    pub is_late: bool,
    /// The register that already holds what its function will return, or what a callee has.
    pub result: Option<Register>,
    /// For the head of a loop, the position after the loop's last block.
    pub loop_end: Option<Position>,
}

impl Block {
    /// The last instruction, with its address.
    pub fn last(&self) -> (u64, &Instruction) {
        let last = self
            .instructions
            .last()
            .expect("a block has an instruction");
        (last.pc, last)
    }
}

/// The code that can run from an entry until it returns. That includes the targets of tail calls.
pub struct Function {
    pub entry: u64,
    pub blocks: Vec<Block>,
    pub positions: HashMap<u64, Position>,
}

impl Function {
    pub fn block(&self, position: Position) -> &Block {
        &self.blocks[position.0]
    }

    pub fn position(&self, pc: u64) -> Option<Position> {
        self.positions.get(&pc).copied()
    }

    /// The registers that matter at its entry.
    pub fn inputs(&self) -> RegisterSet {
        let first = self.position(self.entry).expect("an entry starts a block");
        self.block(first).relevant
    }

    pub fn end(&self) -> Position {
        Position(self.blocks.len())
    }

    pub fn loops(&self) -> Vec<Shape> {
        let own =
            |(index, block): (usize, &Block)| Some(shape(&self.blocks[index..block.loop_end?.0]));
        self.blocks.iter().enumerate().filter_map(own).collect()
    }

    pub fn joins(&self) -> Vec<Shape> {
        let joins = self
            .blocks
            .iter()
            .filter(|b| b.merges && b.loop_end.is_none());
        joins.map(std::slice::from_ref).map(shape).collect()
    }
}

fn shape(blocks: &[Block]) -> Shape {
    let addresses = |block: &Block| Vec::from_iter(block.instructions.iter().map(|each| each.pc));
    Shape {
        head: blocks[0].start,
        instructions: blocks.iter().flat_map(addresses).collect(),
    }
}

pub fn returns(micro: &Micro) -> bool {
    matches!(micro, Micro::Jump { link, target, .. }
        if *link != Register::LINK && RegisterSet::read_by(target).contains(Register::LINK))
}

/// Whether it returns, or tests the return address just before that.
pub fn leads_out(micro: &Micro) -> bool {
    returns(micro)
        || matches!(
            micro,
            Micro::IfLess {
                a: Expr::Reg(Register::LINK),
                b: Expr::Const(1..),
                ..
            }
        )
}
