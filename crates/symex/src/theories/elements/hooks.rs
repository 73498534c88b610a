//! Where the arrays of an attempt take part in an instruction.

use crashproof_logic::{Note, Object, Reshape, Saying, Term, Window, le};

use super::discover;
use super::fold::settle;
use super::parts::{Kind, Part, arrays_in, parts, without_last_zeros};
use super::read::Element;
use crate::memory;
use crate::state::{Array, Path, Split, anchor};
use crate::theories::theory::{Theory, Write};

/// A store first makes one run of more parts than this.
const MOST_PARTS: usize = 8;
/// An access that may lie in any of so many gets a case for each.
const MOST_CASES: usize = 3;
/// A write spares only the newest notes.
const MOST_SPARED: usize = 24;

#[derive(Default)]
pub struct Elements {
    copied: Option<Write>,
}

/// The part in which an element lies. If that may be any of many, one run is made of them all.
fn part_of(
    path: &mut Path,
    array: &Array,
    at: &Term,
    is_store: bool,
) -> Result<Option<Part>, Split> {
    let mut row = parts(path, array);
    let is_begun = |it: &Part| it.from == *at && matches!(it.kind, Kind::Element(_));
    if is_store && row.len() > MOST_PARTS && !row.iter().any(is_begun) {
        settle(path, array, without_last_zeros(&row));
        row = parts(path, array);
    }
    let (Some(first), Some(last)) = (row.first(), row.last()) else {
        return Ok(None);
    };
    let is_inside = le(&(at + array.stride()), &last.until);
    if !path.holds(&le(&first.from, at)) || !path.holds(&le(at, &last.until)) {
        return Ok(None);
    } else if !path.holds(&is_inside) {
        let is_open = is_store && !path.holds(&le(&last.until, at));
        return if is_open {
            Err(Split(is_inside))
        } else {
            Ok(None)
        };
    }
    if !row.iter().any(|it| it.holds(path, array, at)) {
        let cases = row.iter().map(|it| le(&(at + array.stride()), &it.until));
        let mut open = cases.filter(|it| it.opposite().is_some_and(|it| !path.holds(&it)));
        if let Some(case) = open
            .next()
            .filter(|it| row.len() <= MOST_CASES && !path.holds(it))
        {
            return Err(Split(case));
        }
        let filled = without_last_zeros(&row);
        let is_filled = filled
            .last()
            .is_some_and(|it| path.holds(&le(&(at + 1), &it.until)));
        settle(path, array, if is_filled { filled } else { &row });
        row = parts(path, array);
    }
    Ok(row.into_iter().find(|it| it.holds(path, array, at)))
}

/// Gives the fields among some bytes their notes, and learns what clauses say of them.
fn read(path: &mut Path, element: Element, (offset, size): (u32, u32)) -> Result<(), Split> {
    for (id, clause) in element.clauses(path) {
        if clause.subjects().any(|(it, _)| it.overlaps(offset, size))
            && let Some(case) = element.apply(path, id, &clause)
        {
            return Err(Split(case));
        }
    }
    for field in element
        .array
        .fields
        .iter()
        .filter(|it| it.overlaps(offset, size))
    {
        element.value(path, field);
    }
    Ok(())
}

/// Cuts an element out of its part, so that a store leaves the others as they are.
fn cut_out(path: &mut Path, element: Element, part: &Part) {
    let (Kind::Run(note) | Kind::Zeros(note)) = &part.kind else {
        return;
    };
    let (slot, after) = (element.array.slot(), element.at + element.array.stride());
    if part.is_zeros() && note.from.gap(element.at).is_some() {
        return;
    }
    let (_, mut kept) = (element.values(path, &element.array.fields), Vec::new());
    for (from, until) in [(&note.from, element.at), (&after, &note.until)] {
        if !until.at_most(from)
            && let Some(index) = element.position(path, note)
            && path.reshape(Reshape::Narrow(index, from.clone(), until.clone()), slot)
        {
            kept.push(Note::new(from, until, note.says.clone()));
        }
    }
    path.forget_values(slot, |it| {
        it.says == note.says && it == note && !kept.contains(it)
    });
}

/// Prepares for an access that lies within one element.
fn prepare(path: &mut Path, bytes: &Write, is_store: bool) -> Result<(), Split> {
    let Some(size) = bytes.first.gap(&bytes.last).and_then(|it| it.to_u32()) else {
        return Ok(());
    };
    for (_, array) in &arrays_in(path, bytes.slot) {
        if let Some((at, offset)) = &array.element_at(path.object(bytes.slot), &bytes.first)
            && offset + size <= array.stride
            && let Some(part) = part_of(path, array, at, is_store)?
        {
            let element = Element {
                array,
                kind: &part.kind,
                at,
            };
            if !is_store {
                read(path, element, (*offset, size))?;
                continue;
            }
            // The fields that stay must still be shown to meet the clauses.
            if array.fields.iter().any(|it| !it.overlaps(*offset, size)) {
                read(path, element, (0, array.stride))?;
            }
            cut_out(path, element, &part);
        }
    }
    Ok(())
}

/// A copy takes along the notes whose ends are spelled like its own, as when an array grows.
fn prepare_move(path: &mut Path, first: &Term, last: &Term) {
    let slot = anchor(&path.state.memory, first).map(|it| it.0);
    for (_, array) in &slot.map_or(Vec::new(), |it| arrays_in(path, it)) {
        let is_moved =
            |it: &Object| array.start(it) == *first && (&it.start, &it.stop) != (first, last);
        if !path.state.object(array.slot()).is_some_and(is_moved) {
            continue;
        }
        if let row @ [_, _, ..] = without_last_zeros(&parts(path, array)) {
            settle(path, array, row);
        }
        if let Some(Part {
            kind: Kind::Run(run),
            ..
        }) = parts(path, array).first()
            && let Some(index) = path
                .object(array.slot())
                .notes
                .iter()
                .position(|it| it == run)
            && run.until != *last
        {
            path.reshape(
                Reshape::Narrow(index, first.clone(), last.clone()),
                array.slot(),
            );
        }
    }
}

impl<'a> Theory<'a> for Elements {
    fn before_load(&mut self, path: &mut Path<'a>, bytes: &Write) -> Result<(), Split> {
        prepare(path, bytes, false)
    }

    fn before_store(&mut self, path: &mut Path<'a>, write: &Write) -> Result<(), Split> {
        prepare(path, write, true)
    }

    fn after_store(&mut self, path: &mut Path<'a>, write: &Write) {
        discover::note_write(path, write);
    }

    fn before_copy(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Result<(), Split> {
        if let [_, first] = places
            && size.as_constant().is_none()
        {
            prepare_move(path, first, &(first + size));
        }
        let bytes = |first: &Term| {
            let last = first + size.as_constant()?;
            Some(Write::new(
                memory::locate(path, first, &last)?,
                first,
                &last,
            ))
        };
        let [to, from] = [0, 1].map(|it| places.get(it).and_then(bytes));
        from.map_or(Ok(()), |it| prepare(path, &it, false))?;
        self.copied = to;
        self.copied
            .as_ref()
            .map_or(Ok(()), |it| prepare(path, it, true))
    }

    fn after_transfer(&mut self, path: &mut Path<'a>, has_run: bool) {
        if let Some(write) = self.copied.take().filter(|_| has_run) {
            discover::note_write(path, &write);
        }
    }

    /// Notes at varying places have no order with the write by their spelling.
    fn spare(&self, path: &Path<'a>, write: &Write, window: &mut Window) {
        let object = path.object(write.slot);
        let arrays = arrays_in(path, write.slot);
        let is_part = |(_, note): &(usize, &Note)| {
            let place = |it: &Term| {
                arrays
                    .iter()
                    .any(|(_, array)| array.element_at(object, it).is_some())
            };
            matches!(note.says, Saying::Contents(..) | Saying::Filled(_))
                && place(&note.from)
                && [&note.from, &note.until]
                    .iter()
                    .any(|it| it.gap(&write.first).is_none() || window.bounds.is_some())
        };
        let notes = object
            .notes
            .iter()
            .enumerate()
            .filter(|_| !arrays.is_empty());
        let mut spared = Vec::new();
        for (index, note) in notes.filter(is_part).take(MOST_SPARED) {
            let is_below = path.holds(&le(&note.until, &write.first));
            if is_below || path.holds(&le(&write.last, &note.from)) {
                spared.push((index, is_below));
            }
        }
        window.spared.extend(spared);
        window.spared.sort_unstable();
        window.spared.dedup_by_key(|(index, _)| *index);
    }
}
