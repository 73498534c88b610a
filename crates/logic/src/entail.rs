//! When what a path has gives what a label, contract or lemma wants. Mirrors `Entail.v`.

use crate::{Fact, Note, Resource, Saying, Term, all_equal, equal, require};

/// The equality to prove, unless the two are spelled alike.
pub fn same(a: &Term, b: &Term) -> Option<Fact> {
    (a != b).then(|| equal(a, b))
}

pub fn note_entails(have: &Note, want: &Note) -> Option<Vec<Fact>> {
    require(have.from.at_most(&want.from) && want.until.at_most(&have.until))?;
    match (&have.says, &want.says) {
        (Saying::Addressable, Saying::Addressable) | (Saying::Nonzero, Saying::Nonzero) => {
            Some(Vec::new())
        }
        (Saying::Image(a), Saying::Image(b)) => (a == b).then(Vec::new),
        (Saying::Filled(a), Saying::Filled(b)) => Some(Vec::from_iter(same(a, b))),
        (Saying::Contents(a, origin), Saying::Contents(b, other)) => {
            require(origin == other && have.from == want.from && have.until == want.until)?;
            Some(Vec::from_iter(same(a, b)))
        }
        _ => None,
    }
}

/// Each search goes on where the last one ended, and then starts over.
pub fn notes_entail(have: &[Note], wanted: &[Note]) -> Option<Vec<Fact>> {
    let mut goals = Vec::new();
    let mut later = 0;
    for want in wanted.iter().filter(|want| !want.until.at_most(&want.from)) {
        let (index, more) = (later..have.len())
            .chain(0..later)
            .find_map(|index| Some((index, note_entails(&have[index], want)?)))?;
        later = index + 1;
        goals.extend(more);
    }
    Some(goals)
}

pub fn resource_entails(have: &Resource, want: &Resource) -> Option<Vec<Fact>> {
    match (have, want) {
        (Resource::Bytes(a), Resource::Bytes(b)) => {
            require(a.mutable || !b.mutable)?;
            let ends = same(&a.start, &b.start)
                .into_iter()
                .chain(same(&a.stop, &b.stop));
            Some(ends.chain(notes_entail(&a.notes, &b.notes)?).collect())
        }
        (Resource::Block(a, n), Resource::Block(b, m)) => {
            Some(same(a, b).into_iter().chain(same(n, m)).collect())
        }
        (Resource::Predicate(p, xs), Resource::Predicate(q, ys)) if p == q => all_equal(xs, ys),
        _ => None,
    }
}

pub fn resources_entail(have: &[Resource], want: &[Resource]) -> Option<Vec<Fact>> {
    require(have.len() == want.len())?;
    let mut goals = Vec::new();
    for (have, want) in have.iter().zip(want) {
        goals.extend(resource_entails(have, want)?);
    }
    Some(goals)
}
