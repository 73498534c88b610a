//! Which object files a program needs.

use std::collections::BTreeSet;

use anyhow::Result;
use object::{Object, ObjectSymbol};

#[derive(Default)]
pub(crate) struct Symbols {
    defined: BTreeSet<Vec<u8>>,
    wanted: BTreeSet<Vec<u8>>,
}

impl Symbols {
    pub fn of(object: &[u8]) -> Result<Self> {
        let mut all = Self::default();
        for symbol in object::File::parse(object)?
            .symbols()
            .filter(ObjectSymbol::is_global)
        {
            match (symbol.is_undefined(), symbol.is_weak()) {
                (true, true) => false,
                (true, false) => all.wanted.insert(symbol.name_bytes()?.to_vec()),
                (false, _) => all.defined.insert(symbol.name_bytes()?.to_vec()),
            };
        }
        Ok(all)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.defined.contains(name.as_bytes())
    }
}

/// The positions of those in `library` that a linker would add to `roots`. Earlier ones are preferred.
pub(crate) fn needed(roots: &[&Symbols], library: &[&Symbols]) -> BTreeSet<usize> {
    let mut defined = BTreeSet::from_iter(roots.iter().flat_map(|root| &root.defined));
    let mut pending = Vec::from_iter(roots.iter().flat_map(|root| &root.wanted));
    let mut chosen = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if !defined.contains(name)
            && let Some(index) = library
                .iter()
                .position(|member| member.defined.contains(name))
        {
            defined.extend(&library[index].defined);
            pending.extend(&library[index].wanted);
            chosen.insert(index);
        }
    }
    chosen
}
