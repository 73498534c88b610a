//! The memory that a predicate owns outright: a whole block, or a range that is lent from an object.

use crashproof_binary::View;
use crashproof_logic::{DefinitionId, Fact, Object, Reshape, Resource, Saying, Slot, Term, equal};
use crashproof_spec::{Case, HOLE};

use super::folder::{Folded, Folder, Folding, parts};
use super::loans;
use super::unfold::{self, DEEPEST};
use crate::memory;
use crate::quantifiers::{self, Unmet};
use crate::state::{Alarm, Bindings, Split, anchor};
use crate::theories::{arrays, values};

/// Whether an address is some offset from a pointer, by its spelling.
fn is_offset_from(address: &Term, pointer: &Term) -> bool {
    let parts = pointer.coefficients();
    !parts.is_empty()
        && parts
            .iter()
            .all(|(var, factor)| address.coefficient(*var) == *factor)
}

impl Folder<'_, '_> {
    /// Unfolds the predicates that hold an address.
    pub fn unfold_at(&mut self, address: &Term) -> Result<(), Split> {
        for _ in 0..DEEPEST {
            if !self.path.context.precision.quantifiers
                || address.as_constant().is_some()
                || anchor(&self.path.state.memory, address).is_some()
            {
                break;
            }
            let holds_it = |(_, id, arguments): &(_, DefinitionId, Vec<Term>)| match *id {
                HOLE => {
                    parts(arguments).is_some_and(|(whole, _)| is_offset_from(address, &whole.1[0]))
                }
                _ => arguments
                    .iter()
                    .any(|argument| is_offset_from(address, argument)),
            };
            let found = unfold::instances(self.path, &self.claimed)
                .into_iter()
                .filter(holds_it)
                .min_by_key(|(_, id, _)| *id == HOLE);
            let Some((slot, id, arguments)) = found else {
                break;
            };
            let opened = match unfold::definition_of(self.path, id) {
                Some(definition) => {
                    let so = unfold::decide_side(self.path, definition, &arguments)?;
                    unfold::unfold(self.path, slot, so)
                }
                None => match self.apply_wand(slot, 0) {
                    Err(Unmet::Split(split)) => return Err(split),
                    filled => filled.ok().map(drop),
                },
            };
            if opened.is_none() {
                break;
            }
            quantifiers::propagate(self.path);
            unfold::unfold_decided(self.path, &self.claimed, &|_| true);
        }
        Ok(())
    }

    /// The right to free a block, and its size.
    pub fn supply_block(&mut self, first: &Term, how: Folding) -> Result<Folded, Unmet> {
        let found = self
            .path
            .state
            .memory
            .iter()
            .find_map(|(slot, resource)| match resource {
                Resource::Block(start, size) if self.path.holds(&equal(start, first)) => {
                    Some((*slot, vec![size.clone()]))
                }
                _ => None,
            });
        found.map_or_else(
            || quantifiers::stuck(self.path, Alarm::unowned(how.origin)),
            Ok,
        )
    }

    pub fn supply_region(
        &mut self,
        (pattern, is_block): (&Object, bool),
        case: &Case,
        values: &mut Bindings,
        taken: &[Slot],
        how: Folding,
    ) -> Result<Slot, Unmet> {
        let start = values.term(&pattern.start).ok_or(Unmet::Undetermined)?;
        self.unfold_at(&start)?;
        let found = if is_block {
            let mut objects = self
                .path
                .objects()
                .filter(|(slot, _)| !taken.contains(slot));
            let found = objects.find(|(_, object)| self.path.holds(&equal(&object.start, &start)));
            found.map(|(slot, _)| slot)
        } else {
            let is_string = pattern
                .notes
                .iter()
                .any(|note| note.from.gap(&pattern.stop) == Some(1.into()));
            let slot = memory::locate(self.path, &start, &(&start + 1))
                .filter(|slot| !taken.contains(slot));
            if let Some(end) =
                slot.and_then(|slot| loans::likely_end(self.path, slot, &start, is_string))
            {
                values.solve(&pattern.stop, &end);
            }
            let stop = values.term(&pattern.stop).ok_or(Unmet::Undetermined)?;
            slot.and_then(|slot| loans::lend(self.path, slot, &start, &stop))
        };
        let Some(slot) = found else {
            return quantifiers::stuck(self.path, Alarm::unowned(how.origin));
        };
        let Object {
            start,
            stop,
            mutable,
            ..
        } = self.path.object(slot).clone();
        if pattern.mutable && !mutable {
            return quantifiers::stuck(self.path, Alarm::claims_input(how.origin));
        }
        if let Some(var) = pattern.start.as_var() {
            values.set(var, start.clone());
        }
        values.solve(&pattern.stop, &stop);
        // The checker compares the ends of notes by their spelling.
        if let Some(end) = values.term(&pattern.stop).filter(|end| *end != stop)
            && let Some(mark) = memory::addressable(self.path, self.path.object(slot), &start, &end)
            && quantifiers::establish(self.path, &equal(&end, &stop))
        {
            self.path
                .reshape(Reshape::Narrow(mark, start.clone(), end), slot);
        }
        for note in pattern.notes.iter() {
            let (Saying::Contents(value, _), Some(address)) = (&note.says, values.term(&note.from))
            else {
                continue;
            };
            let actual = match note.from.gap(&note.until).and_then(|size| size.to_u32()) {
                Some(size @ 1..=8) => {
                    let bits = 8 * size;
                    let is_signed = Fact::Ge(value - View::signed(bits).lowest());
                    let signed = case.facts.iter().any(|(fact, _)| *fact == is_signed)
                        || value.as_constant().is_some_and(|value| value.is_negative());
                    values::note_value(self.path, slot, &address, View { signed, bits })
                }
                _ => arrays::contents_of(self.path, slot, &start, &stop, None),
            };
            match actual {
                Some(actual) => _ = values.solve(value, &actual),
                None => return quantifiers::stuck(self.path, Alarm::unowned(how.origin)),
            }
        }
        Ok(slot)
    }
}
