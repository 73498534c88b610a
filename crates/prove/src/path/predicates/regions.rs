//! The memory that a predicate owns outright: a whole block, or a range that is lent from an object.

use crashproof_binary::View;
use crashproof_hints::Case;
use crashproof_logic::{
    Fact, Note, Object, Reshape, Resource, Saying, Slot, Step, Term, equal, in_note, le,
};

use super::fold::{Folded, Folding, Unmet};
use crate::path::quantified::Values;
use crate::path::{Gap, Path};

/// What lies above each lent range has a slot from here on, the latest highest.
const REMAINDERS: u32 = 1 << 16;

impl Path<'_> {
    /// The right to free a block, and its size.
    pub(super) fn supply_block(&mut self, first: &Term, how: Folding) -> Result<Folded, Unmet> {
        let found = self
            .state
            .memory
            .iter()
            .find_map(|(slot, resource)| match resource {
                Resource::Block(start, size) if self.holds(&equal(start, first)) => {
                    Some((*slot, vec![size.clone()]))
                }
                _ => None,
            });
        found.map_or_else(|| self.stuck(Gap::unowned(how.origin)), Ok)
    }

    pub(super) fn supply_region(
        &mut self,
        (pattern, is_block): (&Object, bool),
        case: &Case,
        values: &mut Values,
        taken: &[Slot],
        how: Folding,
    ) -> Result<Slot, Unmet> {
        let start = values.term(&pattern.start).ok_or(Unmet::Undetermined)?;
        self.reveal(&start)?;
        let found = if is_block {
            let mut objects = self.objects().filter(|(slot, _)| !taken.contains(slot));
            let found = objects.find(|(_, object)| self.holds(&equal(&object.start, &start)));
            found.map(|(slot, _)| slot)
        } else {
            let is_string = pattern
                .notes
                .iter()
                .any(|note| note.from.gap(&pattern.stop) == Some(1.into()));
            let slot = self
                .locate(&start, &(&start + 1))
                .filter(|slot| !taken.contains(slot));
            if let Some(end) = slot.and_then(|slot| self.likely_end(slot, &start, is_string)) {
                values.solve(&pattern.stop, &end);
            }
            let stop = values.term(&pattern.stop).ok_or(Unmet::Undetermined)?;
            slot.and_then(|slot| self.lend(slot, &start, &stop))
        };
        let Some(slot) = found else {
            return self.stuck(Gap::unowned(how.origin));
        };
        let Object { start, stop, .. } = self.object(slot).clone();
        if let Some(var) = pattern.start.as_var() {
            values.set(var, start.clone());
        }
        values.solve(&pattern.stop, &stop);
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
                    self.note_value(slot, &address, View { signed, bits })
                }
                _ => self.contents_of(slot, &start, &stop, None),
            };
            match actual {
                Some(actual) => _ = values.solve(value, &actual),
                None => return self.stuck(Gap::unowned(how.origin)),
            }
        }
        Ok(slot)
    }

    /// Where a range ends whose length a hint leaves open: with its string, or else its variable.
    fn likely_end(&mut self, slot: Slot, start: &Term, is_string: bool) -> Option<Term> {
        let object = self.object(slot);
        let variable = object.notes[self.addressable(object, start, &(start + 1))?].clone();
        if !is_string {
            return Some(variable.until);
        }
        self.trace.seeks_terminator |= !self.subject.strings;
        let zeros = self.terminators_ahead(slot, &variable, start).into_iter();
        self.furthest(zeros.map(|zero| zero.address))
            .map(|zero| zero + 1)
    }

    /// Cuts an addressable range out of an object.
    fn lend(&mut self, slot: Slot, first: &Term, last: &Term) -> Option<Slot> {
        let object = self.object(slot).clone();
        let mark = self
            .addressable(&object, first, last)
            .filter(|_| object.mutable)?;
        let needs = [
            in_note(&object.notes[mark], first, last),
            vec![le(first, last)],
        ]
        .concat();
        needs
            .iter()
            .all(|fact| self.establish(fact))
            .then_some(())?;

        // A cut keeps only the notes that it can place by their spelling.
        let Note { from, until, .. } = &object.notes[mark];
        let is_plain = from.gap(first).is_some() && until.gap(last).is_some();
        let slot = if is_plain {
            slot
        } else {
            // What is known of the bytes passes the cuts as facts about an array.
            self.contents_of(slot, from, until, Some(View::unsigned(8)));
            self.cut_out(slot, from, until)?
        };
        self.cut_out(slot, first, last)
    }

    fn cut_out(&mut self, slot: Slot, first: &Term, last: &Term) -> Option<Slot> {
        let slots = self.state.memory.iter().map(|(slot, _)| slot.0 + 1);
        let (above, lent) = (
            Slot(slots.fold(REMAINDERS, u32::max)),
            self.free_slots(1)[0],
        );
        for (point, upper) in [(last, above), (first, lent)] {
            let step = Step::UseReshape(
                Reshape::SplitAt(point.clone()),
                vec![slot],
                vec![slot, upper],
            );
            self.attempt(step).ok()?;
        }
        Some(lent)
    }

    pub fn has_loans(&self) -> bool {
        self.objects().any(|(slot, _)| slot.0 >= REMAINDERS)
    }

    /// Puts back the ranges that were lent, and have come back.
    pub(super) fn take_back_loans(&mut self) {
        let mut remainders = Vec::from_iter(
            self.objects()
                .map(|o| o.0)
                .filter(|slot| slot.0 >= REMAINDERS),
        );
        remainders.sort();
        for above in remainders.into_iter().rev() {
            let below = |path: &Self, upper: Slot| {
                let start = &path.object(upper).start;
                let others = path
                    .objects()
                    .filter(|(slot, _)| ![upper, above].contains(slot));
                let touching = others.filter(|(_, object)| object.stop == *start);
                touching
                    .min_by_key(|(_, object)| (object.start == object.stop) == (upper == above))
                    .map(|o| o.0)
            };
            if let Some(lent) = below(self, above)
                && let Some(slot) = below(self, lent)
            {
                for piece in [lent, above] {
                    let _ = self.attempt(Step::UseReshape(
                        Reshape::Merge,
                        vec![slot, piece],
                        vec![slot],
                    ));
                }
            }
        }
    }
}
