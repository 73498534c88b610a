//! The points of an instruction at which a theory takes part.

use crashproof_logic::{Fact, Slot, Term, Window};

use crate::memory::{self, Read};
use crate::state::{Alarm, Path, Split};

/// Bytes that are about to be written, with their object found.
pub struct Write {
    pub slot: Slot,
    pub first: Term,
    pub last: Term,
}

impl Write {
    pub fn new(slot: Slot, first: &Term, last: &Term) -> Self {
        Self {
            slot,
            first: first.clone(),
            last: last.clone(),
        }
    }

    pub fn outside_object(&self, path: &Path) -> Alarm {
        memory::outside_object(path, self.slot, &self.first, &self.last, true)
    }
}

pub trait Theory<'a> {
    /// Makes the object at an address one of the path's, if the theory holds it.
    fn reveal(&mut self, _path: &mut Path<'a>, _address: &Term) -> Result<(), Split> {
        Ok(())
    }

    /// Prepares for a load or a store of these bytes, which may be a pointer that the theory knows.
    fn before_access(&mut self, _path: &mut Path<'a>, _bytes: &Write) -> Result<(), Split> {
        Ok(())
    }

    /// Prepares for a load whose value matters.
    fn before_load(&mut self, _path: &mut Path<'a>, _bytes: &Write) -> Result<(), Split> {
        Ok(())
    }

    /// Does a load, if the bytes are the theory's own. Gives whether the path goes on.
    fn load(&mut self, _path: &mut Path<'a>, _read: &Read, _is_wanted: bool) -> Option<bool> {
        None
    }

    /// Follows a load that has given its value a new variable.
    fn after_load(&mut self, _path: &mut Path<'a>, _read: &Read) {}

    /// Prepares for a store, or for a system call that writes.
    fn before_write(&mut self, _path: &mut Path<'a>, _write: &Write) {}

    fn before_store(&mut self, _path: &mut Path<'a>, _write: &Write) -> Result<(), Split> {
        Ok(())
    }

    /// Gives the window of a store, if the bytes are the theory's own. Their value then gets a note.
    fn claim_store(&mut self, _path: &mut Path<'a>, _write: &Write) -> Option<Window> {
        None
    }

    fn after_store(&mut self, _path: &mut Path<'a>, _write: &Write) {}

    /// Names the notes in a window that the write provably misses.
    fn spare(&self, _path: &Path<'a>, _write: &Write, _window: &mut Window) {}

    /// Prepares for a copy or a fill of `size` bytes at each of `places`, the destination first.
    fn before_copy(
        &mut self,
        _path: &mut Path<'a>,
        _places: &[Term],
        _size: &Term,
    ) -> Result<(), Split> {
        Ok(())
    }

    /// Comes next. Gives the window, if the destination is the theory's own.
    fn before_transfer(
        &mut self,
        _path: &mut Path<'a>,
        _places: &[Term],
        _size: &Term,
    ) -> Option<Window> {
        None
    }

    /// A transfer that has not run will be tried again, in each case of some fact.
    fn after_transfer(&mut self, _path: &mut Path<'a>, _has_run: bool) {}

    /// Draws what follows from a fact that a branch has just taught.
    fn learn(&mut self, _path: &mut Path<'a>, _fact: &Fact) {}
}
