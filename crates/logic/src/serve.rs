//! The contracts of the core and of Linux, on symbolic memory. Mirrors `Serve.v`.

use crashproof_binary::{
    HIGHEST_ADDRESS, LARGEST_BLOCK, LARGEST_REQUEST, LOWEST_ADDRESS, PAGE_SIZE, Service,
};

use crate::Resource::{Block, Bytes};
use crate::{
    Effect, Fact, Note, Object, Resource, Saying, Term, Var, Window, add_addressable, between,
    equal, erase_marks, in_note, in_object, le, moved, overwrite, part, require, within,
};

/// How the ranges of a `Copy` inside one object lie.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Order {
    #[default]
    Identical,
    Before,
    Behind,
}

/// What the certificate says of a call, beside the resources that it takes.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Usage {
    /// The position of the addressable note of each checked range, the destination first.
    pub marks: Vec<usize>,
    pub written: Window,
    pub ordered: Order,
}

fn ge(term: &Term) -> Vec<Fact> {
    vec![Fact::Ge(term.clone())]
}

/// A service that takes no resource must be asked for no bytes.
fn nothing(size: &Term) -> Option<Effect> {
    Some(Effect::demands(vec![Fact::Eq(size.clone())]))
}

fn checked_range(o: &Object, index: usize, first: &Term, size: &Term) -> Option<Vec<Fact>> {
    let note = o.notes.get(index).filter(|note| note.is_addressable())?;
    Some(in_note(note, first, &(first + size)))
}

fn serve_check(x: &Term, y: &Term, taken: &[Resource], usage: &Usage) -> Option<Effect> {
    match (taken, &usage.marks[..]) {
        ([], _) => nothing(y),
        ([Bytes(o)], [index]) => Some(Effect::demands(
            [ge(y), checked_range(o, *index, x, y)?].concat(),
        )),
        _ => None,
    }
}

fn serve_mark(x: &Term, y: &Term, z: &Term, taken: &[Resource]) -> Option<Effect> {
    require(x.divisible(8) && y.divisible(8))?;
    let [Bytes(o)] = taken else { return None };
    let last = x + y;
    let mut after = erase_marks(o, x, &last);
    add_addressable(x, &(x + z), &mut after);
    let goals = [ge(z), vec![le(z, y)], in_object(o, x, &last)].concat();
    Some(Effect::demands(goals).leaving([o.with_notes(after)]))
}

/// The bound on the size is told only to a call with a mark.
fn serve_allocate(first: &Term, size: &Term, taken: &[Resource], usage: &Usage) -> Option<Effect> {
    let last = first + size;
    let object = Object::new(
        first,
        &last,
        true,
        [Note::new(first, &last, Saying::Addressable)],
    );
    let mut gives = vec![
        le(&Term::constant(LOWEST_ADDRESS), first),
        le(&last, &Term::constant(HIGHEST_ADDRESS - 1)),
    ];
    if !usage.marks.is_empty() {
        gives.push(le(size, &Term::constant(LARGEST_BLOCK)));
    }
    taken.is_empty().then(|| Effect {
        needs: between(0, size, LARGEST_REQUEST),
        fresh: 1,
        gives,
        leaves: Some(vec![Bytes(object), Block(first.clone(), size.clone())]),
    })
}

fn serve_release(x: &Term, taken: &[Resource]) -> Option<Effect> {
    let [Bytes(o), Block(first, size)] = taken else {
        return None;
    };
    require(o.mutable)?;
    let goals = [vec![equal(x, first)], in_object(o, first, &(first + size))].concat();
    Some(Effect::demands(goals).leaving([]))
}

/// What a copy of `z` bytes from `y` in `origin` to `x` in `o` needs, and `o` afterwards.
fn copied(
    o: &Object,
    origin: &Object,
    [x, y, z]: [&Term; 3],
    usage: &Usage,
) -> Option<(Vec<Fact>, Object)> {
    let [to, from] = usage.marks[..] else {
        return None;
    };
    let (goals, kept) = overwrite(o, x, &(x + z), &usage.written)?;
    let (distance, end) = (x - y, y + z);
    let checks = [
        checked_range(o, to, x, z)?,
        checked_range(origin, from, y, z)?,
    ]
    .concat();
    let goals = [ge(z), checks, goals, in_object(origin, y, &end)];
    let copies = origin
        .notes
        .iter()
        .filter_map(|n| moved(&distance, &within(origin, y, &end, n)?));
    Some((goals.concat(), o.with_notes(copies.chain(kept))))
}

fn serve_move(
    may_overlap: bool,
    args @ [x, y, z]: [&Term; 3],
    taken: &[Resource],
    usage: &Usage,
) -> Option<Effect> {
    match taken {
        [] => nothing(z),
        [Bytes(o)] => {
            let (mut goals, after) = copied(o, o, args, usage)?;
            goals.extend((!may_overlap).then(|| match usage.ordered {
                Order::Identical => equal(x, y),
                Order::Before => le(&(x + z), y),
                Order::Behind => le(&(y + z), x),
            }));
            Some(Effect::demands(goals).leaving([after]))
        }
        [Bytes(o), Bytes(origin)] => {
            let (goals, after) = copied(o, origin, args, usage)?;
            Some(Effect::demands(goals).leaving([after, origin.clone()]))
        }
        _ => None,
    }
}

fn serve_fill(
    x: &Term,
    byte: Option<&Term>,
    z: &Term,
    taken: &[Resource],
    usage: &Usage,
) -> Option<Effect> {
    match (taken, &usage.marks[..]) {
        ([], _) => nothing(z),
        ([Bytes(o)], [index]) => {
            let (goals, kept) = overwrite(o, x, &(x + z), &usage.written)?;
            let goals = [ge(z), checked_range(o, *index, x, z)?, goals].concat();
            let added = byte.and_then(|byte| part(x, &(x + z), &Saying::Filled(byte.clone())));
            Some(Effect::demands(goals).leaving([o.with_notes(added.into_iter().chain(kept))]))
        }
        _ => None,
    }
}

/// `Read` or `Write`, whose result is `count`.
fn serve_transfer(
    reading: bool,
    count: &Term,
    [x, y, z]: [&Term; 3],
    taken: &[Resource],
    usage: &Usage,
) -> Option<Effect> {
    let [Bytes(o)] = taken else { return None };
    let effect = if reading {
        let (goals, kept) = overwrite(o, y, &(y + z), &usage.written)?;
        Effect::demands([vec![Fact::Eq(x.clone())], ge(z), goals].concat())
            .leaving([o.with_notes(kept)])
    } else {
        Effect::demands([between(1, x, 2), ge(z), in_object(o, y, &(y + z))].concat())
    };
    Some(effect.naming(vec![Fact::Ge(count + 4095), le(count, z)]))
}

/// Of the object, only one addressable note is kept, as an object that cannot be written. Further
/// marks name other notes to keep, each of the same range.
pub(crate) fn serve_protect(
    [x, y, z]: [Option<&Term>; 3],
    taken: &[Resource],
    usage: &Usage,
) -> Option<Effect> {
    let (x, y, z) = (x?, y?, z?);
    let ([Bytes(o)], [index, others @ ..]) = (taken, &usage.marks[..]) else {
        return None;
    };
    let note = o.notes.get(*index)?;
    require(x.divisible(PAGE_SIZE) && o.mutable && note.is_addressable())?;
    let owned = in_object(o, x, &(x + y + i128::from(PAGE_SIZE)));
    let goals = [vec![equal(z, &Term::constant(1))], ge(y), owned].concat();
    let others = others
        .iter()
        .map(|other| o.notes.get(*other).unwrap_or(note));
    let others = others.filter(|it| (&it.from, &it.until) == (&note.from, &note.until));
    let kept = Object::new(
        &note.from,
        &note.until,
        false,
        others.chain([note]).cloned(),
    );
    Some(Effect::demands(goals).leaving([kept]))
}

/// The effect of a call with these arguments, where they are known, and its result if that is.
pub fn service_effect(
    next: Var,
    service: Service,
    [x, y, z]: [Option<&Term>; 3],
    taken: &[Resource],
    usage: &Usage,
) -> Option<(Effect, Option<Term>)> {
    Some(match service {
        Service::Check => (serve_check(x?, y?, taken, usage)?, None),
        Service::Mark => (serve_mark(x?, y?, z?, taken)?, None),
        Service::Allocate => {
            let first = Term::var(next) * 16;
            (serve_allocate(&first, x?, taken, usage)?, Some(first))
        }
        Service::Release => (serve_release(x?, taken)?, None),
        Service::Measure => {
            let [Block(first, size)] = taken else {
                return None;
            };
            (Effect::demands(vec![equal(x?, first)]), Some(size.clone()))
        }
        Service::Move | Service::Copy => (
            serve_move(service == Service::Move, [x?, y?, z?], taken, usage)?,
            x.cloned(),
        ),
        Service::Fill => (serve_fill(x?, y, z?, taken, usage)?, x.cloned()),
        Service::Read | Service::Write => {
            let (reading, count) = (service == Service::Read, Term::var(next));
            (
                serve_transfer(reading, &count, [x?, y?, z?], taken, usage)?,
                Some(count),
            )
        }
        Service::SetThread => (Effect::default(), None),
        Service::Exit => return None,
    })
}
