//! What one run has done, in numbers.

use crashproof_binary::Register;
use crashproof_emulator::{Code, Instruction, Observer, STACK, State};

pub(crate) struct Tally {
    /// How often each edge was taken.
    pub counts: Vec<u32>,
    /// What each branch last compared.
    pub operands: Vec<[u64; 2]>,
    /// The most bytes of stack in use at a call.
    pub stack: u64,
}

impl Tally {
    pub fn new(code: &Code) -> Self {
        Self {
            counts: vec![0; code.edges()],
            operands: vec![[0; 2]; code.edges() / 2],
            stack: 0,
        }
    }

    pub fn edges(&self) -> impl Iterator<Item = usize> {
        (0..self.counts.len()).filter(|edge| self.counts[*edge] > 0)
    }
}

impl Observer for Tally {
    #[inline(always)]
    fn skips_stubs(&self) -> bool {
        true
    }

    #[inline(always)]
    fn instruction(&mut self, _: u64, instruction: &Instruction, state: &State) {
        if instruction.is_call() {
            let used = STACK.end.saturating_sub(state.register(Register::STACK));
            self.stack = self.stack.max(used);
        }
    }

    #[inline(always)]
    fn branch(&mut self, edge: usize, a: u64, b: u64) {
        self.counts[edge] = self.counts[edge].saturating_add(1);
        self.operands[edge / 2] = [a, b];
    }
}
