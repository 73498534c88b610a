//! Rules that describe the same memory in another way. Mirrors `Reshape.v`.
//!
//! A rule that adds a note puts it first, so the positions of the others grow by one.

use crate::{
    Code, Effect, Fact, Int, Note, Object, Resource, Saying, Term, Var, access_view,
    add_addressable, between, drop_notes, equal, image_number, implies, in_note, in_object,
    is_quotient, le, noted_value, reads, require, value_note, within, wrap_constant,
};

/// Each `usize` is the position of a note.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Reshape {
    /// Gives back what it takes; what gets no slot is forgotten.
    Reslot,
    SplitAt(Term),
    Merge,
    /// Two objects share no address.
    Disjoint,
    /// Pointers into two blocks, or just past them, differ.
    Unequal(Term, Term),
    DropNotes(Vec<usize>),
    /// `index, first, last`.
    Narrow(usize, Term, Term),
    /// `lower, upper`.
    JoinNotes(usize, usize),
    /// `first, last`.
    NameBytes(Term, Term),
    /// `index, address, size`: what a load would see, as a note of its own.
    Recall(usize, Term, u8),
    /// `index, x, multiple`: the same value, spelled otherwise.
    Rewrap(usize, Term, Term),
    /// `index, skipped, quotient`.
    HighPart(usize, u32, Term),
    /// `lower, upper`.
    Concatenate(usize, usize),
    /// `index, address, size, x`: from a read to a note.
    Observe(usize, Term, u32, Term),
    /// `index, value`: from a note to a read.
    Witness(usize, usize),
    /// `one, other`: different values have different addresses.
    Unlike(usize, usize),
    /// `index, address`: the same value, its address spelled otherwise.
    Relocate(usize, Term),
    NoteNonzero(usize),
    /// `index, value`: a byte in a nonzero range is not zero.
    InNonzero(usize, usize),
    /// `index, value`: a zero that is not before such a range is past it.
    PastNonzero(usize, usize),
    /// Bounds the entry at `first + stride * row` of a constant table with `count` rows.
    Table {
        index: usize,
        signed: bool,
        size: u8,
        first: Int,
        stride: Int,
        count: u32,
        row: Term,
    },
}

/// A note that holds a number from its first byte on, that number, and its size.
pub fn value_at(o: &Object, index: usize) -> Option<(&Note, &Term, u32)> {
    let note = o.notes.get(index)?;
    let (x, origin) = contents(note)?;
    let size = note.from.gap(&note.until)?.to_u32()?;
    (*origin == note.from && (1..=16).contains(&size)).then_some((note, x, size))
}

/// The address and the value of a note of one byte.
pub fn noted_byte(o: &Object, index: usize) -> Option<(&Term, &Term)> {
    let (note, x, size) = value_at(o, index)?;
    (size == 1).then_some((&note.from, x))
}

pub fn nonzero_at(o: &Object, index: usize) -> Option<&Note> {
    o.notes.get(index).filter(|n| n.says == Saying::Nonzero)
}

fn contents(note: &Note) -> Option<(&Term, &Term)> {
    match &note.says {
        Saying::Contents(number, origin) => Some((number, origin)),
        _ => None,
    }
}

/// How many numbers fit in `size` bytes.
fn span(size: u32) -> Int {
    Int::pow2(8 * size)
}

fn becomes(goals: Vec<Fact>, after: Object) -> Option<Effect> {
    Some(Effect::demands(goals).leaving([after]))
}

fn reshape_object(code: &dyn Code, next: Var, rule: &Reshape, o: &Object) -> Option<Effect> {
    match rule {
        Reshape::Reslot | Reshape::Merge | Reshape::Disjoint | Reshape::Unequal(..) => None,
        Reshape::SplitAt(point) => {
            let piece = |low, high| {
                let notes = o.notes.iter().filter_map(|note| within(o, low, high, note));
                Object::new(low, high, o.mutable, notes)
            };
            let pieces = [piece(&o.start, point), piece(point, &o.stop)];
            Some(Effect::demands(in_object(o, point, point)).leaving(pieces))
        }
        Reshape::DropNotes(positions) => {
            becomes(vec![], o.with_notes(drop_notes(positions, &o.notes)))
        }
        Reshape::Narrow(index, first, last) => {
            let n = o.notes.get(*index)?;
            becomes(
                in_note(n, first, last),
                o.noting(Note::new(first, last, n.says.clone())),
            )
        }
        Reshape::JoinNotes(lower, upper) => {
            let (a, b) = (o.notes.get(*lower)?, o.notes.get(*upper)?);
            require(a.says == b.says)?;
            let joined = Note::new(&a.from, &b.until, a.says.clone());
            becomes(vec![le(&b.from, &a.until)], o.noting(joined))
        }
        Reshape::NameBytes(first, last) => {
            require(first.scoped(next) && last.scoped(next))?;
            let named = Note::new(first, last, Saying::Contents(next.into(), first.clone()));
            Some(becomes(in_object(o, first, last), o.noting(named))?.naming(vec![]))
        }
        Reshape::Recall(index, address, size) => {
            let n = o.notes.get(*index)?;
            access_view(false, *size)?;
            let recalled = value_note(address, *size, &noted_value(code, &n.says, address, *size)?);
            becomes(in_note(n, address, &recalled.until), o.noting(recalled))
        }
        Reshape::Rewrap(index, x, multiple) => {
            let (n, old, size) = value_at(o, *index)?;
            let mut notes = drop_notes(&[*index], &o.notes);
            notes.insert(0, value_note(&n.from, size, x));
            becomes(
                vec![equal(old, &(x + multiple * &span(size)))],
                o.with_notes(notes),
            )
        }
        Reshape::HighPart(index, skipped, q) => {
            let n = o.notes.get(*index)?;
            let (x, origin) = contents(n)?;
            require(*skipped <= 16)?;
            let first = origin + Int::from(*skipped);
            let goals = [
                vec![le(&n.from, &first)],
                is_quotient(x, &span(*skipped), q),
            ]
            .concat();
            let says = Saying::Contents(q.clone(), first.clone());
            becomes(goals, o.noting(Note::new(&first, &n.until, says)))
        }
        Reshape::Concatenate(lower, upper) => {
            let ((a, x, size), (b, y, more)) = (value_at(o, *lower)?, value_at(o, *upper)?);
            let goals = [
                vec![equal(&a.until, &b.from)],
                between(0, x, span(size) - 1),
            ]
            .concat();
            becomes(
                goals,
                o.noting(value_note(&a.from, size + more, &(x + y * &span(size)))),
            )
        }
        Reshape::Observe(index, address, size, x) => {
            let n = o.notes.get(*index)?;
            let (number, origin) = contents(n)?;
            let mut goals = vec![reads(*size, number, &(address - origin), x)];
            goals.extend(in_note(n, address, &(address + Int::from(*size))));
            becomes(goals, o.noting(value_note(address, *size, x)))
        }
        Reshape::Witness(index, value) => {
            let n = o.notes.get(*index)?;
            let ((number, origin), (v, x, size)) = (contents(n)?, value_at(o, *value)?);
            implies(
                [in_note(n, &v.from, &v.until), between(0, x, span(size) - 1)].concat(),
                [reads(size, number, &(&v.from - origin), x)],
            )
        }
        Reshape::Unlike(one, other) => {
            let ((a, x, size), (b, y, width)) = (value_at(o, *one)?, value_at(o, *other)?);
            require(size == width)?;
            let near = between(-span(size) + 1, &(x - y), span(size) - 1);
            implies(
                [vec![Fact::Ne(x - y)], near].concat(),
                [Fact::Ne(&a.from - &b.from)],
            )
        }
        Reshape::Relocate(index, address) => {
            let (n, x, size) = value_at(o, *index)?;
            becomes(
                vec![equal(&n.from, address)],
                o.noting(value_note(address, size, x)),
            )
        }
        Reshape::NoteNonzero(value) => {
            let (address, x) = noted_byte(o, *value)?;
            becomes(
                [vec![Fact::Ne(x.clone())], between(-255, x, 255)].concat(),
                o.noting(Note::new(address, &(address + 1), Saying::Nonzero)),
            )
        }
        Reshape::InNonzero(index, value) => {
            let (n, (address, x)) = (nonzero_at(o, *index)?, noted_byte(o, *value)?);
            implies(in_note(n, address, &(address + 1)), [Fact::Ne(x.clone())])
        }
        Reshape::PastNonzero(index, value) => {
            let (n, (address, x)) = (nonzero_at(o, *index)?, noted_byte(o, *value)?);
            implies(
                [Fact::Eq(x.clone()), le(&n.from, address)],
                [le(&n.until, address)],
            )
        }
        Reshape::Table {
            index,
            signed,
            size,
            first,
            stride,
            count,
            row,
        } => {
            let n = o.notes.get(*index)?;
            let Saying::Image(origin) = &n.says else {
                return None;
            };
            let view = access_view(*signed, *size)?;
            require(row.scoped(next))?;
            let entry = |row: u32| image_number(code, &(first + stride * Int::from(row)), *size);
            let entries: Vec<_> = (0..*count)
                .map(|row| wrap_constant(view, &entry(row)))
                .collect();
            let x = Term::var(next);
            let range = between(entries.iter().min()?, &x, entries.iter().max()?);
            let address = origin + row * stride + first;
            let mut goals = between(0, row, count - 1);
            goals.extend(in_note(n, &address, &(&address + Int::from(*size))));
            Some(becomes(goals, o.noting(value_note(&address, *size, &x)))?.naming(range))
        }
    }
}

/// The notes of two adjacent objects, with addressable ranges joined across the seam.
fn merge_notes(lower: &[Note], upper: &[Note]) -> Vec<Note> {
    let mut merged = upper.to_vec();
    for note in lower.iter().rev() {
        if note.is_addressable() {
            add_addressable(&note.from, &note.until, &mut merged);
        } else {
            merged.insert(0, note.clone());
        }
    }
    merged
}

/// The body that says: variable 5 lies in both of the ranges that the first four bound.
pub fn shared_address() -> Vec<Fact> {
    let v = |number| Term::var(Var(number));
    let (address, after) = (v(5), v(5) + 1);
    vec![
        le(&v(1), &address),
        le(&after, &v(2)),
        le(&v(3), &address),
        le(&after, &v(4)),
    ]
}

pub fn reshape_effect(
    code: &dyn Code,
    next: Var,
    rule: &Reshape,
    taken: &[Resource],
) -> Option<Effect> {
    match (rule, taken) {
        (Reshape::Reslot, _) => Some(Effect {
            leaves: Some(taken.to_vec()),
            ..Effect::default()
        }),
        (Reshape::Merge, [Resource::Bytes(a), Resource::Bytes(b)]) => becomes(
            vec![
                equal(&a.stop, &b.start),
                le(&a.start, &a.stop),
                le(&b.start, &b.stop),
            ],
            Object::new(
                &a.start,
                &b.stop,
                a.mutable && b.mutable,
                merge_notes(&a.notes, &b.notes),
            ),
        ),
        (Reshape::Disjoint, [Resource::Bytes(a), Resource::Bytes(b)]) => {
            let ends = [&a.start, &a.stop, &b.start, &b.stop].map(Term::clone);
            implies([], [Fact::Never(ends.into(), 1, shared_address())])
        }
        (Reshape::Unequal(p, q), [Resource::Block(a, size), Resource::Block(b, other)]) => implies(
            [le(a, p), le(p, &(a + size)), le(b, q), le(q, &(b + other))],
            [Fact::Ne(p - q)],
        ),
        (_, [Resource::Bytes(o)]) => reshape_object(code, next, rule, o),
        _ => None,
    }
}
