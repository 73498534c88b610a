//! Loads from arrays, and writes to them.

use crashproof_logic::{Note, Reshape, Saying, Slot, Source, Step, Term, Window, le};

use super::contents;
use crate::memory::{self, Read};
use crate::quantifiers::elements::position_of;
use crate::state::{Introduction, Path, STACK};
use crate::theories::strings;
use crate::theories::theory::{Theory, Write};

/// An array that is being written to.
struct Rewriting {
    slot: Slot,
    whole: Note,
    window: Window,
    /// The values in the array that the write misses.
    missed: Vec<Note>,
}

/// If a write lies in an array, sets apart what lies before and after it.
fn begin_rewriting(path: &mut Path, slot: Slot, first: &Term, last: &Term) -> Option<Rewriting> {
    let whole = contents::array_around(path, slot, first, last)?;
    for (from, until) in [(&whole.from, first), (last, &whole.until)] {
        let index = position_of(path, slot, &whole)?;
        if !path.reshape(Reshape::Narrow(index, from.clone(), until.clone()), slot) {
            return None;
        }
    }
    let (mut spared, mut missed) = (vec![(0, false), (1, true)], Vec::new());
    for (index, note) in path.object(slot).notes.iter().enumerate().skip(2) {
        let is_apart = note.until.at_most(&whole.from) || whole.until.at_most(&note.from);
        let matters = match strings::is_zero_byte(path, note) || note.says == Saying::Nonzero {
            true => path.context.precision.strings,
            false => whole.from.gap(&note.from).is_some() && contents::is_kept(path, &whole, note),
        };
        if matters && !is_apart {
            let is_below = path.holds(&le(&note.until, first));
            if is_below || path.holds(&le(last, &note.from)) {
                spared.push((index, is_below));
                missed.push(note.clone());
            }
        }
    }
    let bounds = Some((whole.from.clone(), whole.until.clone()));
    Some(Rewriting {
        slot,
        whole,
        window: Window { bounds, spared },
        missed,
    })
}

fn finish_rewriting(path: &mut Path, rewriting: Rewriting) {
    let Rewriting { slot, whole, .. } = &rewriting;
    // A copy may have brought an array that fills this one.
    if contents::array_around(path, *slot, &whole.from, &whole.until)
        .is_some_and(|it| it.says != whole.says)
    {
        contents::contents_of(path, *slot, &whole.from, &whole.until, None);
    } else {
        contents::name_contents(
            path,
            *slot,
            (&whole.from, &whole.until),
            None,
            &rewriting.missed,
        );
    }
}

/// Makes an array that has been copied into a block, as by `realloc`, reach the block's end.
fn extend_copied_array(path: &mut Path, slot: Slot) {
    let object = path.object(slot).clone();
    let is_copied = |note: &Note| note.from == object.start && contents::is_plain_array(path, note);
    if path.context.precision.quantifiers && slot != STACK && object.notes.iter().any(is_copied) {
        contents::contents_of(path, slot, &object.start, &object.stop, None);
    }
}

/// A copy or a fill that is under way.
struct Transfer<'a> {
    slot: Slot,
    rewriting: Option<Rewriting>,
    /// The path before any array was set apart.
    before: Box<Path<'a>>,
}

#[derive(Default)]
pub struct Arrays<'a> {
    store: Option<Rewriting>,
    transfer: Option<Transfer<'a>>,
}

impl<'a> Theory<'a> for Arrays<'a> {
    fn load(&mut self, path: &mut Path<'a>, read: &Read, is_wanted: bool) -> Option<bool> {
        let (slot, named) = (read.slot, path.state.next_var);
        let whole = contents::array_around(path, slot, &read.address, &read.last())?;
        if is_wanted && contents::is_noted(path, &whole, read) {
            return None;
        }
        if is_wanted && contents::read_element(path, slot, &read.address, read.view()).is_some() {
            let pc = path.state.address().unwrap_or_default();
            path.note_provenance(named, Introduction::Load, pc);
            let is_loaded = memory::load_noted(path, read, 0);
            // The theory of strings follows a character by its note.
            if read.size == 1 && (path.context.precision.strings || path.stray_byte.is_some()) {
                strings::loaded_byte(path, slot, &read.address);
            } else {
                path.reshape(Reshape::DropNotes(vec![0]), slot);
            }
            if is_loaded {
                return Some(true);
            }
        }
        let how = if is_wanted {
            Source::Named(false)
        } else {
            Source::Ignored
        };
        Some(path.attempt(Step::LoadFrom(slot, how, Vec::new())).is_ok())
    }

    fn claim_store(&mut self, path: &mut Path<'a>, write: &Write) -> Option<Window> {
        self.store = begin_rewriting(path, write.slot, &write.first, &write.last);
        self.store.as_ref().map(|it| it.window.clone())
    }

    fn after_store(&mut self, path: &mut Path<'a>, _: &Write) {
        if let Some(rewriting) = self.store.take() {
            finish_rewriting(path, rewriting);
        }
    }

    fn before_transfer(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Option<Window> {
        if !path.context.precision.quantifiers {
            return None;
        }
        let (first, last) = (&places[0], &places[0] + size);
        let (slot, before) = (memory::locate(path, first, &last)?, Box::new(path.clone()));
        let rewriting = match path.holds(&le(first, &last)) {
            true => begin_rewriting(path, slot, first, &last),
            false => None,
        };
        let window = rewriting.as_ref().map(|rewriting| rewriting.window.clone());
        self.transfer = Some(Transfer {
            slot,
            rewriting,
            before,
        });
        window
    }

    fn after_transfer(&mut self, path: &mut Path<'a>, has_run: bool) {
        let Some(transfer) = self.transfer.take() else {
            return;
        };
        match transfer.rewriting {
            _ if !has_run => *path = *transfer.before,
            Some(rewriting) => finish_rewriting(path, rewriting),
            None => extend_copied_array(path, transfer.slot),
        }
    }
}
