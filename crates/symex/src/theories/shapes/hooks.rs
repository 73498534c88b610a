//! Where heap structures take part in an instruction.

use crashproof_logic::{Fact, Note, Reshape, Term, Window, value_at};
use crashproof_spec::shapes::{Role, Use};

use super::fold::{Closed, Folder};
use super::heap::{Held, apply, held_around, held_at, is_null};
use super::owners::{note_element, open_element, stored};
use super::pools::{open_pool, propose};
use super::queues::unpack;
use super::segments::{holds_owners, lies_in, position, settle};
use crate::memory::{self, Read};
use crate::state::{Path, Split, anchor};
use crate::theories::theory::{Theory, Write};

#[derive(Default)]
pub struct Structures {
    /// The address of the present store.
    pc: u64,
    /// What it leaves of an array, each part with whether it lies below.
    pieces: Vec<(Note, bool)>,
}

/// Whether the first note is that of a pointer to a block, stored in a block or in an array.
fn links_blocks(path: &Path, write: &Write) -> bool {
    let object = path.object(write.slot);
    let value = value_at(object, 0).filter(|it| it.0.from == write.first && it.2 == 8);
    value.is_some_and(|(_, pointer, _)| {
        let is_element = || write.first.coefficients().len() > object.start.coefficients().len();
        pointer.divisible(16)
            && (is_element() || memory::is_heap_block(path, write.slot))
            && held_at(path, pointer).is_some()
    })
}

impl<'a> Theory<'a> for Structures {
    fn reveal(&mut self, path: &mut Path<'a>, address: &Term) -> Result<(), Split> {
        if !path.context.precision.shapes || anchor(&path.state.memory, address).is_some() {
            return Ok(());
        }
        let closed = match held_around(path, address) {
            Some(Held::Folded(slot, instance)) => Closed::Whole(slot, instance),
            Some(Held::Wand(wand)) => Folder::new(path, Vec::new()).close_wand(wand)?,
            _ => Closed::Open,
        };
        if let Closed::Whole(slot, instance) = closed {
            let is_empty = is_null(path, &instance.root);
            if !is_empty && !path.holds(&Fact::Ne(instance.root.clone())) {
                return Err(Split(Fact::Eq(instance.root)));
            }
            let unfold = Use::Unfold(Role::Shape(instance.shape), is_empty);
            apply(path, unfold, instance.arguments(), &[slot]);
            // If its facts contradict the path, any split closes that.
            if path.solver.refute().is_some() {
                return Err(Split(Fact::Eq(instance.root)));
            }
        }
        Ok(())
    }

    fn before_access(&mut self, path: &mut Path<'a>, bytes: &Write) -> Result<(), Split> {
        match path.context.precision.shapes {
            true => unpack(path, bytes)
                .and_then(|()| open_pool(path, bytes))
                .and_then(|()| open_element(path, bytes)),
            false => Ok(()),
        }
    }

    fn load(&mut self, path: &mut Path<'a>, read: &Read, is_wanted: bool) -> Option<bool> {
        (path.context.precision.shapes && is_wanted).then_some(())?;
        note_element(path, &Write::new(read.slot, &read.address, &read.last()))?;
        let is_loaded = memory::load_noted(path, read, 0);
        path.reshape(Reshape::DropNotes(vec![0]), read.slot);
        is_loaded.then_some(true)
    }

    fn before_write(&mut self, path: &mut Path<'a>, write: &Write) {
        self.pc = path.state.address().unwrap_or_default();
        if !path.context.precision.shapes {
            return;
        }
        // A copy may have left a note of the old elements alone, which this write would erase.
        settle(path, write.slot);
        let is_hit =
            |it: &&Note| holds_owners(path, it) && lies_in(path, it, &write.first, &write.last);
        let Some(whole) = path.object(write.slot).notes.iter().find(is_hit).cloned() else {
            return;
        };
        for (from, until, is_below) in [
            (&whole.from, &write.first, true),
            (&write.last, &whole.until, false),
        ] {
            let narrow = |index| Reshape::Narrow(index, from.clone(), until.clone());
            if position(path, write.slot, &whole)
                .is_some_and(|it| path.reshape(narrow(it), write.slot))
            {
                self.pieces
                    .push((Note::new(from, until, whole.says.clone()), is_below));
            }
        }
        path.forget_values(write.slot, |it| *it == whole);
    }

    fn spare(&self, path: &Path<'a>, write: &Write, window: &mut Window) {
        for (piece, is_below) in &self.pieces {
            window
                .spared
                .extend(position(path, write.slot, piece).map(|it| (it, *is_below)));
        }
    }

    fn after_store(&mut self, path: &mut Path<'a>, write: &Write) {
        match path.context.precision.shapes {
            true => {
                if stored(path, write, self.pc).is_none() {
                    propose(path, write, self.pc);
                }
            }
            false => path.trace.links_blocks |= links_blocks(path, write),
        }
    }
}
