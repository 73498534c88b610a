//! The backward slice. The values that matter are those that can reach an address, a branch, shared memory or a used result.
//! Instructions that compute any other are skipped, and joins forget them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::BitOr;

use crashproof_binary::{Expr, Micro, Register, RegisterSet};
use crashproof_spec::Probe;
use crashproof_symex::step::Relevant;
use fixedbitset::FixedBitSet;

use super::analysis::Cfgs;
use super::cells::{Cells, Storage};
use super::code::{Code, InOrder, Transfer};
use super::mixing::mixing;
use super::runtime::is_in_opaque;

#[derive(Clone, PartialEq)]
pub struct Slice {
    pub before: RegisterSet,
    pub after: Relevant,
    /// The slots that matter before the instruction.
    pub slots: FixedBitSet,
}

/// Whether it loads the stack pointer, or a spare register that is at once moved there.
fn loads_stack(code: &Code, micro: Option<&Micro>) -> bool {
    let Some(Micro::Load { register, next, .. }) = micro else {
        return false;
    };
    *register == Register::STACK
        || matches!(&code[next].0, Some(Micro::Assign { register: Register::STACK, value: Expr::Reg(from), .. }) if from == register)
}

impl<'a> Cfgs<'a> {
    pub fn slice(
        &mut self,
        (entry, code): (u64, &Code),
        cells: &Cells,
        results: RegisterSet,
    ) -> HashMap<u64, Slice> {
        let abi = self.context.program.abi();
        // A function that loads the stack pointer returns to some other caller than its own.
        let unwinds = code
            .values()
            .any(|(micro, _)| loads_stack(code, micro.as_ref()));
        let returned = abi.ambient()
            | if unwinds {
                abi.results | abi.saved
            } else {
                results
            };
        let nothing = Slice {
            before: RegisterSet::NONE,
            after: Relevant::default(),
            slots: FixedBitSet::with_capacity(cells.slots.len()),
        };
        let mut table: HashMap<u64, Slice> = code.keys().map(|&pc| (pc, nothing.clone())).collect();
        let opaque = code.keys().copied();
        let opaque =
            HashSet::<u64>::from_iter(opaque.filter(|pc| is_in_opaque(self.context.debug, *pc)));
        // Hints may speak of any value of their function.
        let forgets = self.slicing.forgets_mixed && self.guidance_at(entry).is_none();
        let mixed = if forgets {
            mixing(entry, code, abi.kept)
        } else {
            HashSet::new()
        };
        // A test within an instruction, such as that of a divisor, has a side with no rule.
        let guards = |side: u64| !abi.starts_instruction(side) && code[&side].0.is_none();
        let mut backwards = Vec::from_iter(code);
        backwards.sort_by_key(|(pc, _)| Reverse(InOrder::new(**pc)));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let wanted = self.wanted_globals.len();
            for &(&pc, (micro, transfer)) in &backwards {
                let mut now = nothing.clone();
                for next in transfer.successors() {
                    now.after.registers = now.after.registers | table[&next].before;
                    now.slots.union_with(&table[&next].slots);
                }
                if let Transfer::Leave = transfer {
                    now.after.registers = returned;
                }
                if let Some(Micro::Assign { register, .. }) = micro
                    && mixed.contains(&pc)
                {
                    self.has_forgotten |= now.after.registers.contains(*register);
                    now.after.registers = now.after.registers - RegisterSet::one(*register);
                }
                let cell = cells.accessed.get(&pc);
                if !opaque.contains(&pc) || matches!(cell, Some(Storage::Slot(_))) {
                    self.through_memory(micro.as_ref(), cell, &mut now);
                }
                let before = match (opaque.contains(&pc), transfer) {
                    (true, Transfer::Branch(yes, no)) if !guards(*yes) && !guards(*no) => {
                        now.after.registers
                    }
                    (true, Transfer::Leave) => {
                        (returned - abi.results) | RegisterSet::one(Register::LINK)
                    }
                    _ => self.relevant_before(pc, micro.as_ref(), transfer, now.after),
                };
                now.before = table[&pc].before | abi.ambient() | before;
                now.before = self
                    .probes_at(pc)
                    .map(Probe::registers)
                    .fold(now.before, BitOr::bitor);
                cells
                    .observed
                    .get(&pc)
                    .into_iter()
                    .flatten()
                    .for_each(|slot| now.slots.insert(*slot));
                changed |= table[&pc] != now;
                table.insert(pc, now);
            }
            changed |= self.wanted_globals.len() != wanted;
        }
        for (pc, cell) in &cells.accessed {
            if let (Storage::Global(address), Some(Micro::Store { .. })) = (cell, &code[pc].0)
                && !table[pc].after.stored
                && !opaque.contains(pc)
            {
                self.ignored_globals.insert(*address);
            }
        }
        table
    }

    /// A load that matters makes its cell matter, and a store matters if its cell does.
    fn through_memory(&mut self, micro: Option<&Micro>, cell: Option<&Storage>, now: &mut Slice) {
        match (micro, cell) {
            (Some(Micro::Load { register, .. }), Some(cell))
                if now.after.registers.contains(*register) =>
            {
                match cell {
                    Storage::Slot(index) => now.slots.insert(*index),
                    Storage::Global(address) => _ = self.wanted_globals.insert(*address),
                }
            }
            (Some(Micro::Store { .. }), _) => {
                let matters = match cell {
                    Some(Storage::Slot(index)) => {
                        let matters = now.slots.contains(*index);
                        now.slots.remove(*index);
                        matters
                    }
                    Some(Storage::Global(address)) => {
                        self.slicing.all_globals || self.wanted_globals.contains(address)
                    }
                    None => true,
                };
                now.after.stored = matters;
            }
            _ => {}
        }
    }

    fn relevant_before(
        &mut self,
        pc: u64,
        micro: Option<&Micro>,
        transfer: &Transfer,
        Relevant {
            registers: after,
            stored,
            ..
        }: Relevant,
    ) -> RegisterSet {
        let abi = self.context.program.abi();
        let Some(micro) = micro else {
            return match self.context.program.core_service(pc) {
                Some(service) => {
                    abi.passed_to(service) | RegisterSet::one(abi.core_link) | (after & abi.kept)
                }
                None => match self.context.program.dialogue() {
                    Some(it) if it.accept_at() == pc => abi.first_arguments(2),
                    _ => RegisterSet::NONE,
                },
            };
        };
        let read = |expr| RegisterSet::read_by(expr) - RegisterSet::one(Register::ANY);
        match micro {
            Micro::Assign {
                register, value, ..
            } if after.contains(*register) => (after - RegisterSet::one(*register)) | read(value),
            Micro::Assign { .. } => after,
            Micro::Load {
                register, address, ..
            } => (after - RegisterSet::one(*register)) | read(address),
            Micro::Store { address, value, .. } if stored => after | read(address) | read(value),
            Micro::Store { address, .. } => after | read(address),
            Micro::IfEqual { .. } | Micro::IfLess { .. } if self.slicing.addresses_only => after,
            Micro::IfEqual { a, b, .. } | Micro::IfLess { a, b, .. } => after | read(a) | read(b),
            Micro::System { .. } => {
                after | abi.first_arguments(3) | RegisterSet::one(Register::NUMBER)
            }
            Micro::Jump { target, .. } => match transfer {
                Transfer::Call { target: callee, .. } => {
                    (after & abi.kept) | read(target) | self.passed(*callee, after)
                }
                Transfer::Leave if read(target) != RegisterSet::one(Register::LINK) => {
                    RegisterSet::ALL
                }
                _ => after | read(target),
            },
        }
    }

    /// The arguments that matter to a callee.
    fn passed(&mut self, callee: Option<u64>, after: RegisterSet) -> RegisterSet {
        let abi = self.context.program.abi();
        match callee {
            Some(entry) if !self.unfinished.contains(&entry) => {
                let function = self.function(entry, after | abi.kept);
                function.inputs() & abi.arguments
            }
            _ => abi.arguments,
        }
    }
}
