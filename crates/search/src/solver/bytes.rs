//! The bytes of memory that depend on the input.

use std::collections::BTreeMap;

use super::terms::Term;

const LINE: u64 = 16;
const LINES: usize = 1 << 16;

pub(super) struct Bytes {
    /// For a byte, the word that was stored and which of its bytes this is.
    stored: BTreeMap<u64, (Term, u64)>,
    /// Whether a line, or one that shares its place here, has ever held such a byte. This spares
    /// most accesses the map.
    touched: Vec<bool>,
}

impl Default for Bytes {
    fn default() -> Self {
        Self {
            stored: BTreeMap::new(),
            touched: vec![false; LINES],
        }
    }
}

fn line(address: u64) -> usize {
    (address / LINE) as usize % LINES
}

impl Bytes {
    #[inline(always)]
    pub fn may_hold(&self, address: u64, size: u64) -> bool {
        size > LINE || self.touched[line(address)] || self.touched[line(address.wrapping_add(size))]
    }

    pub fn get(&self, address: u64) -> Option<(Term, u64)> {
        self.stored.get(&address).copied()
    }

    fn put(&mut self, address: u64, byte: (Term, u64)) {
        self.touched[line(address)] = true;
        self.stored.insert(address, byte);
    }

    pub fn store(&mut self, address: u64, size: u64, word: Term) {
        (0..size).for_each(|byte| self.put(address.wrapping_add(byte), (word, byte)));
    }

    #[inline(always)]
    pub fn forget(&mut self, address: u64, size: u64) {
        if self.may_hold(address, size) {
            let range = address..address.saturating_add(size);
            self.stored.extract_if(range, |_, _| true).for_each(drop);
        }
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64) {
        let source = self.stored.range(from..from.saturating_add(size));
        let moved: Vec<_> = source.map(|(at, byte)| (at - from, *byte)).collect();
        self.forget(to, size);
        (moved.into_iter()).for_each(|(offset, byte)| self.put(to.wrapping_add(offset), byte));
    }
}
