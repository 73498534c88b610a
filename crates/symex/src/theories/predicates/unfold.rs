//! The instances of predicates that a path holds, and their unfolding.

use crashproof_logic::{DefinitionId, Fact, Resource, Slot, Step, Term, Var};
use crashproof_spec::shapes::Role;
use crashproof_spec::{Claim, Definition};

use crate::quantifiers;
use crate::state::{Path, Split, mentions};

/// Holds an assertion between its proof and its use.
pub const ASSERTED: Slot = Slot((1 << 15) - 1);
/// Of predicates in each other.
pub const DEEPEST: u32 = 24;

pub fn definition_of<'a>(path: &Path<'a>, id: DefinitionId) -> Option<&'a Definition> {
    path.context.hints.theory.predicate(id)
}

/// Those that the program may need, and so not ghosts, an assertion, or what a fold has `claimed`.
pub fn instances(path: &Path, claimed: &[Slot]) -> Vec<(Slot, DefinitionId, Vec<Term>)> {
    let memory = path
        .state
        .memory
        .iter()
        .filter(|(slot, _)| *slot < ASSERTED && !claimed.contains(slot));
    let instance = |(slot, resource): &(Slot, Resource)| match resource {
        Resource::Predicate(id, arguments) if Role::of(*id).is_none() => {
            Some((*slot, *id, arguments.clone()))
        }
        _ => None,
    };
    memory.filter_map(instance).collect()
}

/// Which side of a definition applies, by arithmetic alone.
fn decided_side(path: &Path, definition: &Definition, arguments: &[Term]) -> Option<bool> {
    let applies = |so: &bool| path.holds(&definition.side_guard(*so).substitute(Var(1), arguments));
    [true, false].into_iter().find(applies)
}

pub fn decide_side(
    path: &mut Path,
    definition: &Definition,
    arguments: &[Term],
) -> Result<bool, Split> {
    let guard = |so| definition.side_guard(so).substitute(Var(1), arguments);
    let known = decided_side(path, definition, arguments);
    let known = known.or_else(|| {
        [true, false]
            .into_iter()
            .find(|so| quantifiers::establish(path, &guard(*so)))
    });
    known.ok_or_else(|| Split(guard(true)))
}

pub fn unfold(path: &mut Path, slot: Slot, so: bool) -> Option<()> {
    let Resource::Predicate(id, arguments) = path.state.resource(slot)?.clone() else {
        return None;
    };
    let position = path.context.hints.theory.position(Claim::Unfold(id, so))?;
    let puts = path.free_slots(definition_of(path, id)?.side(so).resources.len());
    path.attempt(Step::UseLemma(position, arguments, vec![slot], puts))
        .ok()
}

/// Unfolds what costs nothing to: a choice that is decided, and a structure that is empty.
pub fn unfold_decided(path: &mut Path, claimed: &[Slot], is_affected: &dyn Fn(&Fact) -> bool) {
    let known = path.state.known.next_fact();
    let mut seen = Vec::new();
    while let Some(instance) = instances(path, claimed)
        .into_iter()
        .find(|instance| !seen.contains(instance))
    {
        let (slot, id, arguments) = &instance;
        let is_new = path.state.known.next_fact() > known;
        if let Some(definition) = definition_of(path, *id)
            && (is_new || is_affected(&definition.guard.substitute(Var(1), arguments)))
            && let Some(so) = decided_side(path, definition, arguments)
            && (definition.name.is_none() || definition.side(so).resources.is_empty())
            && unfold(path, *slot, so).is_some()
        {
            continue;
        }
        seen.push(instance);
    }
}

pub fn unfold_decided_by(path: &mut Path, fact: &Fact) {
    let vars = || fact.terms().iter().flat_map(Term::vars);
    unfold_decided(path, &[], &|guard| {
        guard.terms()[0].as_constant().is_some() || vars().any(|var| mentions(guard, var))
    });
}

/// The name of the predicate that begins at a pointer.
pub fn holder_of(path: &Path, pointer: &Term) -> Option<String> {
    let mut own = instances(path, &[])
        .into_iter()
        .filter(|instance| instance.2.first() == Some(pointer));
    own.find_map(|(_, id, _)| definition_of(path, id)?.name.clone())
}
