//! Finds the blocks where a function's result is settled, as after `goto fail`, or has just been returned.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::{Abi, Micro, Register, RegisterSet};

use super::code::{Code, Transfer};
use super::graph::{Block, Instruction};

/// The register that gives another its value after an instruction, if there is just one.
fn source(micro: &Micro, wanted: Register) -> Option<Register> {
    match micro {
        Micro::Assign {
            register, value, ..
        } if *register == wanted => {
            let mut operands = RegisterSet::read_by(value).iter();
            operands.next().filter(|_| operands.next().is_none())
        }
        Micro::Load { register, .. } if *register == wanted => None,
        _ => Some(wanted),
    }
}

pub fn find_results(abi: &Abi, code: &Code, blocks: &mut [Block]) {
    // A block that only traps has no say.
    let (mut results, mut traps) = (BTreeMap::new(), BTreeSet::new());
    for block in blocks.iter_mut().rev() {
        let (pc, last) = block.last();
        let live = block.successors.iter().filter(|it| !traps.contains(*it));
        let mut later = live.map(|it| results.get(it).copied());
        let after = match (&code[&pc].1, later.next()) {
            (Transfer::Leave, _) if matches!(last.micro, Some(Micro::Jump { .. })) => {
                Some(abi.result)
            }
            (_, None) => {
                traps.insert(block.start);
                continue;
            }
            (transfer, Some(first)) => first.filter(|register| {
                later.all(|it| it == first)
                    && (abi.kept.contains(*register) || !matches!(transfer, Transfer::Call { .. }))
            }),
        };
        let before = |wanted, it: &Instruction| source(it.micro.as_ref()?, wanted);
        block.result = after.and_then(|it| block.instructions.iter().rev().try_fold(it, before));
        results.extend(block.result.map(|it| (block.start, it)));
    }
    let backs = BTreeSet::from_iter(code.values().filter_map(|(_, transfer)| match transfer {
        Transfer::Call { back, .. } => *back,
        _ => None,
    }));
    for block in blocks.iter_mut() {
        if backs.contains(&block.start) && block.relevant.contains(abi.result) {
            block.result = Some(abi.result);
        }
    }
}
