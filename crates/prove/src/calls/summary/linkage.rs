//! What the calling convention passes, as parameters of a contract.

use crashproof_binary::{Abi, Register, RegisterSet, Returns};
use crashproof_logic::{
    Edit, Fact, Int, Note, Object, Resource, Saying, Sketch, Term, Var, between, le,
};
use crashproof_symex::state::{Path, STACK};

use crate::engine::Engine;

/// The registers of which the invariant at a function's entry speaks: all that matter but those here.
pub fn inputs(engine: &mut Engine, entry: u64, outputs: RegisterSet) -> RegisterSet {
    let linked = RegisterSet::of(&[Register::STACK, Register::LINK]) | engine.abi().preserved();
    engine.cfgs.function(entry, outputs).inputs() - linked
}

/// The parameters that follow those of the entry's invariant.
pub struct Linkage {
    /// The ends of the free stack.
    pub bottom: Term,
    pub top: Term,
    pub back: Term,
    returns: Returns,
    preserved: Vec<(Register, Term)>,
}

impl Linkage {
    pub fn new(abi: &Abi, first: Var) -> Self {
        let parameter = |index| Term::var(first.advance(index));
        Self {
            bottom: parameter(0) * abi.stack_alignment,
            top: parameter(1) * abi.stack_alignment,
            back: parameter(2) * i128::from(abi.instruction_alignment),
            returns: abi.returns,
            preserved: abi.preserved().iter().zip((3..).map(parameter)).collect(),
        }
    }

    /// Their values on a path whose stack is cut.
    pub fn arguments(path: &Path) -> Option<Vec<Term>> {
        let (stack, abi) = (path.object(STACK), path.abi());
        let alignment = Int::new(abi.stack_alignment);
        let instruction = Int::new(abi.instruction_alignment.into());
        let addresses = [
            stack.start.divide(&alignment),
            stack.stop.divide(&alignment),
            path.register(Register::LINK)?.divide(&instruction),
        ];
        let values = abi.preserved().iter().map(|r| path.register(r).cloned());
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
    pub fn entry(&self, sketch: Sketch, outermost: &Object, stack_bound: &[Fact]) -> Sketch {
        let mut sketch = self.link(sketch);
        sketch.parameters += 3 + self.preserved.len() as u32;
        (sketch.changed_registers).push((Register::LINK, self.back.clone()));
        let inside = [
            le(&outermost.start, &self.bottom),
            le(&self.top, &outermost.stop),
        ];
        (sketch.facts).extend(inside.into_iter().chain(stack_bound.iter().cloned()));
        if let Returns::Below(limit) = self.returns {
            sketch.facts.extend(between(0, &self.back, limit - 1));
        }
        sketch
    }

    pub fn exit(&self, sketch: Sketch) -> Sketch {
        Sketch {
            pc: self.back.clone(),
            ..self.link(sketch)
        }
    }
}
