//! The theories together.

use crashproof_logic::{Fact, Term, Window};

use super::arrays::Arrays;
use super::elements::Elements;
use super::predicates::Predicates;
use super::rereads::Rereads;
use super::shapes::Structures;
use super::strings::Strings;
use super::theory::{Theory, Write};
use crate::memory::{self, Read};
use crate::state::{Path, Split};

#[derive(Default)]
pub struct Theories<'a> {
    strings: Strings,
    arrays: Arrays<'a>,
    predicates: Predicates,
    structures: Structures,
    elements: Elements,
    rereads: Rereads,
}

impl<'a> Theories<'a> {
    fn each(&mut self) -> [&mut dyn Theory<'a>; 6] {
        [
            &mut self.strings,
            &mut self.arrays,
            &mut self.predicates,
            &mut self.structures,
            &mut self.elements,
            &mut self.rereads,
        ]
    }

    /// Which notes survive a write.
    pub fn window(&self, path: &Path<'a>, write: &Write) -> Window {
        let object = path.object(write.slot);
        let mut window = Window::from(memory::reach(path, object, &write.first, &write.last));
        self.spare(path, write, &mut window);
        window
    }
}

impl<'a> Theory<'a> for Theories<'a> {
    fn reveal(&mut self, path: &mut Path<'a>, address: &Term) -> Result<(), Split> {
        (self.each().into_iter()).try_for_each(|theory| theory.reveal(path, address))
    }

    fn before_access(&mut self, path: &mut Path<'a>, bytes: &Write) -> Result<(), Split> {
        (self.each().into_iter()).try_for_each(|theory| theory.before_access(path, bytes))
    }

    fn load(&mut self, path: &mut Path<'a>, read: &Read, is_wanted: bool) -> Option<bool> {
        (self.each().into_iter()).find_map(|theory| theory.load(path, read, is_wanted))
    }

    fn after_load(&mut self, path: &mut Path<'a>, read: &Read) {
        for theory in self.each() {
            theory.after_load(path, read);
        }
    }

    fn claim_store(&mut self, path: &mut Path<'a>, write: &Write) -> Option<Window> {
        (self.each().into_iter()).find_map(|theory| theory.claim_store(path, write))
    }

    fn before_load(&mut self, path: &mut Path<'a>, bytes: &Write) -> Result<(), Split> {
        (self.each().into_iter()).try_for_each(|theory| theory.before_load(path, bytes))
    }

    fn before_copy(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Result<(), Split> {
        (self.each().into_iter()).try_for_each(|theory| theory.before_copy(path, places, size))
    }

    fn before_write(&mut self, path: &mut Path<'a>, write: &Write) {
        for theory in self.each() {
            theory.before_write(path, write);
        }
    }

    fn before_store(&mut self, path: &mut Path<'a>, write: &Write) -> Result<(), Split> {
        (self.each().into_iter()).try_for_each(|theory| theory.before_store(path, write))
    }

    fn after_store(&mut self, path: &mut Path<'a>, write: &Write) {
        for theory in self.each() {
            theory.after_store(path, write);
        }
    }

    fn spare(&self, path: &Path<'a>, write: &Write, window: &mut Window) {
        let each: [&dyn Theory<'a>; 5] = [
            &self.strings,
            &self.arrays,
            &self.predicates,
            &self.structures,
            &self.elements,
        ];
        for theory in each {
            theory.spare(path, write, window);
        }
    }

    fn before_transfer(
        &mut self,
        path: &mut Path<'a>,
        places: &[Term],
        size: &Term,
    ) -> Option<Window> {
        (self.each().into_iter()).find_map(|theory| theory.before_transfer(path, places, size))
    }

    /// In reverse, so that each theory finds the path as it left it.
    fn after_transfer(&mut self, path: &mut Path<'a>, has_run: bool) {
        for theory in self.each().into_iter().rev() {
            theory.after_transfer(path, has_run);
        }
    }

    fn learn(&mut self, path: &mut Path<'a>, fact: &Fact) {
        for theory in self.each() {
            theory.learn(path, fact);
        }
    }
}
