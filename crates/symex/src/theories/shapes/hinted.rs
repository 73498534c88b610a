//! Whether the segments that a path holds are those of which a hint speaks.

use crashproof_logic::{Term, equal, le};
use crashproof_spec::shapes::{Measure, Quantity, ShapeId};

use super::heap::{Held, held_at, is_null};
use super::owners::index_in;
use super::segments::{Segment, named, segments_of};
use crate::memory;
use crate::state::Path;

/// What each element is to point to.
struct Wanted<'t> {
    size: &'t Term,
    may_be_null: bool,
}

impl Wanted<'_> {
    fn fits_shape(&self, path: &Path, shape: ShapeId, measure: &Term) -> bool {
        let shapes = path.shapes.borrow();
        let shape = shapes.shape(shape);
        let has_end = |sign: i128| {
            let most = shape.implied(&[(Quantity::End, sign)]);
            most.is_some_and(|most| path.holds(&le(&most.into(), &(self.size * sign))))
        };
        let is_measured = shape.measure == Measure::Size && path.holds(&equal(measure, self.size));
        shape.lead == 0
            && (self.may_be_null || !shape.is_nullable)
            && (is_measured || has_end(1) && has_end(-1))
    }

    fn fits(&self, path: &Path, segment: &Segment) -> bool {
        if !segment.is_alias {
            let shape = path.shapes.borrow().array(segment.array).shape;
            return shape.is_some_and(|it| self.fits_shape(path, it, &segment.measure));
        }
        match held_at(path, &segment.measure) {
            Some(Held::Block(block)) => {
                block.lead == 0 && path.holds(&equal(&block.end, self.size))
            }
            Some(Held::Folded(_, it)) => self.fits_shape(path, it.shape, &it.measure),
            Some(Held::Wand(_)) => false,
            None => self.may_be_null && is_null(path, &segment.measure),
        }
    }
}

/// The operands are those of [`crashproof_spec::OWNERS`].
pub fn owns_blocks(path: &Path, operands: &[Term]) -> bool {
    let [first, stride, low, high, size, may_be_null] = operands else {
        return false;
    };
    let wanted = Wanted {
        size,
        may_be_null: !may_be_null.is_zero(),
    };
    let slot = memory::locate(path, first, first);
    let mut next = low.clone();
    for note in slot.iter().flat_map(|it| path.object(*it).notes.iter()) {
        for segment in segments_of(path, note) {
            let array = path.shapes.borrow().array(segment.array).clone();
            let shift = named(note).and_then(|(_, origin)| index_in(&array, &(first - origin)));
            if let Some(shift) = shift.filter(|_| *stride == Term::constant(array.stride))
                && path.holds(&le(&segment.low, &(&next + &shift)))
                && path.holds(&le(&(&next + &shift), &segment.high))
                && wanted.fits(path, &segment)
            {
                next = &segment.high - shift;
            }
        }
    }
    path.holds(&le(high, &next))
}
