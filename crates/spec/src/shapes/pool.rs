//! An array of owned pointers that is null at first, and grows by one element at a time.

use crashproof_binary::{HIGHEST_ADDRESS, LOWEST_ADDRESS};
use crashproof_logic::{Fact, Int, Note, Object, Resource, Saying, Term, Var, between};

use super::role::{ArrayId, Role, ShapeId};
use super::shape::case;
use crate::predicate::Definition;

/// Where a program keeps a pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The address of the pointer to the array.
    pub root: Term,
    /// That of a second pointer to the newest block, from which the program allocates.
    pub newest: Option<Term>,
    /// The instruction that stores the first element.
    pub store: u64,
    /// Of the first block, if that was fixed.
    pub block_size: Option<Int>,
}

impl Pool {
    /// Of the two pointers and the count of elements. The local is the array's contents.
    pub(super) fn definition(&self, array: ArrayId, block: ShapeId) -> Definition {
        let [start, newest, count, contents] = [1, 2, 3, 4].map(|it| Term::var(Var(it)));
        let (size, stop) = (&count * 8, &start + &count * 8);
        let notes = [
            Saying::Contents(contents.clone(), start.clone()),
            Saying::Addressable,
        ];
        let notes = notes.map(|says| Note::new(&start, &stop, says));
        let segment = |role: Role, low: &Term, high: &Term, measure: &Term| {
            let arguments = [&contents, low, high, measure].map(Term::clone);
            Resource::Predicate(role.row(), arguments.into())
        };
        let older = &count - i128::from(self.newest.is_some());
        let mut resources = vec![
            Resource::Bytes(Object::new(&start, &stop, true, notes)),
            Resource::Block(start.clone(), size),
            segment(Role::Owners(array), &Term::ZERO, &older, &Term::ZERO),
        ];
        let mut facts = between(LOWEST_ADDRESS, &start, HIGHEST_ADDRESS - 1);
        facts.push(Fact::Ge(&count - 1));
        if self.newest.is_some() {
            facts.extend(between(LOWEST_ADDRESS, &newest, HIGHEST_ADDRESS - 1));
            resources.extend([
                segment(Role::Alias(array), &older, &count, &newest),
                Resource::Predicate(Role::Shape(block).row(), vec![newest.clone(), Term::ZERO]),
            ]);
        }
        Definition {
            name: None,
            parameters: 3,
            guard: Fact::Eq(start),
            if_so: case(0, vec![Fact::Eq(newest), Fact::Eq(count)], Vec::new()),
            if_not: case(1, facts, resources),
        }
    }
}
