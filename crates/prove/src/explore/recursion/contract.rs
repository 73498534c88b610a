//! The contract of a recursive function.
//!
//! Its entry is an invariant over the arguments and the memory of the outermost call, with more
//! parameters for what the calling convention passes. The frames of the inner callers, and the
//! blocks that they allocated, stay aside.

use std::rc::Rc;

use crashproof_binary::Register;
use crashproof_logic::{
    Edit, Fact, Int, Name, Note, Object, Resource, Saying, Sketch, Term, Var, le,
};

use super::depth::Room;
use super::stack::Cut;
use crate::flow::{INSTRUCTION_SIZE, Registers};
use crate::join::Invariant;
use crate::path::{Path, STACK};

pub(super) const STACK_ALIGNMENT: i128 = 16;

/// The registers that a function must give back, and whose values mean nothing to it.
pub(super) fn preserved() -> Registers {
    Registers::saved() - Registers::one(Register::STACK) - Registers::one(Register(4))
}

/// The parameters that follow those of the entry's invariant.
pub(crate) struct Linkage {
    /// The ends of the free stack.
    pub bottom: Term,
    pub top: Term,
    pub back: Term,
    preserved: Vec<(Register, Term)>,
}

impl Linkage {
    pub fn new(first: Var) -> Self {
        let parameter = |index| Term::var(first.advance(index));
        Self {
            bottom: parameter(0) * STACK_ALIGNMENT,
            top: parameter(1) * STACK_ALIGNMENT,
            back: parameter(2) * i128::from(INSTRUCTION_SIZE),
            preserved: preserved().iter().zip((3..).map(parameter)).collect(),
        }
    }

    /// Their values on a path whose stack is cut.
    pub fn arguments(path: &Path) -> Option<Vec<Term>> {
        let (stack, alignment) = (path.object(STACK), Int::new(STACK_ALIGNMENT));
        let instruction = Int::new(INSTRUCTION_SIZE.into());
        let addresses = [
            stack.start.divide(&alignment),
            stack.stop.divide(&alignment),
            path.register(Register::LINK)?.divide(&instruction),
        ];
        let values = preserved().iter().map(|r| path.register(r).cloned());
        addresses.into_iter().chain(values).collect()
    }

    pub fn size(&self) -> Term {
        &self.top - &self.bottom
    }

    /// Adds the free stack and the registers that a call keeps.
    fn link(&self, mut sketch: Sketch) -> Sketch {
        let Self { bottom, top, .. } = self;
        let registers = &mut sketch.changed_registers;
        registers.push((Register::STACK, top.clone()));
        registers.extend(self.preserved.iter().cloned());
        let notes = [Note::new(bottom, top, Saying::Addressable)];
        let stack = Resource::Bytes(Object::new(bottom, top, true, notes));
        sketch.edits.push(Edit::Put(STACK, stack));
        sketch
    }

    /// The whole entry, for calls that begin with no more than the free stack `outermost`.
    pub fn entry(&self, sketch: Sketch, outermost: &Object, room: &[Fact]) -> Sketch {
        let mut sketch = self.link(sketch);
        sketch.parameters += 3 + self.preserved.len() as u32;
        (sketch.changed_registers).push((Register::LINK, self.back.clone()));
        let inside = [
            le(&outermost.start, &self.bottom),
            le(&self.top, &outermost.stop),
        ];
        (sketch.facts).extend(inside.into_iter().chain(room.iter().cloned()));
        sketch
    }

    pub fn exit(&self, sketch: Sketch) -> Sketch {
        Sketch {
            pc: self.back.clone(),
            ..self.link(sketch)
        }
    }
}

/// What the calls of a contract need of it, beside its invariants.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Interface {
    /// The result registers that matter.
    pub results: Registers,
    /// The arguments that point to a variable of an inner caller.
    pub lent: Registers,
}

impl Interface {
    pub fn outputs(self) -> Registers {
        self.results | Registers::saved()
    }
}

pub(super) struct Contract {
    pub name: Name,
    pub invariant: Rc<Invariant>,
    pub room: Room,
    /// The contract as the checker sees it.
    pub expanded: crashproof_logic::Contract,
}

impl Contract {
    /// Puts a path whose stack is cut into the entry's shape, and gives its arguments.
    pub fn admit(&self, scope: &Path, path: &mut Path) -> Option<Vec<Term>> {
        let arrival = self.invariant.admit(scope, path)?;
        Some([arrival.arguments, Linkage::arguments(path)?].concat())
    }
}

/// Prepares a path for a call by contract.
pub(in crate::explore) fn hand_over(path: &mut Path, lent: Registers) -> Option<Cut> {
    path.name_registers(preserved(), false);
    Cut::make(path, lent)
}
