//! Reads from a path the numbers that a hint speaks of, and keeps its ghosts.

use crashproof_binary::View;
use crashproof_hints::{Claim, Ghost, Observation, Probe, Span, Theory};
use crashproof_logic::{Reshape, Resource, Slot, Step, Term, Var};

use super::{Path, Split};
use crate::flow::Registers;

/// Those of each call with ghosts follow, outermost first.
const GLOBAL_GHOSTS: Slot = Slot(1 << 15);
const GHOST_SLOTS: u32 = 1 << 14;

/// What a probe has seen.
pub(crate) struct Observed {
    /// `None` for what is to be found later.
    pub values: Vec<Option<Term>>,
    /// The first expression that names no memory that is known, and its value, which is arbitrary.
    pub unreadable: Option<(Span, Var)>,
}

impl Observed {
    pub fn results(&self, probe: &Probe) -> Vec<Term> {
        let values = Vec::from_iter(self.values.iter().map(|v| v.clone().unwrap_or_default()));
        probe
            .results
            .iter()
            .map(|result| result.substitute(Var(1), &values))
            .collect()
    }
}

impl Path<'_> {
    pub fn observe(&mut self, probe: &Probe) -> Result<Observed, Split> {
        let (mut values, mut unreadable) = (Vec::new(), None);
        for (observation, span) in &probe.observations {
            let known = Vec::from_iter(
                values
                    .iter()
                    .map(|v: &Option<Term>| v.clone().unwrap_or_default()),
            );
            let value = self.observation(observation, &|term| term.substitute(Var(1), &known))?;
            values.push(match value {
                None if *observation != Observation::Found => {
                    let value = self.arbitrary();
                    unreadable = unreadable.or(value.as_var().map(|var| (*span, var)));
                    Some(value)
                }
                value => value,
            });
        }
        Ok(Observed { values, unreadable })
    }

    fn observation(
        &mut self,
        observation: &Observation,
        at: &dyn Fn(&Term) -> Term,
    ) -> Result<Option<Term>, Split> {
        Ok(match observation {
            Observation::Register(register, signed) => {
                self.name_registers(Registers::one(*register), *signed);
                self.restate(*register, *signed);
                self.register(*register).cloned()
            }
            Observation::Load(address, view) => self.value_at(&at(address), *view)?,
            Observation::Contents(pointer, view) | Observation::Position(pointer, view) => {
                let pointer = at(pointer);
                self.reveal(&pointer)?;
                let found = self
                    .locate(&pointer, &pointer)
                    .and_then(|slot| self.array_at(slot, &pointer, *view));
                let is_contents = matches!(observation, Observation::Contents(..));
                found.map(|(contents, position)| if is_contents { contents } else { position })
            }
            Observation::Size(pointer) | Observation::Offset(pointer) => {
                let pointer = at(pointer);
                self.reveal(&pointer)?;
                let is_size = matches!(observation, Observation::Size(_));
                let extent = self.extent_of(&pointer);
                extent.map(|(first, last)| {
                    if is_size {
                        last - first
                    } else {
                        pointer - first
                    }
                })
            }
            Observation::Ghost(ghost) => {
                self.ghost(*ghost).map(|(_, all, index)| all[index].clone())
            }
            Observation::Call(function, operands) => {
                self.call(*function, &Vec::from_iter(operands.iter().map(at)))
            }
            Observation::Found => None,
            Observation::Arbitrary => Some(self.arbitrary()),
        })
    }

    /// What a load would see.
    pub fn value_at(&mut self, address: &Term, view: View) -> Result<Option<Term>, Split> {
        self.reveal(address)?;
        let last = address + i128::from(view.bits / 8);
        let Some(slot) = self.locate(address, &last) else {
            return Ok(None);
        };
        let is_element = self.array_around(slot, address, &last).is_some();
        let value = self.note_value(slot, address, view);
        if is_element && value.is_some() {
            self.reshape(Reshape::DropNotes(vec![0]), slot);
        }
        Ok(value.map(|value| match self.rough_range(&value).single() {
            Some(only) if value.as_constant().is_none() => {
                self.pin_everywhere(&value);
                Term::constant(only)
            }
            _ => value,
        }))
    }

    fn innermost_ghosts(&self) -> Option<Slot> {
        let slots = self.state.memory.iter().map(|(slot, _)| *slot);
        slots
            .filter(|slot| (1..GHOST_SLOTS).contains(&slot.0.wrapping_sub(GLOBAL_GHOSTS.0)))
            .max()
    }

    /// Its slot, all that the slot holds, and its position there.
    fn ghost(&self, ghost: Ghost) -> Option<(Slot, &Vec<Term>, usize)> {
        let (slot, index) = match ghost {
            Ghost::Global(index) => (GLOBAL_GHOSTS, index),
            Ghost::Local(index) => (self.innermost_ghosts()?, index),
        };
        match self.state.resource(slot)? {
            Resource::Predicate(_, all) if index < all.len() => Some((slot, all, index)),
            _ => None,
        }
    }

    fn put_ghosts(&mut self, slot: Slot, values: Vec<Term>) {
        self.forget_resource(slot);
        let position = self
            .subject
            .hints
            .theory
            .position(Claim::Fold(Theory::ghosts(values.len()), true));
        let step = Step::UseLemma(
            position.expect("ghosts have a predicate"),
            values,
            Vec::new(),
            vec![slot],
        );
        let _ = self.attempt(step);
    }

    pub fn forget_resource(&mut self, slot: Slot) {
        let _ = self.attempt(Step::UseReshape(Reshape::Reslot, vec![slot], Vec::new()));
    }

    pub fn begin_global_ghosts(&mut self) {
        let values =
            Vec::from_iter((0..self.subject.hints.global_ghosts).map(|_| self.arbitrary()));
        if !values.is_empty() {
            self.put_ghosts(GLOBAL_GHOSTS, values);
        }
    }

    /// Gives their slot, if there are any.
    pub fn begin_local_ghosts(&mut self, values: Vec<Term>) -> Option<Slot> {
        let slot = Slot(self.innermost_ghosts().unwrap_or(GLOBAL_GHOSTS).0 + 1);
        (!values.is_empty())
            .then(|| self.put_ghosts(slot, values))
            .map(|()| slot)
    }

    pub fn set_ghost(&mut self, ghost: Ghost, value: Term) -> Option<()> {
        let (slot, all, index) = self.ghost(ghost)?;
        let mut values = all.clone();
        values[index] = value;
        self.put_ghosts(slot, values);
        Some(())
    }

    /// Fails unless the index and the element are provably in range.
    pub fn set_ghost_element(&mut self, ghost: Ghost, index: &Term, element: &Term) -> Option<()> {
        let (_, all, own) = self.ghost(ghost)?;
        let arguments = vec![all[own].clone(), index.clone(), element.clone()];
        let position = self.subject.hints.theory.position(Claim::Update)?;
        let step = Step::UseLemma(position, arguments, Vec::new(), Vec::new());
        self.establish_needs(&step);
        let contents = Term::var(self.state.next_var);
        self.attempt(step).ok()?;
        self.beyond.mark_frame(&contents);
        self.set_ghost(ghost, contents)
    }
}
