//! Loads and stores. Mirrors `Access.v`.

use crashproof_binary::View;

use crate::expression::Evaluation;
use crate::{
    Code, Effect, Fact, Int, Note, Object, Saying, Term, Var, drop_notes, erase_values,
    image_number, in_note, in_object, in_view, le, require, value_note,
};

/// What the certificate wants to know of a loaded value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Ignored,
    /// A fresh variable, and whether a new note remembers it.
    Named(bool),
    /// What the note at this position says.
    Noted(usize),
}

/// Which notes survive a write.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Window {
    /// Those outside this range, which holds all the written bytes. `None` stands for just those.
    pub bounds: Option<(Term, Term)>,
    /// And those at these ascending positions, each provably below the write, or else above it.
    pub spared: Vec<(usize, bool)>,
}

impl From<Option<(Term, Term)>> for Window {
    fn from(bounds: Option<(Term, Term)>) -> Window {
        Window {
            bounds,
            spared: Vec::new(),
        }
    }
}

/// A number whose low `size` bytes are those that a note puts at `address`.
pub fn noted_value(code: &dyn Code, says: &Saying, address: &Term, size: u8) -> Option<Term> {
    let number = match says {
        Saying::Addressable | Saying::Nonzero => return None,
        Saying::Image(origin) => image_number(code, &origin.gap(address)?, size),
        Saying::Filled(byte) => {
            let byte = byte.as_constant()? & 255;
            (0..size).fold(Int::ZERO, |higher, _| (higher << 8) + &byte)
        }
        Saying::Contents(number, origin) => match origin.gap(address)?.to_u32()? {
            0 => return Some(number.clone()),
            skipped @ 1..=16 => number.as_constant()? >> (8 * skipped),
            _ => return None,
        },
    };
    Some(number.into())
}

/// How an access of `size` bytes reads them, if that is a size that accesses have.
pub fn access_view(signed: bool, size: u8) -> Option<View> {
    (1..=8).contains(&size).then(|| View {
        signed,
        bits: 8 * u32::from(size),
    })
}

/// The effect of a load, and the loaded value if it is wanted.
pub fn load_effect(
    code: &dyn Code,
    next: Var,
    o: &Object,
    view: View,
    address: &Term,
    how: Source,
    hints: &[Term],
) -> Option<(Effect, Option<Term>)> {
    let size = (view.bits / 8) as u8;
    let last = address + Int::from(size);
    match how {
        Source::Ignored => Some((Effect::demands(in_object(o, address, &last)), None)),
        Source::Named(remember) => {
            require(address.scoped(next))?;
            let x = Term::var(next);
            let mut effect =
                Effect::demands(in_object(o, address, &last)).naming(in_view(view, &x));
            if remember {
                effect = effect.leaving([o.noting(value_note(address, size, &x))]);
            }
            Some((effect, Some(x)))
        }
        Source::Noted(index) => {
            let note = o.notes.get(index)?;
            let mut evaluation = Evaluation::new(hints);
            evaluation.goals = in_note(note, address, &last);
            let number = noted_value(code, &note.says, address, size)?;
            // Registers are known modulo 2^64, so a whole word needs no wrap.
            let x = if size == 8 {
                number
            } else {
                evaluation.wrap_term(view, &number)?
            };
            Some((Effect::demands(evaluation.goals), Some(x)))
        }
    }
}

/// What a write of `first..last` needs, given `first <= last`, and the notes that survive it.
pub fn overwrite(
    o: &Object,
    first: &Term,
    last: &Term,
    window: &Window,
) -> Option<(Vec<Fact>, Vec<Note>)> {
    require(o.mutable)?;
    let (mut goals, low, high) = match &window.bounds {
        None => (Vec::new(), first, last),
        Some((low, high)) => (vec![le(low, first), le(last, high)], low, high),
    };
    goals.extend(in_object(o, low, high));
    if window.spared.is_empty() {
        return Some((goals, erase_values(o, low, high)));
    }
    let mut kept = Vec::new();
    for &(index, below) in &window.spared {
        let note = o.notes.get(index)?;
        goals.push(if below {
            le(&note.until, first)
        } else {
            le(last, &note.from)
        });
        kept.push(note.clone());
    }
    let positions: Vec<_> = window.spared.iter().map(|(index, _)| *index).collect();
    kept.extend(erase_values(
        &o.with_notes(drop_notes(&positions, &o.notes)),
        low,
        high,
    ));
    Some((goals, kept))
}

pub fn store_effect(
    o: &Object,
    size: u8,
    address: &Term,
    stored: Option<&Term>,
    window: &Window,
) -> Option<Effect> {
    access_view(false, size)?;
    let (goals, kept) = overwrite(o, address, &(address + Int::from(size)), window)?;
    let added = stored.map(|x| value_note(address, size, x));
    Some(Effect::demands(goals).leaving([o.with_notes(added.into_iter().chain(kept))]))
}
