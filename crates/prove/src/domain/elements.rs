//! Runs of elements as locations. Where paths know an array by different parts, their label has one
//! run, whose end and contents are joined as any other values are.

use std::collections::BTreeMap;

use crashproof_logic::{Fact, Note, Object, Saying, Term, Var};
use crashproof_symex::state::{Array, Aspect, Location, Path, Run};
use crashproof_symex::theories::elements::{self, Kind, Part};

/// Those that a path gives to a run.
pub fn parts(path: &Path, run: &Run) -> Vec<Part> {
    let mut parts = elements::parts(path, &path.arrays[run.array]);
    if !run.has_zeros {
        parts.truncate(elements::without_last_zeros(&parts).len());
    }
    parts
}

/// Whether the array was cleared, and is written in any order.
fn has_zeros(path: &Path, array: &Array, parts: &[Part]) -> bool {
    let object = path.object(array.slot());
    let ends = [&object.start + i128::from(array.until), object.stop.clone()];
    let filled = elements::without_last_zeros(parts);
    filled.iter().any(Part::is_zeros)
        || matches!(filled, [only] if matches!(only.kind, Kind::Run(_)) && ends.contains(&only.until))
}

/// A part as a label could inherit it, in whichever object.
#[derive(PartialEq)]
struct Inherited {
    until: Term,
    is_last: bool,
    contents: Term,
    fields: Vec<bool>,
}

fn inherited(object: &Object, part: &Part, base: Var) -> Option<Inherited> {
    let (contents, fields) = match &part.kind {
        Kind::Run(Note {
            says: Saying::Contents(contents, _),
            ..
        }) => (contents.clone(), Vec::new()),
        Kind::Element(fields) => (Term::ZERO, fields.clone()),
        _ => (Term::ZERO, Vec::new()),
    };
    let (from, until) = (&part.from - &object.start, &part.until - &object.start);
    [&from, &until, &contents]
        .iter()
        .all(|it| it.scoped(base))
        .then(|| Inherited {
            is_last: part.until == object.stop && matches!(part.kind, Kind::Run(_)),
            until,
            contents,
            fields,
        })
}

/// The run that a join needs for an array of the attempt, if any. An element that is still being filled
/// stays apart for as long as all paths have it.
pub fn needed_run(paths: &[&Path], number: usize, base: Var) -> Option<Run> {
    let array = &paths[0].arrays[number];
    let each = Vec::from_iter(paths.iter().map(|it| (*it, elements::parts(it, array))));
    let mut told = each.iter().map(|(path, parts)| {
        let filled = elements::without_last_zeros(parts).iter();
        Option::<Vec<_>>::from_iter(filled.map(|it| inherited(path.object(array.slot()), it, base)))
    });
    let first = told.next()?;
    (first.is_none() || told.any(|it| it != first)).then(|| Run {
        slot: array.slot(),
        array: number,
        has_zeros: each
            .iter()
            .any(|(path, parts)| has_zeros(path, array, parts)),
    })
}

/// The contents get their name only when the path jumps. Until then a variable stands for it.
pub fn value(path: &Path, run: &Run, aspect: Aspect) -> Option<Term> {
    let start = path.arrays[run.array].start(path.state.object(run.slot)?);
    Some(match aspect {
        Aspect::End => parts(path, run).pop().map_or(start, |last| last.until),
        Aspect::Contents => path.state.next_var.advance(run.array as u32).into(),
    })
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
    let (arrays, mut names) = (path.arrays.clone(), Vec::new());
    let each = Vec::from_iter(runs.iter().map(|(run, _)| parts(path, run)));
    for ((run, note), parts) in runs.iter().zip(&each) {
        let Saying::Contents(unnamed, _) = &note.says else {
            return None;
        };
        let name = elements::fold(
            path,
            (&arrays[run.array], parts),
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
