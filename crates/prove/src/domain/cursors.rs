//! Pointers into strings, and how they lie to the terminators.

use crashproof_logic::Term;
use crashproof_symex::state::{Location, Path, Place};
use crashproof_symex::theories;

use super::store::{Store, Value};

/// The furthest zero of the variable into which a value points.
fn terminator<'s>(store: &'s Store, value: &Value) -> Option<&'s Term> {
    let slot = value.anchor?;
    let mut places = store.values.keys();
    places.find(|it| matches!(it, Location::String(Place::Terminator(_), own) if *own == slot))?;
    let object = store.path.object(slot);
    let variable = theories::variable_at(store.path, object, &value.term)?;
    let place = Place::Terminator(&variable.from - &object.start);
    Some(&store.values.get(&Location::String(place, slot))?.term)
}

/// The locations whose pointers may have passed the terminator. A scanner leaves such a one when
/// it has read a zero, and its caller tells that only by the byte that was read.
pub fn spent_cursors(store: &Store) -> Vec<Location> {
    let is_spent = |(location, value): &(&Location, &Value)| {
        matches!(location, Location::Register(_) | Location::Cell(_))
            && terminator(store, value).is_some_and(|zero| {
                let excess = store.path.greatest(&(&value.term - zero));
                excess.is_none_or(|excess| excess.is_positive())
            })
    };
    let spent = store.values.iter().filter(is_spent);
    spent.map(|(location, _)| location.clone()).collect()
}

/// How much is left of each string that a function is given.
pub fn remainders(start: &Path) -> Vec<Term> {
    if !start.context.precision.strings {
        return Vec::new();
    }
    let store = Store::of_variables(start, start.abi().arguments);
    let values = store.values.iter();
    let arguments = values.filter(|(location, _)| matches!(location, Location::Register(_)));
    arguments
        .filter_map(|(_, value)| Some(terminator(&store, value)? - &value.term))
        .collect()
}
