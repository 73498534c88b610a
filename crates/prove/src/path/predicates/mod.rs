//! Predicates over memory. They are folded where a hint asserts one, and unfolded where the program
//! touches what one holds.

mod fold;
mod holes;
mod regions;

use crashproof_hints::{Claim, Definition, HOLE};
use crashproof_logic::{DefinitionId, Fact, Resource, Slot, Step, Term, Var};

use super::quantified::mentions;
use super::{Path, Split, anchor};
pub(crate) use fold::Unmet;

/// Holds an assertion between its proof and its use.
pub(crate) const ASSERTED: Slot = Slot((1 << 15) - 1);
/// Of predicates in each other.
const DEEPEST: u32 = 24;

/// Whether an address is some offset from a pointer, by its spelling.
fn is_based_on(address: &Term, pointer: &Term) -> bool {
    let parts = pointer.coefficients();
    !parts.is_empty()
        && parts
            .iter()
            .all(|(var, factor)| address.coefficient(*var) == *factor)
}

impl<'a> Path<'a> {
    fn definition(&self, id: DefinitionId) -> Option<&'a Definition> {
        self.subject.hints.theory.predicate(id)
    }

    /// Those that the program may need, and so not ghosts or an assertion.
    fn instances(&self) -> Vec<(Slot, DefinitionId, Vec<Term>)> {
        let memory = self
            .state
            .memory
            .iter()
            .filter(|(slot, _)| *slot < ASSERTED && !self.spoken_for.contains(slot));
        let instance = |(slot, resource): &(Slot, Resource)| match resource {
            Resource::Predicate(id, arguments) => Some((*slot, *id, arguments.clone())),
            _ => None,
        };
        memory.filter_map(instance).collect()
    }

    /// Which side of a definition applies, by arithmetic alone.
    fn side(&self, definition: &Definition, arguments: &[Term]) -> Option<bool> {
        let applies =
            |so: &bool| self.holds(&definition.side_guard(*so).substitute(Var(1), arguments));
        [true, false].into_iter().find(applies)
    }

    fn decide_side(&mut self, definition: &Definition, arguments: &[Term]) -> Result<bool, Split> {
        let guard = |so| definition.side_guard(so).substitute(Var(1), arguments);
        let known = self.side(definition, arguments);
        let known = known.or_else(|| {
            [true, false]
                .into_iter()
                .find(|so| self.establish(&guard(*so)))
        });
        known.ok_or_else(|| Split(guard(true)))
    }

    fn unfold(&mut self, slot: Slot, so: bool) -> Option<()> {
        let Resource::Predicate(id, arguments) = self.state.resource(slot)?.clone() else {
            return None;
        };
        let position = self.subject.hints.theory.position(Claim::Unfold(id, so))?;
        let puts = self.free_slots(self.definition(id)?.side(so).resources.len());
        self.attempt(Step::UseLemma(position, arguments, vec![slot], puts))
            .ok()
    }

    /// Unfolds what costs nothing to: a choice that is decided, and a structure that is empty.
    fn unfold_decided(&mut self, is_affected: &dyn Fn(&Fact) -> bool) {
        let known = self.state.known.next_fact();
        let mut seen = Vec::new();
        while let Some(instance) = self
            .instances()
            .into_iter()
            .find(|instance| !seen.contains(instance))
        {
            let (slot, id, arguments) = &instance;
            let is_new = self.state.known.next_fact() > known;
            if let Some(definition) = self.definition(*id)
                && (is_new || is_affected(&definition.guard.substitute(Var(1), arguments)))
                && let Some(so) = self.side(definition, arguments)
                && (definition.name.is_none() || definition.side(so).resources.is_empty())
                && self.unfold(*slot, so).is_some()
            {
                continue;
            }
            seen.push(instance);
        }
    }

    pub(super) fn unfold_decided_by(&mut self, fact: &Fact) {
        let vars = || fact.terms().iter().flat_map(Term::vars);
        self.unfold_decided(&|guard| {
            guard.terms()[0].as_constant().is_some() || vars().any(|var| mentions(guard, var))
        });
    }

    /// Assumes the assertion that the path holds.
    pub fn use_assertion(&mut self) {
        if self.unfold(ASSERTED, true).is_some() {
            self.propagate();
            self.unfold_decided(&|_| true);
            self.take_back_loans();
        }
    }

    /// The name of the predicate that begins at a pointer.
    pub fn holder_of(&self, pointer: &Term) -> Option<String> {
        let mut own = self
            .instances()
            .into_iter()
            .filter(|instance| instance.2.first() == Some(pointer));
        own.find_map(|(_, id, _)| self.definition(id)?.name.clone())
    }

    /// Unfolds the predicates that hold an address.
    pub(super) fn reveal(&mut self, address: &Term) -> Result<(), Split> {
        for _ in 0..DEEPEST {
            if !self.subject.is_hinted
                || address.as_constant().is_some()
                || anchor(&self.state.memory, address).is_some()
            {
                break;
            }
            let holds_it = |(_, id, arguments): &(_, DefinitionId, Vec<Term>)| match *id {
                HOLE => holes::parts(arguments)
                    .is_some_and(|(whole, _)| is_based_on(address, &whole.1[0])),
                _ => arguments
                    .iter()
                    .any(|argument| is_based_on(address, argument)),
            };
            let found = self
                .instances()
                .into_iter()
                .filter(holds_it)
                .min_by_key(|(_, id, _)| *id == HOLE);
            let Some((slot, id, arguments)) = found else {
                break;
            };
            let opened = match self.definition(id) {
                Some(definition) => {
                    let so = self.decide_side(definition, &arguments)?;
                    self.unfold(slot, so)
                }
                None => match self.fill_hole(slot, 0) {
                    Err(Unmet::Split(split)) => return Err(split),
                    filled => filled.ok().map(drop),
                },
            };
            if opened.is_none() {
                break;
            }
            self.propagate();
            self.unfold_decided(&|_| true);
        }
        Ok(())
    }
}
