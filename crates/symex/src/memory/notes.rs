//! What a load can learn from the notes on its object.

use crashproof_binary::View;
use crashproof_logic::{
    Int, Law, Note, Reshape, Saying, Slot, Source, Step, Term, noted_value, value_at,
};

use crate::bits;
use crate::state::{Heuristic, Interval, Path, TELLING_BITS};

/// A note of at most so many bytes holds one value.
const WIDEST_VALUE: i128 = 16;

/// The contents and the origin, if the note names an array.
pub fn as_array(note: &Note) -> Option<(&Term, &Term)> {
    let is_value =
        (note.from.gap(&note.until)).is_some_and(|size| size.is_positive() && size <= WIDEST_VALUE);
    match &note.says {
        Saying::Contents(contents, origin) if !is_value => Some((contents, origin)),
        _ => None,
    }
}

/// A load, with its object found.
pub struct Read {
    pub slot: Slot,
    pub address: Term,
    pub signed: bool,
    pub size: u8,
}

impl Read {
    pub fn view(&self) -> View {
        View {
            signed: self.signed,
            bits: 8 * u32::from(self.size),
        }
    }

    pub fn last(&self) -> Term {
        &self.address + i128::from(self.size)
    }
}

/// Gives a narrow value a variable of its own, if the store has cut off many bits. Joins can then relate it
/// to others. Its note comes first.
fn name_cut_value(path: &mut Path, read: &Read, index: usize) -> Option<()> {
    let (note, number, size) = value_at(path.object(read.slot), index)?;
    let is_own = note.from == read.address && size == u32::from(read.size) && size < 8;
    let is_wide = |range: Interval| {
        range
            .both()
            .is_none_or(|(low, high)| (high - low).bit_length() > 8 * size + 2)
    };
    let may_name = path.uses(Heuristic::CutValues) && !path.context.precision.machines;
    let number =
        (is_own && may_name && is_wide(path.rough_range(number)) && is_wide(path.range(number)))
            .then(|| number.clone())?;
    let spans = bits::multiple(path, read.view(), &number);
    let value = path.name(
        Law::Define(&number - &spans * read.view().span()),
        &[&number],
    )?;
    bits::state_bounds(path, &value);
    (path.reshape(Reshape::Rewrap(index, value, spans), read.slot)).then_some(())
}

pub fn load_noted(path: &mut Path, read: &Read, index: usize) -> bool {
    let index = name_cut_value(path, read, index).map_or(index, |()| 0);
    let says = &path.object(read.slot).notes[index].says;
    let Some(number) = noted_value(path.context.program, says, &read.address, read.size) else {
        return false;
    };
    let mut hints = Vec::new();
    if read.size < 8 {
        bits::wrapped(path, read.view(), &number, &mut hints);
    }
    path.attempt(Step::LoadFrom(read.slot, Source::Noted(index), hints))
        .is_ok()
}

/// The narrowest note that holds all the bytes, by its spelling.
pub fn covering(path: &Path, read: &Read) -> Option<usize> {
    let last = read.last();
    let notes = path.object(read.slot).notes.iter().enumerate();
    notes
        .filter(|(_, n)| n.from.at_most(&read.address) && last.at_most(&n.until))
        .filter(|(_, n)| {
            !matches!(n.says, Saying::Addressable | Saying::Nonzero) && as_array(n).is_none()
        })
        .min_by_key(|(_, n)| n.from.gap(&n.until))
        .map(|(index, _)| index)
}

/// For a load from the middle of a wider value, a note of that value's high part.
pub fn shift_to(path: &mut Path, read: &Read, index: usize) -> Option<usize> {
    let Saying::Contents(number, origin) = path.object(read.slot).notes[index].says.clone() else {
        return None;
    };
    let skipped = origin.gap(&read.address)?.to_u32()?;
    if !path.uses(Heuristic::HighParts)
        || number.as_constant().is_some()
        || !(1..8).contains(&skipped)
    {
        return None;
    }
    let high = bits::quotient(path, &number, &Int::pow2(8 * skipped));
    path.reshape(Reshape::HighPart(index, skipped, high), read.slot)
        .then_some(0)
}

/// For a load of several narrower values, a note of them all.
pub fn concatenate(path: &mut Path, read: &Read) -> Option<usize> {
    let value_from = |path: &Path, address: &Term| {
        let object = path.object(read.slot);
        let values = (0..object.notes.len()).filter_map(|i| Some((i, value_at(object, i)?)));
        let here = values.filter(|(_, (note, ..))| note.from == *address);
        here.map(|(index, (_, x, size))| (index, x.clone(), size))
            .max_by_key(|value| value.2)
    };
    // A table that is copied word by word may have a first entry that was never set.
    let second = value_from(path, &(&read.address + 1));
    if path.refines(Heuristic::StoredTables)
        && read.size == 8
        && second.is_some_and(|it| it.1.as_constant().is_some())
        && value_from(path, &read.address).is_none()
    {
        path.reshape(
            Reshape::NameBytes(read.address.clone(), &read.address + 1),
            read.slot,
        );
    }
    let mut covered = 0;
    while covered < u32::from(read.size) {
        covered += value_from(path, &(&read.address + i128::from(covered)))?.2;
    }
    loop {
        let (lower, x, size) = value_from(path, &read.address)?;
        if size >= u32::from(read.size) {
            return Some(lower);
        }
        let span = Int::pow2(8 * size);
        let multiple = bits::quotient(path, &x, &span);
        let digits = x - &multiple * &span;
        let (upper, ..) = value_from(path, &(&read.address + i128::from(size)))?;
        // The respelled value comes first, and the notes before its old place move up.
        let joined = Reshape::Concatenate(0, upper + usize::from(upper < lower));
        let rewrapped = path.reshape(Reshape::Rewrap(lower, digits, multiple), read.slot);
        if !rewrapped || !path.reshape(joined, read.slot) {
            return None;
        }
    }
}

/// Of a stored word that is constant but for its lowest byte, keeps the constant part alone. A join
/// would round the bounds of the whole.
pub fn keep_constant_part(path: &mut Path, slot: Slot, address: &Term) -> Option<()> {
    let (note, word, size) = value_at(path.object(slot), 0)?;
    let is_large = word.as_constant().is_none() && word.offset().bit_length() > TELLING_BITS;
    (note.from == *address && size == 8 && is_large).then_some(())?;
    let range = path.range(word);
    let (low, high) = range.both()?;
    let rest = Some(low >> 8_u32).filter(|it| *it == high >> 8_u32)?;
    path.reshape(Reshape::HighPart(0, 1, rest.into()), slot)
        .then(|| _ = path.reshape(Reshape::DropNotes(vec![1]), slot))
}
