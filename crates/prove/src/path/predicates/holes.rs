//! Structures with a hole: a list up to some node, or a tree without one subtree.

use crashproof_hints::{Claim, HOLE};
use crashproof_logic::{DefinitionId, Resource, Slot, Term};

use super::fold::{Folded, Folding, Unmet};
use crate::path::{Gap, Path};

pub(super) type Instance = (DefinitionId, Vec<Term>);

/// The whole and the part, from the arguments of a hole.
pub(super) fn parts(arguments: &[Term]) -> Option<(Instance, Instance)> {
    let number = |index: usize| arguments.get(index)?.as_constant()?.to_u32();
    let (part, whole) = arguments.get(3..)?.split_at_checked(number(2)? as usize)?;
    let whole =
        Some((DefinitionId(number(1)?), whole.to_vec())).filter(|whole| !whole.1.is_empty());
    Some((whole?, (DefinitionId(number(0)?), part.to_vec())))
}

fn shape(instance: &Instance) -> (DefinitionId, u32) {
    (instance.0, instance.1.len() as u32)
}

fn known(instance: &Instance) -> Vec<Option<Term>> {
    instance.1.iter().cloned().map(Some).collect()
}

impl Path<'_> {
    fn hole_in(&self, slot: Slot) -> Option<(Instance, Instance)> {
        match self.state.resource(slot)? {
            Resource::Predicate(HOLE, arguments) => parts(arguments),
            _ => None,
        }
    }

    /// Folds the part that is missing, and so gives the whole.
    pub(super) fn fill_hole(&mut self, slot: Slot, depth: u32) -> Result<Folded, Unmet> {
        let (whole, part) = self.hole_in(slot).ok_or(Unmet::Stuck)?;
        let how = Folding::at(depth + 1);
        let (filling, _) = self.produce(part.0, &known(&part), &[slot], how)?;
        let claim = Claim::Fill(shape(&whole), shape(&part));
        self.apply_spatial(
            claim,
            [&whole.1[..], &part.1].concat(),
            vec![slot, filling],
            slot,
            how,
        )?;
        Ok((slot, whole.1))
    }

    pub(super) fn produce_hole(
        &mut self,
        wanted: &[Option<Term>],
        taken: &[Slot],
        how: Folding,
    ) -> Result<Folded, Unmet> {
        let arguments: Option<Vec<Term>> = wanted.iter().cloned().collect();
        let own = self
            .instances()
            .into_iter()
            .filter(|(slot, id, _)| *id == HOLE && !taken.contains(slot));
        if let Some((slot, _, found)) = own.into_iter().find(|hole| self.are_same(wanted, &hole.2))
        {
            return Ok((slot, found));
        }
        let arguments = arguments.ok_or(Unmet::Undetermined)?;
        let (whole, part) = parts(&arguments).ok_or(Unmet::Stuck)?;
        Ok((self.reach_hole(&whole, &part, how)?, arguments))
    }

    fn is_instance(&self, a: &Instance, b: &Instance) -> bool {
        a.0 == b.0 && self.are_same(&known(a), &b.1)
    }

    /// Goes down from the whole to the part: along a hole that is known, or else one level.
    fn reach_hole(
        &mut self,
        whole: &Instance,
        part: &Instance,
        how: Folding,
    ) -> Result<Slot, Unmet> {
        if self.is_instance(whole, part) {
            let slot = self.free_slots(1)[0];
            return self
                .apply_spatial(
                    Claim::AllHole(shape(part)),
                    part.1.clone(),
                    Vec::new(),
                    slot,
                    how,
                )
                .map(|()| slot);
        }
        let how = Folding {
            depth: how.depth + 1,
            ..how
        };
        let begins_there = |slot: &Slot| {
            self.hole_in(*slot)
                .is_some_and(|hole| self.is_instance(&hole.0, whole))
        };
        let known_holes: Vec<Slot> = self
            .instances()
            .iter()
            .map(|instance| instance.0)
            .filter(begins_there)
            .collect();
        for &slot in &known_holes {
            match self
                .hole_in(slot)
                .filter(|(outer, inner)| !self.is_instance(outer, inner))
            {
                Some(_) => return self.extend_hole(slot, part, how),
                None => self.forget_resource(slot),
            }
        }
        let Some(definition) = self.definition(whole.0) else {
            return self.stuck(Gap::unowned(how.origin));
        };
        let so = self.decide_side(definition, &whole.1)?;
        for position in 0..definition.side(so).resources.len() {
            if self
                .subject
                .hints
                .theory
                .position(Claim::FoldAround(whole.0, so, position))
                .is_none()
            {
                continue;
            }
            let mut trial = self.clone();
            let folded = trial.fold(whole.0, &known(whole), Some(position), how);
            let reached = folded.and_then(|(slot, _)| trial.extend_hole(slot, part, how));
            if trial.gaps.len() == self.gaps.len() && !matches!(reached, Err(Unmet::Stuck)) {
                *self = trial;
                return reached;
            }
        }
        self.stuck(Gap::unowned(how.origin))
    }

    fn extend_hole(&mut self, slot: Slot, part: &Instance, how: Folding) -> Result<Slot, Unmet> {
        let (whole, middle) = self.hole_in(slot).ok_or(Unmet::Stuck)?;
        if self.is_instance(&middle, part) {
            return Ok(slot);
        }
        // What is still folded has not been walked into, so the part does not lie there.
        if self
            .instances()
            .iter()
            .any(|(_, id, arguments)| self.is_instance(&(*id, arguments.clone()), &middle))
        {
            return self.stuck(Gap::unowned(how.origin));
        }
        let inner = self.reach_hole(&middle, part, how)?;
        let claim = Claim::Nest(shape(&whole), shape(&middle), shape(part));
        let arguments = [&whole.1[..], &middle.1, &part.1].concat();
        self.apply_spatial(claim, arguments, vec![slot, inner], slot, how)
            .map(|()| slot)
    }
}
