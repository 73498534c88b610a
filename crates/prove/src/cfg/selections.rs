//! A *selection* is an instruction that branches within itself, such as a conditional move. Several in
//! a row mostly test the same values, as in a clamp, so their paths are joined only after the last.

use std::collections::BTreeSet;

use crashproof_binary::Abi;

use super::code::{Code, Transfer};
use super::graph::Block;

/// The instruction after a block, if that ends in a selection.
fn after_selection(abi: &Abi, code: &Code, block: &Block) -> Option<u64> {
    let (pc, mut exits) = (block.last().0, BTreeSet::new());
    let Transfer::Branch(yes, no) = code[&pc].1 else {
        return None;
    };
    let mut pending = vec![yes, no];
    while let Some(next) = pending.pop() {
        match abi.starts_instruction(next) {
            true => _ = exits.insert(abi.instruction(next)),
            false => pending.extend(code[&next].1.successors()),
        }
    }
    exits.pop_first().filter(|_| exits.is_empty())
}

pub fn postpone_joins(abi: &Abi, code: &Code, blocks: &mut [Block]) {
    let ends = Vec::from_iter(blocks.iter().map(|it| after_selection(abi, code, it)));
    let starts = BTreeSet::from_iter(ends.iter().flatten());
    for (block, end) in blocks.iter_mut().zip(&ends) {
        let follows_one = starts.contains(&abi.instruction(block.start));
        if follows_one && end.is_some() && block.loop_end.is_none() {
            block.merges = false;
        }
    }
}
