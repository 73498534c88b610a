//! Runs of elements as locations. Where paths know an array by different parts, their label has one
//! run, whose end and contents are joined as any other values are.

use std::collections::BTreeMap;

use crashproof_logic::{Fact, Note, Saying, Slot, Term, Var};
use crashproof_symex::state::{Array, Aspect, Cell, Field, Location, Path, Run};
use crashproof_symex::theories::elements::{self, Kind, Part};

use super::runs::{array_of, parts};
use super::store::{Store, Value, find_cell};

/// A field with at most so many values may be a tag.
pub const MOST_TAG_VALUES: i128 = 8;

/// Whether the array was cleared, and is written in any order.
fn has_zeros(path: &Path, array: &Array, parts: &[Part]) -> bool {
    let object = path.object(array.slot());
    let ends = [&object.start + i128::from(array.until), object.stop.clone()];
    let filled = elements::without_last_zeros(parts);
    filled.iter().any(Part::is_zeros)
        || matches!(filled, [only] if matches!(only.kind, Kind::Run(_)) && ends.contains(&only.until))
}

fn fields_of(path: &Path, array: &Array, element: &Part) -> Vec<Option<Term>> {
    let value = |field: &Field| {
        let (slot, size) = (array.slot(), field.size);
        let offset = field.address(&element.from) - &path.object(slot).start;
        Some(find_cell(path, &Cell { slot, offset, size })?.number)
    };
    array.fields.iter().map(value).collect()
}

fn tag(value: &Term) -> Option<i128> {
    let value = value.as_constant()?.to_i128()?;
    (0..MOST_TAG_VALUES).contains(&value).then_some(value)
}

/// A part as a label could inherit it, in whichever object.
#[derive(PartialEq)]
struct Inherited {
    until: Term,
    is_last: bool,
    contents: Term,
    fields: Vec<bool>,
    /// A join of a record's values would lose how they depend on these.
    tags: Vec<Option<i128>>,
}

fn inherited(path: &Path, array: &Array, part: &Part, base: Var) -> Option<Inherited> {
    let object = path.object(array.slot());
    let (contents, fields) = match &part.kind {
        Kind::Run(Note {
            says: Saying::Contents(contents, _),
            ..
        }) => (contents.clone(), Vec::new()),
        Kind::Element(fields) => (Term::ZERO, fields.clone()),
        _ => (Term::ZERO, Vec::new()),
    };
    let values = (fields.len() > 1).then(|| fields_of(path, array, part));
    let tags = Vec::from_iter(values.into_iter().flatten().map(|it| tag(&it?)));
    let (from, until) = (&part.from - &object.start, &part.until - &object.start);
    [&from, &until, &contents]
        .iter()
        .all(|it| it.scoped(base))
        .then(|| Inherited {
            is_last: part.until == object.stop && matches!(part.kind, Kind::Run(_)),
            until,
            contents,
            fields,
            tags,
        })
}

/// The run that a join needs for an array of the attempt, if any. An element that is still being filled
/// stays apart for as long as all paths have it.
fn needed_run(paths: &[&Path], (number, array): (usize, &Array), base: Var) -> Option<Run> {
    let each = Vec::from_iter(paths.iter().map(|it| (*it, elements::parts(it, array))));
    let mut told = each.iter().map(|(path, parts)| {
        let filled = elements::without_last_zeros(parts).iter();
        Option::<Vec<_>>::from_iter(filled.map(|it| inherited(path, array, it, base)))
    });
    let first = told.next()?;
    (first.is_none() || told.any(|it| it != first)).then(|| Run {
        slot: array.slot(),
        from: array.from,
        array: number,
        has_zeros: each
            .iter()
            .any(|(path, parts)| has_zeros(path, array, parts)),
    })
}

/// Those for the arrays in an object.
pub fn needed_runs(paths: &[&Path], slot: Slot, base: Var) -> Vec<(Run, Array)> {
    let mut arrays = Vec::from_iter(paths.iter().flat_map(|it| elements::arrays_in(it, slot)));
    arrays.sort_by_key(|(number, it)| (it.from, it.stride, *number));
    arrays.dedup_by_key(|(_, it)| (it.from, it.stride));
    let run = |(number, array)| Some((needed_run(paths, (number, &array), base)?, array));
    arrays.into_iter().filter_map(run).collect()
}

/// The fields of the records that a path has last written.
fn last_records(path: &Path) -> Vec<Option<Term>> {
    let arrays = (path.objects()).flat_map(|(slot, _)| elements::arrays_in(path, slot));
    let mut values = Vec::new();
    for (_, array) in arrays.filter(|it| it.1.fields.len() > 1) {
        let last = elements::parts(path, &array).pop();
        let last = last.filter(|it| matches!(it.kind, Kind::Element(_)));
        values.extend(last.iter().flat_map(|it| fields_of(path, &array, it)));
    }
    values
}

/// Whether two paths have written other values to a record, and may still have its tag in a register.
pub fn await_tags(one: &Store, other: &Store) -> bool {
    let mut registers = one
        .values
        .iter()
        .filter(|it| matches!(it.0, Location::Register(_)));
    let is_tag = |(register, value): (&Location, &Value)| {
        let there = other.values.get(register).and_then(|it| tag(&it.term));
        tag(&value.term).zip(there).is_some_and(|(a, b)| a != b)
    };
    if one.path.arrays.is_empty() || !registers.any(is_tag) {
        return false;
    }
    let [one, other] = [one.path, other.path].map(last_records);
    one.len() == other.len() && one != other
}

/// Whether a note, by its offsets, is of an older run that this one replaces.
pub fn is_replaced(note: &Note, array: &Array) -> bool {
    matches!(&note.says, Saying::Contents(_, origin) if *origin == Term::constant(array.from))
}

pub fn note(values: &BTreeMap<Location, Term>, run: &Run, array: &Array) -> Note {
    let [until, contents] =
        [Aspect::End, Aspect::Contents].map(|it| &values[&Location::Elements(*run, it)]);
    let from = &values[&Location::Start(run.slot)] + i128::from(array.from);
    Note::new(
        &from,
        until,
        Saying::Contents(contents.clone(), from.clone()),
    )
}

/// Gives a path each of these runs, with the clauses that a label states. `arguments` then have their names.
pub fn fold(
    path: &mut Path,
    runs: &[(Run, Note)],
    stated: &[Fact],
    arguments: &mut [Term],
) -> Option<()> {
    let mut names = Vec::new();
    let each = Vec::from_iter(runs.iter().map(|(run, _)| parts(path, run)));
    for ((run, note), parts) in runs.iter().zip(&each) {
        let Saying::Contents(unnamed, _) = &note.says else {
            return None;
        };
        let name = elements::fold(
            path,
            (&array_of(path, run), parts),
            (unnamed, &note.until),
            stated,
        )?;
        names.push((unnamed.as_var()?, name));
    }
    for argument in arguments {
        *argument = argument.replace(|var| Some(names.iter().find(|it| it.0 == var)?.1.clone()));
    }
    Some(())
}
