//! Where strings take part in an instruction.

use crashproof_logic::{Fact, Int, Term, Window};

use super::copy::{self, Packed};
use super::{learn, write};
use crate::memory::Read;
use crate::state::{Path, Split};
use crate::theories::theory::{Theory, Write};

#[derive(Default)]
pub struct Strings {
    /// The terminator that the present store overwrites with another zero.
    rewritten: Option<Term>,
    packed: Option<Packed>,
    /// The last byte that the present copy or fill writes, and whether it is a copy.
    last_written: Option<(Term, bool)>,
}

fn is_character(path: &Path, write: &Write) -> bool {
    path.context.precision.strings && write.first.gap(&write.last) == Some(Int::ONE)
}

impl<'a> Theory<'a> for Strings {
    fn after_load(&mut self, path: &mut Path<'a>, read: &Read) {
        if read.size == 1 {
            learn::loaded_byte(path, read.slot, &read.address);
        }
    }

    fn before_write(&mut self, path: &mut Path<'a>, write: &Write) {
        write::prepare_write(path, write.slot, &write.first, &write.last);
    }

    fn before_store(&mut self, path: &mut Path<'a>, write: &Write) -> Result<(), Split> {
        if is_character(path, write) {
            write::decide_overwritten(path, write.slot, &write.first)?;
            self.rewritten = write::rewritten_terminator(path, write.slot, &write.first)?;
        }
        Ok(())
    }

    fn after_store(&mut self, path: &mut Path<'a>, write: &Write) {
        if is_character(path, write) {
            write::stored_byte(path, write.slot, &write.first, self.rewritten.take());
        }
    }

    fn spare(&self, path: &Path<'a>, write: &Write, window: &mut Window) {
        if path.context.precision.strings {
            let (object, range) = (path.object(write.slot), (&write.first, &write.last));
            window.spared = write::spared(path, object, range, window);
        }
    }

    fn before_transfer(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Option<Window> {
        self.packed = copy::prepare_ranges(path, places, size);
        let last = (&places[0] + size - 1, places.len() == 2);
        self.last_written = Some(last).filter(|_| path.context.precision.strings);
        None
    }

    fn after_transfer(&mut self, path: &mut Path<'a>, has_run: bool) {
        if let Some((address, is_copy)) = self.last_written.take().filter(|_| has_run) {
            copy::note_last_zero(path, &address, is_copy);
        }
        if let Some(packed) = self.packed.take() {
            copy::unpack_terminator(path, packed);
        }
    }

    fn learn(&mut self, path: &mut Path<'a>, fact: &Fact) {
        learn::learn_of_bytes(path, fact);
    }
}
