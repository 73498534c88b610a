//! Follows a run with terms for all that depends on the input, and notes how it could go wrong.
//!
//! A varying address is taken to be what it was in the run. That may make a solution wrong, but
//! each is run anyway.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crashproof_binary::{LARGEST_REQUEST, Register, Service};
use crashproof_emulator::{Block, Instruction, Observer, Op, State};

use super::bytes::Bytes;
use super::summary::MOST_VARYING;
use super::terms::{Term, Terms};

/// An input that is too long to vary in all its bytes does so in this many at each end.
const VARYING_END: usize = 64;
const MOST_TERMS: usize = 200_000;
/// The ends of a variable are looked for this far from an access.
const LARGEST_VARIABLE: u64 = 1 << 16;
/// An access must miss a variable by less than a redzone, or it might hit the next.
const REDZONE: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Target {
    /// The check that is called here fails.
    Check(u64),
    Edge(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Goal {
    /// Nonzero if the target is reached.
    pub condition: Term,
    /// How much of the path leads there.
    pub steps: usize,
}

#[derive(Default)]
pub(super) struct Trace {
    pub terms: Terms,
    /// Conditions that held, each once.
    pub path: Vec<Term>,
    /// The first and the last chance at each target.
    pub goals: BTreeMap<Target, [Goal; 2]>,
    on_path: HashSet<Term>,
    /// A bit for each register that varies, and for those the terms.
    varying: u32,
    registers: HashMap<Register, Term>,
    memory: Bytes,
    /// The sizes that vary, by the start of their block.
    sizes: HashMap<u64, Term>,
    /// For each check, the variable that it last checked.
    variables: HashMap<u64, Range<u64>>,
}

/// None for the register that takes discarded results.
fn bit(register: Register) -> u32 {
    1_u32.unbounded_shl(register.0.into())
}

impl Observer for Trace {
    fn start(&mut self, input: Block, _: &State) {
        let size = input.size as usize;
        let end = if size <= MOST_VARYING {
            size
        } else {
            VARYING_END
        };
        for (number, offset) in (0..end).chain(end.max(size - end)..size).enumerate() {
            let byte = self.terms.byte(number, offset);
            self.memory.store(input.start + offset as u64, 1, byte);
        }
    }

    #[inline(always)]
    fn instruction(&mut self, _: u64, instruction: &Instruction, state: &State) {
        if self.varying & instruction.registers != 0
            || instruction.op.is_access() && self.memory.may_hold(state.address(instruction), 8)
        {
            self.follow(instruction, state);
        }
    }

    fn has_seen_enough(&self) -> bool {
        !self.is_following()
    }

    fn service(&mut self, service: Service, state: &State) {
        let is_fixed = service == Service::Check && self.varying == 0 && self.sizes.is_empty();
        if is_fixed || !self.is_following() {
            return;
        }
        let [a, b, c] = state.arguments();
        let argument = |index: u8| Register(Register::FIRST_ARGUMENT.0 + index);
        match service {
            Service::Check => _ = self.check(argument(0), argument(1), state),
            Service::Copy | Service::Move => {
                self.check(argument(1), argument(2), state);
                self.check(argument(0), argument(2), state);
                self.memory.copy(a, b, c);
            }
            Service::Fill => {
                self.check(argument(0), argument(2), state);
                self.memory.forget(a, c);
            }
            Service::Allocate => {
                if let Some(size) = self.varying(Register::RESULT) {
                    self.set(Register::RESULT, None);
                    self.sizes.insert(state.heap.next_start(), size);
                    let too_large = self
                        .terms
                        .with_constant(Op::Bgeu, size, LARGEST_REQUEST + 1);
                    self.aim(Target::Check(state.caller()), too_large);
                }
            }
            Service::Measure => {
                self.set(Register::RESULT, self.sizes.get(&a).copied());
            }
            _ => {}
        }
    }
}

impl Trace {
    fn is_following(&self) -> bool {
        self.terms.len() < MOST_TERMS
    }

    fn varying(&self, register: Register) -> Option<Term> {
        (self.varying & bit(register) != 0).then(|| self.registers[&register])
    }

    fn set(&mut self, register: Register, term: Option<Term>) {
        self.varying = self.varying & !bit(register) | term.map_or(0, |_| bit(register));
        self.registers.extend(term.map(|term| (register, term)));
    }

    fn term(&mut self, register: Register, value: u64) -> Term {
        (self.varying(register)).unwrap_or_else(|| self.terms.constant(value))
    }

    #[inline(never)]
    fn follow(&mut self, instruction: &Instruction, state: &State) {
        let term = self
            .is_following()
            .then(|| self.execute(instruction, state));
        self.set(
            instruction.result,
            term.flatten().filter(|term| self.terms.varies(*term)),
        );
    }

    /// Gives the result, if it varies.
    fn execute(&mut self, instruction: &Instruction, state: &State) -> Option<Term> {
        let Instruction {
            op, first, second, ..
        } = *instruction;
        if let Some((size, signed)) = op.loads() {
            return self.load(state.address(instruction), size, signed, state);
        }
        if let Some(size) = op.stores() {
            let address = state.address(instruction);
            self.memory.forget(address, size);
            let word = self.varying(second)?;
            self.memory.store(address, size, word);
            return None;
        }
        self.varying(first).or(self.varying(second))?;
        let (a, b) = state.operands(instruction);
        if let Some(taken) = op.decide(a, state.register(second)) {
            let (x, y) = (
                self.term(first, a),
                self.term(second, state.register(second)),
            );
            let yes = self.terms.apply(op, x, y);
            let sides = [self.terms.with_constant(Op::Xor, yes, 1), yes];
            let (this, other) = (usize::from(taken), usize::from(!taken));
            if self.on_path.insert(sides[this]) {
                self.aim(
                    Target::Edge(instruction.edge as usize + other),
                    sides[other],
                );
                self.path.push(sides[this]);
            }
            return None;
        }
        op.compute(a, b)?;
        let (x, y) = (self.term(first, a), self.term(second, b));
        Some(self.terms.apply(op, x, y))
    }

    fn aim(&mut self, target: Target, condition: Term) {
        let steps = self.path.len();
        let goal = Goal { condition, steps };
        if self.terms.varies(condition) {
            self.goals.entry(target).or_insert([goal; 2])[1] = goal;
        }
    }

    fn load(&mut self, address: u64, size: u64, signed: bool, state: &State) -> Option<Term> {
        self.memory.may_hold(address, size).then_some(())?;
        let stored = |byte: u64| self.memory.get(address.wrapping_add(byte));
        (0..size).find_map(stored)?;
        let bytes = state.memory.read(address, size)?;
        let whole =
            stored(0).filter(|(word, _)| (0..size).all(|byte| stored(byte) == Some((*word, byte))));
        let terms = &mut self.terms;
        let word = whole.map(|(word, _)| word).unwrap_or_else(|| {
            (0..size).fold(terms.constant(0), |sum, byte| {
                let value = match stored(byte) {
                    Some((word, index)) => {
                        let shifted = terms.with_constant(Op::Srl, word, 8 * index);
                        terms.with_constant(Op::And, shifted, 0xff)
                    }
                    None => terms.constant(bytes[byte as usize].into()),
                };
                let placed = terms.with_constant(Op::Sll, value, 8 * byte);
                terms.apply(Op::Or, sum, placed)
            })
        });
        let spare = 64 - 8 * size;
        let raised = terms.with_constant(Op::Sll, word, spare);
        Some(terms.with_constant(if signed { Op::Sra } else { Op::Srl }, raised, spare))
    }

    /// Aims at an access that leaves the object in which it now lies.
    fn check(&mut self, address: Register, size: Register, state: &State) -> Option<()> {
        let (first, count) = (state.register(address), state.register(size));
        let varies = self.varying(address).or(self.varying(size)).is_some();
        (varies || !self.sizes.is_empty()).then_some(())?;
        let block = state.heap.nearest(first);
        let room = block.and_then(|block| self.sizes.get(&block.start).copied());
        (varies || room.is_some()).then_some(())?;
        let object = block.map_or_else(|| self.variable(first, state), |block| block.range());
        let room = room.unwrap_or_else(|| self.terms.constant(object.end - object.start));
        let (first, count) = (self.term(address, first), self.term(size, count));

        let terms = &mut self.terms;
        let offset = terms.with_constant(Op::Sub, first, object.start);
        let left = terms.apply(Op::Sub, room, offset);
        let (outside, too_long) = (
            terms.apply(Op::Bltu, room, offset),
            terms.apply(Op::Bltu, left, count),
        );
        let (misses, counts) = (
            terms.apply(Op::Or, outside, too_long),
            terms.with_constant(Op::Bne, count, 0),
        );
        let mut condition = terms.apply(Op::And, misses, counts);
        if block.is_none() {
            let shifted = terms.with_constant(Op::Add, offset, REDZONE);
            let is_near =
                terms.with_constant(Op::Bltu, shifted, object.end - object.start + 2 * REDZONE);
            condition = terms.apply(Op::And, condition, is_near);
        }
        self.aim(Target::Check(state.caller()), condition);
        Some(())
    }

    /// The addressable bytes around an address of the stack or the image.
    fn variable(&mut self, address: u64, state: &State) -> Range<u64> {
        let known = self.variables.entry(state.caller()).or_default();
        if !known.contains(&address) {
            let bad = |from, size| state.memory.first_unaddressable(from, size);
            let lowest = address.saturating_sub(LARGEST_VARIABLE);
            let below = (lowest..address).rev().find(|at| bad(*at, 1).is_some());
            let above = bad(address, LARGEST_VARIABLE);
            *known = below.map_or(lowest, |at| at + 1)
                ..above.unwrap_or(address.saturating_add(LARGEST_VARIABLE));
        }
        known.clone()
    }
}
