//! Words that hold bit fields. The masks that a program applies to a loaded word show where its
//! fields begin, and a word is packed once it is stored after a mask has changed some of its inner bits.

use std::collections::BTreeSet;

use crashproof_logic::Slot;

use super::location::{Cell, Location};

/// What all paths of an attempt have learnt.
#[derive(Default)]
pub struct Packing {
    words: BTreeSet<Cell>,
    /// The cells whose values have had some bits changed.
    updated: BTreeSet<Cell>,
    /// In bits from the start of an object.
    cuts: BTreeSet<(Slot, i128)>,
}

fn first_bit(cell: &Cell) -> Option<i128> {
    Some(8 * cell.offset.as_constant()?.to_i128()?)
}

impl Packing {
    /// Notes that a mask picks or changes these bits of a cell. Only a lone bit among them is sure to be
    /// a field, since a compiler leaves out of a mask those whose values it knows.
    pub fn note_mask(&mut self, cell: &Cell, bits: u64, updates: bool) {
        let Some(first) = first_bit(cell).filter(|_| bits != 0) else {
            return;
        };
        let lone = bits & !(bits << 1) & !(bits >> 1);
        let lone = (0..u64::BITS).filter(|index| lone >> index & 1 != 0);
        let ends = [bits.trailing_zeros(), u64::BITS - bits.leading_zeros()];
        let cuts = lone.flat_map(|index| [index, index + 1]).chain(ends);
        (self.cuts).extend(cuts.map(|index| (cell.slot, first + i128::from(index))));
        if updates {
            self.updated.insert(cell.clone());
        }
    }

    pub fn note_store(&mut self, cell: Cell) {
        if self.updated.contains(&cell) {
            self.words.insert(cell);
        }
    }

    /// The bits at which the fields of a packed word begin, and then its width.
    pub fn cuts(&self, cell: &Cell) -> Option<Vec<u32>> {
        let first = first_bit(cell).filter(|_| self.words.contains(cell))?;
        let last = first + i128::from(cell.bits());
        let inner = self.cuts.range((cell.slot, first + 1)..(cell.slot, last));
        let inner = inner.map(|(_, bit)| (bit - first) as u32);
        Some([0].into_iter().chain(inner).chain([cell.bits()]).collect())
    }

    /// Whether a cell is some bytes of a wider packed word.
    pub fn is_part(&self, cell: &Cell) -> bool {
        self.words.iter().any(|word| {
            word.slot == cell.slot
                && word.size > cell.size
                && word.offset.at_most(&cell.offset)
                && (&cell.offset + i128::from(cell.size - 1))
                    .at_most(&(&word.offset + i128::from(word.size - 1)))
        })
    }

    /// Whether a location has bits of several fields.
    pub fn divides(&self, location: &Location) -> bool {
        let (cell, from, until) = match location {
            Location::Cell(cell) => (cell, 0, cell.bits()),
            Location::Field(cell, from, until) => (cell, *from, *until),
            _ => return false,
        };
        (self.cuts(cell)).is_some_and(|cuts| cuts.iter().any(|cut| from < *cut && *cut < until))
    }

    /// Grows with all that is learnt.
    pub fn revision(&self) -> usize {
        self.words.len() + self.cuts.len()
    }
}
