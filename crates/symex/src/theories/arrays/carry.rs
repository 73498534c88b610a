//! Says of the elements of an array what other notes say of their bytes.

use crashproof_binary::View;
use crashproof_logic::{
    Fact, Note, Saying, Script, Slot, Term, Var, le, noted_value, value_at, wrap_constant,
};
use crashproof_spec::{ITEM, array, yields};

use crate::memory::as_array;
use crate::quantifiers;
use crate::quantifiers::elements::{
    count_in, named, note_element, position_of, recall_element, size_of, state_element,
};
use crate::state::Path;

/// A table in the binary of at most so many elements is known element by element.
const LONGEST_TABLE: u32 = 64;

/// Whether a note holds one value. What a write leaves of an array may be as short.
pub fn is_value(path: &Path, note: &Note) -> bool {
    let is_piece = |(contents, _)| !path.quantified.views_of(contents).is_empty();
    as_array(note).is_none() && named(note).is_some_and(|named| !is_piece(named))
}

pub fn carry_over(
    path: &mut Path,
    slot: Slot,
    whole: &Note,
    part: &Note,
    view: View,
) -> Option<()> {
    let size = size_of(view);
    let recall = |path: &mut Path, address| {
        let index = position_of(path, slot, part)?;
        recall_element(path, (slot, whole), (index, address), view).map(drop)
    };
    match &part.says {
        Saying::Contents(..) if is_value(path, part) => {
            let (_, _, width) = value_at(path.object(slot), position_of(path, slot, part)?)?;
            (8 * width == view.bits).then(|| recall(path, part.from.clone()))?
        }
        Saying::Image(_) => {
            let count = whole.from.gap(&whole.until)?.div_floor(&size).to_u32()?;
            let mut rows = (0..count).filter(|_| count <= LONGEST_TABLE);
            rows.try_for_each(|row| recall(path, &whole.from + &size * i128::from(row)))
        }
        Saying::Contents(..) | Saying::Filled(_) => state_range(path, slot, whole, part, view),
        _ => None,
    }
}

/// That the elements of `whole` within `part` are those of its array, or its filling.
fn state_range(path: &mut Path, slot: Slot, whole: &Note, part: &Note, view: View) -> Option<()> {
    let (size, (contents, origin)) = (size_of(view), named(whole)?);
    let v = |number| Term::var(Var(number));
    let (index, new, old) = (v(7), v(8), v(9));
    let mut body = vec![
        yields(ITEM, &[v(1), index.clone()], &new),
        Fact::Ne(&new - &old),
    ];
    for (low, high) in [(Term::ZERO, v(2)), (v(3), v(4))] {
        body.extend([
            le(&low, &(&index * &size)),
            le(&((&index + 1) * &size), &high),
        ]);
    }
    let mut arguments = vec![
        array(contents, view),
        &whole.until - origin,
        &part.from - origin,
        &part.until - origin,
    ];
    let earlier =
        named(part).map(|(old, own)| Some([array(old, view), count_in(&(origin - own), view)?]));
    let count = match earlier {
        Some(earlier) => {
            arguments.extend(earlier?);
            body.insert(1, yields(ITEM, &[v(5), &index + v(6)], &old));
            3
        }
        None => {
            let filling = noted_value(
                path.context.program,
                &part.says,
                origin,
                view.bits as u8 / 8,
            )?;
            arguments.extend([
                wrap_constant(view, filling.as_constant()?).into(),
                Term::ZERO,
            ]);
            body[1] = Fact::Ne(&new - v(5));
            2
        }
    };
    let (found, shift) = (path.state.next_var, arguments[5].clone());
    let refute = |mut path: Path| -> Option<Script> {
        let index = Term::var(found);
        let stated = if count == 3 {
            note_element(&mut path, slot, part, &(&index + shift), view)?;
            state_element(&mut path, slot, whole, view)?
        } else {
            let place = (position_of(&path, slot, part)?, origin + index * &size);
            recall_element(&mut path, (slot, whole), place, view)?
        };
        quantifiers::equate(&mut path, &stated, &found.advance(1).into())?;
        quantifiers::absurd(path)
    };
    quantifiers::aside(path, &Fact::Never(arguments, count, body), refute)
        .then(|| path.quantified.mark_frame(contents))
}
