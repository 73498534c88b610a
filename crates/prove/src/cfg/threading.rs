//! Unoptimised code joins the parts of `a && b` in a flag, and only then branches on it. That would
//! lose what each part has shown, so such paths are joined after the branch.

use std::collections::HashMap;

use crashproof_binary::{Expr, Micro, Program, Register};

use super::graph::{Block, Position};

/// In instructions.
const LONGEST_BLOCK: usize = 4;

pub fn thread_flags(program: &Program, blocks: &mut [Block], positions: &HashMap<u64, Position>) {
    let (mut joins, mut threaded) = (Vec::new(), Vec::new());
    for block in blocks.iter_mut().rev() {
        let instructions = block.instructions.iter();
        let length = instructions
            .filter(|it| program.abi().starts_instruction(it.pc))
            .count();
        if length > LONGEST_BLOCK || !block.merges || block.loop_end.is_some() {
            continue;
        }
        let (pc, last) = block.last();
        // The flag of an inner `&&` is only handed on.
        let next = match &last.micro {
            Some(Micro::IfEqual { a, b, yes, no }) if [a, b].contains(&&Expr::Const(0)) => {
                joins.extend([*yes, *no]);
                None
            }
            Some(Micro::Jump {
                link,
                target: Expr::Const(target),
                ..
            }) if *link != Register::LINK => Some(*target as u64),
            Some(
                Micro::Assign { next, .. } | Micro::Load { next, .. } | Micro::Store { next, .. },
            ) => Some(*next),
            _ => Some(program.following(pc)),
        };
        if next.is_none_or(|next| threaded.contains(&next)) {
            block.merges = false;
            threaded.push(block.start);
        }
    }
    for pc in joins.iter().filter(|pc| !threaded.contains(pc)) {
        blocks[positions[pc].0].merges = true;
    }
}
