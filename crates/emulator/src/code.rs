//! A program, decoded once for all its runs.

use crashproof_binary::{DebugInfo, Program, Register, Service};

use crate::decode::{ALLOCATION_GATE, ZERO, decode};
use crate::{Instruction, Op};

pub const HARNESS: &str = "LLVMFuzzerTestOneInput";
/// The driver calls it when the harness has returned, and it exits.
const DESTRUCTORS: &str = "__crashproof_finish";

/// The runtime's function that decides whether an allocation fails.
pub const MAY_FAIL: &str = "fails";

pub struct Code {
    pub program: Program,
    pub harness: u64,
    /// The first release ran none.
    pub(crate) destructors: Option<u64>,
    pub(crate) start: u64,
    pub(crate) instructions: Vec<Instruction>,
    /// Indexed by the constant of an [`Op::Service`].
    pub(crate) services: Vec<Service>,
    branches: Vec<u64>,
}

impl Code {
    /// Gives nothing for a program without a harness.
    pub fn new(program: &Program, debug: &DebugInfo) -> Option<Self> {
        let text = (program.regions().iter()).find(|region| region.contains(program.entry()))?;
        let mut code = Self {
            program: program.clone(),
            harness: debug.address_of(HARNESS)?,
            destructors: debug.address_of(DESTRUCTORS),
            start: text.start,
            instructions: Vec::new(),
            services: Vec::new(),
            branches: Vec::new(),
        };
        for pc in (text.start..text.stop).step_by(4) {
            let mut instruction = decode(pc, program.word(pc).unwrap_or(0));
            if let Some(service) = program.core_service(pc) {
                instruction = Instruction::of(Op::Service, code.services.len() as u64);
                code.services.push(service);
            } else if instruction.op == Op::System
                && debug
                    .frames(pc)
                    .iter()
                    .any(|it| it.function.as_deref() == Some(MAY_FAIL))
            {
                instruction.constant = ALLOCATION_GATE;
            } else if instruction.op.decide(0, 0).is_some() {
                instruction.edge = u32::try_from(code.edges()).ok()?;
                code.branches.push(pc);
            }
            code.instructions.push(instruction);
        }
        for index in 0..code.instructions.len() {
            if let Some(size) = code.checked_size(&code.instructions[index]) {
                code.instructions[index].edge = size;
            }
        }
        Some(code)
    }

    /// If this calls a stub that sets a size and jumps to the core's check, that size.
    fn checked_size(&self, call: &Instruction) -> Option<u32> {
        let target = |jump: &Instruction| {
            let is_direct = jump.op == Op::Jump && jump.first == ZERO;
            self.instructions
                .get(self.index(jump.constant)..)
                .filter(|_| is_direct)
        };
        let [size, jump, ..] = target(call).filter(|_| call.is_call())? else {
            return None;
        };
        let service = target(jump)?
            .first()
            .filter(|it| it.op == Op::Service && jump.result == Register::SCRATCH)?;
        let sets_size = (size.op, size.result, size.first, size.second)
            == (Op::Add, Register::SECOND_ARGUMENT, ZERO, ZERO);
        u32::try_from(size.constant)
            .ok()
            .filter(|_| sets_size && self.services[service.constant as usize] == Service::Check)
    }

    /// Two for each branch.
    pub fn edges(&self) -> usize {
        2 * self.branches.len()
    }

    /// The address of the branch that an edge leaves.
    pub fn branch_of(&self, edge: usize) -> u64 {
        self.branches[edge / 2]
    }

    /// Whether an address is one to which a call returns.
    #[doc(hidden)]
    pub fn follows_call(&self, address: u64) -> bool {
        self.instructions
            .get(self.index(address.wrapping_sub(4)))
            .is_some_and(Instruction::is_call)
    }

    /// Every instruction, with its address.
    pub fn instructions(&self) -> impl Iterator<Item = (u64, &Instruction)> {
        (self.start..).step_by(4).zip(&self.instructions)
    }

    /// The position of an address among [`Self::instructions`], if it is one of them.
    #[inline(always)]
    pub fn index(&self, pc: u64) -> usize {
        // The bits of a misaligned address end up far out of range.
        pc.wrapping_sub(self.start).rotate_right(2) as usize
    }
}
