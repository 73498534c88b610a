//! Notes the arrays that an attempt writes, for later attempts to follow.

use crashproof_binary::LARGEST_BLOCK;
use crashproof_logic::{Fact, Int, Object, Term, value_at};

use crate::memory;
use crate::state::{Array, Field, Path, STACK, anchor};
use crate::theories::theory::Write;

const LONGEST_ELEMENT: u32 = 256;

/// The offset of the variable that is written, if that looks like an array of this stride alone.
fn variable_start(path: &Path, write: &Write, stride: &Int, low: &Int) -> Option<Int> {
    let object = path.object(write.slot);
    let variable = &object.notes[memory::addressable(path, object, &write.first, &write.last)?];
    let (from, length) = (
        object.start.gap(&variable.from)?,
        &variable.until - &variable.from,
    );
    let is_first = length.as_constant().is_none() || *low < &from + stride;
    (is_first && length.divisible(stride)).then_some(from)
}

/// Whether nothing is known of a value but that it fits its bytes, as when data is only converted in place.
fn is_arbitrary(path: &Path, value: &Term, size: u32) -> bool {
    let is_full = |(low, high): (&Int, &Int)| high - low >= Int::pow2(8 * size) - 1;
    anchor(&path.state.memory, value).is_none()
        && path.rough_range(value).both().is_none_or(is_full)
        && path.range(value).both().is_none_or(is_full)
        && !path.holds(&Fact::Ne(value.clone()))
}

/// The values in the written bytes, which begin at an offset in their element.
fn fields(path: &Path, object: &Object, write: &Write, offset: u32) -> Vec<Field> {
    let field = |index| {
        let (note, value, size) = value_at(object, index).filter(|it| it.2 <= 8)?;
        let distance = write.first.gap(&note.from)?.to_u32()?;
        let may_be_negative = || (path.rough_range(value).low).is_some_and(|it| it.is_negative());
        (note.until.at_most(&write.last) && !is_arbitrary(path, value, size)).then(|| Field {
            offset: offset + distance,
            size: size as u8,
            signed: size >= 4 || size == 2 && may_be_negative(),
        })
    };
    (0..object.notes.len()).filter_map(field).collect()
}

/// Follows a write.
pub fn note_write(path: &mut Path, write: &Write) -> Option<()> {
    let object = path.state.object(write.slot)?;
    let (offset, size): (Term, _) = (&write.first - &object.start, write.first.gap(&write.last)?);
    let stride = offset.gcd();
    if !size.is_positive() || stride < size || stride > i128::from(LONGEST_ELEMENT) {
        return None;
    }
    let range = match write.slot {
        STACK => path.range(&offset),
        _ => path.rough_range(&offset),
    };
    let phase = |it: &Int| (offset.offset() - it).mod_floor(&stride);
    let low = range.low.unwrap_or_default().max(Int::ZERO);
    let low = phase(&low) + low;
    let high = (range.high.unwrap_or(LARGEST_BLOCK.into())).min(LARGEST_BLOCK.into());
    let from = variable_start(path, write, &stride, &low).unwrap_or(low);
    let mut fields = fields(path, object, write, phase(&from).to_u32()?);
    fields.retain(|it| stride >= i128::from(it.offset + u32::from(it.size)));
    let array = Array {
        slot: write.slot.0,
        stride: stride.to_u32()?,
        from: from.to_i64()?,
        until: (high + size).to_i64()?,
        fields,
    };
    (!array.fields.is_empty() && array.from < array.until).then(|| path.trace.arrays.push(array))
}
