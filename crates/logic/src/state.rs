//! The symbolic state of one path, and assertions about it. Mirrors `State.v`.

use crashproof_binary::{Dialogue, HIGHEST_ADDRESS, LOWEST_ADDRESS, Register, STACK_SIZE};

use crate::{
    Code, Edit, Fact, Int, Knowledge, Name, Note, Object, Outcome, Proof, Reason, Registers,
    Resource, Saying, Sketch, Slot, Slots, Term, Var, drop_notes, first_unproved, le, require,
    resource_entails, same, take,
};

/// The variables for the input of a dialogue.
pub(crate) const CONTENTS: Var = Var(2);
pub(crate) const SIZE: Var = Var(3);

/// Adds the input to the first state.
fn add_input(state: &mut State, dialogue: Dialogue, slot: Slot) {
    let (first, size) = (Term::constant(dialogue.inbox), Term::var(SIZE));
    let last = &first + &size;
    let sayings = [
        Saying::Contents(CONTENTS.into(), first.clone()),
        Saying::Addressable,
    ];
    let notes = sayings.map(|says| Note::new(&first, &last, says));
    let input = Resource::Bytes(Object::new(&first, &last, false, notes));
    state.memory.insert(0, (slot, input));
    state.known.learn(Fact::Ge(size.clone()));
    (state.known).learn(le(&size, &Term::constant(Dialogue::INBOX_SIZE)));
    state.regs.set(Dialogue::SIZE_REGISTER, Some(size));
    state.next_var = SIZE.advance(1);
}

/// Every term in a state mentions only variables below `next_var`. Clones are cheap.
#[derive(Clone, Debug)]
pub struct State {
    pub pc: Term,
    pub regs: Registers,
    pub memory: Slots,
    pub known: Knowledge,
    pub next_var: Var,
    /// The labels and contracts whose own body this is, until it executes an instruction.
    pub waiting: Vec<Name>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Assertion {
    /// Of parameters.
    pub count: u32,
    pub location: Term,
    pub values: Vec<(Register, Term)>,
    pub owned: Slots,
    pub stated: Vec<Fact>,
}

impl Assertion {
    /// For an assertion whose parameters begin at `base`.
    pub fn scoped(&self, base: Var) -> bool {
        let next = base.advance(self.count);
        self.location.scoped(next)
            && self.values.iter().all(|(_, term)| term.scoped(next))
            && self.owned.iter().all(|(_, resource)| resource.scoped(next))
            && self.stated.iter().all(|fact| fact.scoped(next))
    }

    pub fn substitute(&self, base: Var, args: &[Term]) -> Assertion {
        Assertion {
            count: self.count,
            location: self.location.substitute(base, args),
            values: self
                .values
                .iter()
                .map(|(r, t)| (*r, t.substitute(base, args)))
                .collect(),
            owned: self
                .owned
                .iter()
                .map(|(s, r)| (*s, r.substitute(base, args)))
                .collect(),
            stated: self
                .stated
                .iter()
                .map(|fact| fact.substitute(base, args))
                .collect(),
        }
    }
}

impl State {
    /// Variable 1 is a sixteenth of the stack's end. Slot 1 is the stack, and the segments follow.
    pub fn initial(code: &dyn Code) -> Option<State> {
        let top = Term::var(Var(1)) * 16;
        let bottom = &top - Int::from(STACK_SIZE);
        let stack = Object::new(
            &bottom,
            &top,
            true,
            [Note::new(&bottom, &top, Saying::Addressable)],
        );
        let mut memory = vec![(Slot(1), Resource::Bytes(stack))];
        let mut low = 0;
        for (region, slot) in code.regions().iter().zip(2..) {
            require(low <= region.start && region.start <= region.stop)?;
            low = region.stop;
            let (first, last) = (&Term::constant(region.start), &Term::constant(region.stop));
            let sayings = [Saying::Image(Term::ZERO), Saying::Addressable];
            let notes = sayings.map(|says| Note::new(first, last, says));
            let object = Object::new(first, last, region.writable, notes);
            memory.push((Slot(slot), Resource::Bytes(object)));
        }
        require(low <= LOWEST_ADDRESS)?;
        let mut known = Knowledge::default();
        known.learn(le(&Term::constant(LOWEST_ADDRESS), &bottom));
        known.learn(le(&top, &Term::constant(HIGHEST_ADDRESS - 1)));
        let mut regs = Registers::of(code.architecture());
        regs.set(Register::STACK, Some(top));
        let pc = Term::constant(code.ordinary_start());
        let free = Slot(memory.len() as u32 + 1);
        let mut state = State {
            pc,
            regs,
            memory,
            known,
            next_var: Var(2),
            waiting: Vec::new(),
        };
        if let Some(dialogue) = code.dialogue() {
            add_input(&mut state, dialogue, free);
        }
        Some(state)
    }

    /// The first resource in a slot.
    pub fn resource(&self, slot: Slot) -> Option<&Resource> {
        self.memory
            .iter()
            .find(|(other, _)| *other == slot)
            .map(|(_, resource)| resource)
    }

    pub fn object(&self, slot: Slot) -> Option<&Object> {
        self.resource(slot)?.as_object()
    }

    pub fn discharge(&self, goals: &[Fact], proofs: &[Proof]) -> Outcome<()> {
        match first_unproved(|goal, proof| self.known.proves(goal, proof), goals, proofs) {
            None => Ok(()),
            Some(position) => Err(Reason::Unproved(position, goals.get(position).cloned())),
        }
    }

    /// Learns facts about `count` new variables. A failure changes nothing.
    pub fn assume(&mut self, count: u32, facts: Vec<Fact>) -> Outcome<()> {
        let next = self.next_var.advance(count);
        require(facts.iter().all(|fact| fact.scoped(next))).ok_or(Reason::OutOfScope)?;
        self.known.learn_all(facts);
        self.next_var = next;
        Ok(())
    }

    fn expand_edit(&self, edit: &Edit) -> Option<(Slot, Resource)> {
        Some(match edit {
            Edit::Put(slot, resource) => (*slot, resource.clone()),
            Edit::Keep(slot) => (*slot, self.resource(*slot)?.clone()),
            Edit::Edit(slot, dropped, added) => {
                let object = self.object(*slot)?;
                let notes = added
                    .iter()
                    .cloned()
                    .chain(drop_notes(dropped, &object.notes));
                (*slot, Resource::Bytes(object.with_notes(notes)))
            }
        })
    }

    pub fn expand(&self, sketch: &Sketch) -> Assertion {
        let kept = |register: &Register| Some((*register, self.regs.get(*register)?.clone()));
        let kept = sketch.kept_registers.iter().filter_map(kept);
        Assertion {
            count: sketch.parameters,
            location: sketch.pc.clone(),
            values: kept
                .chain(sketch.changed_registers.iter().cloned())
                .collect(),
            owned: sketch
                .edits
                .iter()
                .filter_map(|edit| self.expand_edit(edit))
                .collect(),
            stated: sketch.facts.clone(),
        }
    }

    /// The state that an assertion describes, with the next variables as its parameters.
    pub fn enter(
        &self,
        assertion: &Assertion,
        frame: &[(Slot, Resource)],
        blocked: &[Name],
    ) -> State {
        let mut regs = Registers::of(self.regs.architecture());
        for (register, term) in assertion.values.iter().rev() {
            regs.set(*register, Some(term.clone()));
        }
        let mut known = self.known.clone();
        known.learn_all(assertion.stated.iter().cloned());
        State {
            pc: assertion.location.clone(),
            regs,
            memory: [&assertion.owned, frame].concat(),
            known,
            next_var: self.next_var.advance(assertion.count),
            waiting: [blocked, &self.waiting].concat(),
        }
    }

    /// What must be proved for the state to satisfy an assertion, and the resources left over.
    pub fn satisfies(&self, assertion: &Assertion) -> Option<(Vec<Fact>, Slots)> {
        let mut goals = Vec::from_iter(same(&self.pc, &assertion.location));
        for (register, wanted) in &assertion.values {
            goals.extend(same(self.regs.get(*register)?, wanted));
        }
        let mut frame = self.memory.clone();
        for (slot, wanted) in &assertion.owned {
            goals.extend(resource_entails(&take(*slot, &mut frame)?, wanted)?);
        }
        goals.extend_from_slice(&assertion.stated);
        Some((goals, frame))
    }
}
