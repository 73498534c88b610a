//! Passes between an element of an array, which is a call, and a note on its bytes.

use crashproof_binary::View;
use crashproof_logic::{Int, Note, Reshape, Saying, Slot, Term, value_at};
use crashproof_spec::{Claim, ITEM, array};

use super::lemmas;
use crate::bits;
use crate::state::{Call, Path};

pub fn size_of(view: View) -> Int {
    Int::from(view.bits / 8)
}

/// How many elements make an offset, if its spelling shows that.
pub fn count_in(offset: &Term, view: View) -> Option<Term> {
    let size = size_of(view);
    offset.divide(&size).filter(|_| offset.divisible(&size))
}

pub fn position_of(path: &Path, slot: Slot, note: &Note) -> Option<usize> {
    let mut notes = path.object(slot).notes.iter();
    notes.position(|other| other == note)
}

/// The contents and the origin of an array, or of a piece of one, however short.
pub fn named(note: &Note) -> Option<(&Term, &Term)> {
    match &note.says {
        Saying::Contents(contents, origin) => Some((contents, origin)),
        _ => None,
    }
}

/// From the first note, which is that of one element, to a call. Drops that note.
pub fn state_element(path: &mut Path, slot: Slot, whole: &Note, view: View) -> Option<Call> {
    let call = call_from_note(path, slot, whole, view);
    path.reshape(Reshape::DropNotes(vec![0]), slot);
    call
}

fn call_from_note(path: &mut Path, slot: Slot, whole: &Note, view: View) -> Option<Call> {
    let (note, number, _) = value_at(path.object(slot), 0)?;
    let (number, (contents, origin)) = (number.clone(), named(whole)?);
    let position = count_in(&(&note.from - origin), view)?;
    let spans = bits::multiple(path, View::unsigned(view.bits), &number);
    let own_spans = bits::multiple(path, view, &number);
    let value = &number - &own_spans * view.span();
    let unsigned = Reshape::Rewrap(0, number - &spans * view.span(), spans.clone());
    path.reshape(unsigned, slot).then_some(())?;
    let witness = Reshape::Witness(position_of(path, slot, whole)?, 0);
    path.reshape(witness, slot).then_some(())?;
    let arguments = vec![
        contents.clone(),
        position.clone(),
        value.clone(),
        own_spans - spans,
    ];
    lemmas::lemma(path, Claim::Decode(view), arguments)?;
    Some(Call {
        function: ITEM,
        operands: vec![array(contents, view), position],
        result: value,
    })
}

/// The same from what the note at a position says of the element at an address.
pub fn recall_element(
    path: &mut Path,
    (slot, whole): (Slot, &Note),
    (index, address): (usize, Term),
    view: View,
) -> Option<Call> {
    let recall = Reshape::Recall(index, address, view.bits as u8 / 8);
    path.reshape(recall, slot).then_some(())?;
    state_element(path, slot, whole, view)
}

/// From a call to a note, which comes first.
pub fn note_element(
    path: &mut Path,
    slot: Slot,
    whole: &Note,
    position: &Term,
    view: View,
) -> Option<Term> {
    let (contents, origin) = named(whole)?;
    let value = lemmas::element(path, contents, view, position)?;
    let spans = lemmas::lemma(
        path,
        Claim::Encode(view),
        vec![contents.clone(), position.clone(), value.clone()],
    )?;
    let (address, number) = (
        origin + position * &size_of(view),
        &value + &spans * view.span(),
    );
    let observe = Reshape::Observe(
        position_of(path, slot, whole)?,
        address,
        view.bits / 8,
        number,
    );
    (path.reshape(observe, slot) && path.reshape(Reshape::Rewrap(0, value.clone(), spans), slot))
        .then_some(value)
}
