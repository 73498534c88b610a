//! The arrays about whose elements facts are inferred. Earlier attempts find them by their stores.

use std::collections::BTreeSet;

use crashproof_binary::View;
use crashproof_logic::{Int, Object, Slot, Term};
use serde::{Deserialize, Serialize};

/// An element with more fields keeps its first ones.
const MOST_FIELDS: usize = 6;
const MOST_ARRAYS: usize = 32;

/// A number in each element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Field {
    pub offset: u32,
    pub size: u8,
    pub signed: bool,
}

impl Field {
    pub fn view(&self) -> View {
        View {
            signed: self.signed,
            bits: 8 * u32::from(self.size),
        }
    }

    pub fn address(&self, element: &Term) -> Term {
        element + i128::from(self.offset)
    }

    pub fn overlaps(&self, offset: u32, size: u32) -> bool {
        offset < self.offset + u32::from(self.size) && self.offset < offset + size
    }
}

/// Whichever object is in a slot, between two offsets. If it is no such array, that costs only time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Array {
    pub slot: u32,
    pub stride: u32,
    pub from: i64,
    pub until: i64,
    pub fields: Vec<Field>,
}

impl Array {
    pub fn slot(&self) -> Slot {
        Slot(self.slot)
    }

    pub fn stride(&self) -> Int {
        self.stride.into()
    }

    /// The like array at another place.
    pub fn at(&self, slot: Slot, from: i64) -> Self {
        Self {
            slot: slot.0,
            from,
            until: self.until - self.from + from,
            ..self.clone()
        }
    }

    pub fn start(&self, object: &Object) -> Term {
        &object.start + i128::from(self.from)
    }

    /// The element that holds an address, and the offset in it, if the spelling shows them.
    pub fn element_at(&self, object: &Object, address: &Term) -> Option<(Term, u32)> {
        let offset = address - self.start(object);
        let is_outside = |it: &Int| it.is_negative() || *it >= i128::from(self.until - self.from);
        if offset.as_constant().is_some_and(is_outside)
            || !offset.with_offset(0).divisible(self.stride)
        {
            return None;
        }
        let inside = offset.offset().mod_floor(&self.stride());
        Some((address - &inside, inside.to_u32()?))
    }

    /// Takes in the fields of a later array, if that is the same one.
    fn absorb(&mut self, other: &Self) -> bool {
        let stride = i64::from(self.stride);
        let shift = other.from - self.from;
        if (self.slot, self.stride) != (other.slot, other.stride)
            || shift >= stride && (other.until - self.until).abs() >= stride
        {
            return false;
        }
        self.until = self.until.max(other.until);
        for field in &other.fields {
            let offset = ((i64::from(field.offset) + shift) % stride) as u32;
            let mut known = self.fields.iter_mut();
            match known.find(|it| it.overlaps(offset, field.size.into())) {
                Some(same) => same.signed |= field.signed && same.size == field.size,
                None if offset + u32::from(field.size) > self.stride => {}
                None => self.fields.push(Field { offset, ..*field }),
            }
        }
        true
    }

    /// Puts together those that single stores have shown.
    pub fn gathered(seen: &BTreeSet<Self>) -> Vec<Self> {
        let mut arrays: Vec<Self> = Vec::new();
        for array in seen {
            if !arrays.last_mut().is_some_and(|it| it.absorb(array)) {
                arrays.push(array.clone());
            }
        }
        for array in &mut arrays {
            array.fields.sort_unstable();
            array.fields.truncate(MOST_FIELDS);
            let length = (array.until - array.from).unsigned_abs();
            array.until = array.from + length.next_multiple_of(array.stride.into()) as i64;
        }
        // Buffers of bytes are many, and seldom hold what matters.
        arrays.sort_by_key(|it| it.stride == 1);
        arrays.truncate(MOST_ARRAYS);
        arrays
    }
}
