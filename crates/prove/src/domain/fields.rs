//! Each bit field of a packed word is a location of its own, so that a join keeps those that agree.

use std::collections::BTreeMap;
use std::ops::Range;

use crashproof_logic::{Int, Term};
use crashproof_symex::bits::{fields_of, word_of};
use crashproof_symex::state::{Cell, Location, Path};

/// The locations that stand for a cell, if it is a packed word. Some bytes of one have none.
pub fn locations(path: &Path, cell: &Cell, word: &Term) -> Option<Vec<(Location, Term)>> {
    let packing = path.packing.borrow();
    if packing.is_part(cell) {
        return Some(Vec::new());
    }
    let cuts = packing.cuts(cell)?;
    let place = |ends: &[u32]| Location::Field(cell.clone(), ends[0], ends[1]);
    let places = cuts.windows(2).map(place);
    Some(places.zip(fields_of(path, word, &cuts)).collect())
}

/// The number in some fields of a packed word. They were one field, if more cuts have been learnt since.
pub fn value(path: &Path, cell: &Cell, word: &Term, bits: Range<u32>) -> Term {
    let cuts = path.packing.borrow().cuts(cell);
    let cuts = cuts.expect("a word stays packed");
    let all = fields_of(path, word, &cuts).into_iter().zip(cuts);
    let own = all.filter(|(_, from)| bits.contains(from));
    let (fields, cuts): (Vec<_>, Vec<_>) = own.map(|(it, from)| (it, from - bits.start)).unzip();
    word_of(&fields, &cuts)
}

/// Gives each packed word the value that its fields make.
pub fn assemble(values: &mut BTreeMap<Location, Term>) {
    let mut words = BTreeMap::new();
    for (location, field) in values.iter() {
        if let Location::Field(cell, from, _) = location {
            let word: &mut Term = words.entry(Location::Cell(cell.clone())).or_default();
            *word = word.add_scaled(&Int::pow2(*from), field);
        }
    }
    values.extend(words);
}
